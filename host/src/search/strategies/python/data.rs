//! The edits that change one argument of a test. Each returns `None` if it does not apply.

use std::sync::Arc;

use super::drawing::{Destination, Drawer};
use crate::model::field::Leaf;
use crate::model::python::{Call, Passing, Shape, Slot, TestCase, Value};
use crate::model::value::{Number, Scalar};

fn destination<'a>(slot: &Slot<'a>) -> Destination<'a> {
    Destination { function: slot.function, parameter: slot.parameter, depth: 1 }
}

fn pick_slot<'a>(
    drawer: &mut Drawer,
    case: &'a TestCase,
    is_meant: impl Fn(&Slot) -> bool,
) -> Option<Slot<'a>> {
    let mut slots = case.slots();
    slots.retain(is_meant);
    drawer.rng.pick(&slots).copied()
}

fn with_value(case: &TestCase, leaf: Leaf, value: Value) -> Option<TestCase> {
    let mut edited = case.clone();
    *edited.value_mut(leaf)? = value;
    Some(edited)
}

pub fn redraw(drawer: &mut Drawer, case: &TestCase) -> Option<TestCase> {
    let slot = pick_slot(drawer, case, |_| true)?;
    with_value(case, slot.leaf, drawer.value(slot.shape, destination(&slot))?)
}

/// Passes a value of any type, for the code that checks the types of its arguments.
pub fn mistype(drawer: &mut Drawer, case: &TestCase) -> Option<TestCase> {
    // The standard library's own checks are of no interest.
    let is_own = |slot: &Slot| {
        slot.parameter
            .is_some_and(|it| slot.function.parameters.iter().any(|own| std::ptr::eq(own, it)))
    };
    let slot = pick_slot(drawer, case, is_own)?;
    with_value(case, slot.leaf, drawer.anything(destination(&slot)))
}

pub fn change_number(drawer: &mut Drawer, case: &TestCase) -> Option<TestCase> {
    let slot = pick_slot(drawer, case, |slot| {
        matches!(slot.value, Value::Int(_) | Value::Float(_) | Value::Bool(_))
    })?;
    let mut value = slot.value.clone();
    match value.number() {
        None => value = Value::Bool(value == Value::Bool(false)),
        Some(old) => {
            let scalar = if matches!(old, Number::Real(_)) { Scalar::Double } else { Scalar::INT };
            let other = drawer.number(scalar, destination(&slot));
            value.set_number(match drawer.rng.below(8) {
                0..3 => other,
                3 => old.plus(other),
                // Units of time and size are products of the constants that convert them.
                4 => Number::Real(old.real() * other.real()),
                5 => Number::Real(-old.real()),
                _ => old.plus(Number::Int(drawer.rng.sign())),
            });
        }
    }
    with_value(case, slot.leaf, value)
}

pub fn change_text(drawer: &mut Drawer, case: &TestCase) -> Option<TestCase> {
    let slot = pick_slot(drawer, case, |slot| slot.is_free_text())?;
    let mut value = slot.value.clone();
    if let Value::Text(text) | Value::Bytes(text) = &mut value {
        for _ in 0..=drawer.rng.small(3) {
            drawer.change_text(text, destination(&slot));
        }
    }
    with_value(case, slot.leaf, value)
}

/// Adds, repeats, moves or drops an item of a container.
pub fn change_container(drawer: &mut Drawer, case: &TestCase) -> Option<TestCase> {
    let is_container = |slot: &Slot| {
        matches!(slot.value, Value::List(_) | Value::Tuple(_) | Value::Set(_) | Value::Dict(_))
    };
    let slot = pick_slot(drawer, case, is_container)?;
    let to = destination(&slot);
    let mut value = slot.value.clone();
    if let Value::Dict(pairs) = &mut value {
        let shapes = match slot.shape {
            Shape::Dict(shapes) => (**shapes).clone(),
            _ => [Shape::Str, Shape::Unknown],
        };
        let new = drawer.pair(&shapes, to)?;
        change_items(drawer, pairs, new);
    } else {
        let shape = slot.shape.of_part(slot.value, 0);
        let items = value.items_mut()?;
        let alike =
            items.first().filter(|_| matches!(shape, Shape::Unknown) && !drawer.rng.one_in(4));
        let new = match alike {
            Some(Value::Int(_)) => drawer.value(&Shape::Int, to)?,
            Some(Value::Text(_)) => drawer.value(&Shape::Str, to)?,
            Some(other) => other.clone(),
            None => drawer.value(shape, to)?,
        };
        change_items(drawer, items, new);
    }
    with_value(case, slot.leaf, value)
}

fn change_items<T: Clone>(drawer: &mut Drawer, items: &mut Vec<T>, new: T) {
    let at = drawer.rng.below(items.len());
    let other = drawer.rng.below(items.len());
    match drawer.rng.below(8) {
        _ if items.is_empty() => items.push(new),
        0 | 1 => _ = items.remove(at),
        2 => items.swap(at, other),
        3 => items.insert(other, items[at].clone()),
        4 => items.extend(vec![items[at].clone(); drawer.rng.small(24)]),
        5 => items.insert(at, new),
        _ => items.push(new),
    }
}

/// Makes two values equal, which chance seldom does.
pub fn copy_value(drawer: &mut Drawer, case: &TestCase) -> Option<TestCase> {
    let source = pick_slot(drawer, case, |slot| slot.value.stands_alone())?.value;
    let takes_it = |slot: &Slot| {
        slot.value != source
            && std::mem::discriminant(slot.value) == std::mem::discriminant(source)
            && slot.shape.admits(source, case.maker_of(source))
    };
    with_value(case, pick_slot(drawer, case, takes_it)?.leaf, source.clone())
}

/// Gives a call an optional argument that it lacks, or takes one away.
pub fn toggle_argument(drawer: &mut Drawer, case: &TestCase) -> Option<TestCase> {
    let has_options = |call: &Call| call.function.parameters.iter().any(|each| each.is_optional);
    let mut edited = case.clone();
    let mut count = 0;
    edited.for_each_call(&mut |call| count += usize::from(has_options(call)));
    let mut skipped = Some(drawer.rng.below(count));
    let main = Arc::clone(&case.main_call()?.1.function);
    edited.for_each_call(&mut |call| {
        if has_options(call) {
            if skipped == Some(0) {
                toggle_in(drawer, call, Destination { function: &main, parameter: None, depth: 1 });
            }
            skipped = skipped.and_then(|skipped| skipped.checked_sub(1));
        }
    });
    Some(edited)
}

fn toggle_in(drawer: &mut Drawer, call: &mut Call, to: Destination) -> Option<()> {
    let function = Arc::clone(&call.function);
    let optional: Vec<_> = function.parameters.iter().filter(|each| each.is_optional).collect();
    let parameter = *drawer.rng.pick(&optional)?;
    let is_for_it =
        |&operand: &usize| call.parameter_of(operand).is_some_and(|it| it.name == parameter.name);
    let given = (0..call.operands().count()).rfind(is_for_it).map(|at| at - call.on.iter().len());
    let takes_many = matches!(parameter.kind, Passing::Rest | Passing::Keywords);
    match given.filter(|_| !takes_many || drawer.rng.one_in(3)) {
        Some(at) if at < call.args.len() => call.args.truncate(at),
        Some(at) => _ = call.keywords.remove(at - call.args.len()),
        None => {
            let to = if function.defined_as.is_some() {
                Destination { function: &function, ..to }
            } else {
                to
            };
            let value = drawer.argument(parameter, to)?;
            drawer.pass(call, parameter, value, to);
        }
    }
    Some(())
}
