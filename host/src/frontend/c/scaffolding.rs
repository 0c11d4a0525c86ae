//! Gathers from a build what the exported tests need to compile with it.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::Command;

use anyhow::Result;

use super::build::CBuild;
use super::library::{NEUTRAL_PRELUDE, TRACKED};
use super::runtime;
use super::sources::Source;
use super::symbols::{Symbols, plain_name};
use crate::frontend::scaffolding::{LibraryScaffolding, Scaffolding, Variables};
use crate::model::api::Api;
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
        doubles: doubles(&["blocks.c", "storage.c", "stubs.c"]),
        hosted_doubles: doubles(&["log.c", "outputs.c", "streams.c"]),
        needed: build
            .inspection
            .linked
            .iter()
            .map(|symbol| (plain_name(symbol), symbol.as_str()))
            .collect(),
        variables: build
            .inspection
            .variables
            .iter()
            .map(|symbols| variables(&library.api, symbols))
            .collect(),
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
        try_compile: Box::new(|file, flags, other| try_compile(build, file, flags, other)),
    }
}

fn variables(api: &Api, symbols: &[String]) -> Variables {
    let mut variables = Variables::default();
    for symbol in symbols.iter().filter(|symbol| !symbol.starts_with("covhound_")) {
        if symbol.contains('.') {
            variables.has_hidden = true;
            continue;
        }
        // The stub for a variable that the library takes for a constant has another name in C.
        let stub = api
            .globals
            .iter()
            .find(|global| global.is_stub && api.usages[global.slot].key == *symbol);
        variables.names.push(stub.map_or(symbol, |global| &global.name).clone());
    }
    variables.names.sort();
    variables
}

/// The code that the driver has for stubs, the heap and streams, without what only the search needs.
fn doubles(files: &[&str]) -> String {
    let mut text = String::new();
    for name in files {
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

fn try_compile(
    build: &CBuild,
    file: &Path,
    flags: &[String],
    other: Option<&[String]>,
) -> Result<String> {
    let mut command = build.compiler.command();
    if let Some([program, leading @ ..]) = other {
        command = Command::new(program);
        command.args(leading).current_dir(&build.compiler.base);
    }
    command.args(["-Wall", "-Wextra", "-fdiagnostics-plain-output", "-S", "-o"]);
    command.arg(file.with_extension("s"));
    let finished = run_tool(command.args(flags).arg(file))?;
    Ok(String::from_utf8_lossy(&finished.stderr).into_owned())
}
