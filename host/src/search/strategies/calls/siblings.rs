//! The edit that gives the arguments of one call to another function of the same family.
//!
//! Libraries often have several ways in to the same code, such as `parse` and `parse_with_options`.
//! An input that got far through one is likely to get far through the other.

use super::build::Builder;
use super::sequence::pick_call;
use crate::model::api::{FunctionId, Length, Slot};
use crate::model::calls::{Call, Step, Value};

/// Adds a call of a function whose first parameters are those of an existing call, with the same
/// arguments for them. Half of the time it takes that call's place.
pub fn call_sibling(builder: &mut Builder) -> Option<()> {
    let index = pick_call(builder)?;
    let original = builder.case.steps[index].call()?.clone();
    let with_arguments = |&function: &FunctionId| {
        let shared = shared_parameters(builder, &original, function);
        (function != original.function && shared > 0).then_some((function, shared))
    };
    let siblings: Vec<_> = builder.catalog.public.iter().filter_map(with_arguments).collect();
    let &(function, shared) = builder.rng.pick(&siblings)?;

    builder.at = index + 1;
    let added = builder.add_call(function)?;
    let api = builder.api;
    let Step::Call(call) = builder.case.step_mut(added) else { return None };
    let parameters = &api.functions[function].signature.parameters;
    for (at, parameter) in parameters.iter().enumerate().take(shared) {
        call.arguments[at] = original.arguments[at].clone();
        if let Value::Number(_, slot) | Value::Text(_, slot) | Value::Length { slot, .. } =
            &mut call.arguments[at]
        {
            *slot = parameter.id;
        }
    }
    if builder.rng.one_in(2) {
        builder.case.drop_steps(|each| each == index);
    }
    Some(())
}

/// How many leading arguments of a call suit `function` as well. It is 0 if they are only handles,
/// which any new call would be given anyway.
fn shared_parameters(builder: &Builder, call: &Call, function: FunctionId) -> usize {
    let api = builder.api;
    let own = &api.functions[call.function].signature.parameters;
    let other = &api.functions[function].signature.parameters;
    if [call.function, function].iter().any(|&id| api.functions[id].variadic.is_some()) {
        return 0;
    }
    let mut shared =
        own.iter().zip(other).take_while(|(own, other)| is_alike(builder, own, other)).count();
    // A buffer and its length go together, or not at all.
    let is_cut_at = |slots: &[Slot], count: usize| {
        slots.iter().enumerate().any(|(at, slot)| {
            let length = builder.length_of(slot.id);
            let siblings = length.as_ref().map_or(&[][..], Length::siblings);
            siblings.iter().any(|&sibling| (sibling < count) != (at < count))
        })
    };
    while is_cut_at(own, shared) || is_cut_at(other, shared) {
        shared -= 1;
    }
    let has_data = own[..shared].iter().any(|slot| api.handle_of(slot.of).is_none());
    let has_null = call.arguments[..shared].iter().any(|each| matches!(each, Value::Null(_)));
    if has_data && !has_null { shared } else { 0 }
}

/// Whether a value that is valid for one parameter is valid for the other.
fn is_alike(builder: &Builder, one: &Slot, other: &Slot) -> bool {
    let api = builder.api;
    // A struct that is no handle has only those members filled in that its own callee reads.
    let is_plain_record = api.handle_of(one.of).is_none()
        && api.types.record(api.types.target(one.of).unwrap_or(one.of)).is_some();
    let rules = |slot: &Slot| {
        let usage = &api.usages[slot.id];
        (
            (usage.lifecycle, usage.range, builder.corpus.constraints.bound_of(slot.id)),
            (usage.is_string, usage.is_array, usage.is_freed, usage.is_written_through),
            (builder.length_of(slot.id), &usage.casts),
            api.types.target(slot.of).map(|target| api.types.is_const(target)),
        )
    };
    one.name == other.name
        && api.types.are_alike(one.of, other.of)
        && !is_plain_record
        && rules(one) == rules(other)
}
