//! The results of many runs, side by side: tables and a plot.

pub mod kills;
pub mod plot;
pub mod race;
pub mod table;

use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::model::coverage::Coverage;
use crate::output::report::{ModelReport, Report, Savings};
use crate::search::{Status, Summary};
use crate::sys::json;

pub const MEASUREMENT_FILE_NAME: &str = "measurement.json";
const FORMAT: u64 = 1;

/// One finished run.
#[derive(Default, Serialize, Deserialize)]
pub struct Measurement {
    format: u64,
    coverage: Coverage,
    /// `None` if the run made no suite.
    tests: Option<usize>,
    executions: u64,
    search_seconds: f64,
    /// The end of each episode in which the search's branches grew.
    growth: Vec<Point>,
    /// Those that are not blank.
    #[serde(default)]
    source_lines: usize,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    model: Option<ModelReport>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    reduction_percent: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub kills: Option<kills::Kills>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
struct Point {
    executions: u64,
    seconds: f64,
    branches_taken: usize,
}

impl Measurement {
    /// `None` unless the folder holds a run that went to its end.
    pub fn read(folder: &Path) -> Option<Self> {
        json::read_json(&folder.join(MEASUREMENT_FILE_NAME), FORMAT).ok()
    }

    pub fn of_source(source_lines: usize) -> Self {
        Self { source_lines, ..Self::default() }
    }

    pub fn note(&mut self, Status { executions, seconds, coverage, .. }: Status) {
        if coverage.branches_taken > self.branches_after(u64::MAX) {
            self.growth.push(Point {
                executions,
                seconds,
                branches_taken: coverage.branches_taken,
            });
        }
    }

    pub fn finished(self, summary: &Summary, coverage: Coverage) -> Self {
        let Summary { executions, search_seconds, .. } = *summary;
        Self { format: FORMAT, coverage, executions, search_seconds, ..self }
    }

    pub fn reported(self, report: Report) -> Self {
        let reduction_percent = report.reduction.as_ref().map(Savings::percent);
        Self {
            tests: Some(report.tests),
            model: report.model,
            reduction_percent,
            ..self.finished(&report.search, report.coverage)
        }
    }

    fn branches_after(&self, executions: u64) -> usize {
        let reached = self.growth.iter().rfind(|point| point.executions <= executions);
        reached.map_or(0, |point| point.branches_taken)
    }
}

/// A program at one bound.
pub struct Case {
    pub program: String,
    pub bound: Option<u64>,
    /// For each entrant, its name and a run for each seed. Or why the program could not be measured.
    pub outcome: Result<Vec<(String, Vec<Measurement>)>, String>,
}

/// The median, the least and the greatest. There must be a number.
fn spread(numbers: impl IntoIterator<Item = f64>) -> [f64; 3] {
    let mut sorted: Vec<_> = numbers.into_iter().collect();
    sorted.sort_by(f64::total_cmp);
    let last = sorted.len() - 1;
    [sorted[last / 2].midpoint(sorted[last.div_ceil(2)]), sorted[0], sorted[last]]
}

#[test]
fn the_median_of_an_even_count_lies_between_the_middle_two() {
    assert_eq!(spread([9.0, 1.0, 2.0]), [2.0, 1.0, 9.0]);
    assert_eq!(spread([9.0, 1.0, 2.0, 3.0]), [2.5, 1.0, 9.0]);
}

#[test]
fn the_stored_sample_of_a_measurement_opens() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/fixtures/format-1");
    let measurement = Measurement::read(&folder).unwrap();
    assert_eq!(measurement.branches_after(u64::MAX), measurement.coverage.branches_taken);
}
