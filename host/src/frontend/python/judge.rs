//! coverage.py, which has the last word on what the tests of a Python file cover.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::Deserialize;

use super::{Build, last_lines, run_part};
use crate::frontend::Judge;
use crate::frontend::flow::{Flow, Goals};
use crate::model::coverage::{Coverage, Line};

pub struct CoveragePy<'a> {
    pub build: &'a Build,
    pub flow: Flow,
}

/// One file of its JSON report. A branch is its line, and the one that it leads to.
#[derive(Deserialize)]
struct Measured {
    executed_lines: Vec<u32>,
    missing_lines: Vec<u32>,
    executed_branches: Vec<(u32, i64)>,
    missing_branches: Vec<(u32, i64)>,
}

impl Judge for CoveragePy<'_> {
    fn tool(&self) -> &Path {
        &self.build.interpreter.program
    }

    fn flow(&self) -> &Flow {
        &self.flow
    }

    /// Our own counters, which start several times sooner.
    fn program(&self) -> PathBuf {
        self.build.program("probed")
    }

    fn take_goals(&self, folder: &Path) -> Result<Goals> {
        let path = folder.join("counts.json");
        // A run that died leaves none.
        let counts: Vec<u64> = std::fs::read(&path)
            .ok()
            .and_then(|json| serde_json::from_slice(&json).ok())
            .unwrap_or_default();
        let _ = std::fs::remove_file(path);
        Ok(self.flow.solve(
            &(0..).zip(counts.into_iter().map(|count| u32::from(count > 0))).collect::<Vec<_>>(),
        ))
    }

    fn program_for_verdict(&self) -> PathBuf {
        self.build.program("judged")
    }

    fn verdict(&self, folder: &Path) -> Result<(Coverage, Vec<Line>)> {
        let Build { interpreter, facts, .. } = self.build;
        let finished = run_part(interpreter, &self.build.program(""), "verdict", folder)?;
        let measured: Measured = serde_json::from_slice(&finished.stdout).with_context(|| {
            format!(
                "coverage.py gave no report; version 7 or later is needed:\n{}",
                last_lines(&finished.stderr)
            )
        })?;
        let mut lines = BTreeMap::new();
        for (numbers, count) in [(measured.executed_lines, 1), (measured.missing_lines, 0)] {
            for line in numbers.into_iter().filter(|&line| facts.counts(line)) {
                let function = facts.function_at(line).into();
                lines.insert(
                    line,
                    Line { place: self.build.place(line), function, count, branches: Vec::new() },
                );
            }
        }
        let taken = measured.executed_branches.into_iter().map(|branch| (branch, 1));
        let branches: BTreeMap<_, _> =
            taken.chain(measured.missing_branches.into_iter().map(|branch| (branch, 0))).collect();
        for ((line, _), count) in branches {
            lines.entry(line).and_modify(|line| line.branches.push(count));
        }
        let mut coverage = Coverage::default();
        lines.values().for_each(|line| coverage.add(line));
        Ok((coverage, lines.into_values().collect()))
    }
}
