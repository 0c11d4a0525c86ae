//! What the paths that `bench` and `policy train` are given stand for.

use std::path::Path;

use anyhow::Result;

use crate::frontend::project::commands;
use crate::frontend::{Frontend, Tools};
use crate::model::interface::Interface;
use crate::model::suite::BuildSpec;
use crate::sys::error::bad_input;

/// Returns the files among `paths`, and the C files in each folder among them.
pub fn list_programs(paths: &[String]) -> Result<Vec<String>> {
    let mut programs = Vec::new();
    for path in paths {
        let Ok(entries) = std::fs::read_dir(path) else {
            programs.push(path.clone());
            continue;
        };
        let files = entries.flatten().map(|entry| entry.path().to_string_lossy().into_owned());
        let mut sources: Vec<_> = files.filter(|file| file.ends_with(".c")).collect();
        if sources.is_empty() {
            return Err(bad_input!("{path} holds no .c file. Name programs, or a folder of them"));
        }
        sources.sort();
        programs.extend(sources);
    }
    Ok(programs)
}

/// How to build one of the listed files. A source is a whole program if it has a `main`, and
/// otherwise a library. A compilation database is one library, of all its sources. `common` has the
/// flags and the bound.
pub fn spec_of(
    file: &str,
    common: BuildSpec,
    frontend: &dyn Frontend,
    tools: &Tools,
) -> Result<BuildSpec> {
    let library = Some(Interface::unconfigured());
    if file.ends_with(".json") {
        let mut spec = BuildSpec { library, ..common };
        commands::read_into(&mut spec, Path::new(file), &commands::Choice::default(), tools)?;
        return Ok(spec);
    }
    let program = BuildSpec { sources: vec![file.into()], ..common };
    if frontend.has_main(&program, Path::new("."))? {
        return Ok(program);
    }
    Ok(BuildSpec { library, ..program })
}
