//! The numbers in an input, wherever they lie: a value, a numeral in text, raw bytes, or a length.

use std::ops::Range;

use super::input::{Channel, Input, MAX_ARGUMENTS, MAX_TEXT};
use super::value::{Number, Scalar};

/// In a test of functions, the nth value of a step. A value comes before those within it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Leaf {
    pub step: u16,
    pub nth: u16,
}

/// The numbers and the texts of a test of functions, in C or in Python. The strategies and the
/// shrinker edit these as they do the fields of any other input, and need not know about steps.
pub trait Leaves {
    fn numbers(&self) -> Vec<(Leaf, Number)>;
    fn number(&self, leaf: Leaf) -> Option<Number>;
    fn set_number(&mut self, leaf: Leaf, number: Number);
    fn scalar(&self, leaf: Leaf) -> Scalar;
    fn texts(&self) -> Vec<Leaf>;
    fn text(&self, leaf: Leaf) -> &[u8];
    fn text_mut(&mut self, leaf: Leaf) -> Option<&mut Vec<u8>>;
}

/// The place of a number in an input. A generator can change it without knowing how it is spelled.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Field {
    /// The value at this index.
    Value(usize),
    /// The nth numeral of a text, which stays the nth when those before it change length.
    Numeral(Channel, usize),
    /// An unsigned integer in binary, at a fixed offset in a text.
    Raw {
        channel: Channel,
        at: usize,
        bytes: u8,
        big_endian: bool,
    },
    Length(Channel),
    ArgumentCount,
    /// A number in a test of functions.
    Leaf(Leaf),
}

/// Where the decimal numerals of a text lie, each with its sign, fraction and exponent.
pub fn numerals(text: &[u8]) -> impl Iterator<Item = Range<usize>> {
    let digits_from = |at: usize| at + text[at..].iter().take_while(|b| b.is_ascii_digit()).count();
    let digit_at = |at: usize| text.get(at).is_some_and(u8::is_ascii_digit);
    let mut end = 0;
    std::iter::from_fn(move || {
        let mut start = end + text[end..].iter().position(u8::is_ascii_digit)?;
        end = digits_from(start);
        // In "1-2" the minus is an operator.
        let after_word = start > 1 && text[start - 2].is_ascii_alphanumeric();
        if start > 0 && text[start - 1] == b'-' && !after_word {
            start -= 1;
        }
        if text.get(end) == Some(&b'.') && digit_at(end + 1) {
            end = digits_from(end + 1);
        }
        let exponent = end + 1 + usize::from(text.get(end + 1) == Some(&b'-'));
        if text.get(end) == Some(&b'e') && digit_at(exponent) {
            end = digits_from(exponent);
        }
        Some(start..end)
    })
}

/// An integer that does not fit in 64 bits is read as a real.
pub fn parse_numeral(numeral: &[u8]) -> Option<Number> {
    let text = std::str::from_utf8(numeral).ok()?;
    let int = text.parse::<i128>().ok().filter(|int| int.unsigned_abs() <= u64::MAX.into());
    int.map(Number::Int).or_else(|| text.parse().ok().map(Number::Real))
}

/// Cuts a text, or extends it with copies of its last character. A final line feed stays last.
fn resize_text(text: &mut Vec<u8>, len: usize) {
    let ends_line = text.pop_if(|byte| *byte == b'\n').is_some();
    let filler = text.last().copied().filter(u8::is_ascii_graphic).unwrap_or(b'a');
    if ends_line && len > 0 {
        text.resize(len - 1, filler);
        text.push(b'\n');
    } else {
        text.resize(len, filler);
    }
}

impl Field {
    pub fn byte(channel: Channel, at: usize) -> Self {
        Self::Raw { channel, at, bytes: 1, big_endian: false }
    }

    /// The values and numerals of an input, with what they hold.
    pub fn numbers(input: &Input) -> impl Iterator<Item = (Self, Number)> {
        let values =
            input.values.iter().enumerate().map(|(at, value)| (Self::Value(at), value.number()));
        let leaves = input.leaves().map_or(Vec::new(), Leaves::numbers);
        let leaves = leaves.into_iter().map(|(leaf, number)| (Self::Leaf(leaf), number));
        values.chain(leaves).chain(input.text_channels().flat_map(move |channel| {
            let text = input.text(channel);
            let parsed = numerals(text).map(|numeral| parse_numeral(&text[numeral])).enumerate();
            parsed.filter_map(move |(nth, number)| Some((Self::Numeral(channel, nth), number?)))
        }))
    }

    /// `None` if the input has no such field.
    pub fn get(self, input: &Input) -> Option<Number> {
        match self {
            Self::Value(at) => input.values.get(at).map(|value| value.number()),
            Self::Numeral(channel, nth) => {
                let text = input.text(channel);
                parse_numeral(&text[numerals(text).nth(nth)?])
            }
            Self::Raw { channel, at, bytes, big_endian } => {
                let raw = input.text(channel).get(at..at + usize::from(bytes))?;
                let join = |sum: i128, &byte: &u8| sum << 8 | i128::from(byte);
                Some(Number::Int(if big_endian {
                    raw.iter().fold(0, join)
                } else {
                    raw.iter().rfold(0, join)
                }))
            }
            Self::Leaf(leaf) => input.leaves()?.number(leaf),
            Self::Length(channel) => Some(Number::Int(input.len(channel) as i128)),
            Self::ArgumentCount => Some(Number::Int(input.arguments.len() as i128)),
        }
    }

    /// Stores as much of `number` as fits. A field that is not there is left alone.
    pub fn set(self, input: &mut Input, number: Number) {
        match self {
            Self::Value(at) => {
                if let Some(value) = input.values.get_mut(at) {
                    value.set(number);
                }
            }
            Self::Leaf(leaf) => {
                if let Some(case) = input.leaves_mut() {
                    case.set_number(leaf, number);
                }
            }
            Self::Numeral(..) => self.spell(input, number.to_string().as_bytes()),
            Self::Raw { channel, at, bytes, big_endian } => {
                let Some(text) = input.text_mut(channel) else { return };
                let Some(raw) = text.get_mut(at..at + usize::from(bytes)) else { return };
                raw.copy_from_slice(&number.int().to_le_bytes()[..raw.len()]);
                if big_endian {
                    raw.reverse();
                }
            }
            Self::Length(channel) => {
                if let Some(text) = input.text_mut(channel) {
                    resize_text(text, number.int().clamp(0, MAX_TEXT as i128) as usize);
                }
            }
            Self::ArgumentCount => {
                let count = number.int().clamp(0, MAX_ARGUMENTS as i128) as usize;
                input.arguments.resize(count, b"1".to_vec());
            }
        }
    }

    /// Replaces a numeral by any text. Other fields are left alone.
    pub fn spell(self, input: &mut Input, spelling: &[u8]) {
        let Self::Numeral(channel, nth) = self else { return };
        let Some(text) = input.text_mut(channel) else { return };
        let numeral = numerals(text).nth(nth);
        if let Some(numeral) = numeral {
            text.splice(numeral, spelling.iter().copied());
        }
    }

    /// The type whose range the field can hold. A numeral has none of its own, and gets the widest.
    pub fn scalar(self, input: &Input) -> Scalar {
        match self {
            Self::Value(at) => input.values.get(at).map_or(Scalar::INT, |value| value.scalar),
            Self::Leaf(leaf) => input.leaves().map_or(Scalar::INT, |case| case.scalar(leaf)),
            Self::Numeral(..) => Scalar::LONG,
            Self::Raw { bytes, .. } => Scalar::Int { bytes, signed: false },
            Self::Length(_) => Scalar::Int { bytes: 2, signed: false },
            Self::ArgumentCount => Scalar::BYTE,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numerals_have_signs_fractions_and_exponents() {
        let text = b"-1 a-2,3.5 4. 1e-3 5e x7";
        let found: Vec<_> =
            numerals(text).map(|at| std::str::from_utf8(&text[at]).unwrap()).collect();
        assert_eq!(found, ["-1", "2", "3.5", "4", "1e-3", "5", "7"]);
    }

    #[test]
    fn each_kind_of_field_reads_back_what_was_set() {
        let channel = Channel::Stdin;
        for (field, number, stdin) in [
            (Field::Numeral(channel, 1), 1000, &b"12 1000\n"[..]),
            (Field::Raw { channel, at: 1, bytes: 2, big_endian: true }, 0x4142, b"1AB34\n"),
            (Field::Raw { channel, at: 1, bytes: 2, big_endian: false }, 0x4142, b"1BA34\n"),
            (Field::Length(channel), 8, b"12 3444\n"),
            (Field::ArgumentCount, 2, b"12 34\n"),
        ] {
            let mut input = Input { stdin: b"12 34\n".to_vec(), ..Input::default() };
            field.set(&mut input, Number::Int(number));
            assert_eq!((field.get(&input), &input.stdin[..]), (Some(Number::Int(number)), stdin));
        }
    }
}
