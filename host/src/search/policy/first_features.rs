//! The features that weights of format 1 were trained on. `ppo` is shown these if it starts from such
//! weights, so they must not change.

use policy_core::State;

use super::state::{Situation, to_fixed};
use crate::model::strategy::Strategy;

// One feature for each strategy comes first, and these follow.
const STALL: usize = Strategy::ALL.len();
const BRANCH_EXPLORER_BACKLOG: usize = STALL + 1;
const PATHS_BACKLOG: usize = STALL + 2;

/// The decayed totals of one strategy.
#[derive(Clone, Copy, Default)]
struct Totals {
    episodes: f64,
    relative_yield: f64,
}

impl Totals {
    /// Each strategy is credited with this many imaginary episodes. As its real episodes decay, its
    /// mean drifts back to their yield, so a strategy that failed long ago gets another chance.
    const PRIOR_EPISODES: f64 = 0.3;
    /// The yield of the imaginary episodes, where 1 is the usual yield.
    const PRIOR_YIELD: f64 = 0.5;

    fn mean_yield(self) -> f64 {
        (self.relative_yield + Self::PRIOR_YIELD * Self::PRIOR_EPISODES)
            / (self.episodes + Self::PRIOR_EPISODES)
    }
}

/// How each strategy has done lately, by the episode and whatever that cost.
#[derive(Default)]
pub struct RecentYields {
    by_strategy: [Totals; Strategy::ALL.len()],
    episodes_since_gain: u32,
}

impl RecentYields {
    /// The share of each total that survives an episode.
    const DECAY: f64 = 0.97;
    /// A strategy has no promise if its mean yield is `e` to this power, about 20, below the best.
    const LOG_YIELD_RANGE: f64 = 3.0;
    /// The stall feature reaches 1 after about 2 to this power, or 256, episodes with no gain.
    const LOG2_LONGEST_STALL: f64 = 8.0;

    pub fn record(&mut self, chosen: Strategy, relative_yield: f64) {
        for totals in &mut self.by_strategy {
            totals.episodes *= Self::DECAY;
            totals.relative_yield *= Self::DECAY;
        }
        let totals = &mut self.by_strategy[chosen as usize];
        totals.episodes += 1.0;
        totals.relative_yield += relative_yield;
        if relative_yield > 0.0 {
            self.episodes_since_gain = 0;
        } else {
            self.episodes_since_gain += 1;
        }
    }

    /// The features are each strategy's *promise*, the length of the stall, and the two backlogs.
    /// Promise is mean yield on a logarithmic scale, on which the best strategy has 1.
    pub fn state(&self, situation: &Situation) -> State {
        let means = self.by_strategy.map(Totals::mean_yield);
        let best = means.into_iter().fold(0.0, f64::max);
        let mut features = [0.0; policy_core::INPUTS];
        for (promise, mean) in features.iter_mut().zip(means) {
            *promise = 1.0 + libm::log(mean / best) / Self::LOG_YIELD_RANGE;
        }
        let stall = f64::from(self.episodes_since_gain);
        features[STALL] = libm::log2(1.0 + stall) / Self::LOG2_LONGEST_STALL;
        features[BRANCH_EXPLORER_BACKLOG] = situation.backlogs.branch_explorer;
        features[PATHS_BACKLOG] = situation.backlogs.paths;
        features.map(|feature| to_fixed(feature.clamp(0.0, 1.0)))
    }
}

#[test]
fn promise_rises_with_gains_falls_with_failures_and_recovers_with_rest() {
    let features = Default::default();
    let situation = Situation {
        features: &features,
        coverage: Default::default(),
        elapsed: 0.0,
        backlogs: Default::default(),
        kind: Default::default(),
        open_decisions: 0,
        has_every_goal: false,
    };
    let paying = Strategy::Paths;
    let failing = Strategy::Fuzz;
    let untried = Strategy::DataTypes;
    let mut recent = RecentYields::default();
    for _ in 0..10 {
        recent.record(paying, 2.0);
        recent.record(failing, 0.0);
    }
    let early = recent.state(&situation);
    assert!(early[paying as usize] > early[untried as usize]);
    assert!(early[untried as usize] > early[failing as usize]);
    for _ in 0..100 {
        recent.record(paying, 0.0);
    }
    let late = recent.state(&situation);
    assert!(late[failing as usize] > early[failing as usize]);
    assert!(late[STALL] > early[STALL]);
}
