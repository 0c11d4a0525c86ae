//! Observing expectations in fresh processes, and the final replay that gcov judges.

use std::collections::BTreeSet;

use anyhow::Result;

use super::cover::Choice;
use super::sanitize::{Sanitizer, Trip};
use crate::exec::replay::{Observation, Replayer};
use crate::frontend::Subject;
use crate::frontend::flow::Goals;
use crate::model::coverage::{Coverage, Line};
use crate::model::input::Input;
use crate::model::run::End;
use crate::model::suite::{Expectation, StoredInput, Test};
use crate::model::transcript;
use crate::mutation::runner::Kills;
use crate::sys::process::in_lanes;
use crate::sys::text::Text;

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

/// Each stands for another day on another machine, with other junk in unused memory.
const DISTURBANCES: [u8; 2] = [0x5b, 0xc6];
/// Output that depends on chance in a small way, as a coin's does, needs many runs to show it.
const MORE_DISTURBANCES: std::ops::Range<u8> = 1..20;
/// A libc may give the size of a difference, or only its sign. So may the same one after inlining.
const ORDER_SIZES: [u32; 2] = [1, 4099];

/// Why an input is no test after all.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rejection {
    /// It did not end well, or not alike in every run.
    Unsteady,
    /// The confinement refused what these words say that it tried.
    Refused(String),
}

impl Rejection {
    fn of(seen: &Observation) -> Self {
        seen.deed().map_or(Self::Unsteady, Self::Refused)
    }
}

/// Takes inputs and whether each is doubtful.
pub fn confirm<'a>(
    subject: &Subject,
    sanitizer: &Sanitizer,
    inputs: impl Iterator<Item = (&'a Input, bool)>,
) -> Result<Vec<Result<Confirmed, Rejection>>> {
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
            .ok()
            .map(|confirmed| confirmed.expect))
    })
}

/// What several runs of one input showed, all of which ended alike.
struct Runs {
    first: Observation,
    goals: Goals,
    /// Of the first run, and then of the others.
    outputs: Vec<Vec<u8>>,
    /// Of runs that differ from the first only in the size of `strcmp`'s results.
    resized_outputs: Vec<Vec<u8>>,
    path_varies: bool,
    status_varies: bool,
}

impl Runs {
    fn gather(
        subject: &Subject,
        replayer: &mut Replayer,
        input: &StoredInput,
    ) -> Result<Result<Self, Rejection>> {
        let (first, goals) = observe(subject, replayer, input, 0)?;
        if !first.end.can_be_a_test() {
            return Ok(Err(Rejection::of(&first)));
        }
        let mut outputs = vec![first.stdout.clone(), moved_elsewhere(subject, &first.stdout)];
        let mut path_varies = false;
        let mut disturbances = vec![DISTURBANCES[0]];
        while let Some(disturbance) = disturbances.pop() {
            let (seen, other_goals) = observe(subject, replayer, input, disturbance)?;
            if seen.end != first.end {
                return Ok(Err(Rejection::of(&seen)));
            }
            if disturbance == DISTURBANCES[0] && (subject.consults_chance || seen.consulted_chance)
            {
                disturbances.extend(MORE_DISTURBANCES);
            }
            outputs.push(seen.stdout);
            path_varies |= other_goals != goals;
        }

        let mut runs = Self {
            first,
            goals,
            outputs,
            resized_outputs: Vec::new(),
            path_varies,
            status_varies: false,
        };
        for disturbance in [0, DISTURBANCES[1]] {
            let seen = replayer.run(&subject.plain, input, disturbance)?;
            if !runs.admits_end(seen.end) {
                return Ok(Err(Rejection::of(&seen)));
            }
            runs.outputs.push(seen.stdout);
        }
        for size in ORDER_SIZES.into_iter().filter(|_| subject.orders_text) {
            let seen = replayer.run_with_order_size(&subject.plain, input, size)?;
            if !runs.admits_end(seen.end) {
                return Ok(Err(Rejection::of(&seen)));
            }
            runs.resized_outputs.push(seen.stdout);
        }
        Ok(Ok(runs))
    }

    /// Another build may exit with another status, as a `void main` does, but it must exit.
    fn admits_end(&mut self, end: End) -> bool {
        self.status_varies |= end != self.first.end;
        end == self.first.end || matches!((end, self.first.end), (End::Exit(_), End::Exit(_)))
    }

    fn unchecked_end(&self) -> Option<Expectation> {
        Some(Expectation {
            exit: self.first.exit()?,
            any_status: self.status_varies,
            raises: self.first.exception(),
            stdout: None,
            unchecked: BTreeSet::new(),
            by_sign: BTreeSet::new(),
        })
    }

    /// Undefined behaviour may give any result, so such a test expects only that the program ends.
    fn expectation_of_program(&self, is_undefined: bool) -> Option<Expectation> {
        let mut expect = self.unchecked_end()?;
        let mut outputs = self.outputs.iter().chain(&self.resized_outputs);
        if is_undefined {
            expect.any_status = self.first.end != End::Abort;
        } else if outputs.all(|output| *output == self.first.stdout) {
            expect.stdout = Some(Text(self.first.stdout.clone()));
        }
        Some(expect)
    }

    /// An exported test must pass, also under the sanitizers, so here there is no weaker kind of test.
    fn expectation_of_calls(&self, is_undefined: bool) -> Option<Expectation> {
        let first = &self.first;
        if first.end != End::Exit(0)
            || self.status_varies
            || is_undefined
            || first.stdout.is_empty()
        {
            return None;
        }
        let varying = transcript::unsteady(&self.outputs)?;
        let all = [&self.outputs[..], &self.resized_outputs].concat();
        let resized = &transcript::unsteady(&all)? - &varying;
        let with_signs: Vec<_> =
            all.iter().map(|run| transcript::with_signs(run, &resized)).collect();
        let unchecked = transcript::unsteady(&with_signs)?;
        // A sign that varies leaves the whole expression unchecked.
        let (by_sign, lost): (BTreeSet<_>, BTreeSet<_>) =
            resized.into_iter().partition(|expression| {
                !unchecked.iter().any(|other| other.split(' ').next() == Some(expression))
            });
        let expect = Expectation { unchecked: &varying | &lost, by_sign, ..self.unchecked_end()? };
        Some(Expectation { stdout: Some(Text(first.checked_stdout(&expect))), ..expect })
    }
}

/// The output as it would be if the project lay in another folder.
fn moved_elsewhere(subject: &Subject, output: &[u8]) -> Vec<u8> {
    let text = String::from_utf8_lossy(output);
    let named = subject.own_folders.iter().filter(|folder| text.contains(*folder));
    let mut moved = None::<String>;
    for folder in named {
        moved = Some(moved.as_deref().unwrap_or(&text).replace(folder, "/elsewhere"));
    }
    moved.map_or(output.into(), String::into_bytes)
}

fn confirm_one(
    subject: &Subject,
    replayer: &mut Replayer,
    input: StoredInput,
    trip: Option<Trip>,
) -> Result<Result<Confirmed, Rejection>> {
    Ok(Runs::gather(subject, replayer, &input)?.and_then(|runs| {
        let expect = if subject.tests_functions {
            runs.expectation_of_calls(trip.is_some())
        } else {
            runs.expectation_of_program(trip.is_some())
        };
        Ok(Confirmed {
            input,
            expect: expect.ok_or(Rejection::Unsteady)?,
            goals: runs.goals,
            kills: Kills::new(),
            trip,
            path_varies: runs.path_varies,
            doubtful: false,
            size: 0,
        })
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
