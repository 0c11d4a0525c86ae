//! Finds pairs of inputs that lie on the two sides of a condition's boundary, by bisection.
//!
//! A mutant that turns `<=` into `<` only differs from the original exactly on the boundary. To get
//! there, take two inputs that differ in one number and take different paths, and keep halving the
//! interval between them. If `a` is 0 in one and 100 in the other, and `b` is 2, then the condition
//! `a + b <= 5` leads to 3 and 4. This needs no knowledge of the condition itself.

use super::nearby;
use super::proposal::Proposal;
use crate::exec::Request;
use crate::exec::budget::Step;
use crate::model::field::Field;
use crate::model::input::Input;
use crate::model::value::Number;
use crate::mutation::runner::MutantRunner;
use crate::search::evaluator::Evaluator;
use crate::search::strategies::draft::Draft;

/// This many halvings are enough for any two integers, and for two reals of similar size.
const MAX_HALVINGS: usize = 64;
/// This many significant digits identify any `f64`.
const MAX_DIGITS: usize = 17;

/// One end of an interval.
#[derive(Clone, Copy)]
struct Endpoint {
    number: Number,
    /// The hash of the path that the subject takes with this number, or 0 until it has run.
    path: u32,
}

/// An interval of numbers for some fields of an input, which may cross a boundary.
pub struct Interval {
    input: Input,
    /// These all get the same number.
    fields: Vec<Field>,
    ends: [Endpoint; 2],
    /// The mutant that the input was chosen for.
    target: Option<usize>,
}

impl Interval {
    /// Picks an interval from one of the draft's numbers to some other number. Returns `None` if
    /// the draft holds no number.
    pub fn pick(mut draft: Draft, target: Option<usize>) -> Option<Self> {
        if draft.rng.one_in(3) {
            nearby::edit(&mut draft);
        }
        let numbers = nearby::numbers(&draft);
        let &(field, old) = draft.rng.pick(&numbers)?;
        // The boundary may lie behind a check that some fields are equal, so those can move
        // together.
        let fields = if draft.rng.one_in(4) {
            nearby::fields_holding(old, &numbers).collect()
        } else {
            vec![field]
        };
        let other = nearby::other_number(&mut draft, old, &numbers);
        let ends = [old, other].map(|number| Endpoint { number, path: 0 });
        Some(Self { input: draft.input, fields, ends, target })
    }

    fn input_with(&self, number: Number) -> Input {
        let mut input = self.input.clone();
        for field in &self.fields {
            field.set(&mut input, number);
        }
        input.make_runnable();
        input
    }

    /// A number between the ends, or `None` once they are neighbours.
    fn middle(&self) -> Option<Number> {
        let middle = match self.ends.map(|end| end.number) {
            [Number::Int(one), Number::Int(other)] => Number::Int(one.midpoint(other)),
            [one, other] => Number::Real(roundest_between(one.real(), other.real())),
        };
        let is_an_end = self.ends.iter().any(|end| match middle {
            Number::Int(_) => end.number == middle,
            Number::Real(real) => end.number.real() == real,
        });
        (middle.real().is_finite() && !is_an_end).then_some(middle)
    }

    /// Moves one end to the middle, such that the two ends still take different paths.
    fn narrow(&mut self, middle: Endpoint) {
        let side = if middle.path == self.ends[0].path { 0 } else { 1 };
        self.ends[side] = middle;
    }

    fn proposals(&self) -> [Proposal; 2] {
        let proposal = |end: Endpoint, opposite: Endpoint| Proposal {
            input: self.input_with(end.number),
            aim: self.target.into(),
            across: opposite.path,
        };
        let [first, second] = self.ends;
        [proposal(first, second), proposal(second, first)]
    }
}

/// The number with the fewest digits in the middle half of an interval, or 0 if the interval spans
/// it. Boundaries are mostly round numbers such as 0.25, which exact halving would only approach.
fn roundest_between(one: f64, other: f64) -> f64 {
    if one.min(other) < 0.0 && one.max(other) > 0.0 {
        return 0.0;
    }
    let middle = one.midpoint(other);
    let tolerance = (one - other).abs() / 4.0;
    (0..MAX_DIGITS)
        .filter_map(|decimals| format!("{middle:.decimals$e}").parse::<f64>().ok())
        .find(|rounded| (rounded - middle).abs() <= tolerance)
        .unwrap_or(middle)
}

/// Bisects all the intervals in lockstep, so that each halving is one batch. Returns the inputs on
/// both sides of each boundary that it found.
pub fn bisect(
    mut crossings: Vec<Interval>,
    runner: &mut MutantRunner,
    evaluator: &mut Evaluator,
) -> Step<Vec<Proposal>> {
    let inputs: Vec<_> = crossings
        .iter()
        .flat_map(|crossing| crossing.ends.map(|end| crossing.input_with(end.number)))
        .collect();
    let paths = path_hashes(&inputs, runner, evaluator)?;
    let ends = crossings.iter_mut().flat_map(|crossing| &mut crossing.ends);
    for (end, path) in ends.zip(paths) {
        end.path = path;
    }
    crossings.retain(|crossing| crossing.ends[0].path != crossing.ends[1].path);

    for _ in 0..MAX_HALVINGS {
        let mut unfinished = Vec::new();
        let mut inputs = Vec::new();
        for crossing in &mut crossings {
            if let Some(middle) = crossing.middle() {
                inputs.push(crossing.input_with(middle));
                unfinished.push((crossing, middle));
            }
        }
        let paths = path_hashes(&inputs, runner, evaluator)?;
        for ((crossing, number), path) in unfinished.into_iter().zip(paths) {
            crossing.narrow(Endpoint { number, path });
        }
    }
    Ok(crossings.iter().flat_map(Interval::proposals).collect())
}

/// Runs the inputs with no mutant switched on.
fn path_hashes(
    inputs: &[Input],
    runner: &mut MutantRunner,
    evaluator: &mut Evaluator,
) -> Step<Vec<u32>> {
    let runs = runner.run(inputs, Request::plain(evaluator.limits), &mut evaluator.budget)?;
    Ok(runs.iter().map(|run| run.path.hash).collect())
}

#[test]
fn halving_meets_a_round_boundary_exactly() {
    for boundary in [8.0, 0.0, 0.25, -1.0] {
        let mut below = -3.7;
        let mut above = 123.456;
        for _ in 0..MAX_HALVINGS {
            let middle = roundest_between(below, above);
            if middle < boundary {
                below = middle;
            } else {
                above = middle;
            }
        }
        assert_eq!(above, boundary);
    }
}
