//! Asks the preprocessor which lines of the sources and the headers are in force.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use anyhow::Result;

use crate::frontend::c::blanking::line_marker;
use crate::frontend::c::compiler::Compiler;
use crate::sys::tool::run_tool;

/// The lines of one file, counted from 0, that are left once the directives have been obeyed.
#[derive(Default)]
pub struct ActiveRows {
    pub code: BTreeSet<usize>,
    /// The first line of each `#define`.
    pub definitions: BTreeSet<usize>,
}

pub struct Preprocessed {
    pub source: ActiveRows,
    /// By their canonical paths.
    pub headers: BTreeMap<PathBuf, ActiveRows>,
}

/// `code` is the text of the source with index `unit`. It is `None` if gcc cannot tell.
pub fn preprocess(compiler: &Compiler, unit: usize, code: &[u8]) -> Result<Option<Preprocessed>> {
    let mut compilation = compiler.command_for_text(unit, code, &[])?;
    let finished = run_tool(compilation.command.args(["-E", "-fdirectives-only"]))?;
    if !finished.succeeded() {
        return Ok(None);
    }
    let mut source = ActiveRows::default();
    let mut headers = BTreeMap::<_, ActiveRows>::new();
    let mut rows = &mut source;
    let mut include_depth = 0;
    let mut line_number = 0usize;
    for line in finished.stdout.split(|&byte| byte == b'\n') {
        if let Some((next_number, file)) = line_marker(line) {
            // After the file name, the flag 1 enters an included file and the flag 2 leaves one.
            let flags = line.rsplit(|&byte| byte == b'"').next().unwrap_or_default();
            include_depth += i32::from(flags.contains(&b'1')) - i32::from(flags.contains(&b'2'));
            line_number = next_number as usize;
            let file = file.unwrap_or_default();
            // gcc lists its own macros and those of the command line under names such as <built-in>.
            let is_source = include_depth == 0 && !file.starts_with('<');
            rows = if is_source { &mut source } else { headers.entry(file).or_default() };
            continue;
        }
        let row = line_number.wrapping_sub(1);
        match line.trim_ascii() {
            [] => {}
            directive if directive.starts_with(b"#define") => {
                rows.definitions.insert(row);
            }
            [b'#', ..] => {}
            _ => {
                rows.code.insert(row);
            }
        }
        line_number += 1;
    }
    let canonical = |(file, rows)| Some((compiler.base.join(file).canonicalize().ok()?, rows));
    Ok(Some(Preprocessed { source, headers: headers.into_iter().filter_map(canonical).collect() }))
}
