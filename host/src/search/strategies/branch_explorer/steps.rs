//! The arithmetic of the branch explorer: edits that use slopes to give a comparison a wanted gap.

use std::cmp::Reverse;

use super::baseline::{Influence, Probe};
use crate::model::field::Field;
use crate::model::input::Input;
use crate::model::run::Operands;
use crate::model::value::Number;
use crate::search::strategies::operands::{Substitution, gap, step_from};
use crate::sys::rng::Rng;

const MAX_JITTER: usize = 16;

/// An edited input to try.
pub struct Move {
    pub input: Input,
    pub changed: Vec<Field>,
    /// Set if the edit added a known amount to one field, so that its run measures the slope anew.
    pub probe: Option<Probe>,
}

impl From<Substitution> for Move {
    fn from(Substitution { input, field }: Substitution) -> Self {
        Self { input, changed: vec![field], probe: None }
    }
}

/// Adds `amount` to a field. Returns `None` if that leaves the field as it was.
fn add_to_field(input: &Input, field: Field, amount: Number) -> Option<Move> {
    let old = field.get(input)?;
    let mut input = input.clone();
    field.set(&mut input, old.plus(amount));
    // The field's type may have wrapped or rounded the sum, so the real change is read back.
    let delta = field.get(&input)?.real() - old.real();
    if delta == 0.0 {
        return None;
    }
    Some(Move { input, changed: vec![field], probe: Some(Probe { field, delta }) })
}

/// Takes a step of Newton's method: changes one field by as much as would give the wanted gap if
/// the slope were constant. A step that falls between two integers is rounded either way at random.
pub fn newton(
    input: &Input,
    operands: &Operands,
    wanted_gap: i128,
    influence: Influence,
    rng: &mut Rng,
) -> Option<Move> {
    let amount = match gap(operands)? {
        // Integer arithmetic stays exact for 64-bit operands, which an `f64` would round.
        Number::Int(gap) if influence.slope.fract() == 0.0 => {
            Number::Int(integer_step(wanted_gap - gap, influence.slope as i128, rng)?)
        }
        gap => real_step(input, gap, wanted_gap, influence, rng),
    };
    add_to_field(input, influence.field, amount)
}

fn integer_step(gap_change: i128, slope: i128, rng: &mut Rng) -> Option<i128> {
    let is_exact = gap_change.checked_rem(slope)? == 0;
    let step = gap_change.div_euclid(slope);
    Some(if !is_exact && rng.one_in(2) { step + slope.signum() } else { step })
}

fn real_step(
    input: &Input,
    gap: Number,
    wanted_gap: i128,
    Influence { field, slope }: Influence,
    rng: &mut Rng,
) -> Number {
    // Between reals, only the sign of the wanted gap matters. A gap of 1 could overshoot a range.
    let compares_reals = matches!(gap, Number::Real(_));
    let wanted_gap =
        if compares_reals { step_from(0.0, wanted_gap.signum(), rng) } else { wanted_gap as f64 };
    let step = (wanted_gap - gap.real()) / slope;
    // A numeral has no type. If it ends up in a comparison of reals, it was probably read as one.
    let takes_fraction = field.scalar(input).is_real()
        || matches!(field, Field::Numeral(..)) && compares_reals && !rng.one_in(3);
    if takes_fraction {
        return Number::Real(step);
    }
    let rounded = if rng.one_in(2) { step.floor() } else { step.ceil() };
    Number::Int(Number::Real(rounded).int())
}

/// Takes a short random step. That gets the search out of a point where the solution for any one
/// field lies between two integers, as it does for `3 * x + 5 * y == 1` at the origin.
pub fn jitter(input: &Input, field: Field, rng: &mut Rng) -> Option<Move> {
    let amount = rng.sign() * (1 + rng.small(MAX_JITTER) as i128);
    add_to_field(input, field, Number::Int(amount))
}

/// A field's part in a gap that is a weighted sum of fields.
struct Term {
    field: Field,
    slope: i128,
    current: i128,
}

/// Solves for several fields at once, where no single one has the range to close an integer gap.
///
/// The steepest field takes as much of the total as it can hold, then the next, and so on. For
/// `256 * high + low == 1000`, that gives `high` 3 and `low` 232. It also fills the terms of a sum.
pub fn spread(
    input: &Input,
    operands: &Operands,
    wanted_gap: i128,
    influences: &[Influence],
) -> Option<Move> {
    let &Operands::Ints { bytes, .. } = operands else { return None };
    let mut terms = integer_terms(input, influences);
    if terms.len() < 2 {
        return None;
    }
    // Fields that pull against the steepest one keep their numbers.
    let sign = terms[0].slope.signum();
    terms.retain(|term| term.slope.signum() == sign);

    // The fields are worked out from zero, so a carry between bytes needs no special case. They
    // must therefore make up what they contribute now, as well as the change in the gap.
    let mut total = wanted_gap - gap(operands)?.int();
    for term in &terms {
        total = total.checked_add(term.slope.checked_mul(term.current)?)?;
    }
    let mut remaining = (total * sign).rem_euclid(1 << (8 * bytes));
    let mut input = input.clone();
    for Term { field, slope, .. } in &terms {
        let (_, max) = field.scalar(&input).range();
        let share = (remaining / slope.abs()).min(max);
        field.set(&mut input, Number::Int(share));
        remaining -= share * slope.abs();
    }
    Some(Move { input, changed: terms.iter().map(|term| term.field).collect(), probe: None })
}

/// The influences whose slope is at least 1 in size, steepest first.
fn integer_terms(input: &Input, influences: &[Influence]) -> Vec<Term> {
    let mut terms = Vec::new();
    for &Influence { field, slope } in influences {
        let slope = slope as i128;
        if slope != 0
            && let Some(number) = field.get(input)
        {
            terms.push(Term { field, slope, current: number.int() });
        }
    }
    terms.sort_by_key(|term| Reverse(term.slope.abs()));
    terms
}
