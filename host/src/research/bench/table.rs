//! The tables of a study: a row for each program, bound and policy, with medians over the seeds.

use anyhow::Result;

use super::case::{Case, Entrant, entrant_names, measured, overall};
use super::measurement::{Measurement, Rule};
use super::race;
use super::statistics::{mean, median, median_if_any, spread};
use crate::frontend::diagnostics;
use crate::sys::text::visible;

/// A column of figures.
#[derive(Clone, Copy)]
struct Metric {
    heading: &'static str,
    decimals: usize,
    /// The figure of one run, if it has one.
    of_run: fn(&Measurement) -> Option<f64>,
    /// Whether another tool's suite has the figure too.
    is_for_tools: bool,
}

const BRANCH_PERCENT: Metric =
    Metric::new("branch %", 1, |run| Some(100.0 * run.coverage.branch_share()));
const LINE_PERCENT: Metric =
    Metric::new("line %", 1, |run| Some(100.0 * run.coverage.line_share()));
const KILLED_BY_PATH: Metric = Metric::new("killed by path %", 1, |run| {
    Some(100.0 * Rule::Path.rate(&run.kills.as_ref()?.all)?)
});
const METRICS: [Metric; 8] = [
    Metric::new("branches", 0, |run| Some(run.coverage.branches_taken as f64)),
    BRANCH_PERCENT,
    LINE_PERCENT,
    Metric::new("tests", 0, |run| run.tests.map(|tests| tests as f64)),
    Metric::new("last gain at", 0, |run| Some(run.growth.last()?.executions as f64)),
    Metric::new("last gain, s", 2, |run| Some(run.growth.last()?.seconds)),
    Metric::new("executions", 0, |run| Some(run.executions as f64)).only_of_own(),
    Metric::new("seconds", 1, |run| Some(run.search_seconds)).only_of_own(),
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
        Some(100.0 * Rule::Output.rate(&run.kills.as_ref()?.all)?)
    }),
    KILLED_BY_PATH,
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
        Self { heading, decimals, of_run, is_for_tools: true }
    }

    const fn only_of_own(self) -> Self {
        Self { is_for_tools: false, ..self }
    }

    /// The figure is blank unless every run has one.
    fn figure(&self, Entrant { runs, is_own, .. }: &Entrant) -> Figure {
        if !is_own && !self.is_for_tools {
            return Figure::default();
        }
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
    let runs = || cases.iter().flat_map(Case::entrants).flat_map(|entrant| &entrant.runs);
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
    /// A figure for each metric, or else why the program or the suite could not be measured.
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
        for (index, entrant) in case.entrants().iter().enumerate() {
            let pace = paces.get(index);
            let pace = pace.map(|pace| pace_cells(pace.executions, pace.seconds, pace.reached));
            let figures = if entrant.runs.is_empty() {
                Err(cause(&entrant.notes.concat()))
            } else {
                Ok(metrics.iter().map(|metric| metric.figure(entrant)).collect())
            };
            rows.push(Row {
                labels: labels(&entrant.name, entrant.runs.len()),
                figures,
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
        let mut table: Vec<Vec<_>> = vec![heading.map(String::from).collect()];
        let standings = race::standings(cases, baseline);
        for (index, entrant) in overall(cases).into_iter().enumerate() {
            let by_case = entrant.runs_by_case.iter();
            let percents =
                by_case.map(|runs| median(runs.iter().filter_map(BRANCH_PERCENT.of_run)));
            let mut cells = vec![entrant.label];
            if !entrant.runs_by_case.is_empty() {
                cells.push(format!("{:.2}", mean(percents)));
            }
            if let Some(&race::Standing { programs, reached, executions, seconds }) =
                standings.get(index)
            {
                cells.push(format!("{reached} of {programs}"));
                cells.extend(pace_cells(executions, seconds, reached == programs));
            }
            cells.resize(table[0].len(), String::new());
            table.push(cells);
        }
        Self(table)
    }

    /// The table that the papers have: for each bound and program, the median branch and line
    /// coverage of each method and tool, and its kills by path if those were measured.
    pub fn of_paper(cases: &[Case]) -> Self {
        let mut cases = measured(cases);
        cases.sort_by_key(|case| case.bound);
        let mut metrics = vec![BRANCH_PERCENT, LINE_PERCENT];
        if cases.iter().any(|case| case.first_run().kills.is_some()) {
            metrics.push(KILLED_BY_PATH);
        }

        let mut heading = ["program", "bound", "lines"].map(String::from).to_vec();
        for metric in &metrics {
            for name in entrant_names(&cases) {
                heading.push(format!("{} {name}", metric.heading));
            }
        }
        let mut table = vec![heading];
        for case in cases {
            let source_lines = case.first_run().source_lines.to_string();
            let mut cells = vec![visible(&case.program), case.bound_cell(), source_lines];
            for metric in &metrics {
                for entrant in case.entrants() {
                    let figure = median_if_any(entrant.runs.iter().filter_map(metric.of_run));
                    cells.push(figure.map_or(String::new(), |figure| format!("{figure:.1}")));
                }
            }
            table.push(cells);
        }
        Self(table)
    }

    /// A row for each note on another tool's suite, or `None` if there are none.
    pub fn of_notes(cases: &[Case]) -> Option<Self> {
        let mut table = vec![["program", "bound", "suite", "note"].map(String::from).to_vec()];
        for case in cases {
            for Entrant { name, runs, notes, .. } in case.entrants() {
                let lead = if runs.is_empty() { "not measured: " } else { "" };
                for note in notes {
                    let note = format!("{lead}{}", visible(note));
                    table.push(vec![visible(&case.program), case.bound_cell(), name.clone(), note]);
                }
            }
        }
        (table.len() > 1).then_some(Self(table))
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
