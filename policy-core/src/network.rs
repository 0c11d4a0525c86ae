//! The 11-32-8 network with its value head: start, forward pass, backward pass and descent.

use serde::{Deserialize, Serialize};

use crate::fixed::round_shift;
use crate::rng::Rng;
use crate::{ACTIONS, Fixed, INPUTS, Settings, State};

pub(crate) const HIDDEN: usize = 32;
/// With inputs of at most 1, this bound keeps every sum of products inside an `i64`.
pub(crate) const WEIGHT_LIMIT: Fixed = Fixed::ratio(64, 1);

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(bound(serialize = "[Fixed; N]: Serialize", deserialize = "[Fixed; N]: Deserialize<'de>"))]
struct Neuron<const N: usize> {
    weights: [Fixed; N],
    bias: Fixed,
}

impl<const N: usize> Neuron<N> {
    const ZERO: Self = Self { weights: [Fixed::ZERO; N], bias: Fixed::ZERO };

    /// Uniform within `scale * sqrt(6 / (inputs + outputs))` of zero.
    fn xavier(outputs: usize, scale: Fixed, rng: &mut Rng) -> Self {
        let limit = Fixed::saturate(((6 << 32) / (N + outputs) as i64).isqrt()) * scale;
        let weights = core::array::from_fn(|_| rng.below(limit + limit) - limit);
        Self { weights, bias: Fixed::ZERO }
    }

    fn fire(&self, inputs: &[Fixed; N]) -> Fixed {
        let products = self.weights.iter().zip(inputs).map(|(weight, x)| weight.wide_mul(*x));
        Fixed::from_wide(products.sum()) + self.bias
    }

    fn accumulate(&mut self, slope: Fixed, inputs: &[Fixed; N]) {
        for (weight, x) in self.weights.iter_mut().zip(inputs) {
            *weight += slope * *x;
        }
        self.bias += slope;
    }

    fn parameters(&self) -> impl Iterator<Item = Fixed> {
        self.weights.iter().copied().chain([self.bias])
    }

    fn parameters_mut(&mut self) -> impl Iterator<Item = &mut Fixed> {
        self.weights.iter_mut().chain([&mut self.bias])
    }
}

/// One number for each parameter of the network: its weights, or a gradient.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Layers {
    hidden: [Neuron<INPUTS>; HIDDEN],
    policy: [Neuron<HIDDEN>; ACTIONS],
    value: Neuron<HIDDEN>,
}

/// The network's 681 parameters.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Weights(pub(crate) Layers);

/// What the two heads give, or the slope of the loss at each of those numbers.
pub(crate) struct Heads {
    pub logits: [Fixed; ACTIONS],
    pub value: Fixed,
}

pub(crate) struct Activations {
    hidden: [Fixed; HIDDEN],
    pub heads: Heads,
}

impl Layers {
    pub const ZERO: Self = Self {
        hidden: [Neuron::ZERO; HIDDEN],
        policy: [Neuron::ZERO; ACTIONS],
        value: Neuron::ZERO,
    };

    pub fn xavier(head_scale: Fixed, rng: &mut Rng) -> Self {
        Self {
            hidden: core::array::from_fn(|_| Neuron::xavier(HIDDEN, Fixed::ONE, rng)),
            policy: core::array::from_fn(|_| Neuron::xavier(ACTIONS, head_scale, rng)),
            value: Neuron::xavier(1, Fixed::ONE, rng),
        }
    }

    /// Gives each action a hidden unit that carries the input of the same number to its logit.
    pub fn passing_through(mut self, strength: Fixed) -> Self {
        // Half of the factor in each layer, so that neither has far the steeper gradient.
        let gain = Fixed::saturate((i64::from(strength.to_bits()) << 20).isqrt());
        for action in (0..ACTIONS).filter(|_| strength > Fixed::ZERO) {
            self.hidden[action] = Neuron::ZERO;
            self.hidden[action].weights[action] = gain;
            self.policy[action].weights[action] = gain;
            self.value.weights[action] = Fixed::ZERO;
        }
        self
    }

    /// Hidden layer, policy head, value head; each neuron's weights, then its bias.
    pub fn parameters(&self) -> impl Iterator<Item = Fixed> {
        let heads = self.policy.iter().chain([&self.value]).flat_map(Neuron::parameters);
        self.hidden.iter().flat_map(Neuron::parameters).chain(heads)
    }

    fn parameters_mut(&mut self) -> impl Iterator<Item = &mut Fixed> {
        let heads = self.policy.iter_mut().chain([&mut self.value]);
        let hidden = self.hidden.iter_mut().flat_map(Neuron::parameters_mut);
        hidden.chain(heads.flat_map(Neuron::parameters_mut))
    }

    pub fn forward(&self, state: &State) -> Activations {
        let hidden = self.hidden.each_ref().map(|neuron| neuron.fire(state).max(Fixed::ZERO));
        let logits = self.policy.each_ref().map(|neuron| neuron.fire(&hidden));
        Activations { heads: Heads { logits, value: self.value.fire(&hidden) }, hidden }
    }

    /// Adds one sample's gradient to `sum`, given the slopes of its loss at the heads.
    pub fn backward(&self, state: &State, seen: &Activations, slopes: &Heads, sum: &mut Self) {
        for (neuron, slope) in sum.policy.iter_mut().zip(slopes.logits) {
            neuron.accumulate(slope, &seen.hidden);
        }
        sum.value.accumulate(slopes.value, &seen.hidden);
        for unit in (0..HIDDEN).filter(|&unit| seen.hidden[unit] > Fixed::ZERO) {
            let heads = self.policy.iter().zip(slopes.logits).chain([(&self.value, slopes.value)]);
            let slope = heads.map(|(neuron, slope)| neuron.weights[unit].wide_mul(slope)).sum();
            sum.hidden[unit].accumulate(Fixed::from_wide(slope), state);
        }
    }

    /// One step down the mean of the `samples` gradients in `sum`, which it leaves at zero.
    pub fn descend(&mut self, sum: &mut Self, samples: usize, settings: &Settings) {
        // The mean, the clipping and the rate fold into one factor with 32 fractional bits:
        // applied one by one in Q16.16, they would round a small gradient to nothing.
        let max_norm = i64::from(settings.max_gradient_norm.to_bits());
        let divisor = sum.norm().max(max_norm * samples as i64);
        let factor = (settings.learning_rate.wide_mul(settings.max_gradient_norm) << 16) / divisor;
        for (weight, slope) in self.parameters_mut().zip(sum.parameters_mut()) {
            let slope = i64::from(core::mem::take(slope).to_bits());
            let step = Fixed::saturate(round_shift(slope * factor, 32));
            *weight = (*weight - step).clamp(-WEIGHT_LIMIT, WEIGHT_LIMIT);
        }
    }

    /// The Euclidean norm with 16 fractional bits, which may be too large for a `Fixed`.
    fn norm(&self) -> i64 {
        let magnitudes = || self.parameters().map(|slope| slope.to_bits().unsigned_abs());
        // 681 squares of 26 bits fit; drop the low bits of anything larger.
        let shift = 6u32.saturating_sub(magnitudes().fold(0, |all, x| all | x).leading_zeros());
        magnitudes().map(|x| i64::from(x >> shift).pow(2)).sum::<i64>().isqrt() << shift
    }
}
