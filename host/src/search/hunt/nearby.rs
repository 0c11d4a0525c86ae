//! Small moves among an input's numbers, which leave its form alone.

use crate::model::field::Field;
use crate::model::run::{Token, Want};
use crate::model::value::{Number, Scalar};
use crate::search::strategies::draft::Draft;

pub fn numbers(draft: &Draft) -> Vec<(Field, Number)> {
    const MOST: usize = 512;
    Field::numbers(&draft.input).take(MOST).collect()
}

fn reads_reals(draft: &Draft) -> bool {
    draft.parent.reads.iter().any(|read| match &read.want {
        Want::Value(scalar) => scalar.is_real(),
        Want::Format(tokens) => tokens.contains(&Token::Real),
        _ => false,
    })
}

/// Another number for a field that holds `old`, beside the others in `all`.
pub fn other_number(draft: &mut Draft, old: Number, all: &[(Field, Number)]) -> Number {
    let is_real = matches!(old, Number::Real(_)) || draft.rng.one_in(4) && reads_reals(draft);
    let (rng, dictionary) = (&mut draft.rng, &draft.hints.dictionary);
    let [one, other] = [(); 2].map(|()| rng.pick(all).map_or(old, |(_, number)| *number));
    let scaled = |factor: f64| {
        if is_real {
            Number::Real(old.real() * factor)
        } else {
            Number::Int((old.real() * factor) as i128)
        }
    };
    let (step, minus) = (Number::Int(rng.one_of([0, 1, -1])), |number: Number| match number {
        Number::Int(int) => Number::Int(-int),
        Number::Real(real) => Number::Real(-real),
    });
    match rng.below(12) {
        0 => old.plus(Number::Int(rng.sign())),
        1 | 2 => old.plus(Number::Int(rng.sign() * (1 + rng.small(4096) as i128))),
        3 => one.plus(step),
        4 => one.plus(if rng.one_in(2) { other } else { minus(other) }).plus(step),
        5 | 6 => dictionary.constant(rng).plus(step),
        7 => old.plus(if rng.one_in(2) {
            dictionary.constant(rng)
        } else {
            minus(dictionary.constant(rng))
        }),
        8 => scaled(rng.one_of([-1.0, 0.5, 2.0, 0.1, 10.0, 0.75, 1.5])),
        9 if is_real => Number::Real(rng.below(2001) as f64 / rng.one_of([1000.0, 100.0, -1000.0])),
        9 => Number::Int(dictionary.constant(rng).int().saturating_mul(1 + rng.small(64) as i128)),
        _ => dictionary.number(if is_real { Scalar::Double } else { Scalar::INT }, rng),
    }
}

/// A constant that is off by one shows only where a number meets it.
pub fn put_beside(draft: &mut Draft, constant: Number) {
    let (all, step) = (numbers(draft), Number::Int(draft.rng.one_of([0, 0, 1, -1])));
    for _ in 0..=draft.rng.small(2) {
        draft
            .rng
            .pick(&all)
            .into_iter()
            .for_each(|(field, _)| field.set(&mut draft.input, constant.plus(step)));
    }
}

pub fn edit(draft: &mut Draft) {
    for _ in 0..=draft.rng.small(4) {
        let all = numbers(draft);
        let [Some(&(field, old)), Some(&(other_field, other))] =
            [(); 2].map(|()| draft.rng.pick(&all))
        else {
            return super::fuzz::edit(draft);
        };
        let new = other_number(draft, old, &all);
        match draft.rng.below(8) {
            // Numbers that are equal, or a fixed distance apart, are often required to be.
            0 => all
                .iter()
                .filter(|(_, number)| *number == old)
                .for_each(|(field, _)| field.set(&mut draft.input, new)),
            1 => {
                other_field.set(
                    &mut draft.input,
                    other.plus(Number::Int(new.int().saturating_sub(old.int()))),
                );
                field.set(&mut draft.input, new);
            }
            2 => {
                field.set(&mut draft.input, other);
                other_field.set(&mut draft.input, old);
            }
            3 => {
                let borrowed = field.get(&draft.corpus.pick(&mut draft.rng).input);
                field.set(&mut draft.input, borrowed.unwrap_or(new));
            }
            _ => field.set(&mut draft.input, new),
        }
    }
}
