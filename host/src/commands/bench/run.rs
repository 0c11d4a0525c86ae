//! Goes through the cases of `bench`, and writes the tables and plots.

use anyhow::Result;

use super::case::CaseRunner;
use super::options::BenchOptions;
use super::subjects::{list_programs, spec_of};
use super::suites;
use crate::commands::progress::{Saved, Stage};
use crate::frontend;
use crate::model::suite::BuildSpec;
use crate::output::folder::{Purpose, claim};
use crate::research::bench::table::{self, Table};
use crate::research::bench::{Case, Rule, kill_plots, plot};
use crate::sys::interrupt;
use crate::sys::outdir::OutDir;

/// Returns the cases that were finished. That is all of them, unless the user interrupted the work
/// or the model failed. A program that does not build is a finished case, with its error.
pub fn run(
    options: &BenchOptions,
    mut announce: impl FnMut(&str, Stage),
) -> Result<Saved<Vec<Case>>> {
    let programs = list_programs(&options.programs)?;
    suites::check(options, &programs)?;
    let frontend = frontend::find_compiler(&options.common.tools)?;
    frontend.require_judge()?;
    let out = claim(&options.common.out, Purpose::Bench)?;
    // This marks the folder as covhound's, so that a `bench` that is killed can resume in it.
    out.commit(Vec::new())?;

    let mut runner = CaseRunner { options, frontend: &*frontend, model_failure: None };
    let mut cases = Vec::new();
    'cases: for program in programs {
        for &bound in &options.bounds {
            let common = BuildSpec { bound, ..options.common.spec.clone() };
            let outcome = spec_of(&program, common, &*frontend, &options.common.tools)
                .and_then(|spec| runner.measure(&program, &spec, &mut announce));
            if interrupt::received() || runner.model_failure.is_some() {
                break 'cases;
            }
            let outcome = outcome.map_err(|error| format!("{error:#}"));
            cases.push(Case { program: program.clone(), bound, outcome });
        }
    }
    write_results(&out, options, &cases)?;
    Ok(Saved { results: cases, failure: runner.model_failure })
}

fn write_results(out: &OutDir, options: &BenchOptions, cases: &[Case]) -> Result<()> {
    let tables: Vec<_> = options.tables(cases).iter().map(Table::markdown).collect();
    let mut files = vec![
        out.stage("results.md", tables.join("\n").as_bytes())?,
        out.stage("results.csv", &table::csv(cases, options.baseline())?)?,
        out.stage("coverage.svg", plot::svg(cases)?.as_bytes())?,
    ];
    if options.mutation.is_some() {
        for (rule, suffix) in [(Rule::Output, ""), (Rule::Path, "-by-path")] {
            let growth = kill_plots::growth(cases, rule)?;
            let correlation = kill_plots::correlation(cases, rule)?;
            files.push(out.stage(&format!("kills{suffix}.svg"), growth.as_bytes())?);
            files.push(out.stage(&format!("correlation{suffix}.svg"), correlation.as_bytes())?);
        }
    }
    out.commit(files)
}
