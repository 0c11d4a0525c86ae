//! The proposer that looks for inputs which kill mutants.
//!
//! Each proposal has one living mutant as its target, and is an edit of one of that mutant's leads.
//! It usually runs on its target alone. If it takes a path that is seldom seen, it runs on every
//! living mutant that it reaches. So does an input that takes a branch with a new outcome.

use std::sync::Arc;

use anyhow::Result;
use rustc_hash::FxHashMap;

use super::activities::{Activities, Activity};
use super::leads::{Lead, Leads};
use super::outcomes::Outcomes;
use super::proposal::{Aim, Proposal};
use super::schedule::HuntSchedule;
use super::sweep::Sweeper;
use super::tactics::{Start, Tactics};
use super::{lines, mending};
use crate::exec::Request;
use crate::exec::budget::Step;
use crate::frontend::{Sites, Subject};
use crate::model::calls::TestCase;
use crate::model::goal::{Goal, GoalSet};
use crate::model::input::Input;
use crate::model::method::Objective;
use crate::model::mutant::Mutant;
use crate::model::strategy::Strategy;
use crate::mutation::runner::{Baseline, MutantRunner};
use crate::search::corpus::Corpus;
use crate::search::evaluator::Evaluator;
use crate::search::proposer::{Batch, Proposed, Proposer, SearchEvent, Turn};
use crate::search::strategies::calls;
use crate::search::strategies::draft::InputHints;
use crate::sys::rng::Rng;

const PROPOSALS_PER_BATCH: usize = 48;
const FIRST_USUAL_WORK: u64 = 50_000;
/// An input whose runs on all the mutants that it reaches would take more work meets only some.
const MOST_WORK_PER_INPUT: u64 = 50_000_000;
/// Beyond this many, paths share their counts of visits.
const REMEMBERED_PATHS: u32 = 1 << 18;
/// About how many runs of mutants may go by before those that died are taken out.
const RUNS_BETWEEN_UPDATES: usize = 4096;

pub struct MutantHunter<'a> {
    runner: MutantRunner<'a>,
    schedule: HuntSchedule,
    /// The lines of the comparisons that a traced run logs.
    sites: Sites,
    /// All the kills that are goals.
    wanted: GoalSet,
    /// Those of them that no input has made yet.
    missing: GoalSet,
    killers: Vec<(Input, GoalSet)>,
    /// One for each mutant.
    leads: Vec<Leads>,
    outcomes: Outcomes,
    sweeper: Sweeper,
    activities: Activities,
    /// How many proposals have taken each path, by its hash.
    visits: FxHashMap<u32, u32>,
    /// About the median of the work that a proposal takes to run.
    usual_work: u64,
    /// How many entries of the corpus have been run on the mutants.
    entries_seen: usize,
}

/// What the hunt hands on to minimisation.
pub struct Hunted<'a> {
    pub runner: MutantRunner<'a>,
    /// All the kills that are goals.
    pub wanted: GoalSet,
    /// Each input with the kills that it was the first to make.
    pub killers: Vec<(Input, GoalSet)>,
    /// Inputs that take the branches with different outcomes.
    pub examples: Vec<Input>,
}

/// An input, and the mutants to run it on.
struct Matchup<'a> {
    baseline: &'a Baseline,
    mutants: Vec<usize>,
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
            killers: given.iter().map(|input| (input.clone(), GoalSet::default())).collect(),
            outcomes: Outcomes::new(printing_lines),
            sweeper: Sweeper::default(),
            activities: Activities::default(),
            visits: FxHashMap::default(),
            usual_work: FIRST_USUAL_WORK,
            entries_seen: 0,
        })
    }

    pub fn mutants_before_sampling(&self) -> usize {
        self.runner.mutants().total()
    }

    pub fn finish(self) -> Hunted<'a> {
        let examples = self.outcomes.examples().cloned().collect();
        Hunted { runner: self.runner, wanted: self.wanted, killers: self.killers, examples }
    }

    fn is_alive(&self, mutant: usize) -> bool {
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

    /// Runs the proposals on the unchanged program, and then on mutants.
    fn try_proposals(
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
