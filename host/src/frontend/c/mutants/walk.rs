//! Walks a syntax tree, and finds its regions and each edit that applies.

use std::collections::BTreeSet;
use std::ops::Range;

use tree_sitter::{Node, Point, Tree};

use super::constants::Constants;
use super::scope::Scope;
use super::{Form, Region, operators};
use crate::frontend::c::dwarf::Variables;
use crate::frontend::c::syntax::{each_descendant, inside_parentheses};
use crate::model::mutant::{Edit, Kind};

pub struct Site {
    pub edit: Edit,
    pub start: Point,
    /// The innermost.
    pub region: usize,
    pub in_condition: bool,
}

#[derive(Default)]
pub struct Walked {
    pub regions: Vec<Region>,
    pub sites: Vec<Site>,
    pub unparsed_rows: BTreeSet<usize>,
}

struct Walker<'a> {
    code: &'a [u8],
    skipped_rows: &'a BTreeSet<usize>,
    variables: &'a Variables,
    constants: &'a Constants,
    found: Walked,
    region: usize,
    scope: Scope,
    in_condition: bool,
    /// C wants a constant here, so nothing can note a path.
    is_constant: bool,
}

pub fn walk(
    tree: &Tree,
    code: &[u8],
    skipped_rows: &BTreeSet<usize>,
    variables: &Variables,
    constants: &Constants,
) -> Walked {
    let file =
        Region { form: Form::Bare, range: 0..code.len(), parent: None, children: Vec::new() };
    let mut walker = Walker {
        code,
        skipped_rows,
        variables,
        constants,
        found: Walked { regions: vec![file], ..Walked::default() },
        region: 0,
        scope: Scope::default(),
        in_condition: false,
        is_constant: false,
    };
    walker.top_level(tree.root_node());
    walker.found
}

fn children(node: Node) -> Vec<Node> {
    node.named_children(&mut node.walk()).collect()
}

fn fields<'tree>(node: Node<'tree>, name: &str) -> Vec<Node<'tree>> {
    node.children_by_field_name(name, &mut node.walk()).collect()
}

fn operator(node: Node<'_>) -> &str {
    node.child_by_field_name("operator").map_or("", |operator| operator.kind())
}

fn without_parentheses(node: Node) -> Node {
    match inside_parentheses(node) {
        Some(inner) if inner.kind() != "compound_statement" => without_parentheses(inner),
        _ => node,
    }
}

fn is_logic(node: Node) -> bool {
    matches!(operator(node), "&&" | "||" | "!")
}

/// As in `std::cout << x`, where `>>` would be no fault but nonsense.
fn is_stream(node: Node, code: &[u8]) -> bool {
    let is_shift = |node: &Node| matches!(operator(*node), "<<" | ">>");
    let chain = std::iter::successors(Some(node), |node| node.child_by_field_name("left"))
        .take_while(is_shift);
    let is_stream_or_text = |side: Node| {
        let name = code[side.byte_range()].rsplit(|&byte| byte == b':').next();
        side.kind() == "string_literal"
            || matches!(name, Some(b"cin" | b"cout" | b"cerr" | b"endl"))
    };
    chain.flat_map(children).any(is_stream_or_text)
}

/// The name that a declarator declares.
fn declared(node: Node) -> Option<Node> {
    match node.kind() {
        "identifier" | "field_identifier" | "destructor_name" | "operator_name" => Some(node),
        "qualified_identifier" => declared(node.child_by_field_name("name")?),
        "parenthesized_declarator" | "reference_declarator" => declared(node.named_child(0)?),
        _ => declared(node.child_by_field_name("declarator")?),
    }
}

impl Walker<'_> {
    fn text(&self, node: Node) -> String {
        String::from_utf8_lossy(&self.code[node.byte_range()]).into_owned()
    }

    fn is_skipped(&self, node: Node) -> bool {
        self.skipped_rows.contains(&node.start_position().row)
    }

    fn within(&mut self, form: Form, range: Range<usize>, visit: impl FnOnce(&mut Self)) {
        let (parent, index) = (self.region, self.found.regions.len());
        self.found.regions.push(Region { form, range, parent: Some(parent), children: Vec::new() });
        self.found.regions[parent].children.push(index);
        self.region = index;
        visit(self);
        self.region = parent;
    }

    fn edit(&mut self, range: Range<usize>, start: Point, changes: Vec<(Kind, String)>) {
        let before = range.start.checked_sub(1).map(|at| self.code[at]);
        let after = self.code.get(range.end).copied();
        for (kind, text) in changes.into_iter().filter(|_| !self.skipped_rows.contains(&start.row))
        {
            let edit = Edit {
                kind,
                range: range.clone(),
                text: operators::kept_apart(&text, before, after),
            };
            self.found.sites.push(Site {
                edit,
                start,
                region: self.region,
                in_condition: self.in_condition,
            });
        }
    }

    fn replace(&mut self, node: Node, changes: Vec<(Kind, String)>) {
        self.edit(node.byte_range(), node.start_position(), changes);
    }

    fn replace_operator(&mut self, node: Node) {
        let changes = match node.kind() {
            "unary_expression" => operators::of_dropping(operator(node))
                .map(|kind| (kind, String::new()))
                .into_iter()
                .collect(),
            _ => operators::of_operator(operator(node)),
        };
        if let Some(sign) = node.child_by_field_name("operator") {
            self.replace(sign, changes);
        }
    }

    fn top_level(&mut self, node: Node) {
        // The parser takes the head of some K&R functions for a call, and their body for a block on its own.
        let mut last_called = String::new();
        for child in children(node) {
            match child.kind() {
                "function_definition" => {
                    let name = child.child_by_field_name("declarator").and_then(declared);
                    let name = name.map_or(String::new(), |name| self.text(name));
                    fields(child, "body").into_iter().for_each(|body| self.function(&name, body));
                }
                "compound_statement" => self.function(&last_called, child),
                "declaration" => self.declaration(child, false),
                kind if kind.starts_with("preproc_if") || kind.starts_with("preproc_el") => {
                    self.top_level(child)
                }
                "linkage_specification"
                | "declaration_list"
                | "ERROR"
                | "namespace_definition"
                | "template_declaration"
                | "class_specifier"
                | "struct_specifier"
                | "field_declaration"
                | "field_declaration_list" => self.top_level(child),
                "if_statement" | "for_statement" | "while_statement" | "return_statement" => {
                    self.found.unparsed_rows.insert(child.start_position().row);
                }
                _ => {}
            }
            let head = &self.code[child.byte_range()];
            if let Some(open) = head.iter().position(|&byte| byte == b'(') {
                let mut words =
                    head[..open].rsplit(|byte| !byte.is_ascii_alphanumeric() && *byte != b'_');
                last_called = String::from_utf8_lossy(
                    words.find(|word| !word.is_empty()).unwrap_or_default(),
                )
                .into();
            }
        }
    }

    fn function(&mut self, name: &str, body: Node) {
        let mut words = BTreeSet::new();
        each_descendant(body, |node| {
            words.extend(
                (node.kind() == "identifier" && !self.is_skipped(node)).then(|| self.text(node)),
            );
        });
        self.scope = Scope::of(name, words, self.variables);
        self.within(Form::Bare, body.byte_range(), |walker| walker.statement(body));
        self.scope = Scope::default();
    }

    /// Visits code that may not run, and so assigns nothing for sure.
    fn perhaps(&mut self, visit: impl FnOnce(&mut Self)) -> BTreeSet<String> {
        let before = self.scope.assigned.clone();
        visit(self);
        std::mem::replace(&mut self.scope.assigned, before)
    }

    fn statements(&mut self, node: Node, field: &str) {
        fields(node, field).into_iter().for_each(|child| self.statement(child));
    }

    fn statement(&mut self, node: Node) {
        match node.kind() {
            "compound_statement" => {
                children(node).into_iter().for_each(|child| self.statement(child));
                let declarations =
                    children(node).into_iter().filter(|child| child.kind() == "declaration");
                for name in
                    declarations.flat_map(|child| fields(child, "declarator")).filter_map(declared)
                {
                    self.scope.assigned.remove(&self.text(name));
                }
            }
            "declaration" => self.declaration(node, true),
            "expression_statement" | "return_statement" | "throw_statement"
                if self.can_follow(node) =>
            {
                self.within(Form::Statement, node.byte_range(), |walker| walker.operands(node));
            }
            "if_statement" => {
                self.conditions(node);
                let then = self.perhaps(|walker| walker.statements(node, "consequence"));
                self.statements(node, "alternative");
                self.scope.assigned.retain(|name| then.contains(name));
            }
            "while_statement" | "for_statement" => self.looping(node),
            "do_statement" => {
                self.statements(node, "body");
                self.conditions(node);
            }
            "switch_statement" => self.within(Form::Statement, node.byte_range(), |walker| {
                fields(node, "condition")
                    .into_iter()
                    .for_each(|value| walker.value(without_parentheses(value)));
                walker.perhaps(|walker| walker.statements(node, "body"));
            }),
            "case_statement" => _ = self.perhaps(|walker| walker.case(node)),
            "ERROR" if !self.is_skipped(node) => {
                _ = self.found.unparsed_rows.insert(node.start_position().row)
            }
            "expression_statement" | "return_statement" | "throw_statement" => {}
            "for_range_loop" | "catch_clause" => {
                _ = self.perhaps(|walker| walker.statements(node, "body"))
            }
            kind if kind.ends_with("_statement")
                || kind == "else_clause"
                || kind.starts_with("preproc_") =>
            {
                children(node).into_iter().for_each(|child| self.statement(child));
            }
            // A loop that is a macro looks like a definition.
            "function_definition" => _ = self.perhaps(|walker| walker.statements(node, "body")),
            _ => {}
        }
    }

    fn can_follow(&mut self, node: Node) -> bool {
        if node.has_error() && !self.is_skipped(node) {
            self.found.unparsed_rows.insert(node.start_position().row);
        }
        !node.has_error() && !self.is_skipped(node)
    }

    fn looping(&mut self, node: Node) {
        let start = node.child_by_field_name("initializer");
        match start {
            Some(start) if start.kind() == "declaration" => self.declaration(start, true),
            _ => start.into_iter().for_each(|start| self.value(start)),
        }
        self.conditions(node);
        self.perhaps(|walker| {
            fields(node, "update").into_iter().for_each(|update| walker.value(update));
            walker.statements(node, "body");
        });
        for name in
            start.into_iter().flat_map(|start| fields(start, "declarator")).filter_map(declared)
        {
            self.scope.assigned.remove(&self.text(name));
        }
    }

    fn case(&mut self, node: Node) {
        let label = node.child_by_field_name("value");
        if let Some(label) = label.filter(|label| self.can_follow(*label)) {
            let outer = std::mem::replace(&mut self.in_condition, true);
            self.constant_expression(label);
            self.in_condition = outer;
        }
        let body: Vec<_> =
            children(node).into_iter().filter(|child| Some(*child) != label).collect();
        let colon = node.children(&mut node.walk()).find(|child| child.kind() == ":");
        let is_in_braces = node.parent().is_some_and(|parent| parent.kind() != "switch_statement");
        if let Some(colon) = colon.filter(|_| !body.is_empty() && is_in_braces) {
            self.within(Form::Case, colon.end_byte()..colon.end_byte(), |_| {});
        }
        body.into_iter().for_each(|child| self.statement(child));
    }

    fn declaration(&mut self, node: Node, is_local: bool) {
        let declarators = fields(node, "declarator");
        let has_value = declarators.iter().any(|declarator| declarator.kind() == "init_declarator");
        if self.is_skipped(node) || has_value && !self.can_follow(node) {
            return;
        }
        let words = |kind: &'static str, words: &'static [&str]| {
            let is_one = move |child: &Node| {
                child.kind() == kind
                    && child.child(0).is_some_and(|word| words.contains(&word.kind()))
            };
            children(node).into_iter().filter(is_one)
        };
        let is_static =
            !is_local || words("storage_class_specifier", &["static", "extern"]).next().is_some();
        for &declarator in &declarators {
            let (Some(name), value) =
                (declared(declarator), declarator.child_by_field_name("value"))
            else {
                continue;
            };
            self.scope.assigned.remove(&self.text(name));
            match value {
                Some(value) if is_static && declarators.len() == 1 => {
                    let consts =
                        words("type_qualifier", &["const"]).map(|word| word.byte_range()).collect();
                    let form = Form::Static {
                        name: name.byte_range(),
                        value: value.byte_range(),
                        consts,
                        is_local,
                    };
                    self.within(form, node.byte_range(), |walker| {
                        walker.constant_expression(value)
                    });
                }
                Some(value) if is_static => {
                    self.within(Form::Bare, value.byte_range(), |walker| {
                        walker.constant_expression(value)
                    });
                }
                Some(value) => self.value(value),
                None => {}
            }
            self.scope.assigned.extend((is_static || value.is_some()).then(|| self.text(name)));
        }
    }

    fn constant_expression(&mut self, node: Node) {
        let (outer, scope) =
            (std::mem::replace(&mut self.is_constant, true), std::mem::take(&mut self.scope));
        self.expression(node);
        (self.is_constant, self.scope) = (outer, scope);
    }

    fn value(&mut self, node: Node) {
        match node.kind() {
            "initializer_list" | "argument_list" => {
                children(node).into_iter().for_each(|child| self.value(child))
            }
            "initializer_pair" => {
                fields(node, "value").into_iter().for_each(|child| self.value(child))
            }
            _ if self.can_follow(node) => {
                self.within(Form::Value, node.byte_range(), |walker| walker.expression(node))
            }
            _ => {}
        }
    }

    /// The condition of a statement or of `?:`, whose outcome counts beside those of its parts.
    fn conditions(&mut self, node: Node) {
        for condition in fields(node, "condition").into_iter().map(without_parentheses) {
            if !self.can_follow(condition) || condition.kind() == "declaration" {
            } else if is_logic(condition) && !self.is_constant {
                self.within(Form::Condition, condition.byte_range(), |walker| {
                    walker.truth(condition)
                });
            } else {
                self.truth(condition);
            }
        }
    }

    fn truth(&mut self, node: Node) {
        let (node, outer) =
            (without_parentheses(node), std::mem::replace(&mut self.in_condition, true));
        if is_logic(node) {
            self.replace_operator(node);
            children(node).into_iter().for_each(|operand| self.truth(operand));
        } else if self.is_constant {
            self.expression(node);
        } else {
            self.within(Form::Condition, node.byte_range(), |walker| match node.kind() {
                // One more or less of a flag, or of the 1 in `while (1)`, is no boundary.
                "identifier" => walker.name(node, false),
                "number_literal" => {
                    let is_zero = walker.text(node) == "0";
                    walker.replace(node, vec![(Kind::Constant, u8::from(is_zero).to_string())]);
                }
                _ => walker.expression(node),
            });
        }
        self.in_condition = outer;
    }

    fn operands(&mut self, node: Node) {
        children(node).into_iter().for_each(|child| self.expression(child));
    }

    fn expressions(&mut self, node: Node, field: &str) {
        fields(node, field).into_iter().for_each(|child| self.expression(child));
    }

    fn expression(&mut self, node: Node) {
        match node.kind() {
            "identifier" => self.name(node, true),
            "number_literal" | "char_literal" => {
                let literal = Some(&self.code[node.byte_range()]);
                self.replace(
                    node,
                    operators::of_constant(&self.text(node), literal, needs_parentheses(node)),
                );
            }
            "binary_expression" if is_logic(node) => self.truth(node),
            "binary_expression" if is_stream(node, self.code) && operator(node) == ">>" => {
                children(node).into_iter().for_each(|target| {
                    self.scope
                        .assigned
                        .extend([String::from_utf8_lossy(&self.code[target.byte_range()]).into()])
                });
                self.expressions(node, "left");
            }
            "binary_expression" if is_stream(node, self.code) => self.operands(node),
            "lambda_expression" => {
                // It may not have captured what the function around it has.
                let outer = std::mem::take(&mut self.scope);
                self.statements(node, "body");
                self.scope = outer;
            }
            "binary_expression" => {
                self.replace_operator(node);
                for operand in children(node) {
                    self.expression(operand);
                    let is_fetched =
                        ["call_expression", "subscript_expression", "field_expression"]
                            .contains(&operand.kind());
                    if is_fetched && operators::is_comparison(operator(node)) {
                        let end = operand.end_byte();
                        self.edit(
                            end..end,
                            operand.end_position(),
                            operators::off_by_one("", false),
                        );
                    }
                }
            }
            "unary_expression" => {
                self.replace_operator(node);
                self.operands(node);
            }
            "update_expression" => {
                self.replace_operator(node);
                self.target(node, "argument");
            }
            "assignment_expression" => {
                let target = self.target(node, "left");
                self.replace_operator(node);
                self.expressions(node, "right");
                self.scope.assigned.extend(target);
            }
            "pointer_expression" if operator(node) == "&" => {
                let target = self.target(node, "argument");
                self.scope.assigned.extend(target);
            }
            // In `a ?: b` the condition is also a value.
            "conditional_expression" if node.child_by_field_name("consequence").is_some() => {
                self.conditions(node);
                ["consequence", "alternative"]
                    .into_iter()
                    .for_each(|side| _ = self.perhaps(|walker| walker.expressions(node, side)));
            }
            "cast_expression" | "compound_literal_expression" | "initializer_pair" => {
                self.expressions(node, "value")
            }
            "compound_statement" => self.statement(node),
            "conditional_expression"
            | "parenthesized_expression"
            | "comma_expression"
            | "call_expression"
            | "argument_list"
            | "subscript_argument_list"
            | "subscript_expression"
            | "field_expression"
            | "pointer_expression"
            | "initializer_list" => self.operands(node),
            _ => {}
        }
    }

    /// Visits what is written to, and gives its name if it is a plain variable. That is not replaced,
    /// since it would be left without a value.
    fn target(&mut self, node: Node, field: &str) -> Option<String> {
        let target = without_parentheses(node.child_by_field_name(field)?);
        if target.kind() == "identifier" {
            return Some(self.text(target));
        }
        self.expression(target);
        None
    }

    fn name(&mut self, node: Node, is_number: bool) {
        let (name, mut changes) = (self.text(node), Vec::new());
        if let Some(variable) = self.scope.variable(&name) {
            changes.extend(
                self.scope
                    .stand_ins(&name, variable)
                    .into_iter()
                    .map(|other| (Kind::Variable, other)),
            );
            if is_number && !variable.is_flag {
                changes.extend(operators::off_by_one(&name, needs_parentheses(node)));
            }
        } else if let Some(literal) = self.constants.get(name.as_bytes()) {
            changes = operators::of_constant(&name, literal, needs_parentheses(node));
        }
        self.replace(node, changes);
    }
}

/// Whether `x + 1` in this node's place would bind otherwise than it should.
fn needs_parentheses(node: Node) -> bool {
    node.parent().is_some_and(|parent| match parent.kind() {
        "binary_expression" => !operators::is_comparison(operator(parent)),
        "subscript_expression" => parent.child_by_field_name("index") != Some(node),
        // The argument of a macro may not be in parentheses there.
        kind => ["unary_expression", "cast_expression", "pointer_expression", "argument_list"]
            .contains(&kind),
    })
}
