//! The values of a test as a flat list. The strategies and the shrinker edit its numbers and texts
//! as they do the fields of any other input.

use super::api::{Callable, Parameter};
use super::case::TestCase;
use super::shape::Shape;
use super::value::{Call, Real, Value};
use crate::model::field::{Leaf, Leaves};
use crate::model::value::{Number, Scalar};

/// One value of a test, and what is known about the place where it stands.
#[derive(Clone, Copy)]
pub struct Slot<'a> {
    pub leaf: Leaf,
    pub value: &'a Value,
    pub shape: &'a Shape,
    /// The parameter that gets it, or gets the container that it is in.
    pub parameter: Option<&'a Parameter>,
    /// The nearest of the project's functions that it goes to.
    pub function: &'a Callable,
    /// Nothing settles which values belong here.
    pub is_guessed: bool,
}

impl Slot<'_> {
    /// Whether it is a text that may be edited, which one of a few fixed choices may not.
    pub fn is_free_text(&self) -> bool {
        matches!(self.value, Value::Text(_) | Value::Bytes(_))
            && !matches!(self.shape, Shape::Choice(_))
    }
}

fn add_operands<'a>(call: &'a Call, outer: Option<Slot<'a>>, step: u16, slots: &mut Vec<Slot<'a>>) {
    let is_own = call.function.defined_as.is_some();
    let function = outer.filter(|_| !is_own).map_or(&*call.function, |outer| outer.function);
    for (index, value) in call.operands().enumerate() {
        let parameter = call.parameter_of(index);
        let shape = match parameter {
            Some(parameter) => Some(&parameter.shape),
            None => call.function.receiver.as_ref().filter(|_| index == 0),
        };
        let is_guessed = parameter.is_some_and(|parameter| parameter.is_guessed)
            || (!is_own && outer.is_some_and(|outer| outer.is_guessed));
        let leaf = Leaf { step, nth: 0 };
        let shape = shape.unwrap_or(&Shape::Unknown);
        add(Slot { leaf, value, shape, parameter, function, is_guessed }, slots);
    }
}

fn add<'a>(mut slot: Slot<'a>, slots: &mut Vec<Slot<'a>>) {
    let before = slots.last().filter(|last| last.leaf.step == slot.leaf.step);
    slot.leaf.nth = before.map_or(0, |last| last.leaf.nth.saturating_add(1));
    slots.push(slot);
    if let Value::Call(call) = slot.value {
        return add_operands(call, Some(slot), slot.leaf.step, slots);
    }
    let mut index = 0;
    slot.value.for_each_part(&mut |value| {
        add(Slot { value, shape: slot.shape.of_part(slot.value, index), ..slot }, slots);
        index += 1;
    });
}

/// The value that comes after `skipped` others, each counted before those within it.
fn nth_within<'a>(
    values: impl IntoIterator<Item = &'a mut Value>,
    skipped: &mut u16,
) -> Option<&'a mut Value> {
    for value in values {
        let Some(fewer) = skipped.checked_sub(1) else { return Some(value) };
        *skipped = fewer;
        if let Some(found) = nth_within(value.parts_mut(), skipped) {
            return Some(found);
        }
    }
    None
}

impl Value {
    pub fn number(&self) -> Option<Number> {
        match *self {
            Self::Int(int) => Some(Number::Int(int.into())),
            Self::Float(real) => Some(Number::Real(real.get())),
            _ => None,
        }
    }

    /// A number stays of its type, and anything else stays as it is.
    pub fn set_number(&mut self, number: Number) {
        match self {
            Self::Int(int) => *int = Scalar::LONG.wrap(number.int()) as i64,
            Self::Float(real) => *real = Real::new(number.real()),
            _ => {}
        }
    }
}

impl TestCase {
    /// Every value of the test, each before those within it.
    pub fn slots(&self) -> Vec<Slot<'_>> {
        let mut slots = Vec::with_capacity(8);
        for (index, call) in self.calls() {
            add_operands(call, None, index as u16, &mut slots);
        }
        slots
    }

    pub fn value(&self, Leaf { step, nth }: Leaf) -> Option<&Value> {
        let mut found = None;
        let mut count = 0;
        self.steps.get(usize::from(step))?.walk(&mut |value| {
            if count == usize::from(nth) {
                found = Some(value);
            }
            count += 1;
        });
        found
    }

    pub fn value_mut(&mut self, Leaf { step, mut nth }: Leaf) -> Option<&mut Value> {
        nth_within(self.steps.get_mut(usize::from(step))?.call_mut()?.operands_mut(), &mut nth)
    }
}

impl Leaves for TestCase {
    fn numbers(&self) -> Vec<(Leaf, Number)> {
        self.slots().iter().filter_map(|slot| Some((slot.leaf, slot.value.number()?))).collect()
    }

    fn number(&self, leaf: Leaf) -> Option<Number> {
        self.value(leaf)?.number()
    }

    fn set_number(&mut self, leaf: Leaf, number: Number) {
        if let Some(value) = self.value_mut(leaf) {
            value.set_number(number);
        }
    }

    fn scalar(&self, leaf: Leaf) -> Scalar {
        if matches!(self.value(leaf), Some(Value::Float(_))) {
            Scalar::Double
        } else {
            Scalar::LONG
        }
    }

    fn texts(&self) -> Vec<Leaf> {
        self.slots().iter().filter(|slot| slot.is_free_text()).map(|slot| slot.leaf).collect()
    }

    fn text(&self, leaf: Leaf) -> &[u8] {
        match self.value(leaf) {
            Some(Value::Text(text) | Value::Bytes(text)) => text,
            _ => &[],
        }
    }

    fn text_mut(&mut self, leaf: Leaf) -> Option<&mut Vec<u8>> {
        match self.value_mut(leaf)? {
            Value::Text(text) | Value::Bytes(text) => Some(text),
            _ => None,
        }
    }
}
