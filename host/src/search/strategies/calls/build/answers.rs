//! What stubs return and write.

use super::builder::Builder;
use super::values::Filling;
use crate::model::api::{Class, ParameterRole, Stub, StubId, TypeId};
use crate::model::calls::{Access, Place, Step, Value, Variable};

/// Before a call has run, nothing says which stubs it gets to, so only a few get answers.
const MOST_STUBS_GUESSED: usize = 4;
const LONGEST_ANSWER: usize = 512;

impl Builder<'_> {
    pub fn answer_some_stubs(&mut self, stubs: &[StubId]) {
        let api = self.api;
        let mut stubs: Vec<_> = stubs
            .iter()
            .copied()
            .filter(|&id| api.stubs[id].takes_answers() && !api.stubs[id].uses_storage())
            .collect();
        let count = self.rng.below(MOST_STUBS_GUESSED + 1);
        self.rng.sample(&mut stubs, count);
        for stub in stubs {
            for _ in 0..=self.rng.small(4) {
                if !api.stubs[stub].behaviour.returns_count || self.rng.one_in(4) {
                    self.answer(stub, None, 0);
                }
                for parameter in 0..api.stubs[stub].signature.parameters.len() {
                    let size = 1 + self.rng.small(16);
                    self.answer(stub, Some(parameter), size);
                }
            }
        }
    }

    /// Queues an answer for a stub's result, or for the `size` bytes behind one of its parameters.
    pub fn answer(&mut self, id: StubId, parameter: Option<usize>, size: usize) -> Option<()> {
        let stub = self.api.stubs.get(id).filter(|stub| stub.takes_answers())?;
        if let Some(lent) = self.lent_parameter(stub) {
            return self
                .lend_buffer(id, lent)
                .filter(|_| parameter.is_none_or(|index| index == lent));
        }
        let value = match parameter {
            None => self.stub_result(stub)?,
            Some(index) => self.stub_output(stub, index, size)?,
        };
        self.insert(Step::Answer { stub: id, parameter, value });
        Some(())
    }

    /// A result for a call that fails: a number that the library looks for, or a usual error code.
    pub fn failure_of(&mut self, stub: &Stub) -> Option<Value> {
        let result = stub.signature.result;
        let types = &self.api.types;
        let code = match types.class(result)? {
            Class::Bool => 0,
            Class::Signed | Class::Unsigned => {
                match self.rng.pick(&self.api.usages[stub.result_slot].numbers) {
                    Some(&known) if known != 0 && self.rng.one_in(2) => known,
                    _ if types.class(result) == Some(Class::Signed) && types.is_integer(result) => {
                        self.error_code()
                    }
                    _ => 1,
                }
            }
            _ => return None,
        };
        Some(self.exactly(code, result, stub.result_slot))
    }

    /// A device's callback often returns one of the library's own negative codes.
    fn error_code(&mut self) -> i128 {
        let constants = self.api.constants.iter().map(|constant| constant.value);
        let codes: Vec<_> = constants.filter(|value| (-4096..0).contains(value)).collect();
        self.rng.pick(&codes).copied().filter(|_| !self.rng.one_in(3)).unwrap_or(-1)
    }

    fn stub_result(&mut self, stub: &Stub) -> Option<Value> {
        let types = &self.api.types;
        let result = stub.signature.result;
        if types.is_void(result) {
            return None;
        }
        if types.scalar(result).is_some() {
            let number = self.for_stub(|builder| builder.number(result, stub.result_slot));
            return Some(number);
        }
        match types.target(result) {
            Some(target) => self.for_stub(|builder| {
                builder.pointer_to_something(result, target, stub.result_slot, 1)
            }),
            None => self.object_for_stub(result, stub.result_slot),
        }
    }

    /// Runs `draw` for a value that is no argument of the function in hand.
    fn for_stub<T>(&mut self, draw: impl FnOnce(&mut Self) -> T) -> T {
        let callee = self.callee.take();
        let drawn = draw(self);
        self.callee = callee;
        drawn
    }

    fn object_for_stub(&mut self, of: TypeId, slot: usize) -> Option<Value> {
        let types = &self.api.types;
        if self.api.handles.contains(&types.identity(of))
            || types.belongs_to_libc(of)
            || types.size(of) == 0
        {
            return None;
        }
        let value = self.for_stub(|builder| match (types.record(of), types.target(of)) {
            (Some(_), _) => builder.record(of, Filling::ForAll, 1),
            (_, Some(target)) => builder.pointer_to_something(of, target, slot, 1),
            _ => builder.value(of, slot, 1),
        })?;
        let variable = self.variable(of, slot);
        Some(Value::Address(Place::of_variable(self.make(variable, value))))
    }

    fn stub_output(&mut self, stub: &Stub, index: usize, size: usize) -> Option<Value> {
        let types = &self.api.types;
        let Some(slot) = stub.signature.parameters.get(index) else {
            let outputs: Vec<_> =
                stub.variadic_outputs.iter().filter(|(at, _)| *at == index).collect();
            let &&(_, of) = self.rng.pick(&outputs)?;
            return self.object_for_stub(of, 0);
        };
        let (element, is_array) = match types.elements(slot.of) {
            Some((element, _)) => (element, true),
            None => (types.target(slot.of)?, false),
        };
        match *stub.behaviour.parameters.get(index)? {
            ParameterRole::FillsBytes(size) if types.is_byte(element) && size > 1 => {
                Some(Value::Bytes(self.bytes(slot.id, size.min(LONGEST_ANSWER)), slot.id))
            }
            ParameterRole::FillsBytes(_) if is_array => self.object_for_stub(slot.of, slot.id),
            ParameterRole::Fills(_) if types.is_byte_or_void(element) => {
                Some(Value::Bytes(self.bytes(slot.id, size.min(LONGEST_ANSWER)), slot.id))
            }
            ParameterRole::Fills(_) => {
                let count = size.div_ceil(types.size(element).max(1));
                let value = self.elements(element, count, slot.id, 1)?;
                let variable = Variable { count: Some(1), ..self.variable(element, slot.id) };
                Some(Value::Address(Place::of_variable(self.make(variable, value))))
            }
            ParameterRole::FillsBytes(_) | ParameterRole::MayWrite => {
                self.object_for_stub(element, slot.id)
            }
            _ => None,
        }
    }

    /// The parameter through which a stub hands over a buffer of its own, whose length it returns.
    fn lent_parameter(&self, stub: &Stub) -> Option<usize> {
        let types = &self.api.types;
        let is_lent = |of| {
            types
                .target(of)
                .and_then(|inner| types.target(inner))
                .is_some_and(|each| types.is_byte(each))
        };
        stub.signature
            .parameters
            .iter()
            .position(|slot| is_lent(slot.of))
            .filter(|_| types.is_integer(stub.signature.result))
    }

    fn lend_buffer(&mut self, id: StubId, index: usize) -> Option<()> {
        let types = &self.api.types;
        let stub = &self.api.stubs[id];
        let slot = &stub.signature.parameters[index];
        let pointer_type = types.target(slot.of)?;
        let size = self.size(slot.id);
        let data = Value::Bytes(self.data(slot.id, size), slot.id);
        let buffer = Variable {
            count: Some(0),
            name: "data".into(),
            ..self.variable(types.target(pointer_type)?, slot.id)
        };
        let buffer = self.make(buffer, data);
        let pointer = self.variable(pointer_type, slot.id);
        let pointer =
            self.make(pointer, Value::Address(Place::of_variable(buffer).then(Access::Index(0))));

        self.insert(Step::Answer {
            stub: id,
            parameter: Some(index),
            value: Value::Address(Place::of_variable(pointer)),
        });
        self.insert(Step::Answer {
            stub: id,
            parameter: None,
            value: Value::Length { of: buffer, skipped: 0, slot: stub.result_slot },
        });
        Some(())
    }
}
