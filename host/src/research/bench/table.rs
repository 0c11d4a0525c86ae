//! A row for each program, bound and policy, with medians over the seeds and their spread.

use anyhow::Result;

use super::{Case, Measurement, race, spread};
use crate::sys::text::visible;

/// A heading, how many decimals it is shown with, and the figure of one run if it has one.
type Metric = (&'static str, usize, fn(&Measurement) -> Option<f64>);

const METRICS: [Metric; 8] = [
    ("branches", 0, |run| Some(run.coverage.branches_taken as f64)),
    ("branch %", 1, |run| Some(100.0 * run.coverage.branch_share())),
    ("line %", 1, |run| Some(100.0 * run.coverage.line_share())),
    ("tests", 0, |run| run.tests.map(|tests| tests as f64)),
    ("last gain at", 0, |run| Some(run.growth.last()?.executions as f64)),
    ("last gain, s", 2, |run| Some(run.growth.last()?.seconds)),
    ("executions", 0, |run| Some(run.executions as f64)),
    ("seconds", 1, |run| Some(run.search_seconds)),
];
/// Columns that only a study with a model has.
const MODEL_METRICS: [Metric; 4] = [
    ("calls", 0, |run| Some(run.model.as_ref()?.usage.calls as f64)),
    ("tokens", 0, |run| Some(run.model.as_ref()?.usage.tokens() as f64)),
    ("predicted %", 1, |run| {
        let model = run.model.as_ref()?;
        Some(100.0 * model.right_predictions as f64 / model.predictions.max(1) as f64)
    }),
    ("reduction %", 1, |run| run.reduction_percent),
];
/// Columns that only a study with mutation analysis has.
const KILL_METRICS: [Metric; 3] = [
    ("mutants", 0, |run| Some(run.kills.as_ref()?.all.mutants as f64)),
    ("killed by output %", 1, |run| Some(100.0 * run.kills.as_ref()?.all.rates()[0][0])),
    ("killed by path %", 1, |run| Some(100.0 * run.kills.as_ref()?.all.rates()[1][0])),
];
const LABELS: [&str; 4] = ["program", "bound", "policy", "seeds"];
const PACES: [&str; 2] = ["relative executions", "relative seconds"];

struct Row {
    labels: [String; 4],
    /// The median, least and greatest of each metric, or else the cause of the failure.
    figures: Result<Vec<[String; 3]>, String>,
    paces: [String; 2],
}

/// The first row is the heading. A row may end early, in a cell that runs on.
pub struct Grid(pub Vec<Vec<String>>);

/// A lower bound is marked as one.
fn shares(shares: [f64; 2], are_exact: bool) -> [String; 2] {
    shares.map(|share| format!("{}{share:.2}", if are_exact { "" } else { ">" }))
}

fn metrics(cases: &[Case]) -> Vec<Metric> {
    let runs =
        || cases.iter().flat_map(|case| case.outcome.iter().flatten()).flat_map(|(_, runs)| runs);
    let (has_model, has_kills) =
        (runs().any(|run| run.model.is_some()), runs().any(|run| run.kills.is_some()));
    let of_model = MODEL_METRICS.into_iter().filter(|_| has_model);
    METRICS
        .into_iter()
        .chain(of_model)
        .chain(KILL_METRICS.into_iter().filter(|_| has_kills))
        .collect()
}

fn rows(cases: &[Case], baseline: &str) -> Vec<Row> {
    let (mut rows, metrics) = (Vec::new(), metrics(cases));
    for case in cases {
        let bound = case.bound.map_or(String::new(), |bound| bound.to_string());
        let labels = |policy: &str, seeds: usize| {
            [visible(&case.program), bound.clone(), policy.into(), seeds.to_string()]
        };
        let policies = match &case.outcome {
            Ok(policies) => policies,
            Err(error) => {
                let cause =
                    error.lines().find(|line| line.contains("error:")).or(error.lines().next());
                let figures = Err(visible(cause.unwrap_or_default()));
                rows.push(Row { labels: labels("", 0), figures, paces: Default::default() });
                continue;
            }
        };
        let paces = race::paces(policies, baseline).unwrap_or_default();
        for (index, (policy, runs)) in policies.iter().enumerate() {
            let figure = |&(_, decimals, of): &Metric| {
                let numbers: Option<Vec<_>> = runs.iter().map(of).collect();
                numbers.map_or(Default::default(), |numbers| {
                    spread(numbers).map(|number| format!("{number:.decimals$}"))
                })
            };
            let pace =
                paces.get(index).map(|pace| shares([pace.executions, pace.seconds], pace.reached));
            let figures = Ok(metrics.iter().map(figure).collect());
            rows.push(Row {
                labels: labels(policy, runs.len()),
                figures,
                paces: pace.unwrap_or_default(),
            });
        }
    }
    rows
}

impl Grid {
    /// Each figure is `median (least-greatest)`.
    pub fn of_cases(cases: &[Case], baseline: &str) -> Self {
        let heading = LABELS
            .into_iter()
            .chain(metrics(cases).into_iter().map(|metric| metric.0))
            .chain(PACES);
        let cell = |[median, least, greatest]: [String; 3]| {
            if least == greatest { median } else { format!("{median} ({least}-{greatest})") }
        };
        let body = rows(cases, baseline).into_iter().map(|Row { labels, figures, paces }| {
            let figures = figures.map_or_else(
                |error| vec![format!("failed: {error}")],
                |figures| figures.into_iter().map(cell).chain(paces).collect(),
            );
            [labels.to_vec(), figures].concat()
        });
        Self([heading.map(String::from).collect()].into_iter().chain(body).collect())
    }

    /// Each policy over all programs.
    pub fn of_policies(cases: &[Case], baseline: &str) -> Self {
        let reaches = format!("reaches {baseline}'s branches on");
        let heading = ["policy", "mean branch %", &reaches].into_iter().chain(PACES);
        let body = race::standings(cases, baseline).into_iter().map(|standing| {
            let race::Standing { policy, programs, reached, executions, seconds, branch_share } =
                standing;
            let cells = [
                policy,
                format!("{:.2}", 100.0 * branch_share),
                format!("{reached} of {programs}"),
            ];
            cells.into_iter().chain(shares([executions, seconds], reached == programs)).collect()
        });
        Self([heading.map(String::from).collect()].into_iter().chain(body).collect())
    }

    /// The paper's table: for each bound and program, the median branch and line coverage of each method.
    pub fn of_paper(cases: &[Case]) -> Self {
        let mut measured: Vec<_> =
            cases.iter().filter_map(|case| Some((case, case.outcome.as_ref().ok()?))).collect();
        measured.sort_by_key(|(case, _)| case.bound);
        let (shares, names) =
            (&METRICS[1..3], measured.first().map_or(&[][..], |(_, entrants)| entrants));
        let figures = shares
            .iter()
            .flat_map(|metric| names.iter().map(|(name, _)| format!("{} {name}", metric.0)));
        let heading =
            ["program", "bound", "lines"].map(String::from).into_iter().chain(figures).collect();
        let row = |(case, entrants): &(&Case, &Vec<(String, Vec<Measurement>)>)| {
            let bound = case.bound.map_or(String::new(), |bound| bound.to_string());
            let median = |of: fn(&Measurement) -> Option<f64>, runs: &[Measurement]| {
                format!("{:.1}", spread(runs.iter().filter_map(of))[0])
            };
            let figures = shares
                .iter()
                .flat_map(|metric| entrants.iter().map(|(_, runs)| median(metric.2, runs)));
            [visible(&case.program), bound, entrants[0].1[0].source_lines.to_string()]
                .into_iter()
                .chain(figures)
                .collect()
        };
        Self([heading].into_iter().chain(measured.iter().map(row)).collect())
    }

    pub fn plain(&self) -> Vec<String> {
        let columns = self.0[0].len();
        // An error's text runs on through the columns of the figures, and does not widen them.
        let width = |column: usize| {
            let fitting = self.0.iter().filter(|row| column < LABELS.len() || row.len() == columns);
            fitting.map(|row| row[column].chars().count()).max().unwrap_or(0)
        };
        let widths: Vec<_> = (0..columns).map(width).collect();
        let line = |row: &Vec<String>| {
            row.iter()
                .zip(&widths)
                .map(|(cell, width)| format!("{cell:<width$}  "))
                .collect::<String>()
        };
        self.0.iter().map(|row| line(row).trim_end().to_owned()).collect()
    }

    pub fn markdown(&self) -> String {
        let escaped = |cell: &String| -> String {
            cell.chars()
                .flat_map(|letter| {
                    "\\`*_[]<>|&~$".contains(letter).then_some('\\').into_iter().chain([letter])
                })
                .collect()
        };
        let line = |row: &Vec<String>| {
            format!("| {} |\n", row.iter().map(escaped).collect::<Vec<_>>().join(" | "))
        };
        let mut lines: Vec<_> = self.0.iter().map(line).collect();
        lines.insert(1, format!("|{}\n", " --- |".repeat(self.0[0].len())));
        lines.concat()
    }
}

pub fn csv(cases: &[Case], baseline: &str) -> Result<Vec<u8>> {
    // A spreadsheet would run such a name as a formula.
    let as_text = |cell: String| {
        if cell.starts_with(['=', '+', '-', '@']) { format!("'{cell}") } else { cell }
    };
    let metrics = metrics(cases);
    let figures = metrics.iter().flat_map(|metric| {
        ["median", "least", "greatest"].map(|which| format!("{} {which}", metric.0))
    });
    let mut writer = csv::Writer::from_writer(Vec::new());
    let last = PACES.into_iter().chain(["error"]).map(String::from);
    writer.write_record(LABELS.map(String::from).into_iter().chain(figures).chain(last))?;
    for Row { labels, figures, paces } in rows(cases, baseline) {
        let (figures, error) = figures.map_or_else(
            |error| (vec![Default::default(); metrics.len()], error),
            |figures| (figures, String::new()),
        );
        let cells = labels.into_iter().chain(figures.concat()).chain(paces).chain([error]);
        writer.write_record(cells.map(as_text))?;
    }
    Ok(writer.into_inner()?)
}
