//! The tables of a study: a row for each program, bound and policy, with medians over the seeds.

use anyhow::Result;

use super::case::{Case, entrant_names, measured};
use super::measurement::Measurement;
use super::race;
use super::statistics::{median, spread};
use crate::frontend::diagnostics;
use crate::sys::text::visible;

/// A column of figures.
#[derive(Clone, Copy)]
struct Metric {
    heading: &'static str,
    decimals: usize,
    /// The figure of one run, if it has one.
    of_run: fn(&Measurement) -> Option<f64>,
}

const BRANCH_PERCENT: Metric =
    Metric::new("branch %", 1, |run| Some(100.0 * run.coverage.branch_share()));
const LINE_PERCENT: Metric =
    Metric::new("line %", 1, |run| Some(100.0 * run.coverage.line_share()));
const METRICS: [Metric; 8] = [
    Metric::new("branches", 0, |run| Some(run.coverage.branches_taken as f64)),
    BRANCH_PERCENT,
    LINE_PERCENT,
    Metric::new("tests", 0, |run| run.tests.map(|tests| tests as f64)),
    Metric::new("last gain at", 0, |run| Some(run.growth.last()?.executions as f64)),
    Metric::new("last gain, s", 2, |run| Some(run.growth.last()?.seconds)),
    Metric::new("executions", 0, |run| Some(run.executions as f64)),
    Metric::new("seconds", 1, |run| Some(run.search_seconds)),
];
/// Columns that only a study with a model has.
const MODEL_METRICS: [Metric; 4] = [
    Metric::new("calls", 0, |run| Some(run.model.as_ref()?.usage.calls as f64)),
    Metric::new("tokens", 0, |run| Some(run.model.as_ref()?.usage.tokens() as f64)),
    Metric::new("predicted %", 1, |run| {
        let model = run.model.as_ref()?;
        Some(100.0 * model.right_predictions as f64 / model.predictions.max(1) as f64)
    }),
    Metric::new("reduction %", 1, |run| run.reduction_percent),
];
/// Columns that only a study with mutation analysis has.
const KILL_METRICS: [Metric; 3] = [
    Metric::new("mutants", 0, |run| Some(run.kills.as_ref()?.all.mutants as f64)),
    Metric::new("killed by output %", 1, |run| {
        Some(100.0 * run.kills.as_ref()?.all.rate_by_output().of_all)
    }),
    Metric::new("killed by path %", 1, |run| {
        Some(100.0 * run.kills.as_ref()?.all.rate_by_path().of_all)
    }),
];
/// The columns before the metrics, and those after them.
const LABELS: [&str; 4] = ["program", "bound", "policy", "seeds"];
const PACES: [&str; 2] = ["relative executions", "relative seconds"];

impl Metric {
    const fn new(
        heading: &'static str,
        decimals: usize,
        of_run: fn(&Measurement) -> Option<f64>,
    ) -> Self {
        Self { heading, decimals, of_run }
    }

    /// The figure is blank unless every run has one.
    fn figure(&self, runs: &[Measurement]) -> Figure {
        let numbers: Option<Vec<_>> = runs.iter().map(self.of_run).collect();
        let Some(spread) = numbers.map(spread) else { return Figure::default() };
        let text = |number: f64| format!("{number:.*}", self.decimals);
        Figure {
            median: text(spread.median),
            least: text(spread.least),
            greatest: text(spread.greatest),
        }
    }
}

/// The metrics that apply to a study.
fn metrics(cases: &[Case]) -> Vec<Metric> {
    let runs = || cases.iter().flat_map(Case::entrants).flat_map(|(_, runs)| runs);
    let mut metrics = METRICS.to_vec();
    if runs().any(|run| run.model.is_some()) {
        metrics.extend(MODEL_METRICS);
    }
    if runs().any(|run| run.kills.is_some()) {
        metrics.extend(KILL_METRICS);
    }
    metrics
}

/// One metric over the seeds, as text.
#[derive(Clone, Default)]
struct Figure {
    median: String,
    least: String,
    greatest: String,
}

impl Figure {
    fn cell(self) -> String {
        let Self { median, least, greatest } = self;
        if least == greatest { median } else { format!("{median} ({least}-{greatest})") }
    }
}

struct Row {
    labels: [String; LABELS.len()],
    /// A figure for each metric, or else why the program could not be measured.
    figures: Result<Vec<Figure>, String>,
    paces: [String; PACES.len()],
}

fn rows(cases: &[Case], baseline: &str) -> Vec<Row> {
    let metrics = metrics(cases);
    let mut rows = Vec::new();
    for case in cases {
        let labels = |policy: &str, seeds: usize| {
            [visible(&case.program), case.bound_cell(), policy.into(), seeds.to_string()]
        };
        if let Err(error) = &case.outcome {
            let figures = Err(cause(error));
            rows.push(Row { labels: labels("", 0), figures, paces: Default::default() });
            continue;
        }
        let paces = race::paces(case.entrants(), baseline).unwrap_or_default();
        for (index, (policy, runs)) in case.entrants().iter().enumerate() {
            let pace = paces.get(index);
            let pace = pace.map(|pace| pace_cells(pace.executions, pace.seconds, pace.reached));
            rows.push(Row {
                labels: labels(policy, runs.len()),
                figures: Ok(metrics.iter().map(|metric| metric.figure(runs)).collect()),
                paces: pace.unwrap_or_default(),
            });
        }
    }
    rows
}

/// The most telling line of an error: the compiler's first, or else the first of all.
fn cause(error: &str) -> String {
    let line = diagnostics::errors(error).next().map(|first| first.text).or(error.lines().next());
    visible(line.unwrap_or_default())
}

/// The paces of a policy that did not reach the goal are lower bounds, and get a `>`.
fn pace_cells(executions: f64, seconds: f64, reached: bool) -> [String; PACES.len()] {
    let sign = if reached { "" } else { ">" };
    [format!("{sign}{executions:.2}"), format!("{sign}{seconds:.2}")]
}

/// A table of text, whose first row is the heading. A row may have fewer cells than the heading,
/// and its last cell then runs on through the remaining columns.
pub struct Table(pub Vec<Vec<String>>);

impl Table {
    /// A row for each program, bound and policy. Each figure is `median (least-greatest)`.
    pub fn of_cases(cases: &[Case], baseline: &str) -> Self {
        let metrics = metrics(cases).into_iter().map(|metric| metric.heading);
        let heading = LABELS.into_iter().chain(metrics).chain(PACES);
        let mut table = vec![heading.map(String::from).collect()];
        for Row { labels, figures, paces } in rows(cases, baseline) {
            let mut cells = labels.to_vec();
            match figures {
                Ok(figures) => cells.extend(figures.into_iter().map(Figure::cell).chain(paces)),
                Err(error) => cells.push(format!("failed: {error}")),
            }
            table.push(cells);
        }
        Self(table)
    }

    /// A row for each policy, over all programs.
    pub fn of_policies(cases: &[Case], baseline: &str) -> Self {
        let reaches = format!("reaches {baseline}'s branches on");
        let heading = ["policy", "mean branch %", &reaches].into_iter().chain(PACES);
        let mut table = vec![heading.map(String::from).collect()];
        for standing in race::standings(cases, baseline) {
            let race::Standing { policy, programs, reached, executions, seconds, branch_share } =
                standing;
            let percent = format!("{:.2}", 100.0 * branch_share);
            let mut cells = vec![policy, percent, format!("{reached} of {programs}")];
            cells.extend(pace_cells(executions, seconds, reached == programs));
            table.push(cells);
        }
        Self(table)
    }

    /// The table of the PPO-LLM paper: for each bound and program, the median branch and line
    /// coverage of each method.
    pub fn of_paper(cases: &[Case]) -> Self {
        let mut cases = measured(cases);
        cases.sort_by_key(|case| case.bound);
        let metrics = [BRANCH_PERCENT, LINE_PERCENT];

        let mut heading = ["program", "bound", "lines"].map(String::from).to_vec();
        for metric in metrics {
            for name in entrant_names(&cases) {
                heading.push(format!("{} {name}", metric.heading));
            }
        }
        let mut table = vec![heading];
        for case in cases {
            let (_, first_runs) = &case.entrants()[0];
            let source_lines = first_runs[0].source_lines.to_string();
            let mut cells = vec![visible(&case.program), case.bound_cell(), source_lines];
            for metric in metrics {
                for (_, runs) in case.entrants() {
                    cells.push(format!("{:.1}", median(runs.iter().filter_map(metric.of_run))));
                }
            }
            table.push(cells);
        }
        Self(table)
    }

    /// The lines of the table, with its columns aligned by spaces.
    pub fn plain(&self) -> Vec<String> {
        let widths: Vec<_> = (0..self.0[0].len()).map(|column| self.width(column)).collect();
        let mut lines = Vec::new();
        for row in &self.0 {
            let cells = row.iter().zip(&widths);
            let line: String = cells.map(|(cell, width)| format!("{cell:<width$}  ")).collect();
            lines.push(line.trim_end().to_owned());
        }
        lines
    }

    /// The text of an error runs on through the columns of the figures, and does not widen them.
    fn width(&self, column: usize) -> usize {
        let columns = self.0[0].len();
        let rows = self.0.iter().filter(|row| column < LABELS.len() || row.len() == columns);
        rows.map(|row| row[column].chars().count()).max().unwrap_or(0)
    }

    pub fn markdown(&self) -> String {
        let mut lines = Vec::new();
        for row in &self.0 {
            let cells: Vec<_> = row.iter().map(|cell| escape_markdown(cell)).collect();
            lines.push(format!("| {} |\n", cells.join(" | ")));
        }
        lines.insert(1, format!("|{}\n", " --- |".repeat(self.0[0].len())));
        lines.concat()
    }
}

fn escape_markdown(text: &str) -> String {
    let mut escaped = String::new();
    for letter in text.chars() {
        if "\\`*_[]<>|&~$".contains(letter) {
            escaped.push('\\');
        }
        escaped.push(letter);
    }
    escaped
}

/// The rows of [`Table::of_cases`], with three columns for each metric and one for an error.
pub fn csv(cases: &[Case], baseline: &str) -> Result<Vec<u8>> {
    let metrics = metrics(cases);
    let mut heading = LABELS.map(String::from).to_vec();
    for metric in &metrics {
        for which in ["median", "least", "greatest"] {
            heading.push(format!("{} {which}", metric.heading));
        }
    }
    heading.extend(PACES.map(String::from));
    heading.push("error".into());

    let mut writer = csv::Writer::from_writer(Vec::new());
    writer.write_record(heading)?;
    for Row { labels, figures, paces } in rows(cases, baseline) {
        let (figures, error) = match figures {
            Ok(figures) => (figures, String::new()),
            Err(error) => (vec![Figure::default(); metrics.len()], error),
        };
        let mut cells = labels.to_vec();
        for Figure { median, least, greatest } in figures {
            cells.extend([median, least, greatest]);
        }
        cells.extend(paces);
        cells.push(error);
        writer.write_record(cells.into_iter().map(never_a_formula))?;
    }
    Ok(writer.into_inner()?)
}

/// A spreadsheet would run a cell such as the file name `=a.c` as a formula.
fn never_a_formula(cell: String) -> String {
    if cell.starts_with(['=', '+', '-', '@']) { format!("'{cell}") } else { cell }
}
