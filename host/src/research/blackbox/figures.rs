//! blackbox.json: each variant's figures over all problems and runs, and every disagreement.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;
use serde::Serialize;

use super::architecture::Variant;
use super::pytest::test_name;
use super::record::{Delivery, Record};
use super::runner::{Outcome, Verdict};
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
    /// From a run's number and a value for each suite.
    fn of(values: impl Iterator<Item = (u64, f64)>) -> Option<Self> {
        let mut by_run = BTreeMap::<_, Vec<_>>::new();
        values.for_each(|(run, value)| by_run.entry(run).or_default().push(value));
        let mean_of = |values: &Vec<f64>| values.iter().sum::<f64>() / values.len() as f64;
        let runs: Vec<_> = by_run.values().map(mean_of).collect();
        let (mean, degrees) = (mean_of(&runs), runs.len().checked_sub(1)?);
        let squares: f64 = runs.iter().map(|run| (run - mean).powi(2)).sum();
        Some(Self {
            mean,
            deviation: (degrees > 0).then(|| (squares / degrees as f64).sqrt()),
            runs,
        })
    }
}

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

/// A suite, with its record and score.
type Scored<'a> = (&'a Record, &'a Delivery, Score);

impl Row {
    fn of(variant: Variant, suites: &[Scored]) -> Self {
        let figure = |value: &dyn Fn(&Scored) -> Option<f64>| {
            Figure::of(suites.iter().filter_map(|suite| Some((suite.0.run, value(suite)?))))
        };
        let covered = |record: &Record, lines: usize| {
            let statements =
                record.statements.as_ref().filter(|statements| !statements.is_empty())?;
            Some(100.0 * lines as f64 / statements.len() as f64)
        };
        Self {
            name: variant.name(),
            runs_solution: variant.runs_solution(),
            tests: figure(&|(.., score)| Some(score.tests as f64)),
            passing_percent: figure(&|(record, _, score)| {
                record.statements.as_ref().map(|_| 100.0 * score.passing_share())
            }),
            first_five_line_percent: figure(&|(record, _, score)| {
                covered(record, score.first_lines)
            }),
            line_percent: figure(&|(record, _, score)| covered(record, score.lines)),
            tokens: figure(&|(_, made, _)| Some(made.usage.tokens() as f64)),
            second_tries: suites.iter().map(|(_, made, _)| made.second_tries).sum(),
            empty_suites: suites.iter().filter(|(.., score)| score.tests == 0).count(),
            fallbacks: suites.iter().filter(|(_, made, _)| made.judgement.fell_back).count(),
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

fn disagreements(record: &Record) -> impl Iterator<Item = Disagreement> {
    let failing = record.tests.iter().enumerate().filter(|(_, tried)| tried.outcome.disagrees());
    failing.filter_map(|(index, tried)| {
        let test = record.variants.iter().map(|made| &made.suite).chain(&record.authors).find_map(
            |suite| {
                Some(format!(
                    "{}::{}",
                    suite.file,
                    test_name(suite.tests.iter().position(|&at| at == index)?)
                ))
            },
        )?;
        let Outcome { verdict, detail, .. } = tried.outcome.clone();
        let (problem, code) = (record.problem.clone(), tried.test.code.clone());
        Some(Disagreement { problem, run: record.run, code, verdict, detail, test })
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
    /// Those that the figures are of.
    pub finished: usize,
    /// Each call once, though variants share them.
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
    /// So that a later release's results are not written over.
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
        let row = |(index, &variant): (usize, &Variant)| {
            let suites = records.iter().map(|record| {
                let made = &record.variants[index];
                (
                    record,
                    made,
                    Score::of(made.suite.tests.iter().map(|&at| &record.tests[at].outcome)),
                )
            });
            Row::of(variant, &suites.collect::<Vec<_>>())
        };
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
            variants: variants.iter().enumerate().map(row).collect(),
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
        let confinement = |figure: &Option<Figure>, decimals: usize| match figure {
            Some(Figure { mean, deviation: Some(by), .. }) => {
                format!("{mean:.decimals$} ± {by:.decimals$}")
            }
            Some(Figure { mean, .. }) => format!("{mean:.decimals$}"),
            None => "-".into(),
        };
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
                confinement(&row.tests, 1),
                confinement(&row.passing_percent, 1),
                confinement(&row.first_five_line_percent, 1),
                confinement(&row.line_percent, 1),
                confinement(&row.tokens, 0),
                row.second_tries.to_string(),
                row.empty_suites.to_string(),
                row.fallbacks.to_string(),
            ]
        });
        [heading.map(String::from).into()].into_iter().chain(rows).collect()
    }
}
