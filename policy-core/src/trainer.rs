//! The learner: choose an action, hear its reward, and update when the window is full.

use crate::loss::{self, Softmax, Transition};
use crate::network::Layers;
use crate::rng::Rng;
use crate::settings::MAX_WINDOW;
use crate::{ACTIONS, Error, Fixed, Settings, State, Weights};

/// A policy that learns as it is used. Equal seeds and calls give equal bits on every target.
#[derive(Clone, Debug)]
pub struct Trainer {
    settings: Settings,
    weights: Weights,
    /// Zero between updates. It lives here so that a small stack need not hold it.
    gradient: Layers,
    window: heapless::Vec<Transition, MAX_WINDOW>,
    unrewarded: Option<Transition>,
    rng: Rng,
}

const _: () =
    assert!(size_of::<Trainer>() <= 8 * 1024, "the trainer must fit half of a 16 KiB chip");

fn clipped(state: &State) -> State {
    state.map(|feature| feature.clamp(Fixed::ZERO, Fixed::ONE))
}

impl Trainer {
    /// Starts from Xavier weights, as the settings scale and wire them. Fails if a setting is out of range.
    pub fn new(settings: Settings, seed: u64) -> Result<Self, Error> {
        settings.check()?;
        let mut rng = Rng::new(seed);
        Ok(Self {
            settings,
            weights: Weights(
                Layers::xavier(settings.head_scale, &mut rng)
                    .passing_through(settings.pass_through),
            ),
            gradient: Layers::ZERO,
            window: heapless::Vec::new(),
            unrewarded: None,
            rng,
        })
    }

    /// The weights as they are now.
    pub fn weights(&self) -> &Weights {
        &self.weights
    }

    /// Goes on from other weights, and forgets the episodes that the old ones chose.
    pub fn set_weights(&mut self, weights: Weights) {
        self.weights = weights;
        self.window.clear();
        self.unrewarded = None;
    }

    /// The chance of each action in `state`.
    pub fn probabilities(&self, state: &State) -> [Fixed; ACTIONS] {
        let heads = self.weights.0.forward(&clipped(state)).heads;
        Softmax::of(&heads.logits).explored(self.settings.exploration)
    }

    /// Draws an action, below [`ACTIONS`]. An earlier one that got no reward is forgotten.
    pub fn act(&mut self, state: &State) -> usize {
        let state = clipped(state);
        let heads = self.weights.0.forward(&state).heads;
        let probabilities = Softmax::of(&heads.logits).explored(self.settings.exploration);
        let action = loss::sample(probabilities, &mut self.rng);
        self.unrewarded = Some(Transition {
            state,
            action: action as u8,
            probability: probabilities[action],
            value: heads.value,
            reward: Fixed::ZERO,
        });
        action
    }

    /// Rewards the last action, which led to `next`. Does nothing if it has its reward already.
    pub fn learn(&mut self, reward: Fixed, next: &State) {
        let Some(step) = self.unrewarded.take() else { return };
        self.window.extend([Transition { reward, ..step }]);
        if self.window.len() == usize::from(self.settings.window) {
            self.update(&clipped(next));
            self.window.clear();
        }
    }

    fn update(&mut self, next: &State) {
        let Self { settings, weights: Weights(network), gradient, window, .. } = self;
        let mut advantages = [Fixed::ZERO; MAX_WINDOW];
        let next_value = network.forward(next).heads.value;
        loss::estimate_advantages(window, next_value, settings, &mut advantages);
        for _ in 0..settings.epochs {
            for (step, advantage) in window.iter().zip(advantages) {
                let seen = network.forward(&step.state);
                let slopes = loss::slopes(&seen.heads, step, advantage, settings);
                network.backward(&step.state, &seen, &slopes, gradient);
            }
            network.descend(gradient, window.len(), settings);
        }
    }
}
