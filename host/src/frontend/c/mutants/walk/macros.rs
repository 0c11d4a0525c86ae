//! Walks the body of a macro that has parameters.
//!
//! To tree-sitter such a body is only text. So it is parsed again as the body of a function, and
//! what the walk finds there is moved to its place in the file.

use std::collections::BTreeSet;
use std::ops::Range;

use tree_sitter::{Node, Point};

use super::nodes::{children, without_parentheses};
use super::walker::{Site, Surroundings, WHOLE_FILE, Walked, Walker};
use crate::frontend::c::mutants::{Form, Region};
use crate::frontend::c::syntax;
use crate::model::language::Language;
use crate::model::mutant::Kind;

const BEFORE: &[u8] = b"void f(){";
const AFTER: &[u8] = b";}";

/// Adds the regions and the edits in the `body` of the macro `name` to those of its file. A body
/// that is no C by itself, such as one that pastes tokens or declares something, has none.
pub fn add_macro(
    file: &mut Walked,
    code: &[u8],
    (name, body): (&str, Node),
    language: Language,
    surroundings: Surroundings,
) {
    let range = body.byte_range();
    let mut text = [BEFORE, &code[range.clone()], AFTER].concat();
    for line in text.split_mut(|&byte| byte == b'\n') {
        if let Some(last) = line.iter().rposition(|byte| !byte.is_ascii_whitespace())
            && line[last] == b'\\'
        {
            line[last] = b' ';
        }
    }
    let Some(tree) = syntax::parse(&text, language).filter(|tree| !tree.root_node().has_error())
    else {
        return;
    };
    let function = tree.root_node().named_child(0);
    let Some(block) = function.and_then(|function| function.child_by_field_name("body")) else {
        return;
    };
    let no_rows = BTreeSet::new();
    let mut walker = Walker::new(&text, Surroundings { skipped_rows: &no_rows, ..surroundings });
    walker.macro_body(block);

    // The semicolon after the body is the caller's, so no region or edit may take it in.
    let end = BEFORE.len() + range.len();
    let Walked { mut regions, mut sites, .. } = walker.found;
    for region in regions.iter_mut().filter(|region| region.range.end > end) {
        region.form = if region.form == Form::Statement { Form::Value } else { Form::Bare };
        region.range.end = end;
    }
    // The 0 of `do { ... } while (0)` is no condition, but only makes the body one statement.
    let is_idiom = |site: &Site| {
        site.edit.kind == Kind::Constant
            && site.in_condition
            && text[site.edit.range.end..end].trim_ascii() == b")"
            && text[..site.edit.range.start].trim_ascii_end().ends_with(b"(")
    };
    sites.retain(|site| site.edit.range.end <= end && !is_idiom(site));
    regions[WHOLE_FILE].form = Form::Macro(name.into());
    regions[WHOLE_FILE].range.start = BEFORE.len();
    graft(file, Walked { regions, sites, ..Walked::default() }, body);
}

impl Walker<'_> {
    fn macro_body(&mut self, block: Node) {
        let statements = children(block);
        let expression = match statements[..] {
            [only] if only.kind() == "expression_statement" => only.named_child(0),
            _ => None,
        };
        match expression {
            // A schema would put parentheses around it, which could change what a use of it means.
            Some(sum) if ["binary_expression", "conditional_expression"].contains(&sum.kind()) => {}
            Some(expression) => self.value(without_parentheses(expression)),
            None if statements.iter().any(|each| each.kind() == "declaration") => {}
            None => self.statements(statements),
        }
    }
}

/// Moves what was found in a macro's body to the body's place, within the innermost region there.
fn graft(file: &mut Walked, found: Walked, body: Node) {
    let start = body.start_byte();
    let moved =
        |range: Range<usize>| start + range.start - BEFORE.len()..start + range.end - BEFORE.len();
    let mut outer = WHOLE_FILE;
    let position = loop {
        let children = &file.regions[outer].children;
        let position = children.partition_point(|&child| file.regions[child].range.end <= start);
        match children.get(position) {
            Some(&child) if file.regions[child].range.start <= start => outer = child,
            _ => break position,
        }
    };

    let first = file.regions.len();
    file.regions[outer].children.insert(position, first);
    for Region { form, range, parent, children } in found.regions {
        file.regions.push(Region {
            // Its ranges would need moving too, and a static variable in a macro is too rare for that.
            form: if matches!(form, Form::Static { .. }) { Form::Bare } else { form },
            range: moved(range),
            parent: Some(parent.map_or(outer, |parent| first + parent)),
            children: children.into_iter().map(|child| first + child).collect(),
        });
    }
    let origin = body.start_position();
    for mut site in found.sites {
        site.edit.range = moved(site.edit.range);
        site.region += first;
        site.start = match site.start {
            Point { row: 0, column } => {
                Point::new(origin.row, origin.column + column - BEFORE.len())
            }
            Point { row, column } => Point::new(origin.row + row, column),
        };
        file.sites.push(site);
    }
}
