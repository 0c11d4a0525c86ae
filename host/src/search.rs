//! The loop: the policy picks a strategy, its generator proposes, the lab judges, the policy learns.

use std::time::{Duration, Instant};

use anyhow::Result;
use policy_core::{Fixed, State, Weights};
use serde::{Deserialize, Serialize};

use crate::corpus::Corpus;
use crate::corpus::budget::{Budget, unless_spent};
use crate::corpus::findings::Sightings;
use crate::corpus::lab::Lab;
use crate::executor::Executor;
use crate::generate::Generators;
use crate::input::Input;
use crate::interrupt;
use crate::outcome::Limits;
use crate::policy::{Policy, Progress, Situation};
use crate::rng::Rng;
use crate::strategy::Strategy;
use crate::subject::Coverage;
use crate::subject::c::Subject;

pub const TRACE_FILE_NAME: &str = "trace.jsonl";
const TRACE_FORMAT: u64 = 1;
const DEFAULT_TIME: Duration = Duration::from_secs(30);
/// The `T` of the state, unless the number of episodes is given.
const DEFAULT_HORIZON: u64 = 2000;
/// Early episodes are short, since the corpus changes fastest then.
const EPISODE_WORK: std::ops::RangeInclusive<u64> = 200_000..=16_000_000;
const DEFAULT_PATIENCE: u64 = 2_500_000_000;
/// After full coverage, a little more work looks for crashes that need no new branch.
const WORK_AFTER_FULL: u64 = 40_000_000;

#[derive(Clone, Copy)]
pub struct Settings {
    pub seed: u64,
    pub time: Option<Duration>,
    pub executions: Option<u64>,
    pub episodes: Option<u64>,
    /// If set, full coverage ends the search. So does this much work without a gain, or twice
    /// what the last gain took if that is more.
    pub patience: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Stop {
    FullCoverage,
    Stall,
    Time,
    Executions,
    Episodes,
    Interrupted,
}

/// A line of the trace. Its strategy and its last three fields are what a policy needs to repeat the run.
#[derive(Serialize)]
pub struct Episode {
    format: u64,
    episode: u64,
    strategy: &'static str,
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
}

/// What a strategy, or the opening, spent and found.
#[derive(Clone, Default, Serialize)]
pub struct Earnings {
    pub strategy: &'static str,
    pub episodes: u64,
    pub executions: u64,
    pub branches: usize,
    pub lines: usize,
}

pub struct Outcome {
    pub corpus: Corpus,
    pub sightings: Sightings,
    /// The limits that the search ended with, under which every entry can run.
    pub limits: Limits,
    /// As the workers saw it.
    pub coverage: Coverage,
    pub summary: Summary,
}

#[derive(Serialize)]
pub struct Summary {
    pub executions: u64,
    pub episodes: u64,
    pub search_seconds: f64,
    pub stopped_by: Stop,
    pub strategies: Vec<Earnings>,
}

/// The lab's totals at one moment.
#[derive(Clone, Copy)]
struct Totals {
    coverage: Coverage,
    executions: u64,
    work: u64,
    proposed: u64,
    unique: u64,
}

impl Totals {
    fn of(lab: &Lab, subject: &Subject) -> Self {
        let Budget { executions, work, .. } = lab.budget;
        Self {
            coverage: subject.flow.coverage(&lab.corpus.reach.any),
            executions,
            work,
            proposed: lab.proposed,
            unique: lab.unique,
        }
    }

    /// Credits what happened since `before`, and describes it for the policy.
    fn settle(&self, before: &Self, earnings: &mut Earnings) -> Progress {
        let progress = Progress {
            before: before.coverage,
            after: self.coverage,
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

impl Settings {
    /// A budget is spent in full. With none, the search ends when it seems to be done.
    pub fn within(time: Option<Duration>, executions: Option<u64>, episodes: Option<u64>) -> Self {
        let has_budget = time.is_some() || executions.is_some() || episodes.is_some();
        let (time, patience) =
            if has_budget { (time, None) } else { (Some(DEFAULT_TIME), Some(DEFAULT_PATIENCE)) };
        Self { seed: 1, time, executions, episodes, patience }
    }

    /// The rules that end a search between two episodes.
    fn stop(&self, episodes: u64, now: &Totals, work_at_last_gain: u64) -> Option<Stop> {
        let idle = now.work - work_at_last_gain;
        match self.patience {
            None => (self.episodes == Some(episodes)).then_some(Stop::Episodes),
            Some(_) if now.coverage.is_full() => {
                (idle >= WORK_AFTER_FULL).then_some(Stop::FullCoverage)
            }
            Some(patience) => (idle >= patience.max(2 * work_at_last_gain)).then_some(Stop::Stall),
        }
    }

    fn why_spent(&self, executions: u64) -> Stop {
        match self.executions {
            Some(most) if most == executions => Stop::Executions,
            _ if interrupt::received() => Stop::Interrupted,
            _ => Stop::Time,
        }
    }
}

pub fn search(
    subject: &Subject,
    executor: &mut Executor,
    policy: &mut Policy,
    settings: &Settings,
    given: Vec<Input>,
    mut observe: impl FnMut(&Episode, Status) -> Result<()>,
) -> Result<Outcome> {
    let started = Instant::now();
    let budget =
        Budget::new(settings.executions, settings.time.and_then(|time| started.checked_add(time)));
    let mut lab = Lab::new(&subject.flow, executor, budget)?;
    let mut generators = Generators::new(subject.shape, &subject.features);
    let (rng, horizon) = (Rng::new(settings.seed), settings.episodes.unwrap_or(DEFAULT_HORIZON));
    let mut earnings =
        Strategy::ALL.map(|strategy| Earnings { strategy: strategy.name(), ..Earnings::default() });

    let (mut opening, start) =
        (Earnings { strategy: "opening", ..Earnings::default() }, Totals::of(&lab, subject));
    let mut has_budget_left =
        unless_spent(generators.open(&mut lab, given, &rng.stream(0)))?.is_some();
    let mut now = Totals::of(&lab, subject);
    now.settle(&start, &mut opening);

    let (mut episodes, mut work_at_last_gain) = (0, now.work);
    let situation = |now: &Totals, episodes: u64, backlogs| Situation {
        features: &subject.features,
        coverage: now.coverage,
        elapsed: episodes as f64 / horizon as f64,
        backlogs,
    };
    let stopped_by = loop {
        if !has_budget_left {
            break settings.why_spent(now.executions);
        } else if let Some(stop) = settings.stop(episodes, &now, work_at_last_gain) {
            break stop;
        }
        let seen = policy.state(&situation(&now, episodes, generators.backlogs(&lab)));
        let strategy = policy.choose(&seen);
        let allowance = (now.work / 100).clamp(*EPISODE_WORK.start(), *EPISODE_WORK.end());
        has_budget_left = unless_spent(generators.episode(
            strategy,
            &mut lab,
            &rng.stream(episodes + 1),
            allowance,
        ))?
        .is_some();
        if lab.budget.executions == now.executions {
            continue;
        }

        let before = std::mem::replace(&mut now, Totals::of(&lab, subject));
        let progress = now.settle(&before, &mut earnings[strategy as usize]);
        earnings[strategy as usize].episodes += 1;
        episodes += 1;
        if now.coverage != before.coverage {
            work_at_last_gain = now.work;
        }
        let reward = policy.learn(
            strategy,
            &progress,
            &situation(&now, episodes, generators.backlogs(&lab)),
        );
        let episode = Episode {
            format: TRACE_FORMAT,
            episode: episodes,
            strategy: strategy.name(),
            executions: now.executions,
            work: now.work,
            branches_taken: now.coverage.branches_taken,
            lines_run: now.coverage.lines_run,
            state: seen,
            reward,
            weights_checksum: policy.weights().map(Weights::checksum),
        };
        let seconds = started.elapsed().as_secs_f64();
        observe(&episode, Status { executions: now.executions, seconds, coverage: now.coverage })?;
    };

    let strategies = [opening].into_iter().chain(earnings).collect();
    let search_seconds = (started.elapsed().as_secs_f64() * 1000.0).round() / 1000.0;
    let summary =
        Summary { executions: now.executions, episodes, search_seconds, stopped_by, strategies };
    Ok(Outcome {
        corpus: lab.corpus,
        sightings: lab.sightings,
        limits: lab.limits,
        coverage: now.coverage,
        summary,
    })
}
