//! The pass that makes the data of a C library's test distinct and not zero.
//!
//! The other passes drive data to zero, on which `a + b`, `a - b` and `b << 8 | a` all agree. This
//! one runs last, when only the data that the test needs is left.

use std::collections::BTreeSet;

use anyhow::Result;

use super::shrinker::Shrinker;
use crate::model::calls::{Leaf, Step, TestCase, Value};
use crate::model::field::Leaves;
use crate::model::value::{Number, Scalar};

/// No two of these have a sum, a difference or a product that is a third.
const SMALL_NUMBERS: [i128; 12] = [3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37, 41];
/// No more than this many bytes of a buffer are changed.
const MOST_BYTES: usize = 32;

pub fn make_distinct(shrinker: &mut Shrinker) -> Result<()> {
    fill_input_buffers(shrinker)?;
    distinct_bytes(shrinker)?;
    distinct_numbers(shrinker)
}

/// Writes out the first zeros of each buffer that the library reads, so that they can be changed.
fn fill_input_buffers(shrinker: &mut Shrinker) -> Result<()> {
    const MOST_ADDED: usize = 8;
    let steps = shrinker.input().calls.as_ref().map_or(0, |case| case.steps.len());
    shrinker.sweep(steps, |input, index| {
        let Some(case) = &mut input.calls else { return };
        let Some(Step::Make(variable, value)) = case.steps.get(index).map(|step| &**step) else {
            return;
        };
        let usage = &case.api.usages[variable.slot];
        let count = variable.count.unwrap_or(0).min(MOST_ADDED);
        if case.api.types.is_byte(variable.of)
            && usage.is_read_through
            && !usage.is_written_through
            && !matches!(value, Value::Text(..) | Value::Pattern)
            && value.element_count() < count
        {
            let mut bytes = value.bytes().unwrap_or_default().to_vec();
            let first_added = bytes.len();
            bytes.resize(count, 0);
            vary(&mut bytes, first_added..count, index, case.api.types.is_char(variable.of));
            let filled = Value::Bytes(bytes, variable.slot);
            case.step_mut(index).values_mut()[0] = filled;
        }
    })
}

/// Tries all the bytes of a buffer at once, and then one at a time.
fn distinct_bytes(shrinker: &mut Shrinker) -> Result<()> {
    let Some(case) = &shrinker.input().calls else { return Ok(()) };
    let is_buffer = |leaf: &Leaf| matches!(case.value(*leaf), Some(Value::Bytes(..)));
    let buffers: Vec<_> = case.texts().into_iter().filter(is_buffer).collect();
    for (nth, leaf) in buffers.into_iter().enumerate() {
        let length = shrinker.input().calls.as_ref().map_or(0, |case| case.text(leaf).len());
        let length = length.min(MOST_BYTES);
        let is_of_characters = shrinker.input().calls.as_ref().is_some_and(|case| {
            case.steps[usize::from(leaf.step)]
                .declared()
                .is_some_and(|variable| case.api.types.is_char(variable.of))
        });
        shrinker.sweep(length + 1, |input, index| {
            if let Some(bytes) = input.calls.as_mut().and_then(|case| case.text_mut(leaf)) {
                vary(
                    bytes,
                    if index == length { 0..length } else { index..index + 1 },
                    nth,
                    is_of_characters,
                );
            }
        })?;
    }
    Ok(())
}

/// Changes each byte in a range that is zero, or that repeats an earlier byte of binary data. Each
/// buffer of a test gets bytes of its own: 0x11, 0x12 and so on for the first, and 0x21 for the next.
/// An array of `char` gets letters.
fn vary(
    bytes: &mut [u8],
    range: std::ops::Range<usize>,
    nth_buffer: usize,
    is_of_characters: bool,
) {
    let is_text = bytes.iter().all(|byte| byte.is_ascii_graphic() || byte.is_ascii_whitespace());
    let is_filler = bytes.iter().all(|&byte| byte == b'a');
    for at in range.start..range.end.min(bytes.len()) {
        if is_filler || (is_of_characters && bytes[at] == 0) {
            bytes[at] = b'a' + ((at + nth_buffer) % 26) as u8;
        } else if !is_text
            && !is_of_characters
            && (bytes[at] == 0 || bytes[..at].contains(&bytes[at]))
        {
            bytes[at] = (0x11 + 0x10 * (nth_buffer % 6) + at) as u8;
        }
    }
}

fn distinct_numbers(shrinker: &mut Shrinker) -> Result<()> {
    let Some(case) = &shrinker.input().calls else { return Ok(()) };
    let leaves: Vec<_> = case.numbers().into_iter().map(|(leaf, _)| leaf).collect();
    for leaf in leaves {
        let Some(case) = &shrinker.input().calls else { break };
        let others: BTreeSet<_> = case
            .numbers()
            .iter()
            .filter(|(other, _)| *other != leaf)
            .map(|(_, each)| each.int())
            .collect();
        let is_dull =
            |number: Number| [0.0, 1.0].contains(&number.real()) || others.contains(&number.int());
        if !is_quantity(case, leaf) || !case.number(leaf).is_some_and(is_dull) {
            continue;
        }
        let unused = SMALL_NUMBERS.into_iter().find(|number| !others.contains(number));
        let is_zero = case.number(leaf).is_some_and(|number| number.real() == 0.0);
        // A number that must stay below another may still be 1.
        let alternatives = unused.into_iter().chain(is_zero.then_some(1));
        shrinker.try_alternatives(alternatives, |input, number| {
            if let Some(case) = &mut input.calls {
                case.set_number(leaf, Number::Int(number));
            }
        })?;
    }
    Ok(())
}

/// Whether a leaf is a number to compute with. A mode, a flag or a status reads best as it is, and
/// so does the size of a buffer or a device.
fn is_quantity(case: &TestCase, leaf: Leaf) -> bool {
    let Some(Value::Number(number, slot)) = case.value(leaf) else { return false };
    let usage = &case.api.usages[*slot];
    let is_named = |&id: &usize| case.api.constants[id].value == number.number().int();
    number.scalar != Scalar::Bool
        && !matches!(*case.steps[usize::from(leaf.step)], Step::FailStub { .. })
        && !usage.is_choice
        && usage.geometry.is_none()
        && (usage.is_quantity || !usage.constants.iter().any(is_named))
}
