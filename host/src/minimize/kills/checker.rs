//! Runs inputs on the mutants that were hunted, and counts what a suite kills.

use anyhow::Result;
use serde::Serialize;

use crate::exec::budget::{Budget, finished};
use crate::exec::{Executor, Request};
use crate::frontend::Subject;
use crate::minimize::candidate::Candidate;
use crate::model::goal::{Goal, GoalSet};
use crate::model::input::Input;
use crate::model::mutant::on_one_line;
use crate::model::run::{End, Limits};
use crate::mutation::runner::{Baseline, Difference, MutantRunner};
use crate::search::hunt::Hunted;
use crate::sys::text::visible;

/// What the final suite kills, as the workers saw it. This is the `hunt` of report.json.
#[derive(Serialize)]
pub struct KillCount {
    /// The number of mutants that were hunted.
    pub mutants: usize,
    pub killed_by_output: usize,
}

pub struct KillChecker<'a> {
    pub(super) runner: MutantRunner<'a>,
    /// All the kills that are goals.
    pub(super) wanted: GoalSet,
    killed_before: usize,
    pub(super) limits: Limits,
    /// This sets no limit. It only counts the work.
    pub(super) budget: Budget,
    /// The mutant that was last seen to survive an input which had to kill it.
    last_survivor: Option<usize>,
}

impl<'a> KillChecker<'a> {
    /// Adds the hunt's killers to the candidates.
    pub fn new(
        hunted: Hunted<'a>,
        subject: &Subject,
        executor: &mut Executor,
        limits: Limits,
        candidates: &mut Vec<Candidate>,
    ) -> Result<Self> {
        let Hunted { runner, wanted, killed_before, killers, .. } = hunted;
        let inputs: Vec<_> = killers.iter().map(|(input, _)| input.clone()).collect();
        let runs =
            executor.run_to_end(&inputs, &Request { counts: true, ..Request::plain(limits) })?;
        for ((input, kills), run) in killers.into_iter().zip(runs) {
            if run.end == End::Exit(0) || (run.end.can_be_a_test() && !subject.tests_functions) {
                let mut goals = subject.wanted_in_search(subject.flow.solve(&run.counts));
                goals.union_with(&kills);
                candidates.push(Candidate { input, goals, doubtful: run.doubtful });
            }
        }
        let budget = Budget::outside_the_search();
        Ok(Self { runner, wanted, killed_before, limits, budget, last_survivor: None })
    }

    /// Starts new workers, which inherit the cores that this thread may use.
    pub fn replace_workers(&mut self) {
        self.runner.replace_workers();
    }

    /// The work that has gone into running mutants.
    pub fn work(&self) -> u64 {
        self.budget.work
    }

    pub(super) fn baselines(&mut self, inputs: Vec<Input>) -> Result<Vec<Baseline>> {
        finished(self.runner.baselines(inputs, Request::plain(self.limits), &mut self.budget))
    }

    pub(super) fn compare(&mut self, pairs: &[(&Baseline, usize)]) -> Result<Vec<Difference>> {
        finished(self.runner.compare(pairs, self.limits, &mut self.budget))
    }

    /// Returns those of the wanted kills that an input makes.
    pub fn kills(&mut self, input: &Input, wanted: &GoalSet) -> Result<GoalSet> {
        if wanted.is_empty() {
            return Ok(GoalSet::default());
        }
        let baseline = self.baselines(vec![input.clone()])?.remove(0);
        let mut mutants = baseline.reached.clone();
        mutants.retain(|&mutant| wanted.has_kill_of(mutant));
        let mut kills = self.kills_of(&baseline, &mutants)?;
        kills.intersect_with(wanted);
        Ok(kills)
    }

    fn kills_of(&mut self, baseline: &Baseline, mutants: &[usize]) -> Result<GoalSet> {
        let pairs: Vec<_> = mutants.iter().map(|&mutant| (baseline, mutant)).collect();
        let mut kills = GoalSet::default();
        for (&mutant, difference) in mutants.iter().zip(self.compare(&pairs)?) {
            kills.extend(difference.kills(mutant));
        }
        Ok(kills)
    }

    /// Whether an input makes all the wanted kills. The shrinker asks this of many similar inputs,
    /// and it is mostly the same mutant that survives them. So that one runs first, and the others
    /// in ever larger batches until one survives.
    pub fn makes_all(&mut self, input: &Input, wanted: &GoalSet) -> Result<bool> {
        let baseline = self.baselines(vec![input.clone()])?.remove(0);
        let mut mutants: Vec<_> = wanted.iter().filter_map(Goal::mutant).collect();
        if mutants.iter().any(|mutant| baseline.reached.binary_search(mutant).is_err()) {
            return Ok(false);
        }
        mutants.sort_by_key(|&mutant| (Some(mutant) != self.last_survivor, mutant));
        mutants.dedup();

        let mut untried = &mutants[..];
        let mut batch_size = 1;
        while !untried.is_empty() {
            let (batch, rest) = untried.split_at(batch_size.min(untried.len()));
            let kills = self.kills_of(&baseline, batch)?;
            let is_missed = |goal| wanted.contains(goal) && !kills.contains(goal);
            let survivor = batch.iter().find(|&&mutant| {
                is_missed(Goal::OutputKill(mutant)) || is_missed(Goal::PathKill(mutant))
            });
            if let Some(&survivor) = survivor {
                self.last_survivor = Some(survivor);
                return Ok(false);
            }
            untried = rest;
            batch_size *= 8;
        }
        Ok(true)
    }

    /// Counts what a suite kills, given the goals of its tests.
    pub fn count<'g>(&self, tests: impl Iterator<Item = &'g GoalSet>) -> KillCount {
        let reached = GoalSet::union_of(tests);
        let wanted = || self.wanted.iter().filter(|goal| matches!(goal, Goal::OutputKill(_)));
        KillCount {
            mutants: self.killed_before + wanted().count(),
            killed_by_output: self.killed_before
                + wanted().filter(|&goal| reached.contains(goal)).count(),
        }
    }

    /// Names a mutant by its place and its change, as in `a.c:7:12: <= for <`.
    pub fn describe(&self, mutant: usize) -> String {
        let mutants = self.runner.mutants();
        let old = visible(on_one_line(mutants.replaced_text(mutant)).trim_ascii());
        let mutant = &mutants.list()[mutant];
        let change = match (old.as_str(), mutant.edit.text.trim()) {
            ("", new) => format!("{new} added"),
            (old, "" | ";") => format!("{old} left out"),
            (old, new) => format!("{new} for {old}"),
        };
        format!("{}:{}: {change}", mutant.place, mutant.column)
    }
}
