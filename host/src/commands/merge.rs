//! `covhound merge`: one suite from several of the same sources, such as the shards of a project.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::check::open_suite;
use super::generate::{self, Saved, Stage};
use crate::exec::fit::ImportedTest;
use crate::model::suite::BuildSpec;
use crate::output::import::Imported;
use crate::output::report::{Context, Report};
use crate::sys::error::bad_input;
use crate::sys::outdir::{OutDir, Purpose};

/// The tests and findings of all folders are a search's only inputs, and the usual choosing and confirming follow.
pub fn run(
    folders: &[PathBuf],
    mut settings: generate::GenOptions,
    mut announce: impl FnMut(Stage),
) -> Result<Saved<Report>> {
    let (mut specs, mut tests) = (Vec::<BuildSpec>::new(), Vec::new());
    let mut counted = Some(std::collections::BTreeSet::new());
    for folder in folders {
        let (mut suite, _) = open_suite(folder, &[])?;
        let own = suite.subject.library.as_mut().and_then(|library| library.counted.take());
        counted = counted.zip(own).map(|(all, own)| &all | &own);
        if specs.first().is_some_and(|first| *first != suite.subject) {
            return Err(bad_input!(
                "{} and {} differ in their sources, flags or configuration. Make both with the same options",
                folders[0].display(),
                folder.display()
            ));
        }
        let findings = Context::load(folder)?
            .unwrap_or_default()
            .findings
            .into_iter()
            .map(|finding| (finding.name, finding.input));
        let inputs = suite.tests.into_iter().map(|test| (test.name, test.input)).chain(findings);
        tests.extend(inputs.map(|(name, input)| (name, ImportedTest::Typed(input))));
        specs.push(suite.subject);
    }
    (settings.spec, settings.from, settings.search.episodes) =
        (specs.swap_remove(0), folders.into(), Some(0));
    settings.spec.library.iter_mut().for_each(|library| library.counted = counted.clone());

    announce(Stage::Building);
    let out = OutDir::claim(&settings.out, Purpose::Suite)?;
    let code = settings.tools.prepare(&settings.spec, Path::new("."))?;
    let imports = [Imported { tests, skipped: Vec::new() }];
    generate::run_on(&code, &code.subject(None)?, &out, settings, &imports, None, announce)
}
