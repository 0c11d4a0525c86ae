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
