//! Gives a test of a C library its checks, from the reports of several runs with its probes.

use std::collections::BTreeSet;

use crate::exec::program::parse_report;
use crate::model::calls::{Reading, Recording, TestCase};

/// The reports of the runs of one test.
pub struct Reports<'a> {
    /// The first is that of the undisturbed run.
    pub of_runs: &'a [Vec<u8>],
    /// Those of the runs that differ from the first only in the size of `strcmp`'s results, or
    /// in the numbers of the source's lines.
    pub resized: &'a [Vec<u8>],
}

/// Returns every check that the test could have. It is `None` if a run did not get through all the steps.
pub fn record(
    probed: &TestCase,
    reports: &Reports,
    project_paths: &BTreeSet<String>,
) -> Option<Recording> {
    let probe_count = probed.checks().count();
    let parse_all = |reports: &[Vec<u8>]| -> Option<Vec<_>> {
        let parse = |report| parse_report(report).filter(|all| all.len() == probe_count);
        reports.iter().map(Vec::as_slice).map(parse).collect()
    };
    let mut runs = parse_all(reports.of_runs)?;
    let elsewhere = runs[0].iter().map(|each| in_another_checkout(each, project_paths)).collect();
    runs.push(elsewhere);
    Some(probed.record(&runs, &parse_all(reports.resized)?))
}

/// Text that names the project's folder would differ in another checkout.
fn in_another_checkout(reading: &Reading, project_paths: &BTreeSet<String>) -> Reading {
    let names_project = |bytes: &[u8]| {
        let text = String::from_utf8_lossy(bytes);
        project_paths.iter().any(|path| text.contains(path))
    };
    match reading {
        Reading::Text(text) if names_project(text) => Reading::NotNull,
        Reading::Bytes(bytes) if names_project(bytes) => Reading::Nothing,
        Reading::Files(files) if files.values().any(|file| names_project(&file.start)) => {
            Reading::Nothing
        }
        _ => reading.clone(),
    }
}
