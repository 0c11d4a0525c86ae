//! Keeps calls with undefined behaviour out of a library's suite, and tries not to lose the
//! branches that they reached.
//!
//! A whole program is different. Its test can stay in the suite and expect only that the program
//! ends, but a library's exported tests must pass under the sanitizers.

use anyhow::Result;

use super::candidate::Candidate;
use super::cover::Selection;
use super::oracle::{Steady, WorkerOracle, run_with_counts};
use super::sanitize::Sanitizer;
use super::shrink::shrink;
use crate::exec::Executor;
use crate::exec::replay::Replayer;
use crate::frontend::Subject;
use crate::frontend::flow::Requirement;
use crate::model::goal::GoalSet;
use crate::model::run::{End, Limits, Run};
use crate::sys::process::parallel_map_with;

/// The work that all undefined candidates share for shrinking.
const SHRINKING_WORK: u64 = 300_000_000;
const MOST_ROUNDS: usize = 8;

/// Returns candidates of which `selection` would choose none that is undefined.
pub fn remove(
    subject: &Subject,
    executor: &mut Executor,
    limits: Limits,
    candidates: &[Candidate],
    selection: Selection,
    sanitizer: &Sanitizer,
) -> Result<Vec<Candidate>> {
    let mut kept = candidates.to_vec();
    if !subject.tests_functions {
        return Ok(kept);
    }
    let mut replayers = Replayer::one_for_each_core(&*subject.build)?;
    let undefined = take_out_undefined(&mut kept, selection, sanitizer, &mut replayers)?;
    let reached = GoalSet::union_of(kept.iter().map(|test| &test.goals));

    // The search keeps the first input that reaches a branch. That often holds a huge number, which
    // overflows, where a small one would do. So shrinking often makes a call defined.
    let allowance = SHRINKING_WORK / undefined.len().max(4) as u64;
    let mut smaller = Vec::new();
    for test in undefined {
        let mut lost = test.goals.without_kills();
        lost.difference_with(&reached);
        if !lost.is_empty() {
            smaller.extend(shrunk(subject, executor, limits, &test, &lost, allowance)?);
        }
    }
    let reports = parallel_map_with(&mut replayers, &smaller, |replayer, test| {
        sanitizer.examine(replayer, &test.input)
    })?;
    for (test, report) in smaller.into_iter().zip(reports) {
        if report.is_none() {
            kept.push(test);
        }
    }
    Ok(kept)
}

/// A run under the sanitizers is slow, so only the candidates that would be chosen are examined.
/// Taking one out may bring others into the choice, so this repeats until all the chosen are clean.
/// If that takes too many rounds, the candidates that are still in doubt are dropped.
fn take_out_undefined(
    candidates: &mut Vec<Candidate>,
    selection: Selection,
    sanitizer: &Sanitizer,
    replayers: &mut [Replayer],
) -> Result<Vec<Candidate>> {
    // The workers notice nearly all that is undefined in a C library's test. One that they found
    // sound is examined only once it has been shrunk.
    let is_sound = |test: &Candidate| test.input.calls.is_some() && !test.doubtful;
    let mut is_examined: Vec<_> = candidates.iter().map(is_sound).collect();
    let mut undefined = Vec::new();
    for _ in 0..MOST_ROUNDS {
        let choices: Vec<_> = candidates.iter().map(Candidate::choice).collect();
        let mut unexamined = selection.choose(&choices);
        unexamined.retain(|&index| !is_examined[index]);
        if unexamined.is_empty() {
            return Ok(undefined);
        }
        unexamined.sort_unstable();
        let reports = parallel_map_with(replayers, &unexamined, |replayer, &index| {
            sanitizer.examine(replayer, &candidates[index].input)
        })?;
        // Going from the end keeps the other indices valid.
        for (index, report) in unexamined.into_iter().zip(reports).rev() {
            if report.is_some() {
                is_examined.remove(index);
                undefined.push(candidates.remove(index));
            } else {
                is_examined[index] = true;
            }
        }
    }
    let mut is_examined = is_examined.into_iter();
    candidates.retain(|_| is_examined.next() == Some(true));
    Ok(undefined)
}

/// Returns a smaller candidate that still reaches the `needed` goals, if there is one.
fn shrunk(
    subject: &Subject,
    executor: &mut Executor,
    limits: Limits,
    test: &Candidate,
    needed: &GoalSet,
    allowance: u64,
) -> Result<Option<Candidate>> {
    let needed = Requirement::new(&subject.flow, needed);
    let is_good = |run: &Run| run.end == End::Exit(0) && needed.is_met_by(&run.counts);
    let mut oracle = WorkerOracle {
        executor,
        limits,
        is_good,
        needs_counts: true,
        steady: Steady::least_for(subject),
        must_kill: None,
        allowance,
    };
    let input = shrink(test.input.clone(), &mut oracle)?;
    let run = run_with_counts(executor, limits, &input)?;
    if input == test.input || !is_good(&run) {
        return Ok(None);
    }
    let goals = subject.wanted_in_search(subject.flow.solve(&run.counts));
    Ok(Some(Candidate { input: run.as_read(&input), goals, doubtful: run.doubtful }))
}
