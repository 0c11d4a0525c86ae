//! Gathers from a build what the exported tests need to compile with it.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::Result;

use super::build::CBuild;
use super::library::{NEUTRAL_PRELUDE, TRACKED};
use super::runtime;
use super::sources::Source;
use super::symbols::Symbols;
use crate::frontend::scaffolding::{LibraryScaffolding, Scaffolding};
use crate::model::document::words;
use crate::sys::tool::run_tool;

pub fn scaffolding(build: &CBuild) -> Scaffolding<'_> {
    let symbols = &build.inspection.symbols;
    let library = build.library.as_ref().map(|library| LibraryScaffolding {
        api: &library.api,
        headers: &library.headers,
        header_flags: &library.header_flags,
        shadowing_libc: &library.shadowing_libc,
        defined: &symbols.defined,
        neutral_prelude: library
            .parts
            .iter()
            .flat_map(|part| part.preludes.iter().copied())
            .find(|prelude| prelude.name == NEUTRAL_PRELUDE),
        doubles: doubles(),
        parts: &library.parts,
        source_count: library.interface.units.len(),
        stub_declarations: runtime::text("library/doubles/stubs.h"),
        replaced_functions: &TRACKED,
        clock: virtual_clock(symbols),
        asks_for_terminal: symbols.needed.contains("isatty"),
        has_constructors: symbols.sections.iter().any(|name| name.starts_with(".init_array")),
    });
    Scaffolding {
        sources: build.compiler.sources.iter().map(Source::file).collect(),
        library,
        data_model: build.compiler.data_model,
        uses_time_zone: symbols.uses_time_zone(),
        try_compile: Box::new(|file, flags| try_compile(build, file, flags)),
    }
}

/// The code that the driver has for stubs, the heap and streams, without what only the search needs.
fn doubles() -> String {
    let mut text = String::new();
    for name in ["blocks.c", "outputs.c", "storage.c", "streams.c", "stubs.c"] {
        let mut is_drivers = false;
        for line in runtime::text(&format!("library/doubles/{name}")).split_inclusive('\n') {
            is_drivers |= line.starts_with("#ifdef COVHOUND_DRIVER");
            if !is_drivers {
                text += line;
            }
            is_drivers &= !line.starts_with("#endif");
        }
        text.push('\n');
    }
    text.trim_end().into()
}

/// The runtime's clock under libc's own names, or `None` if the sources call none of its functions.
/// Exported tests have no objcopy step, so `hook_time` must be called `time` there.
fn virtual_clock(symbols: &Symbols) -> Option<String> {
    let header = runtime::text("clock.h");
    let functions: BTreeSet<_> = words(header.as_bytes())
        .filter_map(|word| word.strip_prefix("hook_"))
        .filter(|name| !symbols.defined.contains(*name))
        .collect();
    if !functions.iter().any(|name| symbols.needed.contains(*name)) {
        return None;
    }
    let mut text = header.trim_end().to_owned();
    for name in functions {
        text = text.replace(&format!("hook_{name}("), &format!("{name}("));
    }
    Some(text)
}

fn try_compile(build: &CBuild, file: &Path, flags: &[String]) -> Result<String> {
    let mut command = build.compiler.command();
    command.args(["-Wall", "-Wextra", "-fdiagnostics-plain-output", "-S", "-o"]);
    command.arg(file.with_extension("s"));
    let finished = run_tool(command.args(flags).arg(file))?;
    Ok(String::from_utf8_lossy(&finished.stderr).into_owned())
}
