//! `covhound mutate`: judges a stored suite by the mutants that it kills.

use std::path::PathBuf;

use anyhow::Result;

use super::progress::Stage;
use crate::exec::binding::bind_all;
use crate::frontend::{self, Tools};
use crate::mutation::report::{FILE_NAME, Report};
use crate::mutation::{self, AnalysisOptions};
use crate::output::folder::{Purpose, claim};
use crate::output::html;
use crate::output::stored::StoredSuite;
use crate::sys::json;

pub struct MutateOptions {
    pub folder: PathBuf,
    pub tools: Tools,
    pub analysis: AnalysisOptions,
}

pub fn run(options: &MutateOptions, announce: impl Fn(Stage) + Sync) -> Result<Report> {
    let StoredSuite { mut suite, base, .. } = StoredSuite::open(&options.folder)?;
    let out = claim(&options.folder, Purpose::Suite)?;

    announce(Stage::Building);
    let subject =
        frontend::find(suite.subject.language(), &options.tools)?.build(&suite.subject, &base)?;
    bind_all(&*subject.build, &suite.made_from, &mut suite.tests)?;

    announce(Stage::Mutating);
    let on_progress = |done, all| announce(Stage::MutatingAlone { done, all });
    let report = mutation::analyse(&subject, &suite.tests, &options.analysis, &on_progress)?;

    out.commit(vec![out.stage(FILE_NAME, &json::pretty(&report)?)?])?;
    // A suite may have been copied without the files that the page is made from. And once the
    // sources have been edited, the page would show their old coverage beside the wrong lines.
    if suite.made_from.changed_files(&base).is_empty()
        && let Ok(page) = html::page(out.path(), &subject.build.documents()?)
    {
        out.commit(vec![out.stage(html::FILE_NAME, page.as_bytes())?])?;
    }
    Ok(report)
}
