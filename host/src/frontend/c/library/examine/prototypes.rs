//! What declarations say and the debug information does not: the names of parameters, the sizes in
//! their brackets, and which file declares each name.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use tree_sitter::Node;

use super::preprocessed::Preprocessed;
use crate::frontend::c::syntax::each_descendant;

#[derive(Default)]
pub struct Prototypes {
    /// The parameters of each function, and of each member, typedef or parameter that points to one.
    parameters: BTreeMap<String, Vec<Vec<Parameter>>>,
    /// The files that declare each function or variable without defining it.
    pub declared_in: BTreeMap<String, Vec<PathBuf>>,
    /// The functions that have a body.
    pub defined: BTreeSet<String>,
    /// The functions that are called by name.
    pub called: BTreeSet<String>,
}

#[derive(Clone, Default)]
pub struct Parameter {
    pub name: String,
    /// What stands in each pair of brackets, if it is declared as an array.
    pub dimensions: Vec<String>,
}

impl Prototypes {
    pub fn read(root: Node, preprocessed: &Preprocessed) -> Self {
        let mut found = Self::default();
        let text = |node: Node| String::from_utf8_lossy(&preprocessed.code[node.byte_range()]);
        each_descendant(root, |node| {
            if node.kind() == "function_definition" {
                let name = node.child_by_field_name("declarator").and_then(declared_name);
                found.defined.extend(name.map(|name| text(name).into_owned()));
            }
            if node.kind() == "call_expression" {
                let callee = node.child_by_field_name("function");
                let name = callee.filter(|callee| callee.kind() == "identifier");
                found.called.extend(name.map(|name| text(name).into_owned()));
            }
            if node.kind() == "function_declarator"
                && let (Some(name), Some(list)) =
                    (declared_name(node), node.child_by_field_name("parameters"))
            {
                let mut cursor = list.walk();
                let declarations = list.named_children(&mut cursor);
                let parameters = declarations
                    .filter(|each| each.kind() == "parameter_declaration")
                    .map(|each| parameter(each, &preprocessed.code));
                found.parameters.entry(text(name).into()).or_default().push(parameters.collect());
            }
        });

        let mut cursor = root.walk();
        for declaration in
            root.named_children(&mut cursor).filter(|each| each.kind() == "declaration")
        {
            let Some(file) = preprocessed.file_of_row(declaration.start_position().row) else {
                continue;
            };
            let mut cursor = declaration.walk();
            for declarator in declaration.children_by_field_name("declarator", &mut cursor) {
                if let Some(name) = declared_name(declarator) {
                    found.declared_in.entry(text(name).into()).or_default().push(file.into());
                }
            }
        }
        found
    }

    pub fn is_function(&self, name: &str) -> bool {
        self.parameters.contains_key(name)
    }

    /// The fullest description of the parameters that go with a name, if it has this many.
    pub fn parameters_of(&self, name: &str, count: usize) -> Option<&[Parameter]> {
        let fitting = self.parameters.get(name)?.iter().filter(|list| list.len() == count);
        let detail = |list: &&Vec<Parameter>| -> usize {
            list.iter().map(|each| usize::from(!each.name.is_empty()) + each.dimensions.len()).sum()
        };
        fitting.max_by_key(detail).map(Vec::as_slice)
    }
}

/// The name at the heart of a declarator such as `(*name[3])(int)`.
pub fn declared_name(mut declarator: Node) -> Option<Node> {
    while !declarator.kind().ends_with("identifier") {
        let is_wrapper =
            matches!(declarator.kind(), "parenthesized_declarator" | "attributed_declarator");
        declarator = match declarator.child_by_field_name("declarator") {
            Some(inner) => inner,
            None if is_wrapper => declarator.named_child(0)?,
            None => return None,
        };
    }
    Some(declarator)
}

fn parameter(declaration: Node, code: &[u8]) -> Parameter {
    let text = |node: Node| String::from_utf8_lossy(&code[node.byte_range()]).into_owned();
    let mut declarator = declaration.child_by_field_name("declarator");
    let mut found = Parameter {
        name: declarator.and_then(declared_name).map(text).unwrap_or_default(),
        dimensions: Vec::new(),
    };
    // The parser has the last pair of brackets outermost.
    while let Some(node) = declarator {
        if node.kind().ends_with("array_declarator") {
            found
                .dimensions
                .insert(0, node.child_by_field_name("size").map(text).unwrap_or_default());
        } else if node.kind() != "pointer_declarator" || !found.dimensions.is_empty() {
            // The brackets of `(*rows)[3]` belong to what the parameter points to.
            if node.kind().contains("parenthesized") {
                found.dimensions.insert(0, String::new());
            }
            break;
        }
        declarator = node.child_by_field_name("declarator");
    }
    found
}
