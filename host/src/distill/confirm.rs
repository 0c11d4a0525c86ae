//! Observing expectations in fresh processes, and the final replay that gcov judges.

use anyhow::Result;

use super::cover::Choice;
use super::sanitize::{Sanitizer, Trip};
use crate::corpus::arena::Kills;
use crate::executor::fresh::{Observation, Replayer};
use crate::input::Input;
use crate::outcome::End;
use crate::process::in_lanes;
use crate::subject::flow::Goals;
use crate::subject::{Coverage, Line, Subject};
use crate::suite::{Expectation, StoredInput, Test};
use crate::text::Text;
use crate::transcript;

pub struct Confirmed {
    pub input: StoredInput,
    pub expect: Expectation,
    /// Of the judge's build.
    pub goals: Goals,
    pub kills: Kills,
    /// It took other branches with another clock and other junk in unused memory.
    pub path_varies: bool,
    pub trip: Option<Trip>,
    pub doubtful: bool,
    pub size: usize,
}

impl Confirmed {
    /// `goals` are its own, joined with its kills.
    pub fn choice<'a>(&self, goals: &'a Goals) -> Choice<'a> {
        let flaws = [
            self.doubtful,
            self.expect.stdout.is_none(),
            self.expect.any_status,
            self.path_varies,
            self.trip.is_some(),
        ];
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
    let mut reached = subject.judge.flow().no_goals();
    let add = |goals: Goals| {
        reached.union_with(&goals);
        subject.judge.flow().coverage(&reached)
    };
    Ok(in_lanes(&mut Replayer::one_for_each_core()?, tests, observe)?
        .into_iter()
        .map(add)
        .collect())
}

/// As the judge counts it.
pub fn coverage_of(subject: &Subject, tests: &[Test]) -> Result<Coverage> {
    let mut replayer = Replayer::new()?;
    tests.iter().try_for_each(|test| {
        replayer.run(&subject.judge.program_for_verdict(), &test.input, 0).map(drop)
    })?;
    Ok(subject.judge.verdict(replayer.counts_folder())?.0)
}

/// Each stands for a shift of the clock and a filling of unused memory.
const DISTURBANCES: [u8; 2] = [0x5b, 0xc6];
/// Output that depends on chance in a small way, as a coin's does, needs many runs to show it.
const MORE_DISTURBANCES: std::ops::Range<u8> = 1..20;

/// Takes inputs and whether each is doubtful. Gives `None` for one that does not always end alike, as a test may.
pub fn confirm<'a>(
    subject: &Subject,
    sanitizer: &Sanitizer,
    inputs: impl Iterator<Item = (&'a Input, bool)>,
) -> Result<Vec<Option<Confirmed>>> {
    let inputs: Vec<_> = inputs.collect();
    in_lanes(&mut Replayer::one_for_each_core()?, &inputs, |replayer, &(input, doubtful)| {
        let trip = sanitizer.examine(replayer, input)?;
        let confirmed = confirm_one(subject, replayer, input.stored(), trip)?;
        Ok(confirmed.map(|confirmed| Confirmed { doubtful, size: input.size(), ..confirmed }))
    })
}

/// What a stored test would expect if it were made now. `None` if it cannot be a test any more.
pub fn expect_anew(subject: &Subject, tests: &[&Test]) -> Result<Vec<Option<Expectation>>> {
    in_lanes(&mut Replayer::one_for_each_core()?, tests, |replayer, test| {
        Ok(confirm_one(subject, replayer, test.input.clone(), None)?
            .map(|confirmed| confirmed.expect))
    })
}

fn confirm_one(
    subject: &Subject,
    replayer: &mut Replayer,
    input: StoredInput,
    trip: Option<Trip>,
) -> Result<Option<Confirmed>> {
    let (first, goals) = observe(subject, replayer, &input, 0)?;
    let Some(exit) = first.exit() else { return Ok(None) };
    let raises = first.exception();
    let (mut outputs, mut path_varies, mut any_status) = (vec![first.stdout], false, false);

    let more = MORE_DISTURBANCES.filter(|_| subject.consults_chance);
    for disturbance in more.chain([DISTURBANCES[0]]) {
        let (seen, other_goals) = observe(subject, replayer, &input, disturbance)?;
        if seen.end != first.end {
            return Ok(None);
        }
        outputs.push(seen.stdout);
        path_varies |= other_goals != goals;
    }
    for disturbance in [0, DISTURBANCES[1]] {
        let seen = replayer.run(&subject.plain, &input, disturbance)?;
        match (seen.end, first.end) {
            (plain, judged) if plain == judged => {}
            (End::Exit(_), End::Exit(_)) => any_status = true,
            _ => return Ok(None),
        }
        outputs.push(seen.stdout);
    }
    let mut expect =
        Expectation { exit, any_status, raises, stdout: None, unchecked: Default::default() };
    if subject.tests_functions {
        // An exported test must pass, also under the sanitizers, so here there is no weaker kind of test.
        let is_sound =
            first.end == End::Exit(0) && !any_status && trip.is_none() && !outputs[0].is_empty();
        let Some(unchecked) = transcript::unsteady(&outputs).filter(|_| is_sound) else {
            return Ok(None);
        };
        (expect.stdout, expect.unchecked) =
            (Some(Text(transcript::without(&outputs[0], &unchecked))), unchecked);
    } else if outputs.iter().all(|output| *output == outputs[0]) {
        expect.stdout = outputs.pop().map(Text);
    }
    Ok(Some(Confirmed {
        input,
        expect,
        goals,
        kills: Kills::new(),
        trip,
        path_varies,
        doubtful: false,
        size: 0,
    }))
}

pub enum Verdict {
    Passed(Coverage, Vec<Line>),
    /// These tests varied after all: by their index, and whether it was only their output.
    Varied(Vec<(usize, bool)>),
}

/// Replays the whole suite once more, and lets gcov count what it reached.
pub fn replay(subject: &Subject, tests: &[&Confirmed]) -> Result<Verdict> {
    let (mut replayer, program, mut varied) =
        (Replayer::new()?, subject.judge.program_for_verdict(), Vec::new());
    for (index, test) in tests.iter().enumerate() {
        let seen = replayer.run(&program, &test.input, 0)?;
        if !seen.meets(&test.expect) {
            varied.push((index, seen.ends_as(&test.expect) && !subject.tests_functions));
        }
    }
    if !varied.is_empty() {
        return Ok(Verdict::Varied(varied));
    }
    let (coverage, lines) = subject.judge.verdict(replayer.counts_folder())?;
    Ok(Verdict::Passed(coverage, lines))
}
