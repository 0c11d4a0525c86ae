//! The proposer that looks for inputs which kill mutants.

use std::sync::Arc;

use anyhow::Result;
use rustc_hash::FxHashMap;

use super::activities::{Activities, Activity};
use super::leads::Leads;
use super::outcomes::Outcomes;
use super::proposal::{Aim, Proposal};
use super::schedule::HuntSchedule;
use super::sweep::Sweeper;
use super::tactics::{Start, Tactics};
use super::{lines, mending};
use crate::exec::Request;
use crate::exec::budget::{Budget, Step, finished};
use crate::frontend::{Sites, Subject};
use crate::model::goal::{Goal, GoalSet};
use crate::model::input::Input;
use crate::model::method::Objective;
use crate::model::run::Limits;
use crate::model::strategy::Strategy;
use crate::mutation::runner::MutantRunner;
use crate::search::corpus::Corpus;
use crate::search::evaluator::Evaluator;
use crate::search::proposer::{Batch, Proposed, Proposer, SearchEvent, Turn};
use crate::search::strategies::calls;
use crate::search::strategies::draft::InputHints;
use crate::sys::rng::Rng;

const PROPOSALS_PER_BATCH: usize = 48;
const FIRST_USUAL_WORK: u64 = 50_000;

pub struct MutantHunter<'a> {
    pub(super) runner: MutantRunner<'a>,
    schedule: HuntSchedule,
    /// The lines of the comparisons that a traced run logs.
    sites: Sites,
    /// All the kills that are goals.
    wanted: GoalSet,
    /// Those of them that no input has made yet.
    pub(super) missing: GoalSet,
    /// How many more mutants there are, which the tests that are kept kill.
    killed_before: usize,
    pub(super) killers: Vec<(Input, GoalSet)>,
    /// One for each mutant.
    pub(super) leads: Vec<Leads>,
    outcomes: Outcomes,
    sweeper: Sweeper,
    activities: Activities,
    /// How many proposals have taken each path, by its hash.
    pub(super) visits: FxHashMap<u32, u32>,
    /// About the median of the work that a proposal takes to run.
    pub(super) usual_work: u64,
    /// How many entries of the corpus have been run on the mutants.
    entries_seen: usize,
}

/// What the hunt hands on to minimisation.
pub struct Hunted<'a> {
    pub runner: MutantRunner<'a>,
    /// All the kills that are goals.
    pub wanted: GoalSet,
    /// How many more mutants there are, which the tests that are kept kill.
    pub killed_before: usize,
    /// Each input with the kills that it was the first to make.
    pub killers: Vec<(Input, GoalSet)>,
    /// Inputs that take the branches with different outcomes.
    pub examples: Vec<Input>,
}

impl Proposer for MutantHunter<'_> {
    fn propose(&mut self, turn: Turn, evaluator: &mut Evaluator) -> Result<Proposed> {
        let name = turn.strategy.name();
        let missing_before = self.missing.len();
        let batch = Batch::after(name, self.hunt(turn, evaluator))?;
        Ok(Proposed::Ran(Batch { kills: Some(missing_before - self.missing.len()), ..batch }))
    }

    fn wants_turn(&self, is_fully_covered: bool) -> bool {
        !self.missing.is_empty() && self.schedule.is_due(is_fully_covered)
    }

    fn observe(&mut self, event: &SearchEvent) {
        self.schedule.observe(event);
    }

    fn goals_left(&self) -> Option<usize> {
        Some(self.missing.len())
    }
}

impl<'a> MutantHunter<'a> {
    /// `given` are the tests of earlier suites, which may be there only for their kills.
    pub fn new(
        subject: &Subject,
        mut runner: MutantRunner<'a>,
        goal: Objective,
        given: &[Input],
    ) -> Result<Self> {
        runner.cut_time_outs_short();
        let mutants = runner.mutants().list();
        let mut wanted = GoalSet::default();
        for mutant in runner.runnable() {
            wanted.insert(Goal::OutputKill(mutant));
            // For a mutant in a condition, another path shows that a test lies on its boundary.
            // No test fails for that alone, so only the strongest suite of a program has room for it.
            if mutants[mutant].in_condition && goal == Objective::Mutants && subject.api.is_none() {
                wanted.insert(Goal::PathKill(mutant));
            }
        }
        let [printing, asserting] =
            [lines::that_print, lines::that_assert].map(|find| find(runner.mutants()));
        let lines = (0..subject.flow.line_count())
            .filter(|&line| printing.contains(subject.flow.place_of_line(line)));
        let printing_lines = lines.map(Goal::Line).collect();
        let mut leads = vec![Leads::default(); mutants.len()];
        for (leads, mutant) in leads.iter_mut().zip(mutants) {
            leads.is_in_assertion = asserting.contains(&mutant.place);
        }
        Ok(Self {
            leads,
            runner,
            schedule: HuntSchedule::new(goal),
            sites: subject.build.sites(&subject.trace)?,
            missing: wanted.clone(),
            wanted,
            killed_before: 0,
            killers: given.iter().map(|input| (input.clone(), GoalSet::default())).collect(),
            outcomes: Outcomes::new(printing_lines),
            sweeper: Sweeper::default(),
            activities: Activities::default(),
            visits: FxHashMap::default(),
            usual_work: FIRST_USUAL_WORK,
            entries_seen: 0,
        })
    }

    /// Gives up the kills that the `kept` tests make with the checks that they have.
    pub fn leave_to(&mut self, kept: Vec<Input>) -> Result<()> {
        let budget = &mut Budget::outside_the_search();
        let limits = Limits::FULL;
        let mut made = GoalSet::default();
        for baseline in finished(self.runner.baselines(kept, Request::plain(limits), budget))? {
            let is_alive = |&&mutant: &&usize| !made.contains(Goal::OutputKill(mutant));
            let pairs: Vec<_> = baseline
                .reached
                .iter()
                .filter(is_alive)
                .map(|&mutant| (&baseline, mutant))
                .collect();
            let differences = finished(self.runner.compare(&pairs, limits, budget))?;
            for (&(_, mutant), difference) in pairs.iter().zip(differences) {
                made.extend(difference.kills(mutant));
            }
        }
        self.killed_before = made.iter().filter(|goal| matches!(goal, Goal::OutputKill(_))).count();
        self.wanted.difference_with(&made);
        self.missing.difference_with(&made);
        Ok(())
    }

    pub fn mutants_before_sampling(&self) -> usize {
        self.runner.mutants().total()
    }

    pub fn finish(self) -> Hunted<'a> {
        let examples = self.outcomes.examples().cloned().collect();
        Hunted {
            runner: self.runner,
            wanted: self.wanted,
            killed_before: self.killed_before,
            killers: self.killers,
            examples,
        }
    }

    pub(super) fn is_alive(&self, mutant: usize) -> bool {
        self.missing.has_kill_of(mutant)
    }

    /// Runs some new entries of the corpus on the mutants, and then batches of proposals until the
    /// allowance is spent.
    fn hunt(&mut self, turn: Turn, evaluator: &mut Evaluator) -> Step {
        let Turn { strategy, allowance, mut rng, hints } = turn;
        let work_at_end = evaluator.budget.work + allowance;

        while self.entries_seen < evaluator.corpus.entries.len()
            && evaluator.budget.work < work_at_end
        {
            let entry = Arc::clone(&evaluator.corpus.entries[self.entries_seen]);
            self.entries_seen += 1;
            if !entry.doubtful && entry.end.can_be_a_test() {
                let is_new =
                    !self.outcomes.examine(vec![entry.input.clone()], evaluator)?.is_empty();
                let aim = if is_new { Aim::All } else { Aim::Any };
                let inputs = calls::revealing(&entry.input, &mut rng)
                    .into_iter()
                    .chain([entry.input.clone()]);
                let proposals = inputs.map(|input| Proposal { input, aim, across: 0 }).collect();
                self.try_proposals(proposals, evaluator, &mut rng)?;
            }
        }

        loop {
            let activity = self.activities.next();
            let missing_before = self.missing.len();
            let work_before = evaluator.budget.work;
            let proposals = self.make_batch(activity, strategy, hints, evaluator, &mut rng)?;
            self.try_proposals(proposals, evaluator, &mut rng)?;
            let kills = missing_before - self.missing.len();
            self.activities.record(activity, kills, evaluator.budget.work - work_before);
            if evaluator.budget.work >= work_at_end {
                return Ok(());
            }
            // If no input has a number to bisect, nothing has run, and the loop would never end.
            evaluator.spend_one_execution()?;
        }
    }

    fn make_batch(
        &mut self,
        activity: Activity,
        strategy: Strategy,
        hints: &InputHints,
        evaluator: &mut Evaluator,
        rng: &mut Rng,
    ) -> Step<Vec<Proposal>> {
        let Self { runner, sites, outcomes, sweeper, .. } = self;
        match activity {
            Activity::Aim => {
                let starts = self.pick_starts(&evaluator.corpus, rng);
                let Self { runner, sites, outcomes, .. } = self;
                Tactics { runner, evaluator, hints, sites, outcomes, rng }
                    .propose(strategy, &starts)
            }
            Activity::Explore | Activity::Mend => {
                let inputs = if activity == Activity::Mend {
                    let Some(example) = outcomes.take_untried() else { return Ok(Vec::new()) };
                    mending::attempts(&mending::trimmed(&example, evaluator)?)
                } else {
                    Tactics { runner, evaluator, hints, sites, outcomes, rng }
                        .vary_examples(strategy)
                };
                let new = outcomes.examine(inputs, evaluator)?.into_iter();
                Ok(new.map(|input| Proposal { input, aim: Aim::All, across: 0 }).collect())
            }
            Activity::Sweep => {
                let proposals = sweeper.sweep(outcomes, runner, evaluator, rng)?;
                // An input on a boundary may be the first to take a branch with its outcome.
                outcomes.examine(
                    proposals.iter().map(|each| each.input.clone()).collect(),
                    evaluator,
                )?;
                Ok(proposals)
            }
        }
    }

    /// Picks the entry that each proposal of a batch starts from, and its target.
    fn pick_starts(&self, corpus: &Corpus, rng: &mut Rng) -> Vec<Start> {
        let mut total_weight = 0;
        let mut targets = Vec::new();
        for mutant in (0..self.leads.len()).filter(|&mutant| self.is_alive(mutant)) {
            total_weight += self.leads[mutant].weight();
            targets.push((total_weight, mutant));
        }
        let mut starts = Vec::new();
        for _ in 0..PROPOSALS_PER_BATCH {
            let drawn = rng.below(total_weight);
            let at = targets.partition_point(|&(weight_so_far, _)| weight_so_far <= drawn);
            let target = targets.get(at).map(|&(_, mutant)| mutant);
            // One start in eight is any entry of the corpus, in case the leads are a dead end.
            let lead = match target {
                Some(target) if !rng.one_in(8) => self.leads[target].pick(rng),
                _ => None,
            };
            starts.push((Arc::clone(lead.unwrap_or_else(|| corpus.pick(rng))), target));
        }
        starts
    }
}
