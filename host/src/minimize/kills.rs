//! Finds out which mutants an input kills, so that kills can be goals of the suite.

use anyhow::Result;
use serde::Serialize;

use super::candidate::Candidate;
use crate::exec::budget::{Budget, finished};
use crate::exec::{Executor, Request};
use crate::frontend::Subject;
use crate::model::goal::{Goal, GoalSet};
use crate::model::input::Input;
use crate::model::run::Limits;
use crate::mutation::runner::MutantRunner;
use crate::search::hunt::Hunted;
use crate::sys::rng::Rng;
use crate::sys::text::visible;

/// The work for learning what else each candidate kills. If that is not enough for all mutants, a
/// candidate runs on a sample of them.
const COMPARING_WORK: u64 = 4_000_000_000;
const SMALLEST_SAMPLE: usize = 64;

/// What the final suite kills, as the workers saw it. This is the `hunt` of report.json.
#[derive(Serialize)]
pub struct KillCount {
    /// The number of mutants that were hunted.
    pub mutants: usize,
    pub killed_by_output: usize,
}

pub struct KillChecker<'a> {
    runner: MutantRunner<'a>,
    limits: Limits,
    /// This sets no limit. It only counts the work.
    budget: Budget,
}

impl<'a> KillChecker<'a> {
    /// Adds the hunt's killers to the candidates, and adds its kills to each sound candidate's goals.
    pub fn new(
        hunted: Hunted<'a>,
        subject: &Subject,
        executor: &mut Executor,
        limits: Limits,
        candidates: &mut Vec<Candidate>,
    ) -> Result<Self> {
        let Hunted { runner, wanted, killers } = hunted;
        let inputs: Vec<_> = killers.iter().map(|(input, _)| input.clone()).collect();
        let runs =
            executor.run_to_end(&inputs, &Request { counts: true, ..Request::plain(limits) })?;
        for ((input, kills), run) in killers.into_iter().zip(runs) {
            if run.end.can_be_a_test() {
                let mut goals = subject.flow.solve(&run.counts);
                goals.union_with(&kills);
                candidates.push(Candidate { input, goals, doubtful: run.doubtful });
            }
        }
        let mut checker = Self { runner, limits, budget: Budget::outside_the_search() };
        checker.add_kills(candidates, &wanted)?;
        Ok(checker)
    }

    /// The hunt credits a kill only to the first input that made it. A cover is much smaller if it
    /// knows all that each candidate kills.
    fn add_kills(&mut self, candidates: &mut [Candidate], wanted: &GoalSet) -> Result<()> {
        let mut wanted: Vec<_> = wanted.iter().collect();
        wanted.sort_by_key(|goal| goal.mutant());
        let mut rng = Rng::new(0);
        let mut sample_size = usize::MAX;
        let count = candidates.len();
        for (index, candidate) in candidates.iter_mut().enumerate() {
            if candidate.doubtful {
                continue;
            }
            let mut sample = wanted.clone();
            rng.sample(&mut sample, sample_size);
            let (kills, work) = self.kills(&candidate.input, &sample.iter().copied().collect())?;
            candidate.goals.union_with(&kills);

            // The next sample is sized so that the remaining candidates share the remaining work.
            let share = COMPARING_WORK.saturating_sub(self.budget.work) / (count - index) as u64;
            let affordable = sample.len() as u64 * share / work.max(1);
            sample_size = SMALLEST_SAMPLE.max(affordable as usize);
        }
        Ok(())
    }

    /// Returns those of the wanted kills that an input makes, and the work that it took to find out.
    pub fn kills(&mut self, input: &Input, wanted: &GoalSet) -> Result<(GoalSet, u64)> {
        let work_before = self.budget.work;
        let kills = finished(self.runner.kills(input, wanted, self.limits, &mut self.budget))?;
        Ok((kills, self.budget.work - work_before))
    }

    /// Counts what a suite kills, given the goals of its tests.
    pub fn count<'g>(&self, tests: impl Iterator<Item = &'g GoalSet>) -> KillCount {
        let reached = GoalSet::union_of(tests);
        let is_killed = |&mutant: &usize| reached.contains(Goal::OutputKill(mutant));
        KillCount {
            mutants: self.runner.runnable().count(),
            killed_by_output: self.runner.runnable().filter(is_killed).count(),
        }
    }

    /// Names a mutant by its place and its change, as in `a.c:7:12: <= for <`.
    pub fn describe(&self, mutant: usize) -> String {
        let mutants = self.runner.mutants();
        let old = visible(mutants.replaced_text(mutant));
        let mutant = &mutants.list()[mutant];
        let change = match (old.as_str(), mutant.edit.text.trim()) {
            ("", new) => format!("with {new}"),
            (old, "") => format!("without {old}"),
            (old, new) => format!("{new} for {old}"),
        };
        format!("{}:{}: {change}", mutant.place, mutant.column)
    }
}
