//! When a search ends, and when it has stalled so that a model is worth asking.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::model::method::Method;
use crate::sys::interrupt;

const DEFAULT_TIME: Duration = Duration::from_secs(30);
/// The `T` of the state, unless the number of episodes is given.
const DEFAULT_HORIZON: u64 = 2000;
/// The paper's step, k.
const DEFAULT_PROMPTS: u64 = 10;
const DEFAULT_PATIENCE: u64 = 2_500_000_000;
/// After full coverage, a little more work looks for crashes that need no new branch.
const WORK_AFTER_FULL: u64 = 40_000_000;
/// The least work without a gain that counts as a stall.
const STALL: u64 = 300_000_000;
/// After this much work without new coverage, the hunt for mutants begins.
const LULL: u64 = 50_000_000;
/// While branches are left, the hunt gets this many times their work.
const HUNTING_SHARE: u64 = 4;

#[derive(Clone, Copy, Default)]
pub struct SearchLimits {
    pub seed: u64,
    pub time: Option<Duration>,
    pub executions: Option<u64>,
    pub episodes: Option<u64>,
    /// If set, full coverage ends the search. So does this much work without a gain, or twice
    /// what the last gain took if that is more. And waiting for a model then takes none of `time`.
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
    ModelBudget,
    ModelFailure,
    DeviceFailure,
    Interrupted,
}

/// How far a search has come, in counted work.
#[derive(Default)]
pub struct Pace {
    pub episodes: u64,
    pub is_full: bool,
    pub has_living_mutants: bool,
    work: u64,
    hunting_work: u64,
    /// Not counting the hunt's.
    work_at_last_coverage: u64,
    work_at_last_gain: u64,
    work_at_last_prompt: u64,
    prompts_since_gain: u32,
}

impl Pace {
    pub fn advance(&mut self, work: u64, gained: bool, prompted: bool) {
        self.work = work;
        if gained {
            (self.work_at_last_gain, self.prompts_since_gain) = (work, 0);
        } else if prompted {
            self.work_at_last_prompt = work;
            self.prompts_since_gain += 1;
        }
    }

    /// Follows `advance`.
    pub fn share_out(&mut self, hunting_work: u64, has_new_coverage: bool) {
        self.hunting_work += hunting_work;
        if has_new_coverage {
            self.work_at_last_coverage = self.work - self.hunting_work;
        }
    }

    pub fn is_time_to_hunt(&self) -> bool {
        let covering = self.work - self.hunting_work;
        let is_due = covering >= self.work_at_last_coverage + LULL
            && self.hunting_work < HUNTING_SHARE * covering;
        self.has_living_mutants && (self.is_full || is_due)
    }

    /// After each prompt that brought nothing, the search gets twice as long to work on its seeds.
    pub fn has_stalled(&self) -> bool {
        let due = match self.prompts_since_gain {
            0 => self.work_at_last_gain + STALL.max(self.work_at_last_gain / 2),
            prompts => self.work_at_last_prompt + ((STALL / 4) << prompts.min(30)),
        };
        !self.is_full && self.work >= due
    }
}

impl SearchLimits {
    /// These settings, with the method's own limits where the user gave none. A given budget is
    /// spent in full. With none, the search ends when it seems to be done.
    pub fn for_method(self, method: Method) -> Self {
        let has_budget =
            self.time.is_some() || self.executions.is_some() || self.episodes.is_some();
        let patience = (!has_budget).then_some(DEFAULT_PATIENCE);
        match method.keeps_every_input() {
            _ if method.has_one_round() => Self { episodes: Some(1), patience, ..self },
            true => Self { episodes: self.episodes.or(Some(DEFAULT_PROMPTS)), patience, ..self },
            false => {
                Self { time: self.time.or(patience.and(Some(DEFAULT_TIME))), patience, ..self }
            }
        }
    }

    pub(super) fn horizon(&self) -> u64 {
        self.episodes.unwrap_or(DEFAULT_HORIZON)
    }

    /// The rules that end a search between two episodes.
    pub(super) fn stop(&self, pace: &Pace, keeps_every_input: bool) -> Option<Stop> {
        let idle = pace.work - pace.work_at_last_gain;
        match self.patience {
            _ if self.episodes == Some(pace.episodes) => Some(Stop::Episodes),
            None => None,
            Some(_) if pace.is_full && !pace.has_living_mutants => {
                (keeps_every_input || idle >= WORK_AFTER_FULL).then_some(Stop::FullCoverage)
            }
            Some(patience) => {
                (idle >= patience.max(2 * pace.work_at_last_gain)).then_some(Stop::Stall)
            }
        }
    }

    pub(super) fn why_spent(&self, executions: u64) -> Stop {
        match self.executions {
            Some(most) if most == executions => Stop::Executions,
            _ if interrupt::received() => Stop::Interrupted,
            _ => Stop::Time,
        }
    }
}

#[test]
fn a_search_with_no_budget_prompts_a_few_times_at_growing_intervals_before_it_gives_up() {
    let (settings, mut pace, mut prompts) =
        (SearchLimits::default().for_method(Method::Assisted), Pace::default(), Vec::new());
    for millions in (0..).step_by(50) {
        pace.advance(millions * 1_000_000, false, false);
        if settings.stop(&pace, false).is_some() {
            break;
        } else if pace.has_stalled() {
            prompts.push(millions);
            pace.advance(millions * 1_000_000, false, true);
        }
    }
    assert_eq!(prompts, [300, 450, 750, 1350]);
}
