//! The names that stand for a number in the user's own files: macros and enumerators.

use std::collections::BTreeMap;

use crate::frontend::c::blanking::blanked;
use crate::frontend::c::syntax::each_node;
use crate::model::document::Document;
use crate::model::language::Language;
use crate::model::literal::literal_value;

/// For each name, its literal if it has just one.
#[derive(Default)]
pub struct Constants(BTreeMap<Vec<u8>, Option<Vec<u8>>>);

impl Constants {
    pub fn of(documents: &[Document]) -> Self {
        let mut constants = Self::default();
        for document in documents {
            let code = blanked(&document.text);
            each_node(&code, Language::of(&document.name), |node| {
                let field =
                    |name| Some(code[node.child_by_field_name(name)?.byte_range()].trim_ascii());
                let literal =
                    field("value").map(without_parentheses).filter(|value| is_literal(value));
                let name = match node.kind() {
                    "enumerator" => field("name"),
                    "preproc_def" if literal.is_some() => field("name"),
                    _ => None,
                };
                if let Some(name) = name {
                    let known = constants.0.entry(name.into()).or_insert(literal.map(Vec::from));
                    known.take_if(|known| Some(&known[..]) != literal);
                }
            });
        }
        constants
    }

    pub fn get(&self, name: &[u8]) -> Option<Option<&[u8]>> {
        self.0.get(name).map(Option::as_deref)
    }
}

fn without_parentheses(text: &[u8]) -> &[u8] {
    match text {
        [b'(', inner @ .., b')'] => without_parentheses(inner.trim_ascii()),
        _ => text,
    }
}

fn is_literal(text: &[u8]) -> bool {
    // Rust would also read "inf" and "nan", which in C are names.
    let starts_well =
        text.first().is_some_and(|first| first.is_ascii_digit() || b"-.'".contains(first));
    starts_well && literal_value(text).is_some()
}
