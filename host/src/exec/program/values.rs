//! The instructions that make a value, and store it.

use super::writer::{IS_SIGNED, Operation, Writer};
use crate::model::api::{Class, Symbol};
use crate::model::calls::{Access, Located, Place, Root, Value};
use crate::model::value::Number;

impl Writer<'_> {
    /// Pushes the address of a place. With `is_checked`, the step is skipped if a pointer on the
    /// way leads to no memory that the driver knows.
    pub fn push_address(&mut self, place: &Place, is_checked: bool) -> Option<Located> {
        match place.root {
            Root::Variable(id) => self.put_indexed(Operation::Variable, id),
            Root::Global(id) => self.push_symbol(Symbol::Global(id)),
        }
        let mut located = self.variables.locate_root(place.root)?;
        for &access in &place.path {
            let (inner, offset) = located.enter(access, self.api)?;
            if let Access::Follow(target) = access {
                let size = self.api.types.size(target) as u64;
                self.put(Operation::Follow, is_checked.into(), 0, size);
            } else if offset > 0 {
                self.put_wide(Operation::Add, offset as u64);
            }
            located = inner;
        }
        Some(located)
    }

    pub fn push_symbol(&mut self, symbol: Symbol) {
        self.put_indexed(Operation::Symbol, self.api.symbol_index(symbol));
    }

    /// The `small` field and the width in bits of an integer or a pointer.
    pub fn integer_form(&self, located: Located) -> (usize, usize) {
        let types = &self.api.types;
        let sign = if types.class(located.of) == Some(Class::Signed) { IS_SIGNED } else { 0 };
        let width = if located.width > 0 { located.width } else { 8 * types.size(located.of) };
        (located.shift | sign, width.clamp(1, 128))
    }

    /// Pushes an integer or a pointer, or the bits of a double.
    pub fn push_word(&mut self, value: &Value) {
        match value {
            Value::Number(number, _) => self.put_wide(Operation::Number, number.bits()),
            Value::Fixed(integer) => self.put_wide(Operation::Number, *integer as u64),
            &Value::Length { of, skipped, slot } => {
                let length = self.variables.length(of, skipped, slot);
                self.put_wide(Operation::Number, length as u64);
            }
            Value::Text(text, _) | Value::Bytes(text, _) | Value::Format(text) => {
                self.put_with_blob(Operation::Literal, text);
            }
            Value::Address(place) => {
                self.push_address(place, self.is_guarded);
            }
            Value::Load(place) => {
                if let Some(located) = self.push_address(place, self.is_guarded) {
                    let (form, width) = self.integer_form(located);
                    self.put(Operation::Load, form, width, 0);
                }
            }
            Value::End(id) => self.push_word(&Value::Address(self.variables.end(*id))),
            Value::Function(symbol) => self.push_symbol(*symbol),
            Value::HeapCopy(id) => {
                self.put_indexed(Operation::Variable, *id);
                self.put_wide(Operation::HeapCopy, self.variables.size(*id) as u64);
            }
            Value::Stream(mode, content) => {
                let content = content.bytes().unwrap_or_default();
                self.put_with_blob(Operation::Blob, content);
                self.put(Operation::Stream, *mode as usize, content.len(), 0);
            }
            Value::Null(_)
            | Value::FlexibleLength
            | Value::Pattern
            | Value::Record(_)
            | Value::Array(_) => self.put_wide(Operation::Number, 0),
        }
    }

    /// Stores a value `offset` bytes past the address that is on top of the stack.
    pub fn store(&mut self, value: &Value, located: Located, offset: usize) {
        let types = &self.api.types;
        let elements = located.elements(self.api);
        let size = types.size(located.of);
        let is_real = types.class(located.of) == Some(Class::Real);
        match value {
            Value::Record(members) => self.store_members(members, located, offset),
            Value::Pattern => {
                self.put_wide(Operation::Number, (size * located.count.unwrap_or(1).max(1)) as u64);
                self.put_indexed(Operation::Fill, offset);
            }
            Value::Array(given) => {
                let room = elements.and_then(|(_, count)| count).unwrap_or(usize::MAX);
                for (index, element) in given.iter().enumerate().take(room) {
                    if let Some((inner, within)) = located.enter(Access::Index(index), self.api) {
                        self.store(element, inner, offset + within);
                    }
                }
            }
            Value::Text(bytes, _) | Value::Bytes(bytes, _) | Value::Format(bytes)
                if elements.is_some() =>
            {
                // A string leaves room for its NUL, which is among the zeros that are there already.
                let room = elements.and_then(|(_, count)| count).unwrap_or(usize::MAX);
                let room = room.saturating_sub(value.element_count() - bytes.len());
                let bytes = &bytes[..bytes.len().min(room)];
                self.put_with_blob(Operation::Blob, bytes);
                self.put(Operation::Copy, 0, offset, bytes.len() as u64);
            }
            Value::Load(place) if is_real || types.record(located.of).is_some() => {
                self.push_address(place, self.is_guarded);
                self.put(Operation::Copy, 0, offset, size as u64);
            }
            Value::Fixed(integer) if types.is_wide_integer(located.of) && located.width == 0 => {
                self.put_with_blob(Operation::Blob, &integer.to_ne_bytes());
                self.put(Operation::Copy, 0, offset, size as u64);
            }
            Value::Number(number, _) if is_real => {
                self.put_wide(Operation::Number, number.number().real().to_bits());
                self.put(Operation::StoreReal, 0, offset, size as u64);
            }
            _ => {
                self.push_word(value);
                let (form, width) = self.integer_form(located);
                self.put(Operation::Store, form, offset, width as u64);
            }
        }
    }

    fn store_members(&mut self, members: &[(usize, Value)], record: Located, offset: usize) {
        for (index, value) in members {
            let Some((inner, within)) = record.enter(Access::Member(*index), self.api) else {
                continue;
            };
            if *value != Value::FlexibleLength {
                self.store(value, inner, offset + within);
                continue;
            }
            let flexible = self.api.types.flexible_member(record.of);
            let tail = members.iter().find(|(index, _)| Some(*index) == flexible);
            let count = tail.map_or(0, |(_, tail)| tail.element_count());
            let count = self.api.usages[inner.slot].clamp(Number::Int(count as i128));
            self.store(&Value::Fixed(count.int()), inner, offset + within);
        }
    }
}
