//! Hints from the source text, through tree-sitter. A parse error costs a hint, never the run.

use std::collections::{BTreeSet, HashSet};
use std::ops::Range;

use tree_sitter::{Node, Parser};

use crate::model::document::filled_lines;
use crate::model::features::SourceFeatures;
use crate::model::language::Language;
use crate::model::literal::{literal_value, unescape};
use crate::model::value::Number;

const COMPARISONS: [&str; 6] = ["==", "!=", "<", "<=", ">", ">="];

#[derive(Default)]
pub struct Hints {
    pub features: SourceFeatures,
    /// For each call of `klee_make_symbolic`, its label as a C literal and the variable that it fills.
    pub symbolic_objects: Vec<(Vec<u8>, String)>,
    /// The identifiers in the body of `main`.
    pub names_in_main: BTreeSet<String>,
    seen: HashSet<Vec<u8>>,
}

pub fn parse(source: &[u8], language: Language) -> Option<tree_sitter::Tree> {
    let mut parser = Parser::new();
    let grammar =
        if language == Language::Cpp { tree_sitter_cpp::LANGUAGE } else { tree_sitter_c::LANGUAGE };
    parser.set_language(&grammar.into()).ok()?;
    parser.parse(source, None)
}

pub fn each_node(source: &[u8], language: Language, mut visit: impl FnMut(Node)) {
    if let Some(tree) = parse(source, language) {
        each_descendant(tree.root_node(), &mut visit);
    }
}

/// What stands in the parentheses of a C++ condition, or in any others.
pub fn inside_parentheses(node: Node) -> Option<Node> {
    match node.kind() {
        "condition_clause" => node.child_by_field_name("value"),
        "parenthesized_expression" => node.named_child(0),
        _ => None,
    }
}

/// Not recursive: generated code nests deeper than a stack goes.
pub fn each_descendant<'tree>(root: Node<'tree>, mut visit: impl FnMut(Node<'tree>)) {
    let mut cursor = root.walk();
    loop {
        visit(cursor.node());
        if !cursor.goto_first_child() {
            while !cursor.goto_next_sibling() {
                if !cursor.goto_parent() {
                    return;
                }
            }
        }
    }
}

fn identifiers(root: Node, source: &[u8]) -> Vec<String> {
    let mut names = Vec::new();
    each_descendant(root, |node| {
        if matches!(node.kind(), "identifier" | "type_identifier") {
            names.push(String::from_utf8_lossy(&source[node.byte_range()]).into_owned());
        }
    });
    names
}

impl Hints {
    pub fn add(&mut self, source: &[u8], language: Language) {
        self.features.language = language;
        self.features.lines += filled_lines(source).count();
        self.add_tree(source, true);
    }

    fn add_tree(&mut self, source: &[u8], whole_file: bool) {
        each_node(source, self.features.language, |node| {
            let text = &source[node.byte_range()];
            let field = |name| node.child_by_field_name(name);
            let features = &mut self.features;
            match node.kind() {
                "if_statement" | "conditional_expression" => features.branches += 1,
                "case_statement" => {
                    features.branches += 1;
                    features
                        .thresholds
                        .extend(field("value").and_then(|value| integer(value, source)));
                }
                "binary_expression"
                    if field("operator").is_some_and(|sign| COMPARISONS.contains(&sign.kind())) =>
                {
                    let sides = ["left", "right"].into_iter().filter_map(field);
                    features.thresholds.extend(sides.filter_map(|side| integer(side, source)));
                }
                "for_statement" | "while_statement" | "do_statement" | "for_range_loop" => {
                    features.loops += 1
                }
                "&&" | "||" => features.complexity += 1,
                "number_literal" | "char_literal" => {
                    features.thresholds.extend(integer(node, source).filter(|_| !whole_file));
                    self.add_number(literal_value(text));
                }
                "string_literal"
                    if node.parent().is_none_or(|up| up.kind() != "preproc_include") =>
                {
                    let string = unescape(text);
                    if !string.is_empty() && self.seen.insert([b"\"", &string[..]].concat()) {
                        self.features.strings.push(string);
                    }
                }
                // tree-sitter leaves a macro's body as text.
                "preproc_arg" if whole_file => {
                    self.add_tree(&[b"void f(){", text, b"\n;}"].concat(), false)
                }
                "call_expression"
                    if field("function")
                        .is_some_and(|f| &source[f.byte_range()] == b"klee_make_symbolic") =>
                {
                    self.symbolic_objects
                        .extend(field("arguments").and_then(|list| symbolic_object(list, source)));
                }
                "function_definition"
                    if field("declarator").is_some_and(|d| {
                        identifiers(d, source).first().is_some_and(|name| name == "main")
                    }) =>
                {
                    self.names_in_main.extend(
                        field("body").into_iter().flat_map(|body| identifiers(body, source)),
                    );
                }
                _ => {}
            }
        });
    }

    fn add_number(&mut self, number: Option<Number>) {
        self.features
            .numbers
            .extend(number.filter(|number| self.seen.insert(number.to_string().into_bytes())));
    }
}

fn integer(node: Node, source: &[u8]) -> Option<i32> {
    let is_literal = matches!(node.kind(), "number_literal" | "char_literal");
    match is_literal.then(|| literal_value(&source[node.byte_range()]))?? {
        Number::Int(int) => int.try_into().ok(),
        Number::Real(_) => None,
    }
}

/// Only a plain variable or its address: the type of `&record.field` is not that of `record`.
fn symbolic_object(arguments: Node, source: &[u8]) -> Option<(Vec<u8>, String)> {
    let (mut object, label) = (arguments.named_child(0)?, arguments.named_child(2)?);
    while let Some(inner) =
        object.child_by_field_name("value").or(object.child_by_field_name("argument"))
    {
        object = Some(inner)
            .filter(|_| matches!(object.kind(), "cast_expression" | "pointer_expression"))?;
    }
    let text = |node: Node| &source[node.byte_range()];
    (object.kind() == "identifier" && label.kind() == "string_literal")
        .then(|| (text(label).to_vec(), String::from_utf8_lossy(text(object)).into_owned()))
}

/// Where the source defines an object-like macro: from after its name to the end of its body.
pub fn macro_bodies(source: &[u8], language: Language, name: &str) -> Vec<Range<usize>> {
    let mut bodies = Vec::new();
    each_node(source, language, |node| {
        let named = node.child_by_field_name("name").filter(|_| node.kind() == "preproc_def");
        if let Some(named) = named.filter(|named| &source[named.byte_range()] == name.as_bytes()) {
            let end = node.child_by_field_name("value").unwrap_or(named).end_byte();
            bodies.push(named.end_byte()..source[..end].trim_ascii_end().len());
        }
    });
    bodies
}

#[cfg(test)]
mod tests {
    use super::*;

    fn hints(source: &str) -> Hints {
        let mut hints = Hints::default();
        hints.add(source.as_bytes(), Language::C);
        hints
    }

    #[test]
    fn constants_come_from_code_and_macros_and_not_from_comments() {
        let source = "#include \"x.h\"\n#define TOP (0x10u + 'a')\n/* 99 \"no\" */\n\
                      int f(int x) { return x == -5 || x == 010 || x > 2.5f || x == 16 || g(\"a\\tb\\x41\\101\"); }";
        let features = hints(source).features;
        let numbers: Vec<_> = features.numbers.iter().map(Number::to_string).collect();
        assert_eq!(numbers, ["16", "97", "-5", "8", "2.5"]);
        assert_eq!(features.strings, [b"a\tbAA"]);
    }

    #[test]
    fn thresholds_are_what_is_compared_with_and_not_what_is_computed_with() {
        let source = "#define TOP 50\nint f(int x) { switch (x * 9) { case 'a': return -3 < x + 7; } return x != 4; }";
        assert_eq!(Vec::from_iter(hints(source).features.thresholds), [-3, 4, 50, 97]);
    }

    #[test]
    fn decisions_and_loops_are_counted() {
        let source = "int f(int x) {\n\n for (;;) if (x && x) while (x) x = x ? 1 : 2;\n}";
        let SourceFeatures { lines, branches, loops, complexity, .. } = hints(source).features;
        assert_eq!((lines, branches, loops, complexity), (3, 2, 2, 1));
    }

    #[test]
    fn a_symbolic_object_is_known_only_when_it_is_a_whole_variable() {
        let source = r#"void f() { klee_make_symbolic((void *)&a, 4, "x"); klee_make_symbolic(&b.c, 4, "y"); }"#;
        assert_eq!(hints(source).symbolic_objects, [(b"\"x\"".to_vec(), "a".to_string())]);
    }
}
