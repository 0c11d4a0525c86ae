//! Visits conditions and expressions, and records the mutants of their operators and operands.

use tree_sitter::Node;

use super::nodes::{
    children, fields, is_logical, is_stream_operation, needs_parentheses, without_parentheses,
};
use super::walker::Walker;
use crate::frontend::c::mutants::{Form, operators};
use crate::frontend::c::syntax::operator;
use crate::model::mutant::Kind;

/// What matters about the value of an identifier where it stands.
#[derive(Clone, Copy, PartialEq)]
enum UsedAs {
    Number,
    /// Only whether it is zero.
    Truth,
}

impl Walker<'_> {
    pub fn values(&mut self, nodes: Vec<Node>) {
        for node in nodes {
            self.value(node);
        }
    }

    /// Visits an expression that is no part of a statement's region, such as an initialiser, and
    /// gives it a region of its own. A list is no expression, so each of its elements gets one.
    pub fn value(&mut self, node: Node) {
        match node.kind() {
            "initializer_list" | "argument_list" => self.values(children(node)),
            "initializer_pair" => self.values(fields(node, "value")),
            _ if self.check_mutable(node) => {
                self.in_region(Form::Value, node.byte_range(), |walker| walker.expression(node));
            }
            _ => {}
        }
    }

    /// The scope is empty meanwhile, since no variable may appear in a constant expression.
    pub fn constant_expression(&mut self, node: Node) {
        let was_in_constant = std::mem::replace(&mut self.in_constant, true);
        let scope = std::mem::take(&mut self.scope);
        self.expression(node);
        self.scope = scope;
        self.in_constant = was_in_constant;
    }

    /// Visits the condition of a statement or of `?:`. If it has `&&`, `||` or `!`, the path
    /// records the outcome of the whole as well as those of its operands.
    pub fn condition_of(&mut self, node: Node) {
        for condition in fields(node, "condition") {
            let condition = without_parentheses(condition);
            if !self.check_mutable(condition) || condition.kind() == "declaration" {
                continue;
            }
            if is_logical(condition) && !self.in_constant {
                self.in_region(Form::Condition, condition.byte_range(), |walker| {
                    walker.boolean(condition);
                });
            } else {
                self.boolean(condition);
            }
        }
    }

    /// Visits an expression of which only the truth matters.
    fn boolean(&mut self, node: Node) {
        let node = without_parentheses(node);
        let was_in_condition = std::mem::replace(&mut self.in_condition, true);
        if is_logical(node) {
            self.replace_operator(node);
            self.drop_operands(node);
            for operand in children(node) {
                self.boolean(operand);
            }
        } else if self.in_constant {
            self.expression(node);
        } else {
            self.in_region(Form::Condition, node.byte_range(), |walker| {
                walker.simple_condition(node);
            });
        }
        self.in_condition = was_in_condition;
    }

    /// Visits a condition without `&&`, `||` or `!`. A flag, or the 1 in `while (1)`, has no
    /// boundary, and so gets no mutants that are off by one.
    fn simple_condition(&mut self, node: Node) {
        match node.kind() {
            "identifier" => self.identifier(node, UsedAs::Truth),
            "number_literal" => {
                let opposite = if self.text(node) == "0" { "1" } else { "0" };
                self.replace(node, vec![(Kind::Constant, opposite.into())]);
            }
            _ => self.expression(node),
        }
    }

    pub fn expressions(&mut self, nodes: Vec<Node>) {
        for node in nodes {
            self.expression(node);
        }
    }

    fn expression(&mut self, node: Node) {
        match node.kind() {
            "identifier" => self.identifier(node, UsedAs::Number),
            "number_literal" | "char_literal" => self.literal(node),
            "binary_expression" if is_logical(node) => self.boolean(node),
            "binary_expression" if is_stream_operation(node, self.code) => {
                self.stream_operation(node);
            }
            "binary_expression" => self.binary_operation(node),
            "unary_expression" => {
                self.replace_operator(node);
                self.expressions(children(node));
            }
            "update_expression" => {
                self.replace_operator(node);
                self.target(node, "argument");
            }
            "assignment_expression" => self.assignment(node),
            // A variable whose address is taken is presumably filled in, as by `scanf("%d", &x)`.
            "pointer_expression" if operator(node) == "&" => {
                let variable = self.target(node, "argument");
                self.scope.assigned.extend(variable);
            }
            // GNU C's `a ?: b` is left to the last arm, since its condition is also its value.
            "conditional_expression" if node.child_by_field_name("consequence").is_some() => {
                self.condition_of(node);
                self.conditionally(|walker| walker.expressions(fields(node, "consequence")));
                self.conditionally(|walker| walker.expressions(fields(node, "alternative")));
            }
            "cast_expression" | "compound_literal_expression" | "initializer_pair" => {
                self.expressions(fields(node, "value"));
            }
            "lambda_expression" => self.lambda(node),
            "compound_statement" => self.statement(node),
            "conditional_expression"
            | "parenthesized_expression"
            | "comma_expression"
            | "call_expression"
            | "argument_list"
            | "subscript_argument_list"
            | "subscript_expression"
            | "field_expression"
            | "pointer_expression"
            | "initializer_list" => self.expressions(children(node)),
            _ => {}
        }
    }

    fn replace_operator(&mut self, node: Node) {
        let Some(token) = node.child_by_field_name("operator") else { return };
        let replacements = match node.kind() {
            "unary_expression" => operators::of_unary_operator(token.kind()),
            _ => operators::of_operator(token.kind()),
        };
        self.replace(token, replacements);
    }

    fn binary_operation(&mut self, node: Node) {
        self.replace_operator(node);
        let is_comparison = operators::is_comparison(operator(node));
        for operand in children(node) {
            self.expression(operand);
            // Variables and constants get such mutants anywhere, and these only in a comparison.
            let is_call_or_access = matches!(
                operand.kind(),
                "call_expression" | "subscript_expression" | "field_expression"
            );
            if is_comparison && is_call_or_access {
                self.append(operand, operators::off_by_one("", false));
            }
        }
    }

    /// `std::cin >> x` assigns to `x`, and `std::cout << x` only reads it.
    fn stream_operation(&mut self, node: Node) {
        if operator(node) == ">>" {
            for operand in children(node) {
                let name = self.text(operand);
                self.scope.assigned.insert(name);
            }
            self.expressions(fields(node, "left"));
        } else {
            self.expressions(children(node));
        }
    }

    fn assignment(&mut self, node: Node) {
        let variable = self.target(node, "left");
        self.replace_operator(node);
        self.expressions(fields(node, "right"));
        self.scope.assigned.extend(variable);
    }

    /// Visits the `field` of a node that is written to. If that is a plain variable, it returns the
    /// name and makes no mutants: one that wrote elsewhere would leave the variable without a
    /// value.
    fn target(&mut self, node: Node, field: &str) -> Option<String> {
        let target = without_parentheses(node.child_by_field_name(field)?);
        if target.kind() == "identifier" {
            return Some(self.text(target));
        }
        self.expression(target);
        None
    }

    /// The scope is empty inside a lambda, which may not have captured the variables around it.
    fn lambda(&mut self, node: Node) {
        let scope = std::mem::take(&mut self.scope);
        self.statements(fields(node, "body"));
        self.scope = scope;
    }

    fn literal(&mut self, node: Node) {
        let literal = &self.code[node.byte_range()];
        let replacements =
            operators::of_constant(&self.text(node), Some(literal), needs_parentheses(node));
        self.replace(node, replacements);
    }

    fn identifier(&mut self, node: Node, used_as: UsedAs) {
        let name = self.text(node);
        if let Some(variable) = self.scope.variable(&name) {
            let others = self.scope.replacements(&name, variable);
            self.replace(node, others.into_iter().map(|other| (Kind::Variable, other)).collect());
            if used_as == UsedAs::Number && !variable.is_bool {
                self.replace(node, operators::off_by_one(&name, needs_parentheses(node)));
            }
        } else if self.surroundings.constants.contains(&name) {
            let literal = self.surroundings.constants.literal(&name);
            self.replace(node, operators::of_constant(&name, literal, needs_parentheses(node)));
        }
    }
}
