//! Reads statements. One that cannot be read is noted and left out, and the rest still are.

use tree_sitter::Node;

use super::arithmetic::is_true;
use super::reader::{Operand, Read, Reader, Unread, children, field};
use crate::frontend::c::syntax::each_descendant;
use crate::frontend::test_code::Mistake;

/// Where a statement leads.
#[derive(Clone, Copy, PartialEq)]
pub enum Next {
    Statement,
    Break,
    Continue,
    /// The test has returned, or is too long.
    End,
}

impl<'a> Reader<'a> {
    pub fn statements(&mut self, statements: &[Node<'a>]) -> Next {
        for &statement in statements {
            let next = self.statement_or_mistake(statement);
            if next != Next::Statement {
                return next;
            }
        }
        Next::Statement
    }

    fn statement_or_mistake(&mut self, node: Node<'a>) -> Next {
        let (reason, next) = match self.nested(|reader| reader.statement(node)) {
            Ok(next) => return next,
            Err(Unread::FollowsAMistake) => return Next::Statement,
            Err(Unread::Because(reason)) => (reason, Next::Statement),
            Err(Unread::TooMuch(reason)) => (reason, Next::End),
        };
        // A statement in a loop is reported once.
        let mistake = Mistake::new(self.text(node), reason);
        if self.mistakes.iter().all(|known| known.statement != mistake.statement) {
            self.mistakes.push(mistake);
        }
        match self.spend(node.byte_range().len()) {
            Ok(()) => next,
            Err(_) => Next::End,
        }
    }

    fn statement(&mut self, node: Node<'a>) -> Read<Next> {
        if node.kind() != "compound_statement" && !is_valid(node) {
            return Err("it is not valid C".into());
        }
        match node.kind() {
            "declaration" => self.declaration(node)?,
            "expression_statement" => {
                for expression in children(node) {
                    self.expression_statement(expression)?;
                }
            }
            "compound_statement" => return self.in_scope(|it| Ok(it.statements(&children(node)))),
            "if_statement" => {
                let arm = self.chosen_arm(node)?;
                return Ok(arm.map_or(Next::Statement, |arm| self.statement_or_mistake(arm)));
            }
            "for_statement" | "while_statement" => return self.in_scope(|it| it.unroll(node)),
            "break_statement" => return Ok(Next::Break),
            "continue_statement" => return Ok(Next::Continue),
            "return_statement" => return self.make_calls_in(node).map(|()| Next::End),
            "preproc_include" => {}
            kind if kind.starts_with("preproc") => {
                return Err("the preprocessor is not run. Use variables and numbers".into());
            }
            _ => {
                return Err(
                    "a test can only declare variables, assign to them and call functions, \
                            in loops with constant bounds"
                        .into(),
                );
            }
        }
        Ok(Next::Statement)
    }

    /// A comparison that stands alone, as in `f(1) == 2;`, is a check.
    fn expression_statement(&mut self, expression: Node<'a>) -> Read<()> {
        match expression.kind() {
            "binary_expression" if self.calls_library(expression) => self.make_calls_in(expression),
            _ => self.operand(expression).map(drop),
        }
    }

    fn in_scope(&mut self, read: impl FnOnce(&mut Self) -> Read<Next>) -> Read<Next> {
        self.scopes.push(Default::default());
        let next = read(self);
        self.scopes.pop();
        next
    }

    fn declaration(&mut self, node: Node<'a>) -> Read<()> {
        let is_aligned = children(node).iter().any(|part| {
            part.kind() == "attribute_specifier" && self.text(*part).contains("aligned")
        });
        let mut first_failure = Ok(());
        for declarator in node.children_by_field_name("declarator", &mut node.walk()) {
            let value = declarator.child_by_field_name("value");
            let declarator =
                if value.is_some() { field(declarator, "declarator")? } else { declarator };
            // A model may repeat the prototype of a function that it calls.
            let name = declared_name(declarator).map_or("", |name| self.text(name));
            if value.is_none() && self.function_named(name).is_some() {
                continue;
            }
            let made = self.base_type(node).and_then(|base| {
                let declared = self.declared(base, Some(declarator))?;
                self.make_variable(&declared, value)
            });
            if let Ok(id) = made
                && is_aligned
            {
                self.memory.align(id);
            }
            self.name_variable(name, made.as_ref().ok().copied());
            first_failure = first_failure.and(made.map(drop));
        }
        first_failure
    }

    fn unroll(&mut self, node: Node<'a>) -> Read<Next> {
        match node.child_by_field_name("initializer") {
            Some(start) if start.kind() == "declaration" => self.declaration(start)?,
            Some(start) => drop(self.operand(start)?),
            None => {}
        }
        loop {
            let condition = field(node, "condition").and_then(|condition| self.operand(condition));
            match condition {
                Ok(Operand::Number(number)) if is_true(number) => {}
                Ok(Operand::Number(_)) => return Ok(Next::Statement),
                Ok(_) | Err(Unread::Because(_)) => {
                    return Err("a loop must have constant bounds, such as `i < 5`".into());
                }
                Err(other) => return Err(other),
            }
            match self.statement_or_mistake(field(node, "body")?) {
                Next::Break => return Ok(Next::Statement),
                Next::End => return Ok(Next::End),
                Next::Statement | Next::Continue => {}
            }
            if let Some(update) = node.child_by_field_name("update") {
                self.operand(update)?;
            }
        }
    }
}

/// A semicolon may be missing, since that leaves no doubt about what is meant.
fn is_valid(statement: Node) -> bool {
    let mut is_valid = true;
    if statement.has_error() {
        each_descendant(statement, |node| {
            is_valid &= !node.is_error() && (!node.is_missing() || node.kind() == ";");
        });
    }
    is_valid
}

pub fn declared_name(mut declarator: Node) -> Option<Node> {
    while declarator.kind() != "identifier" {
        declarator = declarator.child_by_field_name("declarator").or(declarator.named_child(0))?;
    }
    Some(declarator)
}
