//! When a search ends.
//!
//! Amounts of work are in the executor's counted units, each about a nanosecond.

use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use crate::exec::budget::Budget;
use crate::model::method::Method;
use crate::sys::interrupt;

const DEFAULT_TIME: Duration = Duration::from_secs(30);
/// The number of episodes that the policy is told to expect, unless the user gives one.
const DEFAULT_HORIZON: u64 = 2000;
/// The number of prompts that the PPO-LLM paper uses.
const DEFAULT_PROMPTS: u64 = 10;
pub(super) const DEFAULT_PATIENCE: u64 = 2_500_000_000;
/// After every goal is reached, this much more work looks for crashes that need no new branch.
const WORK_AFTER_LAST_GOAL: u64 = 40_000_000;

#[derive(Clone, Copy, Default)]
pub struct SearchLimits {
    pub time: Option<Duration>,
    pub executions: Option<u64>,
    pub episodes: Option<u64>,
    /// If this is set, the search may end early: when it has reached every goal, or after this much
    /// work without a new one. Time spent waiting for a model then does not count against `time`.
    pub patience: Option<u64>,
    /// An early end comes as soon as every goal is reached, with no further look for crashes.
    pub ends_at_last_goal: bool,
}

/// Why a search ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Stop {
    FullCoverage,
    Stall,
    Time,
    Executions,
    Episodes,
    ModelBudget,
    ModelFailure,
    DeviceFailure,
    Interrupted,
}

/// What the rules for stopping look at.
pub(super) struct Standing {
    pub episodes: u64,
    pub work: u64,
    pub work_at_last_goal: u64,
    pub has_every_goal: bool,
}

impl SearchLimits {
    /// Adds the method's own limits to those that the user gave. A budget that the user gave is
    /// spent in full. With none, the search ends when it seems to be done.
    pub fn for_method(mut self, method: Method) -> Self {
        let has_budget =
            self.time.is_some() || self.executions.is_some() || self.episodes.is_some();
        self.patience = (!has_budget).then_some(DEFAULT_PATIENCE);
        self.ends_at_last_goal = method.keeps_every_input();
        if method.has_one_round() {
            self.episodes = Some(1);
        } else if method.keeps_every_input() {
            self.episodes.get_or_insert(DEFAULT_PROMPTS);
        } else if !has_budget {
            self.time = Some(DEFAULT_TIME);
        }
        self
    }

    /// The limits that can cut an episode short. Their clock starts now.
    pub fn start_budget(&self) -> Budget {
        let deadline = self.time.and_then(|time| Instant::now().checked_add(time));
        let mut budget = Budget::new(self.executions, deadline);
        budget.excuses_waits = self.patience.is_some();
        budget
    }

    /// This never derives from the time or the executions. Otherwise a run that those cut short
    /// would differ from the start of a longer one.
    pub(super) fn horizon(&self) -> u64 {
        self.episodes.unwrap_or(DEFAULT_HORIZON)
    }

    /// The rules that end a search between two episodes.
    pub(super) fn stop(&self, standing: &Standing) -> Option<Stop> {
        if self.episodes == Some(standing.episodes) {
            return Some(Stop::Episodes);
        }
        let patience = self.patience?;
        let idle_work = standing.work - standing.work_at_last_goal;
        if standing.has_every_goal {
            let is_done = self.ends_at_last_goal || idle_work >= WORK_AFTER_LAST_GOAL;
            is_done.then_some(Stop::FullCoverage)
        } else {
            // A search whose last goal took long gets twice as long again to find the next.
            let has_stalled = idle_work >= patience.max(2 * standing.work_at_last_goal);
            has_stalled.then_some(Stop::Stall)
        }
    }

    /// Which limit cut the last episode short.
    pub(super) fn why_cut_short(&self, executions: u64) -> Stop {
        if self.executions == Some(executions) {
            Stop::Executions
        } else if interrupt::received() {
            Stop::Interrupted
        } else {
            Stop::Time
        }
    }
}
