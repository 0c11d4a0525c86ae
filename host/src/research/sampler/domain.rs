//! The numbers that each field of an input may take.

use crate::model::field::{Field, parse_numeral};
use crate::model::input::{Channel, Input};
use crate::model::run::{Token, Want};
use crate::model::value::Number;
use crate::search::corpus::CorpusEntry;

/// With both ends included.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Range(Number, Number);

const DEFAULT: Range = Range(Number::Int(-1000), Number::Int(1000));

impl Range {
    pub fn parse(text: &str) -> Option<Self> {
        let (low, high) = text.split_once("..")?;
        let [low, high] = [low, high]
            .map(|end| parse_numeral(end.trim().as_bytes()).filter(|end| end.real().is_finite()));
        Some(Self(low?, high?)).filter(|Self(low, high)| low.real() <= high.real())
    }

    /// From -1 to 1 for the whole range.
    fn at(self, place: f32, is_real: bool) -> Number {
        let share = f64::from(place.clamp(-1.0, 1.0) + 1.0) / 2.0;
        match self {
            Self(Number::Int(low), Number::Int(high)) if !is_real => {
                Number::Int(high.min(low + (share * (high - low + 1) as f64) as i128))
            }
            Self(low, high) => {
                let real = low.real() * (1.0 - share) + high.real() * share;
                Number::Real(
                    format!("{real:.5e}").parse().unwrap_or(real).clamp(low.real(), high.real()),
                )
            }
        }
    }
}

impl std::fmt::Display for Range {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}..{}", self.0, self.1)
    }
}

/// All inputs of one form.
pub struct Space {
    form: Input,
    /// Each with whether the program reads it as a real.
    axes: Vec<(Field, Range, bool)>,
}

impl Space {
    /// The last range serves all later numbers. `None` if there is no number.
    pub fn of(entry: &CorpusEntry, ranges: &[Range]) -> Option<Self> {
        let is_real = |field: Field| match field {
            Field::Numeral(channel, nth) => {
                numeric_tokens(entry, channel).nth(nth) == Some(&Token::Real)
            }
            _ => field.scalar(&entry.input).is_real(),
        };
        let ranges = ranges.iter().chain(std::iter::repeat(ranges.last().unwrap_or(&DEFAULT)));
        let axes = Field::numbers(&entry.input)
            .zip(ranges)
            .map(|((field, _), range)| (field, *range, is_real(field)));
        Some(Self { form: entry.input.clone(), axes: axes.collect() })
            .filter(|space| space.dimensions() > 0)
    }

    pub fn dimensions(&self) -> usize {
        self.axes.len()
    }

    pub fn input_at(&self, point: &[f32]) -> Input {
        let mut input = self.form.clone();
        for (&(field, range, is_real), &place) in self.axes.iter().zip(point) {
            field.set(&mut input, range.at(place, is_real));
        }
        input
    }
}

fn numeric_tokens(entry: &CorpusEntry, channel: Channel) -> impl Iterator<Item = &Token> {
    let formats =
        entry.reads.iter().filter(move |read| read.channel == channel).flat_map(|read| match &read
            .want
        {
            Want::Format(tokens) => &tokens[..],
            _ => &[],
        });
    formats.filter(|token| matches!(token, Token::Integer { .. } | Token::Real))
}

#[test]
fn a_range_holds_both_its_ends_and_nothing_beyond() {
    let range = Range::parse("-2..3").unwrap();
    assert_eq!(
        [-9.0, -1.0, 0.0, 0.99, 1.0].map(|place| range.at(place, false).int()),
        [-2, -2, 1, 3, 3]
    );
    assert_eq!(Range::parse("-1.5..1.5").unwrap().at(0.5, false), Number::Real(0.75));
    assert_eq!(["3..2", "1", "a..b", "0..inf"].map(Range::parse), [None; 4]);
}
