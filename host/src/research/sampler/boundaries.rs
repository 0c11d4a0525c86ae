//! The `mlbva` method: learns where the boundaries between paths are, and samples near them.
//!
//! A classifier is trained to say whether two close inputs take different paths. Such a pair is
//! described by its middle, and by the offset from there to one of its ends.

use super::classifier::Classifier;
use super::domain::Space;
use super::points::{any_point, uniform};
use crate::exec::budget::Step;
use crate::search::evaluator::Evaluator;
use crate::sys::rng::Rng;

/// The size of the study's training sets.
const TRAINING_PAIRS: usize = 10_000;
/// The most that the two inputs of a pair differ in a coordinate, whose range is 2 wide.
const PAIR_DISTANCE: f32 = 0.2;
/// The number of pairs around a point that the classifier is asked about.
const PAIRS_PER_POINT: usize = 4;
const CHAIN_STEPS: usize = 300;
const LONGEST_STEP: f32 = 0.3;
/// The classifier's chance is raised to this power, so that the chain stays near the boundaries.
const SHARPNESS: i32 = 6;

pub fn learn(space: &Space, evaluator: &mut Evaluator, rng: &mut Rng) -> Step<Classifier> {
    let mut inputs = Vec::new();
    let mut pairs = Vec::new();
    for _ in 0..TRAINING_PAIRS {
        let middle = any_point(space.dimensions(), rng);
        let offset = any_offset(space.dimensions(), PAIR_DISTANCE, rng);
        for sign in [-1.0, 1.0] {
            let end: Vec<_> =
                middle.iter().zip(&offset).map(|(at, step)| at + sign * step).collect();
            inputs.push(space.input_at(&end));
        }
        pairs.push(features(&middle, &offset));
    }
    let paths = evaluator.paths(&mut inputs)?;
    let labels = paths.chunks_exact(2).map(|pair| pair[0] != pair[1]);
    Ok(Classifier::train(pairs.into_iter().zip(labels).collect(), rng))
}

/// Runs a Metropolis chain from `point`, whose density is the chance of a boundary close by. Each
/// sample gets a chain of its own, so that the samples spread over all boundaries.
pub fn move_towards_one(classifier: &Classifier, mut point: Vec<f32>, rng: &mut Rng) -> Vec<f32> {
    let offsets: Vec<_> =
        (0..PAIRS_PER_POINT).map(|_| any_offset(point.len(), PAIR_DISTANCE / 2.0, rng)).collect();
    let density = |point: &[f32]| {
        let chance: f32 =
            offsets.iter().map(|offset| classifier.chance(&features(point, offset))).sum();
        // `powi` may round differently from one machine to another, and multiplying does not.
        (0..SHARPNESS).fold(1.0, |power, _| power * f64::from(chance.max(f32::EPSILON)))
    };
    let mut current_density = density(&point);
    for _ in 0..CHAIN_STEPS {
        let next: Vec<_> =
            point.iter().map(|at| at + LONGEST_STEP * uniform(rng) * uniform(rng).abs()).collect();
        let is_inside = next.iter().all(|at| at.abs() <= 1.0);
        let next_density = if is_inside { density(&next) } else { 0.0 };
        if f64::from(uniform(rng).abs()) * current_density < next_density {
            point = next;
            current_density = next_density;
        }
    }
    point
}

/// The length of each step is a feature too, because a small network learns `abs` poorly.
fn features(middle: &[f32], offset: &[f32]) -> Vec<f32> {
    let steps = offset.iter().flat_map(|step| [step / PAIR_DISTANCE, step.abs() / PAIR_DISTANCE]);
    middle.iter().copied().chain(steps).collect()
}

fn any_offset(dimensions: usize, distance: f32, rng: &mut Rng) -> Vec<f32> {
    any_point(dimensions, rng).iter().map(|step| step * distance / 2.0).collect()
}
