//! Kill rates side by side: their growth with the number of tests, and how well coverage predicts them.

use std::fmt::Write;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::plot::{AREA, figure, stroke, tick};
use super::table::Grid;
use super::{Case, Measurement, spread};
use crate::model::coverage::Coverage;
use crate::mutation::report::{Counts, Report};
use crate::sys::text::visible;

/// The sizes of suite that the table gives a kill rate for.
const SIZES: [usize; 3] = [5, 10, 20];

#[derive(Serialize, Deserialize)]
pub struct Kills {
    pub all: Counts,
    in_conditions: Counts,
    /// After each test: the branches taken, and the kills by output and by path.
    growth: Vec<[usize; 3]>,
}

impl Kills {
    pub fn of(report: Report, coverage: Vec<Coverage>) -> Self {
        let step = |(&[by_output, by_path], coverage): (&[usize; 2], Coverage)| {
            [coverage.branches_taken, by_output, by_path]
        };
        Self {
            growth: report.growth.iter().zip(coverage).map(step).collect(),
            all: report.all,
            in_conditions: report.in_conditions,
        }
    }

    fn rate_after(&self, tests: usize) -> f64 {
        let last = self.growth[..tests.min(self.growth.len())].last();
        last.map_or(0.0, |[_, killed, _]| *killed as f64 / self.all.mutants.max(1) as f64)
    }
}

/// The branch share and the kill rate by output of each suite's first test, its first two, and so on.
fn points(runs: &[Measurement]) -> Vec<[f64; 2]> {
    let of_run = |run: &Measurement| {
        let steps = run
            .kills
            .iter()
            .flat_map(|kills| kills.growth.iter().zip(1..).map(move |step| (kills, step)));
        let point = |(kills, (step, tests)): (&Kills, (&[usize; 3], _))| {
            [step[0] as f64 / run.coverage.branches.max(1) as f64, kills.rate_after(tests)]
        };
        steps.map(point).collect::<Vec<_>>()
    };
    runs.iter().flat_map(of_run).collect()
}

/// Of the least-squares line. `None` if either figure never varies.
fn r_squared(points: &[[f64; 2]]) -> Option<f64> {
    let mean =
        |axis: usize| points.iter().map(|point| point[axis]).sum::<f64>() / points.len() as f64;
    let means = [mean(0), mean(1)];
    let moment = |a: usize, b: usize| {
        points.iter().map(|p| (p[a] - means[a]) * (p[b] - means[b])).sum::<f64>()
    };
    (moment(0, 0).min(moment(1, 1)) > 1e-12)
        .then(|| moment(0, 1).powi(2) / (moment(0, 0) * moment(1, 1)))
}

fn heading(labels: &[&str]) -> Vec<String> {
    let figures = [
        "tests",
        "by output %",
        "without equivalents",
        "by path, in conditions %",
        "without equivalents",
    ];
    let growth = SIZES.map(|size| format!("first {size}"));
    labels
        .iter()
        .chain(&figures)
        .map(|&label| label.into())
        .chain(growth)
        .chain(["R squared".into()])
        .collect()
}

/// Medians over the seeds, and R squared over all of them.
fn figures(runs: &[Measurement]) -> Vec<Option<f64>> {
    let of_run = |run: &Measurement| {
        let kills = run.kills.as_ref()?;
        let rates = [kills.all.rates()[0], kills.in_conditions.rates()[1]].concat();
        let percents = rates
            .into_iter()
            .chain(SIZES.map(|size| kills.rate_after(size)))
            .map(|rate| 100.0 * rate);
        Some([kills.growth.len() as f64].into_iter().chain(percents).collect::<Vec<_>>())
    };
    let all: Vec<_> = runs.iter().filter_map(of_run).collect();
    let median = |column: usize| {
        (!all.is_empty()).then(|| spread(all.iter().map(|figures| figures[column]))[0])
    };
    (0..5 + SIZES.len()).map(median).chain([r_squared(&points(runs))]).collect()
}

fn cells(figures: &[Option<f64>]) -> impl Iterator<Item = String> {
    let decimals = |column| if column + 1 == figures.len() { 2 } else { usize::from(column > 0) };
    let cell = move |(column, figure): (_, &Option<f64>)| {
        figure.map_or(String::new(), |figure| format!("{figure:.*}", decimals(column)))
    };
    figures.iter().enumerate().map(cell)
}

pub fn by_program(cases: &[Case]) -> Grid {
    let mut rows = vec![heading(&["program", "bound", "method"])];
    for case in cases {
        for (name, runs) in case.outcome.iter().flatten() {
            let bound = case.bound.map_or(String::new(), |bound| bound.to_string());
            rows.push(
                [visible(&case.program), bound, name.clone()]
                    .into_iter()
                    .chain(cells(&figures(runs)))
                    .collect(),
            );
        }
    }
    Grid(rows)
}

/// Means over the programs.
pub fn summary(cases: &[Case]) -> Grid {
    let measured: Vec<_> = cases.iter().filter_map(|case| case.outcome.as_ref().ok()).collect();
    let mut rows = vec![heading(&["method"])];
    for (index, (name, _)) in
        measured.iter().take(1).flat_map(|entrants| entrants.iter().enumerate())
    {
        let all: Vec<_> = measured.iter().map(|entrants| figures(&entrants[index].1)).collect();
        let mean = |column: usize| {
            let known: Vec<_> = all.iter().filter_map(|figures| figures[column]).collect();
            (!known.is_empty()).then(|| known.iter().sum::<f64>() / known.len() as f64)
        };
        rows.push(
            [name.clone()]
                .into_iter()
                .chain(cells(&(0..all[0].len()).map(mean).collect::<Vec<_>>()))
                .collect(),
        );
    }
    Grid(rows)
}

pub fn growth_plot(cases: &[Case]) -> Result<String> {
    figure(
        cases,
        "Mutants killed by output against the number of tests, median over the seeds",
        |svg, entrants| {
            let longest = |runs: &[Measurement]| {
                runs.iter()
                    .flat_map(|run| &run.kills)
                    .map(|kills| kills.growth.len())
                    .fold(0, usize::max)
            };
            let most = entrants
                .iter()
                .map(|(_, runs)| longest(runs))
                .fold(1, usize::max)
                .next_multiple_of(5);
            (0..=5).try_for_each(|fifth| {
                tick(svg, f64::from(fifth) / 5.0, &(most / 5 * fifth as usize).to_string())
            })?;
            for (index, (_, runs)) in entrants.iter().enumerate() {
                let point = |tests: usize| {
                    let rate = spread(runs.iter().map(|run| {
                        run.kills.as_ref().map_or(0.0, |kills| kills.rate_after(tests))
                    }))[0];
                    format!(
                        "{:.1},{:.1}",
                        AREA[0] * tests as f64 / most as f64,
                        AREA[1] * (1.0 - rate)
                    )
                };
                let points: Vec<_> = (0..=longest(runs)).map(point).collect();
                writeln!(svg, r#"<polyline points="{}" {}/>"#, points.join(" "), stroke(index))?;
            }
            Ok(())
        },
    )
}

pub fn correlation_plot(cases: &[Case]) -> Result<String> {
    figure(
        cases,
        "Mutants killed by output against branches taken, for each suite's first test, first two, and so on",
        |svg, entrants| {
            (0..=4).try_for_each(|quarter| {
                tick(svg, f64::from(quarter) / 4.0, &format!("{}%", 25 * quarter))
            })?;
            for (index, (name, runs)) in entrants.iter().enumerate() {
                let points = points(runs);
                for [branches, kills] in &points {
                    writeln!(
                        svg,
                        r#"<circle cx="{:.1}" cy="{:.1}" r="1.5" {}/>"#,
                        AREA[0] * branches,
                        AREA[1] * (1.0 - kills),
                        stroke(index)
                    )?;
                }
                if let Some(fit) = r_squared(&points) {
                    writeln!(
                        svg,
                        r#"<text x="4" y="{}" font-size="10">R² {fit:.2} {name}</text>"#,
                        12 + 11 * index
                    )?;
                }
            }
            Ok(())
        },
    )
}

#[test]
fn r_squared_is_that_of_the_textbook() {
    assert!((r_squared(&[[1.0, 1.0], [2.0, 3.0], [3.0, 2.0]]).unwrap() - 0.25).abs() < 1e-12);
    assert_eq!(r_squared(&[[1.0, 1.0], [1.0, 3.0]]), None);
}
