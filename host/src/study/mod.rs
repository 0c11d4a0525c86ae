//! The results of many runs, side by side: tables and a plot.

pub mod plot;
pub mod table;

use std::path::Path;

use anyhow::Result;
use serde::Deserialize;

use crate::search::{Stop, TRACE_FILE_NAME};
use crate::subject::Coverage;
use crate::{report, suite};

/// One finished run, as its output folder tells it.
#[derive(Deserialize)]
pub struct Measurement {
    coverage: Coverage,
    tests: usize,
    executions: u64,
    search_seconds: f64,
    stopped_by: Stop,
    /// Each time that the search's branches grew.
    #[serde(skip)]
    growth: Vec<Point>,
}

#[derive(Clone, Copy, Deserialize)]
struct Point {
    executions: u64,
    branches_taken: usize,
}

impl Measurement {
    /// `None` unless the folder holds a run that went to its end.
    pub fn read(folder: &Path) -> Option<Self> {
        let mut run: Self =
            suite::read_json(&folder.join(report::FILE_NAME), report::FORMAT).ok()?;
        let trace = std::fs::read_to_string(folder.join(TRACE_FILE_NAME)).ok()?;
        run.growth = trace.lines().map(serde_json::from_str).collect::<Result<_, _>>().ok()?;
        run.growth.dedup_by_key(|point| point.branches_taken);
        (run.stopped_by != Stop::Interrupted).then_some(run)
    }

    fn branches_after(&self, executions: u64) -> usize {
        self.growth
            .iter()
            .take_while(|point| point.executions <= executions)
            .last()
            .map_or(0, |point| point.branches_taken)
    }
}

/// A program at one bound.
pub struct Case {
    pub program: String,
    pub bound: Option<u64>,
    /// For each policy, a run for each seed. Or why the program could not be measured.
    pub outcome: Result<Vec<(&'static str, Vec<Measurement>)>, String>,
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
