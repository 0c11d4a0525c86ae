//! Who chooses the strategy of each episode, and what it is told afterwards.

mod bandit;
mod reward;
mod start;
mod state;

use anyhow::Result;
use policy_core::{Fixed, State, Trainer, Weights};

use self::bandit::Bandit;
use self::reward::YieldScale;
pub use self::reward::{Progress, RewardWeights};
pub use self::start::{Start, save_weights};
use self::state::Form;
pub use self::state::Situation;
use crate::rng::Rng;
use crate::strategy::Strategy;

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
}

#[derive(Clone, Debug, Default)]
pub struct Settings {
    pub kind: PolicyKind,
    /// For `paper`.
    pub reward_weights: RewardWeights,
    /// For `ppo`.
    pub start: Start,
}

pub enum Policy {
    Ppo(Box<Trainer>, YieldScale, Form),
    Paper(Box<Trainer>, RewardWeights),
    Bandit(Bandit, YieldScale),
    Uniform(Rng),
    Only(Strategy),
}

pub fn fixed(real: f64) -> Fixed {
    Fixed::from_bits((real * 65536.0).round() as i32)
}

impl Policy {
    pub fn new(settings: &Settings, seed: u64) -> Result<Self> {
        Ok(match settings.kind {
            PolicyKind::Ppo => {
                Self::ppo(policy_core::Settings::PPO, settings.start.weights()?, seed)?
            }
            PolicyKind::Paper => Self::Paper(
                Trainer::new(policy_core::Settings::PAPER, seed)?.into(),
                settings.reward_weights,
            ),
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
        Self::ppo(settings, weights, seed)
    }

    fn ppo(settings: policy_core::Settings, weights: Option<Weights>, seed: u64) -> Result<Self> {
        let mut trainer = Trainer::new(settings, seed)?;
        weights.into_iter().for_each(|weights| trainer.set_weights(weights));
        Ok(Self::Ppo(trainer.into(), YieldScale::default(), Form::default()))
    }

    /// What its network is shown. A policy without one is given the paper's features, for the trace.
    pub fn state(&self, situation: &Situation) -> State {
        match self {
            Self::Ppo(_, _, form) => form.state(situation),
            _ => state::of_paper(situation),
        }
    }

    pub fn choose(&mut self, state: &State) -> Strategy {
        match self {
            Self::Ppo(trainer, ..) | Self::Paper(trainer, _) => Strategy::ALL[trainer.act(state)],
            Self::Bandit(bandit, _) => bandit.choose(),
            Self::Uniform(rng) => rng.one_of(Strategy::ALL),
            Self::Only(strategy) => *strategy,
        }
    }

    /// Tells the policy how its choice did. Gives the reward, if the policy is one that learns.
    pub fn learn(
        &mut self,
        chosen: Strategy,
        progress: &Progress,
        next: &Situation,
    ) -> Option<Fixed> {
        let (trainer, reward, next) = match self {
            Self::Ppo(trainer, scale, form) => {
                let relative = scale.relative(progress);
                form.record(chosen, relative);
                (trainer, fixed(scale.centred(relative)), form.state(next))
            }
            Self::Paper(trainer, weights) => {
                (trainer, fixed(weights.reward(progress)), state::of_paper(next))
            }
            Self::Bandit(bandit, scale) => {
                let reward = scale.relative(progress);
                bandit.learn(chosen, reward);
                return Some(fixed(reward));
            }
            Self::Uniform(_) | Self::Only(_) => return None,
        };
        trainer.learn(reward, &next);
        Some(reward)
    }

    pub fn weights(&self) -> Option<&Weights> {
        match self {
            Self::Ppo(trainer, ..) | Self::Paper(trainer, _) => Some(trainer.weights()),
            _ => None,
        }
    }
}
