//! Turns the solver's answer for a function into tests that call it.
//!
//! The answer says what some of the arguments and the memory behind them must hold, and may be a state
//! that no caller could bring about. So it is not built as it is. Its numbers are written into tests
//! that already call the function, or that are drawn as usual, wherever those let a strategy edit one.

use super::build::Builder;
use crate::model::api::{Api, FunctionId, SlotId, StubId, TypeId};
use crate::model::calls::{Access, Leaf, Place, Root, Step, TestCase, Value, VariableId};
use crate::model::field::Leaves;
use crate::model::input::Input;
use crate::model::value::{self, Number};
use crate::model::witness::{Datum, Pointee, StubCall, Witness};
use crate::search::corpus::Corpus;
use crate::search::strategies::draft::InputHints;
use crate::sys::rng::Rng;

/// How many tests of the corpus get the answer, and how many new ones.
const OLD_TESTS: usize = 6;
const NEW_TESTS: usize = 6;
/// A byte of a string that does not matter.
const PADDING: u8 = b'a';

pub fn tests_for(
    witness: &Witness,
    corpus: &Corpus,
    hints: &InputHints,
    rng: &mut Rng,
) -> Vec<Input> {
    let Some(catalog) = &hints.catalog else { return Vec::new() };
    let api = &catalog.api;
    let is_meant = |&id: &FunctionId| {
        api.functions[id].unit == witness.unit && api.functions[id].obstacle.is_none()
    };
    let Some(function) = api.functions_named(&witness.function).find(is_meant) else {
        return Vec::new();
    };

    let calls_it = |case: &&TestCase| case.calls().any(|(_, call)| call.function == function);
    let old =
        corpus.entries.iter().rev().filter_map(|entry| entry.input.calls.as_ref()).filter(calls_it);
    let mut cases: Vec<_> = old.take(OLD_TESTS).cloned().collect();
    let may_be_new = catalog.public.contains(&function)
        || (catalog.white_box.contains(&function) && !api.is_public_only);
    let new_tests = if may_be_new { NEW_TESTS } else { 0 };
    for _ in 0..new_tests {
        let Some(mut builder) = Builder::new(None, corpus, hints, rng.stream(cases.len() as u64))
        else {
            break;
        };
        builder.is_white_box = !api.functions[function].is_public;
        cases.extend(builder.add_call(function).and_then(|_| builder.finish()));
    }
    *rng = rng.stream(u64::MAX);

    let patched = |case: TestCase| {
        let case = Patch { api, case }.apply(function, witness)?;
        Builder::new(Some(case), corpus, hints, rng.stream(0))?.finish().map(Input::of_calls)
    };
    cases.into_iter().filter_map(patched).collect()
}

struct Patch<'a> {
    api: &'a Api,
    case: TestCase,
}

/// A place in what a pointer points to.
#[derive(Clone, Copy)]
struct Spot<'w> {
    within: &'w Pointee,
    /// In bits.
    offset: usize,
    /// It is 0 unless this is a bit-field.
    width: usize,
    of: TypeId,
    slot: SlotId,
}

impl Spot<'_> {
    /// The bits of a number once the answer is written over them, if the answer has any of them.
    fn bits_over(&self, old: u64, size: usize) -> Option<u64> {
        let width = if self.width == 0 { 8 * size.min(8) } else { self.width };
        let bit_at =
            |at: usize| Some(u64::from(self.within.byte_at((at / 8) as u64)? >> (at % 8) & 1));
        let known: Vec<_> = (self.offset..self.offset + width).map(bit_at).collect();
        let bits =
            known.iter().enumerate().map(|(at, bit)| bit.unwrap_or(old >> at & 1) << at).sum();
        known.iter().any(Option::is_some).then_some(bits)
    }
}

impl Patch<'_> {
    fn apply(mut self, function: FunctionId, witness: &Witness) -> Option<TestCase> {
        let (index, call) = self.case.calls().rfind(|(_, call)| call.function == function)?;
        let mut call = call.clone();
        self.case.steps.truncate(index);
        let parameters = &self.api.functions[function].signature.parameters;
        for ((value, slot), datum) in
            call.arguments.iter_mut().zip(parameters).zip(&witness.arguments)
        {
            self.write_datum(value, slot.of, slot.id, datum);
        }
        for (name, content) in &witness.globals {
            self.set_global(name, content);
        }
        self.answer_stubs(&witness.stub_calls);
        self.case.steps.push(Step::Call(call).into());
        Some(self.case)
    }

    fn write_datum(&mut self, value: &mut Value, of: TypeId, slot: SlotId, datum: &Datum) {
        match datum.number {
            _ if self.api.types.record(of).is_some() => {
                self.write(value, Spot { within: &datum.pointee, offset: 0, width: 0, of, slot });
            }
            Some(0) if self.api.types.target(of).is_some() => *value = Value::Null(slot),
            _ if self.api.types.target(of).is_some() => self.write_behind(value, &datum.pointee),
            Some(bits) => self.write_number(value, of, bits),
            None => {}
        }
    }

    fn write_number(&mut self, value: &mut Value, of: TypeId, bits: u64) {
        let Some(scalar) = self.api.types.scalar(of) else { return };
        let number =
            value::Value::from_memory(scalar, &bits.to_le_bytes()[..scalar.bytes().into()])
                .number();
        match *value {
            Value::Number(ref mut old, slot) => old.set(self.api.usages[slot].clamp(number)),
            Value::Length { of: array, skipped, .. }
                if (0..Pointee::FARTHEST.into()).contains(&number.int()) =>
            {
                self.resize(array, number.int() as usize + skipped);
            }
            _ => {}
        }
    }

    fn resize(&mut self, array: VariableId, count: usize) {
        let Some(step) = self.case.declaration(array) else { return };
        match self.case.step_mut(step) {
            Step::Make(_, Value::Text(text, _)) => text.resize(count, PADDING),
            _ => self.case.set_number(Leaf::count_of(step), Number::Int(count as i128)),
        }
    }

    /// Writes to the variable or the string that a value points to.
    fn write_behind(&mut self, pointer: &mut Value, within: &Pointee) {
        let id = match pointer {
            _ if within.is_empty() => return,
            Value::Text(text, _) => return write_text(text, within),
            Value::Address(place) if matches!(place.path[..], [] | [Access::Index(0)]) => {
                place.variable()
            }
            Value::HeapCopy(id) => Some(*id),
            _ => None,
        };
        let Some(step) = id.and_then(|id| self.case.declaration(id)) else { return };
        let Step::Make(variable, mut value) = (*self.case.steps[step]).clone() else { return };
        let spot = Spot { within, offset: 0, width: 0, of: variable.of, slot: variable.slot };
        match variable.count {
            Some(_) => self.write_elements(&mut value, spot, None),
            None => self.write(&mut value, spot),
        }
        if let Step::Make(_, old) = self.case.step_mut(step) {
            *old = value;
        }
    }

    fn write(&mut self, value: &mut Value, spot: Spot) {
        let types = &self.api.types;
        if let Some((element, count)) = types.elements(spot.of) {
            self.write_elements(value, Spot { of: element, ..spot }, count);
        } else if let (Some(_), Value::Record(members)) = (types.record(spot.of), &mut *value) {
            self.write_members(members, spot);
        } else if let Some(scalar) = types.scalar(spot.of) {
            let old = if let Value::Number(old, _) = value { old.bits() } else { 0 };
            let Some(mut bits) = spot.bits_over(old, scalar.bytes().into()) else { return };
            if spot.width > 0 && scalar.range().0 < 0 {
                bits = ((bits << (64 - spot.width)) as i64 >> (64 - spot.width)) as u64;
            }
            if *value == Value::ZEROS {
                *value = Value::Number(value::Value::new(scalar, Number::Int(0)), spot.slot);
            }
            self.write_number(value, spot.of, bits);
        } else if let Some(datum) = spot.within.data.get(&(spot.offset as u64 / 8)) {
            self.write_datum(value, spot.of, spot.slot, datum);
        }
    }

    /// The members that a test leaves out of a handle are the library's own, and stay as they are.
    fn write_members(&mut self, values: &mut Vec<(usize, Value)>, record: Spot) {
        let types = &self.api.types;
        let may_add = !self.api.handles.contains(&types.identity(record.of));
        for (index, member) in types.members(record.of).iter().enumerate() {
            let spot = Spot {
                offset: record.offset + member.offset,
                width: member.width,
                of: member.of,
                slot: member.id,
                ..record
            };
            match values.binary_search_by_key(&index, |&(listed, _)| listed) {
                Ok(at) => self.write(&mut values[at].1, spot),
                Err(at)
                    if may_add && !member.overlaps && values.iter().all(|each| each.0 != index) =>
                {
                    let mut added = Value::ZEROS;
                    self.write(&mut added, spot);
                    if added != Value::ZEROS {
                        values.insert(at, (index, added));
                    }
                }
                Err(_) => {}
            }
        }
    }

    /// An array of the test's own has no `count`, and grows to hold the answer.
    fn write_elements(&mut self, value: &mut Value, first: Spot, count: Option<usize>) {
        let size = self.api.types.size(first.of).max(1);
        let reach =
            first.within.data.iter().map(|(&at, datum)| at as usize + datum.bytes as usize).max();
        let needed = reach
            .unwrap_or(0)
            .saturating_sub(first.offset / 8)
            .div_ceil(size)
            .min(count.unwrap_or(usize::MAX));
        if self.api.types.is_byte_or_void(first.of) && !matches!(value, Value::Array(_)) {
            let (is_text, mut bytes) =
                (matches!(value, Value::Text(..)), value.bytes().unwrap_or_default().to_vec());
            if is_text && count.is_none() {
                write_text(&mut bytes, first.within);
                *value = Value::Text(bytes, first.slot);
            } else if needed > 0 {
                bytes.resize(bytes.len().max(needed), 0);
                for (byte, at) in bytes.iter_mut().zip(first.offset as u64 / 8..) {
                    *byte = first.within.byte_at(at).unwrap_or(*byte);
                }
                *value = Value::Bytes(bytes, first.slot);
            }
            return;
        }
        if *value == Value::ZEROS && needed > 0 {
            *value = Value::Array(Vec::new());
        }
        let Value::Array(elements) = value else { return };
        if let Some(scalar) = self.api.types.scalar(first.of) {
            let zero = Value::Number(value::Value::new(scalar, Number::Int(0)), first.slot);
            elements.resize(elements.len().max(needed), zero);
        }
        for (index, element) in elements.iter_mut().enumerate() {
            self.write(element, Spot { offset: first.offset + 8 * size * index, ..first });
        }
    }

    /// Only a number is set. Whether that makes the test white-box is judged as for any other.
    fn set_global(&mut self, name: &str, within: &Pointee) {
        let Some(id) = self.api.globals.iter().position(|global| global.name == name) else {
            return;
        };
        let global = &self.api.globals[id];
        let mut value = Value::ZEROS;
        if self.api.types.scalar(global.of).is_some() {
            self.write(
                &mut value,
                Spot { within, offset: 0, width: 0, of: global.of, slot: global.slot },
            );
        }
        if value != Value::ZEROS && global.scope.is_seen_from(None) {
            self.case
                .steps
                .push(Step::Set(Place { root: Root::Global(id), path: Vec::new() }, value).into());
        }
    }

    /// The stub that a call goes to. A callback is named after the member or the parameter that holds it.
    fn stub_for(&self, callee: &str) -> Option<StubId> {
        let holder = callee.rsplit(['>', '.']).next()?;
        let suffix = format!("{holder}_callback");
        let callback = || {
            self.api.stubs.iter().position(|stub| stub.is_callback && stub.name.ends_with(&suffix))
        };
        self.api
            .stub_named(callee)
            .or_else(callback)
            .filter(|&id| self.api.stubs[id].takes_answers() && !holder.is_empty())
    }

    /// These answers take the place of those that the test had for its last call.
    fn answer_stubs(&mut self, calls: &[StubCall]) {
        let calls: Vec<_> =
            calls.iter().filter_map(|call| Some((self.stub_for(&call.name)?, call))).collect();
        let start = self.case.calls().next_back().map_or(0, |(index, _)| index + 1);
        let is_replaced = |step: &Step| match step {
            Step::Answer { stub, .. } | Step::FailStub { stub, .. } => {
                calls.iter().any(|(id, _)| id == stub)
            }
            _ => false,
        };
        let own = self.case.steps.split_off(start);
        self.case.steps.extend(own.into_iter().filter(|step| !is_replaced(step)));

        for &(id, call) in &calls {
            let stub = &self.api.stubs[id];
            let of_stub = || calls.iter().filter(|(other, _)| *other == id).map(|(_, call)| call);
            if of_stub().any(|call| call.result.is_some())
                && let Some(scalar) = self.api.types.scalar(stub.signature.result)
            {
                let mut value =
                    Value::Number(value::Value::new(scalar, Number::Int(0)), stub.result_slot);
                self.write_number(&mut value, stub.signature.result, call.result.unwrap_or(0));
                self.case.steps.push(Step::Answer { stub: id, parameter: None, value }.into());
            }
            for (index, (slot, output)) in
                stub.signature.parameters.iter().zip(&call.outputs).enumerate()
            {
                let is_written = of_stub()
                    .any(|call| call.outputs.get(index).is_some_and(|each| !each.is_empty()));
                if is_written
                    && stub.fills(index)
                    && self
                        .api
                        .types
                        .target(slot.of)
                        .is_some_and(|each| self.api.types.is_byte_or_void(each))
                {
                    let mut bytes = vec![0];
                    output.write_over(&mut bytes, 0);
                    self.case.steps.push(
                        Step::Answer {
                            stub: id,
                            parameter: Some(index),
                            value: Value::Bytes(bytes, slot.id),
                        }
                        .into(),
                    );
                }
            }
        }
    }
}

/// A NUL that the answer asks for ends the string.
fn write_text(text: &mut Vec<u8>, within: &Pointee) {
    within.write_over(text, PADDING);
    text.truncate(text.iter().position(|&byte| byte == 0).unwrap_or(text.len()));
}
