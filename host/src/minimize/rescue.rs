//! Makes up for goals that the workers reached and fresh processes did not.
//!
//! That happens to a subject that reads uninitialised memory, for example. Other inputs of the corpus
//! may still reach those goals, so tests are chosen and shrunk again by the judge's build alone.
//! Each run is then a new process, which is why this is only a fallback.

use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::Result;

use super::candidate::Candidate;
use super::confirm::Confirmed;
use super::cover::{Choice, Selection};
use super::measure::observe;
use super::shrink::{OneByOne, shrink};
use crate::exec::replay::Replayer;
use crate::frontend::Subject;
use crate::model::goal::{GoalCounts, GoalSet};
use crate::model::input::Input;
use crate::model::run::{End, Limit};
use crate::sys::process::parallel_map_with;

const MOST_RESERVES: usize = 1500;
const SHRINKING_RUNS: usize = 1500;
/// Each time-out costs seconds, so after this many the rescue makes do with what it has.
const MOST_TIME_OUTS: usize = 2;

/// If the confirmed tests cover less than the chosen ones did in the workers, returns candidates made
/// from `reserves` that add to them.
pub fn lost_goals(
    subject: &Subject,
    chosen: &[Candidate],
    confirmed: &[Confirmed],
    reserves: &[Input],
) -> Result<Vec<Candidate>> {
    // The two builds number their goals differently, so only the totals can be compared.
    let reached = GoalSet::union_of(confirmed.iter().map(|test| &test.goals));
    let kept = subject.judge.flow().coverage(&reached);
    let promised = subject.flow.coverage(&GoalSet::union_of(chosen.iter().map(|test| &test.goals)));
    if kept.branches_taken >= promised.branches_taken && kept.lines_run >= promised.lines_run {
        return Ok(Vec::new());
    }
    let rescue = Rescue { subject, time_outs: AtomicUsize::new(0) };
    let inputs = rescue.run(&reached, &reserves[..reserves.len().min(MOST_RESERVES)])?;
    Ok(inputs.into_iter().map(Candidate::of_input).collect())
}

/// The tests of functions are too many and too long for that. Their workers also count as a fresh process
/// does, so a goal is lost only with a test that was rejected. This returns the smallest other
/// candidates that reach such goals.
pub fn stand_ins(
    mut candidates: Vec<Candidate>,
    chosen: &[Candidate],
    kept: &GoalSet,
) -> Vec<Candidate> {
    const TRIES_PER_GOAL: u32 = 3;
    const MOST_STAND_INS: usize = 32;
    let mut lost = GoalSet::union_of(chosen.iter().map(|test| &test.goals));
    lost.difference_with(kept);
    let mut tries = GoalCounts::default();
    candidates.sort_by_cached_key(|each| (each.tier(), each.input.size()));
    candidates.retain(|each| {
        let reached = lost.iter().filter(|&goal| each.goals.contains(goal));
        let counts: Vec<_> = reached.map(|goal| tries.increment(goal)).collect();
        counts.iter().any(|&count| count <= TRIES_PER_GOAL)
    });
    candidates.truncate(MOST_STAND_INS);
    candidates
}

struct Rescue<'a> {
    subject: &'a Subject,
    time_outs: AtomicUsize,
}

impl Rescue<'_> {
    fn run(&self, reached: &GoalSet, reserves: &[Input]) -> Result<Vec<Input>> {
        let mut replayers = Replayer::one_for_each_core(&*self.subject.build)?;
        let new_goals = parallel_map_with(&mut replayers, reserves, |replayer, input| {
            let mut goals = self.goals_of(replayer, input)?.unwrap_or_default();
            goals.difference_with(reached);
            Ok(goals)
        })?;
        let choices: Vec<_> = new_goals
            .iter()
            .zip(reserves)
            .map(|(goals, input)| Choice { goals, tier: 0, size: input.size() })
            .collect();
        let chosen = Selection::Cover.choose(&choices);

        // Each goal is assigned to one input, so that all can be shrunk at the same time.
        let mut counts = GoalCounts::of(chosen.iter().map(|&index| &new_goals[index]));
        let mut assignments = Vec::new();
        for index in chosen {
            assignments.push((&reserves[index], counts.unique_to(&new_goals[index])));
            counts.remove(&new_goals[index]);
        }
        let runs_for_each = SHRINKING_RUNS / assignments.len().max(4);
        parallel_map_with(&mut replayers, &assignments, |replayer, (input, needed)| {
            let is_good = |input: &Input| {
                Ok(self.goals_of(replayer, input)?.is_some_and(|goals| needed.is_subset(&goals)))
            };
            shrink((*input).clone(), &mut OneByOne { is_good, runs_left: runs_for_each })
        })
    }

    /// Returns `None` for an input that cannot be a test.
    fn goals_of(&self, replayer: &mut Replayer, input: &Input) -> Result<Option<GoalSet>> {
        if self.time_outs.load(Ordering::Relaxed) >= MOST_TIME_OUTS {
            return Ok(None);
        }
        let (seen, goals) = observe(self.subject, replayer, &input.stored(), 0)?;
        if seen.end == End::Over(Limit::Waiting) {
            self.time_outs.fetch_add(1, Ordering::Relaxed);
        }
        Ok(seen.exit().is_some().then(|| self.subject.wanted_by_judge(goals)))
    }
}
