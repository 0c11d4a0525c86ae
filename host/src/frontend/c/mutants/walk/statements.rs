//! Visits functions, statements and declarations, and tracks which variables hold a value.

use std::collections::BTreeSet;
use std::ops::Range;

use tree_sitter::Node;

use super::nodes::{children, declared_name, fields, specifiers, without_parentheses};
use super::walker::{FunctionFacts, Walker};
use crate::frontend::c::mutants::Form;
use crate::frontend::c::mutants::scope::Scope;
use crate::frontend::c::syntax::each_descendant;

/// The kinds of node outside any function that may have functions and globals inside them.
const CONTAINERS: [&str; 9] = [
    "linkage_specification",
    "declaration_list",
    "ERROR",
    "namespace_definition",
    "template_declaration",
    "class_specifier",
    "struct_specifier",
    "field_declaration",
    "field_declaration_list",
];

/// Where a variable is declared.
#[derive(Clone, Copy, PartialEq)]
enum Level {
    File,
    Function,
}

impl Walker<'_> {
    /// Visits the children of a node that lies outside any function.
    pub fn top_level(&mut self, node: Node) {
        // tree-sitter takes the head of some K&R functions for a call, and their body for a block
        // on its own. Such a block gets the name of the latest thing that looked like a call.
        let mut last_called = String::new();
        for child in children(node) {
            match child.kind() {
                "function_definition" => self.function_definition(child),
                "compound_statement" => self.function_body(&last_called, false, child),
                "declaration" if self.surroundings.wants_globals => {
                    self.declaration(child, Level::File)
                }
                kind if CONTAINERS.contains(&kind) || is_preprocessor_branch(kind) => {
                    self.top_level(child);
                }
                // A statement out here belongs to a function that tree-sitter did not recognise.
                "if_statement" | "for_statement" | "while_statement" | "return_statement" => {
                    self.record_unparsed(child);
                }
                _ => {}
            }
            if let Some(name) = word_before_parenthesis(&self.code[child.byte_range()]) {
                last_called = name;
            }
        }
    }

    fn function_definition(&mut self, node: Node) {
        let name = node.child_by_field_name("declarator").and_then(declared_name);
        let name = name.map_or(String::new(), |name| self.text(name));
        let returns_pointer = node
            .child_by_field_name("declarator")
            .is_some_and(|it| it.kind() == "pointer_declarator");
        for body in fields(node, "body") {
            self.function_body(&name, returns_pointer, body);
        }
    }

    fn function_body(&mut self, name: &str, returns_pointer: bool, body: Node) {
        if !(self.surroundings.is_wanted)(name) {
            return;
        }
        let last = children(body).pop().filter(|last| last.kind() == "return_statement");
        self.function =
            FunctionFacts { returns_pointer, final_return: last.map(|last| last.start_byte()) };
        let mut identifiers = BTreeSet::new();
        each_descendant(body, |node| {
            if node.kind() == "identifier" && !self.is_skipped(node) {
                identifiers.insert(self.text(node));
            }
        });
        self.scope = Scope::of(name, identifiers, self.surroundings.variables);
        self.in_region(Form::Bare, body.byte_range(), |walker| walker.statement(body));
        self.scope = Scope::default();
    }

    pub fn statements(&mut self, nodes: Vec<Node>) {
        for node in nodes {
            self.statement(node);
        }
    }

    pub fn statement(&mut self, node: Node) {
        match node.kind() {
            "compound_statement" => self.block(node),
            "declaration" => self.declaration(node, Level::Function),
            "expression_statement"
            | "return_statement"
            | "throw_statement"
            | "break_statement"
            | "continue_statement"
            | "goto_statement" => self.simple_statement(node),
            "if_statement" => self.if_statement(node),
            "while_statement" | "for_statement" => self.loop_statement(node),
            "do_statement" => {
                self.statements(fields(node, "body"));
                self.condition_of(node);
            }
            "switch_statement" => self.switch_statement(node),
            "case_statement" => {
                self.conditionally(|walker| walker.case(node));
            }
            // Inside a function, what looks like a definition is a loop that a macro makes, such as
            // `FOR_EACH(item) { ... }`.
            "for_range_loop" | "catch_clause" | "function_definition" => {
                self.conditionally(|walker| walker.statements(fields(node, "body")));
            }
            "ERROR" if !self.is_skipped(node) => self.record_unparsed(node),
            kind if kind.ends_with("_statement")
                || kind == "else_clause"
                || kind.starts_with("preproc_") =>
            {
                self.statements(children(node));
            }
            _ => {}
        }
    }

    fn block(&mut self, node: Node) {
        self.statements(children(node));
        for child in children(node) {
            if child.kind() == "declaration" {
                self.end_scope_of(child);
            }
        }
    }

    /// Forgets the variables that a declaration declares.
    fn end_scope_of(&mut self, declaration: Node) {
        for name in fields(declaration, "declarator").into_iter().filter_map(declared_name) {
            self.scope.assigned.remove(&self.text(name));
        }
    }

    fn simple_statement(&mut self, node: Node) {
        if self.check_mutable(node) {
            self.in_region(Form::Statement, node.byte_range(), |walker| {
                walker.delete_statement(node);
                walker.change_result(node);
                walker.expressions(children(node));
            });
        }
    }

    /// After an `if`, a variable is sure to hold a value only if it does at the end of both arms.
    fn if_statement(&mut self, node: Node) {
        self.condition_of(node);
        let after_then =
            self.conditionally(|walker| walker.statements(fields(node, "consequence")));
        self.statements(fields(node, "alternative"));
        self.scope.assigned.retain(|name| after_then.contains(name));
    }

    fn loop_statement(&mut self, node: Node) {
        let initializer = node.child_by_field_name("initializer");
        match initializer {
            Some(first) if first.kind() == "declaration" => {
                self.declaration(first, Level::Function);
            }
            Some(first) => self.value(first),
            None => {}
        }
        self.condition_of(node);
        self.conditionally(|walker| {
            walker.values(fields(node, "update"));
            walker.statements(fields(node, "body"));
        });
        if let Some(first) = initializer {
            self.end_scope_of(first);
        }
    }

    /// A label must be constant, so the switches for its mutants lie in the statement's head.
    fn switch_statement(&mut self, node: Node) {
        self.in_region(Form::Bare, node.byte_range(), |walker| {
            for value in fields(node, "condition").into_iter().map(without_parentheses) {
                walker.in_region(Form::Selector, value.byte_range(), |walker| walker.value(value));
            }
            walker.conditionally(|walker| walker.statements(fields(node, "body")));
            if fields(node, "body").iter().any(|body| body.kind() == "compound_statement") {
                let brace = node.end_byte() - 1;
                walker.in_region(Form::LabelsEnd, brace..brace, |_| {});
            }
        });
    }

    fn case(&mut self, node: Node) {
        let label = node.child_by_field_name("value");
        if let Some(label) = label
            && self.check_mutable(label)
        {
            let outer = std::mem::replace(&mut self.in_condition, true);
            self.in_region(Form::Label, label.byte_range(), |walker| {
                walker.constant_expression(label);
            });
            self.in_condition = outer;
        }
        let mut body = children(node);
        body.retain(|child| Some(*child) != label);
        let colon = node.children(&mut node.walk()).find(|child| child.kind() == ":");
        // In `switch (x) case 1: f();` an added statement would push `f()` out of the switch.
        let is_in_braces = node.parent().is_some_and(|parent| parent.kind() != "switch_statement");
        if let Some(colon) = colon
            && is_in_braces
            && !body.is_empty()
        {
            self.in_region(Form::Case, colon.end_byte()..colon.end_byte(), |_| {});
        }
        self.statements(body);
    }

    fn declaration(&mut self, node: Node, level: Level) {
        let declarators = fields(node, "declarator");
        let has_value = declarators.iter().any(|declarator| declarator.kind() == "init_declarator");
        if self.is_skipped(node) || (has_value && !self.check_mutable(node)) {
            return;
        }
        let is_static = level == Level::File
            || !specifiers(node, "storage_class_specifier", &["static", "extern"]).is_empty();
        for &declarator in &declarators {
            let Some(name) = declared_name(declarator) else { continue };
            // The new variable hides any of the same name, and has no value in its own initialiser.
            self.scope.assigned.remove(&self.text(name));
            let value = declarator.child_by_field_name("value");
            match value {
                Some(value) if is_static && declarators.len() == 1 => {
                    self.static_variable(node, name, value, level);
                }
                // A schema can overwrite only a variable that has a declaration to itself.
                Some(value) if is_static => {
                    self.in_region(Form::Bare, value.byte_range(), |walker| {
                        walker.constant_expression(value);
                    });
                }
                Some(value) => self.value(value),
                None => self.scope.declare_without_value(self.text(name), is_static),
            }
            if is_static || value.is_some() {
                self.scope.assigned.insert(self.text(name));
            }
        }
    }

    fn static_variable(&mut self, declaration: Node, name: Node, value: Node, level: Level) {
        let consts = specifiers(declaration, "type_qualifier", &["const"]);
        let form = Form::Static {
            name: name.byte_range(),
            value: value.byte_range(),
            consts: consts.iter().map(Node::byte_range).collect(),
            is_local: level == Level::Function,
            elements: table_elements(name, value),
        };
        self.in_region(form, declaration.byte_range(), |walker| walker.constant_expression(value));
    }
}

/// The elements of an array of one dimension whose initialiser has nothing but literals.
fn table_elements(name: Node, value: Node) -> Vec<Range<usize>> {
    let is_array = |node: Option<Node>| node.is_some_and(|it| it.kind() == "array_declarator");
    let declarator = name.parent();
    let elements = children(value);
    let is_table = is_array(declarator)
        && !is_array(declarator.and_then(|it| it.parent()))
        && value.kind() == "initializer_list"
        && elements.iter().all(|each| ["number_literal", "char_literal"].contains(&each.kind()));
    if is_table { elements.iter().map(Node::byte_range).collect() } else { Vec::new() }
}

/// Whether this kind of node is an `#if`, `#ifdef`, `#elif` or `#else`, with the code under it.
fn is_preprocessor_branch(kind: &str) -> bool {
    kind.starts_with("preproc_if") || kind.starts_with("preproc_el")
}

/// The last word before the first `(`, such as `f` in `int f(a, b)`.
fn word_before_parenthesis(code: &[u8]) -> Option<String> {
    let parenthesis = code.iter().position(|&byte| byte == b'(')?;
    let mut words =
        code[..parenthesis].rsplit(|byte| !byte.is_ascii_alphanumeric() && *byte != b'_');
    let word = words.find(|word| !word.is_empty()).unwrap_or_default();
    Some(String::from_utf8_lossy(word).into_owned())
}
