//! Parses C and C++ with tree-sitter, and gathers hints for the search from the source text.
//!
//! tree-sitter does not preprocess, so it may misread valid code. That must only ever cost a hint.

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
    /// The label, as a C literal, and the variable of each call of `klee_make_symbolic`.
    pub symbolic_objects: Vec<(Vec<u8>, String)>,
    /// The identifiers in the body of `main`.
    pub names_in_main: BTreeSet<String>,
    /// The constants in `features`, which lists each once, in the order of the text.
    seen_numbers: HashSet<String>,
    seen_strings: HashSet<Vec<u8>>,
}

pub fn parse(source: &[u8], language: Language) -> Option<tree_sitter::Tree> {
    let mut parser = Parser::new();
    let grammar =
        if language == Language::Cpp { tree_sitter_cpp::LANGUAGE } else { tree_sitter_c::LANGUAGE };
    parser.set_language(&grammar.into()).ok()?;
    parser.parse(source, None)
}

/// Parses a source and visits its nodes as [`each_descendant`] does.
pub fn each_node(source: &[u8], language: Language, mut visit: impl FnMut(Node)) {
    if let Some(tree) = parse(source, language) {
        each_descendant(tree.root_node(), &mut visit);
    }
}

/// Visits `root` and all nodes below it in the order of the text, each before its children. It does
/// not recurse, since generated code can nest deeply enough to overflow the stack.
pub fn each_descendant<'tree>(root: Node<'tree>, mut visit: impl FnMut(Node<'tree>)) {
    let mut cursor = root.walk();
    loop {
        visit(cursor.node());
        if cursor.goto_first_child() {
            continue;
        }
        while !cursor.goto_next_sibling() {
            if !cursor.goto_parent() {
                return;
            }
        }
    }
}

/// The expression inside a pair of parentheses, or `None` if `node` is no such pair. The grammar of
/// C++ has a kind of its own for the parentheses of an `if` or a `while`.
pub fn inside_parentheses(node: Node) -> Option<Node> {
    match node.kind() {
        "condition_clause" => node.child_by_field_name("value"),
        "parenthesized_expression" => node.named_child(0),
        _ => None,
    }
}

/// A node's operator, such as `&&`. It is empty if the node has none.
pub fn operator(node: Node<'_>) -> &str {
    node.child_by_field_name("operator").map_or("", |operator| operator.kind())
}

/// Where a piece of text that is searched for hints comes from.
#[derive(Clone, Copy, PartialEq)]
enum Origin {
    File,
    MacroBody,
}

impl Hints {
    pub fn add(&mut self, source: &[u8], language: Language) {
        self.features.language = language;
        self.features.lines += filled_lines(source).count();
        each_node(source, language, |node| self.add_node(node, source, Origin::File));
    }

    fn add_node(&mut self, node: Node, source: &[u8], origin: Origin) {
        let text = &source[node.byte_range()];
        match node.kind() {
            "if_statement" | "conditional_expression" => self.features.branches += 1,
            "case_statement" => {
                self.features.branches += 1;
                self.add_threshold(node.child_by_field_name("value"), source);
            }
            "binary_expression" if COMPARISONS.contains(&operator(node)) => {
                self.add_threshold(node.child_by_field_name("left"), source);
                self.add_threshold(node.child_by_field_name("right"), source);
            }
            "for_statement" | "while_statement" | "do_statement" | "for_range_loop" => {
                self.features.loops += 1;
            }
            "&&" | "||" => self.features.complexity += 1,
            "number_literal" | "char_literal" => {
                // We cannot see where a macro is used, so any number in one may be compared with.
                if origin == Origin::MacroBody {
                    self.add_threshold(Some(node), source);
                }
                self.add_number(text);
            }
            "string_literal" if !is_included_file(node) => self.add_string(text),
            "preproc_arg" if origin == Origin::File => self.add_macro_body(text),
            "call_expression" => self.symbolic_objects.extend(symbolic_object(node, source)),
            "function_definition" if defines_main(node, source) => {
                if let Some(body) = node.child_by_field_name("body") {
                    self.names_in_main.extend(identifiers(body, source));
                }
            }
            _ => {}
        }
    }

    /// tree-sitter leaves a macro's body as text, so this parses it as the body of a function.
    fn add_macro_body(&mut self, body: &[u8]) {
        let function = [b"void f(){", body, b"\n;}"].concat();
        each_node(&function, self.features.language, |node| {
            self.add_node(node, &function, Origin::MacroBody);
        });
    }

    /// Does nothing unless `operand` is an integer literal.
    fn add_threshold(&mut self, operand: Option<Node>, source: &[u8]) {
        if let Some(operand) = operand
            && matches!(operand.kind(), "number_literal" | "char_literal")
            && let Some(Number::Int(value)) = literal_value(&source[operand.byte_range()])
            && let Ok(threshold) = i32::try_from(value)
        {
            self.features.thresholds.insert(threshold);
        }
    }

    fn add_number(&mut self, literal: &[u8]) {
        if let Some(number) = literal_value(literal)
            && self.seen_numbers.insert(number.to_string())
        {
            self.features.numbers.push(number);
        }
    }

    fn add_string(&mut self, literal: &[u8]) {
        let string = unescape(literal);
        if !string.is_empty() && self.seen_strings.insert(string.clone()) {
            self.features.strings.push(string);
        }
    }
}

fn is_included_file(string: Node) -> bool {
    string.parent().is_some_and(|parent| parent.kind() == "preproc_include")
}

fn defines_main(definition: Node, source: &[u8]) -> bool {
    let Some(declarator) = definition.child_by_field_name("declarator") else { return false };
    identifiers(declarator, source).first().is_some_and(|name| name == "main")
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

/// The label and the variable of a call like `klee_make_symbolic(&x, sizeof x, "x")`. The object
/// must be a whole variable, since the type of `&record.field` cannot be looked up by a name.
fn symbolic_object(call: Node, source: &[u8]) -> Option<(Vec<u8>, String)> {
    let text = |node: Node| &source[node.byte_range()];
    if text(call.child_by_field_name("function")?) != b"klee_make_symbolic" {
        return None;
    }
    let arguments = call.child_by_field_name("arguments")?;
    let mut object = arguments.named_child(0)?;
    while object.kind() != "identifier" {
        object = match object.kind() {
            "cast_expression" => object.child_by_field_name("value")?,
            "pointer_expression" => object.child_by_field_name("argument")?,
            _ => return None,
        };
    }
    let label = arguments.named_child(2).filter(|label| label.kind() == "string_literal")?;
    Some((text(label).to_vec(), String::from_utf8_lossy(text(object)).into_owned()))
}

/// For each definition of the object-like macro `name`, the bytes from the end of its name to the
/// end of its body.
pub fn macro_bodies(source: &[u8], language: Language, name: &str) -> Vec<Range<usize>> {
    let mut bodies = Vec::new();
    each_node(source, language, |node| {
        if node.kind() == "preproc_def"
            && let Some(defined) = node.child_by_field_name("name")
            && &source[defined.byte_range()] == name.as_bytes()
        {
            let end = node.child_by_field_name("value").unwrap_or(defined).end_byte();
            bodies.push(defined.end_byte()..source[..end].trim_ascii_end().len());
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
