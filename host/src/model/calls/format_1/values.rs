//! Reads the values and the places of a transcript. The type that is wanted decides what a name
//! stands for.

use std::collections::BTreeMap;

use super::Read;
use super::cursor::{Cursor, as_value, is_in_word};
use crate::model::api::{Api, Global, NO_SLOT, StubId};
use crate::model::calls::named::{FOLLOW, Part, Place, Value};
use crate::model::calls::{Access, Located, StreamMode};
use crate::sys::text::Text;

/// A transcript has a callback for each type of function, named by this and a number.
const CALLBACK_PREFIX: &str = "callback_";

/// What the names in one test stand for.
pub struct Names<'a> {
    pub api: &'a Api,
    pub unit: Option<usize>,
    pub variables: BTreeMap<String, Located>,
    /// The stub that takes the place of each numbered callback.
    pub callbacks: BTreeMap<String, StubId>,
}

impl Names<'_> {
    pub fn value(&mut self, line: &mut Cursor, located: Located) -> Read<Value> {
        let types = &self.api.types;
        if line.eat("{") {
            return self.initialiser(line, located);
        }
        if let Some((_, room)) = located.elements(self.api) {
            let text = Text(line.string()?);
            // C leaves out the NUL of a string that fills its array.
            let has_nul = room.is_none_or(|room| text.0.len() < room);
            return Ok(if has_nul { Value::Text(text) } else { Value::Bytes(text) });
        }
        if types.target(located.of).is_some() {
            return self.pointer(line, located);
        }
        Ok(match types.scalar(located.of) {
            Some(_) if line.is_at_word() => Value::Constants(vec![line.word()?.into()]),
            Some(_) => as_value(line.number()?),
            None => Value::ValueOf(vec![Part::Name(line.word()?.into())]),
        })
    }

    fn pointer(&mut self, line: &mut Cursor, located: Located) -> Read<Value> {
        line.skip_cast();
        if line.rest.starts_with('"') {
            return Ok(Value::Text(Text(line.string()?)));
        }
        if line.eat("&") {
            return Ok(Value::AddressOf(vec![Part::Name(line.word()?.into())]));
        }
        let name = line.word()?;
        Ok(match self.variables.get(name) {
            Some(variable) if variable.count.is_some() => {
                let mut index = 0usize;
                while line.eat(" + ") {
                    index = index.saturating_add(line.count()?);
                }
                Value::AddressOf(vec![Part::Name(name.into()), Part::Index(index)])
            }
            None if name == "NULL" => Value::Null,
            None if name == "stdout" => Value::Stream(StreamMode::Stdout, Text::default()),
            None if name.starts_with(CALLBACK_PREFIX) => self.callback(name, located),
            _ => Value::ValueOf(vec![Part::Name(name.into())]),
        })
    }

    /// Callbacks now belong to members and parameters. A numbered one becomes that of the first
    /// place where the test puts it, so that it still has one queue of answers and one name in the
    /// log. A pointer that has no callback is one that the library never reads.
    fn callback(&mut self, name: &str, located: Located) -> Value {
        let api = self.api;
        let of_same_type = || {
            let wanted = api.types.pointed_signature(located.of)?;
            api.stubs.iter().position(|stub| {
                stub.is_callback && api.types.signatures_agree(&stub.signature, wanted)
            })
        };
        let known = self.callbacks.get(name).copied();
        let Some(stub) = known.or(api.usages[located.slot].callback).or_else(of_same_type) else {
            return Value::Null;
        };
        self.callbacks.insert(name.into(), stub);
        Value::Function(api.stubs[stub].name.clone())
    }

    fn zeros(&self, located: Located) -> Value {
        if located.elements(self.api).is_some() {
            Value::Elements(Vec::new())
        } else if self.api.types.record(located.of).is_some() {
            Value::Members(Vec::new())
        } else {
            Value::Integer(0)
        }
    }

    /// Reads what follows an opening brace, up to and with the closing one.
    fn initialiser(&mut self, line: &mut Cursor, located: Located) -> Read<Value> {
        let mut whole = self.zeros(located);
        if line.eat("0}") {
            return Ok(whole);
        }
        loop {
            if line.rest.starts_with(['.', '[']) {
                self.designated(line, &mut whole, located)?;
            } else if let Value::Elements(elements) = &mut whole {
                elements.push(self.value(line, self.element(located, elements.len())?)?);
            } else {
                return Err(line.unexpected("the name of a member"));
            }
            if !line.eat(", ") {
                line.expect("}")?;
                return Ok(self.with_plain_bytes(whole, located));
            }
        }
    }

    /// Reads one part of an initialiser, such as `.ports[1].speed = 3`, into the value so far.
    fn designated(&mut self, line: &mut Cursor, into: &mut Value, located: Located) -> Read<()> {
        match into {
            _ if line.eat(" = ") => *into = self.value(line, located)?,
            Value::Members(members) => {
                line.expect(".")?;
                let name = line.word()?;
                let inner = self.member(located, name)?;
                let known = members.iter().position(|(known, _)| known == name);
                let index = known.unwrap_or(members.len());
                if known.is_none() {
                    members.push((name.into(), self.zeros(inner)));
                }
                self.designated(line, &mut members[index].1, inner)?;
            }
            Value::Elements(elements) => {
                line.expect("[")?;
                let index = line.count()?;
                line.expect("]")?;
                let inner = self.element(located, index)?;
                if elements.len() <= index {
                    elements.resize(index + 1, self.zeros(inner));
                }
                self.designated(line, &mut elements[index], inner)?;
            }
            _ => return Err(line.unexpected("` = `")),
        }
        Ok(())
    }

    /// A list of bytes becomes one value, as it is in the tests that covhound makes now.
    fn with_plain_bytes(&self, value: Value, located: Located) -> Value {
        let element = located.elements(self.api).map(|(element, _)| element);
        let as_byte = |element: &Value| match element {
            Value::Integer(integer) => Some(*integer as u8),
            _ => None,
        };
        match &value {
            Value::Elements(elements) if element.is_some_and(|of| self.api.types.is_byte(of)) => {
                let bytes: Option<Vec<_>> = elements.iter().map(as_byte).collect();
                bytes.map_or(value, |bytes| Value::Bytes(Text(bytes)))
            }
            _ => value,
        }
    }

    fn member(&self, record: Located, name: &str) -> Read<Located> {
        let types = &self.api.types;
        let index = types.members(record.of).iter().position(|member| member.name == name);
        match index.and_then(|index| record.enter(Access::Member(index), self.api)) {
            Some((inner, _)) => Ok(inner),
            None => {
                let record = types.spell(record.of, "", self.unit).unwrap_or_default();
                Err(format!("{record} has no member {name}"))
            }
        }
    }

    fn element(&self, array: Located, index: usize) -> Read<Located> {
        match array.elements(self.api) {
            Some((of, Some(count))) if index < count.min(Api::LARGEST_OBJECT) => {
                Ok(Located::of_type(of, array.slot))
            }
            _ => Err(format!("an array has no element {index}")),
        }
    }

    fn follow(&self, pointer: Located) -> Read<Located> {
        let target = self.api.types.target(pointer.of).ok_or("a pointer is needed")?;
        Ok(Located::of_type(target, NO_SLOT))
    }

    /// Reads a place such as `(*list->next).values[2]`.
    pub fn place(&self, line: &mut Cursor) -> Read<(Place, Located)> {
        // The name of a register may itself start with these two characters.
        let mut open = 0;
        let (name, mut located) = loop {
            match self.root(line) {
                Some(root) => break root,
                None if line.eat("(*") => open += 1,
                None => return Err(format!("there is no variable {}", line.word()?)),
            }
        };
        let mut parts = vec![Part::Name(name)];
        loop {
            let is_arrow = line.eat("->");
            if is_arrow || (open > 0 && line.rest.starts_with(')')) {
                located = self.follow(located)?;
                parts.push(Part::Name(FOLLOW.into()));
            }
            if is_arrow || line.eat(".") {
                let name = line.word()?;
                located = self.member(located, name)?;
                parts.push(Part::Name(name.into()));
            } else if line.eat("[") {
                let index = line.count()?;
                line.expect("]")?;
                located = self.element(located, index)?;
                parts.push(Part::Index(index));
            } else if open > 0 {
                line.expect(")")?;
                open -= 1;
            } else {
                return Ok((parts, located));
            }
        }
    }

    /// Takes the name of a variable or a global, or the expression that stands for a register.
    fn root(&self, line: &mut Cursor) -> Option<(String, Located)> {
        let mut after_word = *line;
        if let Ok(word) = after_word.word()
            && let Some(located) = self.variables.get(word)
        {
            *line = after_word;
            return Some((word.into(), *located));
        }
        // A `const` variable that no source defines has another name, under which it can be set.
        let spelling = |global: &Global| match global.is_stub {
            true => self.api.usages[global.slot].key.clone(),
            false => global.name.clone(),
        };
        let comes_next = |global: &&Global| {
            let rest = line.rest.strip_prefix(&spelling(global));
            rest.is_some_and(|rest| !rest.starts_with(is_in_word))
        };
        let global = (self.api.globals.iter().filter(comes_next))
            .max_by_key(|global| (global.name.len(), global.scope.is_seen_from(self.unit)))?;
        line.eat(&spelling(global));
        Some((global.name.clone(), Located::of_type(global.of, global.slot)))
    }
}
