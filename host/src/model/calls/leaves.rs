//! The numbers and strings of a test, as a flat list. The strategies and the shrinker edit these as
//! they do the fields of any other input, and need not know about steps.

use super::case::TestCase;
use super::step::{Step, Value};
use crate::model::api::{Api, SlotId};
use crate::model::field::{Leaf, Leaves};
use crate::model::value::{Number, Scalar};

impl Leaf {
    /// This stands for the number of elements in the array that a step makes.
    const COUNT: u16 = u16::MAX;

    pub fn count_of(step: usize) -> Self {
        Self { step: step as u16, nth: Self::COUNT }
    }

    pub fn is_count(self) -> bool {
        self.nth == Self::COUNT
    }
}

impl Leaves for TestCase {
    /// The numbers that may be changed, with the sizes of arrays among them.
    fn numbers(&self) -> Vec<(Leaf, Number)> {
        let mut numbers = Vec::new();
        for (leaf, value) in self.leaves() {
            if leaf.nth == 0 {
                let count = Leaf::count_of(leaf.step.into());
                numbers.extend(self.number(count).map(|number| (count, number)));
            }
            if let Value::Number(number, _) = value {
                numbers.push((leaf, number.number()));
            }
        }
        numbers
    }

    fn number(&self, leaf: Leaf) -> Option<Number> {
        if !leaf.is_count() {
            let Value::Number(number, _) = self.value(leaf)? else { return None };
            return Some(number.number());
        }
        // Only an array whose length the library is told may have any size. A string has the size
        // of its text.
        let Step::Make(variable, value) = &**self.steps.get(usize::from(leaf.step))? else {
            return None;
        };
        let count = variable.count?.max(value.element_count());
        let is_free = !matches!(value, Value::Text(..)) && self.slot_of(leaf).is_some();
        is_free.then_some(Number::Int(count as i128))
    }

    /// Stores as much of `number` as the leaf's type and range allow.
    fn set_number(&mut self, leaf: Leaf, number: Number) {
        let Some(slot) = self.number(leaf).and_then(|_| self.slot_of(leaf)) else { return };
        if leaf.is_count() {
            let count = self.api.usages[slot].clamp(number).int();
            return self.resize(leaf.step.into(), count);
        }
        let api = std::sync::Arc::clone(&self.api);
        if let Some(Value::Number(old, _)) = self.value_mut(leaf) {
            old.set(number);
            old.set(api.usages[slot].clamp(old.number()));
        }
    }

    fn scalar(&self, leaf: Leaf) -> Scalar {
        match self.value(leaf) {
            Some(Value::Number(number, _)) => number.scalar,
            _ => Scalar::Int { bytes: 2, signed: false },
        }
    }

    /// The strings and buffers that may be changed.
    fn texts(&self) -> Vec<Leaf> {
        let is_text = |value: &Value| matches!(value, Value::Text(..) | Value::Bytes(..));
        self.leaves()
            .into_iter()
            .filter(|(_, value)| is_text(value))
            .map(|(leaf, _)| leaf)
            .collect()
    }

    fn text(&self, leaf: Leaf) -> &[u8] {
        self.value(leaf).and_then(Value::bytes).unwrap_or_default()
    }

    fn text_mut(&mut self, leaf: Leaf) -> Option<&mut Vec<u8>> {
        match self.value_mut(leaf)? {
            Value::Text(bytes, _) | Value::Bytes(bytes, _) => Some(bytes),
            _ => None,
        }
    }
}

impl TestCase {
    /// Every value of the test, in order.
    pub fn leaves(&self) -> Vec<(Leaf, &Value)> {
        let mut leaves = Vec::with_capacity(4 * self.steps.len());
        for (index, step) in self.steps.iter().enumerate() {
            let mut nth = 0;
            step.walk(|value| {
                leaves.push((Leaf { step: index as u16, nth }, value));
                nth = nth.saturating_add(1).min(Leaf::COUNT - 1);
            });
        }
        leaves
    }

    pub fn value(&self, leaf: Leaf) -> Option<&Value> {
        let mut found = None;
        let mut nth = 0;
        self.steps.get(usize::from(leaf.step))?.walk(|value| {
            if nth == usize::from(leaf.nth) {
                found = Some(value);
            }
            nth += 1;
        });
        found
    }

    pub fn value_mut(&mut self, leaf: Leaf) -> Option<&mut Value> {
        self.value(leaf)?;
        let mut skip = usize::from(leaf.nth);
        let values = self.step_mut(leaf.step.into()).values_mut();
        values.iter_mut().find_map(|value| nth_mut(value, &mut skip))
    }

    /// The slot that a number or a string was made for. For the size of an array, it is the slot
    /// that is given that size.
    pub fn slot_of(&self, leaf: Leaf) -> Option<SlotId> {
        if !leaf.is_count() {
            return match self.value(leaf)? {
                Value::Number(_, slot) | Value::Text(_, slot) | Value::Bytes(_, slot) => {
                    Some(*slot)
                }
                _ => None,
            };
        }
        let array = self.steps.get(usize::from(leaf.step))?.declared()?.id;
        let mut found = None;
        for step in &self.steps[usize::from(leaf.step)..] {
            step.walk(|value| match *value {
                Value::Length { of, slot, .. } if of == array => found = Some(slot),
                _ => {}
            });
        }
        found
    }

    /// A copy of the test with another number at a leaf.
    pub fn with_number(&self, leaf: Leaf, number: i128) -> Self {
        let mut changed = self.clone();
        changed.set_number(leaf, Number::Int(number));
        changed.make_runnable();
        changed
    }

    /// Lets the array that holds a text end with it, if the test is free to choose its size.
    pub fn drop_padding(&mut self, text: Leaf) {
        let step = usize::from(text.step);
        let count = Leaf::count_of(step);
        let Some(slot) = self.number(count).and_then(|_| self.slot_of(count)) else { return };
        let least = self.api.usages[slot].clamp(Number::Int(0)).int().max(0) as usize;
        if let Step::Make(variable, Value::Text(..) | Value::Bytes(..)) = self.step_mut(step) {
            variable.count = variable.count.map(|count| count.min(least));
        }
    }

    fn resize(&mut self, step: usize, count: i128) {
        let Some(variable) = self.steps[step].declared() else { return };
        let element_size = self.api.types.size(variable.of).max(1);
        // Elements that are added are zeros, which is no valid pointer and no valid handle.
        let can_grow = !self.api.types.has_pointers(variable.of);
        let Step::Make(variable, value) = self.step_mut(step) else { return };
        let most = if can_grow || value.element_count() == 0 {
            Api::LONGEST_ARRAY / element_size
        } else {
            value.element_count()
        };
        // A number that is far too large wraps around, or most random sizes would be the largest.
        let count = count.rem_euclid(most as i128 + 1) as usize;
        variable.count = Some(count);
        match value {
            Value::Bytes(bytes, _) => bytes.truncate(count),
            Value::Array(elements) => elements.truncate(count),
            _ => {}
        }
    }
}

/// Skips `skip` values in the order of [`Value::walk`], and counts it down on the way.
fn nth_mut<'a>(value: &'a mut Value, skip: &mut usize) -> Option<&'a mut Value> {
    if *skip == 0 {
        return Some(value);
    }
    *skip -= 1;
    match value {
        Value::Record(members) => members.iter_mut().find_map(|(_, each)| nth_mut(each, skip)),
        Value::Array(elements) => elements.iter_mut().find_map(|each| nth_mut(each, skip)),
        Value::Stream(_, content) => nth_mut(content, skip),
        _ => None,
    }
}
