//! Judges a suite of `bench` by mutation analysis.

use anyhow::Result;

use crate::frontend::Subject;
use crate::minimize;
use crate::model::suite::Test;
use crate::mutation::{self, AnalysisOptions};
use crate::research::bench::Kills;
use crate::sys::json;
use crate::sys::outdir::OutDir;

/// Saves the whole report in `out`. The tests of a library must have been bound.
pub fn measure_kills(
    subject: &Subject,
    tests: &[Test],
    out: &OutDir,
    analysis: &AnalysisOptions,
) -> Result<Kills> {
    let report = mutation::analyse(subject, tests, analysis, &|_, _| {})?;
    out.commit(vec![out.stage(mutation::report::FILE_NAME, &json::pretty(&report)?)?])?;
    Ok(Kills::of(report, minimize::coverage_after_each(subject, tests)?))
}
