//! PPO itself, for any number type: choose an action, hear its reward, and update when the window is full.

use crate::loss::{self, Softmax, Transition};
use crate::network::Layers;
use crate::number::Number;
use crate::rng::Rng;
use crate::settings::MAX_WINDOW;
use crate::{ACTIONS, Error, Fixed, INPUTS, Settings, State};

/// All that learning needs beside the network.
#[derive(Clone, Debug)]
pub(crate) struct Learner<N> {
    settings: Settings,
    /// Zero between updates. It lives here so that a small stack need not hold it.
    gradient: Layers<N>,
    window: heapless::Vec<Transition<N>, MAX_WINDOW>,
    unrewarded: Option<Transition<N>>,
    pub rng: Rng,
}

pub(crate) fn clipped<N: Number>(state: &State) -> [N; INPUTS] {
    state.map(|feature| N::of(feature.clamp(Fixed::ZERO, Fixed::ONE)))
}

impl<N: Number> Learner<N> {
    /// Room for [`start`](Self::start) to fill. It is all zeros, so that it takes no flash.
    pub const BLANK: Self = Self {
        settings: Settings::ZERO,
        gradient: Layers::ZERO,
        window: heapless::Vec::new(),
        unrewarded: None,
        rng: Rng([0; 4]),
    };

    pub fn start(
        &mut self,
        network: &mut Layers<N>,
        settings: Settings,
        seed: u64,
    ) -> Result<(), Error> {
        settings.check()?;
        (self.settings, self.rng) = (settings, Rng::new(seed));
        self.forget_episodes();
        network.fill_by_xavier(settings.head_scale, &mut self.rng);
        network.pass_through(settings.pass_through);
        Ok(())
    }

    pub fn forget_episodes(&mut self) {
        self.window.clear();
        self.unrewarded = None;
    }

    pub fn probabilities(&self, logits: &[N; ACTIONS]) -> [N; ACTIONS] {
        Softmax::of(logits).explored(N::of(self.settings.exploration))
    }

    pub fn act(&mut self, network: &Layers<N>, state: &State) -> usize {
        let state = clipped(state);
        let heads = network.forward(&state).heads;
        let probabilities = self.probabilities(&heads.logits);
        let action = loss::sample(probabilities, &mut self.rng);
        self.unrewarded = Some(Transition {
            state,
            action: action as u8,
            probability: probabilities[action],
            value: heads.value,
            reward: N::ZERO,
        });
        action
    }

    pub fn learn(&mut self, network: &mut Layers<N>, reward: Fixed, next: &State) {
        let Some(step) = self.unrewarded.take() else { return };
        self.window.extend([Transition { reward: N::of(reward), ..step }]);
        if self.window.len() == usize::from(self.settings.window) {
            self.update(network, &clipped(next));
            self.window.clear();
        }
    }

    fn update(&mut self, network: &mut Layers<N>, next: &[N; INPUTS]) {
        let Self { settings, gradient, window, .. } = self;
        let mut advantages = [N::ZERO; MAX_WINDOW];
        let next_value = network.forward(next).heads.value;
        loss::estimate_advantages(window, next_value, settings, &mut advantages);
        for _ in 0..settings.epochs {
            for (step, &advantage) in window.iter().zip(&advantages) {
                let seen = network.forward(&step.state);
                let slopes = loss::slopes(&seen.heads, step, advantage, settings);
                network.backward(&step.state, &seen, &slopes, gradient);
            }
            network.descend(gradient, window.len(), settings);
        }
    }
}
