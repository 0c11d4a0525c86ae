//! Works out expressions, and finds the places that they name.

use tree_sitter::Node;

use super::arithmetic::{binary, is_true, standard_constant, unary};
use super::memory::split;
use super::reader::{Operand, Read, Reader, children, field};
use super::type_names::{ArrayLength, standard_type};
use crate::frontend::c::syntax::operator;
use crate::model::api::{Class, Global, Symbol};
use crate::model::calls::{Access, Place, StreamMode, Value};
use crate::model::literal::{literal_value, unescape};
use crate::model::value::{self, Number, Scalar};

const NEEDS_CONSTANTS: &str =
    "a test can pass on what the library gives, but cannot compute with it";

impl<'a> Reader<'a> {
    pub fn operand(&mut self, node: Node<'a>) -> Read<Operand> {
        self.nested(|reader| reader.evaluate(node))
    }

    fn evaluate(&mut self, node: Node<'a>) -> Read<Operand> {
        let text = self.text(node);
        match node.kind() {
            "number_literal" | "char_literal" => {
                let number = literal_value(text.trim_start_matches('+').as_bytes());
                Ok(Operand::Number(number.ok_or_else(|| format!("`{text}` is not a number"))?))
            }
            "string_literal" | "concatenated_string" => self.string(node).map(Operand::Text),
            "null" | "true" | "false" => Ok(Operand::integer(node.kind() == "true")),
            "identifier" => self.named(text),
            "parenthesized_expression" if self.global_named(text).is_none() => {
                self.operand(*children(node).first().ok_or("it is not valid C")?)
            }
            "pointer_expression" if operator(node) == "&" => self.address(field(node, "argument")?),
            "unary_expression" => {
                let number = self.constant(field(node, "argument")?)?;
                unary(operator(node), number).map(Operand::Number)
            }
            "binary_expression" => self.binary(node),
            "conditional_expression" => {
                let holds = is_true(self.constant(field(node, "condition")?)?);
                self.operand(field(node, if holds { "consequence" } else { "alternative" })?)
            }
            "comma_expression" => {
                self.operand(field(node, "left")?)?;
                self.operand(field(node, "right")?)
            }
            "assignment_expression" => self.assignment(node),
            "update_expression" => self.increment(node),
            "cast_expression" => self.cast(node),
            "sizeof_expression" => self.size(node).map(Operand::integer),
            "call_expression" => self.call(node),
            _ => {
                let place = self.place(node)?;
                self.load(&place)
            }
        }
    }

    fn constant(&mut self, node: Node<'a>) -> Read<Number> {
        match self.operand(node)? {
            Operand::Number(number) => Ok(number),
            _ => Err(NEEDS_CONSTANTS.into()),
        }
    }

    fn string(&mut self, node: Node<'a>) -> Read<Vec<u8>> {
        let pieces = if node.kind() == "string_literal" { vec![node] } else { children(node) };
        let mut bytes = Vec::new();
        for piece in pieces {
            let text = self.text(piece);
            let is_unicode = |part: &Node| self.text(*part).to_lowercase().starts_with("\\u");
            if !text.trim_start_matches("u8").starts_with('"')
                || children(piece).iter().any(is_unicode)
            {
                return Err(
                    "only plain strings are understood. Write other bytes as in \\x1f".into()
                );
            }
            self.spend(text.len())?;
            bytes.extend(unescape(text.as_bytes()));
        }
        Ok(bytes)
    }

    fn named(&mut self, name: &str) -> Read<Operand> {
        let api = self.api;
        if let Some(place) = self.place_named(name)? {
            return self.load(&place);
        }
        let constants = api.constants.iter().filter(|constant| constant.name == name);
        if let Some(constant) = constants.min_by_key(|constant| !constant.scope.in_headers) {
            return Ok(Operand::integer(constant.value));
        }
        let value = if let Some(stub) = api.stub_named(name) {
            Value::Function(Symbol::Stub(stub))
        } else if let Some(function) = self.function_named(name) {
            Value::Function(Symbol::Function(function))
        } else if let Some(registers) = self.global_named(&format!("(*{name})")) {
            Value::Address(registers)
        } else if name == "stdout" {
            Value::Stream(StreamMode::Stdout, Box::new(Value::Bytes(Vec::new(), 0)))
        } else {
            let number = standard_constant(name);
            return Ok(Operand::Number(number.ok_or_else(|| format!("`{name}` is not declared"))?));
        };
        Ok(Operand::Value(value))
    }

    fn place_named(&self, name: &str) -> Read<Option<Place>> {
        Ok(self.variable_named(name)?.map(Place::of_variable).or_else(|| self.global_named(name)))
    }

    /// The name of a register is an expression, such as `(*GPIOA)`.
    fn global_named(&self, name: &str) -> Option<Place> {
        let has_name =
            |global: &Global| global.name == name || self.api.usages[global.slot].key == name;
        let globals = self.api.globals.iter().enumerate().filter(|(_, global)| has_name(global));
        let (id, _) = globals.min_by_key(|(_, global)| !global.scope.in_headers)?;
        Some(Place::of_global(id))
    }

    /// What a place gives as an operand. An array gives the address of its first element.
    pub fn load(&self, place: &Place) -> Read<Operand> {
        let located = self.memory.locate(place)?;
        if located.elements(self.api).is_some() {
            return Ok(Operand::Value(Value::Address(place.then(Access::Index(0)))));
        }
        if self.api.types.record(located.of).is_some() {
            return Ok(Operand::Value(Value::Load(place.clone())));
        }
        Ok(match self.memory.read(place) {
            Value::Number(number, _) => Operand::Number(number.number()),
            Value::Fixed(integer) => Operand::integer(integer),
            Value::Record(_) | Value::Null(_) => Operand::integer(0),
            Value::Text(text, _) => Operand::Text(text),
            value => Operand::Value(value),
        })
    }

    fn address(&mut self, node: Node<'a>) -> Read<Operand> {
        let name = self.text(node);
        // `&handler` means the same as `handler`.
        if node.kind() == "identifier" && self.place_named(name)?.is_none() {
            return self.named(name);
        }
        let place = self.place(node)?;
        match self.memory.locate(&place)?.count {
            Some(_) => self.load(&place),
            None => Ok(Operand::Value(Value::Address(place))),
        }
    }

    pub fn place(&mut self, node: Node<'a>) -> Read<Place> {
        self.nested(|reader| reader.find_place(node))
    }

    fn find_place(&mut self, node: Node<'a>) -> Read<Place> {
        let text = self.text(node);
        if let Some(place) = self.place_named(text)? {
            return Ok(place);
        }
        match node.kind() {
            "identifier" => Err(format!("there is no variable `{text}`").into()),
            "parenthesized_expression" => {
                self.place(*children(node).first().ok_or("it is not valid C")?)
            }
            "pointer_expression" if operator(node) == "*" => {
                self.pointee(field(node, "argument")?, 0)
            }
            "subscript_expression" => {
                let index = self.count(field(node, "index")?)?;
                self.pointee(field(node, "argument")?, index)
            }
            "field_expression" => {
                let outer = field(node, "argument")?;
                let record =
                    if operator(node) == "->" { self.pointee(outer, 0) } else { self.place(outer) };
                self.member(&record?, self.text(field(node, "field")?))
            }
            "compound_literal_expression" => {
                let declared = self.described_type(field(node, "type")?)?;
                self.make_variable(&declared, Some(field(node, "value")?)).map(Place::of_variable)
            }
            _ => Err(format!("`{text}` is not understood here").into()),
        }
    }

    /// The place that lies `index` elements after the one that an expression points to.
    fn pointee(&mut self, pointer: Node<'a>, index: usize) -> Read<Place> {
        match self.operand(pointer)? {
            Operand::Value(Value::Address(place)) => self.moved(place, index as i128),
            Operand::Text(text) => {
                let array = Place::of_variable(
                    self.memory.declare(self.api.byte_type, Some(text.len() + 1))?,
                );
                self.store(&array, Operand::Text(text))?;
                self.element(&array, index)
            }
            Operand::Value(Value::Load(place)) if index == 0 => {
                let declared = self.api.types.target(self.memory.locate(&place)?.of);
                let target = self.type_cast_to(pointer)?.or(declared);
                let target = target.filter(|&target| self.api.types.size(target) > 0);
                Ok(place.then(Access::Follow(target.ok_or("what it points to is not known")?)))
            }
            _ => {
                Err(format!("`{}` does not point to a variable of the test", self.text(pointer))
                    .into())
            }
        }
    }

    /// The type that an expression such as `((struct job *)context)` points to.
    fn type_cast_to(&mut self, mut node: Node<'a>) -> Read<Option<usize>> {
        while let ("parenthesized_expression", &[inner]) = (node.kind(), &children(node)[..]) {
            node = inner;
        }
        if node.kind() != "cast_expression" {
            return Ok(None);
        }
        let pointer = self.described_type(field(node, "type")?)?.of;
        Ok(self.api.types.target(pointer))
    }

    /// A pointer may go up to just past the end of its array.
    pub fn moved(&self, place: Place, by: i128) -> Read<Place> {
        if by == 0 {
            return Ok(place);
        }
        if let Some((array, Access::Index(index))) = split(&place)
            && let Some((_, Some(count))) = self.memory.locate(&array)?.elements(self.api)
            && let Ok(moved) = usize::try_from(by.saturating_add(index as i128))
            && moved <= count
        {
            return Ok(array.then(Access::Index(moved)));
        }
        Err("a pointer or an index leaves its array".into())
    }

    pub fn member(&self, record: &Place, name: &str) -> Read<Place> {
        let located = self.memory.locate(record)?;
        let members =
            if located.count.is_some() { &[] } else { self.api.types.members(located.of) };
        match members.iter().position(|member| member.name == name) {
            Some(index) => Ok(record.then(Access::Member(index))),
            None => Err(format!("`{}` has no member `{name}`", self.spell(located.of)).into()),
        }
    }

    pub fn element(&self, array: &Place, index: usize) -> Read<Place> {
        const LONGEST_FLEXIBLE: usize = 4096;
        match self.memory.locate(array)?.elements(self.api) {
            Some((_, count))
                if index < count.filter(|&count| count > 0).unwrap_or(LONGEST_FLEXIBLE) =>
            {
                Ok(array.then(Access::Index(index)))
            }
            _ => Err(format!("the array has no element {index}").into()),
        }
    }

    fn binary(&mut self, node: Node<'a>) -> Read<Operand> {
        let (left, right) = (field(node, "left")?, field(node, "right")?);
        let operator = operator(node);
        // The grammar cannot tell that `(count_t)-1` is a cast, since it does not know the typedefs.
        if let Some(name) = self.type_in_parentheses(left) {
            let operand = match operator {
                "&" => self.address(right)?,
                _ => Operand::Number(unary(operator, self.constant(right)?)?),
            };
            return Ok(self.cast_to(name, operand));
        }
        let left = self.operand(left)?;
        match (operator, &left) {
            ("&&", Operand::Number(number)) if !is_true(*number) => Ok(Operand::integer(0)),
            ("||", Operand::Number(number)) if is_true(*number) => Ok(Operand::integer(1)),
            _ => {
                let right = self.operand(right)?;
                self.apply(operator, left, right)
            }
        }
    }

    fn apply(&self, operator: &str, left: Operand, right: Operand) -> Read<Operand> {
        match (operator, left, right) {
            (_, Operand::Number(left), Operand::Number(right)) => {
                binary(operator, left, right).map(Operand::Number)
            }
            (
                "+" | "-",
                Operand::Value(Value::Address(place)),
                Operand::Number(Number::Int(by)),
            ) => {
                let by = if operator == "+" { by } else { by.wrapping_neg() };
                Ok(Operand::Value(Value::Address(self.moved(place, by)?)))
            }
            ("+", Operand::Text(text), Operand::Number(Number::Int(by))) => {
                let rest = usize::try_from(by).ok().and_then(|by| text.get(by..));
                Ok(Operand::Text(rest.ok_or("a pointer leaves its string")?.to_vec()))
            }
            _ => Err(NEEDS_CONSTANTS.into()),
        }
    }

    fn assignment(&mut self, node: Node<'a>) -> Read<Operand> {
        let mut operand = self.operand(field(node, "right")?)?;
        let place = self.place(field(node, "left")?)?;
        if let Some(operator) = operator(node).strip_suffix('=').filter(|sign| !sign.is_empty()) {
            operand = self.apply(operator, self.load(&place)?, operand)?;
        }
        if self.memory.locate(&place)?.elements(self.api).is_some() {
            return Err("an array cannot be assigned to. Use memcpy".into());
        }
        self.store(&place, operand)?;
        self.load(&place)
    }

    fn increment(&mut self, node: Node<'a>) -> Read<Operand> {
        let argument = field(node, "argument")?;
        let place = self.place(argument)?;
        let before = self.load(&place)?;
        let after = self.apply(&operator(node)[..1], before.clone(), Operand::integer(1))?;
        self.store(&place, after.clone())?;
        Ok(if argument.start_byte() == node.start_byte() { before } else { after })
    }

    /// The name in `(name)`, if that is a type's.
    pub fn type_in_parentheses(&self, node: Node) -> Option<&'a str> {
        let ("parenthesized_expression", &[inner]) = (node.kind(), &children(node)[..]) else {
            return None;
        };
        let name = self.text(inner);
        let is_variable = !matches!(self.variable_named(name), Ok(None));
        (!is_variable && self.type_names.find(self.api, name).is_some()).then_some(name)
    }

    fn cast(&mut self, node: Node<'a>) -> Read<Operand> {
        let operand = self.operand(field(node, "value")?)?;
        Ok(self.cast_to(self.text(field(node, "type")?), operand))
    }

    /// Only a cast of a constant number has an effect. A pointer is checked where it is passed.
    pub fn cast_to(&self, name: &str, operand: Operand) -> Operand {
        let scalar = match standard_type(name) {
            Some((class @ (Class::Signed | Class::Unsigned), size)) => {
                Some(Scalar::Int { bytes: size as u8, signed: class == Class::Signed })
            }
            _ => (self.type_names.find(self.api, name))
                .filter(|&of| !self.api.types.is_wide_integer(of))
                .and_then(|of| self.api.types.scalar(of)),
        };
        match (operand, scalar) {
            (Operand::Number(number), Some(scalar)) => {
                Operand::Number(value::Value::new(scalar, number).number())
            }
            (operand, _) => operand,
        }
    }

    fn size(&mut self, node: Node<'a>) -> Read<usize> {
        let types = &self.api.types;
        let size_named = |name| {
            let own = || self.type_names.find(self.api, name).map(|of| types.size(of));
            standard_type(name).map(|(_, size)| size).or_else(own)
        };
        if let Some(descriptor) = node.child_by_field_name("type") {
            if let Some(size) = size_named(self.text(descriptor)) {
                return Ok(size);
            }
            let declared = self.described_type(descriptor)?;
            let count = if let ArrayLength::Stated(count) = declared.length { count } else { 1 };
            return Ok(types.size(declared.of).saturating_mul(count));
        }
        let mut value = field(node, "value")?;
        if let Some(size) = self.type_in_parentheses(value).and_then(size_named) {
            return Ok(size);
        }
        while let ("parenthesized_expression", &[inner]) = (value.kind(), &children(value)[..]) {
            value = inner;
        }
        if matches!(value.kind(), "string_literal" | "concatenated_string") {
            return Ok(self.string(value)?.len() + 1);
        }
        let place = self.place(value)?;
        self.memory.size_of(&place)
    }
}
