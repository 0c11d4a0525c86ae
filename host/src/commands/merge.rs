//! `covhound merge`: one suite from several of the same sources, such as the shards of a project.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::check::open_suite;
use super::generate::{self, Saved, Stage};
use crate::error::bad_input;
use crate::exchange::{Foreign, Imported};
use crate::outdir::{OutDir, Purpose};
use crate::report::{Context, Report};
use crate::suite::Recipe;

/// The tests and findings of all folders are a search's only inputs, and the usual choosing and confirming follow.
pub fn run(
    folders: &[PathBuf],
    mut settings: generate::Settings,
    mut announce: impl FnMut(Stage),
) -> Result<Saved<Report>> {
    let (mut recipes, mut tests) = (Vec::<Recipe>::new(), Vec::new());
    let mut counted = Some(std::collections::BTreeSet::new());
    for folder in folders {
        let (mut suite, _) = open_suite(folder, &[])?;
        let own = suite.subject.library.as_mut().and_then(|library| library.counted.take());
        counted = counted.zip(own).map(|(all, own)| &all | &own);
        if recipes.first().is_some_and(|first| *first != suite.subject) {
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
        tests.extend(inputs.map(|(name, input)| (name, Foreign::Typed(input))));
        recipes.push(suite.subject);
    }
    (settings.recipe, settings.from, settings.search.episodes) =
        (recipes.swap_remove(0), folders.into(), Some(0));
    settings.recipe.library.iter_mut().for_each(|library| library.counted = counted.clone());

    announce(Stage::Building);
    let out = OutDir::claim(&settings.out, Purpose::Suite)?;
    let code = settings.tools.prepare(&settings.recipe, Path::new("."))?;
    let imports = [Imported { tests, skipped: Vec::new() }];
    generate::run_on(&code, &code.subject(None)?, &out, settings, &imports, None, announce)
}
