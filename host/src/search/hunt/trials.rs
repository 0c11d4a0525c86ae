//! Runs the hunt's proposals on mutants, and keeps the kills and the leads that they give.
//!
//! A proposal mostly has one living mutant as its target, and runs on that alone. If it takes a path
//! that is seldom seen, it runs on every living mutant that it reaches. So does an input that takes
//! a branch with a new outcome.

use std::sync::Arc;

use super::hunter::MutantHunter;
use super::leads::Lead;
use super::proposal::{Aim, Proposal};
use crate::exec::Request;
use crate::exec::budget::Step;
use crate::model::calls::TestCase;
use crate::model::goal::{Goal, GoalSet};
use crate::model::mutant::Mutant;
use crate::mutation::runner::Baseline;
use crate::search::evaluator::Evaluator;
use crate::sys::rng::Rng;

/// An input whose runs on all the mutants that it reaches would take more work meets only some.
const MOST_WORK_PER_INPUT: u64 = 50_000_000;
/// Beyond this many, paths share their counts of visits.
const REMEMBERED_PATHS: u32 = 1 << 18;
/// About how many runs of mutants may go by before those that died are taken out.
const RUNS_BETWEEN_UPDATES: usize = 4096;

/// An input, and the mutants to run it on.
struct Matchup<'a> {
    baseline: &'a Baseline,
    mutants: Vec<usize>,
}

impl MutantHunter<'_> {
    /// Runs the proposals on the unchanged program, and then on mutants.
    pub(super) fn try_proposals(
        &mut self,
        mut proposals: Vec<Proposal>,
        evaluator: &mut Evaluator,
        rng: &mut Rng,
    ) -> Step {
        let mut inputs = Vec::new();
        for proposal in &mut proposals {
            proposal.input.make_runnable();
            inputs.push(std::mem::take(&mut proposal.input));
        }
        let request = Request { reads: true, ..Request::plain(evaluator.limits) };
        let baselines = self.runner.baselines(inputs, request, &mut evaluator.budget)?;

        let mut matchups = Vec::new();
        let mut on_new_paths = Vec::new();
        for (baseline, proposal) in baselines.iter().zip(proposals) {
            let visits = self.count_visit(baseline, proposal.across);
            if visits == 1 {
                on_new_paths.push(baseline.input.without_patterns());
            }
            // The chance of running on all mutants falls with the visits to the power of 3/4.
            let odds = visits.isqrt() * visits.isqrt().isqrt();
            // A slow input runs on them less often, since its runs would take the time of many.
            let odds = u64::from(odds) * (baseline.run.work / self.usual_work).max(1);
            self.usual_work =
                (63 * self.usual_work + baseline.run.work.min(2 * self.usual_work)) / 64;
            let runs_on_others =
                !matches!(proposal.aim, Aim::Mutant(_)) || rng.below(odds as usize) < 2;
            if baseline.run.end.can_be_a_test() && !baseline.run.doubtful {
                let mut mutants = baseline.reached.clone();
                mutants.retain(|&mutant| self.is_alive(mutant));
                let thinning =
                    1 + (mutants.len() as u64 * baseline.run.work / MOST_WORK_PER_INPUT) as usize;
                mutants.retain(|&mutant| {
                    let is_due = (proposal.aim == Aim::All && !self.leads[mutant].is_in_assertion)
                        || (runs_on_others && self.leads[mutant].takes_trial(rng));
                    proposal.aim == Aim::Mutant(mutant) || (is_due && rng.one_in(thinning))
                });
                matchups.push(Matchup { baseline, mutants });
            }
        }
        // While many mutants live, the first inputs kill most of them. So inputs then go a few at
        // a time, and the later ones are spared the mutants that have died.
        let at_once = (RUNS_BETWEEN_UPDATES / self.missing.len().max(1)).max(1);
        for matchups in matchups.chunks_mut(at_once) {
            self.run_matchups(matchups, evaluator, rng)?;
        }
        // A new path may also be new coverage, or a new failure.
        evaluator.try_inputs(on_new_paths)
    }

    /// Returns how often the baseline's path has been seen. An input at a boundary is counted
    /// together with the path on its other side, so each boundary is new once.
    fn count_visit(&mut self, baseline: &Baseline, across: u32) -> u32 {
        let run = &baseline.run;
        // A run can fail after its last condition, and so on a path that is known.
        let fails = run.doubtful || !run.end.can_be_a_test();
        let failure = if fails { run.place | 1 } else { 0 };
        let key = (run.path.hash ^ across.rotate_left(7) ^ failure) % REMEMBERED_PATHS;
        let visits = self.visits.entry(key).or_default();
        *visits += 1;
        *visits
    }

    fn run_matchups(
        &mut self,
        matchups: &mut [Matchup],
        evaluator: &mut Evaluator,
        rng: &mut Rng,
    ) -> Step {
        let mut pairs = Vec::new();
        for matchup in &mut *matchups {
            matchup.mutants.retain(|&mutant| self.is_alive(mutant));
            pairs.extend(matchup.mutants.iter().map(|&mutant| (matchup.baseline, mutant)));
        }
        let mut differences =
            self.runner.compare(&pairs, evaluator.limits, &mut evaluator.budget)?.into_iter();

        for Matchup { baseline, mutants } in &*matchups {
            if mutants.is_empty() {
                continue;
            }
            let entry = Arc::new(Lead::of(baseline));
            let mut kills = GoalSet::default();
            for (&mutant, difference) in mutants.iter().zip(&mut differences) {
                kills.extend(difference.kills(mutant));
                let leads = &mut self.leads[mutant];
                if difference.in_path {
                    leads.diverging.offer(&entry, rng);
                } else {
                    leads.reaching.offer(&entry, rng);
                }
            }
            kills.intersect_with(&self.missing);
            if !kills.is_empty() && self.makes_a_test(baseline, evaluator)? {
                self.missing.difference_with(&kills);
                self.offer_to_siblings(&entry, &kills, rng);
                self.killers.push((baseline.input.clone(), kills));
            }
        }
        Ok(())
    }

    /// Makes a killer a lead for all mutants of each token at which it killed one by output.
    fn offer_to_siblings(&mut self, killer: &Arc<Lead>, kills: &GoalSet, rng: &mut Rng) {
        let same_token = |one: &Mutant, next: &Mutant| {
            one.unit == next.unit && one.edit.range == next.edit.range
        };
        let mut first = 0;
        for group in self.runner.mutants().list().chunk_by(same_token) {
            let siblings = first..first + group.len();
            first = siblings.end;
            if siblings.clone().any(|mutant| kills.contains(Goal::OutputKill(mutant))) {
                for leads in &mut self.leads[siblings] {
                    leads.killing_siblings.offer(killer, rng);
                }
            }
        }
    }

    /// A test does not check output that varies between runs, so such an input kills nothing. Nor
    /// does one whose path depends on a pattern, since that variable is then no mere output.
    fn makes_a_test(&mut self, baseline: &Baseline, evaluator: &mut Evaluator) -> Step<bool> {
        let request = Request { output_hash: true, ..Request::plain(evaluator.limits) };
        let inputs = std::slice::from_ref(&baseline.input);
        let calm = self.runner.run(inputs, request, &mut evaluator.budget)?;
        let disturbed = self.runner.run(
            inputs,
            Request { disturbed: true, ..request },
            &mut evaluator.budget,
        )?;
        if baseline.input.calls.as_ref().is_some_and(TestCase::has_pattern) {
            let zeroed = [baseline.input.without_patterns()];
            if self.runner.run(&zeroed, request, &mut evaluator.budget)?[0].path != calm[0].path {
                return Ok(false);
            }
        }
        Ok(disturbed[0].same_path_and_output(&calm[0]))
    }
}
