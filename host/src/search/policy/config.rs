//! Which policy the user asked for, and its options.

use super::reward::RewardWeights;
use super::start::Start;
use crate::model::strategy::Strategy;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum PolicyKind {
    /// A PPO network that sees how each strategy has done lately, and starts from trained weights.
    #[default]
    Ppo,
    /// The same network, with the features, reward and settings of the PPO-LLM paper.
    Paper,
    /// A discounted UCB bandit.
    Bandit,
    /// A strategy at random for each episode.
    Uniform,
    /// One strategy throughout.
    Only(Strategy),
}

impl PolicyKind {
    pub fn all() -> impl Iterator<Item = Self> {
        [Self::Ppo, Self::Paper, Self::Bandit, Self::Uniform]
            .into_iter()
            .chain(Strategy::ALL.map(Self::Only))
    }

    /// Its name on the command line and in reports.
    pub fn name(self) -> &'static str {
        match self {
            Self::Ppo => "ppo",
            Self::Paper => "paper",
            Self::Bandit => "bandit",
            Self::Uniform => "uniform",
            Self::Only(strategy) => strategy.name(),
        }
    }

    /// The training settings of its network, if it has one.
    pub fn network(self) -> Option<policy_core::Settings> {
        match self {
            Self::Ppo => Some(policy_core::Settings::PPO),
            Self::Paper => Some(policy_core::Settings::PAPER),
            _ => None,
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct PolicyConfig {
    pub kind: PolicyKind,
    /// Only `paper` uses these.
    pub reward_weights: RewardWeights,
    /// Only `ppo` uses this.
    pub start: Start,
}
