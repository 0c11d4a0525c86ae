//! The loop: the policy picks a strategy, its generator proposes, the evaluator judges, the policy learns.

pub mod corpus;
pub mod differential;
pub mod evaluator;
pub mod failures;
pub mod hunt;
pub mod policy;
pub mod prompter;
mod rules;
pub mod strategies;

use std::time::Instant;

use anyhow::Result;
use policy_core::{Fixed, State};
use serde::Serialize;

use self::corpus::Corpus;
use self::differential::DifferentialTester;
use self::evaluator::Evaluator;
use self::failures::FailingInputs;
use self::hunt::MutantHunter;
use self::policy::{Policy, Progress, Situation};
use self::prompter::{Prompted, Prompter};
use self::rules::Pace;
pub use self::rules::{SearchLimits, Stop};
use self::strategies::Generators;
use crate::exec::Executor;
use crate::exec::budget::{Budget, unless_spent};
use crate::frontend::Subject;
use crate::model::coverage::Coverage;
use crate::model::features::SourceFeatures;
use crate::model::input::Input;
use crate::model::language::Language;
use crate::model::run::Limits;
use crate::model::strategy::Strategy;
use crate::research::sampler::Sampler;
use crate::sys::rng::Rng;

pub const TRACE_FILE_NAME: &str = "trace.jsonl";
pub const TRACE_FORMAT: u64 = 1;
/// Early episodes are short, since the corpus changes fastest then.
const EPISODE_WORK: std::ops::RangeInclusive<u64> = 200_000..=16_000_000;
/// About what one run of Python under the full limits costs. The quick inputs get as much first.
const SLOW_RETRY_WORK: u64 = 400_000_000;
/// What the policy is told that a model's token costs.
const TOKEN_WORK: u64 = 1000;

pub struct Search<'a, 's> {
    pub subject: &'a Subject<'a>,
    pub executor: &'a mut Executor,
    pub policy: &'a mut Policy,
    pub settings: SearchLimits,
    /// Inputs to start from.
    pub given: Vec<Input>,
    pub prompter: Option<&'a mut Prompter<'s>>,
    pub sampler: Option<&'a mut Sampler>,
    pub hunter: Option<&'a mut MutantHunter<'s>>,
    pub twin: Option<&'a mut DifferentialTester>,
}

/// A line of the trace. Its strategy and its last three fields are what a policy needs to repeat the run.
#[derive(Serialize)]
pub struct Episode {
    format: u64,
    episode: u64,
    strategy: &'static str,
    /// A model proposed its inputs.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    prompted: bool,
    /// It hunted mutants, and made this many new kills.
    #[serde(skip_serializing_if = "Option::is_none")]
    kills: Option<usize>,
    /// These four are totals, as of the episode's end.
    executions: u64,
    work: u64,
    branches_taken: usize,
    lines_run: usize,
    state: State,
    #[serde(skip_serializing_if = "Option::is_none")]
    reward: Option<Fixed>,
    #[serde(skip_serializing_if = "Option::is_none")]
    weights_checksum: Option<u32>,
}

/// How far a search has got.
#[derive(Clone, Copy)]
pub struct Status {
    pub executions: u64,
    pub seconds: f64,
    pub coverage: Coverage,
    pub kills_missing: Option<usize>,
}

/// What a strategy, or the opening, spent and found.
#[derive(Clone, Default, Serialize)]
pub struct StrategyStats {
    pub strategy: &'static str,
    pub episodes: u64,
    pub executions: u64,
    pub branches: usize,
    pub lines: usize,
}

impl StrategyStats {
    fn of(strategy: &'static str) -> Self {
        Self { strategy, ..Self::default() }
    }

    fn among<'a>(list: &'a mut Vec<Self>, strategy: &'static str) -> &'a mut Self {
        let at = list.iter().position(|known| known.strategy == strategy).unwrap_or(list.len());
        list.extend((at == list.len()).then(|| Self::of(strategy)));
        &mut list[at]
    }
}

pub struct Outcome {
    pub corpus: Corpus,
    pub failing_inputs: FailingInputs,
    /// The limits that the search ended with, under which every entry can run.
    pub limits: Limits,
    /// As the workers saw it.
    pub coverage: Coverage,
    pub summary: Summary,
    /// Of the model or the device, which ended the search.
    pub failure: Option<anyhow::Error>,
}

#[derive(Serialize)]
pub struct Summary {
    pub executions: u64,
    pub episodes: u64,
    pub search_seconds: f64,
    pub stopped_by: Stop,
    pub strategies: Vec<StrategyStats>,
    /// The prompts that were used.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub prompts: Vec<StrategyStats>,
}

/// The evaluator's totals at one moment.
#[derive(Clone, Copy)]
struct Totals {
    coverage: Coverage,
    executions: u64,
    work: u64,
    proposed: u64,
    unique: u64,
}

impl Totals {
    fn of(evaluator: &Evaluator, subject: &Subject) -> Self {
        let Budget { executions, work, .. } = evaluator.budget;
        Self {
            coverage: subject.flow.coverage(&evaluator.corpus.reach.any),
            executions,
            work,
            proposed: evaluator.proposed,
            unique: evaluator.unique,
        }
    }

    /// Credits what happened since `before`, and describes it for the policy.
    fn settle(&self, before: &Self, earnings: &mut StrategyStats) -> Progress {
        let progress = Progress {
            before: before.coverage,
            after: self.coverage,
            kills: 0,
            work: self.work - before.work,
            unique_share: (self.unique - before.unique) as f64
                / (self.proposed - before.proposed).max(1) as f64,
            reduction: 0.0,
        };
        earnings.executions += self.executions - before.executions;
        earnings.branches += progress.new_branches();
        earnings.lines += progress.new_lines();
        progress
    }
}

impl<'a> Search<'a, '_> {
    /// With the built-in generators alone.
    pub fn new(
        subject: &'a Subject,
        executor: &'a mut Executor,
        policy: &'a mut Policy,
        settings: SearchLimits,
    ) -> Self {
        Self {
            subject,
            executor,
            policy,
            settings,
            given: Vec::new(),
            prompter: None,
            sampler: None,
            hunter: None,
            twin: None,
        }
    }

    pub fn run(self, mut observe: impl FnMut(&Episode, Status) -> Result<()>) -> Result<Outcome> {
        let Self {
            subject,
            executor,
            policy,
            settings,
            given,
            mut prompter,
            mut sampler,
            mut hunter,
            twin,
        } = self;
        let started = Instant::now();
        let mut budget = Budget::new(
            settings.executions,
            settings.time.and_then(|time| started.checked_add(time)),
        );
        budget.excuses_waits = settings.patience.is_some();
        let mut evaluator = Evaluator::new(&subject.flow, executor, budget)?;
        evaluator.twin = twin;
        evaluator.first_retry =
            if subject.features.language == Language::Python { SLOW_RETRY_WORK } else { 0 };
        let (mut generators, rng) =
            (Generators::new(subject.channels, &subject.features), Rng::new(settings.seed));
        let keeps_every_input = sampler.is_some()
            || prompter.as_ref().is_some_and(|prompter| prompter.method.keeps_every_input());
        let reduction = prompter.as_ref().map_or(0.0, |prompter| prompter.reduction);
        let lines = (subject.features.lines as f64 * (1.0 - reduction / 100.0)).round() as usize;
        let features = SourceFeatures { lines, ..subject.features.clone() };

        let names = ["opening"].into_iter().chain(Strategy::ALL.map(Strategy::name));
        let mut strategies: Vec<_> =
            names.filter(|_| !keeps_every_input).map(StrategyStats::of).collect();
        let (mut prompts, mut failure, mut has_budget_left) = (Vec::new(), None, true);
        let mut now = Totals::of(&evaluator, subject);
        if !keeps_every_input {
            has_budget_left = unless_spent(generators.open(
                &mut evaluator,
                [given, subject.openings.clone()].concat(),
                &rng.stream(0),
            ))?
            .is_some();
            let start = std::mem::replace(&mut now, Totals::of(&evaluator, subject));
            now.settle(&start, &mut strategies[0]);
        }
        let mut pace = Pace::default();
        pace.advance(now.work, true, false);
        pace.share_out(0, true);
        let situation = |evaluator: &Evaluator,
                         generators: &mut Generators,
                         coverage,
                         episodes: u64| Situation {
            features: &features,
            coverage,
            elapsed: episodes as f64 / settings.horizon() as f64,
            backlogs: if keeps_every_input { [0.0; 2] } else { generators.backlogs(evaluator) },
        };
        let mut standing = situation(&evaluator, &mut generators, now.coverage, 0);

        // A choice waits here if the model's budget turns out to be spent, so that the trace holds every draw.
        let mut choice = None;
        let stopped_by = loop {
            pace.is_full = now.coverage.is_full();
            let missing = hunter.as_ref().map_or(0, |hunter| hunter.kills_missing());
            pace.has_living_mutants = missing > 0;
            if !has_budget_left {
                break settings.why_spent(now.executions);
            } else if let Some(stop) = settings.stop(&pace, keeps_every_input) {
                break stop;
            }
            let seen = policy.state(&standing);
            let strategy = match choice.map_or_else(|| policy.choose(&seen), Ok) {
                Ok(strategy) => *choice.insert(strategy),
                Err(error) => {
                    failure = Some(error);
                    break Stop::DeviceFailure;
                }
            };
            let (rng, mut name, mut prompted, mut kills) =
                (rng.stream(pace.episodes + 1), strategy.name(), None, None);
            let allowance = (now.work / 100).clamp(*EPISODE_WORK.start(), *EPISODE_WORK.end());
            if let Some(asker) =
                prompter.as_deref_mut().filter(|_| keeps_every_input || pace.has_stalled())
            {
                name = asker.prompt_name(strategy);
                prompted =
                    Some(match unless_spent(asker.episode(strategy, &mut evaluator, rng))? {
                        Some(Prompted::Answered { unique_share, tokens }) => (unique_share, tokens),
                        Some(Prompted::OverBudget) if keeps_every_input => break Stop::ModelBudget,
                        Some(Prompted::OverBudget) => {
                            prompter = None;
                            continue;
                        }
                        Some(Prompted::Failed(error)) => {
                            failure = Some(error);
                            break Stop::ModelFailure;
                        }
                        None => {
                            has_budget_left = false;
                            (0.0, 0)
                        }
                    });
            } else if let Some(sampler) = sampler.as_deref_mut() {
                name = sampler.method.name();
                has_budget_left =
                    unless_spent(sampler.episode(&mut evaluator, &generators.hints, rng))?
                        .is_some();
            } else if let Some(hunter) = hunter.as_deref_mut().filter(|_| pace.is_time_to_hunt()) {
                let hunted =
                    hunter.episode(strategy, &mut evaluator, &generators.hints, rng, allowance);
                has_budget_left = unless_spent(hunted)?.is_some();
                kills = Some(missing - hunter.kills_missing());
            } else {
                has_budget_left =
                    unless_spent(generators.episode(strategy, &mut evaluator, &rng, allowance))?
                        .is_some();
            }
            choice = None;
            if evaluator.budget.executions == now.executions {
                continue;
            }

            let before = std::mem::replace(&mut now, Totals::of(&evaluator, subject));
            let earnings = StrategyStats::among(
                if prompted.is_some() { &mut prompts } else { &mut strategies },
                name,
            );
            let mut progress =
                Progress { reduction, kills: kills.unwrap_or(0), ..now.settle(&before, earnings) };
            if let Some((unique_share, tokens)) = prompted {
                progress = Progress {
                    unique_share,
                    work: progress.work.saturating_add(tokens.saturating_mul(TOKEN_WORK)),
                    ..progress
                };
            }
            let has_new_coverage = now.coverage != before.coverage;
            pace.advance(now.work, has_new_coverage || progress.kills > 0, prompted.is_some());
            pace.share_out(kills.map_or(0, |_| now.work - before.work), has_new_coverage);
            standing = situation(&evaluator, &mut generators, now.coverage, pace.episodes + 1);
            let reward = match policy.learn(strategy, &progress, &standing) {
                Ok(reward) => reward,
                Err(error) => {
                    failure = Some(error);
                    break Stop::DeviceFailure;
                }
            };
            earnings.episodes += 1;
            pace.episodes += 1;
            let episode = Episode {
                format: TRACE_FORMAT,
                episode: pace.episodes,
                strategy: name,
                prompted: prompted.is_some(),
                kills,
                executions: now.executions,
                work: now.work,
                branches_taken: now.coverage.branches_taken,
                lines_run: now.coverage.lines_run,
                state: seen,
                reward,
                weights_checksum: policy.learner().and_then(|learner| learner.checksum()),
            };
            let kills_missing = hunter.as_ref().map(|hunter| hunter.kills_missing());
            let seconds = started.elapsed().as_secs_f64();
            observe(
                &episode,
                Status {
                    executions: now.executions,
                    seconds,
                    coverage: now.coverage,
                    kills_missing,
                },
            )?;
        };

        let search_seconds = (started.elapsed().as_secs_f64() * 1000.0).round() / 1000.0;
        let (executions, episodes) = (evaluator.budget.executions, pace.episodes);
        let summary =
            Summary { executions, episodes, search_seconds, stopped_by, strategies, prompts };
        let Evaluator { corpus, failing_inputs, limits, .. } = evaluator;
        Ok(Outcome { corpus, failing_inputs, limits, coverage: now.coverage, summary, failure })
    }
}
