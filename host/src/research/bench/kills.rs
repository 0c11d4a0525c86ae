//! The tables of mutation analysis: kill rates, their growth with the number of tests, how well
//! branch coverage predicts them, and the kinds of mutant.

use std::collections::BTreeSet;

use super::case::{Case, measured, overall};
use super::measurement::{Kills, Measurement, Rule};
use super::statistics::{mean, median_if_any, r_squared};
use super::table::Table;
use crate::model::mutant::Kind;
use crate::sys::text::visible;

/// The tables give the kill rate of a suite's first so many tests.
const SIZES: [usize; 3] = [5, 10, 20];

/// A column of figures, with one for the runs of each entrant on each program.
struct Column {
    heading: String,
    decimals: usize,
    figure: Box<FigureOfRuns>,
}

type FigureOfRuns = dyn Fn(&[Measurement]) -> Option<f64>;

impl Column {
    /// The median of a share over the seeds, as a percentage.
    fn percent(heading: &str, share: impl Fn(&Kills) -> Option<f64> + 'static) -> Self {
        let figure = move |runs: &[Measurement]| Some(100.0 * median_of(runs, &share)?);
        Self { heading: heading.into(), decimals: 1, figure: Box::new(figure) }
    }

    fn cell(&self, figure: Option<f64>) -> String {
        figure.map_or(String::new(), |figure| format!("{figure:.*}", self.decimals))
    }
}

fn median_of(runs: &[Measurement], figure: impl Fn(&Kills) -> Option<f64>) -> Option<f64> {
    median_if_any(runs.iter().flat_map(|run| &run.kills).filter_map(figure))
}

fn columns(has_equivalents: bool) -> Vec<Column> {
    let tests = |runs: &[Measurement]| median_of(runs, |kills| Some(kills.tests() as f64));
    let mut columns =
        vec![Column { heading: "tests".into(), decimals: 0, figure: Box::new(tests) }];
    columns.push(Column::percent("by output %", |kills| Rule::Output.rate(&kills.all)));
    if has_equivalents {
        columns.push(Column::percent("without equivalents", |kills| {
            Rule::Output.rate_without_equivalents(&kills.all)
        }));
    }
    columns.push(Column::percent("by path %", |kills| Rule::Path.rate(&kills.all)));
    columns.push(Column::percent("by path, in conditions %", |kills| {
        Rule::Path.rate(&kills.in_conditions)
    }));
    if has_equivalents {
        columns.push(Column::percent("without equivalents", |kills| {
            Rule::Path.rate_without_equivalents(&kills.in_conditions)
        }));
    }
    for size in SIZES {
        let rate = move |kills: &Kills| kills.rate_after(size, Rule::Output);
        columns.push(Column::percent(&format!("first {size}"), rate));
    }
    for (heading, rule) in [("R squared", Rule::Output), ("R squared by path", Rule::Path)] {
        let figure = move |runs: &[Measurement]| r_squared(&prefixes(runs, rule));
        columns.push(Column { heading: heading.into(), decimals: 2, figure: Box::new(figure) });
    }
    columns
}

fn heading(labels: &[&str], columns: &[Column]) -> Vec<String> {
    let labels = labels.iter().map(|&label| label.to_owned());
    labels.chain(columns.iter().map(|column| column.heading.clone())).collect()
}

/// A row for each program and method.
pub fn by_program(cases: &[Case], has_equivalents: bool) -> Table {
    let columns = columns(has_equivalents);
    let mut rows = vec![heading(&["program", "bound", "method"], &columns)];
    for case in cases {
        for entrant in case.entrants() {
            let mut row = vec![visible(&case.program), case.bound_cell(), entrant.name.clone()];
            row.extend(columns.iter().map(|column| column.cell((column.figure)(&entrant.runs))));
            rows.push(row);
        }
    }
    Table(rows)
}

/// A row for each method, with means over the programs.
pub fn summary(cases: &[Case], has_equivalents: bool) -> Table {
    let columns = columns(has_equivalents);
    let mut rows = vec![heading(&["method"], &columns)];
    for entrant in overall(cases) {
        let mut row = vec![entrant.label];
        for column in &columns {
            row.push(column.cell(mean_over(&entrant.runs_by_case, &column.figure)));
        }
        rows.push(row);
    }
    Table(rows)
}

/// The mean over the programs that have the figure.
fn mean_over(runs_by_case: &[&[Measurement]], figure: &FigureOfRuns) -> Option<f64> {
    let known: Vec<_> = runs_by_case.iter().filter_map(|runs| figure(runs)).collect();
    (!known.is_empty()).then(|| mean(known))
}

/// The kinds of which some program has mutants.
fn kinds_made(cases: &[Case]) -> BTreeSet<Kind> {
    let kills = measured(cases).into_iter().flat_map(|case| &case.first_run().kills);
    kills.flat_map(|kills| kills.kinds.keys().copied()).collect()
}

/// A row for each program, with its size and the number of its mutants of each kind.
pub fn mutants_by_kind(cases: &[Case]) -> Table {
    let kinds = kinds_made(cases);
    let names = kinds.iter().map(|kind| kind.name());
    let heading = ["program", "bound", "lines"].into_iter().chain(names).chain(["all mutants"]);
    let mut rows = vec![heading.map(String::from).collect()];
    for case in measured(cases) {
        let run = case.first_run();
        let Some(kills) = &run.kills else { continue };
        let mut row = vec![visible(&case.program), case.bound_cell(), run.source_lines.to_string()];
        for kind in &kinds {
            row.push(kills.kinds.get(kind).map_or(0, |counts| counts.mutants).to_string());
        }
        row.push(kills.all.mutants.to_string());
        rows.push(row);
    }
    Table(rows)
}

/// For each rule and method, the kill rate of each kind, as a mean over the programs.
pub fn rates_by_kind(cases: &[Case]) -> Table {
    let kinds = kinds_made(cases);
    let mut heading = vec!["method".to_owned(), "killed".to_owned()];
    heading.extend(kinds.iter().map(|kind| format!("{} %", kind.name())));
    let mut rows = vec![heading];
    for rule in Rule::BOTH {
        for entrant in overall(cases) {
            let mut row = vec![entrant.label, rule.name().into()];
            for &kind in &kinds {
                let column = Column::percent("", move |kills| rule.rate(kills.kinds.get(&kind)?));
                row.push(column.cell(mean_over(&entrant.runs_by_case, &column.figure)));
            }
            rows.push(row);
        }
    }
    Table(rows)
}

/// The share of branches taken and the kill rate, for each suite's first test, for its first two,
/// and so on.
pub(super) fn prefixes(runs: &[Measurement], rule: Rule) -> Vec<(f64, f64)> {
    let mut points = Vec::new();
    for run in runs {
        let Some(kills) = &run.kills else { continue };
        let branches = run.coverage.branches.max(1) as f64;
        for tests in 1..=kills.tests() {
            let branch_share = kills.branches_after(tests) as f64 / branches;
            points.extend(kills.rate_after(tests, rule).map(|rate| (branch_share, rate)));
        }
    }
    points
}
