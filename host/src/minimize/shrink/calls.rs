//! The passes that remove parts of a test of a C library: calls, other steps, members and elements.

use anyhow::Result;

use super::shrinker::Shrinker;
use crate::model::calls::{Leaf, Step, TestCase, Value};
use crate::model::input::Input;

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
            Some(Value::Record(members)) if nth < members.len() => drop(members.remove(nth)),
            Some(Value::Array(elements)) => elements.truncate(nth),
            _ => {}
        }
    })?;
    shrinker.sweep(1, |input, _| input.calls.iter_mut().for_each(TestCase::drop_unused))
}

/// A pointer that is left out is null, and a length that is left out no longer fits its buffer. So
/// only numbers, and pointers that may be null, are offered.
fn removable_parts(case: &TestCase) -> Vec<(Leaf, usize)> {
    let mut parts = Vec::new();
    for (leaf, value) in case.leaves() {
        match value {
            Value::Record(members) => {
                let removable = members.iter().enumerate().filter(|(_, (_, each))| is_plain(each));
                parts.extend(removable.map(|(nth, _)| (leaf, nth)));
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
