//! Finds the functions, declarations, conditions, blocks and reads of a C or C++ file.

use std::ops::Range;

use tree_sitter::Node;

use super::blanking::{line_marker, without_comments};
use super::syntax::{each_node, inside_parentheses, operator};
use crate::model::coverage::Place;
use crate::model::document::{Block, Condition, Document, Fragment, Outline, ReadCall, words};
use crate::model::language::Language;
use crate::sys::text::with_line_feeds;

/// The functions that take input, beside those with `nondet_` in their names.
const READERS: [&str; 11] = [
    "scanf",
    "fscanf",
    "getchar",
    "getc",
    "fgetc",
    "fgets",
    "gets",
    "getline",
    "fread",
    "read",
    "klee_make_symbolic",
];

/// The kinds of node that declare a type, a variable, a function or a macro.
const DECLARATIONS: [&str; 8] = [
    "declaration",
    "type_definition",
    "class_specifier",
    "struct_specifier",
    "union_specifier",
    "enum_specifier",
    "preproc_def",
    "preproc_function_def",
];

/// A file with its outline. The document's lines end in a line feed, however those of `text` end.
pub fn document(name: &str, text: &[u8]) -> Document {
    let text = with_line_feeds(text);
    // tree-sitter fails on a line marker inside a statement, so it gets a copy without any.
    let mut code = text.clone();
    let markers = take_line_markers(name, &mut code);
    let mut outline = Outline { markers, ..Outline::default() };
    each_node(&code, Language::of(name), |node| add_node(&mut outline, node, &code));
    Document { name: name.into(), text, outline }
}

/// Overwrites each `#line` marker with spaces. For each, returns the index of the next line and the
/// place that the marker gives to it.
fn take_line_markers(name: &str, code: &mut [u8]) -> Vec<(usize, Place)> {
    let uncommented = without_comments(code);
    let is_line_feed = |byte: &u8| *byte == b'\n';
    let lines = uncommented.split(is_line_feed).zip(code.split_mut(is_line_feed));
    let mut markers = Vec::new();
    let mut file = name.to_owned();
    for (index, (uncommented, original)) in lines.enumerate() {
        if let Some((line, new_file)) = line_marker(uncommented) {
            file = new_file.unwrap_or(file);
            markers.push((index + 1, Place { file: file.clone(), line }));
            original.fill(b' ');
        }
    }
    markers
}

fn add_node(outline: &mut Outline, node: Node, source: &[u8]) {
    // Nodes come in the order of the text, so only the latest fragment can enclose this one.
    let is_inside = |fragments: &[Fragment]| {
        fragments.last().is_some_and(|last| last.bytes.contains(&node.start_byte()))
    };
    let is_top_level = !is_inside(&outline.functions) && !is_inside(&outline.declarations);
    match node.kind() {
        "function_definition" if is_top_level => outline.functions.extend(function(node, source)),
        kind if DECLARATIONS.contains(&kind) && is_top_level && !is_inside(&outline.prototypes) => {
            add_declaration(outline, node, source);
        }
        "enumerator" if is_inside(&outline.declarations) => {
            if let Some(name) = node.child_by_field_name("name")
                && let Some(enumeration) = outline.declarations.last_mut()
            {
                enumeration.names.push(on_one_line(name, source));
            }
        }
        "call_expression" => outline.reads.extend(read_call(node, source)),
        _ => {}
    }
    outline.conditions.extend(condition(node, source));
    add_blocks(outline, node);
}

/// The indexes of the lines that a node spans.
fn lines(node: Node) -> Range<usize> {
    let end = node.end_position();
    // A directive includes its line break, and so ends at column 0 of a line that is not its own.
    node.start_position().row..end.row + usize::from(end.column > 0)
}

/// A node's text without comments and line breaks.
fn on_one_line(node: Node, source: &[u8]) -> String {
    let text = without_comments(&source[node.byte_range()]);
    String::from_utf8_lossy(&text).split('\n').map(str::trim).collect::<Vec<_>>().join(" ")
}

fn fragment(node: Node, source: &[u8], names: Vec<String>) -> Fragment {
    let uses = words(&source[node.byte_range()]).map(String::from).collect();
    Fragment { names, bytes: node.byte_range(), lines: lines(node), uses }
}

/// What a declarator declares.
struct Declared {
    name: String,
    /// True for `*f(int)`, and false for the pointer `(*f)(int)`.
    is_function: bool,
}

fn declared(mut declarator: Node, source: &[u8]) -> Option<Declared> {
    let mut is_function = false;
    while !declarator.kind().ends_with("identifier") {
        // The declarator that is closest to the name decides what the name is.
        if declarator.kind() != "parenthesized_declarator" {
            is_function = declarator.kind() == "function_declarator";
        }
        declarator = declarator.child_by_field_name("declarator").or(declarator.named_child(0))?;
    }
    Some(Declared { name: on_one_line(declarator, source), is_function })
}

/// The fragment of a function template includes its `template <...>`.
fn function(definition: Node, source: &[u8]) -> Option<Fragment> {
    let declared = declared(definition.child_by_field_name("declarator")?, source)?;
    if !declared.is_function {
        return None;
    }
    let template = definition.parent().filter(|parent| parent.kind() == "template_declaration");
    Some(fragment(template.unwrap_or(definition), source, vec![declared.name]))
}

fn add_declaration(outline: &mut Outline, node: Node, source: &[u8]) {
    let declared: Vec<_> = node
        .children_by_field_name("declarator", &mut node.walk())
        .filter_map(|declarator| declared(declarator, source))
        .collect();
    // `struct point { ... } origin;` defines a type as well as a variable.
    let defined_type = node
        .child_by_field_name("type")
        .filter(|specifier| specifier.child_by_field_name("body").is_some());
    let is_prototype = node.kind() == "declaration"
        && defined_type.is_none()
        && matches!(declared[..], [Declared { is_function: true, .. }]);

    let mut names: Vec<_> = declared.into_iter().map(|declared| declared.name).collect();
    if let Some(name) = defined_type.unwrap_or(node).child_by_field_name("name") {
        names.push(on_one_line(name, source));
    }
    let list = if is_prototype { &mut outline.prototypes } else { &mut outline.declarations };
    list.push(fragment(node, source, names));
}

/// Adds the bodies in braces that belong directly to a function, a loop, an `if` or an `else`.
fn add_blocks(outline: &mut Outline, node: Node) {
    let mut bodies = Vec::new();
    bodies.extend(node.child_by_field_name("body"));
    bodies.extend(node.child_by_field_name("consequence"));
    if node.kind() == "else_clause" {
        bodies.extend(node.named_child(0));
    }
    for body in bodies {
        if body.kind() == "compound_statement" {
            let heading = node.start_position().row..body.start_position().row + 1;
            let last_line = body.end_position().row;
            let body = heading.end..last_line;
            outline.blocks.push(Block { heading, body, closing_line: Some(last_line) });
        }
    }
}

/// The condition of a statement or of `?:`. That of an `#if` is not one.
fn condition(node: Node, source: &[u8]) -> Option<Condition> {
    if node.kind().starts_with("preproc") {
        return None;
    }
    let condition = node.child_by_field_name("condition")?;
    let parts =
        if node.kind() == "switch_statement" { Vec::new() } else { operands(condition, source) };
    let text = on_one_line(without_parentheses(condition), source);
    Some(Condition { lines: lines(condition), text, parts })
}

fn without_parentheses(mut node: Node) -> Node {
    while node.named_child_count() == 1
        && let Some(inner) = inside_parentheses(node)
    {
        node = inner;
    }
    node
}

/// The operands of a condition's `&&` and `||`, in the order that they are tested. For example,
/// `!(a || b) && !c` has `a`, `b` and `!c`.
fn operands(condition: Node, source: &[u8]) -> Vec<String> {
    let is_and_or = |node: Node| matches!(operator(node), "&&" | "||");
    let mut found = Vec::new();
    let mut pending = vec![condition];
    while let Some(node) = pending.pop() {
        let node = without_parentheses(node);
        let negated = node.child_by_field_name("argument").map(without_parentheses);
        if is_and_or(node) {
            pending.extend(node.child_by_field_name("right"));
            pending.extend(node.child_by_field_name("left"));
        } else if negated.is_some_and(is_and_or) {
            pending.extend(negated);
        } else {
            found.push(on_one_line(node, source));
        }
    }
    found
}

/// `None` unless the call takes input. A target such as `&point.x` is named `point_x`.
fn read_call(call: Node, source: &[u8]) -> Option<ReadCall> {
    let function = call.child_by_field_name("function")?;
    let name = std::str::from_utf8(&source[function.byte_range()]).ok()?;
    if !READERS.contains(&name) && !name.contains("nondet_") {
        return None;
    }
    let arguments = call.child_by_field_name("arguments")?;
    let mut cursor = call.walk();
    let after_format = arguments
        .named_children(&mut cursor)
        .skip_while(|argument| argument.kind() != "string_literal")
        .skip(1);
    let targets = after_format
        .map(|argument| words(&source[argument.byte_range()]).collect::<Vec<_>>().join("_"))
        .collect();
    Some(ReadCall { lines: lines(call), targets })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn functions_declarations_conditions_and_reads_are_found() {
        let source = "#define TOP 9\r\nenum way { UP, DOWN };\rstatic int *f(int), (*hook)(void);\nint g(void);\n\
                      int main(void) {\n  int a;\n  if (!(scanf(\"%d\", &p.a) || /* why */\n (a > TOP)) && !g())\n  {\n    return 1;\n  }\n}\n";
        let Outline { functions, declarations, prototypes, conditions, blocks, reads, .. } =
            document("a.c", source.as_bytes()).outline;
        let names = |fragments: Vec<Fragment>| {
            fragments.iter().map(|fragment| fragment.names.join(" ")).collect::<Vec<_>>()
        };
        assert_eq!(functions[0].lines, 4..12);
        assert_eq!(names(functions), ["main"]);
        assert_eq!(names(declarations), ["TOP", "way UP DOWN", "f hook"]);
        assert_eq!(names(prototypes), ["g"]);
        assert_eq!(conditions[0].parts, ["scanf(\"%d\", &p.a)", "a > TOP", "!g()"]);
        assert_eq!((&blocks[1].heading, blocks[1].closing_line), (&(6..9), Some(10)));
        assert_eq!(reads[0].targets, ["p_a"]);
    }

    #[test]
    fn line_markers_move_the_places_of_the_lines_after_them() {
        let source = "int a;\n#line 40 \"old.c\"\nint b;\n# 7\nint c;\n/*\n#line 1\n*/";
        let places: Vec<_> =
            document("a.c", source.as_bytes()).places().map(|place| place.to_string()).collect();
        assert_eq!(
            [&places[0], &places[2], &places[4], &places[7]],
            ["a.c:1", "old.c:40", "old.c:7", "old.c:10"]
        );
    }
}
