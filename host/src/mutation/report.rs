//! mutation.json. docs/formats.md describes it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::runner::Effect;
use super::{AnalysisOptions, Verdict};
use crate::frontend::c::mutants::Plan;
use crate::model::coverage::Place;
use crate::model::mutant::Kind;
use crate::model::suite::Test;

pub const FILE_NAME: &str = "mutation.json";
pub const FORMAT: u64 = 1;

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Counts {
    /// Those that compile.
    pub mutants: usize,
    /// With those that timed out.
    pub killed_by_output: usize,
    pub killed_by_path: usize,
    pub timed_out: usize,
    pub unreached: usize,
    pub not_compiling: usize,
    pub equivalent_in_output: usize,
    pub equivalent_in_path: usize,
}

impl Counts {
    fn add(&mut self, verdict: &Verdict) {
        let status = Status::of(verdict);
        let [in_output, in_path] = verdict.is_equivalent;
        for (count, holds) in [
            (&mut self.mutants, status != Status::NotCompiling),
            (&mut self.killed_by_output, verdict.by_output.is_some()),
            (&mut self.killed_by_path, verdict.by_path.is_some()),
            (&mut self.timed_out, status == Status::TimedOut),
            (&mut self.unreached, status == Status::Unreached),
            (&mut self.not_compiling, status == Status::NotCompiling),
            (&mut self.equivalent_in_output, in_output),
            (&mut self.equivalent_in_path, in_path),
        ] {
            *count += usize::from(holds);
        }
    }

    /// By output and by path, each over all mutants and over those that are not shown to be equivalent.
    pub fn rates(&self) -> [[f64; 2]; 2] {
        let rate = |killed: usize, of: usize| if of == 0 { 1.0 } else { killed as f64 / of as f64 };
        [
            (self.killed_by_output, self.equivalent_in_output),
            (self.killed_by_path, self.equivalent_in_path),
        ]
        .map(|(killed, equivalent)| {
            [rate(killed, self.mutants), rate(killed, self.mutants.saturating_sub(equivalent))]
        })
    }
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
    fn of(verdict: &Verdict) -> Self {
        match verdict.by_output {
            _ if verdict.does_not_compile => Self::NotCompiling,
            Some((_, Effect::TimedOut)) => Self::TimedOut,
            Some(_) => Self::Killed,
            None if verdict.is_reached => Self::Survived,
            None => Self::Unreached,
        }
    }
}

#[derive(Serialize)]
pub struct Entry {
    #[serde(flatten)]
    pub place: Place,
    pub column: usize,
    pub kind: Kind,
    pub diff: String,
    pub in_condition: bool,
    /// By output.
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
    pub results: Vec<Entry>,
}

impl Report {
    pub(super) fn new(
        plan: &Plan,
        tests: &[Test],
        verdicts: &[Verdict],
        settings: AnalysisOptions,
        built_alone: usize,
    ) -> Self {
        let mut report = Self {
            format: FORMAT,
            all: Counts::default(),
            in_conditions: Counts::default(),
            kinds: BTreeMap::new(),
            growth: vec![[0; 2]; tests.len()],
            sampled_from: (plan.total > verdicts.len()).then_some(plan.total),
            equivalents_checked: settings.equivalents,
            built_alone,
            unparsed: plan.unparsed.clone(),
            results: Vec::new(),
        };
        for (index, (mutant, verdict)) in plan.mutants.iter().zip(verdicts).enumerate() {
            report.all.add(verdict);
            report.kinds.entry(mutant.edit.kind).or_default().add(verdict);
            if mutant.in_condition {
                report.in_conditions.add(verdict);
            }
            let killers = [verdict.by_output.map(|(test, _)| test), verdict.by_path];
            for (rule, first) in killers.into_iter().enumerate() {
                report.growth[first.unwrap_or(tests.len())..]
                    .iter_mut()
                    .for_each(|kills| kills[rule] += 1);
            }
            let [killed_by, path_differs_in] = killers.map(|test| Some(tests[test?].name.clone()));
            report.results.push(Entry {
                place: mutant.place.clone(),
                column: mutant.column,
                kind: mutant.edit.kind,
                diff: plan.diff(index),
                in_condition: mutant.in_condition,
                status: Status::of(verdict),
                killed_by,
                path_differs_in,
                equivalent: verdict.is_equivalent[0],
            });
        }
        report
    }
}
