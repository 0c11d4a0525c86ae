//! Casts and `sizeof`, which are the expressions that name a type.

use tree_sitter::Node;

use super::reader::{Operand, Read, Reader, children, field};
use super::type_names::{ArrayLength, standard_type};
use crate::frontend::c::syntax::operator;
use crate::model::api::Class;
use crate::model::value::{self, Scalar};

impl<'a> Reader<'a> {
    /// The name in `(name)`, if that is a type's.
    pub fn type_in_parentheses(&self, node: Node) -> Option<&'a str> {
        let ("parenthesized_expression", &[inner]) = (node.kind(), &children(node)[..]) else {
            return None;
        };
        let name = self.text(inner);
        let is_variable = !matches!(self.variable_named(name), Ok(None));
        (!is_variable && self.type_names.find(self.api, name).is_some()).then_some(name)
    }

    pub fn cast(&mut self, node: Node<'a>) -> Read<Operand> {
        let operand = self.operand(field(node, "value")?)?;
        Ok(self.cast_to(self.text(field(node, "type")?), operand))
    }

    /// Only a cast of a constant number has an effect. A pointer is checked where it is passed.
    pub fn cast_to(&self, name: &str, operand: Operand) -> Operand {
        let scalar = match standard_type(self.api, name) {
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

    pub fn size_named(&self, name: &str) -> Option<usize> {
        let own = || self.type_names.find(self.api, name).map(|of| self.api.types.size(of));
        standard_type(self.api, name).map(|(_, size)| size).or_else(own)
    }

    pub fn size(&mut self, node: Node<'a>) -> Read<usize> {
        let types = &self.api.types;
        if let Some(descriptor) = node.child_by_field_name("type") {
            if let Some(size) = self.size_named(self.text(descriptor)) {
                return Ok(size);
            }
            let declared = self.described_type(descriptor)?;
            let count = if let ArrayLength::Stated(count) = declared.length { count } else { 1 };
            return Ok(types.size(declared.of).saturating_mul(count));
        }
        let mut value = field(node, "value")?;
        if let Some(size) = self.type_in_parentheses(value).and_then(|name| self.size_named(name)) {
            return Ok(size);
        }
        while let ("parenthesized_expression", &[inner]) = (value.kind(), &children(value)[..]) {
            value = inner;
        }
        if matches!(value.kind(), "string_literal" | "concatenated_string") {
            return Ok(self.string(value)?.len() + 1);
        }
        // In `sizeof *box` the pointer may have no value yet.
        if let (Some(pointer), "*") = (value.child_by_field_name("argument"), operator(value))
            && let Some(size) = self.size_behind(pointer)?
        {
            return Ok(size);
        }
        let place = self.place(value)?;
        self.memory.size_of(&place)
    }
}
