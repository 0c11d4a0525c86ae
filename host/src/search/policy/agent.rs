//! The policy of one search. Each kind has its own state, reward and way of choosing.

use anyhow::Result;
use policy_core::{Fixed, Settings, State, Weights};

use super::bandit::Bandit;
use super::config::{PolicyConfig, PolicyKind};
use super::features::{FEATURE_SET, Ledger};
use super::first_features::RecentYields;
use super::learner::Learner;
use super::reward::{Progress, RewardWeights, YieldScale};
use super::state::{Situation, paper_state, to_fixed};
use crate::model::strategy::Strategy;
use crate::services::device::{Board, TrainerConfig};
use crate::sys::rng::Rng;

/// [`PolicyKind`] describes each variant.
pub enum Policy {
    Ppo {
        learner: Box<Learner>,
        ledger: Ledger,
    },
    /// `ppo` with weights of format 1.
    FirstPpo {
        learner: Box<Learner>,
        scale: YieldScale,
        recent: RecentYields,
    },
    Paper {
        learner: Box<Learner>,
        reward_weights: RewardWeights,
    },
    Bandit {
        bandit: Bandit,
        scale: YieldScale,
    },
    Uniform(Rng),
    Only(Strategy),
}

impl Policy {
    /// If a board is given, the policy's network runs on it.
    pub fn new(config: &PolicyConfig, seed: u64, board: Option<Board>) -> Result<Self> {
        Ok(match config.kind {
            PolicyKind::Ppo => {
                let weights = config.start.weights()?;
                Self::ppo(TrainerConfig { settings: Settings::PPO, seed, weights }, board)?
            }
            PolicyKind::Paper => {
                let origin = TrainerConfig { settings: Settings::PAPER, seed, weights: None };
                let learner = Learner::new(origin, 0, board)?;
                Self::Paper { learner, reward_weights: config.reward_weights }
            }
            PolicyKind::Bandit => {
                Self::Bandit { bandit: Bandit::default(), scale: YieldScale::default() }
            }
            // The seed is inverted so that these draws are independent of the search's own.
            PolicyKind::Uniform => Self::Uniform(Rng::new(!seed)),
            PolicyKind::Only(strategy) => Self::Only(strategy),
        })
    }

    /// Makes a `ppo` policy for one search of `covhound policy train`.
    ///
    /// It averages each update over more episodes than usual, so that the weights come to hold what
    /// many searches have in common. Its learning rate shrinks with the share of the training that
    /// is left, so that the last searches do not outweigh the rest.
    pub fn for_training(weights: Option<Weights>, seed: u64, share_left: f64) -> Result<Self> {
        let mut settings = Settings::PPO;
        settings.learning_rate = settings.learning_rate * to_fixed(share_left);
        settings.window = 16;
        // The features keep every strategy in play, so training can afford clearer preferences.
        settings.entropy_weight = Fixed::ratio(4, 100);
        Self::ppo(TrainerConfig { settings, seed, weights }, None)
    }

    fn ppo(origin: TrainerConfig, board: Option<Board>) -> Result<Self> {
        let feature_set = origin.weights.as_ref().map_or(FEATURE_SET, Weights::feature_set);
        let learner = Learner::new(origin, feature_set, board)?;
        Ok(match feature_set {
            FEATURE_SET => Self::Ppo { learner, ledger: Ledger::default() },
            _ => Self::FirstPpo {
                learner,
                scale: YieldScale::default(),
                recent: RecentYields::default(),
            },
        })
    }

    /// The features that its network is shown. A policy with no network gets the paper's features,
    /// because every line of the trace records a state.
    pub fn state(&self, situation: &Situation) -> State {
        match self {
            Self::Ppo { ledger, .. } => ledger.state(situation),
            Self::FirstPpo { recent, .. } => recent.state(situation),
            _ => paper_state(situation),
        }
    }

    /// Chooses the strategy of the next episode. It fails only if the link to a board does.
    pub fn choose(&mut self, state: &State) -> Result<Strategy> {
        Ok(match self {
            Self::Ppo { learner, .. }
            | Self::FirstPpo { learner, .. }
            | Self::Paper { learner, .. } => Strategy::ALL[learner.choose(state)?],
            Self::Bandit { bandit, .. } => bandit.choose(),
            Self::Uniform(rng) => rng.one_of(Strategy::ALL),
            Self::Only(strategy) => *strategy,
        })
    }

    /// Tells the policy what its choice achieved, and returns the reward if it is a policy that
    /// learns. It fails only if the link to a board does.
    pub fn learn(
        &mut self,
        chosen: Strategy,
        progress: &Progress,
        next: &Situation,
    ) -> Result<Option<Fixed>> {
        match self {
            Self::Ppo { learner, ledger } => {
                let reward = ledger.record(chosen, progress);
                learner.learn(reward, &ledger.state(next))?;
                Ok(Some(reward))
            }
            Self::FirstPpo { learner, scale, recent } => {
                let relative_yield = scale.relative(progress);
                recent.record(chosen, relative_yield);
                let reward = to_fixed(scale.centred(relative_yield));
                learner.learn(reward, &recent.state(next))?;
                Ok(Some(reward))
            }
            Self::Paper { learner, reward_weights } => {
                let reward = to_fixed(reward_weights.reward(progress));
                learner.learn(reward, &paper_state(next))?;
                Ok(Some(reward))
            }
            Self::Bandit { bandit, scale } => {
                let reward = scale.relative(progress);
                bandit.learn(chosen, reward);
                Ok(Some(to_fixed(reward)))
            }
            Self::Uniform(_) | Self::Only(_) => Ok(None),
        }
    }

    /// Its network, if it has one.
    pub fn learner(&mut self) -> Option<&mut Learner> {
        match self {
            Self::Ppo { learner, .. }
            | Self::FirstPpo { learner, .. }
            | Self::Paper { learner, .. } => Some(learner),
            _ => None,
        }
    }
}
