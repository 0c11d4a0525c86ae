//! Reads and writes of memory.

use super::builder::Builder;
use crate::frontend::c::dwarf::{Layout, LayoutId, Layouts, Namespace};
use crate::frontend::c::gimple::syntax::{Base, Reference, Step};
use crate::frontend::c::gimple::tokens::{declared_name, unescaped};
use crate::frontend::c::gimple::type_names::layout_of;
use crate::model::program::{Address, Kind, Operation, Operator, Register, Statement, Type, Value};

/// Where a reference leads. If that is not known, the offset is any value.
#[derive(Clone, Copy)]
pub struct Place {
    pub address: Address,
    pub layout: LayoutId,
    field: Option<BitField>,
}

#[derive(Clone, Copy)]
struct BitField {
    /// The number of bits before it in its first byte.
    shift: u32,
    width: u32,
}

impl BitField {
    /// An integer of all the bytes that it touches, if there is one as large.
    fn container(self) -> Option<Type> {
        let bits = (self.shift + self.width).next_multiple_of(8);
        (8..=64).contains(&bits).then_some(Type::unsigned(bits))
    }
}

impl Place {
    pub fn new(address: Address, layout: LayoutId) -> Self {
        Self { address, layout, field: None }
    }
}

impl<'a> Builder<'a> {
    pub fn place(&mut self, reference: &Reference<'a>) -> Place {
        let mut place = self.base_place(&reference.base);
        for step in &reference.path {
            place = self.step_into(place, step).unwrap_or_else(|| {
                Place::new(Address { offset: Value::Any, ..place.address }, Layouts::UNKNOWN)
            });
        }
        place
    }

    fn base_place(&mut self, base: &Base<'a>) -> Place {
        match base {
            Base::Declared(word) => {
                let (address, layout) = self.variable(word);
                Place::new(self.at(address), layout)
            }
            // The dump does not show whether a string is a wide one.
            Base::Text(text) => {
                let string =
                    unescaped(text).map_or(Value::Foreign, |bytes| self.linkage.add_string(bytes));
                Place::new(
                    self.at(string),
                    self.layouts.intern(Layout::Array(Layouts::UNKNOWN, None)),
                )
            }
            Base::Pointed { pointer, offset, of } => {
                let pointer_layout = self.layout_of(pointer);
                let layout = match (of, self.layouts.get(pointer_layout)) {
                    (Some(tokens), _) => layout_of(tokens, self.layouts),
                    (None, Layout::Pointer(target)) => target,
                    (None, _) => Layouts::UNKNOWN,
                };
                let base = self.value(pointer);
                let offset = Type::signed(self.layouts.pointer.bits).wrap(*offset);
                Place::new(Address { offset: Value::Constant(offset), ..self.at(base) }, layout)
            }
        }
    }

    /// The address and the layout of a variable, or the address of a function.
    pub fn variable(&mut self, word: &'a str) -> (Value, LayoutId) {
        let declaration = self.names.declaration(word);
        if let Some(local) = declaration.filter(|declaration| !declaration.is_static) {
            if !self.variables.contains_key(word) {
                // A name from an `asm` label binds the variable to a register of the processor.
                let object = self.new_local(self.layouts.size(local.layout), word.starts_with('*'));
                self.variables.insert(word, object);
            }
            return (self.variables[word], local.layout);
        }
        let name = declared_name(word).unwrap_or(word);
        let global = self.layouts.named(Namespace::Variable, name);
        let layout = declaration.map(|declaration| declaration.layout).or(global);
        let address = self
            .linkage
            .meaning(self.surroundings.unit, name)
            .or_else(|| self.linkage.external_variable(name, self.layouts.size(layout?)));
        (address.unwrap_or(Value::Foreign), layout.unwrap_or(Layouts::UNKNOWN))
    }

    fn step_into(&mut self, place: Place, step: &Step<'a>) -> Option<Place> {
        match (step, self.layouts.get(place.layout)) {
            // The members of an unnamed record are listed as those of the one around it.
            (Step::Member(""), _) => Some(place),
            (Step::Member(name), _) => {
                let member = self.layouts.member(place.layout, name)?;
                let address =
                    self.moved(place.address, Value::Constant((member.offset / 8).into()));
                let shift = (member.offset % 8) as u32;
                let field = member.width.map(|width| BitField { shift, width });
                Some(Place { address, layout: member.layout, field })
            }
            (Step::Index(index), Layout::Array(element, _)) => {
                let distance = match (self.scalar(index), self.layouts.size(element)) {
                    (zero @ Value::Constant(0), _) => zero,
                    (Value::Constant(index), size) => {
                        Value::Constant(index.checked_mul(size?.into())?)
                    }
                    (index, size) => {
                        let size = Value::Constant(size?.into());
                        self.binary(Operator::Multiply, index, size, self.size_type())
                    }
                };
                Some(Place::new(self.moved(place.address, distance), element))
            }
            (Step::Index(_), _) => None,
        }
    }

    fn moved(&mut self, address: Address, distance: Value) -> Address {
        let offset = match (address.offset, distance) {
            (Value::Constant(one), Value::Constant(other)) => {
                Value::Constant(one.wrapping_add(other))
            }
            (Value::Constant(0), only) | (only, Value::Constant(0)) => only,
            (one, other) => self.binary(Operator::Add, one, other, self.size_type()),
        };
        Address { offset, ..address }
    }

    pub fn pointer_to(&mut self, address: Address) -> Value {
        match address.offset {
            Value::Constant(0) => address.base,
            offset => self.binary(Operator::Offset, address.base, offset, self.layouts.pointer),
        }
    }

    /// The place of a load, which can tell the type of a string's elements by its register.
    fn place_to_load(&mut self, reference: &Reference<'a>, of: Type) -> Place {
        if let (Base::Text(_), [index @ Step::Index(_)]) = (&reference.base, &reference.path[..]) {
            let mut string = self.base_place(&reference.base);
            let element = self.layouts.intern(Layout::Scalar(of));
            string.layout = self.layouts.intern(Layout::Array(element, None));
            if let Some(place) = self.step_into(string, index) {
                return place;
            }
        }
        self.place(reference)
    }

    pub fn load(&mut self, to: Register, reference: &Reference<'a>, is_volatile: bool) {
        let of = self.function.registers[to];
        let place = self.place_to_load(reference, of);
        let held = self.layouts.register_type(place.layout);
        let from = place.address;
        match place.field.map(|field| (field, field.container())) {
            Some((field, Some(container))) if held.is_integer() => {
                let bytes = self.load_new(from, container, is_volatile);
                let shift = Value::Constant(field.shift.into());
                let shifted = self.binary(Operator::ShiftRight, bytes, shift, container);
                let sign = if held.is_signed() { Type::signed } else { Type::unsigned };
                let bits = self.convert(shifted, sign(field.width));
                self.assign(to, Operation::Convert(bits));
            }
            field => {
                let fits = field.is_none() && held.is_known() && held.bits == of.bits;
                self.emit(Statement::Load { to, from, is_volatile: is_volatile || !fits });
            }
        }
    }

    fn load_new(&mut self, from: Address, of: Type, is_volatile: bool) -> Value {
        let to = self.new_register(of);
        self.emit(Statement::Load { to, from, is_volatile });
        Value::Register(to)
    }

    pub fn length_of(&self, place: Place) -> Value {
        match self.layouts.size(place.layout) {
            Some(size) if place.field.is_none() => Value::Constant(size.into()),
            _ => Value::Any,
        }
    }

    /// For a struct, the value is the address of the one to copy.
    pub fn store(&mut self, place: Place, value: Value) {
        let of = self.layouts.register_type(place.layout);
        let to = place.address;
        let length = self.length_of(place);
        match (of.kind, place.field.map(|field| (field, field.container()))) {
            (Kind::Record, _) => self.emit(Statement::Copy { to, from: self.at(value), length }),
            // The value may be a number or such an address, and either may bring pointers.
            (Kind::Unknown, _) | (_, Some((_, None))) => {
                self.emit(Statement::Copy { to, from: self.at(value), length });
                self.emit(Statement::Overwrite { to, length, with: value, source: None });
            }
            (_, Some((field, Some(container)))) => self.store_field(to, field, container, value),
            (_, None) => self.emit(Statement::Store { to, value, of }),
        }
    }

    fn store_field(&mut self, to: Address, field: BitField, of: Type, value: Value) {
        let mask = Type::unsigned(field.width).greatest() << field.shift;
        let old = self.load_new(to, of, false);
        let others = self.binary(Operator::And, old, Value::Constant(!mask), of);
        let bits = self.convert(value, Type::unsigned(field.width));
        let shifted =
            self.binary(Operator::ShiftLeft, bits, Value::Constant(field.shift.into()), of);
        let value = self.binary(Operator::Or, others, shifted, of);
        self.emit(Statement::Store { to, value, of });
    }

    /// An array that is set from a string literal gets zeros after it.
    pub fn store_text(&mut self, place: Place, text: &str) {
        let to = place.address;
        let (Some(bytes), Some(size)) = (unescaped(text), self.layouts.size(place.layout)) else {
            let length = self.length_of(place);
            return self.emit(Statement::Overwrite {
                to,
                length,
                with: Value::Foreign,
                source: None,
            });
        };
        let length = Value::Constant(size.min(bytes.len() as u64).into());
        let string = self.linkage.add_string(bytes);
        self.store_zeros(place);
        self.emit(Statement::Copy { to, from: self.at(string), length });
    }

    pub fn store_zeros(&mut self, place: Place) {
        let length = self.length_of(place);
        let byte = if length == Value::Any { Value::Any } else { Value::Constant(0) };
        self.emit(Statement::Fill { to: place.address, byte, length });
    }
}
