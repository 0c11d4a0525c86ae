//! Line, branch and function coverage as an lcov tracefile, which has one record for each file.

use std::collections::BTreeMap;
use std::fmt::{self, Write};
use std::path::Path;

use anyhow::Result;

use super::checkout::by_file;
use crate::model::coverage::{Coverage, Line};
use crate::sys::text::visible;

/// The names of the files are relative to `base`.
pub fn lcov(lines: &[Line], base: &Path) -> Result<String> {
    let mut text = String::new();
    for lines in by_file(lines) {
        let path = base.join(&lines[0].place.file);
        writeln!(text, "TN:\nSF:{}", visible(path.as_os_str().as_encoded_bytes()))?;
        write_functions(&mut text, lines)?;
        write_branches(&mut text, lines)?;
        write_lines(&mut text, lines)?;
        writeln!(text, "end_of_record")?;
    }
    Ok(text)
}

/// The count of a function's first line stands for the number of its calls.
fn write_functions(text: &mut String, lines: &[Line]) -> fmt::Result {
    let mut first_lines = BTreeMap::new();
    for line in lines.iter().filter(|line| !line.function.is_empty()) {
        first_lines.entry(&line.function).or_insert(line);
    }
    for (name, line) in &first_lines {
        writeln!(text, "FN:{},{name}", line.place.line)?;
    }
    for (name, line) in &first_lines {
        writeln!(text, "FNDA:{},{name}", line.count)?;
    }
    let called = first_lines.values().filter(|line| line.count > 0).count();
    writeln!(text, "FNF:{}\nFNH:{called}", first_lines.len())
}

fn write_branches(text: &mut String, lines: &[Line]) -> fmt::Result {
    for line in lines {
        for (branch, count) in line.branches.iter().enumerate() {
            // A dash means that the branch's line never ran.
            let taken = if line.count > 0 { count.to_string() } else { "-".into() };
            writeln!(text, "BRDA:{},0,{branch},{taken}", line.place.line)?;
        }
    }
    let coverage = Coverage::of(lines);
    writeln!(text, "BRF:{}\nBRH:{}", coverage.branches, coverage.branches_taken)
}

fn write_lines(text: &mut String, lines: &[Line]) -> fmt::Result {
    for line in lines {
        writeln!(text, "DA:{},{}", line.place.line, line.count)?;
    }
    let coverage = Coverage::of(lines);
    writeln!(text, "LF:{}\nLH:{}", coverage.lines, coverage.lines_run)
}
