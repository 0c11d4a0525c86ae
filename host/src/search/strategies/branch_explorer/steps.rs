//! Steps along known slopes that bring a comparison's gap to an aim.

use super::study::{Mover, Nudge};
use crate::model::field::Field;
use crate::model::input::Input;
use crate::model::run::Operands;
use crate::model::value::Number;
use crate::search::strategies::operands::{beside, gap};
use crate::sys::rng::Rng;

/// An edited input. `nudge` is set when only that changed, so that its run measures a secant.
pub struct Move {
    pub input: Input,
    pub changed: Vec<Field>,
    pub nudge: Option<Nudge>,
}

fn moved(input: &Input, field: Field, by: Number) -> Option<Move> {
    let (mut input, old) = (input.clone(), field.get(input)?);
    field.set(&mut input, old.plus(by));
    let by = field.get(&input)?.real() - old.real();
    (by != 0.0).then(|| Move { input, changed: vec![field], nudge: Some(Nudge { field, by }) })
}

/// Newton's step along one mover. A step that falls between two integers is rounded at random.
pub fn newton(
    input: &Input,
    operands: &Operands,
    aim: i128,
    mover: Mover,
    rng: &mut Rng,
) -> Option<Move> {
    let by = match gap(operands)? {
        Number::Int(gap) if mover.slope.fract() == 0.0 => {
            let (needed, slope) = (aim - gap, mover.slope as i128);
            let exact = needed.checked_rem(slope)? == 0;
            Number::Int(
                needed.div_euclid(slope) + if !exact && rng.one_in(2) { slope.signum() } else { 0 },
            )
        }
        gap => {
            let aim = if matches!(gap, Number::Real(_)) {
                beside(0.0, aim.signum(), rng)
            } else {
                aim as f64
            };
            let by = (aim - gap.real()) / mover.slope;
            let holds_reals = mover.field.scalar(input).is_real()
                || matches!((mover.field, gap), (Field::Numeral(..), Number::Real(_)))
                    && !rng.one_in(3);
            if holds_reals {
                Number::Real(by)
            } else {
                Number::Int(Number::Real(if rng.one_in(2) { by.floor() } else { by.ceil() }).int())
            }
        }
    };
    moved(input, mover.field, by)
}

/// A short step at random, out of a spot where Newton's step is stuck between two integers.
pub fn jitter(input: &Input, mover: Mover, rng: &mut Rng) -> Option<Move> {
    moved(input, mover.field, Number::Int(rng.sign() * (1 + rng.small(16) as i128)))
}

/// Shares the gap among all movers, the steepest first, each within its range.
/// This sets the bytes of a wider number, and the terms of a sum that no single one can reach.
pub fn spread(input: &Input, operands: &Operands, aim: i128, movers: &[Mover]) -> Option<Move> {
    let (Some(Number::Int(gap)), &Operands::Ints { bytes, .. }) = (gap(operands), operands) else {
        return None;
    };
    let term =
        |mover: &Mover| Some((mover.field, mover.slope as i128, mover.field.get(input)?.int()));
    let mut terms: Vec<_> =
        movers.iter().filter_map(term).filter(|&(_, slope, _)| slope != 0).collect();
    terms.sort_by_key(|&(_, slope, _)| std::cmp::Reverse(slope.abs()));
    let sign = terms.get(1).and(terms.first())?.1.signum();
    terms.retain(|&(_, slope, _)| slope.signum() == sign);

    // Start each from zero, so that a carry from one byte to the next needs no special case.
    let total = terms.iter().try_fold(aim - gap, |total, &(_, slope, now)| {
        total.checked_add(slope.checked_mul(now)?)
    })?;
    let mut left = (total * sign).rem_euclid(1 << (8 * bytes));
    let mut input = input.clone();
    for &(field, slope, _) in &terms {
        let share = (left / slope.abs()).min(field.scalar(&input).range().1);
        field.set(&mut input, Number::Int(share));
        left -= share * slope.abs();
    }
    Some(Move { input, changed: terms.iter().map(|term| term.0).collect(), nudge: None })
}
