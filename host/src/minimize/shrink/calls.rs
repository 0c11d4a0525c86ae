//! The passes that simplify a test of a C library: its calls, other steps, members and arrays.

use std::sync::Arc;

use anyhow::Result;

use super::shrinker::Shrinker;
use crate::model::api::SlotId;
use crate::model::calls::{Access, Leaf, Step, TestCase, Value, VariableId};
use crate::model::field::Leaves;
use crate::model::input::Input;
use crate::model::value::Number;

/// Removes runs of calls, long ones first, and then each step that only prepares for a call.
pub fn delete_steps(shrinker: &mut Shrinker) -> Result<()> {
    let is_call = |step: &Step| step.call().is_some();
    let is_preparation = |step: &Step| !matches!(step, Step::Call(_) | Step::Make(..));
    delete_runs(shrinker, is_call)?;
    delete_runs(shrinker, is_preparation)
}

/// Steps are counted among those of their kind, since the variables that go with a deleted step
/// would shift any other index.
fn delete_runs(shrinker: &mut Shrinker, is_of_kind: impl Fn(&Step) -> bool) -> Result<()> {
    let indices = |input: &Input| -> Vec<usize> {
        let steps = input.calls.iter().flat_map(|case| case.steps.iter().enumerate());
        steps.filter(|(_, step)| is_of_kind(step)).map(|(index, _)| index).collect()
    };
    let mut run_len = indices(shrinker.input()).len().next_power_of_two();
    while run_len > 0 {
        let runs = indices(shrinker.input()).len().div_ceil(run_len);
        shrinker.sweep(runs, |input, nth| {
            let indices = indices(input);
            if let (Some(case), Some(run)) = (&mut input.calls, indices.chunks(run_len).nth(nth)) {
                case.drop_steps(|index| run.contains(&index));
            }
        })?;
        run_len /= 2;
    }
    Ok(())
}

/// Removes the members that a test need not set, and the last elements of its arrays.
pub fn delete_members(shrinker: &mut Shrinker) -> Result<()> {
    let Some(case) = &shrinker.input().calls else { return Ok(()) };
    let parts = removable_parts(case);
    // Variables that lose their last use stay until the end, so that each leaf keeps its place.
    shrinker.sweep(parts.len(), |input, index| {
        let (leaf, nth) = parts[index];
        match input.calls.as_mut().and_then(|case| case.value_mut(leaf)) {
            Some(Value::Record(members)) => remove_member(members, nth),
            Some(Value::Array(elements)) => elements.truncate(nth),
            _ => {}
        }
    })?;
    // They must go even if no work is left, because the compiler would warn of them.
    let mut tidied = shrinker.input().clone();
    tidied.calls.iter_mut().for_each(TestCase::drop_unused);
    if tidied != *shrinker.input() {
        shrinker.adopt_first_good(&[tidied])?;
    }
    Ok(())
}

/// The length of a buffer goes with the pointer to it.
fn remove_member(members: &mut Vec<(usize, Value)>, wanted: usize) {
    let Some(at) = members.iter().position(|(index, _)| *index == wanted) else { return };
    let buffer = members.remove(at).1.variable();
    members.retain(|(_, each)| !matches!(each, Value::Length { of, .. } if Some(*of) == buffer));
}

/// Each record with the index of a member, and each array with a shorter length. A pointer that is
/// left out is null, so it is offered only if the code tests for that or never follows it.
fn removable_parts(case: &TestCase) -> Vec<(Leaf, usize)> {
    let variables = case.variables();
    let may_be_null = |value: &Value| match value {
        Value::Address(place) => {
            place.variable().and_then(|id| variables.get(id)).is_some_and(|variable| {
                let usage = &case.api.usages[variable.slot];
                usage.is_nullable || (!usage.is_followed() && variable.count.is_some())
            })
        }
        _ => false,
    };
    let mut parts = Vec::new();
    for (leaf, value) in case.leaves() {
        match value {
            Value::Record(members) => {
                let removable =
                    members.iter().filter(|(_, each)| is_plain(each) || may_be_null(each));
                parts.extend(removable.map(|(index, _)| (leaf, *index)));
            }
            Value::Array(elements) if elements.iter().all(is_plain) => {
                let mut lengths = vec![1, elements.len() / 2, elements.len().saturating_sub(1)];
                lengths.retain(|&length| (1..elements.len()).contains(&length));
                lengths.dedup();
                parts.extend(lengths.into_iter().rev().map(|length| (leaf, length)));
            }
            _ => {}
        }
    }
    parts
}

fn is_plain(value: &Value) -> bool {
    match value {
        Value::Number(..) | Value::Bytes(..) => true,
        Value::Record(members) => members.iter().all(|(_, each)| is_plain(each)),
        Value::Array(elements) => elements.iter().all(is_plain),
        _ => false,
    }
}

/// Makes plain arrays of those whose address was fixed, all at once or else one at a time.
pub fn drop_alignment(shrinker: &mut Shrinker) -> Result<()> {
    let Some(case) = &shrinker.input().calls else { return Ok(()) };
    let variables = case.steps.iter().filter_map(|step| step.declared());
    let aligned: Vec<_> = variables.filter(|each| each.is_aligned).map(|each| each.id).collect();
    shrinker.sweep(aligned.len() + 1, |input, index| {
        let Some(case) = &mut input.calls else { return };
        for &id in aligned.get(index..=index).unwrap_or(&aligned) {
            make_plain(case, id);
        }
    })
}

/// Takes away an array's alignment, and the elements that the test skips at its start.
fn make_plain(case: &mut TestCase, id: VariableId) {
    let mut skipped_most = 0;
    for index in (0..case.steps.len()).rev() {
        if case.steps[index].uses(id) {
            case.step_mut(index).walk_mut(|value| match value {
                Value::Length { of, skipped, .. } if *of == id => *skipped = 0,
                Value::Address(place) if place.variable() == Some(id) => {
                    if let [Access::Index(skipped)] = &mut place.path[..] {
                        skipped_most = skipped_most.max(std::mem::take(skipped));
                    }
                }
                _ => {}
            });
        }
    }
    let Some(declaration) = case.declaration(id) else { return };
    if let Step::Make(variable, value) = case.step_mut(declaration) {
        variable.is_aligned = false;
        variable.count = variable.count.map(|count| count.saturating_sub(skipped_most));
        if let Value::Text(bytes, _) | Value::Bytes(bytes, _) = value {
            bytes.drain(..skipped_most.min(bytes.len()));
        }
    }
}

/// Uses an earlier variable in place of each later one that is declared just like it.
pub fn share_variables(shrinker: &mut Shrinker) -> Result<()> {
    let Some(case) = &shrinker.input().calls else { return Ok(()) };
    // The first go first, since what points to them is alike only once they are one.
    let declared = case.steps.iter().rev().filter_map(|step| step.declared());
    let ids: Vec<_> = declared.map(|variable| variable.id).collect();
    shrinker.sweep(ids.len(), |input, index| {
        let Some(case) = &mut input.calls else { return };
        let Some(later) = case.declaration(ids[index]) else { return };
        let Step::Make(variable, value) = &*case.steps[later] else { return };
        // Two outputs of one call must not hide each other.
        let is_written = case.api.usages[variable.slot].is_written_through;
        let twin = case.steps[..later].iter().find_map(|step| match &**step {
            Step::Make(other, other_value) if !is_written && other_value == value => {
                let is_alike = (other.of, other.count, other.is_aligned)
                    == (variable.of, variable.count, variable.is_aligned);
                let is_shared = |step: &Arc<Step>| {
                    step.call().is_some() && step.uses(other.id) && step.uses(variable.id)
                };
                (is_alike && !case.steps.iter().any(is_shared)).then_some(other.id)
            }
            _ => None,
        });
        let Some(twin) = twin else { return };
        case.steps.remove(later);
        for at in later..case.steps.len() {
            if case.steps[at].uses(ids[index]) {
                case.step_mut(at).renumber(|id| if id == ids[index] { twin } else { id });
            }
        }
    })
}

/// Makes smaller the arrays whose size is a guess. The search makes them ample.
pub fn shrink_guessed_arrays(shrinker: &mut Shrinker) -> Result<()> {
    let Some(case) = &shrinker.input().calls else { return Ok(()) };
    let guessed =
        case.steps.iter().filter_map(|step| step.declared()).filter(|each| each.is_guessed);
    // An array that the library writes to keeps some room, so that a harmless change does not overrun it.
    let least = |slot: SlotId| if case.api.usages[slot].is_followed() { 64 } else { 1 };
    let arrays: Vec<_> =
        guessed.filter_map(|each| Some((each.id, least(each.slot), each.count?))).collect();
    for (id, least, count) in arrays {
        let sizes = std::iter::successors(Some(least), |size| Some(size * 4));
        shrinker.try_alternatives(sizes.take_while(|&size| size < count), |input, size| {
            if let Some(case) = &mut input.calls
                && let Some(declaration) = case.declaration(id)
                && let Step::Make(variable, _) = case.step_mut(declaration)
            {
                variable.count = Some(size);
            }
        })?;
    }
    Ok(())
}

/// Clears the bits of flags that the test does not need, so that the rest can be written by name.
pub fn clear_flags(shrinker: &mut Shrinker) -> Result<()> {
    const MOST_FLAGS: usize = 12;
    let Some(case) = &shrinker.input().calls else { return Ok(()) };
    let mut with_masks = Vec::new();
    for (leaf, _) in case.numbers().into_iter().filter(|(leaf, _)| !leaf.is_count()) {
        let flags = case.slot_of(leaf).map_or(&[][..], |slot| &case.api.usages[slot].flags);
        if !flags.is_empty() {
            // The bits that the code never tests go first, since a sweep starts at the end.
            let known = flags.iter().filter(|&&flag| flag > 0).fold(0, |all, flag| all | flag);
            let masks = flags.iter().take(MOST_FLAGS).map(|flag| !flag).chain([known]);
            with_masks.extend(masks.map(|mask| (leaf, mask)));
        }
    }
    shrinker.sweep(with_masks.len(), |input, index| {
        let (leaf, mask) = with_masks[index];
        if let Some(case) = &mut input.calls
            && let Some(number @ Number::Int(..0 | 10..)) = case.number(leaf)
        {
            case.set_number(leaf, Number::Int(number.int() & mask));
        }
    })
}
