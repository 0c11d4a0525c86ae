//! A test of Python functions, and the edits that keep its references between steps right.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::api::Callable;
use super::expressions::is_standard;
use super::shape::Shape;
use super::value::{Call, Real, Value};
use crate::model::input::MAX_TEXT;

// What the driver is told about a test. driver.py has the same flags.
const IS_LAST_RESORT: u8 = 1;
const IS_GUESSED: u8 = 2;
const IS_MISTYPED: u8 = 4;
const IS_LARGE: u8 = 8;

/// With a number beyond this, a long run is no sign of a fault.
const LARGE: f64 = 1000.0;

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Step {
    /// If it gives a context manager, the steps after it lie in a `with` block.
    Call(Call),
    /// Ends the innermost such block, perhaps by raising the exception with this name inside it.
    Leave(Option<String>),
}

impl Step {
    pub fn call(&self) -> Option<&Call> {
        match self {
            Self::Call(call) => Some(call),
            Self::Leave(_) => None,
        }
    }

    pub fn call_mut(&mut self) -> Option<&mut Call> {
        match self {
            Self::Call(call) => Some(call),
            Self::Leave(_) => None,
        }
    }

    /// Visits all its values, each before those within it.
    pub fn walk<'a>(&'a self, visit: &mut dyn FnMut(&'a Value)) {
        for operand in self.call().into_iter().flat_map(Call::operands) {
            operand.walk(visit);
        }
    }

    pub fn walk_mut(&mut self, visit: &mut dyn FnMut(&mut Value)) {
        for operand in self.call_mut().into_iter().flat_map(Call::operands_mut) {
            operand.walk_mut(visit);
        }
    }

    /// The steps whose results it uses, once for each use.
    pub fn needs(&self) -> Vec<usize> {
        let mut needed = Vec::new();
        self.walk(&mut |value| {
            if let Value::Result(step) = value {
                needed.push(*step);
            }
        });
        needed
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct TestCase {
    pub steps: Vec<Step>,
}

impl TestCase {
    pub fn of(call: Call) -> Self {
        Self { steps: vec![Step::Call(call)] }
    }

    pub fn is_empty(&self) -> bool {
        self.steps.is_empty()
    }

    pub fn calls(&self) -> impl DoubleEndedIterator<Item = (usize, &Call)> {
        self.steps.iter().enumerate().filter_map(|(index, step)| Some((index, step.call()?)))
    }

    /// The call that the test is about: the last of a function under test, or else the last of all.
    pub fn main_call(&self) -> Option<(usize, &Call)> {
        self.calls().rfind(|(_, call)| call.function.is_target).or(self.calls().next_back())
    }

    /// The module that the test is about.
    pub fn module(&self) -> &str {
        self.main_call().map_or("", |(_, call)| call.function.module())
    }

    /// Visits the calls of its steps, and those within their arguments.
    pub fn for_each_call(&mut self, visit: &mut dyn FnMut(&mut Call)) {
        for step in &mut self.steps {
            step.call_mut().into_iter().for_each(&mut *visit);
            step.walk_mut(&mut |value| {
                if let Value::Call(call) = value {
                    visit(call);
                }
            });
        }
    }

    /// The function whose result a value is.
    pub fn maker_of<'a>(&'a self, value: &'a Value) -> Option<&'a Callable> {
        match value {
            Value::Call(call) => Some(&call.function),
            Value::Result(step) => Some(&self.steps.get(*step)?.call()?.function),
            _ => None,
        }
    }

    /// The modules outside the standard library whose functions it names.
    pub fn modules(&self) -> BTreeSet<&str> {
        let mut modules: BTreeSet<_> =
            self.calls().map(|(_, call)| call.function.module()).collect();
        for step in &self.steps {
            step.walk(&mut |value| match value {
                Value::Call(call) => _ = modules.insert(call.function.module()),
                Value::Name(name) => modules.extend(name.split(':').next()),
                _ => {}
            });
        }
        modules.retain(|module| !is_standard(module));
        modules
    }

    /// The number of its values and bytes. A step counts for several values.
    pub fn size(&self) -> usize {
        const PER_STEP: usize = 6;
        let mut size = PER_STEP * self.steps.len();
        for step in &self.steps {
            step.walk(&mut |value| {
                size += match value {
                    Value::Text(text) | Value::Bytes(text) => 1 + text.len(),
                    Value::Call(_) => PER_STEP / 2,
                    _ => 1,
                }
            });
        }
        size
    }

    pub fn insert_step(&mut self, at: usize, step: Step) {
        for later in &mut self.steps[at..] {
            later.walk_mut(&mut |value| match value {
                Value::Result(index) if *index >= at => *index += 1,
                _ => {}
            });
        }
        self.steps.insert(at, step);
    }

    /// Drops some steps, and all that need their results.
    pub fn drop_steps(&mut self, is_dropped: impl Fn(usize) -> bool) {
        let mut new_indices: Vec<Option<usize>> = Vec::new();
        for (index, mut step) in std::mem::take(&mut self.steps).into_iter().enumerate() {
            let mut is_kept = !is_dropped(index);
            step.walk_mut(&mut |value| {
                if let Value::Result(needed) = value {
                    match new_indices.get(*needed).copied().flatten() {
                        Some(new) => *needed = new,
                        None => is_kept = false,
                    }
                }
            });
            new_indices.push(is_kept.then_some(self.steps.len()));
            self.steps.extend(is_kept.then_some(step));
        }
    }

    /// Splits it into tests that share neither objects nor the state of a module. An exception ends
    /// a test, so calls that have nothing to do with each other fare better apart.
    pub fn independent_parts(&self) -> Vec<Self> {
        let mut groups: Vec<usize> = Vec::new();
        let mut stateful = None;
        let mut blocks = Vec::new();
        for (index, step) in self.steps.iter().enumerate() {
            let mut related = step.needs();
            related.extend(blocks.last());
            match step.call() {
                Some(call) if call.function.is_entered => blocks.push(index),
                Some(_) => {}
                None => _ = blocks.pop(),
            }
            if step.call().is_some_and(|call| call.function.has_state) {
                related.extend(stateful.replace(index));
            }
            let joined: Vec<_> =
                related.iter().filter_map(|&step| groups.get(step).copied()).collect();
            groups.push(index);
            for group in groups.iter_mut().filter(|group| joined.contains(group)) {
                *group = index;
            }
        }
        let part = |group: &usize| {
            let mut part = self.clone();
            part.drop_steps(|index| groups[index] != *group);
            part
        };
        BTreeSet::from_iter(&groups).into_iter().map(part).collect()
    }

    /// Mends what an edit of its bytes or numbers has broken.
    pub fn make_runnable(&mut self) {
        for step in &mut self.steps {
            step.walk_mut(&mut |value| match value {
                Value::Text(text) if text.len() > MAX_TEXT || str::from_utf8(text).is_err() => {
                    text.truncate(MAX_TEXT);
                    *text = text.utf8_chunks().flat_map(|chunk| chunk.valid().bytes()).collect();
                }
                Value::Bytes(bytes) => bytes.truncate(MAX_TEXT),
                _ => {}
            });
        }
        self.for_each_call(&mut keep_to_ranges);
    }

    /// What the driver needs to know in order to tell whose fault an exception is.
    pub fn flags(&self) -> u8 {
        let mut flags = 0;
        let is_last_resort = |function: &Callable| function.is_last_resort;
        let is_misnamed = |call: &Call| {
            call.function.is_overridden_for(call.on.as_ref().and_then(|on| self.maker_of(on)))
        };
        if self.calls().any(|(_, call)| is_last_resort(&call.function) || is_misnamed(call)) {
            flags |= IS_LAST_RESORT;
        }
        for slot in self.slots() {
            let maker = self.maker_of(slot.value);
            if slot.is_guessed {
                flags |= IS_GUESSED;
            } else if !slot.shape.admits(slot.value, maker) {
                flags |= IS_MISTYPED;
            }
            if maker.is_some_and(is_last_resort) {
                flags |= IS_LAST_RESORT;
            }
            if slot.value.number().is_some_and(|number| !(-LARGE..=LARGE).contains(&number.real()))
            {
                flags |= IS_LARGE;
            }
        }
        flags
    }

    /// The test as a worker gets it.
    pub fn encoded(&self) -> Vec<u8> {
        serde_json::to_vec(&(self.flags(), self)).unwrap_or_default()
    }

    /// What is wrong with a stored test, if it could not be run or written down.
    pub fn flaw(&self) -> Option<String> {
        let is_name = |name: &str| name.chars().all(|it| it.is_alphanumeric() || "_.".contains(it));
        let is_path = |name: &str| name.split_once(':').is_some_and(|(_, path)| is_name(path));
        let is_call = |call: &Call| {
            is_path(&call.function.name) && call.keywords.iter().all(|(name, _)| is_name(name))
        };
        let is_sound = |index: usize, step: &Step| {
            let mut is_sound = match step {
                Step::Call(call) => is_call(call),
                Step::Leave(exception) => exception.as_deref().is_none_or(is_path),
            };
            step.walk(&mut |value| {
                is_sound &= match value {
                    Value::Result(needed) => *needed < index,
                    Value::Name(name) => is_path(name),
                    Value::Call(call) => is_call(call),
                    Value::LongInt(digits) => {
                        digits.trim_start_matches('-').bytes().all(|it| it.is_ascii_digit())
                    }
                    _ => true,
                }
            });
            is_sound
        };
        let index =
            self.steps.iter().enumerate().position(|(index, step)| !is_sound(index, step))?;
        Some(format!("step {} has a name that is none, or needs a later step", index + 1))
    }
}

/// A range that the user has set holds for every test, whatever has made that.
fn keep_to_ranges(call: &mut Call) {
    if !call.function.parameters.iter().any(|each| matches!(each.shape, Shape::Range(..))) {
        return;
    }
    let range_of = |index| match call.parameter_of(index)?.shape {
        Shape::Range(least, most, is_real) => Some((least.get(), most.get(), is_real)),
        _ => None,
    };
    let ranges: Vec<_> = (0..call.operands().count()).map(range_of).collect();
    for (operand, range) in call.operands_mut().zip(ranges) {
        let Some((least, most, is_real)) = range else { continue };
        let number = operand.number().map(|number| number.real());
        let is_right_type = is_real || matches!(operand, Value::Int(_));
        if !is_right_type || !number.is_some_and(|number| (least..=most).contains(&number)) {
            let kept = number.unwrap_or(least).max(least).min(most);
            *operand =
                if is_real { Value::Float(Real::new(kept)) } else { Value::Int(kept as i64) };
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn case(json: &str) -> TestCase {
        serde_json::from_str(json).unwrap()
    }

    const TWO_OBJECTS: &str = r#"[{"call":{"function":"m:A"}},{"call":{"function":"m:B"}},
        {"call":{"function":"m:A.f","on":{"result":0}}},{"call":{"function":"m:B.g","on":{"result":1}}}]"#;

    #[test]
    fn a_dropped_step_takes_its_users_with_it_and_the_others_keep_their_objects() {
        let mut dropped = case(TWO_OBJECTS);
        dropped.drop_steps(|index| index == 0);
        let expected =
            r#"[{"call":{"function":"m:B"}},{"call":{"function":"m:B.g","on":{"result":0}}}]"#;
        assert_eq!(dropped, case(expected));
        assert_eq!(case(TWO_OBJECTS).independent_parts()[1], dropped);
    }

    #[test]
    fn a_name_that_is_code_and_a_result_from_the_future_are_flaws() {
        assert_eq!(case(TWO_OBJECTS).flaw(), None);
        for call in [r#"{"function":"m:f(); g"}"#, r#"{"function":"m:f","args":[{"result":0}]}"#] {
            assert!(case(&format!(r#"[{{"call":{call}}}]"#)).flaw().is_some(), "{call}");
        }
    }
}
