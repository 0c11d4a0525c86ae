//! mutation.json. docs/formats.md describes it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::result::MutantResult;
use super::runner::Effect;
use crate::frontend::mutants::MutantList;
use crate::model::coverage::Place;
use crate::model::mutant::Kind;
use crate::model::suite::Test;

pub const FILE_NAME: &str = "mutation.json";
pub const FORMAT: u64 = 1;

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Counts {
    /// The number of mutants that compile.
    pub mutants: usize,
    /// This includes those that timed out.
    pub killed_by_output: usize,
    pub killed_by_path: usize,
    pub timed_out: usize,
    pub unreached: usize,
    pub not_compiling: usize,
    pub equivalent_in_output: usize,
    pub equivalent_in_path: usize,
}

impl Counts {
    fn add(&mut self, result: &MutantResult) {
        let status = Status::of(result);
        self.mutants += usize::from(status != Status::NotCompiling);
        self.killed_by_output += usize::from(result.by_output.is_some());
        self.killed_by_path += usize::from(result.by_path.is_some());
        self.timed_out += usize::from(status == Status::TimedOut);
        self.unreached += usize::from(status == Status::Unreached);
        self.not_compiling += usize::from(status == Status::NotCompiling);
        self.equivalent_in_output += usize::from(result.is_equivalent_in_output);
        self.equivalent_in_path += usize::from(result.is_equivalent_in_path);
    }

    pub fn rate_by_output(&self) -> KillRate {
        self.rate(self.killed_by_output, self.equivalent_in_output)
    }

    pub fn rate_by_path(&self) -> KillRate {
        self.rate(self.killed_by_path, self.equivalent_in_path)
    }

    fn rate(&self, killed: usize, equivalent: usize) -> KillRate {
        let share_of = |all: usize| if all == 0 { 1.0 } else { killed as f64 / all as f64 };
        KillRate {
            of_all: share_of(self.mutants),
            of_killable: share_of(self.mutants.saturating_sub(equivalent)),
        }
    }
}

/// The share of mutants that were killed, from 0 to 1.
pub struct KillRate {
    pub of_all: f64,
    /// This leaves out the mutants that were shown to be equivalent.
    pub of_killable: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    Killed,
    TimedOut,
    Survived,
    Unreached,
    NotCompiling,
}

impl Status {
    fn of(result: &MutantResult) -> Self {
        match result.by_output {
            _ if result.does_not_compile => Self::NotCompiling,
            Some((_, Effect::TimedOut)) => Self::TimedOut,
            Some(_) => Self::Killed,
            None if result.is_reached => Self::Survived,
            None => Self::Unreached,
        }
    }
}

#[derive(Serialize)]
pub struct MutantEntry {
    #[serde(flatten)]
    pub place: Place,
    pub column: usize,
    pub kind: Kind,
    pub diff: String,
    pub in_condition: bool,
    /// This goes by output, not by path.
    pub status: Status,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub killed_by: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path_differs_in: Option<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub equivalent: bool,
}

#[derive(Serialize)]
pub struct Report {
    format: u64,
    #[serde(flatten)]
    pub all: Counts,
    pub in_conditions: Counts,
    pub kinds: BTreeMap<Kind, Counts>,
    /// Kills by output and by path after each test.
    pub growth: Vec<[usize; 2]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sampled_from: Option<usize>,
    pub equivalents_checked: bool,
    pub built_alone: usize,
    pub unparsed: Vec<Place>,
    pub results: Vec<MutantEntry>,
}

impl Report {
    pub(super) fn new(
        mutants: &dyn MutantList,
        tests: &[Test],
        results: &[MutantResult],
        equivalents_checked: bool,
        built_alone: usize,
    ) -> Self {
        let mut report = Self {
            format: FORMAT,
            all: Counts::default(),
            in_conditions: Counts::default(),
            kinds: BTreeMap::new(),
            growth: growth(results, tests.len()),
            sampled_from: (mutants.total() > results.len()).then_some(mutants.total()),
            equivalents_checked,
            built_alone,
            unparsed: mutants.unparsed().to_vec(),
            results: Vec::new(),
        };
        for (index, (mutant, result)) in mutants.list().iter().zip(results).enumerate() {
            report.all.add(result);
            report.kinds.entry(mutant.edit.kind).or_default().add(result);
            if mutant.in_condition {
                report.in_conditions.add(result);
            }
            report.results.push(MutantEntry {
                place: mutant.place.clone(),
                column: mutant.column,
                kind: mutant.edit.kind,
                diff: mutants.diff(index),
                in_condition: mutant.in_condition,
                status: Status::of(result),
                killed_by: result.by_output.map(|(test, _)| tests[test].name.clone()),
                path_differs_in: result.by_path.map(|test| tests[test].name.clone()),
                equivalent: result.is_equivalent_in_output,
            });
        }
        report
    }
}

/// For each test, the kills by output and by path that the suite has made up to and including it.
fn growth(results: &[MutantResult], test_count: usize) -> Vec<[usize; 2]> {
    let after_test = |last: usize| {
        let by_output =
            results.iter().filter(|each| each.by_output.is_some_and(|(test, _)| test <= last));
        let by_path = results.iter().filter(|each| each.by_path.is_some_and(|test| test <= last));
        [by_output.count(), by_path.count()]
    };
    (0..test_count).map(after_test).collect()
}
