//! Turns the boundary of each `<`, `<=`, `>` and `>=` into a branch, so that a search for coverage aims at it.

use std::ops::Range;

use super::syntax::each_node;
use crate::model::language::Language;

/// C wants a constant in these, and a statement expression is none.
const CONSTANT_PLACES: [&str; 5] = [
    "array_declarator",
    "enumerator",
    "bitfield_clause",
    "subscript_designator",
    "attribute_specifier",
];

/// The source with a test for equality before each such comparison within `ranges`. It behaves the same.
pub fn with_boundary_branches(
    source: &[u8],
    language: Language,
    ranges: &[Range<usize>],
) -> Vec<u8> {
    let (mut edits, mut constant_until) = (Vec::new(), 0);
    let any_type = if language == Language::Cpp { "const auto &" } else { "__auto_type" };
    each_node(source, language, |node| {
        let field = |name| node.child_by_field_name(name);
        let constant = match node.kind() {
            "case_statement" => field("value"),
            "preproc_if" | "preproc_elif" => field("condition"),
            "declaration" => {
                Some(node).filter(|node| source[node.byte_range()].starts_with(b"static"))
            }
            kind => Some(node).filter(|_| CONSTANT_PLACES.contains(&kind)),
        };
        constant_until = constant_until.max(constant.map_or(0, |node| node.end_byte()));
        let (start, end) = (node.start_byte(), node.end_byte());
        if let Some(sign) =
            field("operator").filter(|sign| matches!(sign.kind(), "<" | "<=" | ">" | ">="))
            && start >= constant_until
            && ranges.iter().any(|range| range.contains(&start))
        {
            let [left, right] =
                ["left", "right"].map(|side| format!("covhound_{side}_{}", edits.len()));
            // The comma makes a plain value of a bit-field. The empty assembly keeps the branch.
            let closing = format!(
                "); if ({left} == {right}) __asm__ volatile(\"\"); {left} {} {right}; }})",
                sign.kind()
            );
            let order = edits.len() as isize;
            edits.extend([
                (start..start, order, format!("({{ {any_type} {left} = (0, ")),
                (sign.byte_range(), 0, format!("); {any_type} {right} = (0, ")),
                (end..end, -1 - order, closing),
            ]);
        }
    });
    edits.sort_by_key(|(range, order, _)| (range.start, *order));
    let (mut changed, mut copied) = (Vec::new(), 0);
    for (range, _, text) in edits {
        changed.extend(source[copied..range.start].iter().chain(text.as_bytes()));
        copied = range.end;
    }
    changed.extend(&source[copied..]);
    changed
}
