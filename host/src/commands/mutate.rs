//! `covhound mutate`: judge a stored suite by the mutants that it kills.

use std::path::PathBuf;

use anyhow::Result;

use super::check::open_suite;
use super::generate::Stage;
use super::tools::Tools;
use crate::frontend::Subject;
use crate::frontend::c::Build;
use crate::mutation;
use crate::mutation::report::{FILE_NAME, Report};
use crate::output::html;
use crate::sys::json::pretty;
use crate::sys::outdir::{OutDir, Purpose};

pub struct MutateOptions {
    pub folder: PathBuf,
    pub tools: Tools,
    pub analysis: mutation::AnalysisOptions,
}

pub fn run(settings: &MutateOptions, announce: impl Fn(Stage) + Sync) -> Result<Report> {
    let (suite, base) = open_suite(&settings.folder, &[])?;
    let out = OutDir::claim(&settings.folder, Purpose::Suite)?;
    announce(Stage::Building);
    let (toolchain, gcov) = settings.tools.find()?;
    let build = Build::prepare(&toolchain, &suite.subject, &base)?;
    let subject = Subject::of_c(&build, gcov)?;
    announce(Stage::Mutating);
    let announce = |done, all| announce(Stage::MutatingAlone { done, all });
    let report = mutation::analyse(&build, &subject, &suite.tests, settings.analysis, &announce)?;
    out.commit(vec![out.stage(FILE_NAME, &pretty(&report)?)?])?;
    // A suite may have been copied without the files that the page is made from.
    if let Ok(page) = html::page(out.path(), &build.documents()?) {
        out.commit(vec![out.stage(html::FILE_NAME, page.as_bytes())?])?;
    }
    Ok(report)
}
