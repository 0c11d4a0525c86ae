//! A small neural network that says yes or no.

use super::uniform;
use crate::sys::rng::Rng;

const HIDDEN: usize = 48;
const EPOCHS: usize = 20;
const FIRST_RATE: f32 = 0.03;

/// Each neuron has its weights, and then its bias.
pub struct Classifier {
    hidden: Vec<Vec<f32>>,
    output: Vec<f32>,
}

fn fire(neuron: &[f32], inputs: &[f32]) -> f32 {
    neuron.iter().zip(inputs).map(|(weight, x)| weight * x).sum::<f32>() + neuron[inputs.len()]
}

fn nudge(neuron: &mut [f32], inputs: &[f32], step: f32) {
    neuron.iter_mut().zip(inputs.iter().chain(&[1.0])).for_each(|(weight, x)| *weight -= step * x);
}

impl Classifier {
    /// By stochastic gradient descent on the cross-entropy. There must be a sample.
    pub fn train(mut samples: Vec<(Vec<f32>, bool)>, rng: &mut Rng) -> Self {
        let mut neuron = |inputs: usize| {
            (0..=inputs).map(|_| uniform(rng) * (3.0 / inputs as f32).sqrt()).collect()
        };
        let hidden = (0..HIDDEN).map(|_| neuron(samples[0].0.len())).collect();
        let mut network = Self { hidden, output: neuron(HIDDEN) };
        for epoch in 0..EPOCHS {
            let rate = FIRST_RATE * (EPOCHS - epoch) as f32 / EPOCHS as f32;
            rng.sample(&mut samples, usize::MAX);
            for (inputs, label) in &samples {
                let (seen, chance) = network.forward(inputs);
                let step = rate * (chance - f32::from(*label));
                for unit in (0..HIDDEN).filter(|&unit| seen[unit] > 0.0) {
                    nudge(&mut network.hidden[unit], inputs, step * network.output[unit]);
                }
                nudge(&mut network.output, &seen, step);
            }
        }
        network
    }

    fn forward(&self, inputs: &[f32]) -> ([f32; HIDDEN], f32) {
        let seen = std::array::from_fn(|unit| fire(&self.hidden[unit], inputs).max(0.0));
        (seen, 1.0 / (1.0 + libm::expf(-fire(&self.output, &seen))))
    }

    pub fn chance(&self, inputs: &[f32]) -> f32 {
        self.forward(inputs).1
    }
}

#[test]
fn it_learns_a_band_around_a_slanted_line() {
    let mut rng = Rng::new(1);
    let sample = |_| {
        let point = super::any_point(2, &mut rng);
        let is_near = (point[0] + point[1] - 0.3).abs() < 0.15;
        (point, is_near)
    };
    let classifier = Classifier::train((0..2000).map(sample).collect(), &mut Rng::new(2));
    assert!(classifier.chance(&[0.5, -0.2]) > 0.8 && classifier.chance(&[-0.6, 0.9]) > 0.8);
    assert!(classifier.chance(&[0.5, 0.5]) < 0.1 && classifier.chance(&[-0.3, 0.0]) < 0.1);
}
