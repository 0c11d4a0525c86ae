//! Who chooses the strategy of each episode, and what it is told afterwards.

mod bandit;
mod reward;

use anyhow::Result;
use policy_core::{Fixed, Settings, State, Trainer};

use self::bandit::Bandit;
use self::reward::YieldScale;
pub use self::reward::{Progress, RewardWeights};
use crate::rng::Rng;
use crate::strategy::Strategy;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PolicyKind {
    Ppo,
    Paper,
    Bandit,
    Uniform,
    Only(Strategy),
}

impl PolicyKind {
    pub fn all() -> impl Iterator<Item = Self> {
        [Self::Ppo, Self::Paper, Self::Bandit, Self::Uniform]
            .into_iter()
            .chain(Strategy::ALL.map(Self::Only))
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Ppo => "ppo",
            Self::Paper => "paper",
            Self::Bandit => "bandit",
            Self::Uniform => "uniform",
            Self::Only(strategy) => strategy.name(),
        }
    }
}

pub enum Policy {
    Ppo(Box<Trainer>, YieldScale),
    Paper(Box<Trainer>, RewardWeights),
    Bandit(Bandit, YieldScale),
    Uniform(Rng),
    Only(Strategy),
}

pub fn fixed(real: f64) -> Fixed {
    Fixed::from_bits((real * 65536.0).round() as i32)
}

impl Policy {
    pub fn new(kind: PolicyKind, seed: u64, weights: RewardWeights) -> Result<Self> {
        Ok(match kind {
            PolicyKind::Ppo => {
                Self::Ppo(Trainer::new(Settings::PPO, seed)?.into(), YieldScale::default())
            }
            PolicyKind::Paper => Self::Paper(Trainer::new(Settings::PAPER, seed)?.into(), weights),
            PolicyKind::Bandit => Self::Bandit(Bandit::default(), YieldScale::default()),
            PolicyKind::Uniform => Self::Uniform(Rng::new(!seed)),
            PolicyKind::Only(strategy) => Self::Only(strategy),
        })
    }

    pub fn choose(&mut self, state: &State) -> Strategy {
        match self {
            Self::Ppo(trainer, _) | Self::Paper(trainer, _) => Strategy::ALL[trainer.act(state)],
            Self::Bandit(bandit, _) => bandit.choose(),
            Self::Uniform(rng) => rng.one_of(Strategy::ALL),
            Self::Only(strategy) => *strategy,
        }
    }

    /// Tells the policy how its choice did. Gives the reward, if the policy is one that learns.
    pub fn learn(&mut self, chosen: Strategy, progress: &Progress, next: &State) -> Option<Fixed> {
        let (trainer, reward) = match self {
            Self::Ppo(trainer, scale) => (trainer, fixed(scale.centred(progress))),
            Self::Paper(trainer, weights) => (trainer, fixed(weights.reward(progress))),
            Self::Bandit(bandit, scale) => {
                let reward = scale.relative(progress);
                bandit.learn(chosen, reward);
                return Some(fixed(reward));
            }
            Self::Uniform(_) | Self::Only(_) => return None,
        };
        trainer.learn(reward, next);
        Some(reward)
    }

    /// Of the network's weights, if the policy has any.
    pub fn checksum(&self) -> Option<u32> {
        match self {
            Self::Ppo(trainer, _) | Self::Paper(trainer, _) => Some(trainer.weights().checksum()),
            _ => None,
        }
    }
}
