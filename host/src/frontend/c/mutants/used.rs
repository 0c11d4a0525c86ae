//! Finds the macros and the functions of headers that the sources use.
//!
//! A vendor's header may define thousands that they do not. No test could kill a mutant of those.

use std::collections::{BTreeMap, BTreeSet};

use tree_sitter::{Node, Tree};

use super::active::ActiveRows;
use super::walk::declared_name;
use crate::frontend::c::syntax::each_descendant;
use crate::model::document::words;

/// One source or header.
pub struct File {
    /// Its text without comments.
    pub code: Vec<u8>,
    pub tree: Tree,
    /// `None` if gcc could not tell, so that all count.
    pub active: Option<ActiveRows>,
    pub is_header: bool,
}

impl File {
    /// The name and the body of each macro that it defines. `kind` tells which sort.
    pub fn macros(&self, kind: &str) -> Vec<(&str, Node<'_>)> {
        let mut macros = Vec::new();
        each_descendant(self.tree.root_node(), |node| {
            let row = node.start_position().row;
            if node.kind() == kind
                && self.active.as_ref().is_none_or(|active| active.definitions.contains(&row))
            {
                let name = node.child_by_field_name("name").and_then(|name| self.word(name));
                macros.extend(name.zip(node.child_by_field_name("value")));
            }
        });
        macros
    }

    fn word(&self, node: Node) -> Option<&str> {
        node.utf8_text(&self.code).ok()
    }

    fn functions(&self) -> Vec<(&str, Node<'_>)> {
        let mut functions = Vec::new();
        each_descendant(self.tree.root_node(), |node| {
            if node.kind() == "function_definition" {
                let name = node.child_by_field_name("declarator").and_then(declared_name);
                functions.extend(name.and_then(|name| self.word(name)).map(|name| (name, node)));
            }
        });
        functions
    }

    /// The rows that hold no code once the directives have been obeyed.
    pub fn skipped_rows(&self) -> BTreeSet<usize> {
        let Some(active) = &self.active else { return BTreeSet::new() };
        let rows = 0..self.code.split(|&byte| byte == b'\n').count();
        rows.filter(|row| !active.code.contains(row)).collect()
    }
}

/// The words in the sources' code, and in all the macros and functions that those lead to.
pub fn used_names(files: &[File]) -> BTreeSet<&str> {
    let mut definitions = BTreeMap::<_, Vec<_>>::new();
    let mut pending = Vec::new();
    for file in files {
        let mut defined = file.macros("preproc_function_def");
        defined.extend(file.macros("preproc_def"));
        if file.is_header {
            defined.extend(file.functions());
        } else {
            let skipped = file.skipped_rows();
            let lines = file.code.split(|&byte| byte == b'\n').enumerate();
            pending.extend(lines.filter(|(row, _)| !skipped.contains(row)).map(|(_, line)| line));
        }
        for (name, body) in defined {
            definitions.entry(name).or_default().push(&file.code[body.byte_range()]);
        }
    }
    let mut used = BTreeSet::new();
    while let Some(code) = pending.pop() {
        for word in words(code) {
            if used.insert(word) {
                pending.extend(definitions.remove(word).unwrap_or_default());
            }
        }
    }
    used
}

/// The macros with parameters that a schema cannot hold switches in.
///
/// A schema has a copy of an expression for each of its mutants. A macro that is used within
/// another, or in the arguments of another, is thus expanded once for each copy, and the text grows
/// with the product. So only those that use no other such macro get switches, and only if their
/// uses are nested at most two deep.
pub fn nested_macros(files: &[File]) -> BTreeSet<&str> {
    let mut bodies = BTreeMap::<_, Vec<_>>::new();
    let mut with_parameters = BTreeSet::new();
    for file in files {
        let functional = file.macros("preproc_function_def");
        with_parameters.extend(functional.iter().map(|(name, _)| *name));
        for (name, body) in functional.into_iter().chain(file.macros("preproc_def")) {
            bodies.entry(name).or_default().push(&file.code[body.byte_range()]);
        }
    }
    let used_by = |name: &str| {
        let mut used = BTreeSet::new();
        let mut pending = bodies.get(name).cloned().unwrap_or_default();
        while let Some(body) = pending.pop() {
            for word in words(body).filter(|word| used.insert(*word)) {
                pending.extend(bodies.get(word).into_iter().flatten());
            }
        }
        &used & &with_parameters
    };

    let mut nested = with_parameters.clone();
    nested.retain(|name| !used_by(name).is_empty());
    for file in files {
        for name in deeply_nested_calls(&file.code, &with_parameters) {
            nested.extend(used_by(name));
            nested.insert(name);
        }
    }
    nested
}

/// Those of the `macros` that some code uses within the arguments of two others.
fn deeply_nested_calls<'a>(code: &'a [u8], macros: &BTreeSet<&str>) -> BTreeSet<&'a str> {
    let mut found = BTreeSet::new();
    // For each open parenthesis, how many uses of macros it lies in.
    let mut depths: Vec<usize> = Vec::new();
    for piece in code.split_inclusive(|byte| b"()".contains(byte)) {
        let Some(before) = piece.strip_suffix(b"(").map(<[u8]>::trim_ascii_end) else {
            depths.pop();
            continue;
        };
        let called = words(before)
            .last()
            .filter(|word| before.ends_with(word.as_bytes()) && macros.contains(word));
        let depth = depths.last().copied().unwrap_or(0) + usize::from(called.is_some());
        found.extend(called.filter(|_| depth > 2));
        depths.push(depth);
    }
    found
}

#[test]
fn only_a_use_within_two_others_is_deeply_nested() {
    let macros = BTreeSet::from(["MIN", "MAX", "ABS"]);
    assert!(deeply_nested_calls(b"MIN(f(ABS(x)), MAX(a, (b))) + ABS(y)", &macros).is_empty());
    assert_eq!(deeply_nested_calls(b"MIN(a, MAX(b, f(ABS (c))))", &macros), ["ABS"].into());
}
