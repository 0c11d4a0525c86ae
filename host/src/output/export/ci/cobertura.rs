//! Line and branch coverage as Cobertura XML. Each source file is a class of one nameless package.

use std::path::Path;

use anyhow::Result;

use super::checkout::by_file;
use crate::model::coverage::{Coverage, Line};
use crate::output::xml::{Attribute, XmlWriter};
use crate::sys::text::visible_lines;

/// The names of the files are relative to `base`.
pub fn cobertura(lines: &[Line], base: &Path) -> Result<String> {
    let coverage = Coverage::of(lines);
    let mut summary = rates(coverage);
    summary.extend([
        ("lines-covered", coverage.lines_run.to_string()),
        ("lines-valid", coverage.lines.to_string()),
        ("branches-covered", coverage.branches_taken.to_string()),
        ("branches-valid", coverage.branches.to_string()),
        ("version", "covhound".into()),
        ("timestamp", "0".into()),
    ]);
    let mut package = vec![("name", String::new())];
    package.extend(rates(coverage));
    let base = visible_lines(base.as_os_str().as_encoded_bytes());

    let mut xml = XmlWriter::new(None)?;
    xml.new_line(0)?.open("coverage", &summary)?;
    xml.new_line(1)?.open("sources", &[])?;
    xml.open("source", &[])?.text(&base)?.close("source")?.close("sources")?;
    xml.new_line(1)?.open("packages", &[])?.open("package", &package)?.open("classes", &[])?;
    for lines in by_file(lines) {
        write_class(&mut xml, lines)?;
    }
    xml.new_line(1)?.close("classes")?.close("package")?.close("packages")?;
    xml.new_line(0)?.close("coverage")?;
    xml.finish()
}

fn write_class(xml: &mut XmlWriter, lines: &[Line]) -> Result<()> {
    let file = visible_lines(&lines[0].place.file);
    let mut class = vec![("name", file.clone()), ("filename", file)];
    class.extend(rates(Coverage::of(lines)));

    xml.new_line(2)?.open("class", &class)?.empty("methods", &[])?.open("lines", &[])?;
    for line in lines {
        xml.new_line(3)?.empty("line", &line_attributes(line))?;
    }
    xml.new_line(2)?.close("lines")?.close("class")?;
    Ok(())
}

fn rates(coverage: Coverage) -> Vec<Attribute> {
    vec![
        ("line-rate", format!("{:.4}", coverage.line_share())),
        ("branch-rate", format!("{:.4}", coverage.branch_share())),
        ("complexity", "0".into()),
    ]
}

fn line_attributes(line: &Line) -> Vec<Attribute> {
    let Coverage { branches_taken, branches, .. } = Coverage::of([line]);
    let mut attributes = vec![
        ("number", line.place.line.to_string()),
        ("hits", line.count.to_string()),
        ("branch", (branches > 0).to_string()),
    ];
    if let Some(percent) = (100 * branches_taken).checked_div(branches) {
        let share = format!("{percent}% ({branches_taken}/{branches})");
        attributes.push(("condition-coverage", share));
    }
    attributes
}
