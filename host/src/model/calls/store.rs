//! Turns a bound test into its named form.

use std::collections::{BTreeMap, BTreeSet};

use super::case::TestCase;
use super::identifiers::free_name;
use super::named::{self, COMPLEX_PARTS, FOLLOW, Part};
use super::numerals;
use super::step::{Access, Call, Check, Expected, Place, Probe, Root, Step, Value, VariableId};
use super::variables::{Located, Variables};
use crate::model::api::{Api, Class, NO_SLOT, Symbol, TypeId};
use crate::model::value::Number;
use crate::sys::text::Text;

/// Names that a variable of a test must not have, because C or the tests' support has them.
const RESERVED: &str = "\
    auto bool break case char const continue default do double else enum extern false float for \
    goto if inline int long register restrict return short signed sizeof static struct switch true \
    typedef union unsigned void volatile while errno stdin stdout stderr linux unix exit_status \
    stub_calls captured_output allocated_blocks cmocka_state fixture file_content file_size";

impl TestCase {
    pub fn named(&self) -> Vec<named::Step> {
        let mut storer = Storer {
            api: &self.api,
            unit: self.unit,
            variables: self.variables(),
            used: self.used_variables(),
            names: BTreeMap::new(),
        };
        let mut steps = Vec::new();
        for step in &self.steps {
            steps.extend(storer.step(step));
        }
        steps
    }
}

struct Storer<'a> {
    api: &'a Api,
    unit: Option<usize>,
    variables: Variables<'a>,
    used: BTreeSet<VariableId>,
    names: BTreeMap<VariableId, String>,
}

impl Storer<'_> {
    /// A probe that has no expected value is not stored.
    fn step(&mut self, step: &Step) -> Option<named::Step> {
        let stub_name = |stub: &usize| self.api.stubs[*stub].name.clone();
        Some(match step {
            Step::Make(variable, value) => {
                let located = self.variables.locate_root(Root::Variable(variable.id))?;
                let value = self.initialiser(value, located);
                named::Step::Make {
                    name: self.claim_name(variable.id, &variable.name),
                    of: self.spell(variable.of),
                    count: located.count,
                    aligned: variable.is_aligned,
                    flexible: self.api.types.flexible_member(variable.of).is_some(),
                    value,
                }
            }
            Step::Set(place, value) => named::Step::Set {
                place: self.place(place),
                value: self.value(value, self.variables.locate(place)?, false),
            },
            Step::Call(call) => self.call(call),
            Step::Answer { stub, parameter: None, value } => {
                named::Step::StubReturns { stub: stub_name(stub), value: self.result(*stub, value) }
            }
            Step::Answer { stub, parameter: Some(index), value } => named::Step::StubWrites {
                stub: stub_name(stub),
                parameter: index + 1,
                value: self.object(value),
            },
            Step::FailStub { stub, nth, result } => named::Step::StubFails {
                stub: stub_name(stub),
                call: *nth,
                returns: self.result(*stub, result),
            },
            Step::FailAllocation(nth) => named::Step::FailAllocation(*nth),
            &Step::Overwrite { device, block, offset, ref bytes } => {
                let bytes = Text(bytes.bytes()?.to_vec());
                named::Step::OverwriteStorage { device, block, offset, bytes }
            }
            Step::StopAfter(calls) => named::Step::StopAfterStubCalls(*calls),
            Step::Stdin(bytes) => named::Step::GiveStdin(Text(bytes.clone())),
            Step::Check(check) => self.check(check)?,
        })
    }

    fn call(&mut self, call: &Call) -> named::Step {
        let function = &self.api.functions[call.function];
        let parameters = function.signature.parameters.iter();
        let mut arguments = Vec::new();
        let mut given = call.arguments.iter();
        for (slot, argument) in parameters.zip(&mut given) {
            arguments.push(self.value(argument, Located::of_type(slot.of, slot.id), false));
        }
        for (&of, argument) in call.extra_types.iter().zip(given) {
            let value = self.value(argument, Located::of_type(of, NO_SLOT), false);
            // C has no prototype to convert these by, so each needs its exact type.
            let has_its_type = match value {
                named::Value::Integer(_) => self.api.types.identity(of) == self.api.int_type,
                named::Value::Text(_) | named::Value::AddressOf(_) | named::Value::Cast(..) => true,
                _ => false,
            };
            arguments.push(if has_its_type { value } else { self.cast(of, value) });
        }
        let result = call.result.as_ref().filter(|result| self.used.contains(&result.id));
        let result = result.map(|result| named::ResultVariable {
            name: self.claim_name(result.id, &result.name),
            of: self.spell(result.of),
        });
        let Call { stops, reads_back, .. } = *call;
        named::Step::Call { function: function.name.clone(), arguments, result, stops, reads_back }
    }

    fn check(&self, check: &Check) -> Option<named::Step> {
        let mut located = Located::of_type(self.api.int_type, NO_SLOT);
        let that = match &check.probe {
            Probe::Place(place) => {
                located = self.locate_for_names(place)?;
                named::Probe::Place(self.place(place))
            }
            Probe::Stream(id) => named::Probe::Stream(self.names.get(id)?.clone()),
            Probe::Output => named::Probe::Output,
            Probe::Files => return None,
            Probe::File(name) => named::Probe::File(Text(name.clone())),
            Probe::FileSize(name) => named::Probe::FileSize(Text(name.clone())),
            Probe::StubCalls => named::Probe::StubCalls,
            Probe::StubCall(nth) => named::Probe::StubCall(*nth),
            Probe::StubCallCount => named::Probe::StubCallCount,
            Probe::LiveBlocks => named::Probe::AllocatedBlocks,
            Probe::ExitStatus => named::Probe::ExitStatus,
        };
        let equal = named::Expected::Equal;
        let is = match &check.expected {
            Expected::Unknown => return None,
            Expected::Anything => named::Expected::Anything,
            Expected::Negative => named::Expected::Negative,
            Expected::Positive => named::Expected::Positive,
            Expected::NotNull => named::Expected::NotNull,
            Expected::Null => equal(named::Value::Null),
            Expected::Integer(truth @ (0 | 1))
                if self.api.types.class(located.of) == Some(Class::Bool) =>
            {
                if *truth == 1 {
                    named::Expected::True
                } else {
                    named::Expected::False
                }
            }
            Expected::Integer(integer)
                if self.api.types.class(located.of) == Some(Class::Signed) =>
            {
                equal(self.integer(*integer, located))
            }
            Expected::Integer(integer) => {
                named::Expected::Unsigned(self.integer(*integer, located))
            }
            Expected::Real(bits) => equal(real(f64::from_bits(*bits))),
            Expected::Text(text) => equal(named::Value::Text(Text(text.clone()))),
            Expected::Bytes(bytes) => equal(named::Value::Bytes(Text(bytes.clone()))),
            Expected::Pointer(Value::Address(place)) => {
                named::Expected::Pointer(named::Value::AddressOf(self.place(place)))
            }
            Expected::Pointer(pointer) => {
                named::Expected::Pointer(named::Value::ValueOf(self.place(pointer.place()?)))
            }
        };
        Some(named::Step::Check { that, is })
    }

    /// A call's result gets the slot of that result, which knows the names of its error codes.
    fn locate_for_names(&self, place: &Place) -> Option<Located> {
        let mut located = self.variables.locate(place)?;
        if let Some(id) = place.whole_variable() {
            located.slot = self.variables.get(id)?.slot;
        }
        Some(located)
    }

    fn claim_name(&mut self, id: VariableId, wanted: &str) -> String {
        let api = self.api;
        let is_taken = |name: &str| {
            RESERVED.split(' ').any(|word| word == name)
                || self.names.values().any(|known| known == name)
                || api.names.contains(name)
        };
        let name = free_name(wanted, is_taken);
        self.names.insert(id, name.clone());
        name
    }

    fn spell(&self, of: TypeId) -> String {
        self.api.types.spell(of, "", self.unit).unwrap_or_else(|| "void *".into())
    }

    fn cast(&self, to: TypeId, value: named::Value) -> named::Value {
        named::Value::Cast(self.spell(self.api.types.unqualified(to)), Box::new(value))
    }

    fn place(&self, place: &Place) -> named::Place {
        let types = &self.api.types;
        let mut parts = vec![Part::Name(match place.root {
            Root::Variable(id) => self.names.get(&id).cloned().unwrap_or_default(),
            Root::Global(id) => self.api.globals[id].name.clone(),
        })];
        let mut located = self.variables.locate_root(place.root);
        for &access in &place.path {
            let Some(outer) = located else { break };
            let is_complex = outer.count.is_none() && types.class(outer.of).is_some();
            parts.push(match access {
                Access::Member(index) => Part::Name(types.members(outer.of)[index].name.clone()),
                Access::Index(index) if is_complex => Part::Name(COMPLEX_PARTS[index].into()),
                Access::Index(index) => Part::Index(index),
                Access::Follow(target) => match types.target(outer.of) {
                    Some(declared) if types.are_alike(declared, target) => {
                        Part::Name(FOLLOW.into())
                    }
                    _ => Part::Follow { r#as: self.spell(target) },
                },
            });
            located = outer.enter(access, self.api).map(|(inner, _)| inner);
        }
        parts
    }

    /// `None` if the variable is all zeros, and need not say so part by part.
    fn initialiser(&self, value: &Value, located: Located) -> Option<named::Value> {
        let is_plain = located.count.is_none() && self.api.types.record(located.of).is_none();
        if is_plain && self.api.types.elements(located.of).is_none() {
            return Some(match value {
                Value::Record(_) if self.api.types.target(located.of).is_some() => {
                    named::Value::Null
                }
                Value::Record(_) => named::Value::Integer(0),
                _ => self.value(value, located, true),
            });
        }
        Some(self.value(value, located, true)).filter(|value| !is_zeros(value))
    }

    fn result(&self, stub: usize, value: &Value) -> named::Value {
        let stub = &self.api.stubs[stub];
        let of = stub.signature.result;
        if self.api.types.scalar(of).is_none() && self.api.types.target(of).is_none() {
            return self.object(value);
        }
        self.value(value, Located::of_type(of, stub.result_slot), false)
    }

    fn object(&self, value: &Value) -> named::Value {
        match value.variable().and_then(|id| self.names.get(&id)) {
            Some(name) => named::Value::Object(name.clone()),
            None => named::Value::Bytes(Text(value.bytes().unwrap_or_default().to_vec())),
        }
    }

    /// With `omits_zeros`, a record lists only the members that are not zero.
    fn value(&self, value: &Value, located: Located, omits_zeros: bool) -> named::Value {
        let types = &self.api.types;
        let room = located.elements(self.api).and_then(|(_, count)| count);
        let text = |bytes: &[u8], room: Option<usize>| {
            Text(bytes[..bytes.len().min(room.unwrap_or(usize::MAX))].to_vec())
        };
        match value {
            Value::Number(number, slot) => match number.number() {
                Number::Real(number) => real(number),
                Number::Int(integer) => self.integer(integer, Located { slot: *slot, ..located }),
            },
            Value::Fixed(integer) => named::Value::integer(*integer),
            &Value::Length { of, skipped, slot } => {
                named::Value::integer(self.variables.length(of, skipped, slot))
            }
            Value::End(id) => self.value(&Value::Address(self.variables.end(*id)), located, false),
            Value::FlexibleLength => named::Value::Integer(0),
            Value::Bytes(bytes, _) => named::Value::Bytes(text(bytes, room)),
            Value::Text(bytes, _) | Value::Format(bytes) => {
                let literal =
                    named::Value::Text(text(bytes, room.map(|room| room.saturating_sub(1))));
                match types.target(located.of).filter(|_| located.count.is_none()) {
                    Some(target) if !types.is_char(target) && !types.is_void(target) => {
                        self.cast(located.of, literal)
                    }
                    _ => literal,
                }
            }
            Value::Record(members) => self.record(members, located, omits_zeros),
            Value::Array(elements) => self.array(elements, located),
            Value::Pattern => named::Value::Pattern,
            Value::Null(_) => named::Value::Null,
            Value::Address(place) => {
                self.pointer(named::Value::AddressOf(self.place(place)), place, located.of)
            }
            Value::Load(place) => {
                let loaded = named::Value::ValueOf(self.place(place));
                match self.variables.locate(place).and_then(|found| types.target(found.of)) {
                    Some(target) => {
                        self.pointer(loaded, &place.then(Access::Follow(target)), located.of)
                    }
                    None => loaded,
                }
            }
            Value::Function(symbol) => named::Value::Function(match *symbol {
                Symbol::Stub(id) => self.api.stubs[id].name.clone(),
                Symbol::Function(id) | Symbol::Caller(id) => self.api.functions[id].name.clone(),
                Symbol::Global(id) => self.api.globals[id].name.clone(),
            }),
            Value::HeapCopy(id) => {
                named::Value::HeapCopyOf(self.names.get(id).cloned().unwrap_or_default())
            }
            Value::Stream(mode, content) => {
                named::Value::Stream(*mode, text(content.bytes().unwrap_or_default(), None))
            }
        }
    }

    /// A pointer to a place, with a cast if C would not take it as a `wanted` without a warning.
    fn pointer(&self, value: named::Value, place: &Place, wanted: TypeId) -> named::Value {
        let types = &self.api.types;
        let found = self.variables.locate(place).map(|found| found.of);
        let (Some(found), Some(target)) = (found, types.target(wanted)) else { return value };
        let loses_qualifier = (self.variables.is_const(place) && !types.is_const(target))
            || (self.variables.is_volatile(place) && !types.is_volatile(target));
        let is_void = types.is_void(target) || types.is_void(found);
        // C adds no qualifier by itself to what lies behind an array or a second pointer.
        let is_nested = types.elements(target).is_some() || types.target(target).is_some();
        let is_same = if is_nested {
            types.unqualified(found) == target
                || types.spell(found, "", self.unit) == types.spell(target, "", self.unit)
        } else {
            types.are_alike(found, target)
        };
        if (is_void || is_same) && !loses_qualifier { value } else { self.cast(wanted, value) }
    }

    fn record(
        &self,
        given: &[(usize, Value)],
        located: Located,
        omits_zeros: bool,
    ) -> named::Value {
        let types = &self.api.types;
        let flexible = types.flexible_member(located.of);
        let mut members = Vec::new();
        for (index, value) in given {
            let Some((inner, _)) = located.enter(Access::Member(*index), self.api) else {
                continue;
            };
            let value = match value {
                Value::FlexibleLength => {
                    let tail = given.iter().find(|(index, _)| Some(*index) == flexible);
                    let count = tail.map_or(0, |(_, tail)| tail.element_count());
                    let count = self.api.usages[inner.slot].clamp(Number::Int(count as i128));
                    named::Value::integer(count.int())
                }
                _ => self.value(value, inner, omits_zeros),
            };
            // The size of a flexible array shows only in its initialiser.
            let is_needed = Some(*index) == flexible && given_count(&value) > 0;
            if is_needed || !(omits_zeros && is_zeros(&value)) {
                members.push((types.members(located.of)[*index].name.clone(), value));
            }
        }
        named::Value::Members(members)
    }

    fn array(&self, given: &[Value], located: Located) -> named::Value {
        let Some((element, room)) = located.elements(self.api) else { return named::Value::Null };
        let inner = Located::of_type(element, located.slot);
        let given = given.iter().take(room.unwrap_or(usize::MAX));
        let mut elements: Vec<_> = given.map(|each| self.value(each, inner, true)).collect();
        // An empty element at the end would be written as `{0}`, at which gcc may warn. Only a
        // flexible array needs it, for its size.
        while room.is_some() && elements.last().is_some_and(named::Value::is_empty_aggregate) {
            elements.pop();
        }
        if located.count.is_some() || self.api.types.class(located.of).is_none() {
            return named::Value::Elements(elements);
        }
        elements.resize(2, real(0.0));
        named::Value::Complex(Box::new([elements.remove(0), elements.remove(0)]))
    }

    fn integer(&self, integer: i128, located: Located) -> named::Value {
        numerals::spell(self.api, self.unit, integer, located)
    }
}

fn real(real: f64) -> named::Value {
    named::Value::Real(Number::Real(real).to_string())
}

fn given_count(value: &named::Value) -> usize {
    match value {
        named::Value::Bytes(bytes) | named::Value::Text(bytes) => bytes.0.len(),
        named::Value::Elements(elements) => elements.len(),
        _ => 0,
    }
}

fn is_zeros(value: &named::Value) -> bool {
    match value {
        named::Value::Null | named::Value::Integer(0) => true,
        named::Value::Real(real) => real == "0.0",
        named::Value::Bytes(bytes) => bytes.0.iter().all(|&byte| byte == 0),
        named::Value::Members(members) => members.is_empty(),
        named::Value::Elements(elements) => elements.iter().all(is_zeros),
        _ => false,
    }
}
