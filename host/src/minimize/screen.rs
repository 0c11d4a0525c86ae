//! Keeps calls with undefined behaviour out of a library's suite, without losing the branches that they reached.

use anyhow::Result;

use super::shrink::shrink;
use super::trial::Trial;
use super::{Aim, Candidate};
use crate::exec::replay::Replayer;
use crate::exec::{Executor, Request};
use crate::frontend::Subject;
use crate::frontend::flow::Goals;
use crate::model::run::{End, Limits, Run};
use crate::mutation::runner::Kills;
use crate::sys::process::in_lanes;

/// Shared among all candidates that trip a sanitizer.
const MENDING_WORK: u64 = 300_000_000;

/// The candidates, of which those that a cover would choose trip no sanitizer.
pub fn without_undefined_behaviour(
    subject: &Subject,
    executor: &mut Executor,
    limits: Limits,
    all: &[Candidate],
    aim: &Aim,
) -> Result<Vec<Candidate>> {
    let mut replayers = Replayer::one_for_each_core()?;
    let (mut kept, tripping) = screened(all, aim, &mut replayers)?;
    let mut reached = subject.flow.no_goals();
    kept.iter().for_each(|test| reached.union_with(&test.goals));

    // The search keeps the first input that reaches a branch, which often holds a huge number where a small one will do.
    let allowance = MENDING_WORK / tripping.len().max(4) as u64;
    let mut smaller = Vec::new();
    for test in tripping {
        let mut lost = test.goals.clone();
        lost.difference_with(&reached);
        if !lost.is_clear() {
            smaller.extend(shrunk(subject, executor, limits, &test, &lost, allowance)?);
        }
    }
    let trips = in_lanes(&mut replayers, &smaller, |replayer, test| {
        aim.sanitizer.examine(replayer, &test.input)
    })?;
    kept.extend(
        smaller.into_iter().zip(trips).filter(|(_, trip)| trip.is_none()).map(|(test, _)| test),
    );
    Ok(kept)
}

/// Sets apart those that a cover would choose, but that trip a sanitizer. They are the second list.
fn screened(
    all: &[Candidate],
    aim: &Aim,
    replayers: &mut [Replayer],
) -> Result<(Vec<Candidate>, Vec<Candidate>)> {
    struct Entry<'a> {
        test: &'a Candidate,
        goals: Goals,
        is_examined: bool,
    }
    let entry = |test| Entry { test, goals: Candidate::all_goals(test), is_examined: false };
    let mut left: Vec<_> = all.iter().map(entry).collect();
    let mut tripping = Vec::new();
    loop {
        let choices: Vec<_> = left.iter().map(|entry| entry.test.choice(&entry.goals)).collect();
        let mut unproven = aim.choose(&choices);
        unproven.retain(|&at| !left[at].is_examined);
        if unproven.is_empty() {
            return Ok((left.into_iter().map(|entry| entry.test.clone()).collect(), tripping));
        }
        unproven.sort_unstable();
        let trips = in_lanes(replayers, &unproven, |replayer, &at| {
            aim.sanitizer.examine(replayer, &left[at].test.input)
        })?;
        for (at, trip) in unproven.into_iter().zip(trips).rev() {
            left[at].is_examined = true;
            if trip.is_some() {
                tripping.push(left.remove(at).test.clone());
            }
        }
    }
}

/// A smaller candidate that still reaches the `needed` goals, if there is one.
fn shrunk(
    subject: &Subject,
    executor: &mut Executor,
    limits: Limits,
    test: &Candidate,
    needed: &Goals,
    allowance: u64,
) -> Result<Option<Candidate>> {
    let is_good =
        |run: &Run| run.end == End::Exit(0) && needed.is_subset(&subject.flow.solve(&run.counts));
    let mut trial = Trial {
        executor,
        limits,
        is_good,
        is_test: true,
        must_be_sound: false,
        must_kill: None,
        allowance,
    };
    let input = shrink(test.input.clone(), &mut trial)?;
    let request = Request { counts: true, ..Request::plain(limits) };
    let run = executor.run_to_end(std::slice::from_ref(&input), &request)?.remove(0);
    Ok((input != test.input && is_good(&run)).then(|| Candidate {
        input: run.as_read(&input),
        goals: subject.flow.solve(&run.counts),
        kills: Kills::with_capacity(test.kills.len()),
        doubtful: run.doubtful,
    }))
}
