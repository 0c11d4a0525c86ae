//! Edits that change an input's numbers and leave its structure alone.
//!
//! The hunt starts from an input that already reaches a mutant, and what it lacks is numbers for
//! which the mutant behaves differently. For example, `a * b` and `a + b` agree on `2 2`, but not
//! on `2 3`. Removing or inserting parts would more likely make the input miss the mutant.

use crate::model::field::Field;
use crate::model::run::{Token, Want};
use crate::model::value::{Number, Scalar};
use crate::search::strategies::draft::Draft;
use crate::search::strategies::fuzz;
use crate::sys::rng::Rng;

const MAX_NUMBERS: usize = 512;

/// Makes up to four changes to the draft's numbers. A draft with no number is fuzzed instead.
pub fn edit(draft: &mut Draft) {
    for _ in 0..=draft.rng.small(4) {
        let numbers = numbers(draft);
        let first = draft.rng.pick(&numbers);
        let second = draft.rng.pick(&numbers);
        let (Some(&(field, old)), Some(&(second_field, second_old))) = (first, second) else {
            return fuzz::edit(draft);
        };
        let new = other_number(draft, old, &numbers);
        let input = &mut draft.input;
        match draft.rng.below(8) {
            // The subject may require fields that are equal to stay equal.
            0 => {
                for field in fields_holding(old, &numbers) {
                    field.set(input, new);
                }
            }
            // It may also require two fields to stay the same distance apart.
            1 => {
                let shift = Number::Int(new.int().saturating_sub(old.int()));
                second_field.set(input, second_old.plus(shift));
                field.set(input, new);
            }
            2 => {
                field.set(input, second_old);
                second_field.set(input, old);
            }
            3 => {
                let donor = draft.corpus.pick(&mut draft.rng);
                field.set(input, field.get(&donor.input).unwrap_or(new));
            }
            _ => field.set(input, new),
        }
    }
}

/// Sets one or two fields to a constant or to a neighbour of it. A mutant that changes a threshold
/// by one only shows for a number right at that threshold.
pub fn set_near_constant(draft: &mut Draft, constant: Number) {
    let numbers = numbers(draft);
    for _ in 0..=draft.rng.small(2) {
        let offset = Number::Int(draft.rng.one_of([0, 0, 1, -1]));
        if let Some((field, _)) = draft.rng.pick(&numbers) {
            field.set(&mut draft.input, constant.plus(offset));
        }
    }
}

/// The draft's values and numerals, with the number that each holds.
pub fn numbers(draft: &Draft) -> Vec<(Field, Number)> {
    Field::numbers(&draft.input).take(MAX_NUMBERS).collect()
}

pub fn fields_holding(wanted: Number, numbers: &[(Field, Number)]) -> impl Iterator<Item = Field> {
    numbers.iter().filter(move |(_, number)| *number == wanted).map(|(field, _)| *field)
}

/// Picks a new number for a field that holds `old`. It is made from `old`, the input's other
/// `numbers` and the source's constants, as the boundary of a condition such as `a + b <= 5` is.
pub fn other_number(draft: &mut Draft, old: Number, numbers: &[(Field, Number)]) -> Number {
    // A numeral such as `3` may have been read as a real, and could then take a fraction.
    let is_real = matches!(old, Number::Real(_)) || draft.rng.one_in(4) && reads_reals(draft);
    let rng = &mut draft.rng;
    let dictionary = &draft.hints.dictionary;
    let first = rng.pick(numbers).map_or(old, |(_, number)| *number);
    let second = rng.pick(numbers).map_or(old, |(_, number)| *number);
    let offset = Number::Int(rng.one_of([0, 1, -1]));
    match rng.below(12) {
        0 => old.plus(Number::Int(rng.sign())),
        1 | 2 => old.plus(Number::Int(rng.sign() * (1 + rng.small(4096) as i128))),
        3 => first.plus(offset),
        4 => first.plus(times(rng.sign(), second)).plus(offset),
        5 | 6 => dictionary.constant(rng).plus(offset),
        7 => old.plus(times(rng.sign(), dictionary.constant(rng))),
        8 => scaled(old, is_real, rng),
        // This lies in 0 to 2, 0 to 20 or -2 to 0, and has at most three decimals.
        9 if is_real => Number::Real(rng.below(2001) as f64 / rng.one_of([1000.0, 100.0, -1000.0])),
        9 => Number::Int(dictionary.constant(rng).int().saturating_mul(1 + rng.small(64) as i128)),
        _ => dictionary.number(if is_real { Scalar::Double } else { Scalar::INT }, rng),
    }
}

fn reads_reals(draft: &Draft) -> bool {
    draft.parent.reads.iter().any(|read| match &read.want {
        Want::Value(scalar) => scalar.is_real(),
        Want::Format(tokens) => tokens.contains(&Token::Real),
        _ => false,
    })
}

/// Multiplies a number by a sign, which is 1 or -1.
fn times(sign: i128, number: Number) -> Number {
    match number {
        _ if sign > 0 => number,
        Number::Int(int) => Number::Int(-int),
        Number::Real(real) => Number::Real(-real),
    }
}

fn scaled(number: Number, is_real: bool, rng: &mut Rng) -> Number {
    let product = number.real() * rng.one_of([-1.0, 0.5, 2.0, 0.1, 10.0, 0.75, 1.5]);
    if is_real { Number::Real(product) } else { Number::Int(product as i128) }
}
