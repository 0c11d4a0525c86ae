//! C's operators on constants. Integers have 128 bits here, and are narrowed where they are stored.

use super::reader::Read;
use crate::model::literal::literal_value;
use crate::model::value::Number;

pub fn is_true(number: Number) -> bool {
    number.real() != 0.0
}

fn truth(holds: bool) -> Number {
    Number::Int(holds.into())
}

pub fn literal(text: &str) -> Read<Number> {
    let number = literal_value(text.trim_start_matches('+').as_bytes());
    Ok(match number.ok_or_else(|| format!("`{text}` is not a number"))? {
        Number::Int(byte) if text.ends_with('\'') => Number::Int((byte as std::ffi::c_char).into()),
        number => as_wide_as(text, number),
    })
}

/// Wraps what an operator has made of an unsigned literal, so that `~0u` is not -1.
pub fn as_wide_as(literal: &str, number: Number) -> Number {
    let digits = literal.trim_end_matches(['u', 'U', 'l', 'L']);
    let suffix = literal[digits.len()..].to_lowercase();
    let is_literal =
        digits.trim_start_matches('-').starts_with(|first: char| first.is_ascii_digit());
    match number {
        Number::Int(integer @ ..0) if is_literal && suffix == "u" => {
            Number::Int((integer as u32).into())
        }
        Number::Int(integer @ ..0) if is_literal && suffix.contains('u') => {
            Number::Int((integer as u64).into())
        }
        _ => number,
    }
}

pub fn unary(operator: &str, number: Number) -> Read<Number> {
    Ok(match (operator, number) {
        ("+", _) => number,
        ("!", _) => truth(!is_true(number)),
        ("-", Number::Int(integer)) => Number::Int(integer.wrapping_neg()),
        ("-", Number::Real(real)) => Number::Real(-real),
        ("~", Number::Int(integer)) => Number::Int(!integer),
        _ => return Err(format!("`{operator}` needs an integer").into()),
    })
}

pub fn binary(operator: &str, left: Number, right: Number) -> Read<Number> {
    let order = match (left, right) {
        (Number::Int(left), Number::Int(right)) => Some(left.cmp(&right)),
        _ => left.real().partial_cmp(&right.real()),
    };
    let result = match operator {
        "&&" => Some(truth(is_true(left) && is_true(right))),
        "||" => Some(truth(is_true(left) || is_true(right))),
        "==" => Some(truth(order.is_some_and(|order| order.is_eq()))),
        "!=" => Some(truth(order.is_none_or(|order| order.is_ne()))),
        "<" => Some(truth(order.is_some_and(|order| order.is_lt()))),
        "<=" => Some(truth(order.is_some_and(|order| order.is_le()))),
        ">" => Some(truth(order.is_some_and(|order| order.is_gt()))),
        ">=" => Some(truth(order.is_some_and(|order| order.is_ge()))),
        _ => match (left, right) {
            (Number::Int(left), Number::Int(right)) => {
                on_integers(operator, left, right).map(Number::Int)
            }
            _ => on_reals(operator, left.real(), right.real()).map(Number::Real),
        },
    };
    Ok(result.ok_or_else(|| format!("{left} {operator} {right} has no value"))?)
}

fn on_integers(operator: &str, left: i128, right: i128) -> Option<i128> {
    match operator {
        "+" => Some(left.wrapping_add(right)),
        "-" => Some(left.wrapping_sub(right)),
        "*" => Some(left.wrapping_mul(right)),
        "/" => left.checked_div(right),
        "%" => left.checked_rem(right),
        "&" => Some(left & right),
        "|" => Some(left | right),
        "^" => Some(left ^ right),
        "<<" => left.checked_shl(right.try_into().ok()?),
        ">>" => left.checked_shr(right.try_into().ok()?),
        _ => None,
    }
}

fn on_reals(operator: &str, left: f64, right: f64) -> Option<f64> {
    match operator {
        "+" => Some(left + right),
        "-" => Some(left - right),
        "*" => Some(left * right),
        "/" => Some(left / right),
        _ => None,
    }
}

/// The constants of the standard headers that tests use.
pub fn standard_constant(name: &str, long_bits: usize) -> Option<Number> {
    let real = match name {
        "NAN" => f64::NAN,
        "INFINITY" | "HUGE_VAL" => f64::INFINITY,
        "DBL_MAX" => f64::MAX,
        "DBL_MIN" => f64::MIN_POSITIVE,
        "FLT_MAX" => f32::MAX.into(),
        "FLT_MIN" => f32::MIN_POSITIVE.into(),
        _ => return standard_integer(name, long_bits).map(Number::Int),
    };
    Some(Number::Real(real))
}

fn standard_integer(name: &str, long_bits: usize) -> Option<i128> {
    match name {
        "NULL" | "false" | "SEEK_SET" => return Some(0),
        "true" | "SEEK_CUR" => return Some(1),
        "SEEK_END" => return Some(2),
        "EOF" => return Some(-1),
        "SIZE_MAX" => return Some((1 << long_bits) - 1),
        _ => {}
    }
    let (of, end) = name.split_once('_')?;
    let signed = of.strip_prefix('U').unwrap_or(of);
    let bits = match signed {
        "INT8" | "CHAR" | "SCHAR" => 8,
        "INT16" | "SHRT" => 16,
        "INT32" | "INT" => 32,
        "INT64" | "LLONG" => 64,
        "LONG" => long_bits,
        _ => return None,
    };
    match (end, signed == of) {
        ("MAX", false) => Some((1 << bits) - 1),
        ("MAX", true) => Some((1 << (bits - 1)) - 1),
        ("MIN", true) => Some(-(1 << (bits - 1))),
        _ => None,
    }
}

#[test]
fn the_limits_of_the_standard_types_are_known() {
    let found = ["INT_MIN", "UINT16_MAX", "LLONG_MAX", "UINT_MIN", "MY_MAX"]
        .map(|name| standard_integer(name, 64));
    assert_eq!(found, [Some(i32::MIN.into()), Some(65535), Some(i64::MAX.into()), None, None]);
    assert_eq!(standard_integer("SIZE_MAX", 32), Some(u32::MAX.into()));
    assert_eq!(standard_integer("LONG_MIN", 32), Some(i32::MIN.into()));
}
