//! The names that stand for a number in the user's own files: macros and enumerators.

use std::collections::BTreeMap;

use tree_sitter::Node;

use crate::frontend::c::blanking::blanked;
use crate::frontend::c::syntax::each_node;
use crate::model::document::Document;
use crate::model::language::Language;
use crate::model::literal::literal_value;

/// Maps each name to the literal that it stands for. There is none if its definitions disagree, or
/// if it is an enumerator whose value is not written as a literal.
#[derive(Default)]
pub struct Constants(BTreeMap<Vec<u8>, Option<Vec<u8>>>);

impl Constants {
    pub fn of(documents: &[Document]) -> Self {
        let mut constants = Self::default();
        for document in documents {
            let code = blanked(&document.text);
            each_node(&code, Language::of(&document.name), |node| constants.add(node, &code));
        }
        constants
    }

    fn add(&mut self, node: Node, code: &[u8]) {
        let field = |name| Some(code[node.child_by_field_name(name)?.byte_range()].trim_ascii());
        let literal = field("value").map(without_parentheses).filter(|value| is_literal(value));
        // An enumerator is always a number, but a macro may stand for anything.
        let is_number = match node.kind() {
            "enumerator" => true,
            "preproc_def" => literal.is_some(),
            _ => false,
        };
        if is_number && let Some(name) = field("name") {
            let known = self.0.entry(name.into()).or_insert(literal.map(Vec::from));
            if known.as_deref() != literal {
                *known = None;
            }
        }
    }

    pub fn contains(&self, name: &str) -> bool {
        self.0.contains_key(name.as_bytes())
    }

    pub fn literal(&self, name: &str) -> Option<&[u8]> {
        self.0.get(name.as_bytes())?.as_deref()
    }
}

fn without_parentheses(text: &[u8]) -> &[u8] {
    match text {
        [b'(', inner @ .., b')'] => without_parentheses(inner.trim_ascii()),
        _ => text,
    }
}

fn is_literal(text: &[u8]) -> bool {
    // `literal_value` also accepts `inf` and `nan`, which in C are names.
    let starts_like_one =
        text.first().is_some_and(|first| first.is_ascii_digit() || b"-.'".contains(first));
    starts_like_one && literal_value(text).is_some()
}
