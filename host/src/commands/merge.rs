//! `covhound merge`: makes one suite from several of the same sources, such as a project's shards.
//!
//! It is a run of `gen` that starts from the tests and findings of all suites, and has no episodes.
//! Minimisation then chooses among those inputs and confirms them as usual.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::generate::{self, GenOptions, Start};
use super::progress::{Saved, Stage};
use crate::exec::fit::ImportedTest;
use crate::frontend;
use crate::model::interface::Interface;
use crate::model::method::Objective;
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
    let mut imported = Imported::default();
    for folder in folders {
        let suite = StoredSuite::open(folder)?.suite;
        for test in suite.tests {
            // A test that is there for its kills would seem redundant without the mutants.
            if !test.kills.is_empty() {
                options.goal = Objective::Balanced;
            }
            imported.tests.push((test.name, ImportedTest::Typed(Box::new(test.input))));
        }
        imported
            .add_findings(RunContext::load(folder)?.unwrap_or_default().findings, &suite.subject);
        specs.push(suite.subject);
    }
    options.spec = joined_spec(specs, folders)?;
    options.from = folders.into();
    options.limits.episodes = Some(0);

    announce(Stage::Building);
    let out = claim(&options.out, Purpose::Suite)?;
    let frontend = frontend::find(options.spec.language(), &options.tools)?;
    let subject = frontend.build(&options.spec, Path::new("."))?;
    let start = Start { imports: vec![imported], ..Start::default() };
    generate::run_on(&subject, &out, &options, start, announce)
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
    let mcdc = specs.iter().any(|spec| spec.mcdc);
    let wanted = as_requested(&specs[0]);
    if let Some(other) = specs.iter().position(|spec| as_requested(spec) != wanted) {
        return Err(bad_input!(
            "{} and {} differ in their sources, flags, data model or configuration. Make both with the same options",
            folders[0].display(),
            folders[other].display()
        ));
    }
    // The tests are recorded anew, so those of format 1 can run with the stubs of a newer suite.
    let is_new = |spec: &BuildSpec| spec.library.as_ref().is_some_and(|each| !each.has_plain_stubs);
    let mut spec = specs.swap_remove(specs.iter().position(is_new).unwrap_or(0));
    if let Some(library) = &mut spec.library {
        library.counted = counted;
    }
    Ok(BuildSpec { mcdc, ..spec })
}

/// The spec without what covhound found out by itself, which depends on its release.
fn as_requested(spec: &BuildSpec) -> BuildSpec {
    let library = spec.library.clone().map(|library| Interface {
        stubs: BTreeMap::new(),
        units: Vec::new(),
        has_plain_stubs: false,
        ..library
    });
    BuildSpec {
        library,
        targets: Vec::new(),
        database: None,
        cross_compiler: Vec::new(),
        mcdc: false,
        ..spec.clone()
    }
}
