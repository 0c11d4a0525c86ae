//! The edits that model missing code: a statement, an operand or a result is left out.

use tree_sitter::Node;

use super::nodes::{children, is_logical, without_parentheses};
use super::walker::Walker;
use crate::frontend::c::mutants::operators::is_comparison;
use crate::frontend::c::syntax::{each_descendant, operator};
use crate::model::mutant::Kind;

impl Walker<'_> {
    /// Deletes a statement that has an effect, unless the mutant would then act on junk: on a local
    /// without a value, or on the result of a function that ends without a `return`.
    pub fn delete_statement(&mut self, node: Node) {
        let content = node.named_child(0).map(without_parentheses);
        let may_go = match (node.kind(), content) {
            ("expression_statement", Some(content)) => {
                has_effect(content) && !self.gives_first_value(content)
            }
            ("expression_statement", None) => false,
            ("return_statement", Some(_)) => {
                self.function.final_return.is_some_and(|last| last != node.start_byte())
            }
            _ => true,
        };
        if may_go {
            self.replace(node, vec![(Kind::Deletion, ";".into())]);
        }
    }

    /// Whether an expression may be what gives a local its value. Any mention of one that has none
    /// yet counts, since it may be an array or be filled through its address.
    fn gives_first_value(&self, expression: Node) -> bool {
        let mut found = false;
        each_descendant(expression, |node| {
            found |= node.kind() == "identifier" && self.scope.may_be_empty(&self.text(node));
        });
        found
    }

    /// Returns 0 or 1 in place of a value that is computed. A constant has such mutants already.
    pub fn change_result(&mut self, node: Node) {
        let Some(value) = node.named_child(0).filter(|_| node.kind() == "return_statement") else {
            return;
        };
        let text = self.text(without_parentheses(value));
        let results: &[&str] = match without_parentheses(value).kind() {
            "number_literal" | "char_literal" | "null" | "initializer_list" => &[],
            "identifier" if self.surroundings.constants.contains(&text) => &[],
            "false" => &["1"],
            "true" => &["0"],
            _ if self.function.returns_pointer => &["0"],
            _ => &["0", "1"],
        };
        self.replace(value, results.iter().map(|&result| (Kind::Return, result.into())).collect());
    }

    /// Drops each operand of `&&` or `||`, with the operator.
    pub fn drop_operands(&mut self, node: Node) {
        let [left, right] = children(node)[..] else { return };
        // The `&&` in `return a && b` turns `a` into 0 or 1, which `return a` would not.
        let may_stay = |kept: Node| {
            let kept = without_parentheses(kept);
            is_logical(kept) || is_comparison(operator(kept)) || is_only_tested(node)
        };
        let dropped = || vec![(Kind::Operand, String::new())];
        // In `a && b && c` the left side is two operands, and is visited in its turn.
        if may_stay(right) && operator(left) != operator(node) {
            self.add_sites(left.start_byte()..right.start_byte(), left.start_position(), dropped());
        }
        if may_stay(left) {
            self.add_sites(left.end_byte()..right.end_byte(), left.end_position(), dropped());
        }
    }
}

fn has_effect(expression: Node) -> bool {
    match expression.kind() {
        "assignment_expression" | "update_expression" | "call_expression" => true,
        "cast_expression" | "comma_expression" | "parenthesized_expression" => {
            children(expression).into_iter().any(has_effect)
        }
        _ => false,
    }
}

/// Whether only the truth of an expression matters where it stands.
fn is_only_tested(node: Node) -> bool {
    node.parent().is_some_and(|parent| match parent.kind() {
        "parenthesized_expression" | "condition_clause" => is_only_tested(parent),
        "switch_statement" => false,
        _ => is_logical(parent) || parent.child_by_field_name("condition") == Some(node),
    })
}
