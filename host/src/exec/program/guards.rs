//! The instructions that skip a step which no caller would take, and those that keep track of
//! handles for that purpose.
//!
//! Whether `open` succeeds is known only when it runs. A person would not go on to `read` from a
//! handle that failed to open, so the driver skips such a call, and the search then drops it.

use super::writer::{Operation, Writer};
use crate::model::api::{Length, Lifecycle, Slot};
use crate::model::calls::{Access, Call, Located, Place, Step, Value, VariableId};

impl Writer<'_> {
    pub fn guard(&mut self, step: &Step) {
        step.walk(|value| {
            if let Value::Load(place) = value {
                self.guard_load(place);
            }
        });
        match step {
            Step::Call(call) => self.guard_call(call),
            Step::Set(place, value) => {
                if !place.path.is_empty() {
                    self.guard_inner_place(place);
                }
                self.guard_lengths_within(value, self.variables.locate(place));
            }
            Step::Make(variable, value) => {
                let located = self.variables.locate(&Place::of_variable(variable.id));
                self.guard_lengths_within(value, located);
            }
            _ => {}
        }
    }

    /// A pointer that an earlier call gave must be neither null nor freed.
    fn guard_load(&mut self, place: &Place) {
        if let Some(id) = place.variable() {
            self.put_indexed(Operation::RequireUsable, id);
        }
        if self.variables.locate(place).is_some_and(|at| self.api.types.target(at.of).is_some()) {
            self.push_word(&Value::Load(place.clone()));
            self.put_plain(Operation::RequireNotNull);
        }
    }

    fn guard_inner_place(&mut self, place: &Place) {
        let is_behind_pointer = place.path.iter().any(|each| matches!(each, Access::Follow(_)));
        if is_behind_pointer && let Some(id) = place.variable() {
            self.put_indexed(Operation::RequireUsable, id);
        }
    }

    /// Whether a variable is a handle that a function must open before any other may use it.
    fn must_be_opened(&self, id: VariableId) -> bool {
        self.variables.get(id).is_some_and(|variable| {
            let is_single = variable.count.is_none() && !variable.is_guessed;
            is_single && self.api.opened_handles.contains(&self.api.types.identity(variable.of))
        })
    }

    fn guard_call(&mut self, call: &Call) {
        let parameters = &self.api.functions[call.function].signature.parameters;
        for (slot, argument) in parameters.iter().zip(&call.arguments) {
            let Some(place) = argument.place() else { continue };
            let Some(id) = place.variable().filter(|&id| self.must_be_opened(id)) else { continue };
            let needs_blank = place.path.is_empty()
                && matches!(
                    self.api.usages[slot.id].lifecycle,
                    Lifecycle::Opens | Lifecycle::Prepares
                );
            if needs_blank {
                self.put_indexed(Operation::RequireNotOpen, id);
            } else if !call.ignores_lifecycle {
                self.put_indexed(Operation::RequireOpen, id);
            }
        }
        self.guard_lengths(parameters, &|index| call.arguments.get(index));
    }

    fn guard_lengths_within(&mut self, value: &Value, located: Option<Located>) {
        if let (Value::Record(members), Some(located)) = (value, located) {
            let member = |wanted| Some(&members.iter().find(|(index, _)| *index == wanted)?.1);
            self.guard_lengths(self.api.types.members(located.of), &member);
        }
    }

    /// A length that an earlier call gave must fit the array that it goes with.
    fn guard_lengths<'v>(&mut self, slots: &[Slot], given: &dyn Fn(usize) -> Option<&'v Value>) {
        for (index, slot) in slots.iter().enumerate() {
            if let Some(Length::In(sibling)) = self.api.usages[slot.id].length
                && let Some(length @ Value::Load(_)) = given(sibling)
                && let Some(array) = given(index).and_then(Value::variable)
            {
                self.push_word(length);
                let count = self.variables.count(array).unwrap_or(0);
                self.put_wide(Operation::RequireAtMost, count as u64);
            }
        }
    }

    /// Notes which handles a call has opened and closed.
    pub fn track_handles(&mut self, call: &Call) {
        let api = self.api;
        let parameters = &api.functions[call.function].signature.parameters;
        let passed = || {
            let pairs = parameters.iter().zip(&call.arguments);
            pairs.filter_map(|(slot, argument)| Some((slot, argument.place()?.whole_variable()?)))
        };
        for (slot, id) in passed() {
            match api.usages[slot.id].lifecycle {
                Lifecycle::Opens => {
                    // A copy does not depend on its original, which has the same type.
                    let is_parent = |(other, _): &(&Slot, _)| {
                        api.handle_of(other.of).is_some_and(|of| Some(of) != api.handle_of(slot.of))
                    };
                    let parent = passed().find(is_parent).map_or(id, |(_, parent)| parent);
                    self.put(Operation::Open, 0, id, parent as u64);
                }
                Lifecycle::Closes => self.put_indexed(Operation::Close, id),
                Lifecycle::Uses | Lifecycle::Prepares => {}
            }
        }
    }
}
