//! Turns the boundary of each `<`, `<=`, `>` and `>=` into a branch, so that a search for coverage
//! also looks for an input that makes the two sides equal.
//!
//! In outline, `a < b` becomes `({ left = a; right = b; if (left == right) {} left < right; })`.

use std::ops::Range;

use tree_sitter::Node;

use super::syntax::each_node;
use crate::model::language::Language;

/// The kinds of node in which C wants a constant expression, which a statement expression is not.
const CONSTANT_CONTEXTS: [&str; 5] = [
    "array_declarator",
    "enumerator",
    "bitfield_clause",
    "subscript_designator",
    "attribute_specifier",
];

struct Replacement {
    range: Range<usize>,
    /// Orders the replacements that start at the same byte.
    rank: isize,
    text: String,
}

/// The source with a test for equality before each such comparison that starts within `ranges`.
/// It behaves as it did without them.
pub fn with_boundary_branches(
    source: &[u8],
    language: Language,
    ranges: &[Range<usize>],
) -> Vec<u8> {
    let mut replacements = Vec::new();
    let mut constant_until = 0;
    each_node(source, language, |node| {
        if let Some(constant) = constant_part(node, source) {
            constant_until = constant_until.max(constant.end_byte());
        }
        let start = node.start_byte();
        if let Some(operator) = node.child_by_field_name("operator")
            && matches!(operator.kind(), "<" | "<=" | ">" | ">=")
            && start >= constant_until
            && ranges.iter().any(|range| range.contains(&start))
        {
            add_boundary_branch(&mut replacements, node, operator, language);
        }
    });
    apply(source, replacements)
}

/// The part of a node, if any, that must stay a constant expression.
fn constant_part<'tree>(node: Node<'tree>, source: &[u8]) -> Option<Node<'tree>> {
    match node.kind() {
        "case_statement" => node.child_by_field_name("value"),
        "preproc_if" | "preproc_elif" => node.child_by_field_name("condition"),
        "declaration" if source[node.byte_range()].starts_with(b"static") => Some(node),
        kind if CONSTANT_CONTEXTS.contains(&kind) => Some(node),
        _ => None,
    }
}

fn add_boundary_branch(
    replacements: &mut Vec<Replacement>,
    comparison: Node,
    operator: Node,
    language: Language,
) {
    let number = replacements.len();
    let left = format!("covhound_left_{number}");
    let right = format!("covhound_right_{number}");
    let any_type = if language == Language::Cpp { "const auto &" } else { "__auto_type" };
    // The comma in `(0, x)` makes a plain value of a bit-field, whose type cannot be inferred.
    let opening = format!("({{ {any_type} {left} = (0, ");
    let middle = format!("); {any_type} {right} = (0, ");
    // The empty assembly statement keeps the compiler from dropping the branch.
    let closing = format!(
        "); if ({left} == {right}) __asm__ volatile(\"\"); {left} {} {right}; }})",
        operator.kind()
    );
    // An outer comparison is visited before those inside it. Where they share a byte, it must open
    // first and close last.
    let rank = number as isize;
    let Range { start, end } = comparison.byte_range();
    replacements.extend([
        Replacement { range: start..start, rank, text: opening },
        Replacement { range: operator.byte_range(), rank: 0, text: middle },
        Replacement { range: end..end, rank: -1 - rank, text: closing },
    ]);
}

fn apply(source: &[u8], mut replacements: Vec<Replacement>) -> Vec<u8> {
    replacements.sort_by_key(|replacement| (replacement.range.start, replacement.rank));
    let mut changed = Vec::new();
    let mut copied = 0;
    for Replacement { range, text, .. } in replacements {
        changed.extend(&source[copied..range.start]);
        changed.extend(text.as_bytes());
        copied = range.end;
    }
    changed.extend(&source[copied..]);
    changed
}
