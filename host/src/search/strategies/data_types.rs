//! Data types: their limits, the edges of conversions, NaN and infinities, and odd spellings.

use super::draft::Draft;
use crate::model::field::Field;
use crate::model::value::{Number, Scalar};
use crate::sys::rng::Rng;

const REALS: [f64; 12] = [
    f64::NAN,
    f64::INFINITY,
    0.0,
    0.5,
    f64::MAX,
    f64::MIN_POSITIVE,
    f64::EPSILON,
    5e-324,
    f32::MAX as f64,
    f32::MIN_POSITIVE as f64,
    // The first integers that a float and an int cannot hold.
    16_777_217.0,
    2_147_483_648.0,
];

pub fn edit(draft: &mut Draft) {
    let field = draft.field();
    match (field, field.get(&draft.input)) {
        (Field::Numeral(..), Some(number)) if draft.rng.one_in(2) => {
            field.spell(&mut draft.input, odd_spelling(number, &mut draft.rng).as_bytes());
        }
        _ => (0..=draft.rng.small(3)).for_each(|_| {
            draft.change_field(|scalar, old, draft| extreme(scalar, old, &mut draft.rng))
        }),
    }
    draft.pad();
}

fn extreme(scalar: Scalar, old: Number, rng: &mut Rng) -> Number {
    if scalar.is_real() {
        return Number::Real(rng.one_of(REALS) * rng.sign() as f64);
    }
    // The limits of a narrower type too, where a conversion would wrap.
    let bytes = rng.one_of([1, 2, 4, 8, 8]).min(scalar.bytes());
    let (least, greatest) = Scalar::Int { bytes, signed: rng.one_in(2) }.range();
    let same_when_narrowed = old.int() + (greatest - least + 1);
    Number::Int(rng.one_of([
        least,
        greatest,
        least - 1,
        greatest + 1,
        least + 1,
        greatest - 1,
        same_when_narrowed,
    ]))
}

fn odd_spelling(number: Number, rng: &mut Rng) -> String {
    let (int, real) = (number.int(), number.real());
    match rng.below(12) {
        0 => format!("+{number}"),
        1 => format!("00{number}"),
        2 => format!("{int:#x}"),
        3 => format!("0{int:o}"),
        4 => format!("{real:e}"),
        5 => format!("{int}.5"),
        6 => format!(" {number} "),
        7 => format!("{number}{}", "9".repeat(25)),
        _ => rng
            .one_of(["-0", "nan", "inf", "-inf", "1e999", "1e-999", ".5", "1.", "0x", "1e"])
            .into(),
    }
}
