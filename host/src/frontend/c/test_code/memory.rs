//! The variables of a test, and when they become steps.
//!
//! A variable becomes a step only when a call first needs it. Until then it is *private* to the
//! reader, which knows its value and applies assignments to that. So the counter of a loop never
//! becomes a step, and a struct that is filled member by member becomes one. Once the library has
//! seen a variable, its value is unknown, and each assignment is a step.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::lengths::require_fitting_lengths;
use super::reader::{Read, Unread};
use crate::model::api::{Api, NO_SLOT, TypeId};
use crate::model::calls::{
    Access, Located, MAX_STEPS, Place, Root, Step, TestCase, Value, Variable, VariableId,
};
use crate::model::input::MAX_TEXT;
use crate::model::value::{self, Number, Scalar};

/// An array keeps this many zeros at the end of its bytes, since they may be a part of the data.
const MOST_TRAILING_ZEROS: usize = 16;
/// In bytes. It bounds what the reader holds for a loop that declares a large array in each turn.
const MOST_DECLARED: usize = 64 << 20;

enum State {
    Private(Value),
    /// What it points to is becoming steps.
    BeingShared,
    Shared,
    /// It is the result of a call, and never changes.
    Result,
}

pub struct Memory<'a> {
    api: &'a Api,
    variables: Vec<(Variable, State)>,
    declared_bytes: usize,
    /// The assignments to shared places since the last step. They wait, so that the buffers which
    /// they point to can still be filled.
    assignments: Vec<(Place, Value)>,
    pub case: TestCase,
}

impl<'a> Memory<'a> {
    pub fn new(api: &'a Arc<Api>) -> Self {
        Self {
            api,
            variables: Vec::new(),
            declared_bytes: 0,
            assignments: Vec::new(),
            case: TestCase::new(api),
        }
    }

    /// A new variable that is all zeros. It is an array if it has a `count`.
    pub fn declare(&mut self, of: TypeId, count: Option<usize>) -> Read<VariableId> {
        let size = self.api.types.size(of).saturating_mul(count.unwrap_or(1));
        if size > Api::LARGEST_OBJECT || count > Some(Api::LONGEST_ARRAY) {
            return Err(format!(
                "a variable may have at most {} elements and {} bytes",
                Api::LONGEST_ARRAY,
                Api::LARGEST_OBJECT
            )
            .into());
        }
        self.declared_bytes += size;
        if self.declared_bytes > MOST_DECLARED {
            return Err(Unread::TooMuch("its variables are too large".into()));
        }
        Ok(self.add_variable(of, count, State::Private(Value::ZEROS)).id)
    }

    pub fn declare_result(&mut self, of: TypeId) -> Variable {
        self.add_variable(of, None, State::Result)
    }

    fn add_variable(&mut self, of: TypeId, count: Option<usize>, state: State) -> Variable {
        let variable = Variable {
            id: self.variables.len(),
            name: "value".into(),
            of,
            count,
            slot: NO_SLOT,
            is_aligned: false,
            is_guessed: false,
        };
        self.variables.push((variable.clone(), state));
        variable
    }

    pub fn align(&mut self, id: VariableId) {
        self.variables[id].0.is_aligned = true;
    }

    pub fn locate(&self, place: &Place) -> Read<Located> {
        let mut located = match place.root {
            Root::Variable(id) => {
                let Variable { of, count, .. } = self.variables[id].0;
                Located { count, ..Located::of_type(of, NO_SLOT) }
            }
            Root::Global(id) => {
                Located::of_type(self.api.globals[id].of, self.api.globals[id].slot)
            }
        };
        for &access in &place.path {
            (located, _) = located.enter(access, self.api).ok_or("it has no such part")?;
        }
        Ok(located)
    }

    pub fn size_of(&self, place: &Place) -> Read<usize> {
        let located = self.locate(place)?;
        Ok(self.api.types.size(located.of) * located.count.unwrap_or(1))
    }

    /// The bytes from a place to the end of the array that it is an element of. It is `None` where
    /// only the library knows.
    pub fn room_from(&self, place: &Place) -> Option<usize> {
        let size = self.size_of(place).ok()?;
        match split(place) {
            Some((_, Access::Follow(_))) => None,
            Some((array, Access::Index(index))) => {
                let (_, count) = self.locate(&array).ok()?.elements(self.api)?;
                Some(count?.saturating_sub(index) * size)
            }
            _ => Some(size),
        }
    }

    fn private_value(&self, place: &Place) -> Option<&Value> {
        match &self.variables[place.variable()?].1 {
            State::Private(value) => Some(value),
            _ => None,
        }
    }

    pub fn is_private(&self, place: &Place) -> bool {
        self.private_value(place).is_some()
    }

    /// What a place holds. That is a `Load` unless the reader knows it, and `ZEROS` for any zero.
    pub fn read(&self, place: &Place) -> Value {
        let Some(mut value) = self.private_value(place) else { return Value::Load(place.clone()) };
        for (depth, access) in place.path.iter().enumerate() {
            let inner = match (value, *access) {
                (Value::Load(source), _) => {
                    let path = [&source.path, &place.path[depth..]].concat();
                    return Value::Load(Place { root: source.root, path });
                }
                (Value::Record(members), Access::Member(wanted)) => {
                    members.iter().find(|(index, _)| *index == wanted).map(|(_, each)| each)
                }
                (Value::Array(elements), Access::Index(index)) => elements.get(index),
                (Value::Bytes(bytes, _), Access::Index(index)) => {
                    let byte = Number::Int(bytes.get(index).copied().unwrap_or(0).into());
                    let of = self.locate(place).ok().and_then(|at| self.api.types.scalar(at.of));
                    return Value::Number(
                        value::Value::new(of.unwrap_or(Scalar::BYTE), byte),
                        NO_SLOT,
                    );
                }
                _ => None,
            };
            let Some(inner) = inner else { return Value::ZEROS };
            value = inner;
        }
        value.clone()
    }

    /// The bytes of an array, unless a call or an assignment has written to it since it was shared.
    pub fn known_bytes(&self, array: &Place) -> Option<Vec<u8>> {
        let value = if self.is_private(array) {
            self.read(array)
        } else {
            let id = array.whole_variable().filter(|&id| self.is_only_read(id))?;
            self.case.variables().first_value(id)?.clone()
        };
        let (element, _) = self.locate(array).ok()?.elements(self.api)?;
        let is_empty = value == Value::ZEROS || value == Value::Array(Vec::new());
        let bytes = if is_empty { Some(&[][..]) } else { value.bytes() };
        bytes.filter(|_| self.api.types.is_byte(element)).map(<[u8]>::to_vec)
    }

    fn is_only_read(&self, id: VariableId) -> bool {
        let types = &self.api.types;
        let is_harmless = |step: &Step| match step {
            Step::Call(call) => {
                let parameters = &self.api.functions[call.function].signature.parameters;
                parameters.iter().zip(&call.arguments).all(|(slot, argument)| {
                    let is_const = types.target(slot.of).is_some_and(|of| types.is_const(of));
                    argument.variable() != Some(id)
                        || is_const
                        || !self.api.usages[slot.id].is_written_through
                })
            }
            Step::Set(place, _) => place.variable() != Some(id),
            _ => true,
        };
        self.assignments.iter().all(|(place, _)| place.variable() != Some(id))
            && self.case.steps.iter().all(|step| is_harmless(step))
    }

    /// The value must already have the type of the place.
    pub fn write(&mut self, place: &Place, value: Value) -> Read<()> {
        let private = place.variable().filter(|_| self.is_private(place));
        let Some(id) = private else { return self.assign(place, value) };
        // A variable cannot start out with a pointer that leads back to it.
        if self.leads_to(&value, id) {
            self.flush()?;
            self.share(id)?;
            return self.assign(place, value);
        }
        let is_fleeting = self.may_change(&value);
        let is_in_bytes = match split(place) {
            Some((_, Access::Index(_))) => self.api.types.is_byte(self.locate(place)?.of),
            _ => false,
        };
        let State::Private(whole) = &mut self.variables[id].1 else { return Ok(()) };
        if let Err(value) = put(whole, &place.path, value, is_in_bytes) {
            self.share(id)?;
            return self.assign(place, value);
        }
        if is_fleeting {
            self.flush()?;
            self.share(id)?;
        }
        Ok(())
    }

    fn leads_to(&self, value: &Value, wanted: VariableId) -> bool {
        let mut seen = BTreeSet::new();
        let mut waiting = vec![value];
        while let Some(value) = waiting.pop() {
            value.walk(&mut |inner| {
                if let Some(id) = inner.variable().filter(|&id| seen.insert(id)) {
                    waiting.extend(self.private_value(&Place::of_variable(id)));
                }
            });
        }
        seen.contains(&wanted)
    }

    /// Whether a value must be worked out now, and just once. A later call or assignment may change
    /// what it is a copy of, and each use of a stream or a heap copy would make a new one.
    fn may_change(&self, value: &Value) -> bool {
        let mut may_change = false;
        value.walk(&mut |inner| {
            may_change |= matches!(inner, Value::Stream(..) | Value::HeapCopy(_));
            if let Value::Load(source) = inner {
                let state = source.whole_variable().map(|id| &self.variables[id].1);
                may_change |= !matches!(state, Some(State::Result));
            }
        });
        may_change
    }

    /// Neighbouring assignments to members of one struct become one step, in which a buffer and its
    /// length can be told to belong together.
    fn assign(&mut self, place: &Place, value: Value) -> Read<()> {
        let Some((record, Access::Member(member))) = split(place) else {
            self.assignments.push((place.clone(), value));
            return self.check_length();
        };
        match self.assignments.last_mut() {
            Some((last, Value::Record(members)))
                if *last == record
                    && !matches!(value, Value::Load(_))
                    && members.iter().all(|(index, _)| *index != member) =>
            {
                members.push((member, value));
            }
            _ => self.assignments.push((record, Value::Record(vec![(member, value)]))),
        }
        self.check_length()
    }

    fn check_length(&self) -> Read<()> {
        if self.case.steps.len() + self.assignments.len() <= MAX_STEPS {
            return Ok(());
        }
        Err(Unread::TooMuch(format!("a test may have at most {MAX_STEPS} calls and assignments")))
    }

    /// Adds a step, after those that must come before it.
    pub fn add_step(&mut self, step: Step) -> Read<()> {
        self.flush()?;
        self.push(step)
    }

    fn flush(&mut self) -> Read<()> {
        for (place, value) in std::mem::take(&mut self.assignments) {
            self.push(Step::Set(place, value))?;
        }
        Ok(())
    }

    fn push(&mut self, mut step: Step) -> Read<()> {
        if let Step::Make(Variable { id, .. }, value) = &mut step {
            spell_out_zeros(value, self.locate(&Place::of_variable(*id))?, self.api);
        }
        let mut used = Vec::new();
        step.each_use(|id| used.push(id));
        used.into_iter().try_for_each(|id| self.share(id))?;
        require_fitting_lengths(self, self.api, &step)?;
        self.case.steps.push(Arc::new(step));
        self.check_length()
    }

    fn share(&mut self, id: VariableId) -> Read<()> {
        let (variable, state) = &mut self.variables[id];
        let value = match state {
            State::Private(value) => value.clone(),
            State::BeingShared => {
                return Err("variables cannot point to each other in a circle".into());
            }
            State::Shared | State::Result => return Ok(()),
        };
        let variable = variable.clone();
        let before = std::mem::replace(state, State::BeingShared);
        let pushed = self
            .first_value(&variable, value)
            .and_then(|value| self.push(Step::Make(variable, value)));
        self.variables[id].1 = if pushed.is_ok() { State::Shared } else { before };
        pushed
    }

    /// Bytes that are a string become one, so that the search keeps its NUL when it edits it.
    fn first_value(&self, variable: &Variable, value: Value) -> Read<Value> {
        let (Value::Bytes(bytes, slot), Some(count)) = (&value, variable.count) else {
            return Ok(value);
        };
        let length = bytes.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1);
        if length > MAX_TEXT {
            return Err(format!("an array may hold at most {MAX_TEXT} bytes of data").into());
        }
        let data = bytes[..length].to_vec();
        let has_room_for_nul =
            count == length + 1 || (count > length && self.api.types.is_char(variable.of));
        Ok(if length > 0 && has_room_for_nul && !data.contains(&0) {
            Value::Text(data, *slot)
        } else if bytes.len() - length > MOST_TRAILING_ZEROS || bytes.len() > MAX_TEXT {
            Value::Bytes(data, *slot)
        } else {
            value
        })
    }
}

/// A place without its last access, and that access.
pub fn split(place: &Place) -> Option<(Place, Access)> {
    let (last, path) = place.path.split_last()?;
    Some((Place { root: place.root, path: path.to_vec() }, *last))
}

/// Puts a value into a larger one. It gives the value back if that cannot hold it, as a copy of a
/// call's result cannot.
fn put(whole: &mut Value, path: &[Access], value: Value, is_in_bytes: bool) -> Result<(), Value> {
    let Some((access, rest)) = path.split_first() else {
        *whole = value;
        return Ok(());
    };
    if *whole == Value::ZEROS && matches!(access, Access::Index(_)) {
        let is_bytes = is_in_bytes && rest.is_empty();
        *whole =
            if is_bytes { Value::Bytes(Vec::new(), NO_SLOT) } else { Value::Array(Vec::new()) };
    }
    match (whole, *access, value) {
        (Value::Record(members), Access::Member(wanted), value) => {
            let at = members.partition_point(|(index, _)| *index < wanted);
            if members.get(at).is_none_or(|(index, _)| *index != wanted) {
                members.insert(at, (wanted, Value::ZEROS));
            }
            put(&mut members[at].1, rest, value, is_in_bytes)
        }
        (Value::Array(elements), Access::Index(index), value) => {
            elements.resize(elements.len().max(index + 1), Value::ZEROS);
            put(&mut elements[index], rest, value, is_in_bytes)
        }
        (Value::Bytes(bytes, _), Access::Index(index), Value::Number(number, _)) => {
            bytes.resize(bytes.len().max(index + 1), 0);
            bytes[index] = number.bits() as u8;
            Ok(())
        }
        (.., value) => Err(value),
    }
}

/// Within the reader `ZEROS` stands for any zero, but a step needs a number or a null where one of
/// those is meant, as in the gaps of `{[3] = 1}`.
pub fn spell_out_zeros(value: &mut Value, located: Located, api: &Api) {
    let inner = |access| located.enter(access, api).map(|(inner, _)| inner);
    if *value == Value::ZEROS {
        if located.elements(api).is_some() {
            *value = Value::Array(Vec::new());
        } else if let Some(scalar) = api.types.scalar(located.of) {
            *value = Value::Number(value::Value::new(scalar, Number::Int(0)), located.slot);
        } else if api.types.target(located.of).is_some() {
            *value = Value::Null(located.slot);
        }
    } else if let Value::Record(members) = value {
        for (index, member) in members {
            if let Some(located) = inner(Access::Member(*index)) {
                spell_out_zeros(member, located, api);
            }
        }
    } else if let (Value::Array(elements), Some(located)) = (value, inner(Access::Index(0))) {
        elements.iter_mut().for_each(|element| spell_out_zeros(element, located, api));
    }
}
