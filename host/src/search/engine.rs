//! The loop of the search. [`Engine::run_episode`] is one pass through it:
//!
//! ```text
//! policy picks a strategy -> a proposer makes a batch -> the evaluator runs it, and the corpus
//! keeps what is new -> reward -> policy learns
//! ```

use std::ops::RangeInclusive;
use std::time::Instant;

use anyhow::Result;
use policy_core::{Fixed, State};

use super::corpus::Corpus;
use super::evaluator::Evaluator;
use super::failures::FailingInputs;
use super::limits::{SearchLimits, Standing, Stop};
use super::policy::{Backlogs, Policy, Progress, Situation, SubjectKind};
use super::proposer::{Batch, Proposed, Proposer, SearchEvent, Turn};
use super::record::{Episode, StatsTable, Status, Summary, TRACE_FORMAT};
use super::strategies::catalog::Catalog;
use super::strategies::dictionary::Dictionary;
use super::strategies::draft::InputHints;
use super::strategies::opening;
use super::strategies::{calls, python};
use crate::frontend::Subject;
use crate::model::coverage::Coverage;
use crate::model::features::SourceFeatures;
use crate::model::goal::Goal;
use crate::model::input::Input;
use crate::model::run::Limits;
use crate::model::strategy::Strategy;
use crate::sys::rng::Rng;

/// An episode gets a hundredth of the work done so far, within these bounds. So early episodes are
/// short, which suits the time when the corpus changes fastest.
const EPISODE_WORK: RangeInclusive<u64> = 200_000..=16_000_000;
/// What the policy is told that one token of a model costs.
const TOKEN_WORK: u64 = 1000;

/// Everything that a search is made of. Each method of `gen` is one choice of these.
pub struct Search<'a> {
    pub subject: &'a Subject,
    pub evaluator: Evaluator<'a>,
    pub policy: &'a mut Policy,
    /// Each episode goes to the first of these that wants it.
    pub proposers: Vec<&'a mut dyn Proposer>,
    pub limits: SearchLimits,
    pub seed: u64,
    /// The inputs to run in the opening, before covhound's own first inputs. `None` skips the
    /// opening, for a method whose suite must hold only what its proposer made.
    pub opening: Option<Vec<Input>>,
    /// By how many percent `reduce` shortened the source. The paper's policy is rewarded for that.
    pub reduction_percent: f64,
}

pub struct SearchOutcome {
    pub corpus: Corpus,
    pub failing_inputs: FailingInputs,
    /// The limits on one run that the search ended with. Every entry of the corpus keeps to them.
    pub limits: Limits,
    /// The coverage as the workers saw it. The reported figures come from replaying the suite.
    pub coverage: Coverage,
    pub summary: Summary,
    /// The work that it has done.
    pub work: u64,
    /// The failure of the model or the device, if that is what ended the search.
    pub failure: Option<anyhow::Error>,
}

impl Search<'_> {
    /// `observe` is called after each episode.
    pub fn run(
        self,
        mut observe: impl FnMut(&Episode, Status) -> Result<()>,
    ) -> Result<SearchOutcome> {
        // The paper's policy sees the length of the source that the model reads.
        let mut features = self.subject.features.clone();
        let share_left = 1.0 - self.reduction_percent / 100.0;
        features.lines = (features.lines as f64 * share_left).round() as usize;

        let mut engine = Engine::new(self, &features);
        engine.run_opening()?;
        loop {
            match engine.run_episode() {
                Ok(Some(episode)) => observe(&episode, engine.status())?,
                Ok(None) => {}
                Err(Exit::Stop(stop, failure)) => return Ok(engine.finish(stop, failure)),
                Err(Exit::Error(error)) => return Err(error),
            }
        }
    }
}

pub(super) fn hints_for(subject: &Subject) -> InputHints {
    let functions = subject.focus.as_ref().map(|focus| &focus.functions);
    InputHints {
        channels: subject.channels,
        dictionary: Dictionary::new(&subject.features),
        python: subject.python.clone(),
        catalog: subject.api.as_ref().map(|api| Catalog::new(api, functions)),
    }
}

/// Why the loop is left.
enum Exit {
    /// The results stand, even if the cause is a failure of the model or the device.
    Stop(Stop, Option<anyhow::Error>),
    /// covhound itself failed.
    Error(anyhow::Error),
}

impl Exit {
    /// A policy can fail only if it runs on a board.
    fn device_failure(error: anyhow::Error) -> Self {
        Self::Stop(Stop::DeviceFailure, Some(error))
    }
}

/// The evaluator's counts at one moment. An episode's results are the difference between two.
#[derive(Clone, Copy)]
struct Totals {
    coverage: Coverage,
    vectors: usize,
    executions: u64,
    work: u64,
    proposed: u64,
    unique: u64,
}

impl Totals {
    fn of(evaluator: &Evaluator) -> Self {
        Self {
            coverage: evaluator.coverage(),
            vectors: evaluator.corpus.reach.any.count_below(Goal::Vector(usize::MAX)),
            executions: evaluator.budget.executions,
            work: evaluator.budget.work,
            proposed: evaluator.proposed,
            unique: evaluator.unique,
        }
    }
}

/// A search that is under way.
struct Engine<'a, 'f> {
    search: Search<'a>,
    hints: InputHints,
    /// The features of the source as the policy sees them.
    features: &'f SourceFeatures,
    started: Instant,
    /// As of the end of the last episode.
    totals: Totals,
    backlogs: Backlogs,
    episodes: u64,
    work_at_last_goal: u64,
    is_out_of_budget: bool,
    /// Some condition has no pair yet.
    lacks_pairs: bool,
    strategy_stats: StatsTable,
    prompt_stats: StatsTable,
}

impl<'a, 'f> Engine<'a, 'f> {
    fn new(search: Search<'a>, features: &'f SourceFeatures) -> Self {
        let started = Instant::now();
        let subject = search.subject;
        Self {
            hints: hints_for(subject),
            features,
            started,
            totals: Totals::of(&search.evaluator),
            backlogs: Backlogs::default(),
            episodes: 0,
            work_at_last_goal: 0,
            is_out_of_budget: search.limits.executions == Some(0),
            lacks_pairs: subject.wanted_decisions().next().is_some(),
            strategy_stats: StatsTable::default(),
            prompt_stats: StatsTable::default(),
            search,
        }
    }

    /// Returns `None` if the budget ran out before the episode's first run.
    fn run_episode(&mut self) -> Result<Option<Episode>, Exit> {
        if let Some(stop) = self.reason_to_stop() {
            return Err(Exit::Stop(stop, None));
        }

        // The policy picks a strategy.
        let state = self.search.policy.state(&self.situation(self.episodes));
        let strategy = self.search.policy.choose(&state).map_err(Exit::device_failure)?;

        // A proposer makes a batch. The evaluator runs it, and the corpus keeps what is new.
        let (proposer, batch) = self.propose(strategy)?;
        if self.search.evaluator.budget.executions == self.totals.executions {
            return Ok(None);
        }

        // The policy is rewarded for the progress, and learns.
        let progress = self.measure_progress(&batch, Some(proposer));
        let situation = self.situation(self.episodes + 1);
        let reward = self
            .search
            .policy
            .learn(strategy, &progress, &situation)
            .map_err(Exit::device_failure)?;

        Ok(Some(self.record_episode(&batch, state, reward)))
    }

    /// Runs the given inputs and then covhound's own first ones, so that every strategy has a
    /// well-formed input to work on.
    fn run_opening(&mut self) -> Result<()> {
        let Some(given) = self.search.opening.take() else {
            self.refresh_backlogs();
            return Ok(());
        };
        let Search { subject, evaluator, seed, .. } = &mut self.search;
        let rng = Rng::new(*seed).stream(0);
        let runs = evaluator
            .try_inputs([given, subject.seeds.clone()].concat())
            .and_then(|()| opening::open(evaluator, &self.hints, &rng))
            .and_then(|()| calls::open(evaluator, &self.hints, &rng))
            .and_then(|()| python::open(evaluator, &self.hints, &rng));
        let batch = Batch::after("opening", runs)?;
        self.is_out_of_budget = batch.is_cut_short;
        self.measure_progress(&batch, None);
        // The summary lists every strategy, even one that is never chosen.
        for strategy in Strategy::ALL {
            self.strategy_stats.row(strategy.name());
        }
        Ok(())
    }

    fn reason_to_stop(&self) -> Option<Stop> {
        let limits = &self.search.limits;
        if self.is_out_of_budget {
            return Some(limits.why_cut_short(self.totals.executions));
        }
        limits.stop(&Standing {
            episodes: self.episodes,
            work: self.totals.work,
            work_at_last_goal: self.work_at_last_goal,
            has_every_goal: self.has_every_goal(),
        })
    }

    fn has_every_goal(&self) -> bool {
        self.is_fully_covered() && self.goals_left().unwrap_or(0) == 0
    }

    /// Whether every line and branch that tests are wanted for has been reached, and every such
    /// condition has a pair.
    fn is_fully_covered(&self) -> bool {
        match &self.search.subject.focus {
            _ if self.lacks_pairs => false,
            Some(focus) => focus.searched.is_subset(&self.search.evaluator.corpus.reach.any),
            None => self.totals.coverage.is_full(),
        }
    }

    /// Gives the episode to the first proposer that wants it, and returns that one's index too.
    fn propose(&mut self, strategy: Strategy) -> Result<(usize, Batch), Exit> {
        let is_fully_covered = self.is_fully_covered();
        let Search { proposers, evaluator, seed, .. } = &mut self.search;
        loop {
            let willing = proposers.iter().position(|each| each.wants_turn(is_fully_covered));
            let index = willing.unwrap_or(proposers.len() - 1);
            let turn = Turn {
                strategy,
                allowance: (self.totals.work / 100)
                    .clamp(*EPISODE_WORK.start(), *EPISODE_WORK.end()),
                rng: Rng::new(*seed).stream(self.episodes + 1),
                hints: &self.hints,
            };
            match proposers[index].propose(turn, evaluator).map_err(Exit::Error)? {
                Proposed::Ran(batch) => {
                    self.is_out_of_budget = batch.is_cut_short;
                    return Ok((index, batch));
                }
                Proposed::Passed => {}
                Proposed::Retired(stop) if proposers.len() == 1 => {
                    return Err(Exit::Stop(stop, None));
                }
                Proposed::Retired(_) => {
                    proposers.remove(index);
                }
                Proposed::Failed(stop, error) => return Err(Exit::Stop(stop, Some(error))),
            }
        }
    }

    /// Works out what a batch achieved, credits it, and tells the proposers. `proposer` is the index
    /// of the one that made it, or `None` for the opening.
    fn measure_progress(&mut self, batch: &Batch, proposer: Option<usize>) -> Progress {
        let before = self.totals;
        let after = Totals::of(&self.search.evaluator);
        self.totals = after;

        let work = after.work - before.work;
        let proposed = (after.proposed - before.proposed).max(1);
        let mut progress = Progress {
            before: before.coverage,
            after: after.coverage,
            // To the policy, a new vector is worth as much as a kill.
            kills: batch.kills.unwrap_or(0) + (after.vectors - before.vectors),
            work,
            unique_share: (after.unique - before.unique) as f64 / proposed as f64,
            reduction: self.search.reduction_percent,
        };
        if let Some(prompt) = batch.prompt {
            progress.unique_share = prompt.unique_share;
            progress.work = work.saturating_add(prompt.tokens.saturating_mul(TOKEN_WORK));
        }

        let stats = self.stats_table(batch).row(batch.name);
        stats.executions += after.executions - before.executions;
        stats.branches += progress.new_branches();
        stats.lines += progress.new_lines();

        let has_new_coverage = proposer.is_none() || after.coverage != before.coverage;
        if has_new_coverage || progress.kills > 0 {
            self.work_at_last_goal = after.work;
        }
        let corpus = &self.search.evaluator.corpus;
        if after.vectors > before.vectors {
            let mut decisions = self.search.subject.wanted_decisions();
            self.lacks_pairs = decisions.any(|each| !each.unshown(&corpus.reach.any).is_empty());
        }
        for (index, listener) in self.search.proposers.iter_mut().enumerate() {
            listener.observe(&SearchEvent {
                total_work: after.work,
                own_work: (proposer == Some(index)).then_some(work),
                progress: corpus.progress(),
                percent_open: 100 * corpus.open_decision_count()
                    / after.coverage.branches_taken.max(1),
            });
        }
        self.refresh_backlogs();
        progress
    }

    fn record_episode(&mut self, batch: &Batch, state: State, reward: Option<Fixed>) -> Episode {
        self.episodes += 1;
        self.stats_table(batch).row(batch.name).episodes += 1;
        Episode {
            format: TRACE_FORMAT,
            episode: self.episodes,
            strategy: batch.name,
            prompted: batch.prompt.is_some(),
            kills: batch.kills,
            executions: self.totals.executions,
            work: self.totals.work,
            branches_taken: self.totals.coverage.branches_taken,
            lines_run: self.totals.coverage.lines_run,
            state,
            reward,
            weights_checksum: self.search.policy.learner().and_then(|learner| learner.checksum()),
        }
    }

    fn stats_table(&mut self, batch: &Batch) -> &mut StatsTable {
        if batch.prompt.is_some() { &mut self.prompt_stats } else { &mut self.strategy_stats }
    }

    fn refresh_backlogs(&mut self) {
        let Search { proposers, evaluator, .. } = &mut self.search;
        let backlogs = proposers.iter_mut().find_map(|proposer| proposer.backlogs(evaluator));
        self.backlogs = backlogs.unwrap_or_default();
    }

    fn goals_left(&self) -> Option<usize> {
        self.search
            .proposers
            .iter()
            .filter_map(|proposer| proposer.goals_left())
            .reduce(|a, b| a + b)
    }

    /// What the policy may know after this many episodes.
    fn situation(&self, episodes: u64) -> Situation<'f> {
        Situation {
            features: self.features,
            coverage: self.totals.coverage,
            elapsed: episodes as f64 / self.search.limits.horizon() as f64,
            backlogs: self.backlogs,
            kind: match self.search.subject {
                Subject { api: Some(_), .. } => SubjectKind::Library,
                Subject { channels, .. } if channels.values => SubjectKind::ReadsValues,
                _ => SubjectKind::ReadsText,
            },
            open_decisions: self.search.evaluator.corpus.open_decision_count(),
            has_every_goal: self.has_every_goal(),
        }
    }

    fn status(&self) -> Status {
        Status {
            executions: self.totals.executions,
            seconds: self.started.elapsed().as_secs_f64(),
            coverage: self.totals.coverage,
            kills_missing: self.goals_left(),
        }
    }

    fn finish(self, stopped_by: Stop, failure: Option<anyhow::Error>) -> SearchOutcome {
        let Evaluator { budget, corpus, failing_inputs, limits, .. } = self.search.evaluator;
        let summary = Summary {
            executions: budget.executions,
            episodes: self.episodes,
            search_seconds: (self.started.elapsed().as_secs_f64() * 1000.0).round() / 1000.0,
            stopped_by,
            strategies: self.strategy_stats.0,
            prompts: self.prompt_stats.0,
        };
        let coverage = self.totals.coverage;
        SearchOutcome {
            corpus,
            failing_inputs,
            limits,
            coverage,
            summary,
            work: self.totals.work,
            failure,
        }
    }
}
