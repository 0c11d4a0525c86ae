//! The order in which a reader finds numbers simple, and the simpler numbers to try for a given
//! one.
//!
//! A number is simpler if it is written with fewer characters. Among numbers of one length, the one
//! with more trailing zeros is simpler, and after that the one of smaller magnitude. So 7 comes
//! before 50, which comes before -1 and 12, and all of those come before 100 and 0.5.

use crate::model::value::{Number, Scalar};

/// The widest integers, of 64 bits, have this many digits.
const MAX_DIGITS: u32 = 20;
const MAX_DECIMALS: i32 = 6;

/// How hard a number is to read. The fields are compared in order.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Complexity {
    length: usize,
    length_without_trailing_zeros: usize,
    /// The bits of a float that is not negative sort as its value does.
    magnitude_bits: u64,
}

impl Complexity {
    fn of(number: &Number) -> Self {
        let written = number.to_string();
        Self {
            // `nan` and `inf` are short, but any ordinary number makes a better test.
            length: if number.real().is_finite() { written.len() } else { usize::MAX },
            length_without_trailing_zeros: written.trim_end_matches('0').len(),
            magnitude_bits: number.real().abs().to_bits(),
        }
    }
}

/// Lists numbers that are at least as simple as this one, the simplest first. They are spread over
/// all magnitudes up to its own, so that a condition such as `x > 4321` is met by 5000.
pub fn rounder(number: Number) -> Vec<Number> {
    let mut candidates: Vec<_> =
        integer_candidates(number.int()).into_iter().map(Number::Int).collect();
    if let Number::Real(real) = number {
        candidates.extend(real_candidates(real).into_iter().map(Number::Real));
    }
    // 3.0 counts as 3, or else it would give way to a number such as 50, which is no simpler.
    let limit = Complexity::of(&as_integer_if_whole(number));
    candidates.retain(|candidate| Complexity::of(candidate) <= limit);
    candidates.sort_by_cached_key(Complexity::of);
    candidates.dedup();
    candidates
}

/// A negative zero stays real, because the integer 0 would lose its sign.
fn as_integer_if_whole(number: Number) -> Number {
    let int = number.int();
    let real = number.real();
    if int as f64 == real && real.is_sign_positive() == (int >= 0) {
        Number::Int(int)
    } else {
        number
    }
}

fn integer_candidates(int: i128) -> Vec<i128> {
    let magnitude = int.abs();
    let sign = int.signum();
    // The subject may keep only the low 32 or 8 bits of the number.
    let mut candidates =
        vec![0, 1, 2, 3, -1, magnitude, Scalar::INT.wrap(int), Scalar::BYTE.wrap(int)];
    for digits in 0..MAX_DIGITS {
        let unit = 10i128.pow(digits);
        if unit / 10 > magnitude {
            break;
        }
        let rounded_down = magnitude / unit * unit;
        for round in [unit, 2 * unit, 5 * unit, rounded_down, rounded_down + unit] {
            candidates.push(sign * round);
        }
    }
    // Where no round number will do, these still make some progress towards zero.
    candidates.extend([int / 2, int - int / 4, int - sign]);
    candidates
}

/// Rounds a real both ways to a few decimals, and to one or three significant digits. The latter
/// suits a number that is huge or tiny, such as 1.2345678e-30.
fn real_candidates(real: f64) -> Vec<f64> {
    let mut candidates = Vec::new();
    for decimals in 1..=MAX_DECIMALS {
        let scale = 10f64.powi(decimals);
        candidates.push((real * scale).floor() / scale);
        candidates.push((real * scale).ceil() / scale);
    }
    candidates.extend(format!("{real:.0e}").parse::<f64>());
    candidates.extend(format!("{real:.2e}").parse::<f64>());
    candidates
}

#[test]
fn a_whole_real_is_as_plain_as_its_integer() {
    assert_eq!(rounder(Number::Real(0.0)), [Number::Int(0)]);
}
