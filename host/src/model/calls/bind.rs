//! Binds a named test to today's code: functions, members and constants by their names, and
//! arguments by their positions. An error says what no longer fits.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::case::TestCase;
use super::format_1;
use super::named::{self, COMPLEX_PARTS, FOLLOW, Part};
use super::relations::freeze_variadic_shape;
use super::render;
use super::step::{Access, Call, Check, Expected, Place, Probe, Root, Step, Value, Variable};
use super::variables::Located;
use crate::model::api::{Api, NO_SLOT, Scope, SlotId, StubId, Symbol, TypeId};
use crate::model::value::{self, Number, Scalar};
use crate::sys::text::visible;

type Bound<T> = Result<T, String>;

/// Binds the tests of a suite, and keeps its tables of types from one test to the next.
pub struct Binder {
    api: Arc<Api>,
    types: BTreeMap<Option<usize>, BTreeMap<String, TypeId>>,
}

impl Binder {
    pub fn new(api: &Arc<Api>) -> Self {
        Self { api: Arc::clone(api), types: BTreeMap::new() }
    }

    pub fn unit_count(&self) -> usize {
        self.api.units.len()
    }

    /// `unit` is the source whose private names the steps may use.
    pub fn bind(&mut self, steps: &[named::Step], unit: Option<usize>) -> Bound<TestCase> {
        let (case, lost_check) = self.bind_what_fits(steps, unit)?;
        lost_check.map_or(Ok(case), Err)
    }

    /// Leaves out the checks that do not fit, since the test can run without them. It also returns
    /// why the first of those does not.
    pub fn bind_what_fits(
        &mut self,
        steps: &[named::Step],
        unit: Option<usize>,
    ) -> Bound<(TestCase, Option<String>)> {
        self.learn_types(unit)?;
        let api = &self.api;
        let mut test = TestBinder {
            api,
            types: &self.types[&unit],
            case: TestCase { unit, is_recorded: true, ..TestCase::new(api) },
            variables: BTreeMap::new(),
        };
        let mut lost_check = None;
        for step in steps {
            match test.step(step).map_err(visible) {
                Ok(bound) => test.case.steps.push(Arc::new(bound)),
                Err(why) if matches!(step, named::Step::Check { .. }) => {
                    lost_check.get_or_insert(why);
                }
                Err(why) => return Err(why),
            }
        }
        Ok((test.case, lost_check))
    }

    /// The steps that the C of a test of format 1 stands for.
    pub fn read(&mut self, transcript: &str, unit: Option<usize>) -> Bound<Vec<named::Step>> {
        self.learn_types(unit)?;
        format_1::read(transcript, &self.api, &self.types[&unit], unit).map_err(visible)
    }

    fn learn_types(&mut self, unit: Option<usize>) -> Bound<()> {
        if unit.is_some_and(|unit| unit >= self.api.units.len()) {
            return Err("it is compiled with a source that the suite does not have".into());
        }
        self.types.entry(unit).or_insert_with(|| self.api.types_by_spelling(unit));
        Ok(())
    }
}

struct TestBinder<'a> {
    api: &'a Api,
    types: &'a BTreeMap<String, TypeId>,
    case: TestCase,
    /// The id of each variable so far, and what it is.
    variables: BTreeMap<String, (usize, Located)>,
}

impl TestBinder<'_> {
    fn step(&mut self, step: &named::Step) -> Bound<Step> {
        Ok(match step {
            named::Step::Make { name, of, count, aligned, value, .. } => {
                let located =
                    Located { count: *count, ..Located::of_type(self.type_named(of)?, NO_SLOT) };
                let size = self.api.types.size(located.of).max(1);
                let size = size.saturating_mul(count.unwrap_or(1));
                if size > Api::LARGEST_OBJECT {
                    return Err(format!("{name} has more than {} bytes", Api::LARGEST_OBJECT));
                }
                let value = match value {
                    None => Value::ZEROS,
                    Some(named::Value::Pattern) => Value::Pattern,
                    Some(value) => self.value(value, located)?,
                };
                let variable = self.declare(name, located)?;
                Step::Make(Variable { is_aligned: *aligned, ..variable }, value)
            }
            named::Step::Set { place, value } => {
                let (place, located) = self.place(place)?;
                Step::Set(place, self.value(value, located)?)
            }
            named::Step::Call { function, arguments, result, stops, reads_back } => {
                Step::Call(Call {
                    stops: *stops,
                    reads_back: *reads_back,
                    ..self.call(function, arguments, result.as_ref())?
                })
            }
            named::Step::StubReturns { stub, value } => {
                let stub = self.stub(stub)?;
                Step::Answer { stub, parameter: None, value: self.result(stub, value)? }
            }
            named::Step::StubWrites { stub, parameter, value } => Step::Answer {
                stub: self.stub(stub)?,
                parameter: Some(parameter.checked_sub(1).ok_or("parameters count from 1")?),
                value: self.object(value)?,
            },
            named::Step::StubFails { stub, call, returns } => {
                let stub = self.stub(stub)?;
                Step::FailStub { stub, nth: *call, result: self.result(stub, returns)? }
            }
            named::Step::FailAllocation(nth) => Step::FailAllocation(*nth),
            &named::Step::OverwriteStorage { device, block, offset, ref bytes } => {
                let bytes = Value::Bytes(bytes.0.clone(), NO_SLOT);
                Step::Overwrite { device, block, offset, bytes }
            }
            named::Step::StopAfterStubCalls(calls) => Step::StopAfter(*calls),
            named::Step::GiveStdin(bytes) => Step::Stdin(bytes.0.clone()),
            named::Step::Check { that, is } => Step::Check(self.check(that, is)?),
        })
    }

    fn declare(&mut self, name: &str, located: Located) -> Bound<Variable> {
        let id = self.variables.len();
        if self.variables.insert(name.into(), (id, located)).is_some() {
            return Err(format!("two variables are named {name}"));
        }
        let Located { of, count, slot, .. } = located;
        Ok(Variable {
            id,
            name: name.into(),
            of,
            count,
            slot,
            is_aligned: false,
            is_guessed: false,
        })
    }

    fn type_named(&self, spelling: &str) -> Bound<TypeId> {
        self.types.get(spelling).copied().ok_or_else(|| format!("there is no type {spelling}"))
    }

    fn stub(&self, name: &str) -> Bound<StubId> {
        self.api.stub_named(name).ok_or_else(|| format!("{name} is no longer a stub"))
    }

    fn is_seen(&self, scope: &Scope) -> bool {
        scope.is_seen_from(self.case.unit)
    }

    /// A function that has become private to one source takes the test there, if it can.
    fn function(&mut self, name: &str) -> Bound<usize> {
        let api = self.api;
        let seen = api.functions_named(name).find(|&id| self.is_seen(&api.functions[id].scope));
        let id = seen.or(api.functions_named(name).next());
        let id = id.ok_or_else(|| format!("there is no function {name}"))?;
        if let Some(obstacle) = &api.functions[id].obstacle {
            return Err(format!("{name} cannot be called, since {obstacle}"));
        }
        if seen.is_none() {
            self.case.unit.get_or_insert(api.functions[id].unit);
        }
        Ok(id)
    }

    fn call(
        &mut self,
        name: &str,
        given: &[named::Value],
        result: Option<&named::ResultVariable>,
    ) -> Bound<Call> {
        let id = self.function(name)?;
        let function = &self.api.functions[id];
        let parameters = &function.signature.parameters;
        let takes_more = function.signature.is_variadic && given.len() > parameters.len();
        if given.len() != parameters.len() && !takes_more {
            let count = parameters.len();
            return Err(format!("{name} takes {count} arguments, and is given {}", given.len()));
        }

        let mut arguments = Vec::new();
        for (index, (slot, value)) in parameters.iter().zip(given).enumerate() {
            let bound = self.value(value, Located::of_type(slot.of, slot.id));
            arguments
                .push(bound.map_err(|why| format!("in argument {} of {name}, {why}", index + 1))?);
        }
        self.case.tie_lengths(parameters, arguments.iter_mut().enumerate().collect());
        let mut extra_types = Vec::new();
        for value in &given[parameters.len()..] {
            let of = match value {
                named::Value::Cast(spelling, _) => self.type_named(spelling)?,
                named::Value::Integer(_) => self.api.int_type,
                named::Value::Real(_) => self.type_named("double")?,
                _ => self.type_named("void *")?,
            };
            arguments.push(self.value(value, Located::of_type(of, NO_SLOT))?);
            extra_types.push(of);
        }

        freeze_variadic_shape(function.variadic.as_ref(), &mut arguments);

        let of = self.api.types.unqualified(function.signature.result);
        let located = Located::of_type(of, function.result_slot);
        let result = match result {
            Some(_) if self.api.types.is_void(of) => return Err(format!("{name} returns nothing")),
            Some(result) => Some(self.declare(&result.name, located)?),
            None if self.api.types.is_void(of) => None,
            // The search may yet have a use for it.
            None => {
                let unused = self.declare(&format!("unused_{}", self.variables.len()), located)?;
                Some(Variable { name: "result".into(), ..unused })
            }
        };
        Ok(Call::new(id, arguments, extra_types, result))
    }

    fn result(&mut self, stub: StubId, value: &named::Value) -> Bound<Value> {
        let stub = &self.api.stubs[stub];
        match value {
            named::Value::Object(_) => self.object(value),
            _ => self.value(value, Located::of_type(stub.signature.result, stub.result_slot)),
        }
    }

    fn object(&self, value: &named::Value) -> Bound<Value> {
        match value {
            named::Value::Object(name) => {
                Ok(Value::Address(Place::of_variable(self.variable(name)?)))
            }
            named::Value::Bytes(bytes) => Ok(Value::Bytes(bytes.0.clone(), NO_SLOT)),
            _ => Err("a stub can write only bytes or an object".into()),
        }
    }

    fn variable(&self, name: &str) -> Bound<usize> {
        let found = self.variables.get(name).map(|(id, _)| *id);
        found.ok_or_else(|| format!("there is no variable {name}"))
    }

    fn root(&self, name: &str) -> Bound<(Root, Located)> {
        if let Some(&(id, located)) = self.variables.get(name) {
            return Ok((Root::Variable(id), located));
        }
        let globals = self.api.globals.iter().enumerate().filter(|(_, each)| each.name == name);
        let (id, global) = globals
            .min_by_key(|(_, global)| !self.is_seen(&global.scope))
            .ok_or_else(|| format!("there is no variable {name}"))?;
        Ok((Root::Global(id), Located::of_type(global.of, global.slot)))
    }

    fn member(&self, record: TypeId, name: &str) -> Bound<usize> {
        let members = self.api.types.members(record);
        members.iter().position(|member| member.name == name).ok_or_else(|| {
            let record = self.api.types.spell(record, "", self.case.unit).unwrap_or_default();
            format!("{record} has no member {name}")
        })
    }

    fn place(&self, parts: &[Part]) -> Bound<(Place, Located)> {
        let [Part::Name(name), path @ ..] = parts else {
            return Err("a place must start with a name".into());
        };
        let (root, mut located) = self.root(name)?;
        let mut place = Place { root, path: Vec::new() };
        for part in path {
            let target = self.api.types.target(located.of).ok_or(format!("{name} is no pointer"));
            let access = match part {
                Part::Index(index) => Access::Index(*index),
                Part::Follow { r#as } => target.and(self.type_named(r#as)).map(Access::Follow)?,
                Part::Name(name) if name == FOLLOW => Access::Follow(target?),
                Part::Name(name) => match COMPLEX_PARTS.iter().position(|part| part == name) {
                    Some(index) => Access::Index(index),
                    None => Access::Member(self.member(located.of, name)?),
                },
            };
            if let Access::Index(index) = access
                && !self.has_index(located, index)
            {
                return Err(format!("an array in {name} has no element {index}"));
            }
            (located, _) = located.enter(access, self.api).ok_or(format!("{name} is no array"))?;
            place.path.push(access);
        }
        Ok((place, located))
    }

    /// A pointer may point just past the end of an array.
    fn has_index(&self, array: Located, index: usize) -> bool {
        let is_complex = array.count.is_none() && self.api.types.class(array.of).is_some();
        match array.elements(self.api) {
            Some(_) if is_complex => index < COMPLEX_PARTS.len(),
            // An array of no elements is an old way to write a flexible one.
            Some((_, Some(count))) if count > 0 => index <= count,
            _ => index <= Api::LARGEST_OBJECT,
        }
    }

    fn number(&self, value: &named::Value) -> Bound<Number> {
        let unreadable = |text: &str| format!("{text} is not a number");
        Ok(match value {
            named::Value::Integer(integer) => Number::Int((*integer).into()),
            named::Value::Wide(digits) => {
                Number::Int(digits.parse().map_err(|_| unreadable(digits))?)
            }
            named::Value::Bits(digits) => {
                let bits = i128::from_str_radix(digits.trim_start_matches("0x"), 16);
                Number::Int(bits.map_err(|_| unreadable(digits))?)
            }
            named::Value::Character(letter) => Number::Int(u32::from(*letter).into()),
            named::Value::Real(digits) => {
                Number::Real(digits.parse().map_err(|_| unreadable(digits))?)
            }
            named::Value::Constants(names) => {
                let mut bits = 0;
                for name in names {
                    let constants = self.api.constants.iter().filter(|each| each.name == *name);
                    let constant = constants.min_by_key(|each| !self.is_seen(&each.scope));
                    bits |= constant.ok_or_else(|| format!("there is no constant {name}"))?.value;
                }
                Number::Int(bits)
            }
            named::Value::Cast(_, inner) => self.number(inner)?,
            _ => return Err("a number is needed".into()),
        })
    }

    fn value(&mut self, value: &named::Value, located: Located) -> Bound<Value> {
        let types = &self.api.types;
        let slot: SlotId = located.slot;
        let elements = located.elements(self.api);
        let is_pointer = elements.is_none() && types.target(located.of).is_some();
        let holds_bytes = elements.is_some_and(|(element, _)| types.is_byte(element));
        Ok(match value {
            named::Value::Cast(_, inner) => self.value(inner, located)?,
            named::Value::Null | named::Value::Integer(0) if is_pointer => Value::Null(slot),
            named::Value::Text(text) if is_pointer || holds_bytes => {
                Value::Text(text.0.clone(), slot)
            }
            named::Value::Bytes(bytes) if holds_bytes => Value::Bytes(bytes.0.clone(), slot),
            named::Value::AddressOf(place) if is_pointer => {
                let (place, _) = self.place(place)?;
                self.case.note_purpose(place.variable(), slot);
                Value::Address(place)
            }
            named::Value::ValueOf(place) => {
                let (place, found) = self.place(place)?;
                let are_numbers =
                    types.scalar(found.of).is_some() && types.scalar(located.of).is_some();
                let are_pointers = is_pointer && types.target(found.of).is_some();
                if !(are_numbers || are_pointers || types.are_alike(found.of, located.of)) {
                    return Err("a variable has another type than is needed".into());
                }
                Value::Load(place)
            }
            named::Value::Function(name) if is_pointer => Value::Function(match self.stub(name) {
                Ok(stub) => Symbol::Stub(stub),
                Err(_) => Symbol::Function(self.function(name)?),
            }),
            named::Value::HeapCopyOf(name) if is_pointer => {
                let id = self.variable(name)?;
                self.case.note_purpose(Some(id), slot);
                Value::HeapCopy(id)
            }
            named::Value::Stream(mode, bytes) if is_pointer => {
                Value::Stream(*mode, Box::new(Value::Bytes(bytes.0.clone(), slot)))
            }
            named::Value::Members(members) if elements.is_none() => {
                self.record(members, located)?
            }
            named::Value::Elements(given) if elements.is_some() => self.array(given, located)?,
            named::Value::Complex(parts) if elements.is_some() => {
                self.array(&parts[..], located)?
            }
            _ => match types.scalar(located.of).filter(|_| elements.is_none()) {
                Some(scalar) => {
                    let number = self.number(value)?;
                    let fitted = value::Value::new(scalar, number);
                    if types.is_wide_integer(located.of) && fitted.number() != number {
                        Value::Fixed(number.int())
                    } else {
                        Value::Number(fitted, slot)
                    }
                }
                None => return Err("a value has another type than is needed".into()),
            },
        })
    }

    fn record(&mut self, given: &[(String, named::Value)], located: Located) -> Bound<Value> {
        let slots = self.api.types.members(located.of);
        let mut members = Vec::new();
        for (name, value) in given {
            let index = self.member(located.of, name)?;
            let (inner, _) = located.enter(Access::Member(index), self.api).ok_or("no member")?;
            members.push((index, self.value(value, inner)?));
        }
        self.case
            .tie_lengths(slots, members.iter_mut().map(|(index, value)| (*index, value)).collect());
        Ok(Value::Record(members))
    }

    fn array(&mut self, given: &[named::Value], located: Located) -> Bound<Value> {
        let (inner, _) = located.enter(Access::Index(0), self.api).ok_or("an array is needed")?;
        Ok(Value::Array(given.iter().map(|each| self.value(each, inner)).collect::<Bound<_>>()?))
    }

    /// The call of a stub is expected as text, such as `hal_open({speed = 9600})`.
    fn require_logged_members(&self, call: &str) -> Bound<()> {
        let (name, arguments) = call.split_once('(').unwrap_or_default();
        let Some(stub) = self.api.stub_named(name) else { return Ok(()) };
        let mut lost = self.api.stubs[stub].lost_members.iter();
        match lost.find(|member| arguments.contains(&format!("{member} = "))) {
            Some(member) => Err(format!("the argument of {name} has no member {member}")),
            None => Ok(()),
        }
    }

    fn check(&mut self, that: &named::Probe, is: &named::Expected) -> Bound<Check> {
        if let (named::Probe::StubCall(_), named::Expected::Equal(named::Value::Text(call))) =
            (that, is)
        {
            self.require_logged_members(&String::from_utf8_lossy(&call.0))?;
        }
        let mut located = Located::of_type(self.api.int_type, NO_SLOT);
        let probe = match that {
            named::Probe::Place(parts) => {
                let (place, found) = self.place(parts)?;
                located = found;
                Probe::Place(place)
            }
            named::Probe::Stream(name) => Probe::Stream(self.variable(name)?),
            named::Probe::Output => Probe::Output,
            named::Probe::File(name) => Probe::File(name.0.clone()),
            named::Probe::FileSize(name) => Probe::FileSize(name.0.clone()),
            named::Probe::StubCalls => Probe::StubCalls,
            named::Probe::StubCall(nth) => Probe::StubCall(*nth),
            named::Probe::StubCallCount => Probe::StubCallCount,
            named::Probe::AllocatedBlocks => Probe::LiveBlocks,
            named::Probe::ExitStatus => Probe::ExitStatus,
        };
        let scalar = self.api.types.scalar(located.of).filter(|_| located.count.is_none());
        let is_no = |what: &str| match that {
            named::Probe::Place(parts) => {
                format!(
                    "{} is not {what}",
                    render::expression(&named::Value::ValueOf(parts.clone()))
                )
            }
            _ => format!("a check looks at something that is not {what}"),
        };
        let expected = match is {
            named::Expected::Anything => Expected::Anything,
            named::Expected::Negative => Expected::Negative,
            named::Expected::Positive => Expected::Positive,
            named::Expected::NotNull => Expected::NotNull,
            named::Expected::True | named::Expected::False
                if scalar.is_none_or(Scalar::is_real) =>
            {
                return Err(is_no("a truth value"));
            }
            named::Expected::True => Expected::Integer(1),
            named::Expected::False => Expected::Integer(0),
            named::Expected::Pointer(pointer) => Expected::Pointer(self.value(pointer, located)?),
            named::Expected::Equal(named::Value::Null) => Expected::Null,
            named::Expected::Equal(named::Value::Text(text)) => Expected::Text(text.0.clone()),
            named::Expected::Equal(named::Value::Bytes(bytes)) => Expected::Bytes(bytes.0.clone()),
            named::Expected::Equal(value) | named::Expected::Unsigned(value) => {
                match (scalar, self.number(value)?) {
                    (None, _) => return Err(is_no("a number")),
                    (Some(scalar), number) if scalar.is_real() => {
                        Expected::Real(value::Value::new(scalar, number).bits())
                    }
                    (Some(_), number) => Expected::Integer(number.int()),
                }
            }
        };
        Ok(Check { probe, expected })
    }
}
