//! Puts the files of exported C tests together from the templates.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::clashes;
use super::command::Commands;
use super::target::{Framework, Places};
use super::unit::{Unit, units};
use crate::frontend::scaffolding::{LibraryScaffolding, Scaffolding};
use crate::frontend::{Build, HARNESS_FOLDER};
use crate::model::input::MAX_VARIABLES;
use crate::model::suite::Test;
use crate::output::templates::render;
use crate::sys::error::bad_input;

/// Each exported file of tests starts with this.
pub const HEADING: &str = "/* Tests of ";

pub struct RenderedTests {
    pub files: Vec<(PathBuf, String)>,
    pub commands: Commands,
}

pub fn render_tests(
    build: &dyn Build,
    tests: &[Test],
    framework: Framework,
    places: &Places,
) -> Result<RenderedTests> {
    let scaffolding =
        build.scaffolding().context("tests in C cannot be built with this subject")?;
    let mut units = units(&scaffolding, tests, framework, places)?;
    if places.is_one_file() && units.len() > 1 {
        return Err(bad_input!(
            "the suite tests {} sources, and each needs a file of its own. Give --out a folder",
            units.len()
        ));
    }
    // The test files of a library in a folder share their support code. Others hold their own.
    let sharing_library = if places.is_one_file() { None } else { scaffolding.library.as_ref() };
    let mut compiled: Vec<_> = units.iter().map(|unit| test_file(unit, places)).collect();
    if sharing_library.is_some() {
        compiled.push(places.out.join("support.c"));
    }
    let harness = if scaffolding.library.is_none() { harness(places.suite) } else { None };
    let commands = Commands::new(
        &build.manual_build(),
        &scaffolding,
        framework,
        places,
        &compiled,
        harness.is_some(),
    );

    let mut variables = variables_of_subject(&scaffolding);
    variables["framework"] = json!(framework);
    variables["command"] = json!(commands.for_user());
    variables["is_one_file"] = json!(sharing_library.is_none());
    variables["harness"] = json!(harness);
    clashes::resolve(&mut units, &scaffolding, tests, places, variables.clone())?;

    variables["units"] = json!(units);
    let mut files = Vec::new();
    for unit in &units {
        variables["unit"] = json!(unit);
        files.push((test_file(unit, places), render("tests.c", &variables)?));
    }
    if let Some(library) = sharing_library {
        files.extend(support_files(library, &variables, places.out)?);
    }
    Ok(RenderedTests { files, commands })
}

fn test_file(unit: &Unit, places: &Places) -> PathBuf {
    if places.is_one_file() {
        places.out.into()
    } else {
        places.out.join(format!("test_{}.c", unit.stem))
    }
}

/// Those variables of the templates that depend on the subject alone.
fn variables_of_subject(scaffolding: &Scaffolding) -> Value {
    let library = scaffolding.library.as_ref();
    let renamed = library.map(|library| [library.replaced_functions, &["main"]].concat());
    json!({
        "is_library": library.is_some(),
        "most_variables": MAX_VARIABLES,
        "uses_time_zone": scaffolding.uses_time_zone,
        "clock": library.and_then(|library| library.clock.as_ref()),
        "asks_for_terminal": library.is_some_and(|library| library.asks_for_terminal),
        "has_constructors": library.is_some_and(|library| library.has_constructors),
        "has_registers": library.is_some_and(|library| library.parts.iter().any(|part| !part.registers.is_empty())),
        "stub_interface": library.map(|library| library.stub_declarations.trim_end()),
        "renamed": renamed.unwrap_or_default(),
        "own_prefix": clashes::OWN_PREFIX,
    })
}

fn support_files(
    library: &LibraryScaffolding,
    variables: &Value,
    folder: &Path,
) -> Result<Vec<(PathBuf, String)>> {
    let preludes: BTreeSet<_> = library.parts.iter().flat_map(|part| &part.preludes).collect();
    let mut files: Vec<_> =
        preludes.into_iter().map(|header| (folder.join(header.name), header.text.into())).collect();
    files.push((folder.join("support.h"), render("support.h", variables)?));
    let heading = "/* Runs the tests. */\n#define _GNU_SOURCE\n#include \"support.h\"\n\n";
    files.push((folder.join("support.c"), heading.to_owned() + &render("support.c", variables)?));
    Ok(files)
}

/// The files of a suite's harness joined into one text, or `None` if it has no harness.
fn harness(suite: &Path) -> Option<String> {
    const FEATURES: &str = "#define _GNU_SOURCE";
    let mut joined = Vec::new();
    for name in ["conventions.h", "values.c", "conventions.c", "subject.def"] {
        joined.extend(std::fs::read(suite.join(HARNESS_FOLDER).join(name)).ok()?);
    }
    // The files no longer include each other, and the feature macro must come before all of them.
    let joined = String::from_utf8_lossy(&joined);
    let lines = joined.lines().filter(|line| !line.starts_with("#include \"") && *line != FEATURES);
    Some([FEATURES].into_iter().chain(lines).collect::<Vec<_>>().join("\n"))
}
