//! Numbers and words worth trying, and answers to reads made from them.

use crate::model::features::SourceFeatures;
use crate::model::input::Piece;
use crate::model::run::{Token, Want};
use crate::model::value::{Number, Scalar, Value};
use crate::sys::rng::Rng;

const MOST_WORDS: usize = 4096;
const LONGEST_WORD: usize = 64;
const LONGEST_ANSWER: usize = 256;

pub struct Dictionary {
    numbers: Vec<Number>,
    words: Vec<Vec<u8>>,
}

pub fn spell_integer(int: i128, radix: u8) -> Vec<u8> {
    match radix {
        16 => format!("{:x}", int as u64),
        8 => format!("{:o}", int as u64),
        _ => int.to_string(),
    }
    .into_bytes()
}

impl Dictionary {
    pub fn new(features: &SourceFeatures) -> Self {
        let words = features.strings.iter().filter(|string| string.len() <= LONGEST_WORD);
        Self { numbers: features.numbers.clone(), words: words.take(MOST_WORDS).cloned().collect() }
    }

    /// A constant of the source. Early ones are likelier, since a program starts with its alphabet and limits.
    pub fn constant(&self, rng: &mut Rng) -> Number {
        let index = if rng.one_in(2) {
            rng.below(self.numbers.len())
        } else {
            rng.small(self.numbers.len())
        };
        self.numbers.get(index).copied().unwrap_or(Number::Int(0))
    }

    pub fn number(&self, scalar: Scalar, rng: &mut Rng) -> Number {
        match rng.below(16) {
            0..3 if scalar.is_real() => Number::Real(
                (rng.sign() * rng.small(1 << 20) as i128) as f64 / rng.one_of([2.0, 10.0, 100.0]),
            ),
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
            4..6 => b' ' + rng.below(95) as u8,
            6 => rng.below(16) as u8,
            _ => rng.bits() as u8,
        }
    }

    /// A string of the source, or a few letters.
    pub fn word(&self, rng: &mut Rng) -> Vec<u8> {
        match rng.pick(&self.words).filter(|_| !rng.one_in(3)) {
            Some(word) => word.clone(),
            None => (0..=rng.small(8)).map(|_| b'a' + rng.below(26) as u8).collect(),
        }
    }

    /// A word, a numeral or a character, as might stand in a line or an argument.
    pub fn token(&self, rng: &mut Rng) -> Vec<u8> {
        match rng.below(8) {
            0..3 => self.word(rng),
            3..6 => self.number(Scalar::INT, rng).to_string().into_bytes(),
            6 => vec![self.byte(rng)],
            _ => vec![b'-', self.byte(rng)],
        }
    }

    /// Input that satisfies a read. A numeral or word is followed by a separator.
    pub fn answer(&self, want: &Want, rng: &mut Rng) -> Piece {
        Piece::Text(match want {
            Want::Value(scalar) => {
                return Piece::Values(vec![Value::new(*scalar, self.number(*scalar, rng))]);
            }
            Want::Format(tokens) => self.fill_format(tokens, rng),
            Want::Line { .. } => {
                let separator = rng.one_of([&b" "[..], b" ", b" ", b",", b"=", b""]);
                let tokens: Vec<_> = (0..=rng.small(5)).map(|_| self.token(rng)).collect();
                [tokens.join(separator), b"\n".to_vec()].concat()
            }
            Want::Bytes(1) if rng.one_in(4) => self.token(rng),
            Want::Bytes(size) => {
                let size = if *size > LONGEST_ANSWER && !rng.one_in(8) {
                    1 + rng.small(LONGEST_ANSWER)
                } else {
                    *size
                };
                (0..size.min(crate::model::input::MAX_TEXT)).map(|_| self.byte(rng)).collect()
            }
            Want::File(_) => Vec::new(),
            Want::Variable(_) => self.token(rng),
        })
    }

    fn fill_format(&self, tokens: &[Token], rng: &mut Rng) -> Vec<u8> {
        let mut text = Vec::new();
        for (index, token) in tokens.iter().enumerate() {
            match token {
                Token::Literal(byte) => text.push(*byte),
                Token::Space => text.push(if index + 1 == tokens.len() { b'\n' } else { b' ' }),
                Token::Integer { radix } => {
                    text.extend(spell_integer(self.number(Scalar::INT, rng).int(), *radix))
                }
                Token::Real => text.extend(self.number(Scalar::Double, rng).to_string().bytes()),
                Token::Word { most } => {
                    let word = self
                        .word(rng)
                        .into_iter()
                        .filter(u8::is_ascii_graphic)
                        .take(*most)
                        .collect::<Vec<_>>();
                    text.extend(if word.is_empty() { b"a".to_vec() } else { word });
                }
                Token::Bytes(size) => {
                    text.extend((0..(*size).min(LONGEST_ANSWER)).map(|_| self.byte(rng)))
                }
                Token::Set { members, most } => {
                    let mut run = self.token(rng);
                    run.retain(|byte| members.contains(byte));
                    run.extend(rng.pick(members).filter(|_| run.is_empty()));
                    text.extend(run.iter().take(*most));
                }
            }
            match tokens.get(index + 1) {
                Some(next)
                    if runs_on(token) && runs_on(next) && !matches!(next, Token::Set { .. }) =>
                {
                    text.push(b' ')
                }
                None if runs_on(token) => text.push(b'\n'),
                _ => {}
            }
        }
        text
    }
}

/// Whether a token takes whatever follows it directly as a part of itself.
pub fn runs_on(token: &Token) -> bool {
    matches!(token, Token::Integer { .. } | Token::Real | Token::Word { .. } | Token::Set { .. })
}
