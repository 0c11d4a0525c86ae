//! Gives an operand the type of the place that it goes to, or says why it cannot have it.

use super::memory::spell_out_zeros;
use super::reader::{Operand, Read, Reader};
use super::type_names::spelled_anywhere;
use crate::model::api::{NO_SLOT, Symbol, TypeId};
use crate::model::calls::{Access, Located, Place, Value};
use crate::model::value::{self, Number};

impl Reader<'_> {
    pub fn convert(&mut self, operand: Operand, to: Located) -> Read<Value> {
        let types = &self.api.types;
        let converted = if let Some((element, count)) = to.elements(self.api) {
            match operand {
                Operand::Text(text) if count.is_some_and(|count| text.len() > count) => {
                    return Err(format!("{} bytes do not fit the array", text.len()).into());
                }
                Operand::Text(text) if types.is_byte(element) => Some(Value::Bytes(text, to.slot)),
                _ => None,
            }
        } else if let Some(target) = types.target(to.of) {
            self.pointer(operand, target, to)?
        } else if let Some(scalar) = types.scalar(to.of) {
            match operand {
                Operand::Number(Number::Int(wide)) if types.is_wide_integer(to.of) => {
                    Some(Value::Fixed(wide))
                }
                Operand::Number(number) => {
                    Some(Value::Number(value::Value::new(scalar, number), to.slot))
                }
                Operand::Value(Value::Load(place)) => {
                    types.scalar(self.memory.locate(&place)?.of).map(|_| Value::Load(place))
                }
                _ => None,
            }
        } else {
            match operand {
                Operand::Value(Value::Load(place))
                    if types.are_alike(self.memory.locate(&place)?.of, to.of) =>
                {
                    Some(self.struct_at(&place, to)?)
                }
                _ => None,
            }
        };
        let wanted = || self.spell(to.of) + if to.count.is_some() { "[]" } else { "" };
        Ok(converted.ok_or_else(|| format!("a value of the type `{}` is needed", wanted()))?)
    }

    /// A struct is a `Load` as an operand, even if the reader knows its members.
    fn struct_at(&mut self, place: &Place, located: Located) -> Read<Value> {
        self.spend(self.memory.size_of(place)?)?;
        let mut value = self.memory.read(place);
        spell_out_zeros(&mut value, located, self.api);
        Ok(value)
    }

    pub fn spell(&self, of: TypeId) -> String {
        spelled_anywhere(self.api, |unit| self.api.types.spell(of, "", unit))
            .unwrap_or_else(|| "struct".into())
    }

    fn pointer(&mut self, operand: Operand, target: TypeId, to: Located) -> Read<Option<Value>> {
        let types = &self.api.types;
        let value = match operand {
            Operand::Number(Number::Int(0)) | Operand::Value(Value::Null(_)) => {
                Value::Null(to.slot)
            }
            Operand::Text(text) if types.is_byte_or_void(target) => {
                self.literal(text, target, to)?
            }
            Operand::Block(size) => self.block(size, target)?,
            Operand::Value(value) => value,
            _ => return Ok(None),
        };
        let fits = match &value {
            Value::Address(place) => self.can_point_to(self.memory.locate(place)?.of, target, to),
            Value::Load(place) => (types.target(self.memory.locate(place)?.of))
                .is_some_and(|found| self.can_point_to(found, target, to)),
            Value::Function(symbol) => {
                let signature = match *symbol {
                    Symbol::Stub(id) => &self.api.stubs[id].signature,
                    Symbol::Function(id) => &self.api.functions[id].signature,
                    _ => return Ok(None),
                };
                let wanted = types.pointed_signature(to.of);
                wanted.map_or(types.is_void(target), |each| types.signatures_agree(each, signature))
            }
            Value::Stream(..) => types.is_stream(target) || types.is_void(target),
            Value::Null(_) | Value::Text(..) | Value::HeapCopy(_) => true,
            _ => false,
        };
        Ok(fits.then_some(value))
    }

    /// What `malloc` gives becomes a variable, of the type that its pointer is for.
    pub fn block(&mut self, size: usize, target: TypeId) -> Read<Value> {
        let types = &self.api.types;
        let of = if types.size(target) == 0 { self.api.byte_type } else { target };
        let count = size / types.size(of).max(1);
        let is_single = count == 1 && types.record(of).is_some();
        let id = self.memory.declare(types.unqualified(of), (!is_single).then_some(count))?;
        let whole = Place::of_variable(id);
        Ok(Value::Address(if is_single { whole } else { whole.then(Access::Index(0)) }))
    }

    /// A cast cannot be trusted here, because it would let a test pass any bytes for a struct.
    fn can_point_to(&self, found: TypeId, target: TypeId, pointer: Located) -> bool {
        let types = &self.api.types;
        let starts_with_target =
            types.members(found).first().is_some_and(|first| types.are_alike(first.of, target));
        let are_same_integers = [found, target].iter().all(|&of| {
            types.scalar(of).is_some_and(|scalar| !scalar.is_real())
                && types.size(of) == types.size(found)
        });
        let mut casts = self.api.usages[pointer.slot].casts.iter();
        types.are_alike(found, target)
            || types.is_void(found)
            || types.is_byte_or_void(target)
            || are_same_integers
            || starts_with_target
            || casts.any(|&cast| types.are_alike(found, cast))
    }

    /// A literal stays one only where it is read as a string. Otherwise it becomes an array, which
    /// can hold a NUL, be written to, and have a length that follows it when the search edits it.
    fn literal(&mut self, text: Vec<u8>, target: TypeId, to: Located) -> Read<Value> {
        let types = &self.api.types;
        let usage = &self.api.usages[to.slot];
        let is_string = usage.length.is_none()
            && !text.contains(&0)
            && (types.is_const(target) || !(usage.is_written_through || usage.is_freed));
        if is_string { Ok(Value::Text(text, to.slot)) } else { self.array_with(text, target) }
    }

    /// The address of a new array that holds a string, for a pointer to this type.
    pub fn array_with(&mut self, text: Vec<u8>, target: TypeId) -> Read<Value> {
        let types = &self.api.types;
        let of = if types.is_void(target) { self.api.byte_type } else { types.unqualified(target) };
        let array = Place::of_variable(self.memory.declare(of, Some(text.len() + 1))?);
        self.memory.write(&array, Value::Bytes(text, NO_SLOT))?;
        Ok(Value::Address(array.then(Access::Index(0))))
    }
}
