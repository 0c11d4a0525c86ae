//! The boundary-value study's baselines, which draw the numbers of one well-formed input from a domain.

mod classifier;
mod domain;

use self::classifier::Classifier;
pub use self::domain::Range;
use self::domain::Space;
use crate::exec::budget::{Halt, Step};
use crate::model::field::Field;
use crate::model::input::Input;
use crate::model::method::Method;
use crate::search::evaluator::Evaluator;
use crate::search::strategies::draft::InputHints;
use crate::search::strategies::opening;
use crate::sys::error::bad_input;
use crate::sys::rng::Rng;

/// The study's size of a training set.
const TRAINING_PAIRS: usize = 10_000;
/// How far apart the inputs of a pair lie at most, where a range is 2 wide.
const REACH: f32 = 0.2;
const BURN_IN: usize = 300;
const STRIDE: f32 = 0.3;
/// Raises the classifier's chance to this power, so that the chain stays near the boundaries.
const SHARPNESS: i32 = 6;
/// A small domain may have fewer different inputs than are asked for.
const TRIES_FOR_EACH: usize = 20;

pub struct Sampler {
    pub method: Method,
    pub count: usize,
    pub ranges: Vec<Range>,
    /// Each unique input that was run, in order.
    pub drawn: Vec<Input>,
}

fn uniform(rng: &mut Rng) -> f32 {
    (rng.bits() >> 40) as f32 / (1 << 23) as f32 - 1.0
}

fn any_point(dimensions: usize, rng: &mut Rng) -> Vec<f32> {
    (0..dimensions).map(|_| uniform(rng)).collect()
}

impl Sampler {
    pub fn episode(&mut self, evaluator: &mut Evaluator, hints: &InputHints, mut rng: Rng) -> Step {
        opening::open(evaluator, hints, &rng)?;
        let entries = evaluator.corpus.entries.iter().rev();
        let form = entries.max_by_key(|entry| (Field::numbers(&entry.input).count(), entry.steps));
        let Some(space) = form.and_then(|form| Space::of(form, &self.ranges)) else {
            return Err(Halt::Failed(bad_input!(
                "{} draws numbers, and the program was not seen to read any. Use another --method",
                self.method.name()
            )));
        };
        let classifier = (self.method == Method::Mlbva)
            .then(|| learn(&space, evaluator, &mut rng))
            .transpose()?;
        for _ in 0..self.count * TRIES_FOR_EACH {
            let start = any_point(space.dimensions(), &mut rng);
            let mut input = [space.input_at(&match &classifier {
                Some(classifier) => walk(classifier, start, &mut rng),
                None => start,
            })];
            if !self.drawn.contains(&input[0]) {
                evaluator.explore(&mut input, &[])?;
                self.drawn.extend(input);
            }
            if self.drawn.len() == self.count {
                break;
            }
        }
        Ok(())
    }
}

/// A pair as its middle and the way from there to one end. The length of that is a feature of its own.
fn features(middle: &[f32], way: &[f32]) -> Vec<f32> {
    let ways = way.iter().flat_map(|step| [step / REACH, step.abs() / REACH]);
    middle.iter().copied().chain(ways).collect()
}

fn any_way(dimensions: usize, reach: f32, rng: &mut Rng) -> Vec<f32> {
    any_point(dimensions, rng).iter().map(|step| step * reach / 2.0).collect()
}

/// Learns whether two inputs take different paths.
fn learn(space: &Space, evaluator: &mut Evaluator, rng: &mut Rng) -> Step<Classifier> {
    let (mut inputs, mut pairs) = (Vec::new(), Vec::new());
    for _ in 0..TRAINING_PAIRS {
        let (middle, way) =
            (any_point(space.dimensions(), rng), any_way(space.dimensions(), REACH, rng));
        for sign in [-1.0, 1.0] {
            inputs.push(space.input_at(
                &middle.iter().zip(&way).map(|(at, step)| at + sign * step).collect::<Vec<_>>(),
            ));
        }
        pairs.push(features(&middle, &way));
    }
    let paths = evaluator.paths(&mut inputs)?;
    let labels = paths.as_chunks().0.iter().map(|[one, other]| one != other);
    Ok(Classifier::train(pairs.into_iter().zip(labels).collect(), rng))
}

/// A Metropolis chain whose density is the chance of a boundary close by. Each sample has a chain of its own,
/// so that the samples spread over all boundaries.
fn walk(classifier: &Classifier, mut point: Vec<f32>, rng: &mut Rng) -> Vec<f32> {
    let ways: Vec<_> = (0..4).map(|_| any_way(point.len(), REACH / 2.0, rng)).collect();
    let density = |point: &[f32]| {
        let chance: f32 = ways.iter().map(|way| classifier.chance(&features(point, way))).sum();
        (0..SHARPNESS).fold(1.0, |power, _| power * f64::from(chance.max(f32::EPSILON)))
    };
    let mut here = density(&point);
    for _ in 0..BURN_IN {
        let next: Vec<_> =
            point.iter().map(|at| at + STRIDE * uniform(rng) * uniform(rng).abs()).collect();
        let there = if next.iter().all(|at| at.abs() <= 1.0) { density(&next) } else { 0.0 };
        if f64::from(uniform(rng).abs()) * here < there {
            (point, here) = (next, there);
        }
    }
    point
}
