//! The edits that change which calls a test makes. Each returns `None` if it does not apply.

use std::sync::Arc;

use super::data;
use super::drawing::{Destination, Drawer, maker_of};
use crate::model::python::{Call, Callable, Shape, Step, TestCase, Value};

/// A test of one call. Half of the time that is of a function which has not yet returned.
pub fn new_test(drawer: &mut Drawer, _: &TestCase) -> Option<TestCase> {
    let picks = if drawer.rng.one_in(2) { 1 } else { 8 };
    let targets = (0..picks).filter_map(|_| drawer.rng.pick(&drawer.api.targets));
    let function = targets
        .min_by_key(|target| (target.is_last_resort, drawer.examples.has_returned(&target.name)))?;
    let case = TestCase::of(drawer.call(function, None)?);
    // With the right types a call may always fail, and then no other edit gets to try the wrong ones.
    if drawer.rng.one_in(8) { data::mistype(drawer, &case) } else { Some(case) }
}

/// Makes an object that a step makes on the spot into a step of its own, so that other calls can
/// use it. Returns the index of the new step.
fn name_an_object(drawer: &mut Drawer, case: &mut TestCase) -> Option<usize> {
    let mut slots = case.slots();
    slots.retain(|slot| maker_of(slot.value).is_some_and(|maker| !maker.makes.is_empty()));
    let leaf = drawer.rng.pick(&slots)?.leaf;
    let at = usize::from(leaf.step);
    let Value::Call(call) = case.value(leaf)?.clone() else { return None };
    case.insert_step(at, Step::Call(*call));
    *case.value_mut(crate::model::field::Leaf { step: leaf.step + 1, ..leaf })? = Value::Result(at);
    Some(at)
}

/// A call of a function with the result of a step as its object, or else as one of its arguments.
fn call_with(
    drawer: &mut Drawer,
    function: &Arc<Callable>,
    case: &TestCase,
    step: usize,
) -> Option<Call> {
    let object = Value::Result(step);
    let takes_it = |shape: &Shape| shape.admits(&object, case.maker_of(&object));
    let mut call = drawer.call(function, None)?;
    let shapes: Vec<_> = (0..call.operands().count())
        .map(|at| {
            call.parameter_of(at)
                .map(|it| &it.shape)
                .or(function.receiver.as_ref())
                .is_some_and(takes_it)
        })
        .collect();
    let places: Vec<_> = (0..shapes.len()).filter(|&at| shapes[at]).collect();
    let place = *places.get(drawer.rng.small(places.len()))?;
    *call.operands_mut().nth(place)? = object;
    Some(call)
}

/// Adds a call that uses one of the test's objects, before its last call or after it.
pub fn use_object(drawer: &mut Drawer, case: &TestCase) -> Option<TestCase> {
    let mut edited = case.clone();
    let makers = case.calls().filter(|(_, call)| !call.function.makes.is_empty());
    let known = drawer.rng.pick(&Vec::from_iter(makers.map(|(index, _)| index))).copied();
    let named = if known.is_none() || drawer.rng.one_in(3) {
        name_an_object(drawer, &mut edited)
    } else {
        None
    };
    let step = named.or(known)?;
    let classes = &edited.steps[step].call()?.function.makes;
    let class = classes.get(drawer.rng.small(classes.len()))?;
    let function = drawer.rng.pick(drawer.api.users_of(class))?;
    let call = call_with(drawer, function, &edited, step)?;
    let at = if drawer.rng.one_in(2) {
        edited.steps.len()
    } else {
        step + 1 + drawer.rng.below(edited.steps.len() - step)
    };
    edited.insert_step(at, Step::Call(call));
    Some(edited)
}

/// Adds a call of a function that shares a module's state with the others, or lies in their block.
pub fn add_related_call(drawer: &mut Drawer, case: &TestCase) -> Option<TestCase> {
    let (_, related) =
        case.calls().find(|(_, call)| call.function.has_state || call.function.is_entered)?;
    let picks = (0..16).filter_map(|_| drawer.rng.pick(&drawer.api.targets));
    let function =
        picks.max_by_key(|each| (each.has_state, each.module() == related.function.module()))?;
    let mut edited = case.clone();
    edited.insert_step(
        drawer.rng.late(case.steps.len() + 1),
        Step::Call(drawer.call(function, None)?),
    );
    Some(edited)
}

/// Gives the object and the arguments of the last call to another function that takes them.
pub fn call_sibling(drawer: &mut Drawer, case: &TestCase) -> Option<TestCase> {
    let (index, old) = case.calls().next_back()?;
    let class = old.operands().find_map(|operand| case.maker_of(operand)?.makes.first());
    let functions = class
        .filter(|_| !drawer.rng.one_in(4))
        .map_or(&drawer.api.targets[..], |class| drawer.api.users_of(class));
    let function = drawer.rng.pick(functions)?;
    let mut call = drawer.call(function, None)?;
    for (at, value) in old.operands().enumerate() {
        let name = old.parameter_of(at).map(|parameter| &parameter.name);
        let named = function.parameters.iter().find(|each| Some(&each.name) == name);
        let is_for_it = |&place: &usize| call.parameter_of(place).map(|it| &it.name) == name;
        let place = (0..call.operands().count()).find(is_for_it).unwrap_or(at);
        let shape = call.parameter_of(place);
        let shape =
            named.or(shape).map(|parameter| &parameter.shape).or(function.receiver.as_ref());
        if !shape.is_some_and(|shape| shape.admits(value, case.maker_of(value))) {
            continue;
        }
        match named.filter(|named| call.arguments().all(|(given, _)| given.name != named.name)) {
            Some(parameter) => {
                let to = Destination { function, parameter: None, depth: 1 };
                drawer.pass(&mut call, parameter, value.clone(), to);
            }
            None => call.operands_mut().nth(place).into_iter().for_each(|it| *it = value.clone()),
        }
    }
    let mut edited = case.clone();
    edited.steps[index] = Step::Call(call);
    Some(edited)
}

pub fn repeat_call(drawer: &mut Drawer, case: &TestCase) -> Option<TestCase> {
    let index = drawer.rng.late(case.steps.len());
    let call = case.steps.get(index)?.call()?;
    let mut edited = case.clone();
    // A call on an object that it makes on the spot would only do the same again.
    let is_on_the_spot = matches!(call.on, Some(Value::Call(_))) && case.steps.len() == 1;
    let index = if is_on_the_spot { name_an_object(drawer, &mut edited)? + 1 } else { index };
    if !call.function.has_state && edited.steps[index].needs().is_empty() {
        return None;
    }
    for _ in 0..=drawer.rng.small(8) {
        edited.insert_step(index, edited.steps[index].clone());
    }
    Some(edited)
}

pub fn drop_call(drawer: &mut Drawer, case: &TestCase) -> Option<TestCase> {
    let dropped = drawer.rng.below(case.steps.len());
    let mut edited = case.clone();
    edited.drop_steps(|index| index == dropped);
    (!edited.is_empty()).then_some(edited)
}

/// Ends a `with` block early, or by an exception.
pub fn leave_block(drawer: &mut Drawer, case: &TestCase) -> Option<TestCase> {
    let (entered, _) = case.calls().rfind(|(_, call)| call.function.is_entered)?;
    let exception = drawer.rng.pick(&drawer.api.exceptions).filter(|_| !drawer.rng.one_in(3));
    let mut edited = case.clone();
    let at = entered + 1 + drawer.rng.below(case.steps.len() - entered);
    edited.insert_step(at, Step::Leave(exception.cloned()));
    Some(edited)
}
