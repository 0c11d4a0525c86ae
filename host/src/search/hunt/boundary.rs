//! Finds inputs on both sides of a boundary, by halving the way between two that take different paths.
//!
//! That needs no knowledge of the condition, so it serves `a + b <= 5` as well as `a <= 5`.

use super::{Proposal, nearby};
use crate::exec::Request;
use crate::exec::budget::Step;
use crate::model::field::Field;
use crate::model::input::Input;
use crate::model::value::Number;
use crate::mutation::runner::MutantRunner;
use crate::search::evaluator::Evaluator;
use crate::search::strategies::draft::Draft;

/// Enough for any two integers, or for reals of like size.
const MOST_STEPS: usize = 64;

/// A line through the inputs, along which some fields move together.
pub struct Crossing {
    input: Input,
    fields: Vec<Field>,
    ends: [Number; 2],
    paths: [u32; 2],
    target: Option<usize>,
}

impl Crossing {
    pub fn from(mut draft: Draft, target: Option<usize>) -> Option<Self> {
        if draft.rng.one_in(3) {
            nearby::edit(&mut draft);
        }
        let all = nearby::numbers(&draft);
        let &(field, old) = draft.rng.pick(&all)?;
        let equal = all.iter().filter(|(_, number)| *number == old).map(|(field, _)| *field);
        let fields = if draft.rng.one_in(4) { equal.collect() } else { vec![field] };
        let ends = [old, nearby::other_number(&mut draft, old, &all)];
        Some(Self { input: draft.input, fields, ends, paths: [0; 2], target })
    }

    fn at(&self, number: Number) -> Input {
        let mut input = self.input.clone();
        self.fields.iter().for_each(|field| field.set(&mut input, number));
        input.make_runnable();
        input
    }

    /// `None` once the ends are neighbours.
    fn middle(&self) -> Option<Number> {
        let middle = match self.ends {
            [Number::Int(one), Number::Int(other)] => Number::Int(one.midpoint(other)),
            [one, other] => Number::Real(plainest_between(one.real(), other.real())),
        };
        let is_new = |end: &Number| {
            *end != middle && (matches!(middle, Number::Int(_)) || end.real() != middle.real())
        };
        (middle.real().is_finite() && self.ends.iter().all(is_new)).then_some(middle)
    }
}

/// A number with few digits near the middle, so that a round boundary is met exactly and early.
fn plainest_between(one: f64, other: f64) -> f64 {
    let (middle, reach) = (one.midpoint(other), (one - other).abs() / 4.0);
    let rounded = (0..17).filter_map(|digits| format!("{middle:.digits$e}").parse().ok());
    let zero = (one.min(other) < 0.0 && one.max(other) > 0.0).then_some(0.0);
    zero.or(rounded.into_iter().find(|plain: &f64| (plain - middle).abs() <= reach))
        .unwrap_or(middle)
}

pub fn close_in(
    mut crossings: Vec<Crossing>,
    runner: &mut MutantRunner,
    evaluator: &mut Evaluator,
) -> Step<Vec<Proposal>> {
    let mut paths_of = |inputs: Vec<Input>| -> Step<Vec<u32>> {
        let runs = runner.run(&inputs, Request::plain(evaluator.limits), &mut evaluator.budget)?;
        Ok(runs.iter().map(|run| run.path.hash).collect())
    };
    let ends = paths_of(
        crossings.iter().flat_map(|crossing| crossing.ends.map(|end| crossing.at(end))).collect(),
    )?;
    crossings
        .iter_mut()
        .zip(ends.as_chunks().0)
        .for_each(|(crossing, paths)| crossing.paths = *paths);
    crossings.retain(|crossing| crossing.paths[0] != crossing.paths[1]);

    for _ in 0..MOST_STEPS {
        let mut open: Vec<_> = crossings
            .iter_mut()
            .filter_map(|crossing| Some((crossing.middle()?, crossing)))
            .collect();
        let paths = paths_of(open.iter().map(|(middle, crossing)| crossing.at(*middle)).collect())?;
        for ((middle, crossing), path) in open.iter_mut().zip(paths) {
            let side = usize::from(path != crossing.paths[0]);
            (crossing.ends[side], crossing.paths[side]) = (*middle, path);
        }
    }
    let sides = |crossing: &Crossing| {
        [0, 1].map(|side| Proposal {
            input: crossing.at(crossing.ends[side]),
            target: crossing.target,
            across: crossing.paths[1 - side],
        })
    };
    Ok(crossings.iter().flat_map(sides).collect())
}

#[test]
fn halving_meets_a_round_boundary_exactly() {
    for boundary in [8.0, 0.0, 0.25, -1.0] {
        let (mut below, mut above) = (-3.7, 123.456);
        for _ in 0..MOST_STEPS {
            let middle = plainest_between(below, above);
            *(if middle < boundary { &mut below } else { &mut above }) = middle;
        }
        assert_eq!(above, boundary);
    }
}
