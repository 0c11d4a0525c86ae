//! Who chooses the strategy of each episode, and what it is told afterwards.

mod bandit;
mod learner;
mod reward;
mod start;
mod state;

use anyhow::Result;
use policy_core::{Fixed, State, Weights};

use self::bandit::Bandit;
pub use self::learner::{Learner, Record};
use self::reward::YieldScale;
pub use self::reward::{Progress, RewardWeights};
pub use self::start::{Start, save_weights};
use self::state::Form;
pub use self::state::Situation;
use crate::model::strategy::Strategy;
use crate::services::device::{Board, Origin};
use crate::sys::rng::Rng;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum PolicyKind {
    #[default]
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

    /// How its network learns, if it has one.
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
    /// For `paper`.
    pub reward_weights: RewardWeights,
    /// For `ppo`.
    pub start: Start,
}

pub enum Policy {
    Ppo(Box<Learner>, YieldScale, Form),
    Paper(Box<Learner>, RewardWeights),
    Bandit(Bandit, YieldScale),
    Uniform(Rng),
    Only(Strategy),
}

pub fn fixed(real: f64) -> Fixed {
    Fixed::from_bits((real * 65536.0).round() as i32)
}

impl Policy {
    /// With a board, a policy's network runs there.
    pub fn new(settings: &PolicyConfig, seed: u64, board: Option<Board>) -> Result<Self> {
        Ok(match settings.kind {
            PolicyKind::Ppo => {
                let weights = settings.start.weights()?;
                Self::ppo(Origin { settings: policy_core::Settings::PPO, seed, weights }, board)?
            }
            PolicyKind::Paper => {
                let origin = Origin { settings: policy_core::Settings::PAPER, seed, weights: None };
                Self::Paper(Learner::new(origin, board)?, settings.reward_weights)
            }
            PolicyKind::Bandit => Self::Bandit(Bandit::default(), YieldScale::default()),
            PolicyKind::Uniform => Self::Uniform(Rng::new(!seed)),
            PolicyKind::Only(strategy) => Self::Only(strategy),
        })
    }

    /// `ppo` with long windows, so that the weights hold what many searches have in common. Its steps
    /// shrink with the share of the training that is `left`, so that the last searches do not outweigh the rest.
    pub fn for_training(weights: Option<Weights>, seed: u64, left: f64) -> Result<Self> {
        let mut settings = policy_core::Settings::PPO;
        settings.learning_rate = settings.learning_rate * fixed(left);
        settings.window = 16;
        Self::ppo(Origin { settings, seed, weights }, None)
    }

    fn ppo(origin: Origin, board: Option<Board>) -> Result<Self> {
        Ok(Self::Ppo(Learner::new(origin, board)?, YieldScale::default(), Form::default()))
    }

    /// What its network is shown. A policy without one is given the paper's features, for the trace.
    pub fn state(&self, situation: &Situation) -> State {
        match self {
            Self::Ppo(_, _, form) => form.state(situation),
            _ => state::of_paper(situation),
        }
    }

    /// Only a board can make this fail, or `learn`.
    pub fn choose(&mut self, state: &State) -> Result<Strategy> {
        Ok(match self {
            Self::Ppo(learner, ..) | Self::Paper(learner, _) => {
                Strategy::ALL[learner.choose(state)?]
            }
            Self::Bandit(bandit, _) => bandit.choose(),
            Self::Uniform(rng) => rng.one_of(Strategy::ALL),
            Self::Only(strategy) => *strategy,
        })
    }

    /// Tells the policy how its choice did. Gives the reward, if the policy is one that learns.
    pub fn learn(
        &mut self,
        chosen: Strategy,
        progress: &Progress,
        next: &Situation,
    ) -> Result<Option<Fixed>> {
        let (learner, reward, next) = match self {
            Self::Ppo(learner, scale, form) => {
                let relative = scale.relative(progress);
                form.record(chosen, relative);
                (learner, fixed(scale.centred(relative)), form.state(next))
            }
            Self::Paper(learner, weights) => {
                (learner, fixed(weights.reward(progress)), state::of_paper(next))
            }
            Self::Bandit(bandit, scale) => {
                let reward = scale.relative(progress);
                bandit.learn(chosen, reward);
                return Ok(Some(fixed(reward)));
            }
            Self::Uniform(_) | Self::Only(_) => return Ok(None),
        };
        learner.learn(reward, &next)?;
        Ok(Some(reward))
    }

    pub fn learner(&mut self) -> Option<&mut Learner> {
        match self {
            Self::Ppo(learner, ..) | Self::Paper(learner, _) => Some(learner),
            _ => None,
        }
    }
}
