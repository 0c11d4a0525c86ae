//! The public face of the learner, in fixed point.

use crate::learner::{Learner, clipped};
use crate::{ACTIONS, Error, Fixed, Settings, State, Weights};

/// A policy that learns as it is used. Equal seeds and calls give equal bits on every target.
#[derive(Clone, Debug)]
pub struct Trainer {
    pub(crate) weights: Weights,
    pub(crate) learner: Learner<Fixed>,
}

const _: () =
    assert!(size_of::<Trainer>() <= 8 * 1024, "the trainer must fit half of a 16 KiB chip");

impl Trainer {
    pub(crate) const BLANK: Self = Self { weights: Weights::ZERO, learner: Learner::BLANK };

    /// Starts from Xavier weights, as the settings scale and wire them. Fails if a setting is out of range.
    pub fn new(settings: Settings, seed: u64) -> Result<Self, Error> {
        let mut trainer = Self::BLANK;
        trainer.learner.start(&mut trainer.weights.layers, settings, seed)?;
        Ok(trainer)
    }

    /// The weights as they are now.
    pub fn weights(&self) -> &Weights {
        &self.weights
    }

    /// Goes on from other weights, and forgets the episodes that the old ones chose.
    pub fn set_weights(&mut self, weights: Weights) {
        self.weights = weights;
        self.learner.forget_episodes();
    }

    /// The chance of each action in `state`.
    pub fn probabilities(&self, state: &State) -> [Fixed; ACTIONS] {
        self.learner.probabilities(&self.weights.layers.forward(&clipped(state)).heads.logits)
    }

    /// Draws an action, below [`ACTIONS`]. An earlier one that got no reward is forgotten.
    pub fn act(&mut self, state: &State) -> usize {
        self.learner.act(&self.weights.layers, state)
    }

    /// Rewards the last action, which led to `next`. Does nothing if it has its reward already.
    pub fn learn(&mut self, reward: Fixed, next: &State) {
        self.learner.learn(&mut self.weights.layers, reward, next);
    }
}
