//! Softmax, advantage estimation, and the slopes of PPO's loss at the network's heads.

use crate::network::Heads;
use crate::number::Number;
use crate::rng::Rng;
use crate::{ACTIONS, Fixed, INPUTS, Settings};

/// One episode, as it was when its action was chosen.
#[derive(Clone, Debug)]
pub(crate) struct Transition<N> {
    pub state: [N; INPUTS],
    pub action: u8,
    pub probability: N,
    pub value: N,
    pub reward: N,
}

pub(crate) struct Softmax<N> {
    probabilities: [N; ACTIONS],
    logarithms: [N; ACTIONS],
}

impl<N: Number> Softmax<N> {
    pub fn of(logits: &[N; ACTIONS]) -> Self {
        let top = logits.iter().copied().fold(logits[0], N::at_least);
        let powers = logits.map(|logit| (logit - top).exp_of_negative());
        let total = sum(powers);
        let log_total = total.ln_from_one();
        Self {
            probabilities: powers.map(|power| power / total),
            logarithms: logits.map(|logit| logit - top - log_total),
        }
    }

    /// The probabilities that actions are drawn with: the softmax, lifted to the floor.
    pub fn explored(&self, exploration: N) -> [N; ACTIONS] {
        const EVEN: Fixed = Fixed::ratio(1, ACTIONS as i32);
        let floor = exploration * N::of(EVEN);
        self.probabilities.map(|p| p * (N::ONE - exploration) + floor)
    }

    fn entropy(&self) -> N {
        -sum(core::array::from_fn(|a| self.probabilities[a] * self.logarithms[a]))
    }
}

fn sum<N: Number>(terms: [N; ACTIONS]) -> N {
    terms.into_iter().fold(N::ZERO, |total, term| total + term)
}

/// Draws an action. One whose probability is zero is never drawn, so ratios stay finite.
pub(crate) fn sample<N: Number>(probabilities: [N; ACTIONS], rng: &mut Rng) -> usize {
    let mut left = rng.below(sum(probabilities));
    let passed = probabilities.iter().take_while(|&&probability| {
        left = left - probability;
        left >= N::ZERO
    });
    // Only floats can round their way past the last action.
    passed.count().min(ACTIONS - 1)
}

/// Fills `advantages` by generalised advantage estimation. `next_value` follows the window.
pub(crate) fn estimate_advantages<N: Number>(
    window: &[Transition<N>],
    mut next_value: N,
    settings: &Settings,
    advantages: &mut [N],
) {
    let (discount, decay) = (N::of(settings.discount), N::of(settings.gae_decay));
    let mut later = N::ZERO;
    for (step, advantage) in window.iter().zip(advantages).rev() {
        let surprise = step.reward + discount * next_value - step.value;
        later = surprise + discount * decay * later;
        *advantage = later;
        next_value = step.value;
    }
}

/// The slopes of `-surrogate + value_weight * error^2 - entropy_weight * entropy`.
pub(crate) fn slopes<N: Number>(
    now: &Heads<N>,
    step: &Transition<N>,
    advantage: N,
    settings: &Settings,
) -> Heads<N> {
    let Settings { exploration, clip, entropy_weight, value_weight, .. } = *settings;
    let [exploration, clip, entropy_weight, value_weight] =
        [exploration, clip, entropy_weight, value_weight].map(N::of);
    let action = usize::from(step.action);
    let softmax = Softmax::of(&now.logits);
    let ratio = softmax.explored(exploration)[action] / step.probability;
    let clipped = if advantage > N::ZERO { ratio > N::ONE + clip } else { ratio < N::ONE - clip };
    // The floor is a constant, so only the softmax's share of the ratio has a slope.
    let moving = softmax.probabilities[action] * (N::ONE - exploration);
    let pull = if clipped { N::ZERO } else { advantage * (moving / step.probability) };

    let entropy = softmax.entropy();
    let logits = core::array::from_fn(|a| {
        let p = softmax.probabilities[a];
        let chosen = if a == action { N::ONE } else { N::ZERO };
        pull * (p - chosen) + entropy_weight * (p * (softmax.logarithms[a] + entropy))
    });
    let error = now.value - (step.value + advantage);
    Heads { logits, value: (value_weight + value_weight) * error }
}
