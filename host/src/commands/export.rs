//! `covhound export`: a suite in another tool's format.

use std::path::Path;

use anyhow::Result;

use crate::error::bad_input;
use crate::exchange::testcomp;
use crate::outdir;
use crate::report::Context;
use crate::suite::{self, Suite};

/// Writes a Test-Comp zip, and gives the number of its tests.
pub fn to_testcomp(folder: &Path, out: &Path) -> Result<usize> {
    let Suite { subject: recipe, tests, .. } = Suite::load(&folder.join(suite::FILE_NAME))?;
    let unfit = "Test-Comp's format holds only the nondet values of a program in one file. Use suite.json as it is";
    if let Some((test, obstacle)) =
        tests.iter().find_map(|test| Some((test, testcomp::obstacle(test)?)))
    {
        return Err(bad_input!("{} needs {obstacle}, but {unfit}", test.name));
    }
    let [source] = &recipe.sources[..] else {
        return Err(bad_input!("the suite has {} sources, but {unfit}", recipe.sources.len()));
    };
    let context = Context::load(folder).ok().flatten();
    let (name, path) = match recipe.derived.get(source) {
        Some(copy) => (copy, folder.join(copy)),
        None => {
            (source, Context::base_folder(context.as_ref(), folder, &recipe.sources).join(source))
        }
    };
    let program = std::fs::read(path).map_err(|error| {
        bad_input!(
            "cannot read {name}, whose hash the zip must hold: {error}. Run this where `gen` ran"
        )
    })?;
    if std::fs::read(out).is_ok_and(|old| !old.is_empty() && !old.starts_with(b"PK")) {
        return Err(bad_input!("{} exists and is not a zip. Choose another --out", out.display()));
    }
    outdir::replace_file(out, &testcomp::write(&tests, name, &program)?)?;
    Ok(tests.len())
}
