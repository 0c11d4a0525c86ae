//! Finds the parts of a C file, through tree-sitter.

use std::ops::Range;

use tree_sitter::Node;

use super::blanking::{line_marker, without_comments};
use super::syntax::{each_node, inside_parentheses};
use crate::model::coverage::Place;
use crate::model::document::{Block, Condition, Document, Fragment, Outline, ReadCall, words};
use crate::model::language::Language;
use crate::sys::text::with_line_feeds;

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

/// Its lines end in a line feed, however they ended in `text`.
pub fn document(name: &str, text: &[u8]) -> Document {
    let text = with_line_feeds(text);
    let (code, mut outline) = (without_comments(&text), Outline::default());
    let mut file = name.to_owned();
    let mut parsed = text.clone();
    let lines = code.split(|&byte| byte == b'\n').zip(parsed.split_mut(|&byte| byte == b'\n'));
    for (index, (code, parsed)) in lines.enumerate() {
        if let Some((line, named)) = line_marker(code) {
            file = named.unwrap_or(file);
            outline.markers.push((index + 1, Place { file: file.clone(), line }));
            // tree-sitter loses its way at one inside a statement.
            parsed.fill(b' ');
        }
    }
    each_node(&parsed, Language::of(name), |node| add(&mut outline, node, &parsed));
    Document { name: name.into(), text, outline }
}

fn lines(node: Node) -> Range<usize> {
    let end = node.end_position();
    // A directive includes its line break.
    node.start_position().row..end.row + usize::from(end.column > 0)
}

fn on_one_line(node: Node, source: &[u8]) -> String {
    let text = without_comments(&source[node.byte_range()]);
    String::from_utf8_lossy(&text).split('\n').map(str::trim).collect::<Vec<_>>().join(" ")
}

fn fragment(node: Node, source: &[u8], names: Vec<String>) -> Fragment {
    let uses = words(&source[node.byte_range()]).map(String::from).collect();
    Fragment { names, bytes: node.byte_range(), lines: lines(node), uses }
}

/// The name at the heart of a declarator, and whether that is a function.
fn declared(mut node: Node, source: &[u8]) -> Option<(String, bool)> {
    let mut is_function = false;
    while !node.kind().ends_with("identifier") {
        if node.kind() != "parenthesized_declarator" {
            is_function = node.kind() == "function_declarator";
        }
        node = node.child_by_field_name("declarator").or(node.named_child(0))?;
    }
    Some((on_one_line(node, source), is_function))
}

fn add(outline: &mut Outline, node: Node, source: &[u8]) {
    let field = |name| node.child_by_field_name(name);
    let is_inside = |fragments: &[Fragment]| {
        fragments.last().is_some_and(|last| last.bytes.contains(&node.start_byte()))
    };
    let is_outermost = !is_inside(&outline.functions) && !is_inside(&outline.declarations);
    match node.kind() {
        "function_definition" if is_outermost => {
            if let Some((name, true)) =
                field("declarator").and_then(|declarator| declared(declarator, source))
            {
                let template =
                    node.parent().filter(|parent| parent.kind() == "template_declaration");
                outline.functions.push(fragment(template.unwrap_or(node), source, vec![name]));
            }
        }
        "declaration"
        | "type_definition"
        | "class_specifier"
        | "struct_specifier"
        | "union_specifier"
        | "enum_specifier"
        | "preproc_def"
        | "preproc_function_def"
            if is_outermost && !is_inside(&outline.prototypes) =>
        {
            add_declaration(outline, node, source);
        }
        "enumerator" if is_inside(&outline.declarations) => {
            let name = field("name").map(|name| on_one_line(name, source));
            outline
                .declarations
                .last_mut()
                .into_iter()
                .for_each(|last| last.names.extend(name.clone()));
        }
        "call_expression" => outline.reads.extend(read_call(node, source)),
        _ => {}
    }
    let is_directive = node.kind().starts_with("preproc");
    if let Some(condition) = field("condition").filter(|_| !is_directive) {
        let parts = if node.kind() == "switch_statement" {
            Vec::new()
        } else {
            operands(condition, source)
        };
        let text = on_one_line(without_parentheses(condition), source);
        outline.conditions.push(Condition { lines: lines(condition), text, parts });
    }
    for body in ["body", "consequence"].into_iter().filter_map(field).chain(else_body(node)) {
        if body.kind() == "compound_statement" {
            let heading = node.start_position().row..body.start_position().row + 1;
            outline.blocks.push(Block { heading, last_line: body.end_position().row });
        }
    }
}

fn else_body(node: Node) -> Option<Node> {
    (node.kind() == "else_clause").then(|| node.named_child(0))?
}

fn add_declaration(outline: &mut Outline, node: Node, source: &[u8]) {
    let mut cursor = node.walk();
    let declarators = node.children_by_field_name("declarator", &mut cursor);
    let declared: Vec<_> =
        declarators.filter_map(|declarator| declared(declarator, source)).collect();
    let own_type =
        node.child_by_field_name("type").filter(|kind| kind.child_by_field_name("body").is_some());
    let tag =
        own_type.unwrap_or(node).child_by_field_name("name").map(|name| on_one_line(name, source));
    let is_prototype =
        node.kind() == "declaration" && own_type.is_none() && matches!(declared[..], [(_, true)]);
    let names = declared.into_iter().map(|(name, _)| name).chain(tag).collect();
    let list = if is_prototype { &mut outline.prototypes } else { &mut outline.declarations };
    list.push(fragment(node, source, names));
}

fn without_parentheses(mut node: Node) -> Node {
    while let Some(inner) = inside_parentheses(node).filter(|_| node.named_child_count() == 1) {
        node = inner;
    }
    node
}

fn operands(condition: Node, source: &[u8]) -> Vec<String> {
    let joins = |node: Node| {
        node.child_by_field_name("operator").is_some_and(|sign| matches!(sign.kind(), "&&" | "||"))
    };
    let (mut pending, mut found) = (vec![condition], Vec::new());
    while let Some(node) = pending.pop().map(without_parentheses) {
        let field = |name| node.child_by_field_name(name);
        match field("argument").map(without_parentheses) {
            _ if joins(node) => pending.extend(["right", "left"].into_iter().filter_map(field)),
            Some(negated) if joins(negated) => pending.push(negated),
            _ => found.push(on_one_line(node, source)),
        }
    }
    found
}

fn read_call(call: Node, source: &[u8]) -> Option<ReadCall> {
    let name =
        std::str::from_utf8(&source[call.child_by_field_name("function")?.byte_range()]).ok()?;
    if !READERS.contains(&name) && !name.contains("nondet_") {
        return None;
    }
    let (arguments, mut cursor) = (call.child_by_field_name("arguments")?, call.walk());
    let after_format = arguments
        .named_children(&mut cursor)
        .skip_while(|argument| argument.kind() != "string_literal")
        .skip(1);
    let target =
        |argument: Node| words(&source[argument.byte_range()]).collect::<Vec<_>>().join("_");
    Some(ReadCall { lines: lines(call), targets: after_format.map(target).collect() })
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
        assert_eq!((&blocks[1].heading, blocks[1].last_line), (&(6..9), 10));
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
