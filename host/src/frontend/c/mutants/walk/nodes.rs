//! Questions about a node of a syntax tree.

use tree_sitter::Node;

use crate::frontend::c::mutants::operators::is_comparison;
use crate::frontend::c::syntax::{inside_parentheses, operator};

/// The children that are not punctuation or keywords.
pub fn children(node: Node) -> Vec<Node> {
    node.named_children(&mut node.walk()).collect()
}

/// The children that the grammar labels with this name.
pub fn fields<'tree>(node: Node<'tree>, name: &str) -> Vec<Node<'tree>> {
    node.children_by_field_name(name, &mut node.walk()).collect()
}

/// A statement expression keeps its parentheses, which are part of its syntax.
pub fn without_parentheses(node: Node) -> Node {
    match inside_parentheses(node) {
        Some(inner) if inner.kind() != "compound_statement" => without_parentheses(inner),
        _ => node,
    }
}

pub fn is_logical(node: Node) -> bool {
    matches!(operator(node), "&&" | "||" | "!")
}

/// Whether a shift is really C++ input or output, such as `std::cout << x`. Swapping its direction
/// would not model any mistake.
pub fn is_stream_operation(mut node: Node, code: &[u8]) -> bool {
    while matches!(operator(node), "<<" | ">>") {
        if children(node).into_iter().any(|operand| is_stream_or_text(operand, code)) {
            return true;
        }
        let Some(left) = node.child_by_field_name("left") else { break };
        node = left;
    }
    false
}

fn is_stream_or_text(operand: Node, code: &[u8]) -> bool {
    let unqualified = code[operand.byte_range()].rsplit(|&byte| byte == b':').next();
    operand.kind() == "string_literal"
        || matches!(unqualified, Some(b"cin" | b"cout" | b"cerr" | b"endl"))
}

/// The name that a declarator declares.
pub fn declared_name(node: Node) -> Option<Node> {
    match node.kind() {
        "identifier" | "field_identifier" | "destructor_name" | "operator_name" => Some(node),
        "qualified_identifier" => declared_name(node.child_by_field_name("name")?),
        "parenthesized_declarator" | "reference_declarator" => declared_name(node.named_child(0)?),
        _ => declared_name(node.child_by_field_name("declarator")?),
    }
}

/// The specifiers of a declaration that are of this `kind` and are one of these `keywords`.
pub fn specifiers<'tree>(
    declaration: Node<'tree>,
    kind: &str,
    keywords: &[&str],
) -> Vec<Node<'tree>> {
    let mut found = children(declaration);
    found.retain(|child| {
        child.kind() == kind && child.child(0).is_some_and(|word| keywords.contains(&word.kind()))
    });
    found
}

/// Whether `x + 1` needs parentheses to take this node's place.
pub fn needs_parentheses(node: Node) -> bool {
    let Some(parent) = node.parent() else { return false };
    match parent.kind() {
        "binary_expression" => !is_comparison(operator(parent)),
        "subscript_expression" => parent.child_by_field_name("index") != Some(node),
        "unary_expression" | "cast_expression" | "pointer_expression" => true,
        // The call may be of a macro that does not put its parameter in parentheses.
        "argument_list" => true,
        _ => false,
    }
}
