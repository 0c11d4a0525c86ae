//! The 11-32-8 network with its value head: start, forward pass, backward pass and descent.
//!
//! Everything works in place, since a small chip's stack has no room for a second network.

use crate::number::Number;
use crate::rng::Rng;
use crate::{ACTIONS, Fixed, INPUTS, Settings};

pub(crate) const HIDDEN: usize = 32;
pub(crate) const SHAPE: [u8; 3] = [INPUTS as u8, HIDDEN as u8, ACTIONS as u8];
/// The index of the value's neuron, after those of the policy.
const VALUE: usize = ACTIONS;
/// With inputs of at most 1, this bound keeps every sum of products inside an `i64`.
const WEIGHT_LIMIT: Fixed = Fixed::ratio(64, 1);

pub(crate) fn is_bounded(weight: Fixed) -> bool {
    (-WEIGHT_LIMIT..=WEIGHT_LIMIT).contains(&weight)
}

/// One number for each parameter of the network: its weights, or a gradient.
///
/// A row is a neuron's weights and then its bias.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Layers<N> {
    hidden: [[N; INPUTS + 1]; HIDDEN],
    heads: [[N; HIDDEN + 1]; ACTIONS + 1],
}

/// The network's 681 parameters.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Weights {
    pub(crate) layers: Layers<Fixed>,
    /// See [`Weights::feature_set`].
    pub(crate) feature_set: u8,
}

impl Weights {
    pub(crate) const ZERO: Self = Self { layers: Layers::ZERO, feature_set: 0 };
}

/// What the two heads give, or the slope of the loss at each of those numbers.
pub(crate) struct Heads<N> {
    pub logits: [N; ACTIONS],
    pub value: N,
}

pub(crate) struct Activations<N> {
    hidden: [N; HIDDEN],
    pub heads: Heads<N>,
}

/// Uniform within `scale * sqrt(6 / (inputs + outputs))` of zero, with no bias.
fn xavier<N: Number>(row: &mut [N], outputs: usize, scale: Fixed, rng: &mut Rng) {
    let inputs = row.len() - 1;
    let limit = Fixed::saturate(((6 << 32) / (inputs + outputs) as i64).isqrt()) * scale;
    row[..inputs].fill_with(|| N::of(rng.below(limit + limit) - limit));
    row[inputs] = N::ZERO;
}

#[inline(never)]
fn fire<N: Number>(row: &[N], inputs: &[N]) -> N {
    let mut sum = N::Wide::default();
    for (weight, &x) in row.iter().zip(inputs) {
        // About half of the hidden units are off.
        if x != N::ZERO {
            sum = sum + weight.wide_mul(x);
        }
    }
    N::from_wide(sum) + row[inputs.len()]
}

#[inline(never)]
fn accumulate<N: Number>(row: &mut [N], slope: N, inputs: &[N]) {
    for (weight, &x) in row.iter_mut().zip(inputs) {
        if x != N::ZERO {
            *weight = *weight + N::from_wide(slope.wide_mul(x));
        }
    }
    row[inputs.len()] = row[inputs.len()] + slope;
}

impl<N: Number> Layers<N> {
    pub const ZERO: Self = Self {
        hidden: [[N::ZERO; INPUTS + 1]; HIDDEN],
        heads: [[N::ZERO; HIDDEN + 1]; ACTIONS + 1],
    };

    pub fn fill_by_xavier(&mut self, head_scale: Fixed, rng: &mut Rng) {
        self.hidden.iter_mut().for_each(|row| xavier(row, HIDDEN, Fixed::ONE, rng));
        self.heads[..ACTIONS].iter_mut().for_each(|row| xavier(row, ACTIONS, head_scale, rng));
        xavier(&mut self.heads[VALUE], 1, Fixed::ONE, rng);
    }

    /// Gives each action a hidden unit that carries the input of the same number to its logit.
    pub fn pass_through(&mut self, strength: Fixed) {
        // Half of the factor in each layer, so that neither has far the steeper gradient.
        let gain = N::of(Fixed::saturate((i64::from(strength.to_bits()) << 20).isqrt()));
        for action in (0..ACTIONS).filter(|_| strength > Fixed::ZERO) {
            self.hidden[action].fill(N::ZERO);
            self.hidden[action][action] = gain;
            self.heads[action][action] = gain;
            self.heads[VALUE][action] = N::ZERO;
        }
    }

    /// Hidden layer, policy head, value head; each neuron's weights, then its bias.
    pub fn parameters(&self) -> impl Iterator<Item = N> + Clone {
        self.hidden.as_flattened().iter().chain(self.heads.as_flattened()).copied()
    }

    pub fn parameters_mut(&mut self) -> impl Iterator<Item = &mut N> {
        self.parts_mut().into_iter().flatten()
    }

    fn parts_mut(&mut self) -> [&mut [N]; 2] {
        [self.hidden.as_flattened_mut(), self.heads.as_flattened_mut()]
    }

    pub fn forward(&self, state: &[N; INPUTS]) -> Activations<N> {
        let hidden = core::array::from_fn(|unit| fire(&self.hidden[unit], state).at_least(N::ZERO));
        let logits = core::array::from_fn(|action| fire(&self.heads[action], &hidden));
        Activations { heads: Heads { logits, value: fire(&self.heads[VALUE], &hidden) }, hidden }
    }

    /// Adds one sample's gradient to `sum`, given the slopes of its loss at the heads.
    pub fn backward(
        &self,
        state: &[N; INPUTS],
        seen: &Activations<N>,
        slopes: &Heads<N>,
        sum: &mut Self,
    ) {
        let mut at_heads = [slopes.value; ACTIONS + 1];
        at_heads[..ACTIONS].copy_from_slice(&slopes.logits);
        for (row, &slope) in sum.heads.iter_mut().zip(&at_heads) {
            accumulate(row, slope, &seen.hidden);
        }
        for unit in (0..HIDDEN).filter(|&unit| seen.hidden[unit] > N::ZERO) {
            let products =
                self.heads.iter().zip(&at_heads).map(|(row, &at)| row[unit].wide_mul(at));
            let slope = products.fold(N::Wide::default(), |sum, product| sum + product);
            accumulate(&mut sum.hidden[unit], N::from_wide(slope), state);
        }
    }

    /// One step down the mean of the `samples` gradients in `sum`, which it leaves at zero.
    pub fn descend(&mut self, sum: &mut Self, samples: usize, settings: &Settings) {
        let moving = sum.parameters().filter(|&slope| slope != N::ZERO);
        let rate = N::rate(moving, samples, settings.learning_rate, settings.max_gradient_norm);
        let (least, most) = (N::of(-WEIGHT_LIMIT), N::of(WEIGHT_LIMIT));
        for (weights, slopes) in self.parts_mut().into_iter().zip(sum.parts_mut()) {
            for (weight, slope) in weights.iter_mut().zip(slopes) {
                if *slope != N::ZERO {
                    *weight = (*weight - slope.times_rate(rate)).within(least, most);
                    *slope = N::ZERO;
                }
            }
        }
    }
}
