//! The values of constant integer expressions.

use tree_sitter::Node;

use crate::frontend::c::syntax::{self, operator};
use crate::model::language::Language;
use crate::model::literal::literal_value;
use crate::model::value::Number;

/// Gives the value of an enumerator.
pub type Enumerators<'a> = &'a dyn Fn(&str) -> Option<i128>;

/// The expression within any parentheses, and with `through_casts` within any casts too.
pub fn bare(mut node: Node, through_casts: bool) -> Node {
    loop {
        let inner = match node.kind() {
            "parenthesized_expression" => node.named_child(0),
            "cast_expression" if through_casts => node.child_by_field_name("value"),
            _ => None,
        };
        match inner {
            Some(inner) => node = inner,
            None => return node,
        }
    }
}

/// Parses a text as one expression, and hands `read` its node and the code that the node is of.
pub fn with_expression<T>(text: &str, read: impl FnOnce(Node, &[u8]) -> Option<T>) -> Option<T> {
    let code = format!("int value = {text};");
    let tree = syntax::parse(code.as_bytes(), Language::C)?;
    let root = tree.root_node();
    if root.has_error() || root.named_child_count() != 1 {
        return None;
    }
    let declarator = root.named_child(0)?.child_by_field_name("declarator")?;
    read(declarator.child_by_field_name("value")?, code.as_bytes())
}

/// The value of a macro, if a test may use its name for that number. Types are not followed here,
/// so a negative value is refused where an unsigned type could have changed it.
pub fn constant_of_text(text: &str, enumerators: Enumerators) -> Option<i128> {
    let value = with_expression(text, |node, code| constant(node, code, enumerators))?;
    let has_only_signed_parts = !text.contains(|letter: char| letter.is_ascii_alphabetic());
    let fits = if value < 0 { has_only_signed_parts } else { value <= u32::MAX.into() };
    (fits && !text.contains('~')).then_some(value)
}

pub fn constant(node: Node, code: &[u8], enumerators: Enumerators) -> Option<i128> {
    let node = bare(node, true);
    let text = &code[node.byte_range()];
    let part = |name| constant(node.child_by_field_name(name)?, code, enumerators);
    match node.kind() {
        "number_literal" | "char_literal" => match literal_value(text)? {
            Number::Int(integer) => Some(integer),
            Number::Real(_) => None,
        },
        "identifier" => enumerators(str::from_utf8(text).ok()?),
        "true" => Some(1),
        "false" => Some(0),
        "unary_expression" => match (operator(node), part("argument")?) {
            ("-", value) => Some(-value),
            ("~", value) => Some(!value),
            ("+", value) => Some(value),
            _ => None,
        },
        "binary_expression" => {
            // The parser does not know the names of types, so it takes `(size_t) -1` for a difference.
            let left = bare(node.child_by_field_name("left")?, false);
            let is_cast = left.kind() == "identifier" && code[left.byte_range()].ends_with(b"_t");
            arithmetic(operator(node), if is_cast { 0 } else { part("left")? }, part("right")?)
        }
        // It also takes `(uint8_t) (1)` for a call.
        "call_expression" => {
            let arguments = node.child_by_field_name("arguments")?;
            let is_cast =
                node.child_by_field_name("function")?.kind() == "parenthesized_expression";
            constant(arguments.named_child(0).filter(|_| is_cast)?, code, enumerators)
        }
        _ => None,
    }
}

fn arithmetic(operator: &str, left: i128, right: i128) -> Option<i128> {
    let shift = u32::try_from(right).ok().filter(|shift| *shift < u64::BITS);
    let value = match operator {
        "+" => left.checked_add(right)?,
        "-" => left.checked_sub(right)?,
        "*" => left.checked_mul(right)?,
        "/" => left.checked_div(right)?,
        "<<" => left.checked_mul(1 << shift?)?,
        ">>" => left >> shift?,
        "|" => left | right,
        "&" => left & right,
        "^" => left ^ right,
        _ => return None,
    };
    (value.unsigned_abs() <= u64::MAX.into()).then_some(value)
}

#[test]
fn a_macro_has_a_value_only_if_c_would_agree() {
    let value = |text| constant_of_text(text, &|name| (name == "READ").then_some(4));
    assert_eq!(value("((uint32_t)(0x1UL << (3U)) | READ)"), Some(12));
    assert_eq!(value("(-2)"), Some(-2));
    for text in ["((uint32_t)-1)", "(~0u)", "1.5", "sizeof(int)", "other + 1", "1; int x"] {
        assert_eq!(value(text), None, "{text}");
    }
}
