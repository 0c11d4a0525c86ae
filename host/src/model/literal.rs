//! The values of C's number, character and string literals. Test-Comp's files use the same spelling.

use super::value::Number;

/// What a number or character literal stands for. A sign may lead it.
pub fn literal_value(literal: &[u8]) -> Option<Number> {
    if literal.ends_with(b"'") {
        return unescape(literal).first().map(|&byte| Number::Int(byte.into()));
    }
    let literal = std::str::from_utf8(literal).ok()?.to_ascii_lowercase().replace('\'', "");
    let (sign, unsigned) = literal.strip_prefix('-').map_or((1, &literal[..]), |rest| (-1, rest));
    let digits = unsigned.trim_end_matches(['u', 'l']);
    let (radix, digits) = match digits.as_bytes() {
        [b'0', b'x', ..] => (16, &digits[2..]),
        [b'0', b'b', ..] => (2, &digits[2..]),
        [b'0', ..] => (8, digits),
        _ => (10, digits),
    };
    let int =
        u64::from_str_radix(digits, radix).ok().map(|int| Number::Int(sign * i128::from(int)));
    let decimal = || literal.parse().or_else(|_| literal.trim_end_matches(['f', 'l']).parse()).ok();
    let hexadecimal = || {
        let (mantissa, exponent) =
            digits.trim_end_matches('f').split_once('p').filter(|_| radix == 16)?;
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        let mantissa = u128::from_str_radix(&[whole, fraction].concat(), 16).ok()?;
        let exponent = exponent.parse::<i32>().ok()?.checked_sub(4 * fraction.len() as i32)?;
        Some(sign as f64 * libm::scalbn(mantissa as f64, exponent))
    };
    int.or_else(|| decimal().or_else(hexadecimal).map(Number::Real))
}

/// The bytes of a string or character literal.
pub fn unescape(literal: &[u8]) -> Vec<u8> {
    let opening = literal.iter().position(|byte| b"\"'".contains(byte)).map_or(0, |at| at + 1);
    let mut rest = literal.get(opening..literal.len().saturating_sub(1)).unwrap_or_default();
    let digits = |rest: &mut &[u8], radix: u32, most: usize| {
        let values: Vec<_> =
            rest.iter().take(most).map_while(|&byte| char::from(byte).to_digit(radix)).collect();
        *rest = &rest[values.len()..];
        values.iter().fold(0, |sum, digit| sum * radix + digit) as u8
    };
    let mut bytes = Vec::new();
    while let Some(&byte) = rest.split_off_first() {
        bytes.extend(match (byte, rest.first()) {
            (b'\\', Some(b'0'..=b'7')) => Some(digits(&mut rest, 8, 3)),
            (b'\\', _) => match rest.split_off_first() {
                Some(b'x') => Some(digits(&mut rest, 16, 2)),
                Some(b'\r') => rest.split_off_first().and(None),
                Some(b'\n') | None => None,
                Some(letter) => Some(
                    b"abtnvfr".iter().position(|l| l == letter).map_or(*letter, |at| 7 + at as u8),
                ),
            },
            _ => Some(byte),
        });
    }
    bytes
}
