//! The tables and plots of mutation analysis: kill rates, their growth with the number of tests,
//! and how well branch coverage predicts them.

use std::fmt::Write;

use anyhow::Result;

use super::case::{Case, Entrant, entrant_names, measured};
pub use super::measurement::Kills;
use super::measurement::Measurement;
use super::plot::{AREA_HEIGHT, AREA_WIDTH, figure, polyline, stroke, tick};
use super::statistics::{mean, median, r_squared};
use super::table::Table;
use crate::sys::text::visible;

/// The first columns of figures. A column for each of [`SIZES`] follows, and then R squared.
const COLUMNS: [&str; 5] = [
    "tests",
    "by output %",
    "without equivalents",
    "by path, in conditions %",
    "without equivalents",
];
/// The tables give the kill rate of a suite's first so many tests.
const SIZES: [usize; 3] = [5, 10, 20];

/// A row for each program and method.
pub fn by_program(cases: &[Case]) -> Table {
    let mut rows = vec![heading(&["program", "bound", "method"])];
    for case in cases {
        for (name, runs) in case.entrants() {
            let mut row = vec![visible(&case.program), case.bound_cell(), name.clone()];
            row.extend(cells(&figures(runs)));
            rows.push(row);
        }
    }
    Table(rows)
}

/// A row for each method, with means over the programs.
pub fn summary(cases: &[Case]) -> Table {
    let cases = measured(cases);
    let mut rows = vec![heading(&["method"])];
    for (index, name) in entrant_names(&cases).into_iter().enumerate() {
        let by_case: Vec<_> = cases.iter().map(|case| figures(&case.entrants()[index].1)).collect();
        let mut means = Vec::new();
        for column in 0..by_case[0].len() {
            let known: Vec<_> = by_case.iter().filter_map(|figures| figures[column]).collect();
            means.push((!known.is_empty()).then(|| mean(known)));
        }
        let mut row = vec![name.to_owned()];
        row.extend(cells(&means));
        rows.push(row);
    }
    Table(rows)
}

fn heading(labels: &[&str]) -> Vec<String> {
    let mut heading: Vec<_> = labels.iter().chain(&COLUMNS).map(|&label| label.into()).collect();
    heading.extend(SIZES.map(|size| format!("first {size}")));
    heading.push("R squared".into());
    heading
}

/// One method's figures on one program: medians over the seeds, and R squared over all of them.
fn figures(runs: &[Measurement]) -> Vec<Option<f64>> {
    let by_run: Vec<_> = runs.iter().flat_map(|run| &run.kills).map(figures_of_run).collect();
    let mut figures = Vec::new();
    for column in 0..COLUMNS.len() + SIZES.len() {
        figures.push((!by_run.is_empty()).then(|| median(by_run.iter().map(|run| run[column]))));
    }
    figures.push(r_squared(&prefixes(runs)));
    figures
}

fn figures_of_run(kills: &Kills) -> Vec<f64> {
    let by_output = kills.all.rate_by_output();
    let by_path = kills.in_conditions.rate_by_path();
    let by_size = SIZES.map(|size| kills.rate_after(size));
    let rates = [by_output.of_all, by_output.of_killable, by_path.of_all, by_path.of_killable]
        .into_iter()
        .chain(by_size);
    std::iter::once(kills.tests() as f64).chain(rates.map(|rate| 100.0 * rate)).collect()
}

/// The first figure is a count, the last is R squared, and those between are percentages.
fn cells(figures: &[Option<f64>]) -> impl Iterator<Item = String> {
    figures.iter().enumerate().map(|(column, figure)| match figure {
        None => String::new(),
        Some(count) if column == 0 => format!("{count:.0}"),
        Some(fit) if column + 1 == figures.len() => format!("{fit:.2}"),
        Some(percent) => format!("{percent:.1}"),
    })
}

/// The share of branches taken and the kill rate by output, for each suite's first test, for its
/// first two, and so on.
fn prefixes(runs: &[Measurement]) -> Vec<(f64, f64)> {
    let mut points = Vec::new();
    for run in runs {
        let Some(kills) = &run.kills else { continue };
        let branches = run.coverage.branches.max(1) as f64;
        for tests in 1..=kills.tests() {
            points.push((kills.branches_after(tests) as f64 / branches, kills.rate_after(tests)));
        }
    }
    points
}

pub fn growth_plot(cases: &[Case]) -> Result<String> {
    let title = "Mutants killed by output against the number of tests, median over the seeds";
    figure(cases, title, draw_growth)
}

fn draw_growth(svg: &mut String, entrants: &[Entrant]) -> Result<()> {
    const INTERVALS: usize = 5;
    let most_tests = entrants.iter().map(|(_, runs)| largest_suite(runs)).fold(1, usize::max);
    let axis_end = most_tests.next_multiple_of(INTERVALS);
    for step in 0..=INTERVALS {
        let label = (axis_end / INTERVALS * step).to_string();
        tick(svg, step as f64 / INTERVALS as f64, &label)?;
    }
    for (index, (_, runs)) in entrants.iter().enumerate() {
        let mut points = Vec::new();
        for tests in 0..=largest_suite(runs) {
            let rates = runs
                .iter()
                .map(|run| run.kills.as_ref().map_or(0.0, |kills| kills.rate_after(tests)));
            let x = AREA_WIDTH * tests as f64 / axis_end as f64;
            points.push((x, AREA_HEIGHT * (1.0 - median(rates))));
        }
        polyline(svg, &points, index)?;
    }
    Ok(())
}

fn largest_suite(runs: &[Measurement]) -> usize {
    runs.iter().flat_map(|run| &run.kills).map(Kills::tests).max().unwrap_or(0)
}

pub fn correlation_plot(cases: &[Case]) -> Result<String> {
    let title = "Mutants killed by output against branches taken, for each suite's first test, first two, and so on";
    figure(cases, title, draw_correlation)
}

fn draw_correlation(svg: &mut String, entrants: &[Entrant]) -> Result<()> {
    const FIRST_LABEL_Y: usize = 12;
    const LABEL_HEIGHT: usize = 11;
    for percent in [0, 25, 50, 75, 100] {
        tick(svg, f64::from(percent) / 100.0, &format!("{percent}%"))?;
    }
    for (index, (name, runs)) in entrants.iter().enumerate() {
        let points = prefixes(runs);
        for (branch_share, kill_rate) in &points {
            let x = AREA_WIDTH * branch_share;
            let y = AREA_HEIGHT * (1.0 - kill_rate);
            writeln!(svg, r#"<circle cx="{x:.1}" cy="{y:.1}" r="1.5" {}/>"#, stroke(index))?;
        }
        if let Some(fit) = r_squared(&points) {
            let y = FIRST_LABEL_Y + LABEL_HEIGHT * index;
            writeln!(svg, r#"<text x="4" y="{y}" font-size="10">R² {fit:.2} {name}</text>"#)?;
        }
    }
    Ok(())
}
