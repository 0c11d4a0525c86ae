//! A row for each program, bound and policy, with medians over the seeds and their spread.

use anyhow::Result;

use super::{Case, Measurement, spread};
use crate::text::visible;

/// A heading, how many decimals it is shown with, and the figure of one run.
type Metric = (&'static str, usize, fn(&Measurement) -> f64);

const METRICS: [Metric; 7] = [
    ("branches", 0, |run| run.coverage.branches_taken as f64),
    ("branch %", 1, |run| 100.0 * run.coverage.branch_share()),
    ("line %", 1, |run| 100.0 * run.coverage.line_share()),
    ("tests", 0, |run| run.tests as f64),
    ("last gain at", 0, |run| run.growth.last().map_or(0, |point| point.executions) as f64),
    ("executions", 0, |run| run.executions as f64),
    ("seconds", 1, |run| run.search_seconds),
];
const LABELS: [&str; 4] = ["program", "bound", "policy", "seeds"];

/// The labels, and the figures or else the cause of the failure.
type Row = ([String; 4], Result<Vec<[String; 3]>, String>);

fn rows(cases: &[Case]) -> Vec<Row> {
    let mut rows = Vec::new();
    for case in cases {
        let bound = case.bound.map_or(String::new(), |bound| bound.to_string());
        let labels = |policy: &str, seeds: usize| {
            [visible(&case.program), bound.clone(), policy.into(), seeds.to_string()]
        };
        match &case.outcome {
            Err(error) => {
                let cause =
                    error.lines().find(|line| line.contains("error:")).or(error.lines().next());
                rows.push((labels("", 0), Err(visible(cause.unwrap_or_default()))));
            }
            Ok(policies) => rows.extend(policies.iter().map(|(policy, runs)| {
                let figure = |&(_, decimals, of): &Metric| {
                    spread(runs.iter().map(of)).map(|number| format!("{number:.decimals$}"))
                };
                (labels(policy, runs.len()), Ok(METRICS.iter().map(figure).collect()))
            })),
        }
    }
    rows
}

/// The heading and the rows, with each figure as `median (least-greatest)`.
fn cells(cases: &[Case]) -> Vec<Vec<String>> {
    let heading =
        LABELS.into_iter().chain(METRICS.map(|metric| metric.0)).map(String::from).collect();
    let cell = |[median, least, greatest]: [String; 3]| {
        if least == greatest { median } else { format!("{median} ({least}-{greatest})") }
    };
    let body = rows(cases).into_iter().map(|(labels, figures)| {
        let figures = figures.map_or_else(
            |error| vec![format!("failed: {error}")],
            |figures| figures.into_iter().map(cell).collect(),
        );
        [labels.to_vec(), figures].concat()
    });
    [heading].into_iter().chain(body).collect()
}

pub fn plain(cases: &[Case]) -> Vec<String> {
    let cells = cells(cases);
    // An error's text runs on through the columns of the figures, and does not widen them.
    let width = |column: usize| {
        let fitting =
            cells.iter().filter(|row| column < LABELS.len() || row.len() == cells[0].len());
        fitting.map(|row| row[column].chars().count()).max().unwrap_or(0)
    };
    let widths: Vec<_> = (0..cells[0].len()).map(width).collect();
    let line = |row: &Vec<String>| {
        row.iter().zip(&widths).map(|(cell, width)| format!("{cell:<width$}  ")).collect::<String>()
    };
    cells.iter().map(|row| line(row).trim_end().to_owned()).collect()
}

pub fn markdown(cases: &[Case]) -> String {
    let escaped = |cell: &String| -> String {
        cell.chars()
            .flat_map(|letter| {
                "\\`*_[]<>|&~$".contains(letter).then_some('\\').into_iter().chain([letter])
            })
            .collect()
    };
    let cells = cells(cases);
    let mut lines: Vec<_> = cells
        .iter()
        .map(|row| format!("| {} |\n", row.iter().map(escaped).collect::<Vec<_>>().join(" | ")))
        .collect();
    lines.insert(1, format!("|{}\n", " --- |".repeat(cells[0].len())));
    lines.concat()
}

pub fn csv(cases: &[Case]) -> Result<Vec<u8>> {
    // A spreadsheet would run such a name as a formula.
    let as_text = |cell: String| {
        if cell.starts_with(['=', '+', '-', '@']) { format!("'{cell}") } else { cell }
    };
    let figures = METRICS.iter().flat_map(|metric| {
        ["median", "least", "greatest"].map(|which| format!("{} {which}", metric.0))
    });
    let mut writer = csv::Writer::from_writer(Vec::new());
    writer.write_record(
        LABELS.map(String::from).into_iter().chain(figures).chain(["error".into()]),
    )?;
    for (labels, figures) in rows(cases) {
        let (figures, error) = figures.map_or_else(
            |error| (vec![Default::default(); METRICS.len()], error),
            |figures| (figures, String::new()),
        );
        writer
            .write_record(labels.into_iter().chain(figures.concat()).chain([error]).map(as_text))?;
    }
    Ok(writer.into_inner()?)
}
