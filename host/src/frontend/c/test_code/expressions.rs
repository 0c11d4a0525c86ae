//! Works out expressions.

use tree_sitter::Node;

use super::arithmetic::{as_wide_as, binary, is_true, literal, standard_constant, unary};
use super::reader::{Operand, Read, Reader, children, field};
use crate::frontend::c::syntax::operator;
use crate::model::api::Symbol;
use crate::model::calls::{Access, Place, StreamMode, Value};
use crate::model::literal::unescape;
use crate::model::value::Number;

const NEEDS_CONSTANTS: &str =
    "a test can pass on what the library gives, but cannot compute with it";

impl<'a> Reader<'a> {
    pub fn operand(&mut self, node: Node<'a>) -> Read<Operand> {
        self.nested(|reader| reader.evaluate(node))
    }

    fn evaluate(&mut self, node: Node<'a>) -> Read<Operand> {
        let text = self.text(node);
        match node.kind() {
            "number_literal" | "char_literal" => literal(text).map(Operand::Number),
            "string_literal" | "concatenated_string" => self.string(node).map(Operand::Text),
            "null" | "true" | "false" => Ok(Operand::integer(node.kind() == "true")),
            "identifier" => self.named(text),
            "parenthesized_expression" if self.global_named(text).is_none() => {
                self.operand(*children(node).first().ok_or("it is not valid C")?)
            }
            "pointer_expression" if operator(node) == "&" => self.address(field(node, "argument")?),
            "unary_expression" => {
                let argument = field(node, "argument")?;
                let number = unary(operator(node), self.constant(argument)?)?;
                Ok(Operand::Number(as_wide_as(self.text(argument), number)))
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

    pub fn string(&mut self, node: Node<'a>) -> Read<Vec<u8>> {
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
            let number = standard_constant(name, 8 * self.api.types.pointer_size);
            return Ok(Operand::Number(number.ok_or_else(|| format!("`{name}` is not declared"))?));
        };
        Ok(Operand::Value(value))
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
        let (left_node, left) = (left, self.operand(left)?);
        if let Operand::Value(Value::Address(target)) = &left {
            self.require_own_type(left_node, target)?;
        }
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
}
