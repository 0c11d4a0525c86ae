//! The passes that make an input's numbers smaller and rounder.

use anyhow::Result;

use super::shrinker::Shrinker;
use crate::minimize::round::rounder;
use crate::model::field::Field;
use crate::model::input::Input;
use crate::model::value::Number;

/// A way to make all positive integers of an input smaller without reversing the order of any two.
#[derive(Clone, Copy)]
enum Scaling {
    /// Numbers them by size, starting from this number.
    RankFrom(i128),
    DivideBy(i128),
}

impl Scaling {
    const BOLDEST_FIRST: [Self; 5] = [
        Self::RankFrom(1),
        Self::RankFrom(2),
        Self::DivideBy(1000),
        Self::DivideBy(10),
        Self::DivideBy(2),
    ];

    /// `sorted` holds each of the input's positive integers once, in ascending order.
    fn apply(self, int: i128, sorted: &[i128]) -> i128 {
        match self {
            Self::RankFrom(first) => first + sorted.partition_point(|&other| other < int) as i128,
            Self::DivideBy(divisor) => int / divisor,
        }
    }
}

/// Makes all positive integers smaller at once, for numbers that only make sense together. No side
/// of the triangle `700 900 800` can become small alone, but all three can become `2 4 3`.
pub fn scale_down_together(shrinker: &mut Shrinker) -> Result<()> {
    let positives: Vec<_> = Field::numbers(shrinker.input())
        .filter(|(_, number)| matches!(number, Number::Int(1..)))
        .map(|(field, number)| (field, number.int()))
        .collect();
    let mut sorted: Vec<_> = positives.iter().map(|(_, int)| *int).collect();
    sorted.sort_unstable();
    sorted.dedup();
    // A lone number is left to `round_each`, and single digits are simple enough.
    let largest = sorted.last().copied().unwrap_or(0);
    if sorted.len() < 2 || largest < 10 {
        return Ok(());
    }

    let scalings = Scaling::BOLDEST_FIRST
        .into_iter()
        .filter(|scaling| scaling.apply(largest, &sorted) < largest);
    shrinker.try_alternatives(scalings, |input, scaling| {
        for &(field, int) in &positives {
            field.set(input, Number::Int(scaling.apply(int, &sorted)));
        }
    })?;
    Ok(())
}

/// Zeroes all numbers at once, then 16 at a time, then 4. Most numbers of a long input do not
/// matter, and this deals with them in far fewer runs than rounding each would take.
pub fn zero_in_groups(shrinker: &mut Shrinker) -> Result<()> {
    let fields = number_fields(shrinker.input());
    for group_len in [fields.len(), 16, 4] {
        if (2..=fields.len()).contains(&group_len) {
            zero_groups(shrinker, &fields, group_len)?;
        }
    }
    Ok(())
}

/// Zeroes each number that does not matter.
pub fn zero_each(shrinker: &mut Shrinker) -> Result<()> {
    let fields = number_fields(shrinker.input());
    zero_groups(shrinker, &fields, 1)
}

fn zero_groups(shrinker: &mut Shrinker, fields: &[Field], group_len: usize) -> Result<()> {
    let groups: Vec<_> = fields.chunks(group_len).collect();
    shrinker.sweep(groups.len(), |input, index| set_all(input, groups[index], Number::Int(0)))
}

/// Replaces each number by the roundest that will do. If it cannot change alone, it is tried
/// together with all fields that equal it, which takes `7717 7717` to `1 1` when they must match.
pub fn round_each(shrinker: &mut Shrinker) -> Result<()> {
    let mut tried_together = Vec::new();
    for field in number_fields(shrinker.input()) {
        if shrinker.is_spent() {
            break;
        }
        let Some(number) = field.get(shrinker.input()) else { continue };
        if round_fields(shrinker, &[field], number)? || tried_together.contains(&number) {
            continue;
        }
        tried_together.push(number);
        let equal_fields: Vec<_> = Field::numbers(shrinker.input())
            .filter(|(_, other)| *other == number)
            .map(|(field, _)| field)
            .collect();
        if equal_fields.len() > 1 {
            round_fields(shrinker, &equal_fields, number)?;
        }
    }
    Ok(())
}

/// Gives fields that all hold `number` one rounder number. Returns whether any would do.
fn round_fields(shrinker: &mut Shrinker, fields: &[Field], number: Number) -> Result<bool> {
    shrinker.try_alternatives(rounder(number), |input, rounded| set_all(input, fields, rounded))
}

fn number_fields(input: &Input) -> Vec<Field> {
    Field::numbers(input).map(|(field, _)| field).collect()
}

fn set_all(input: &mut Input, fields: &[Field], number: Number) {
    for field in fields {
        field.set(input, number);
    }
}
