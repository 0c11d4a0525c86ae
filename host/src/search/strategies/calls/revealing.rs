//! The edits that let a test see more of what a mutant does.
//!
//! Coverage needs no data but what steers a branch, so the corpus is full of zeros. On those, a
//! wrong operator, shift or variable mostly gives the right result.

use super::build::Builder;
use crate::model::api::NO_SLOT;
use crate::model::calls::{Event, EventKind, Step, Value};
use crate::model::field::Leaves;
use crate::model::input::Input;
use crate::model::value::Number;
use crate::sys::rng::Rng;

/// The test with a pattern in its outputs and a few getters at its end, if that changes it.
pub fn revealing(input: &Input, rng: &mut Rng) -> Option<Input> {
    const GETTERS: usize = 3;
    let mut case = input.calls.clone()?;
    for index in case.possible_outputs() {
        case.fill_with_pattern(index);
    }
    let mut getters = case.getters();
    // The first may give the whole object as a text.
    let mut others = getters.split_off(getters.len().min(1));
    rng.sample(&mut others, GETTERS - 1);
    for getter in getters.into_iter().chain(others) {
        case.read_back(getter);
    }
    Some(Input { calls: Some(case), ..input.clone() }).filter(|revealing| revealing != input)
}

pub fn fill_outputs(builder: &mut Builder) -> Option<()> {
    let outputs = builder.case.possible_outputs();
    let index = *builder.rng.pick(&outputs)?;
    builder.case.fill_with_pattern(index);
    Some(())
}

pub fn call_getter(builder: &mut Builder) -> Option<()> {
    let getters = builder.case.getters();
    builder.case.read_back(*builder.rng.pick(&getters)?);
    Some(())
}

/// Gives random values to many of the numbers and bytes that are zero.
pub fn replace_zeros(builder: &mut Builder) -> Option<()> {
    let odds = builder.rng.one_of([1, 2, 4]);
    let is_wide = builder.rng.one_in(2);
    for (leaf, number) in builder.case.numbers() {
        if number.real() == 0.0 && !leaf.is_count() && builder.rng.one_in(odds) {
            let number = if is_wide {
                builder.rng.bits() as i128
            } else {
                2 + builder.rng.below(100) as i128
            };
            builder.case.set_number(leaf, Number::Int(number));
        }
    }
    for leaf in builder.case.texts() {
        if builder.rng.one_in(odds) {
            for byte in builder.case.text_mut(leaf)?.iter_mut().filter(|byte| **byte == 0) {
                *byte = builder.rng.bits() as u8;
            }
        }
    }
    Some(())
}

/// Gives random bytes to the stubs of one call that filled a buffer with zeros, or from storage.
pub fn give_data_to_stubs(builder: &mut Builder, events: &[Event]) -> Option<()> {
    const LONGEST: usize = 64;
    let api = builder.api;
    let step = events.get(builder.rng.late(events.len()))?.step;
    builder.case.steps.get(step)?.call()?;
    builder.at = step;
    let odds = builder.rng.one_of([1, 2]);
    for event in events.iter().filter(|event| event.step == step) {
        let mut random_bytes = |size: usize| {
            Value::Bytes((0..size).map(|_| builder.rng.bits() as u8).collect(), NO_SLOT)
        };
        let added = match event.kind {
            EventKind::Unanswered {
                stub,
                parameter: parameter @ Some(_),
                size: size @ 1..=LONGEST,
            } if api.stubs.get(stub).is_some_and(|known| {
                let slot = parameter.and_then(|index| known.signature.parameters.get(index));
                let target = slot.and_then(|slot| api.types.target(slot.of));
                !known.uses_storage() && target.is_some_and(|of| !api.types.has_pointers(of))
            }) =>
            {
                Step::Answer { stub, parameter, value: random_bytes(size) }
            }
            EventKind::Loaded { device, block, offset, size: size @ 1..=LONGEST } => {
                Step::Overwrite { device, block, offset, bytes: random_bytes(size) }
            }
            _ => continue,
        };
        if builder.rng.one_in(odds) {
            builder.insert(added);
        }
    }
    Some(())
}
