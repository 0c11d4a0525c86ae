//! Measures coverage by running stored inputs in fresh processes.

use std::borrow::Borrow;

use anyhow::Result;

use crate::exec::replay::{Observation, Replayer};
use crate::frontend::{Judge, Subject};
use crate::model::coverage::{Coverage, Line};
use crate::model::goal::GoalSet;
use crate::model::suite::{StoredInput, Test};
use crate::sys::process::parallel_map_with;

/// Runs an input on the judge's build. Returns what it did, and the goals that it reached.
pub fn observe(
    subject: &Subject,
    replayer: &mut Replayer,
    input: &StoredInput,
    disturbance: u8,
) -> Result<(Observation, GoalSet)> {
    let seen = replayer.run(&subject.judge.program_for_goals(), input, disturbance)?;
    Ok((seen, subject.judge.take_goals(replayer.counts_folder())?))
}

/// The coverage of all the tests, and the count of each line, as the coverage tool has them.
pub fn coverage_of<'a>(
    subject: &Subject,
    tests: impl IntoIterator<Item = &'a Test>,
) -> Result<(Coverage, Vec<Line>)> {
    let mut replayer = Replayer::new(&*subject.build)?;
    for test in tests {
        replayer.run(&subject.judge.program_to_measure(), &test.input, 0)?;
    }
    subject.judge.measure(replayer.counts_folder())
}

/// The goals of each test, as the judge's flow graph numbers them.
pub fn goals_of_each<T: Borrow<Test> + Sync>(
    subject: &Subject,
    tests: &[T],
) -> Result<Vec<GoalSet>> {
    goals_by(subject, &*subject.judge, tests)
}

/// The vectors of each test. The list is empty unless MC/DC is measured.
pub fn vectors_of_each<T: Borrow<Test> + Sync>(
    subject: &Subject,
    tests: &[T],
) -> Result<Vec<GoalSet>> {
    let Some(mcdc) = &subject.mcdc else { return Ok(Vec::new()) };
    Ok(goals_by(subject, &*mcdc.judge, tests)?.iter().map(GoalSet::vectors).collect())
}

fn goals_by<T: Borrow<Test> + Sync>(
    subject: &Subject,
    judge: &dyn Judge,
    tests: &[T],
) -> Result<Vec<GoalSet>> {
    parallel_map_with(
        &mut Replayer::one_for_each_core(&*subject.build)?,
        tests,
        |replayer, test| {
            // Only Python's driver counts the goals of a call that has returned, so a test runs by
            // its steps here, and not by its stored code.
            let mut input = test.borrow().input.clone();
            if let Some(stored) = input.python.as_mut().filter(|stored| !stored.case.is_empty()) {
                stored.code = None;
            }
            replayer.run(&judge.program_for_goals(), &input, 0)?;
            judge.take_goals(replayer.counts_folder())
        },
    )
}

/// The coverage of the first test, then of the first two, and so on.
pub fn coverage_after_each(subject: &Subject, tests: &[Test]) -> Result<Vec<Coverage>> {
    let mut reached = GoalSet::default();
    let mut growth = Vec::new();
    for goals in goals_of_each(subject, tests)? {
        reached.union_with(&goals);
        growth.push(subject.judge.flow().coverage(&reached));
    }
    Ok(growth)
}
