//! The passes for the tests of Python modules. Their numbers and texts are left to the usual ones.

use anyhow::Result;

use super::shrinker::Shrinker;
use crate::model::field::Leaf;
use crate::model::python::{Call, Slot, Step, TestCase, Value};

/// Tries an edit with each number below `count`, from the last to the first.
pub fn sweep(
    shrinker: &mut Shrinker,
    count: usize,
    edit: impl Fn(&mut TestCase, usize),
) -> Result<()> {
    shrinker.sweep(count, |input, index| {
        if let Some(case) = &mut input.python {
            edit(case, index);
        }
    })
}

pub fn leaves_where(shrinker: &Shrinker, is_meant: impl Fn(&Slot) -> bool) -> Vec<Leaf> {
    let slots = shrinker.input().python.iter().flat_map(TestCase::slots);
    slots.filter(is_meant).map(|slot| slot.leaf).collect()
}

fn step_count(shrinker: &Shrinker) -> usize {
    shrinker.input().python.as_ref().map_or(0, |case| case.steps.len())
}

pub fn simplify(shrinker: &mut Shrinker) -> Result<()> {
    sweep(shrinker, step_count(shrinker), |case, dropped| {
        let mut shorter = case.clone();
        shorter.drop_steps(|index| index == dropped);
        if !shorter.is_empty() {
            *case = shorter;
        }
    })?;
    sweep(shrinker, step_count(shrinker), inline_result)?;
    drop_optional_arguments(shrinker)?;
    drop_items(shrinker)?;
    unwrap_values(shrinker)
}

/// A result that is used once needs no variable.
fn inline_result(case: &mut TestCase, step: usize) {
    let uses = case.steps.iter().flat_map(Step::needs).filter(|&needed| needed == step).count();
    let call = case.steps.get(step).and_then(Step::call).filter(|call| !call.function.is_entered);
    let Some(call) = call.filter(|_| uses == 1).cloned() else { return };
    for later in &mut case.steps[step + 1..] {
        later.walk_mut(&mut |value| {
            if *value == Value::Result(step) {
                *value = Value::call(call.clone());
            }
        });
    }
    case.drop_steps(|index| index == step);
}

fn drop_optional_arguments(shrinker: &mut Shrinker) -> Result<()> {
    // Each argument is known by the number of its call, and by its own among that call's operands.
    let mut places = Vec::new();
    let mut number = 0;
    shrinker.input().python.clone().unwrap_or_default().for_each_call(&mut |call| {
        places.extend((0..call.operands().count()).map(|operand| (number, operand)));
        number += 1;
    });
    sweep(shrinker, places.len(), |case, index| {
        let (wanted, operand) = places[index];
        let mut number = 0;
        case.for_each_call(&mut |call| {
            if number == wanted && operand < call.operands().count() {
                drop_if_optional(call, operand);
            }
            number += 1;
        });
    })
}

fn drop_if_optional(call: &mut Call, operand: usize) {
    if !call.parameter_of(operand).is_some_and(|parameter| parameter.is_optional) {
        return;
    }
    let position = operand - call.on.iter().len();
    let takes_many = call.function.parameter_at(position).is_some_and(|it| !it.has_position());
    match position.checked_sub(call.args.len()) {
        Some(keyword) => _ = call.keywords.remove(keyword),
        None if takes_many || position + 1 == call.args.len() => _ = call.args.remove(position),
        None => {}
    }
}

/// A container keeps one item if that will do, since an empty one shows less of what is done with it.
fn drop_items(shrinker: &mut Shrinker) -> Result<()> {
    fn length(value: &Value) -> usize {
        match value {
            Value::List(items) | Value::Tuple(items) | Value::Set(items) => items.len(),
            Value::Dict(pairs) => pairs.len(),
            _ => 0,
        }
    }
    // Going backwards, a deletion does not move the containers that are still to be tried.
    for leaf in leaves_where(shrinker, |slot| length(slot.value) > 1).into_iter().rev() {
        let current =
            |shrinker: &Shrinker| shrinker.input().python.as_ref()?.value(leaf).map(length);
        let mut run = current(shrinker).unwrap_or(0) / 2;
        while run > 0 {
            sweep(shrinker, current(shrinker).unwrap_or(0).div_ceil(run), |case, index| {
                let Some(value) = case.value_mut(leaf) else { return };
                let dropped =
                    (index * run).min(length(value))..((index + 1) * run).min(length(value));
                match value {
                    _ if dropped.len() == length(value) => {}
                    Value::Dict(pairs) => _ = pairs.drain(dropped),
                    other => other
                        .items_mut()
                        .into_iter()
                        .for_each(|items| _ = items.drain(dropped.clone())),
                }
            })?;
            run /= 2;
        }
    }
    Ok(())
}

/// Puts a part of a value in its place, such as an object in the place of a copy that a method makes.
fn unwrap_values(shrinker: &mut Shrinker) -> Result<()> {
    let leaves = leaves_where(shrinker, |slot| slot.value.depth() > 1);
    sweep(shrinker, leaves.len(), |case, index| {
        let slots = case.slots();
        let Some(slot) = slots.iter().find(|slot| slot.leaf == leaves[index]) else { return };
        let mut part = None;
        slot.value.for_each_part(&mut |inner| {
            let is_alike = std::mem::discriminant(inner) == std::mem::discriminant(slot.value);
            if part.is_none() && is_alike && slot.shape.admits(inner, case.maker_of(inner)) {
                part = Some(inner.clone());
            }
        });
        if let (Some(part), Some(value)) = (part, case.value_mut(leaves[index])) {
            *value = part;
        }
    })
}
