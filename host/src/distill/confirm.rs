//! Observing expectations in fresh processes, and the final replay that gcov judges.

use anyhow::Result;

use super::cover::Choice;
use crate::executor::fresh::{Observation, Replayer};
use crate::input::Input;
use crate::process::in_lanes;
use crate::subject::c::Subject;
use crate::subject::flow::Goals;
use crate::subject::{Coverage, Gap};
use crate::suite::{Expectation, StoredInput};
use crate::text::Text;

pub struct Confirmed {
    pub input: StoredInput,
    pub expect: Expectation,
    /// Of the judge's build.
    pub goals: Goals,
    /// It took other branches with another clock and other junk in unused memory.
    pub path_varies: bool,
    doubtful: bool,
    size: usize,
}

impl Confirmed {
    pub fn choice(&self) -> Choice<'_> {
        let flaws = [self.doubtful, self.expect.stdout.is_none(), self.path_varies];
        Choice { goals: &self.goals, tier: flaws.map(u8::from).iter().sum(), size: self.size }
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

/// Takes inputs and whether each is doubtful. Keeps those that always end alike, and as a test may.
pub fn confirm<'a>(
    subject: &Subject,
    inputs: impl Iterator<Item = (&'a Input, bool)>,
) -> Result<Vec<Confirmed>> {
    let inputs: Vec<_> = inputs.collect();
    let results =
        in_lanes(&mut Replayer::one_for_each_core()?, &inputs, |replayer, &(input, doubtful)| {
            let (size, input) = (input.size(), input.stored());
            let (first, goals) = observe(subject, replayer, &input, 0)?;
            let Some(exit) = first.exit() else { return Ok(None) };
            let (second, disturbed_goals) = observe(subject, replayer, &input, 0x5b)?;
            let others = [
                second,
                replayer.run(&subject.plain, &input, 0)?,
                replayer.run(&subject.plain, &input, 0xc6)?,
            ];

            let is_steady = others.iter().all(|other| other.stdout == first.stdout);
            let expect = Expectation { exit, stdout: is_steady.then_some(Text(first.stdout)) };
            let confirmed = Confirmed {
                input,
                expect,
                path_varies: goals != disturbed_goals,
                goals,
                doubtful,
                size,
            };
            Ok(others.iter().all(|other| other.exit() == Some(exit)).then_some(confirmed))
        })?;
    Ok(results.into_iter().flatten().collect())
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
            varied.push((index, seen.exit() == Some(test.expect.exit)));
        }
    }
    if !varied.is_empty() {
        return Ok(Verdict::Varied(varied));
    }
    let (coverage, gaps) = subject.judge.verdict(replayer.counts_folder())?;
    Ok(Verdict::Passed(coverage, gaps))
}
