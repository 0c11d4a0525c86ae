//! What the template tests.c needs to know of one source and its tests.

use std::collections::BTreeSet;

use anyhow::Result;
use serde::Serialize;

use super::cases::{Case, cases};
use super::target::{Framework, Places};
use crate::frontend::scaffolding::{Header, LibraryScaffolding, Scaffolding, SourceFile};
use crate::model::document::words;
use crate::model::suite::Test;
use crate::sys::error::bad_input;

/// The template uses the names of these fields.
#[derive(Default, Serialize)]
pub struct Unit {
    pub source: String,
    /// The source's name as an identifier, unique among the units.
    pub stem: String,
    /// The path by which the test file includes the source.
    pub include: String,
    /// The source's `-D` and `-U` flags as directives.
    pub definitions: Vec<String>,
    pub preludes: Vec<String>,
    pub stubs: Vec<String>,
    pub registers: Vec<String>,
    /// The names that the source shares with the support code or its headers.
    pub clashes: BTreeSet<String>,
    /// The macros of the source that would change the text of the support code.
    pub macros: BTreeSet<String>,
    /// The warnings that the source draws by itself.
    pub silenced: BTreeSet<String>,
    pub is_relabelled: bool,
    pub tests: Vec<Case>,
}

/// Turns `-D` and `-U` into directives, so that one command can build all sources.
pub fn as_directive(flag: &str) -> Option<String> {
    if let Some(definition) = flag.strip_prefix("-D") {
        let (name, value) = definition.split_once('=').unwrap_or((definition, "1"));
        return Some(format!("#define {name} {value}"));
    }
    flag.strip_prefix("-U").map(|name| format!("#undef {name}"))
}

/// A library has one unit for each source. A whole program has a single one.
pub fn units(
    scaffolding: &Scaffolding,
    tests: &[Test],
    framework: Framework,
    places: &Places,
) -> Result<Vec<Unit>> {
    let Some(library) = &scaffolding.library else {
        let source = &scaffolding.sources[0];
        return Ok(vec![Unit {
            source: source.name.clone(),
            stem: stem(source, &[]),
            tests: cases(&Vec::from_iter(tests), &BTreeSet::new(), framework),
            ..Unit::default()
        }]);
    };
    let mut units = Vec::new();
    for (index, source) in scaffolding.sources.iter().enumerate() {
        let part = &library.parts[index];
        let tests = cases_of_unit(library, index, tests, framework);
        let lines = tests.iter().flat_map(|test| &test.lines);
        let used: BTreeSet<_> = lines.flat_map(|line| words(line.as_bytes())).collect();
        let callbacks = part.callbacks.iter().filter(|each| used.contains(each.name.as_str()));
        units.push(Unit {
            source: source.name.clone(),
            stem: stem(source, &units),
            include: include_path(source, places)?,
            definitions: source.flags.iter().filter_map(|flag| as_directive(flag)).collect(),
            preludes: part.preludes.iter().map(|header| prelude(header, places)).collect(),
            stubs: part.stubs.iter().chain(callbacks).map(|stub| stub.text.clone()).collect(),
            registers: part.registers.clone(),
            is_relabelled: part.is_relabelled,
            tests,
            ..Unit::default()
        });
    }
    Ok(units)
}

/// The first value of a test picks its first function, and so its source.
fn cases_of_unit(
    library: &LibraryScaffolding,
    unit: usize,
    tests: &[Test],
    framework: Framework,
) -> Vec<Case> {
    let unit_of = |test: &Test| Some(test.input.bound.as_ref()?.unit.unwrap_or(0));
    let tests: Vec<_> = tests.iter().filter(|test| unit_of(test) == Some(unit)).collect();
    let functions = library.api.functions.iter().map(|each| each.name.as_str()).collect();
    cases(&tests, &functions, framework)
}

fn stem(source: &SourceFile, earlier: &[Unit]) -> String {
    let file_stem = source.path.file_stem().unwrap_or_default().to_string_lossy();
    let stem = file_stem.replace(|letter: char| !letter.is_ascii_alphanumeric(), "_");
    if earlier.iter().any(|unit| unit.stem == stem) {
        format!("{stem}_{}", earlier.len() + 1)
    } else {
        stem
    }
}

fn include_path(source: &SourceFile, places: &Places) -> Result<String> {
    let path = pathdiff::diff_paths(places.of_source(source), places.folder()).unwrap_or_default();
    let path = path.to_string_lossy().into_owned();
    if path.contains(['"', '\n']) {
        return Err(bad_input!(
            "C cannot include {path}, which has a quote or a line break in its path. Rename it"
        ));
    }
    Ok(path)
}

fn prelude(header: &Header, places: &Places) -> String {
    if places.is_one_file() { header.text.into() } else { format!("#include \"{}\"", header.name) }
}
