//! Chooses the arm of an `if`.
//!
//! A condition that depends on the library is nearly always a check, as in `if (open() < 0) return;`,
//! or guards the use of a result. The test goes on as if each call had succeeded.

use tree_sitter::Node;

use super::arithmetic::{binary, is_true, unary};
use super::reader::{Operand, Read, Reader, children, field};
use crate::frontend::c::syntax::operator;
use crate::model::api::Success;
use crate::model::calls::{Place, Value};
use crate::model::value::Number;

const LOGICAL_OPERATORS: [&str; 8] = ["&&", "||", "==", "!=", "<", "<=", ">", ">="];

struct Outcome {
    value: Number,
    /// It does not depend on the library.
    is_sure: bool,
}

impl Outcome {
    fn assumed(holds: bool) -> Self {
        Self { value: Number::Int(holds.into()), is_sure: false }
    }
}

impl<'a> Reader<'a> {
    /// Makes the calls in the condition, and returns the arm to go on with, if any.
    pub fn chosen_arm(&mut self, statement: Node<'a>) -> Read<Option<Node<'a>>> {
        let otherwise =
            statement.child_by_field_name("alternative").and_then(|it| children(it).pop());
        let mut arms = [statement.child_by_field_name("consequence"), otherwise];
        let Outcome { value, is_sure } = self.outcome(field(statement, "condition")?)?;
        if !is_true(value) {
            arms.reverse();
        }
        // An arm that gives up is for a failure, whatever result was assumed.
        let gives_up = !is_sure && arms[0].is_some_and(|arm| self.gives_up(arm));
        Ok(arms[usize::from(gives_up)])
    }

    fn outcome(&mut self, node: Node<'a>) -> Read<Outcome> {
        let inner = |reader: &mut Self, part| reader.nested(|reader| reader.outcome(part));
        match (node.kind(), operator(node)) {
            ("parenthesized_expression", _) => {
                inner(self, *children(node).first().ok_or("it is not valid C")?)
            }
            ("unary_expression", "!") => {
                let outcome = inner(self, field(node, "argument")?)?;
                Ok(Outcome { value: unary("!", outcome.value)?, ..outcome })
            }
            ("binary_expression", sign) if LOGICAL_OPERATORS.contains(&sign) => {
                let left = inner(self, field(node, "left")?)?;
                if left.is_sure && sign == if is_true(left.value) { "||" } else { "&&" } {
                    return Ok(left);
                }
                let right = inner(self, field(node, "right")?)?;
                let value = binary(sign, left.value, right.value)?;
                Ok(Outcome { value, is_sure: left.is_sure && right.is_sure })
            }
            _ => self.outcome_of_operand(node),
        }
    }

    fn outcome_of_operand(&mut self, node: Node<'a>) -> Read<Outcome> {
        let is_one_call = self.is_library_call(node) || node.kind() == "assignment_expression";
        if self.calls_library(node) && !is_one_call {
            self.make_calls_in(node)?;
            return Ok(Outcome::assumed(false));
        }
        match self.operand(node) {
            Ok(Operand::Number(value)) => Ok(Outcome { value, is_sure: true }),
            Ok(Operand::Value(Value::Load(place))) => {
                self.is_true_on_success(&place).map(Outcome::assumed)
            }
            Ok(_) => Ok(Outcome::assumed(true)),
            Err(unread) if is_one_call => Err(unread),
            // It is a check that the reader cannot work out, such as a call of `strcmp`.
            Err(_) => Ok(Outcome::assumed(false)),
        }
    }

    fn is_true_on_success(&self, place: &Place) -> Read<bool> {
        let is_pointer = self.api.types.target(self.memory.locate(place)?.of).is_some();
        let mut calls = self.memory.case.calls().map(|(_, call)| call);
        let maker =
            calls.find(|call| call.result.as_ref().map(|result| result.id) == place.variable());
        Ok(is_pointer
            || maker
                .is_some_and(|call| self.api.functions[call.function].success == Success::NotZero))
    }

    /// Whether its own last statement leaves the test or the loop.
    fn gives_up(&self, arm: Node) -> bool {
        let last = if arm.kind() == "compound_statement" { children(arm).pop() } else { Some(arm) };
        last.is_some_and(|last| {
            let first_word = self.text(last).split([' ', '(', ';']).next().unwrap_or_default();
            ["return", "goto", "break", "continue", "exit", "abort"].contains(&first_word)
        })
    }
}
