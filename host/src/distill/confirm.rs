//! Observing expectations in fresh processes, and the final replay that gcov judges.

use anyhow::Result;

use super::cover::Choice;
use crate::corpus::arena::Kills;
use crate::executor::fresh::{Observation, Replayer};
use crate::input::Input;
use crate::outcome::End;
use crate::process::in_lanes;
use crate::subject::c::Subject;
use crate::subject::flow::Goals;
use crate::subject::{Coverage, Gap};
use crate::suite::{Expectation, StoredInput, Test};
use crate::text::Text;

pub struct Confirmed {
    pub input: StoredInput,
    pub expect: Expectation,
    /// Of the judge's build.
    pub goals: Goals,
    pub kills: Kills,
    /// It took other branches with another clock and other junk in unused memory.
    pub path_varies: bool,
    pub doubtful: bool,
    pub size: usize,
}

impl Confirmed {
    /// `goals` are its own, joined with its kills.
    pub fn choice<'a>(&self, goals: &'a Goals) -> Choice<'a> {
        let flaws =
            [self.doubtful, self.expect.stdout.is_none(), self.expect.any_status, self.path_varies];
        Choice { goals, tier: flaws.map(u8::from).iter().sum(), size: self.size }
    }
}

/// Runs an input on the judge's build, and gives the goals that it reached.
pub fn observe(
    subject: &Subject,
    replayer: &mut Replayer,
    input: &StoredInput,
    disturbance: u8,
) -> Result<(Observation, Goals)> {
    let seen = replayer.run(&subject.judge.program(), input, disturbance)?;
    Ok((seen, subject.judge.take_goals(replayer.counts_folder())?))
}

/// What the first test reaches, then the first two, and so on.
pub fn coverage_after_each(subject: &Subject, tests: &[Test]) -> Result<Vec<Coverage>> {
    let observe = |replayer: &mut _, test: &Test| Ok(observe(subject, replayer, &test.input, 0)?.1);
    let mut reached = subject.judge.flow.no_goals();
    let add = |goals: Goals| {
        reached.union_with(&goals);
        subject.judge.flow.coverage(&reached)
    };
    Ok(in_lanes(&mut Replayer::one_for_each_core()?, tests, observe)?
        .into_iter()
        .map(add)
        .collect())
}

/// Each stands for a shift of the clock and a filling of unused memory.
const DISTURBANCES: [u8; 2] = [0x5b, 0xc6];
/// Output that depends on chance in a small way, as a coin's does, needs many runs to show it.
const MORE_DISTURBANCES: std::ops::Range<u8> = 1..20;

/// Takes inputs and whether each is doubtful. Gives `None` for one that does not always end alike, as a test may.
pub fn confirm<'a>(
    subject: &Subject,
    inputs: impl Iterator<Item = (&'a Input, bool)>,
) -> Result<Vec<Option<Confirmed>>> {
    let inputs: Vec<_> = inputs.collect();
    in_lanes(&mut Replayer::one_for_each_core()?, &inputs, |replayer, &(input, doubtful)| {
        let (size, input) = (input.size(), input.stored());
        let (first, goals) = observe(subject, replayer, &input, 0)?;
        let Some(exit) = first.exit() else { return Ok(None) };
        let (mut is_steady, mut path_varies, mut any_status) = (true, false, false);

        let more = MORE_DISTURBANCES.filter(|_| subject.consults_chance);
        for disturbance in more.chain([DISTURBANCES[0]]) {
            let (seen, other_goals) = observe(subject, replayer, &input, disturbance)?;
            if seen.end != first.end {
                return Ok(None);
            }
            is_steady &= seen.stdout == first.stdout;
            path_varies |= other_goals != goals;
        }
        for disturbance in [0, DISTURBANCES[1]] {
            let seen = replayer.run(&subject.plain, &input, disturbance)?;
            match (seen.end, first.end) {
                (plain, judged) if plain == judged => {}
                (End::Exit(_), End::Exit(_)) => any_status = true,
                _ => return Ok(None),
            }
            is_steady &= seen.stdout == first.stdout;
        }
        let expect =
            Expectation { exit, any_status, stdout: is_steady.then_some(Text(first.stdout)) };
        Ok(Some(Confirmed {
            input,
            expect,
            goals,
            kills: Kills::new(),
            path_varies,
            doubtful,
            size,
        }))
    })
}

pub enum Verdict {
    Passed(Coverage, Vec<Gap>),
    /// These tests varied after all: by their index, and whether it was only their output.
    Varied(Vec<(usize, bool)>),
}

/// Replays the whole suite once more, and lets gcov count what it reached.
pub fn replay(subject: &Subject, tests: &[&Confirmed]) -> Result<Verdict> {
    let (mut replayer, program, mut varied) =
        (Replayer::new()?, subject.judge.program(), Vec::new());
    for (index, test) in tests.iter().enumerate() {
        let seen = replayer.run(&program, &test.input, 0)?;
        if !seen.meets(&test.expect) {
            varied.push((index, seen.ends_as(&test.expect)));
        }
    }
    if !varied.is_empty() {
        return Ok(Verdict::Varied(varied));
    }
    let (coverage, gaps) = subject.judge.verdict(replayer.counts_folder())?;
    Ok(Verdict::Passed(coverage, gaps))
}
