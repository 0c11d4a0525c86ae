//! `covhound check`: replay a suite on a plain build.

use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::error::bad_input;
use crate::executor::fresh::{Observation, Replayer};
use crate::process::in_lanes;
use crate::report::Context;
use crate::subject::c::{Build, plain_program};
use crate::suite::{self, Suite, Test};
use crate::toolchain::Toolchain;

pub struct Settings {
    pub folder: PathBuf,
    /// Sources to build in place of the suite's own.
    pub program: Vec<String>,
    pub cc: Option<String>,
}

pub struct Checked {
    pub passed: usize,
    pub failures: Vec<(Test, Observation)>,
    pub notes: Vec<String>,
}

/// A folder's suite, with `program` for its sources unless that is empty, and the folder that its paths start from.
pub fn open_suite(folder: &Path, program: &[String]) -> Result<(Suite, PathBuf)> {
    let mut suite = Suite::load(&folder.join(suite::FILE_NAME))?;
    let recipe = &mut suite.subject;
    // The report only says where to look for the sources, so a damaged one must not stop a check.
    let context = Context::load(folder).ok().flatten();
    let own_sources = if program.is_empty() { &recipe.sources[..] } else { &[] };
    let base = Context::base_folder(context.as_ref(), folder, own_sources);
    if !program.is_empty() {
        let absolute =
            |file: &String| Ok(std::path::absolute(file)?.to_string_lossy().into_owned());
        let own_folders = recipe
            .sources
            .iter()
            .filter_map(|source| base.join(source).parent()?.to_str().map(String::from));
        // A changed copy of a source may lie elsewhere, and still need the original's headers.
        recipe
            .flags
            .extend(own_folders.flat_map(|folder| ["-iquote".into(), folder]).collect::<Vec<_>>());
        recipe.sources = program.iter().map(absolute).collect::<Result<_>>()?;
    } else if recipe.sources.is_empty() {
        return Err(bad_input!(
            "the suite does not name its sources. Name them with `check --program`"
        ));
    } else if let Some(missing) = recipe.sources.iter().find(|source| !base.join(source).exists()) {
        return Err(bad_input!(
            "the suite's source {missing} was not found. Run this where `gen` ran, or name the source with `check --program`"
        ));
    }
    Ok((suite, base))
}

pub fn run(settings: Settings) -> Result<Checked> {
    let (Suite { subject: recipe, tests, .. }, base) =
        open_suite(&settings.folder, &settings.program)?;
    let toolchain = Toolchain::find(settings.cc.as_deref())?;
    let build = Build::prepare(&toolchain, &recipe, &base)?;
    let program = plain_program(&build)?;
    let observations = in_lanes(&mut Replayer::one_for_each_core()?, &tests, |replayer, test| {
        replayer.run(&program, &test.input, 0)
    })?;
    let total = tests.len();
    let failures: Vec<_> = tests
        .into_iter()
        .zip(observations)
        .filter(|(test, seen)| !seen.meets(&test.expect))
        .collect();
    Ok(Checked { passed: total - failures.len(), failures, notes: build.notes.clone() })
}
