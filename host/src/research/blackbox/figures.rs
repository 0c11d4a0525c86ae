//! blackbox.json: each variant's figures over all problems and runs, and every disagreement.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;
use serde::Serialize;

use super::architecture::Variant;
use super::pytest::test_name;
use super::record::{Delivery, Record};
use super::runner::Verdict;
use super::score::Score;
use super::trial::Study;
use crate::services::llm::{ModelName, Usage};
use crate::sys::confine::{self, Enforced};
use crate::sys::json;

pub const FILE_NAME: &str = "blackbox.json";
const FORMAT: u64 = 1;

/// The mean over the problems of each run, and then over the runs.
#[derive(Serialize)]
pub struct Figure {
    pub mean: f64,
    /// The sample standard deviation of the runs, if there are several.
    pub deviation: Option<f64>,
    runs: Vec<f64>,
}

impl Figure {
    /// `value` gives the figure of one suite, if it has one. `None` if no suite has.
    fn of(suites: &[Scored], value: impl Fn(&Scored) -> Option<f64>) -> Option<Self> {
        let mut by_run = BTreeMap::<_, Vec<_>>::new();
        for suite in suites {
            if let Some(value) = value(suite) {
                by_run.entry(suite.record.run).or_default().push(value);
            }
        }
        let runs: Vec<_> = by_run.values().map(|values| mean_of(values)).collect();
        let degrees_of_freedom = runs.len().checked_sub(1)?;
        let mean = mean_of(&runs);
        let squares: f64 = runs.iter().map(|run| (run - mean).powi(2)).sum();
        let deviation =
            (degrees_of_freedom > 0).then(|| (squares / degrees_of_freedom as f64).sqrt());
        Some(Self { mean, deviation, runs })
    }
}

fn mean_of(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

fn cell(figure: &Option<Figure>, decimals: usize) -> String {
    match figure {
        Some(Figure { mean, deviation: Some(deviation), .. }) => {
            format!("{mean:.decimals$} ± {deviation:.decimals$}")
        }
        Some(Figure { mean, .. }) => format!("{mean:.decimals$}"),
        None => "-".into(),
    }
}

/// One variant's figures.
/// The percentages are missing where no problem has an implementation.
#[derive(Serialize)]
pub struct Row {
    pub name: String,
    pub runs_solution: bool,
    pub tests: Option<Figure>,
    pub passing_percent: Option<Figure>,
    pub first_five_line_percent: Option<Figure>,
    pub line_percent: Option<Figure>,
    pub tokens: Option<Figure>,
    pub second_tries: usize,
    pub empty_suites: usize,
    pub fallbacks: usize,
}

/// One variant's suite in one trial.
struct Scored<'a> {
    record: &'a Record,
    delivery: &'a Delivery,
    score: Score,
}

impl<'a> Scored<'a> {
    fn of(record: &'a Record, variant_index: usize) -> Self {
        let delivery = &record.variants[variant_index];
        let outcomes = delivery.suite.tests.iter().map(|&at| &record.tests[at].outcome);
        Self { record, delivery, score: Score::of(outcomes) }
    }

    fn passing_percent(&self) -> Option<f64> {
        let has_implementation = self.record.statements.is_some();
        has_implementation.then(|| 100.0 * self.score.passing_share())
    }

    /// A number of lines as a percentage of the function's.
    fn line_percent(&self, lines: usize) -> Option<f64> {
        let statements = self.record.statements.as_ref()?.len();
        (statements > 0).then(|| 100.0 * lines as f64 / statements as f64)
    }
}

impl Row {
    /// `index` is the variant's in each record.
    fn of(variant: Variant, index: usize, records: &[Record]) -> Self {
        let suites: Vec<_> = records.iter().map(|record| Scored::of(record, index)).collect();
        Self {
            name: variant.name(),
            runs_solution: variant.runs_solution(),
            tests: Figure::of(&suites, |suite| Some(suite.score.tests as f64)),
            passing_percent: Figure::of(&suites, |suite| suite.passing_percent()),
            first_five_line_percent: Figure::of(&suites, |suite| {
                suite.line_percent(suite.score.first_lines)
            }),
            line_percent: Figure::of(&suites, |suite| suite.line_percent(suite.score.lines)),
            tokens: Figure::of(&suites, |suite| Some(suite.delivery.usage.tokens() as f64)),
            second_tries: suites.iter().map(|suite| suite.delivery.second_tries).sum(),
            empty_suites: suites.iter().filter(|suite| suite.score.tests == 0).count(),
            fallbacks: suites.iter().filter(|suite| suite.delivery.judgement.fell_back).count(),
        }
    }
}

/// A test that fails on the implementation, whether or not a merge or a choice kept it.
#[derive(Serialize)]
pub struct Disagreement {
    pub problem: String,
    run: u64,
    pub code: String,
    verdict: Verdict,
    pub detail: String,
    /// As pytest names it: in a variant's suite if one kept it, and otherwise in a draft.
    pub test: String,
}

fn disagreements(record: &Record) -> Vec<Disagreement> {
    let mut found = Vec::new();
    for (index, tried) in record.tests.iter().enumerate() {
        if tried.outcome.disagrees()
            && let Some(test) = pytest_id(record, index)
        {
            found.push(Disagreement {
                problem: record.problem.clone(),
                run: record.run,
                code: tried.test.code.clone(),
                verdict: tried.outcome.verdict,
                detail: tried.outcome.detail.clone(),
                test,
            });
        }
    }
    found
}

/// The name by which pytest runs the record's test with this index.
fn pytest_id(record: &Record, index: usize) -> Option<String> {
    let delivered = record.variants.iter().map(|delivery| &delivery.suite);
    delivered.chain(&record.authors).find_map(|suite| {
        let position = suite.tests.iter().position(|&at| at == index)?;
        Some(format!("{}::{}", suite.file, test_name(position)))
    })
}

#[derive(Serialize)]
pub struct Summary {
    format: u64,
    pub model: ModelName,
    python: String,
    coverage_py: Option<String>,
    pub confinement: Enforced,
    /// Problems times runs.
    pub trials: usize,
    /// The trials that were finished, which the figures are of.
    pub finished: usize,
    /// It counts each call once, even if several variants share it.
    pub usage: Usage,
    pub variants: Vec<Row>,
    /// The different tests of each trial, and the invalid ones among them.
    pub tests: usize,
    pub invalid_tests: usize,
    /// How often agents had each kind of trouble.
    pub troubles: BTreeMap<String, usize>,
    /// The problems whose implementation cannot be imported, and why.
    pub unusable: BTreeMap<String, String>,
    pub disagreements: Vec<Disagreement>,
}

impl Summary {
    /// Fails if a later release of covhound wrote the file, so that it is not written over.
    pub fn refuse_newer(file: &Path) -> Result<()> {
        json::refuse_newer(file, &std::fs::read(file).unwrap_or_default(), FORMAT)
    }

    pub fn of(
        model: ModelName,
        &Study { variants, sandbox, .. }: &Study,
        trials: usize,
        records: &[Record],
        unusable: BTreeMap<String, String>,
    ) -> Self {
        let rows =
            variants.iter().enumerate().map(|(index, &variant)| Row::of(variant, index, records));
        let calls = || records.iter().flat_map(|record| &record.calls);
        let tests = || records.iter().flat_map(|record| &record.tests);
        let mut troubles = BTreeMap::new();
        for trouble in calls().filter_map(|call| call.trouble.clone()) {
            *troubles.entry(trouble).or_default() += 1;
        }
        Self {
            format: FORMAT,
            model,
            python: sandbox.interpreter.version(),
            coverage_py: sandbox.interpreter.coverage.clone(),
            confinement: confine::enforced(),
            trials,
            finished: records.len(),
            usage: calls().map(|call| call.usage).sum(),
            variants: rows.collect(),
            tests: tests().count(),
            invalid_tests: tests()
                .filter(|tried| tried.outcome.verdict == Verdict::Invalid)
                .count(),
            troubles,
            unusable,
            disagreements: records.iter().flat_map(disagreements).collect(),
        }
    }

    /// The first row is the heading.
    pub fn table(&self) -> Vec<Vec<String>> {
        let heading = [
            "agents",
            "tests",
            "passing %",
            "lines %, first 5",
            "lines %",
            "tokens",
            "second tries",
            "empty",
            "fallbacks",
        ];
        let rows = self.variants.iter().map(|row| {
            vec![
                row.name.clone() + if row.runs_solution { " (runs the solution)" } else { "" },
                cell(&row.tests, 1),
                cell(&row.passing_percent, 1),
                cell(&row.first_five_line_percent, 1),
                cell(&row.line_percent, 1),
                cell(&row.tokens, 0),
                row.second_tries.to_string(),
                row.empty_suites.to_string(),
                row.fallbacks.to_string(),
            ]
        });
        [heading.map(String::from).into()].into_iter().chain(rows).collect()
    }
}
