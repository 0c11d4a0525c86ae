//! A hash of each function's code, which stays the same through the edits that change nothing:
//! comments, layout, a move, and new names for variables and for the project's functions.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result};
use tree_sitter::Node;

use super::compiler::Compiler;
use super::library::{Preprocessed, declared_name, preprocess};
use super::sources::Source;
use super::syntax::{self, each_descendant};
use crate::model::language::Language;
use crate::model::snapshot::Definition;
use crate::sys::process::parallel_map;

/// The functions of those `sources` that are C. They are read after preprocessing, so a change to a
/// macro shows in each function that uses it.
pub fn definitions(compiler: &Compiler, sources: &[Source]) -> Result<Vec<Definition>> {
    let sources: Vec<_> =
        sources.iter().filter(|each| Language::of(&each.name) == Language::C).collect();
    let parsed = parallel_map(&sources, |source| {
        let preprocessed = preprocess(compiler, source)?;
        let tree =
            syntax::parse(&preprocessed.code, Language::C).context("cannot parse a source")?;
        Ok((preprocessed, tree))
    })?;

    let mut functions = Vec::new();
    for (source, (preprocessed, tree)) in sources.iter().zip(&parsed) {
        each_descendant(tree.root_node(), |node| {
            if node.kind() == "function_definition"
                && let Some(name) = node.child_by_field_name("declarator").and_then(declared_name)
            {
                functions.push((source, preprocessed, node, &preprocessed.code[name.byte_range()]));
            }
        });
    }
    let names: BTreeSet<_> = functions.iter().map(|(.., name)| *name).collect();
    let definitions = functions.into_iter().map(|(source, preprocessed, node, name)| {
        Definition::new(
            &source.name,
            &String::from_utf8_lossy(name),
            &tokens(node, preprocessed, &names),
        )
    });
    Ok(definitions.collect())
}

/// The tokens of a function, with spaces between them. A name that it declares, or that one of the
/// project's `functions` has, is replaced by the number of such names that occur before it.
fn tokens(function: Node, preprocessed: &Preprocessed, functions: &BTreeSet<&[u8]>) -> Vec<u8> {
    let text = |node: Node| &preprocessed.code[node.byte_range()];
    let mut declared = BTreeSet::new();
    each_descendant(function, |node| {
        if matches!(node.kind(), "declaration" | "parameter_declaration") {
            let mut cursor = node.walk();
            let declarators = node.children_by_field_name("declarator", &mut cursor);
            declared.extend(declarators.filter_map(declared_name).map(text));
        }
    });

    let mut numbers = BTreeMap::new();
    let mut tokens = Vec::new();
    // `assert` turns its condition, its file and its line into literals, which stand for nothing new.
    let mut end_of_report = 0;
    each_descendant(function, |node| {
        let token = text(node);
        if node.kind() == "call_expression" && token.starts_with(b"__assert_fail") {
            end_of_report = node.end_byte();
        }
        if node.child_count() > 0 || node.start_byte() < end_of_report {
            return;
        }
        let line =
            preprocessed.origins.get(node.start_position().row).map(|(_, line)| line.to_string());
        let is_own_line = line.is_some_and(|line| token == line.as_bytes());
        let is_own_file = preprocessed.files.iter().any(|file| token == file.reported.as_bytes());
        if node.kind() == "identifier" && (declared.contains(token) || functions.contains(token)) {
            let next = numbers.len();
            tokens.extend(format!("${}", numbers.entry(token).or_insert(next)).bytes());
        } else if !is_own_line && !is_own_file {
            tokens.extend(token);
        }
        tokens.push(b' ');
    });
    tokens
}
