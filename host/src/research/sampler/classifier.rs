//! A small neural network for binary classification, with one hidden layer of ReLU units.
//!
//! The `mlbva` method trains it to predict whether two nearby inputs take different paths, which
//! means that a boundary lies between them.

use super::points::uniform;
use crate::sys::rng::Rng;

const HIDDEN_UNITS: usize = 48;
const EPOCHS: usize = 20;
/// The learning rate falls in equal steps from this towards 0.
const INITIAL_LEARNING_RATE: f32 = 0.03;

struct Neuron {
    weights: Vec<f32>,
    bias: f32,
}

impl Neuron {
    /// Draws weights with a variance of one over the number of inputs, as LeCun's initialisation
    /// does, so that the size of the weighted sum does not depend on that number.
    fn random(input_count: usize, rng: &mut Rng) -> Self {
        let limit = (3.0 / input_count as f32).sqrt();
        let weights = (0..input_count).map(|_| uniform(rng) * limit).collect();
        Self { weights, bias: uniform(rng) * limit }
    }

    fn weighted_sum(&self, inputs: &[f32]) -> f32 {
        let products = self.weights.iter().zip(inputs).map(|(weight, input)| weight * input);
        products.sum::<f32>() + self.bias
    }

    /// `step` is the learning rate times the derivative of the loss by this neuron's weighted sum.
    fn descend(&mut self, inputs: &[f32], step: f32) {
        for (weight, input) in self.weights.iter_mut().zip(inputs) {
            *weight -= step * input;
        }
        self.bias -= step;
    }
}

pub struct Classifier {
    hidden: Vec<Neuron>,
    output: Neuron,
}

impl Classifier {
    /// Trains a network on pairs of features and a label, by stochastic gradient descent on the
    /// cross-entropy. There must be at least one sample.
    pub fn train(mut samples: Vec<(Vec<f32>, bool)>, rng: &mut Rng) -> Self {
        let feature_count = samples[0].0.len();
        let hidden = (0..HIDDEN_UNITS).map(|_| Neuron::random(feature_count, rng)).collect();
        let mut network = Self { hidden, output: Neuron::random(HIDDEN_UNITS, rng) };
        for epoch in 0..EPOCHS {
            let learning_rate = INITIAL_LEARNING_RATE * (EPOCHS - epoch) as f32 / EPOCHS as f32;
            // Sampling with no limit shuffles.
            rng.sample(&mut samples, usize::MAX);
            for (features, label) in &samples {
                network.learn(features, *label, learning_rate);
            }
        }
        network
    }

    /// The probability that these features have the label `true`.
    pub fn chance(&self, features: &[f32]) -> f32 {
        self.probability(&self.hidden_activations(features))
    }

    /// Takes one step of backpropagation.
    fn learn(&mut self, features: &[f32], label: bool, learning_rate: f32) {
        let activations = self.hidden_activations(features);
        let step = learning_rate * (self.probability(&activations) - f32::from(label));
        for (unit, neuron) in self.hidden.iter_mut().enumerate() {
            // A ReLU unit that is off passes no gradient back.
            if activations[unit] > 0.0 {
                neuron.descend(features, step * self.output.weights[unit]);
            }
        }
        self.output.descend(&activations, step);
    }

    fn hidden_activations(&self, features: &[f32]) -> [f32; HIDDEN_UNITS] {
        std::array::from_fn(|unit| self.hidden[unit].weighted_sum(features).max(0.0))
    }

    /// The logistic function of the output neuron. `libm` gives the same bits on every platform.
    fn probability(&self, activations: &[f32]) -> f32 {
        1.0 / (1.0 + libm::expf(-self.output.weighted_sum(activations)))
    }
}

#[test]
fn it_learns_a_band_around_a_slanted_line() {
    let mut rng = Rng::new(1);
    let sample = |_| {
        let point = super::points::any_point(2, &mut rng);
        let is_near = (point[0] + point[1] - 0.3).abs() < 0.15;
        (point, is_near)
    };
    let classifier = Classifier::train((0..2000).map(sample).collect(), &mut Rng::new(2));
    assert!(classifier.chance(&[0.5, -0.2]) > 0.8 && classifier.chance(&[-0.6, 0.9]) > 0.8);
    assert!(classifier.chance(&[0.5, 0.5]) < 0.1 && classifier.chance(&[-0.3, 0.0]) < 0.1);
}
