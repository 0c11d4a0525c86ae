//! `covhound merge`: makes one suite from several of the same sources, such as a project's shards.
//!
//! It is a run of `gen` that starts from the tests and findings of all suites, and has no episodes.
//! Minimisation then chooses among those inputs and confirms them as usual.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::generate::{self, GenOptions};
use super::progress::{Saved, Stage};
use crate::exec::fit::ImportedTest;
use crate::frontend;
use crate::model::suite::BuildSpec;
use crate::output::folder::{Purpose, claim};
use crate::output::import::Imported;
use crate::output::report::{Report, RunContext};
use crate::output::stored::StoredSuite;
use crate::sys::error::bad_input;

pub fn run(
    folders: &[PathBuf],
    mut options: GenOptions,
    mut announce: impl FnMut(Stage),
) -> Result<Saved<Report>> {
    let mut specs = Vec::new();
    let mut tests = Vec::new();
    for folder in folders {
        let suite = StoredSuite::open(folder)?.suite;
        for test in suite.tests {
            tests.push((test.name, ImportedTest::Typed(test.input)));
        }
        for finding in RunContext::load(folder)?.unwrap_or_default().findings {
            tests.push((finding.name, ImportedTest::Typed(finding.input)));
        }
        specs.push(suite.subject);
    }
    options.spec = joined_spec(specs, folders)?;
    options.from = folders.into();
    options.limits.episodes = Some(0);

    announce(Stage::Building);
    let out = claim(&options.out, Purpose::Suite)?;
    let frontend = frontend::find(options.spec.language(), &options.tools)?;
    let subject = frontend.build(&options.spec, Path::new("."))?;
    let imports = [Imported { tests, skipped: Vec::new() }];
    generate::run_on(&subject, &out, &options, &imports, None, announce)
}

/// The specs of the suites may differ only in the functions whose coverage counts. The result counts
/// each function that any of them does.
fn joined_spec(mut specs: Vec<BuildSpec>, folders: &[PathBuf]) -> Result<BuildSpec> {
    // `None` stands for all functions.
    let mut counted = Some(BTreeSet::new());
    for spec in &mut specs {
        let counted_here = spec.library.as_mut().and_then(|library| library.counted.take());
        counted = counted.zip(counted_here).map(|(all, more)| &all | &more);
    }
    if let Some(other) = specs.iter().position(|spec| *spec != specs[0]) {
        return Err(bad_input!(
            "{} and {} differ in their sources, flags or configuration. Make both with the same options",
            folders[0].display(),
            folders[other].display()
        ));
    }
    let mut spec = specs.swap_remove(0);
    if let Some(library) = &mut spec.library {
        library.counted = counted;
    }
    Ok(spec)
}
