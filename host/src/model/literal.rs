//! The values of C's number, character and string literals. Test-Comp's files spell values in the
//! same way.

use super::value::Number;

/// What a number or character literal stands for. A minus may lead it.
pub fn literal_value(literal: &[u8]) -> Option<Number> {
    if literal.ends_with(b"'") {
        return unescape(literal).first().map(|&byte| Number::Int(byte.into()));
    }
    // A quote inside a number separates digits, as in 1'000.
    let literal = std::str::from_utf8(literal).ok()?.to_ascii_lowercase().replace('\'', "");
    let (sign, magnitude) = match literal.strip_prefix('-') {
        Some(rest) => (-1, rest),
        None => (1, literal.as_str()),
    };
    let magnitude = magnitude.trim_end_matches(['u', 'l']);
    if let Some(int) = integer(magnitude) {
        return Some(Number::Int(sign * i128::from(int)));
    }
    if let Some(real) = decimal_real(&literal) {
        return Some(Number::Real(real));
    }
    Some(Number::Real(sign as f64 * hexadecimal_real(magnitude)?))
}

fn integer(text: &str) -> Option<u64> {
    let (radix, digits) = match text.as_bytes() {
        [b'0', b'x', ..] => (16, &text[2..]),
        [b'0', b'b', ..] => (2, &text[2..]),
        [b'0', ..] => (8, text),
        _ => (10, text),
    };
    u64::from_str_radix(digits, radix).ok()
}

fn decimal_real(text: &str) -> Option<f64> {
    // The whole text is tried first, because the last letter of "inf" is no suffix.
    text.parse().or_else(|_| text.trim_end_matches(['f', 'l']).parse()).ok()
}

/// Reads a literal such as `0x1.8p3`, which is 1.5 times 2 to the power of 3.
fn hexadecimal_real(text: &str) -> Option<f64> {
    const BITS_PER_DIGIT: i32 = 4;
    let (mantissa, exponent) = text.strip_prefix("0x")?.trim_end_matches('f').split_once('p')?;
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let mantissa = u128::from_str_radix(&[whole, fraction].concat(), 16).ok()?;
    let fraction_bits = BITS_PER_DIGIT * fraction.len() as i32;
    let exponent = exponent.parse::<i32>().ok()?.checked_sub(fraction_bits)?;
    Some(libm::scalbn(mantissa as f64, exponent))
}

/// The bytes of a string or character literal, which is given with its prefix and its quotes.
pub fn unescape(literal: &[u8]) -> Vec<u8> {
    let start = literal.iter().position(|byte| b"\"'".contains(byte)).map_or(0, |quote| quote + 1);
    let mut rest = literal.get(start..literal.len().saturating_sub(1)).unwrap_or_default();
    let mut bytes = Vec::new();
    while let Some(&byte) = rest.split_off_first() {
        if byte != b'\\' {
            bytes.push(byte);
        } else if let Some(escaped) = take_escape(&mut rest) {
            bytes.push(escaped);
        }
    }
    bytes
}

/// Takes what follows a backslash. It gives `None` for a line break, which only continues the line.
fn take_escape(rest: &mut &[u8]) -> Option<u8> {
    if matches!(rest.first(), Some(b'0'..=b'7')) {
        return Some(take_digits(rest, 8, 3));
    }
    match *rest.split_off_first()? {
        b'x' => Some(take_digits(rest, 16, 2)),
        b'\n' => None,
        b'\r' => {
            rest.split_off_first();
            None
        }
        b'a' => Some(0x07),
        b'b' => Some(0x08),
        b't' => Some(b'\t'),
        b'n' => Some(b'\n'),
        b'v' => Some(0x0b),
        b'f' => Some(0x0c),
        b'r' => Some(b'\r'),
        other => Some(other),
    }
}

fn take_digits(rest: &mut &[u8], radix: u32, max_digits: usize) -> u8 {
    let mut value = 0;
    for _ in 0..max_digits {
        let Some(digit) = rest.first().and_then(|&byte| char::from(byte).to_digit(radix)) else {
            break;
        };
        value = value * radix + digit;
        *rest = &rest[1..];
    }
    value as u8
}
