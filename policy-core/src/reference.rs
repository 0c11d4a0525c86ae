//! The algorithm again in floats, from its definition, and the tests that hold both number types to it.
//!
//! It has no backward pass: its gradients are finite differences of the loss.

use std::vec::Vec;

use crate::learner::Learner;
use crate::loss::{self, Softmax, Transition};
use crate::network::{HIDDEN, Layers};
use crate::rng::Rng;
use crate::{ACTIONS, Fixed, INPUTS, Settings, State, Trainer};

pub fn real(number: Fixed) -> f64 {
    f64::from(number.to_bits()) / 65536.0
}

fn reals(layers: &Layers<Fixed>) -> Vec<f64> {
    layers.parameters().map(real).collect()
}

fn layer(parameters: &[f64], inputs: &[f64]) -> Vec<f64> {
    let fire = |row: &[f64]| row.iter().zip(inputs.iter().chain(&[1.0])).map(|(w, x)| w * x).sum();
    parameters.chunks(inputs.len() + 1).map(fire).collect()
}

/// The softmax and the value.
fn forward(parameters: &[f64], state: &State) -> (Vec<f64>, f64) {
    let (first, second) = parameters.split_at(HIDDEN * (INPUTS + 1));
    let hidden: Vec<f64> = layer(first, &state.map(real)).iter().map(|x| x.max(0.0)).collect();
    let heads = layer(second, &hidden);
    let total: f64 = heads[..ACTIONS].iter().map(|&logit| libm::exp(logit)).sum();
    (heads[..ACTIONS].iter().map(|&logit| libm::exp(logit) / total).collect(), heads[ACTIONS])
}

struct Sample {
    state: State,
    action: usize,
    old_probability: f64,
    advantage: f64,
    target: f64,
}

fn explored(probability: f64, settings: &Settings) -> f64 {
    let share = real(settings.exploration);
    probability * (1.0 - share) + share / ACTIONS as f64
}

fn loss(parameters: &[f64], sample: &Sample, settings: &Settings) -> f64 {
    let (softmax, value) = forward(parameters, &sample.state);
    let ratio = explored(softmax[sample.action], settings) / sample.old_probability;
    let clipped = ratio.clamp(1.0 - real(settings.clip), 1.0 + real(settings.clip));
    let entropy: f64 = softmax.iter().map(|&p| -p * libm::log(p)).sum();
    -f64::min(ratio * sample.advantage, clipped * sample.advantage)
        + real(settings.value_weight) * (value - sample.target).powi(2)
        - real(settings.entropy_weight) * entropy
}

fn gradient(parameters: &[f64], samples: &[Sample], settings: &Settings) -> Vec<f64> {
    const NUDGE: f64 = 1e-7;
    let loss_at = |index: usize, nudge: f64| {
        let mut moved = parameters.to_vec();
        moved[index] += nudge;
        samples.iter().map(|s| loss(&moved, s, settings)).sum::<f64>() / samples.len() as f64
    };
    (0..parameters.len())
        .map(|i| (loss_at(i, NUDGE) - loss_at(i, -NUDGE)) / (2.0 * NUDGE))
        .collect()
}

/// One whole update. `states` has one more entry than `steps`, which are actions and rewards.
fn update(parameters: &mut [f64], states: &[State], steps: &[(usize, f64)], settings: &Settings) {
    let (discount, decay) = (real(settings.discount), real(settings.gae_decay));
    let seen: Vec<_> = states.iter().map(|state| forward(parameters, state)).collect();
    let surprise = |t: usize| steps[t].1 + discount * seen[t + 1].1 - seen[t].1;
    let sample = |t: usize| {
        let terms = (t..steps.len()).map(|u| (discount * decay).powi((u - t) as i32) * surprise(u));
        let (action, advantage) = (steps[t].0, terms.sum());
        let old_probability = explored(seen[t].0[action], settings);
        Sample {
            state: states[t],
            action,
            old_probability,
            advantage,
            target: advantage + seen[t].1,
        }
    };
    let samples: Vec<_> = (0..steps.len()).map(sample).collect();
    for _ in 0..settings.epochs {
        let slopes = gradient(parameters, &samples, settings);
        let norm = libm::sqrt(slopes.iter().map(|slope| slope * slope).sum());
        let rate =
            real(settings.learning_rate) * (real(settings.max_gradient_norm) / norm).min(1.0);
        parameters.iter_mut().zip(slopes).for_each(|(weight, slope)| *weight -= rate * slope);
    }
}

fn xavier(rng: &mut Rng) -> Layers<Fixed> {
    let mut layers = Layers::ZERO;
    layers.fill_by_xavier(Fixed::ONE, rng);
    layers
}

fn random_state(rng: &mut Rng) -> State {
    core::array::from_fn(|_| rng.below(Fixed::ONE))
}

fn largest_gap(left: &[f64], right: &[f64]) -> f64 {
    left.iter().zip(right).map(|(a, b)| (a - b).abs()).fold(0.0, f64::max)
}

#[test]
fn the_forward_pass_matches_floats() {
    for seed in 0..50 {
        let mut rng = Rng::new(seed);
        let (network, state) = (xavier(&mut rng), random_state(&mut rng));
        let heads = network.forward(&state).heads;
        let (softmax, value) = forward(&reals(&network), &state);
        let ours = Softmax::of(&heads.logits).explored(Fixed::ZERO).map(real);
        assert!(largest_gap(&ours, &softmax) < 1e-4, "seed {seed}");
        assert!((real(heads.value) - value).abs() < 1e-4, "seed {seed}");
    }
}

#[test]
fn the_start_has_xaviers_range_and_spread() {
    let parameters = reals(&xavier(&mut Rng::new(1)));
    let (hidden, heads) = parameters.split_at(HIDDEN * (INPUTS + 1));
    let policy = &heads[..ACTIONS * (HIDDEN + 1)];
    for (rows, inputs, outputs) in [(hidden, INPUTS, HIDDEN), (policy, HIDDEN, ACTIONS)] {
        let weights: Vec<f64> =
            rows.chunks(inputs + 1).flat_map(|r| &r[..inputs]).copied().collect();
        let variance = weights.iter().map(|w| w * w).sum::<f64>() / weights.len() as f64;
        let fans = (inputs + outputs) as f64;
        assert!(weights.iter().all(|w| w.abs() <= libm::sqrt(6.0 / fans)));
        assert!((variance * fans / 2.0 - 1.0).abs() < 0.2, "variance {variance}");
    }
}

#[test]
fn the_gradient_matches_finite_differences_on_both_sides_of_the_clip() {
    let cases = [(5, 3), (10, 3), (15, 3), (5, -3), (10, -3), (15, -3)];
    for (seed, (ratio_tenths, advantage_halves)) in cases.into_iter().enumerate() {
        for settings in [Settings::PAPER, Settings::PPO] {
            let mut rng = Rng::new(seed as u64);
            let (network, state) = (xavier(&mut rng), random_state(&mut rng));
            let seen = network.forward(&state);
            let now = Softmax::of(&seen.heads.logits).explored(settings.exploration)[seed];
            let probability = now / Fixed::ratio(ratio_tenths, 10);
            let (advantage, value) = (Fixed::ratio(advantage_halves, 2), Fixed::ratio(1, 4));
            let step = Transition { state, action: seed as u8, probability, value, reward: value };

            let mut ours = Layers::ZERO;
            let slopes = loss::slopes(&seen.heads, &step, advantage, &settings);
            network.backward(&state, &seen, &slopes, &mut ours);

            let sample = Sample {
                state,
                action: seed,
                old_probability: real(probability),
                advantage: real(advantage),
                target: real(value + advantage),
            };
            let gap = largest_gap(&reals(&ours), &gradient(&reals(&network), &[sample], &settings));
            assert!(gap < 5e-4, "case {seed}: {gap}");
        }
    }
}

#[test]
fn a_whole_update_matches_floats() {
    let long_horizon = Settings { window: 6, epochs: 2, ..Settings::PAPER };
    for (seed, settings) in [(1, Settings::PAPER), (2, Settings::PPO), (3, long_horizon)] {
        let mut rng = Rng::new(seed);
        let mut trainer = Trainer::new(settings, seed).unwrap();
        let (mut floats, mut learner) = (Layers::<f32>::ZERO, Learner::BLANK);
        learner.start(&mut floats, settings, seed).unwrap();
        let before = reals(&trainer.weights().layers);
        let states: Vec<_> = (0..=settings.window).map(|_| random_state(&mut rng)).collect();
        let mut steps = Vec::new();
        for pair in states.windows(2) {
            let reward = rng.below(Fixed::ratio(4, 1)) - Fixed::ONE;
            let action = trainer.act(&pair[0]);
            steps.push((action, real(reward)));
            assert_eq!(learner.act(&floats, &pair[0]), action);
            learner.learn(&mut floats, reward, &pair[1]);
            trainer.learn(reward, &pair[1]);
        }
        let mut expected = before.clone();
        update(&mut expected, &states, &steps, &settings);
        let gap = largest_gap(&reals(&trainer.weights().layers), &expected);
        let moved = largest_gap(&before, &expected);
        assert!(gap < moved / 50.0, "seed {seed}: off by {gap} in a move of {moved}");
        let gap = largest_gap(&floats.parameters().map(f64::from).collect::<Vec<_>>(), &expected);
        assert!(gap < moved / 1000.0, "seed {seed}: f32 is off by {gap} in a move of {moved}");
    }
}
