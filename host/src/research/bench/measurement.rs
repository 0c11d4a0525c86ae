//! measurement.json: what `bench` keeps of one run. A study reuses the runs that have one.

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::model::coverage::Coverage;
use crate::model::mutant::Kind;
use crate::mutation::report::{self, Counts, KillRate, Report as MutationReport};
use crate::output::report::{ModelReport, Report, Savings};
use crate::search::{Status, Summary};
use crate::sys::json;

pub const MEASUREMENT_FILE_NAME: &str = "measurement.json";
const FORMAT: u64 = 1;

/// One finished run.
#[derive(Default, Serialize, Deserialize)]
pub struct Measurement {
    pub(super) format: u64,
    pub(super) coverage: Coverage,
    /// `None` if the run made no suite.
    pub(super) tests: Option<usize>,
    pub(super) executions: u64,
    pub(super) search_seconds: f64,
    /// A point at the end of each episode that took a new branch.
    pub(super) growth: Vec<Point>,
    /// The number of the source's lines that are not blank.
    #[serde(default)]
    pub(super) source_lines: usize,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) model: Option<ModelReport>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) reduction_percent: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub kills: Option<Kills>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Point {
    pub executions: u64,
    pub seconds: f64,
    pub branches_taken: usize,
}

impl Measurement {
    /// `None` unless the folder holds a run that went to its end.
    pub fn read(folder: &Path) -> Option<Self> {
        #[derive(Deserialize)]
        struct Analysis {
            kinds: BTreeMap<Kind, Counts>,
        }
        let mut run: Self = json::read_json(&folder.join(MEASUREMENT_FILE_NAME), FORMAT).ok()?;
        if let Some(kills) = &mut run.kills {
            let analysis: Analysis =
                json::read_json(&folder.join(report::FILE_NAME), report::FORMAT).ok()?;
            kills.kinds = analysis.kinds;
        }
        Some(run)
    }

    pub fn of_source(source_lines: usize) -> Self {
        Self { source_lines, ..Self::default() }
    }

    /// Adds a point of growth if the search has taken a new branch.
    pub fn note(&mut self, Status { executions, seconds, coverage, .. }: Status) {
        if coverage.branches_taken > self.final_branches() {
            self.growth.push(Point {
                executions,
                seconds,
                branches_taken: coverage.branches_taken,
            });
        }
    }

    /// Completes the measurement of a search that made no suite.
    pub fn finished(self, summary: &Summary, coverage: Coverage) -> Self {
        let Summary { executions, search_seconds, .. } = *summary;
        Self { format: FORMAT, coverage, executions, search_seconds, ..self }
    }

    /// Completes the measurement of a run that made a suite.
    pub fn reported(self, report: Report) -> Self {
        let reduction_percent = report.reduction.as_ref().map(Savings::percent);
        Self {
            tests: Some(report.tests),
            model: report.model,
            reduction_percent,
            ..self.finished(&report.search, report.coverage.total)
        }
    }

    /// Completes the measurement of another tool's suite.
    pub fn scored(self, coverage: Coverage, tests: usize) -> Self {
        Self { format: FORMAT, coverage, tests: Some(tests), ..self }
    }

    /// The number of branches that the search had taken by its end.
    pub(super) fn final_branches(&self) -> usize {
        self.branches_after(u64::MAX)
    }

    pub(super) fn branches_after(&self, executions: u64) -> usize {
        let reached = self.growth.iter().rfind(|point| point.executions <= executions);
        reached.map_or(0, |point| point.branches_taken)
    }
}

/// What counts as a kill. docs/mutation.md defines both rules.
#[derive(Clone, Copy)]
pub enum Rule {
    Output,
    Path,
}

impl Rule {
    pub(super) const BOTH: [Self; 2] = [Self::Output, Self::Path];

    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Output => "by output",
            Self::Path => "by path",
        }
    }

    /// The share of these mutants that were killed, or `None` if there are none.
    pub(super) fn rate(self, counts: &Counts) -> Option<f64> {
        (counts.mutants > 0).then(|| self.rates(counts).of_all)
    }

    pub(super) fn rate_without_equivalents(self, counts: &Counts) -> Option<f64> {
        (counts.mutants > 0).then(|| self.rates(counts).of_killable)
    }

    fn rates(self, counts: &Counts) -> KillRate {
        match self {
            Self::Output => counts.rate_by_output(),
            Self::Path => counts.rate_by_path(),
        }
    }
}

/// The mutation analysis of one run's suite.
#[derive(Serialize, Deserialize)]
pub struct Kills {
    pub all: Counts,
    pub(super) in_conditions: Counts,
    /// These are stored in the run's mutation.json.
    #[serde(skip)]
    pub(super) kinds: BTreeMap<Kind, Counts>,
    /// After each test: the branches taken, the kills by output, and the kills by path.
    growth: Vec<[usize; 3]>,
}

impl Kills {
    /// `coverage` is that of the suite after each of its tests.
    pub fn of(report: MutationReport, coverage: Vec<Coverage>) -> Self {
        let mut growth = Vec::new();
        for (&[by_output, by_path], coverage) in report.growth.iter().zip(coverage) {
            growth.push([coverage.branches_taken, by_output, by_path]);
        }
        Self { growth, all: report.all, in_conditions: report.in_conditions, kinds: report.kinds }
    }

    /// The number of tests in the suite.
    pub(super) fn tests(&self) -> usize {
        self.growth.len()
    }

    /// The number of branches that the suite's first `tests` take.
    pub(super) fn branches_after(&self, tests: usize) -> usize {
        let [branches, _, _] = self.after(tests);
        branches
    }

    /// The share of the mutants that the suite's first `tests` kill, or `None` if there are none.
    pub(super) fn rate_after(&self, tests: usize, rule: Rule) -> Option<f64> {
        let [_, killed_by_output, killed_by_path] = self.after(tests);
        rule.rate(&Counts { killed_by_output, killed_by_path, ..self.all })
    }

    fn after(&self, tests: usize) -> [usize; 3] {
        self.growth[..tests.min(self.tests())].last().copied().unwrap_or_default()
    }
}

#[test]
fn the_stored_sample_of_a_measurement_opens() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/fixtures/format-1");
    let measurement = Measurement::read(&folder).unwrap();
    assert_eq!(measurement.final_branches(), measurement.coverage.branches_taken);
}
