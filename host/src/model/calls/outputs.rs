//! The edits that let a test's checks see more of what its calls did.
//!
//! An output that starts as zeros hides a missing write of 0, so it gets a pattern instead. An
//! object whose members are private shows its state only through its getters, so the test calls
//! those at its end. Whether such an edit leaves the test as good as it was takes a run to tell.

use std::sync::Arc;

use super::case::TestCase;
use super::step::{Call, Place, Step, Value, Variable};
use crate::model::api::{FunctionId, Lifecycle, SlotId, TypeId};

impl TestCase {
    /// The indices of the steps that make a variable which the library may only be meant to write.
    pub fn possible_outputs(&self) -> Vec<usize> {
        let api = &self.api;
        let is_output = |&index: &usize| {
            let Step::Make(variable, value) = &*self.steps[index] else { return false };
            let usage = &api.usages[variable.slot];
            let mut is_plain = true;
            value.walk(&mut |inner| {
                is_plain &= matches!(
                    inner,
                    Value::Number(..)
                        | Value::Bytes(..)
                        | Value::Null(_)
                        | Value::Record(_)
                        | Value::Array(_)
                );
            });
            // A caller may be expected to zero a handle, or a buffer that the library works in.
            let is_handle = api.handles.contains(&api.types.identity(variable.of));
            let is_result = usage.lifecycle == Lifecycle::Opens && api.is_small(variable.of);
            is_plain
                && usage.is_written_through
                && (is_result || !is_handle)
                && !(variable.is_guessed && usage.is_retained)
                && variable.count != Some(0)
                && api.types.flexible_member(variable.of).is_none()
                && !api.types.is_const(variable.of)
        };
        (0..self.steps.len()).filter(is_output).collect()
    }

    /// Gives the pattern to the variable that a step makes.
    pub fn fill_with_pattern(&mut self, index: usize) {
        if let Step::Make(variable, value) = self.step_mut(index) {
            variable.count = variable.count.map(|count| count.max(value.element_count()));
            *value = Value::Pattern;
        }
    }

    pub fn has_pattern(&self) -> bool {
        self.steps.iter().any(|step| matches!(**step, Step::Make(_, Value::Pattern)))
    }

    /// Gives zeros to each variable that has the pattern. It is only a guess that the library does
    /// not read such a variable, so a failure counts only if it happens without the pattern too.
    pub fn clear_patterns(&mut self) {
        for index in 0..self.steps.len() {
            if let Step::Make(variable, Value::Pattern) = &*self.steps[index] {
                self.steps[index] = Arc::new(Step::Make(variable.clone(), Value::ZEROS));
            }
        }
    }

    /// The getters that can show what the main call did. Those that give a text come first, since
    /// that often shows a whole object.
    pub fn getters(&self) -> Vec<FunctionId> {
        let api = &self.api;
        let Some(main) = self.main_call().and_then(|index| self.steps[index].call()) else {
            return Vec::new();
        };
        let changed = self.handles_of(main);
        let globals_written = &api.functions[main.function].globals_written;
        let mut getters: Vec<_> = (0..api.functions.len())
            .filter(|&id| {
                let function = &api.functions[id];
                let mut taken =
                    function.signature.parameters.iter().filter_map(|slot| api.handle_of(slot.of));
                function.is_getter
                    && function.scope.is_seen_from(self.unit)
                    && self.calls().all(|(_, call)| !call.reads_back || call.function != id)
                    && id != main.function
                    && (taken.any(|of| changed.iter().any(|(handle, _)| *handle == of))
                        || function.globals_read.iter().any(|each| globals_written.contains(each)))
            })
            .collect();
        getters.sort_by_key(|&id| api.types.target(api.functions[id].signature.result).is_none());
        getters
    }

    /// Adds a call of a getter at the end, unless the test lacks a handle that it needs.
    pub fn read_back(&mut self, getter: FunctionId) {
        let api = Arc::clone(&self.api);
        let function = &api.functions[getter];
        let main = self.main_call().unwrap_or(0);
        let earlier_calls = self.calls().rev().filter(|(index, _)| *index <= main);
        let handles: Vec<_> = earlier_calls.flat_map(|(_, call)| self.handles_of(call)).collect();

        let mut next_id = self.next_id();
        let mut variable = |of: TypeId, slot: SlotId| {
            let name = &api.usages[slot].variable_name;
            next_id += 1;
            Variable {
                id: next_id - 1,
                name: if name.is_empty() { "value".into() } else { Arc::clone(name) },
                of: api.types.unqualified(of),
                count: None,
                slot,
                is_aligned: false,
                is_guessed: false,
            }
        };
        let mut steps = Vec::new();
        let mut arguments = Vec::new();
        for slot in &function.signature.parameters {
            if let Some(wanted) = api.handle_of(slot.of) {
                let Some((_, handle)) = handles.iter().find(|(of, _)| *of == wanted) else {
                    return;
                };
                arguments.push(handle.clone());
            } else if let Some(target) = api.types.target(slot.of) {
                let output = variable(target, slot.id);
                arguments.push(Value::Address(Place::of_variable(output.id)));
                steps.push(Step::Make(output, Value::Pattern));
            }
        }
        let result = Some(function.signature.result).filter(|&of| !api.types.is_void(of));
        steps.push(Step::Call(Call {
            function: getter,
            arguments,
            extra_types: Vec::new(),
            result: result.map(|of| variable(of, function.result_slot)),
            ignores_lifecycle: false,
            stops: false,
            reads_back: true,
        }));
        self.steps.extend(steps.into_iter().map(Arc::new));
    }

    /// The handles that a call is given and returns, each after its type. One that it is given
    /// comes first, since a returned one is often only a part of that.
    fn handles_of(&self, call: &Call) -> Vec<(TypeId, Value)> {
        let parameters = &self.api.functions[call.function].signature.parameters;
        let mut handles = Vec::new();
        for (slot, argument) in parameters.iter().zip(&call.arguments) {
            if let Some(of) = self.api.handle_of(slot.of).filter(|_| argument.place().is_some()) {
                handles.push((of, argument.clone()));
            }
        }
        if let Some(result) = &call.result
            && let Some(of) = self.api.handle_of(result.of)
        {
            handles.push((of, Value::Load(Place::of_variable(result.id))));
        }
        handles
    }
}
