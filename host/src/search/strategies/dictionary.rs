//! The numbers and strings in the subject's source, and random input made from them.
//!
//! A subject mostly compares its input with its own constants, so those are far likelier to matter
//! than uniformly random data is. They are mixed with small numbers, which serve as counts, indices
//! and menu choices.

use crate::model::features::SourceFeatures;
use crate::model::input::{MAX_TEXT, Piece};
use crate::model::run::{Token, Want};
use crate::model::value::{Number, Scalar, Value};
use crate::sys::rng::Rng;

const MAX_WORDS: usize = 4096;
const MAX_WORD_LEN: usize = 64;
/// A read of more raw bytes than this usually gets a shorter answer, which keeps inputs small.
const LONG_ANSWER_LEN: usize = 256;
/// The number of ASCII characters from the space to the tilde.
const PRINTABLE_CHARACTERS: usize = 95;

pub struct Dictionary {
    numbers: Vec<Number>,
    words: Vec<Vec<u8>>,
}

/// Writes an integer as `scanf` reads it in that radix, with no prefix.
pub fn format_integer(int: i128, radix: u8) -> Vec<u8> {
    let text = match radix {
        16 => format!("{:x}", int as u64),
        8 => format!("{:o}", int as u64),
        _ => int.to_string(),
    };
    text.into_bytes()
}

/// Whether a token goes on consuming until it meets a separator, as `%d` and `%s` do.
fn is_greedy(token: &Token) -> bool {
    matches!(token, Token::Integer { .. } | Token::Real | Token::Word { .. } | Token::Set { .. })
}

/// Whether an answer to such a read needs a separator between it and the text before it.
pub fn starts_with_greedy_token(want: &Want) -> bool {
    matches!(want, Want::Format(tokens) if tokens.first().is_some_and(is_greedy))
}

impl Dictionary {
    pub fn new(features: &SourceFeatures) -> Self {
        let words = features.strings.iter().filter(|string| string.len() <= MAX_WORD_LEN);
        Self { numbers: features.numbers.clone(), words: words.take(MAX_WORDS).cloned().collect() }
    }

    /// Picks a constant of the source. Early ones are likelier, because a source file tends to
    /// define its limits and its codes at the top.
    pub fn constant(&self, rng: &mut Rng) -> Number {
        let count = self.numbers.len();
        let index = if rng.one_in(2) { rng.below(count) } else { rng.small(count) };
        self.numbers.get(index).copied().unwrap_or(Number::Int(0))
    }

    /// Makes a number for a field of this type. Most are small or are constants of the source.
    pub fn number(&self, scalar: Scalar, rng: &mut Rng) -> Number {
        match rng.below(16) {
            0..3 if scalar.is_real() => {
                let numerator = rng.sign() * rng.small(1 << 20) as i128;
                Number::Real(numerator as f64 / rng.one_of([2.0, 10.0, 100.0]))
            }
            0..3 => Number::Int(rng.below(2) as i128),
            3..9 => Number::Int(rng.below(8) as i128),
            9..12 => self.constant(rng),
            12..14 => Number::Int(rng.small(1 << 16) as i128),
            14 => Number::Int(-1 - rng.small(1 << 10) as i128),
            _ => Number::Int(scalar.wrap(rng.bits().into())),
        }
    }

    pub fn byte(&self, rng: &mut Rng) -> u8 {
        match rng.below(8) {
            0..3 => self.constant(rng).int() as u8,
            3 => rng.one_of(*b" \n0a"),
            4..6 => b' ' + rng.below(PRINTABLE_CHARACTERS) as u8,
            6 => rng.below(16) as u8,
            _ => rng.bits() as u8,
        }
    }

    /// Picks a string of the source, or makes up a few letters.
    fn word(&self, rng: &mut Rng) -> Vec<u8> {
        match rng.pick(&self.words) {
            Some(word) if !rng.one_in(3) => word.clone(),
            _ => (0..=rng.small(8)).map(|_| b'a' + rng.below(26) as u8).collect(),
        }
    }

    /// Makes a word, a numeral, a character or an option such as `-v`, for a line or an argument.
    pub fn token(&self, rng: &mut Rng) -> Vec<u8> {
        match rng.below(8) {
            0..3 => self.word(rng),
            3..6 => self.number(Scalar::INT, rng).to_string().into_bytes(),
            6 => vec![self.byte(rng)],
            _ => vec![b'-', self.byte(rng)],
        }
    }

    /// Makes input that satisfies a read. A numeral or word is followed by a separator.
    pub fn answer(&self, want: &Want, rng: &mut Rng) -> Piece {
        let text = match want {
            Want::Value(scalar) => {
                return Piece::Values(vec![Value::new(*scalar, self.number(*scalar, rng))]);
            }
            Want::Format(tokens) => self.fill_format(tokens, rng),
            Want::Line { .. } => self.line(rng),
            // A subject that reads one character at a time is often a tokenizer.
            Want::Bytes(1) if rng.one_in(4) => self.token(rng),
            Want::Bytes(size) => self.raw_bytes(*size, rng),
            Want::File(_) => Vec::new(),
            Want::Variable(_) => self.token(rng),
        };
        Piece::Text(text)
    }

    fn line(&self, rng: &mut Rng) -> Vec<u8> {
        let separator = rng.one_of([&b" "[..], b" ", b" ", b",", b"=", b""]);
        let tokens: Vec<_> = (0..=rng.small(5)).map(|_| self.token(rng)).collect();
        let mut line = tokens.join(separator);
        line.push(b'\n');
        line
    }

    fn raw_bytes(&self, wanted: usize, rng: &mut Rng) -> Vec<u8> {
        let len = if wanted > LONG_ANSWER_LEN && !rng.one_in(8) {
            1 + rng.small(LONG_ANSWER_LEN)
        } else {
            wanted.min(MAX_TEXT)
        };
        (0..len).map(|_| self.byte(rng)).collect()
    }

    /// Makes text that matches a `scanf` format.
    fn fill_format(&self, tokens: &[Token], rng: &mut Rng) -> Vec<u8> {
        let mut text = Vec::new();
        for (index, token) in tokens.iter().enumerate() {
            let next = tokens.get(index + 1);
            self.fill_token(token, next.is_none(), &mut text, rng);
            if is_greedy(token) {
                match next {
                    None => text.push(b'\n'),
                    // `%[...]` does not skip white space, so a space before it would fail to match.
                    Some(Token::Set { .. }) => {}
                    Some(next) if is_greedy(next) => text.push(b' '),
                    Some(_) => {}
                }
            }
        }
        text
    }

    /// Appends text that matches one token of a format.
    fn fill_token(&self, token: &Token, is_last: bool, text: &mut Vec<u8>, rng: &mut Rng) {
        match token {
            Token::Literal(byte) => text.push(*byte),
            Token::Space => text.push(if is_last { b'\n' } else { b' ' }),
            Token::Integer { radix } => {
                text.extend(format_integer(self.number(Scalar::INT, rng).int(), *radix));
            }
            Token::Real => text.extend(self.number(Scalar::Double, rng).to_string().bytes()),
            Token::Word { most } => {
                let mut word = self.word(rng);
                word.retain(u8::is_ascii_graphic);
                word.truncate(*most);
                if word.is_empty() {
                    word.push(b'a');
                }
                text.extend(word);
            }
            Token::Bytes(size) => {
                let len = LONG_ANSWER_LEN.min(*size);
                text.extend((0..len).map(|_| self.byte(rng)));
            }
            Token::Set { members, most } => {
                let mut matching = self.token(rng);
                matching.retain(|byte| members.contains(byte));
                let fallback = rng.pick(members);
                if matching.is_empty() {
                    matching.extend(fallback);
                }
                text.extend(matching.iter().take(*most));
            }
        }
    }
}
