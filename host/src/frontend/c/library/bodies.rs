//! What the bodies of a unit's functions show about their parameters, globals and registers.
//! It reads the preprocessor's output, so a macro hides nothing. A parse error costs only a hint.

use std::collections::{BTreeMap, BTreeSet};

use tree_sitter::Node;

use super::types::Declared;
use crate::frontend::c::blanking::line_marker;
use crate::frontend::c::syntax::{each_descendant, parse};
use crate::model::document::words;
use crate::model::interface::{Function, Unit};
use crate::model::language::Language;
use crate::model::literal::literal_value;

/// Below this, an integer that is cast to a pointer is a marker and no address.
const LOWEST_ADDRESS: i128 = 0x1_0000;
/// Starts each line after the source that shows how a macro expands.
pub const MACRO_MARK: &str = "covhound_expands";
const ALLOCATORS: [&str; 4] = ["malloc", "calloc", "realloc", "strdup"];

#[derive(Default)]
struct Body {
    function: Function,
    /// The functions that it names.
    callees: BTreeSet<String>,
    /// Each callee, with a position there and the name that is passed in it.
    passes: Vec<(String, usize, String)>,
}

pub struct Study {
    /// With every function that has a body.
    pub unit: Unit,
    pub callees: BTreeMap<String, BTreeSet<String>>,
    /// Those that the user's own files define or undefine.
    pub macros: BTreeSet<String>,
}

/// The user's own code, the macros' names by what they expand to, and all macros that the code sets.
fn split(preprocessed: &[u8]) -> (Vec<u8>, BTreeMap<String, String>, BTreeSet<String>) {
    let mut own_macros = BTreeSet::new();
    let (mut code, mut own_files, mut is_own) = (Vec::new(), BTreeSet::new(), true);
    for line in preprocessed.split(|&byte| byte == b'\n') {
        if let Some((_, file)) = line_marker(line) {
            // A system header's macro is marked as such in the middle of the user's file.
            let is_system =
                line.rsplit(|&byte| byte == b'"').next().is_some_and(|flags| flags.contains(&b'3'));
            own_files.extend((!is_system).then(|| file.clone()));
            is_own = own_files.contains(&file);
        } else if is_own
            && let Some(rest) = line.strip_prefix(b"#define ").or(line.strip_prefix(b"#undef "))
        {
            own_macros.extend(words(rest).next().map(String::from));
        } else if is_own && !line.starts_with(b"#") {
            code.extend(line.iter().chain(b"\n"));
        }
    }
    let code = String::from_utf8_lossy(&code);
    let mut parts = code.split(MACRO_MARK);
    let code = parts.next().unwrap_or_default().into();
    let named = |part: &str| {
        let (name, expansion) = part.trim().strip_prefix('"')?.split_once('"')?;
        Some((squeezed(expansion), name.to_owned()))
    };
    (code, parts.filter_map(named).collect(), own_macros)
}

/// Without the spaces and parentheses in which two spellings of one register differ.
fn squeezed(text: &str) -> String {
    text.chars().filter(|letter| !letter.is_whitespace() && !"()".contains(*letter)).collect()
}

/// The outermost node that only wraps this one in parentheses, or also in casts.
fn wrapped(mut node: Node, through_casts: bool) -> Node {
    while let Some(parent) = node.parent()
        && (parent.kind() == "parenthesized_expression"
            || through_casts && parent.kind() == "cast_expression")
    {
        node = parent;
    }
    node
}

fn inner(node: Node) -> Node {
    node.named_child(0).filter(|_| node.kind() == "parenthesized_expression").map_or(node, inner)
}

fn operator(node: Node<'_>) -> &str {
    node.child_by_field_name("operator").map_or("", |operator| operator.kind())
}

fn is_field(node: Node, name: &str) -> bool {
    node.parent().and_then(|parent| parent.child_by_field_name(name)) == Some(node)
}

/// Whether it is assigned to, whole or in part. And whether its old value matters.
fn access(node: Node) -> (bool, bool) {
    let mut node = wrapped(node, false);
    while let Some(parent) = node.parent()
        && is_field(node, "argument")
        && (parent.kind() == "subscript_expression" || operator(parent) == ".")
    {
        node = wrapped(parent, false);
    }
    match node.parent() {
        Some(parent) if parent.kind() == "assignment_expression" && is_field(node, "left") => {
            (true, operator(parent) != "=")
        }
        Some(parent)
            if parent.kind() == "update_expression"
                || parent.kind() == "pointer_expression" && operator(parent) == "&" =>
        {
            (true, true)
        }
        _ => (false, true),
    }
}

/// Whether it follows a pointer to get a value, and not only to name the address of a member.
fn reads_memory(node: Node) -> bool {
    let is_step =
        |node: Node| node.kind() == "subscript_expression" || node.kind() == "field_expression";
    let mut whole = wrapped(node, false);
    while let Some(parent) = whole.parent().filter(|&parent| is_step(parent)) {
        whole = wrapped(parent, false);
    }
    let is_unary = |node: Node, sign| node.kind() == "pointer_expression" && operator(node) == sign;
    let follows_pointer = is_step(node) || is_unary(node, "*");
    follows_pointer && !whole.parent().is_some_and(|parent| is_unary(parent, "&"))
}

fn loads_value(expression: Node) -> bool {
    let mut loads = false;
    each_descendant(expression, |part| loads |= reads_memory(part));
    loads
}

struct Reader<'a> {
    code: &'a [u8],
    macros: BTreeMap<String, String>,
    declared: &'a Declared,
    unit: Unit,
}

impl Reader<'_> {
    fn text(&self, node: Node) -> String {
        String::from_utf8_lossy(&self.code[node.byte_range()])
            .split_whitespace()
            .collect::<Vec<_>>()
            .join(" ")
    }

    fn tests_for_null(&self, node: Node) -> bool {
        let Some(parent) = node.parent() else { return false };
        let is_null =
            |side: Node| side != node && ["0", "void*0"].contains(&&*squeezed(&self.text(side)));
        let is_test = is_field(node, "condition")
            || matches!(operator(parent), "!" | "&&" | "||")
            || matches!(operator(parent), "==" | "!=")
                && parent.named_children(&mut parent.walk()).any(is_null);
        // An assertion says the opposite.
        let mut around = std::iter::successors(Some(node), Node::parent)
            .filter(|outer| outer.kind().ends_with("_statement"));
        is_test
            && !around.next().is_some_and(|statement| {
                let asserts = |node: Node| {
                    words(&self.code[node.byte_range()]).any(|word| word.contains("assert"))
                };
                asserts(
                    statement
                        .child_by_field_name("alternative")
                        .or(statement.child_by_field_name("condition"))
                        .unwrap_or(statement),
                )
            })
    }

    /// Whether this is a cast to a number that is masked or divided, or one to a type that is meant for addresses.
    fn takes_low_bits(&self, outer: Node) -> bool {
        let cast = inner(outer);
        let kind = cast.child_by_field_name("type").map(|kind| self.text(kind));
        let Some(kind) = kind.filter(|kind| !kind.ends_with('*')) else { return false };
        let is_masked =
            outer.parent().is_some_and(|parent| matches!(operator(parent), "&" | "%" | "|"));
        is_masked || kind.contains("intptr_t")
    }

    fn name(&mut self, node: Node, body: &mut Body) {
        let (name, outer) = (self.text(node), wrapped(node, true));
        let parameters = self
            .declared
            .function(&body.function.name)
            .map_or(&[][..], |own| &own.signature.parameters);
        if parameters.iter().any(|parameter| parameter.name == name) {
            let Some(parent) = outer.parent() else { return };
            let is_indexed = parent.kind() == "subscript_expression" && is_field(outer, "argument")
                || matches!(operator(parent), "+" | "++" | "+=") && !is_field(outer, "right");
            body.function.indexed.extend(is_indexed.then(|| name.clone()));
            let is_pointer = parameters.iter().any(|parameter| {
                parameter.name == name && self.declared.target(parameter.of).is_some()
            });
            body.function.inspects_addresses |= is_pointer && self.takes_low_bits(outer);
            body.function.nullable.extend(self.tests_for_null(outer).then(|| name.clone()));
            if let Some(callee) =
                parent.parent().and_then(|call| call.child_by_field_name("function"))
            {
                let position = parent
                    .named_children(&mut parent.walk())
                    .position(|argument| argument == outer);
                body.passes.extend(position.map(|position| (self.text(callee), position, name)));
            }
        } else if let Some(global) = self.declared.global(&name) {
            body.function.has_state |= !self.declared.is_const(global.of);
            let (writes, reads) = access(node);
            self.unit.written.extend(writes.then(|| name.clone()));
            body.function.reads.extend(reads.then_some(name));
        } else if let Some(callee) = self.declared.function(&name) {
            body.function.has_state |= !callee.is_defined_here;
            body.callees.insert(name);
        }
    }

    /// The register that a cast of a number to a pointer leads to, and whether it is read.
    fn register(&self, cast: Node) -> Option<(String, bool)> {
        let (kind, value) =
            (self.text(cast.child_by_field_name("type")?), cast.child_by_field_name("value")?);
        let (mut address, mut is_constant) = (None, true);
        each_descendant(value, |part| {
            let number = literal_value(&self.code[part.byte_range()])
                .filter(|_| part.kind() == "number_literal");
            address = address
                .or(number.map(|number| number.int()).filter(|&number| number >= LOWEST_ADDRESS));
            is_constant &= part.kind() != "identifier";
        });
        // What a register holds may be a pointer, but where that leads is not known before the run.
        let address = address.filter(|_| kind.ends_with('*') && !loads_value(value))?;
        if !is_constant || words(kind.as_bytes()).any(|word| word == "void") {
            return Some((format!("(*(volatile unsigned (*)[16]){address:#x})"), true))
                .filter(|_| kind.contains("volatile"));
        }
        let named = |node: Node| self.macros.get(&squeezed(&self.text(node))).cloned();
        let (outer, pointer) =
            (wrapped(cast, false), named(cast).unwrap_or_else(|| format!("({})", self.text(cast))));
        let Some(parent) = outer.parent().filter(|parent| {
            is_field(outer, "argument") && matches!(operator(*parent), "*" | "->")
        }) else {
            return Some((format!("(*{pointer})"), true));
        };
        let plain = parent
            .child_by_field_name("field")
            .map_or(format!("(*{pointer})"), |field| format!("{pointer}->{}", self.text(field)));
        Some((named(parent).unwrap_or(plain), access(parent).1))
    }

    /// Whether a cast makes a pointer of what a register holds.
    fn follows_register(&self, cast: Node) -> bool {
        let to_pointer =
            cast.child_by_field_name("type").is_some_and(|kind| self.text(kind).ends_with('*'));
        let Some(value) = cast.child_by_field_name("value").filter(|_| to_pointer) else {
            return false;
        };
        let mut names_register = false;
        each_descendant(value, |part| {
            names_register |= part.kind() == "cast_expression" && self.register(part).is_some();
        });
        names_register && loads_value(value)
    }

    fn is_endless_loop(&self, node: Node) -> bool {
        let condition =
            node.child_by_field_name("condition").map(|condition| self.text(inner(condition)));
        let leaves =
            || words(&self.code[node.byte_range()]).any(|word| word == "return" || word == "goto");
        let mut breaks = false;
        let is_always = condition.is_none_or(|condition| condition == "1") && !leaves();
        each_descendant(node, |part| {
            let mut around = std::iter::successors(part.parent(), Node::parent)
                .filter(|_| is_always && part.kind() == "break_statement");
            let is_left = |outer: &Node| {
                ["switch", "while", "for", "do"].iter().any(|word| outer.kind().starts_with(word))
            };
            breaks |=
                is_always && part.kind() == "break_statement" && around.find(is_left) == Some(node);
        });
        is_always && !breaks
    }

    fn body(&mut self, name: String, head: Option<Node>, block: Node) -> Body {
        let mut body =
            Body { function: Function { name, ..Function::default() }, ..Body::default() };
        head.into_iter().for_each(|head| {
            each_descendant(head, |node| {
                let part = |name| node.child_by_field_name(name).map(|part| self.text(inner(part)));
                if let Some(name) = part("declarator").filter(|_| node.kind() == "array_declarator")
                {
                    body.function.indexed.insert(name.clone());
                    body.function.sizes.extend(part("size").map(|size| (name, size)));
                }
            });
        });
        each_descendant(block, |node| match node.kind() {
            "identifier" => self.name(node, &mut body),
            "cast_expression" => {
                body.function.follows_register |= self.follows_register(node);
                if let Some((register, is_read)) = self.register(node) {
                    body.function.reads.extend(is_read.then(|| register.clone()));
                    self.unit.registers.insert(register);
                    body.function.has_state = true;
                }
            }
            "static" => body.function.has_state = true,
            "while_statement" | "for_statement" | "do_statement" => {
                body.function.is_endless |= self.is_endless_loop(node)
            }
            "return_statement" => {
                let sign = node.named_child(0).map_or("", |value| operator(inner(value)));
                body.function.returns_comparison |=
                    ["==", "!=", "<", "<=", ">", ">=", "!"].contains(&sign);
            }
            _ => {}
        });
        body
    }

    fn bodies(&mut self, root: Node) -> BTreeMap<String, Body> {
        let (mut bodies, mut start, mut anywhere) = (BTreeMap::new(), 0, BTreeSet::new());
        for node in root.named_children(&mut root.walk()) {
            // The parser takes the body of some K&R functions for a block on its own.
            let block =
                node.child_by_field_name("body").filter(|_| node.kind() == "function_definition");
            let Some(block) =
                block.or(Some(node).filter(|node| node.kind() == "compound_statement"))
            else {
                each_descendant(node, |part| {
                    anywhere.extend(
                        Some(part)
                            .filter(|part| part.kind() == "cast_expression")
                            .and_then(|cast| self.register(cast)),
                    )
                });
                continue;
            };
            let head = &self.code
                [if block == node { start } else { node.start_byte() }..block.start_byte()];
            let mut functions = words(head).filter(|word| self.declared.function(word).is_some());
            if let Some(name) = if block == node { functions.last() } else { functions.next() } {
                bodies.insert(
                    name.to_owned(),
                    self.body(name.into(), node.child_by_field_name("declarator"), block),
                );
            }
            start = node.end_byte();
        }
        // Any function may read a register whose address a global holds.
        for (register, _) in anywhere {
            bodies
                .values_mut()
                .for_each(|body: &mut Body| _ = body.function.reads.insert(register.clone()));
            self.unit.registers.insert(register);
        }
        bodies
    }
}

/// Gives each function what its callees show, until nothing changes.
fn spread(bodies: &mut BTreeMap<String, Body>, declared: &Declared) {
    let names: Vec<_> = bodies.keys().cloned().collect();
    let mut has_changed = true;
    while std::mem::take(&mut has_changed) {
        for name in &names {
            let (body, mut function) = (&bodies[name], bodies[name].function.clone());
            for callee in body.callees.iter().filter_map(|callee| bodies.get(callee)) {
                function.reads.extend(callee.function.reads.iter().cloned());
                function.is_endless |= callee.function.is_endless;
                function.follows_register |= callee.function.follows_register;
                function.has_state |= callee.function.has_state;
            }
            for (callee, position, own) in &body.passes {
                let parameter = declared
                    .function(callee)
                    .and_then(|callee| callee.signature.parameters.get(*position));
                let Some((callee, parameter)) = bodies.get(callee).zip(parameter) else { continue };
                function.inspects_addresses |=
                    callee.function.inspects_addresses && declared.target(parameter.of).is_some();
                function.nullable.extend(
                    callee.function.nullable.contains(&parameter.name).then(|| own.clone()),
                );
                function
                    .indexed
                    .extend(callee.function.indexed.contains(&parameter.name).then(|| own.clone()));
            }
            has_changed |= function != body.function;
            bodies.entry(name.clone()).and_modify(|body| body.function = function);
        }
    }
}

pub fn study(preprocessed: &[u8], declared: &Declared) -> Study {
    let (code, macros, own_macros) = split(preprocessed);
    let mut reader = Reader { code: &code, macros, declared, unit: Unit::default() };
    let mut bodies =
        parse(&code, Language::C).map_or(BTreeMap::new(), |tree| reader.bodies(tree.root_node()));
    spread(&mut bodies, declared);

    let own = declared.functions.iter().filter(|function| function.is_defined_here).map(|own| {
        let mut function =
            bodies.get(&own.name).map_or(Function::default(), |body| body.function.clone());
        let is_pointer = |name: &String| {
            own.signature
                .parameters
                .iter()
                .any(|each| each.name == *name && declared.target(each.of).is_some())
        };
        function.nullable.retain(is_pointer);
        function.indexed.retain(is_pointer);
        function.reads.retain(|name| {
            declared.global(name).is_none_or(|global| !declared.is_const(global.of))
        });
        let has_caller =
            bodies.iter().any(|(name, body)| *name != own.name && body.callees.contains(&own.name));
        Function { name: own.name.clone(), is_internal: own.is_static && has_caller, ..function }
    });
    let allocates = words(&code).any(|word| ALLOCATORS.contains(&word));
    let unit = Unit { functions: own.collect(), allocates, ..reader.unit };
    Study {
        unit,
        macros: own_macros,
        callees: bodies.into_iter().map(|(name, body)| (name, body.callees)).collect(),
    }
}
