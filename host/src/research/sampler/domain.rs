//! The input domain that the samplers draw from: a range for each number of one well-formed input.
//!
//! The samplers work with *points*, which have one coordinate from -1 to 1 for each number. With
//! the template `3 4` and the range `0..100` for both numbers, the point (-1, 0) is the input
//! `0 50`.

use crate::model::field::{Field, parse_numeral};
use crate::model::input::{Channel, Input};
use crate::model::run::{Token, Want};
use crate::model::value::Number;
use crate::search::corpus::CorpusEntry;

/// A range of numbers that includes both its ends.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Range {
    low: Number,
    high: Number,
}

const DEFAULT_RANGE: Range = Range { low: Number::Int(-1000), high: Number::Int(1000) };

impl Range {
    /// Parses text such as `-2..3` or `0..0.5`. Both ends must be finite, and in order.
    pub fn parse(text: &str) -> Option<Self> {
        let (low, high) = text.split_once("..")?;
        let low = parse_finite(low)?;
        let high = parse_finite(high)?;
        (low.real() <= high.real()).then_some(Self { low, high })
    }

    /// The number at a coordinate, where -1 is the low end and 1 is the high end. It is an integer
    /// if both ends are, unless `is_real` is set.
    fn at(self, coordinate: f32, is_real: bool) -> Number {
        let share = f64::from(coordinate.clamp(-1.0, 1.0) + 1.0) / 2.0;
        if !is_real && let (Number::Int(low), Number::Int(high)) = (self.low, self.high) {
            let offset = (share * (high - low + 1) as f64) as i128;
            return Number::Int(high.min(low + offset));
        }
        let low = self.low.real();
        let high = self.high.real();
        let real = low * (1.0 - share) + high * share;
        // Six significant digits keep a test readable, but rounding may step outside the range.
        let rounded = format!("{real:.5e}").parse().unwrap_or(real);
        Number::Real(rounded.clamp(low, high))
    }
}

fn parse_finite(text: &str) -> Option<Number> {
    parse_numeral(text.trim().as_bytes()).filter(|number| number.real().is_finite())
}

impl std::fmt::Display for Range {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}..{}", self.low, self.high)
    }
}

/// One number of the template.
struct Axis {
    field: Field,
    range: Range,
    /// Whether the subject reads it as a real.
    is_real: bool,
}

/// All inputs that differ from a template only in their numbers.
pub struct Space {
    template: Input,
    axes: Vec<Axis>,
}

impl Space {
    /// Takes the entry's input as the template, and gives its numbers the `ranges` in order. The
    /// last range also serves all later numbers. Returns `None` if the input holds no number.
    pub fn of(entry: &CorpusEntry, ranges: &[Range]) -> Option<Self> {
        let mut axes = Vec::new();
        for (index, (field, _)) in Field::numbers(&entry.input).enumerate() {
            let range = *ranges.get(index).or(ranges.last()).unwrap_or(&DEFAULT_RANGE);
            axes.push(Axis { field, range, is_real: is_read_as_real(entry, field) });
        }
        if axes.is_empty() {
            return None;
        }
        Some(Self { template: entry.input.clone(), axes })
    }

    pub fn dimensions(&self) -> usize {
        self.axes.len()
    }

    pub fn input_at(&self, point: &[f32]) -> Input {
        let mut input = self.template.clone();
        for (axis, &coordinate) in self.axes.iter().zip(point) {
            axis.field.set(&mut input, axis.range.at(coordinate, axis.is_real));
        }
        input
    }
}

/// A numeral has no type of its own, so the nth numeral is matched with the nth numeric conversion
/// in the formats that read its channel.
fn is_read_as_real(entry: &CorpusEntry, field: Field) -> bool {
    match field {
        Field::Numeral(channel, nth) => {
            numeric_tokens(entry, channel).nth(nth) == Some(&Token::Real)
        }
        _ => field.scalar(&entry.input).is_real(),
    }
}

fn numeric_tokens(entry: &CorpusEntry, channel: Channel) -> impl Iterator<Item = &Token> {
    let reads = entry.reads.iter().filter(move |read| read.channel == channel);
    let tokens = reads.flat_map(|read| match &read.want {
        Want::Format(tokens) => &tokens[..],
        _ => &[],
    });
    tokens.filter(|token| matches!(token, Token::Integer { .. } | Token::Real))
}

#[test]
fn a_range_holds_both_its_ends_and_nothing_beyond() {
    let range = Range::parse("-2..3").unwrap();
    assert_eq!(
        [-9.0, -1.0, 0.0, 0.99, 1.0].map(|coordinate| range.at(coordinate, false).int()),
        [-2, -2, 1, 3, 3]
    );
    assert_eq!(Range::parse("-1.5..1.5").unwrap().at(0.5, false), Number::Real(0.75));
    assert_eq!(["3..2", "1", "a..b", "0..inf"].map(Range::parse), [None; 4]);
}
