//! Turns each step of a test into instructions.

use std::sync::Arc;

use super::writer::{Operation, StepKind, Writer};
use crate::model::api::{Class, NO_SLOT, StubId, Symbol};
use crate::model::calls::render::EXACT_ALIGNMENT;
use crate::model::calls::{Call, Located, Root, Step, TestCase, Value, Variable};

// The flags of the first instruction.
const IS_OBSERVED: usize = 1;
const IS_RECORDED: usize = 2;
const IS_DOUBTFUL: usize = 4;
const IS_GUESSED: usize = 8;
const PASSES_NULL: usize = 16;
const MAY_WAIT: usize = 32;
const ECHOES_REPORT: usize = 64;

/// In the `small` field of a call.
const MAY_STOP: usize = 0x100;

/// The instructions of a test, which many runs may share.
pub type Instructions = Arc<[u8]>;

/// What the driver is to send the search as events, beside those that it always does.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Extras {
    None,
    /// What the library wrote to the test's buffers.
    Outputs,
    /// The lines of the report.
    Readings,
}

/// The instructions of a test.
pub fn encode(case: &TestCase, extras: Extras) -> Vec<u8> {
    let offers_outputs = extras == Extras::Outputs;
    let echoes = if extras == Extras::Readings { ECHOES_REPORT } else { 0 };
    const USUAL_STEP_SIZE: usize = 256;
    let mut writer = Writer {
        api: &case.api,
        variables: case.variables(),
        is_guarded: !case.is_recorded && !case.is_unguarded,
        bytes: Vec::with_capacity(USUAL_STEP_SIZE * (case.steps.len() + 1)),
    };
    writer.put(Operation::Begin, flags(case) | echoes, case.next_id(), 0);

    // Checks are not numbered, so a step has the same number with its probes as without.
    let mut index = 0;
    for step in &case.steps {
        if let Step::Check(check) = &**step {
            writer.check(check, index);
            continue;
        }
        writer.put_step(StepKind::Action, index, |writer| writer.action(step));
        if offers_outputs && let Some(result) = step.call().and_then(|call| call.result.as_ref()) {
            writer.offer_string(result, index);
        }
        index += 1;
    }
    if offers_outputs {
        for step in &case.steps {
            writer.offer_buffer(step, index);
        }
    }
    writer.put_plain(Operation::End);
    writer.bytes
}

fn flags(case: &TestCase) -> usize {
    let validity = case.validity();
    let reads_register = case.calls().any(|(_, call)| case.api.functions[call.function].may_poll);
    let flags = [
        (IS_OBSERVED, case.is_observed()),
        (IS_RECORDED, case.is_recorded),
        (IS_DOUBTFUL, validity.is_white_box || validity.stops_a_call),
        (IS_GUESSED, validity.guess.is_some()),
        (PASSES_NULL, validity.passes_null),
        (MAY_WAIT, reads_register),
    ];
    flags.into_iter().filter(|(_, is_set)| *is_set).map(|(flag, _)| flag).sum()
}

impl Writer<'_> {
    fn action(&mut self, step: &Step) {
        if self.is_guarded {
            self.guard(step);
        }
        match step {
            Step::Make(variable, value) => {
                self.make(variable, self.alignment(variable));
                if let Some(located) = self.variables.locate_root(Root::Variable(variable.id)) {
                    self.store(value, located, 0);
                }
            }
            Step::Set(place, value) => {
                if let Some(located) = self.push_address(place, self.is_guarded) {
                    self.store(value, located, 0);
                }
            }
            Step::Call(call) => self.call(call),
            Step::Answer { stub, parameter, value } => self.answer(*stub, *parameter, value),
            Step::FailStub { stub, nth, result } => {
                self.put_with_blob(Operation::Blob, self.api.stubs[*stub].name.as_bytes());
                self.push_word(result);
                self.put_indexed(Operation::FailStub, *nth);
            }
            Step::FailAllocation(nth) => self.put_indexed(Operation::FailAllocation, *nth),
            Step::Overwrite { device, block, offset, bytes } => {
                let bytes = bytes.bytes().unwrap_or_default();
                self.put_wide(Operation::Number, *block);
                self.put_wide(Operation::Number, *offset);
                self.put_with_blob(Operation::Blob, bytes);
                self.put(Operation::Overwrite, *device, bytes.len(), 0);
            }
            Step::StopAfter(calls) => self.put_indexed(Operation::StopAfter, *calls),
            Step::Stdin(bytes) => {
                self.put_with_blob(Operation::Blob, bytes);
                self.put_indexed(Operation::GiveStdin, bytes.len());
            }
            Step::Check(_) => {}
        }
    }

    /// A type's size is a multiple of its alignment, so the lowest bit that is set in it will do.
    fn alignment(&self, variable: &Variable) -> usize {
        if variable.is_aligned {
            return EXACT_ALIGNMENT;
        }
        1 << (self.api.types.size(variable.of) | EXACT_ALIGNMENT).trailing_zeros()
    }

    /// Makes a variable, and leaves its address on the stack.
    fn make(&mut self, variable: &Variable, alignment: usize) {
        self.put(Operation::Make, alignment, variable.id, self.variables.size(variable.id) as u64);
        if variable.count.is_none() && self.api.types.target(variable.of).is_some() {
            self.put_indexed(Operation::HoldsPointer, variable.id);
        }
    }

    fn call(&mut self, call: &Call) {
        let types = &self.api.types;
        let function = &self.api.functions[call.function];
        let parameters = &function.signature.parameters;
        for (slot, argument) in parameters.iter().zip(&call.arguments) {
            self.put_wide(Operation::Argument, types.size(slot.of) as u64);
            self.store(argument, Located::of_type(slot.of, slot.id), 0);
            self.put_plain(Operation::Pop);
        }
        if function.signature.is_variadic {
            self.extra_arguments(call, &call.arguments[parameters.len()..]);
        }

        let result = Located::of_type(function.signature.result, NO_SLOT);
        match &call.result {
            Some(variable) => self.make(variable, 0),
            None => self.put_wide(Operation::Argument, types.size(result.of) as u64),
        }
        let small = function.success as usize | if call.stops { MAY_STOP } else { 0 };
        let symbol = self.api.symbol_index(Symbol::Caller(call.function));
        self.put(Operation::Call, small, symbol, self.integer_form(result).1 as u64);
        if self.is_guarded {
            self.track_handles(call);
        }
    }

    /// With 32 bits, all variable arguments lie on the stack in their order. They travel as one
    /// array of words, of which a double or a `long long` takes two.
    fn extra_arguments_on_stack(&mut self, call: &Call, extras: &[Value]) {
        const WORD: usize = size_of::<u32>();
        self.put_wide(Operation::Argument, (Call::MOST_STACK_WORDS * WORD) as u64);
        let mut offset = 0;
        for (&of, value) in call.extra_types.iter().zip(extras) {
            let types = &self.api.types;
            let is_wide = types.class(of) == Some(Class::Real) || types.size(of) > WORD;
            let size = if is_wide { 2 * WORD } else { WORD };
            if offset + size > Call::MOST_STACK_WORDS * WORD {
                break;
            }
            self.push_word(value);
            self.put(Operation::Store, 0, offset, 8 * size as u64);
            offset += size;
        }
        self.put_plain(Operation::Pop);
    }

    /// The variable arguments travel as one array of words and one of doubles, which
    /// frontend/c/library/code/epilogue.rs passes on in full.
    fn extra_arguments(&mut self, call: &Call, extras: &[Value]) {
        const WORD: usize = size_of::<u64>();
        if self.api.types.pointer_size < WORD {
            return self.extra_arguments_on_stack(call, extras);
        }
        for are_reals in [false, true] {
            self.put_wide(Operation::Argument, (Call::MOST_EXTRAS * WORD) as u64);
            let typed = call.extra_types.iter().zip(extras);
            let of_kind = typed
                .filter(|(of, _)| (self.api.types.class(**of) == Some(Class::Real)) == are_reals);
            let of_kind: Vec<_> = of_kind.take(Call::MOST_EXTRAS).collect();
            for (index, (_, value)) in of_kind.into_iter().enumerate() {
                self.push_word(value);
                self.put(Operation::Store, 0, index * WORD, u64::BITS.into());
            }
            self.put_plain(Operation::Pop);
        }
    }

    fn answer(&mut self, stub: StubId, parameter: Option<usize>, value: &Value) {
        let types = &self.api.types;
        let stub = &self.api.stubs[stub];
        self.put_with_blob(Operation::Blob, stub.name.as_bytes());
        let result = stub.signature.result;
        let operation = match types.scalar(result) {
            _ if parameter.is_some() => None,
            Some(scalar) if scalar.is_real() => Some(Operation::AnswerReal),
            Some(_) => Some(Operation::AnswerInteger),
            None => types.target(result).map(|_| Operation::AnswerPointer),
        };
        if let Some(operation) = operation {
            self.push_word(value);
            return self.put_plain(operation);
        }

        let size = match value.variable() {
            Some(id) => {
                self.put_indexed(Operation::Variable, id);
                self.variables.size(id)
            }
            None => {
                let bytes = value.bytes().unwrap_or_default();
                self.put_with_blob(Operation::Blob, bytes);
                bytes.len()
            }
        };
        self.put(Operation::AnswerBytes, 0, parameter.map_or(0, |index| index + 1), size as u64);
    }

    fn offer_string(&mut self, result: &Variable, index: usize) {
        let types = &self.api.types;
        if types.target(result.of).is_some_and(|target| types.is_char(target)) {
            self.offer(result, 0, index);
        }
    }

    /// Offers an array of bytes that started out as zeros, and so was made to be written.
    fn offer_buffer(&mut self, step: &Step, index: usize) {
        if let Step::Make(variable, value) = step
            && variable.count.is_some_and(|count| count > 0)
            && self.api.types.is_byte(variable.of)
            && value.element_count() == 0
            && *value != Value::Pattern
        {
            self.offer(variable, self.variables.size(variable.id), index);
        }
    }

    fn offer(&mut self, variable: &Variable, size: usize, index: usize) {
        self.put_step(StepKind::NoLine, index, |writer| {
            writer.put_indexed(Operation::Variable, variable.id);
            writer.put_wide(Operation::Offer, size as u64);
        });
    }
}
