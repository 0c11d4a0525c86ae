//! Data types (`dts`): tries the limits of each type, special reals, and unusual spellings.
//!
//! An `int` field gets numbers such as 2147483647, -2147483648 and 256, and a `double` gets NaN or
//! infinity. The numeral `12` may be respelled as `+12`, `0xc` or `1.2e1`. Overflow guards, range
//! checks and the corners of a number parser are only reached by such inputs, and their thresholds
//! often do not appear as constants in the source.

use super::draft::Draft;
use crate::model::field::Field;
use crate::model::value::{Number, Scalar};
use crate::sys::rng::Rng;

/// Each is tried with either sign.
const SPECIAL_REALS: [f64; 12] = [
    f64::NAN,
    f64::INFINITY,
    0.0,
    0.5,
    f64::MAX,
    f64::MIN_POSITIVE,
    f64::EPSILON,
    // The smallest subnormal number.
    5e-324,
    f32::MAX as f64,
    f32::MIN_POSITIVE as f64,
    // The first integers that a `float` and an `int` cannot hold.
    16_777_217.0,
    2_147_483_648.0,
];

/// Numerals that are special, out of range or incomplete.
const SPECIAL_NUMERALS: [&str; 10] =
    ["-0", "nan", "inf", "-inf", "1e999", "1e-999", ".5", "1.", "0x", "1e"];

/// Respells one numeral, or gives up to three fields an extreme number.
pub fn edit(draft: &mut Draft) {
    let field = draft.pick_field();
    if matches!(field, Field::Numeral(..))
        && let Some(number) = field.get(&draft.input)
        && draft.rng.one_in(2)
    {
        let spelling = unusual_spelling(number, &mut draft.rng);
        field.spell(&mut draft.input, spelling.as_bytes());
    } else {
        for _ in 0..=draft.rng.small(3) {
            draft.change_field(|scalar, old, draft| extreme(scalar, old, &mut draft.rng));
        }
    }
    draft.pad();
}

/// A number at or next to a limit of the field's type. The limits of narrower types count too,
/// because the subject may convert the number to one of those.
fn extreme(scalar: Scalar, old: Number, rng: &mut Rng) -> Number {
    if scalar.is_real() {
        return Number::Real(rng.one_of(SPECIAL_REALS) * rng.sign() as f64);
    }
    let bytes = rng.one_of([1, 2, 4, 8, 8]).min(scalar.bytes());
    let (min, max) = Scalar::Int { bytes, signed: rng.one_in(2) }.range();
    // For example, 261 becomes 5 again when it is stored in a byte.
    let wraps_to_old = old.int() + (max - min + 1);
    Number::Int(rng.one_of([min, max, min - 1, max + 1, min + 1, max - 1, wraps_to_old]))
}

fn unusual_spelling(number: Number, rng: &mut Rng) -> String {
    let int = number.int();
    match rng.below(12) {
        0 => format!("+{number}"),
        1 => format!("00{number}"),
        2 => format!("{int:#x}"),
        3 => format!("0{int:o}"),
        4 => format!("{:e}", number.real()),
        5 => format!("{int}.5"),
        6 => format!(" {number} "),
        // This has more digits than any integer type holds.
        7 => format!("{number}{}", "9".repeat(25)),
        _ => rng.one_of(SPECIAL_NUMERALS).into(),
    }
}
