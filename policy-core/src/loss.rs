//! Softmax, advantage estimation, and the slopes of PPO's loss at the network's heads.

use crate::network::Heads;
use crate::rng::Rng;
use crate::{ACTIONS, Fixed, Settings, State};

/// One episode, as it was when its action was chosen.
#[derive(Clone, Debug)]
pub(crate) struct Transition {
    pub state: State,
    pub action: u8,
    pub probability: Fixed,
    pub value: Fixed,
    pub reward: Fixed,
}

pub(crate) struct Softmax {
    probabilities: [Fixed; ACTIONS],
    logarithms: [Fixed; ACTIONS],
}

impl Softmax {
    pub fn of(logits: &[Fixed; ACTIONS]) -> Self {
        let top = logits.iter().copied().fold(logits[0], Fixed::max);
        let powers = logits.map(|logit| (logit - top).exp_of_negative());
        let total = sum(powers);
        let log_total = total.ln_from_one();
        Self {
            probabilities: powers.map(|power| power / total),
            logarithms: logits.map(|logit| logit - top - log_total),
        }
    }

    /// The probabilities that actions are drawn with: the softmax, lifted to the floor.
    pub fn explored(&self, exploration: Fixed) -> [Fixed; ACTIONS] {
        let floor = exploration * Fixed::ratio(1, ACTIONS as i32);
        self.probabilities.map(|p| p * (Fixed::ONE - exploration) + floor)
    }

    fn entropy(&self) -> Fixed {
        -sum(core::array::from_fn(|a| self.probabilities[a] * self.logarithms[a]))
    }
}

fn sum(terms: [Fixed; ACTIONS]) -> Fixed {
    terms.into_iter().fold(Fixed::ZERO, |total, term| total + term)
}

/// Draws an action. One whose probability is zero is never drawn, so ratios stay finite.
pub(crate) fn sample(probabilities: [Fixed; ACTIONS], rng: &mut Rng) -> usize {
    let mut left = rng.below(sum(probabilities));
    let passed = probabilities.iter().take_while(|&&probability| {
        left = left - probability;
        left >= Fixed::ZERO
    });
    passed.count()
}

/// Fills `advantages` by generalised advantage estimation. `next_value` follows the window.
pub(crate) fn estimate_advantages(
    window: &[Transition],
    mut next_value: Fixed,
    settings: &Settings,
    advantages: &mut [Fixed],
) {
    let mut later = Fixed::ZERO;
    for (step, advantage) in window.iter().zip(advantages).rev() {
        let surprise = step.reward + settings.discount * next_value - step.value;
        later = surprise + settings.discount * settings.gae_decay * later;
        *advantage = later;
        next_value = step.value;
    }
}

/// The slopes of `-surrogate + value_weight * error^2 - entropy_weight * entropy`.
pub(crate) fn slopes(
    now: &Heads,
    step: &Transition,
    advantage: Fixed,
    settings: &Settings,
) -> Heads {
    let action = usize::from(step.action);
    let softmax = Softmax::of(&now.logits);
    let ratio = softmax.explored(settings.exploration)[action] / step.probability;
    let clipped = if advantage > Fixed::ZERO {
        ratio > Fixed::ONE + settings.clip
    } else {
        ratio < Fixed::ONE - settings.clip
    };
    // The floor is a constant, so only the softmax's share of the ratio has a slope.
    let moving = softmax.probabilities[action] * (Fixed::ONE - settings.exploration);
    let pull = if clipped { Fixed::ZERO } else { advantage * (moving / step.probability) };

    let entropy = softmax.entropy();
    let logits = core::array::from_fn(|a| {
        let p = softmax.probabilities[a];
        let chosen = if a == action { Fixed::ONE } else { Fixed::ZERO };
        pull * (p - chosen) + settings.entropy_weight * (p * (softmax.logarithms[a] + entropy))
    });
    let error = now.value - (step.value + advantage);
    Heads { logits, value: (settings.value_weight + settings.value_weight) * error }
}
