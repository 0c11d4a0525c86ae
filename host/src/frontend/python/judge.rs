//! coverage.py, which has the last word on what the tests of Python files cover.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use serde::Deserialize;

use super::build::{PythonBuild, last_lines, run_module};
use super::facts::File;
use crate::frontend::Judge;
use crate::frontend::flow::Flow;
use crate::model::coverage::{Coverage, Line};
use crate::model::goal::GoalSet;

pub struct CoveragePy {
    build: Arc<PythonBuild>,
    flow: Flow,
}

/// One file of coverage.py's JSON report. A branch is its line, and the line that it leads to.
#[derive(Deserialize)]
struct FileReport {
    executed_lines: Vec<u32>,
    missing_lines: Vec<u32>,
    executed_branches: Vec<(u32, i64)>,
    missing_branches: Vec<(u32, i64)>,
}

impl CoveragePy {
    pub fn new(build: Arc<PythonBuild>) -> Self {
        Self { flow: build.flow(), build }
    }

    /// coverage.py does not count, so a line or a branch has a count of 1 or 0.
    fn lines(file: &File, report: FileReport) -> Vec<Line> {
        let functions = file.functions_by_line();
        let mut lines = BTreeMap::new();
        for (numbers, count) in [(report.executed_lines, 1), (report.missing_lines, 0)] {
            for number in numbers.into_iter().filter(|&number| file.counts(number)) {
                let place = file.place(number);
                let function = functions.get(&number).copied().unwrap_or("<module>").into();
                lines.insert(number, Line { place, function, count, branches: Vec::new() });
            }
        }
        let taken = report.executed_branches.into_iter().map(|branch| (branch, 1));
        let untaken = report.missing_branches.into_iter().map(|branch| (branch, 0));
        for ((number, _), count) in BTreeMap::from_iter(taken.chain(untaken)) {
            if let Some(line) = lines.get_mut(&number) {
                line.branches.push(count);
            }
        }
        lines.into_values().collect()
    }
}

impl Judge for CoveragePy {
    fn flow(&self) -> &Flow {
        &self.flow
    }

    /// This uses covhound's own counters, because coverage.py takes several times as long to start.
    fn program_for_goals(&self) -> PathBuf {
        self.build.program("probed")
    }

    fn take_goals(&self, counts_folder: &Path) -> Result<GoalSet> {
        let path = counts_folder.join("counts.json");
        // A run that died leaves no counts, or only a part of them.
        let json = std::fs::read(&path).unwrap_or_default();
        let _ = std::fs::remove_file(path);
        let passed: Vec<u32> = serde_json::from_slice(&json).unwrap_or_default();
        let counts: Vec<_> = passed.into_iter().map(|counter| (counter, 1)).collect();
        Ok(self.flow.solve(&counts))
    }

    fn program_to_measure(&self) -> PathBuf {
        self.build.program("judged")
    }

    fn measure(&self, counts_folder: &Path) -> Result<(Coverage, Vec<Line>)> {
        let build = &self.build;
        let finished = run_module(&build.interpreter, &build.root, "verdict", counts_folder)?;
        let reports: Vec<FileReport> =
            serde_json::from_slice(&finished.stdout).with_context(|| {
                format!(
                    "coverage.py gave no report; version 7 or later is needed:\n{}",
                    last_lines(&finished.stderr)
                )
            })?;
        let files = build.facts.files.iter().zip(reports);
        let lines: Vec<_> = files.flat_map(|(file, report)| Self::lines(file, report)).collect();
        Ok((Coverage::of(&lines), lines))
    }
}
