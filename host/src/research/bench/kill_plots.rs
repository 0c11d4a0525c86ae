//! The plots of mutation analysis, for each of the two rules by which a mutant is killed.

use std::collections::BTreeSet;
use std::fmt::Write;

use anyhow::Result;
use quick_xml::escape::escape;

use super::case::{Case, Entrant};
use super::kills::prefixes;
use super::measurement::{Kills, Measurement, Rule};
use super::plot::{AREA_HEIGHT, AREA_WIDTH, figure, mark, polyline, power_of_ten, tick};
use super::statistics::{median_if_any, r_squared};

/// A tool such as KLEE may write thousands of tests. On a linear axis of more than this, the
/// suites of fifty could not be told apart.
const LONGEST_LINEAR_AXIS: usize = 200;

pub fn growth(cases: &[Case], rule: Rule) -> Result<String> {
    let title = format!(
        "Mutants killed {} against the number of tests, median over the seeds",
        rule.name()
    );
    figure(cases, &title, |svg, entrants| draw_growth(svg, entrants, rule))
}

fn draw_growth(svg: &mut String, entrants: &[Entrant], rule: Rule) -> Result<()> {
    let sizes = entrants.iter().map(|entrant| largest_suite(&entrant.runs));
    let axis = TestAxis::up_to(sizes.fold(1, usize::max));
    axis.draw(svg)?;
    for (index, Entrant { runs, .. }) in entrants.iter().enumerate() {
        let mut points = Vec::new();
        for tests in axis.start()..=largest_suite(runs) {
            let rates = runs.iter().filter_map(|run| run.kills.as_ref()?.rate_after(tests, rule));
            let Some(rate) = median_if_any(rates) else { continue };
            points.push((AREA_WIDTH * axis.share(tests), AREA_HEIGHT * (1.0 - rate)));
        }
        polyline(svg, &points, index)?;
        // This shows where a suite ends, even if it has one test or another curve hides its own.
        if let Some(&end) = points.last() {
            mark(svg, end, index)?;
        }
    }
    Ok(())
}

fn largest_suite(runs: &[Measurement]) -> usize {
    runs.iter().flat_map(|run| &run.kills).map(Kills::tests).max().unwrap_or(0)
}

/// The axis of the number of tests.
#[derive(Clone, Copy)]
enum TestAxis {
    Linear { end: usize },
    Logarithmic { decades: usize },
}

impl TestAxis {
    const INTERVALS: usize = 5;

    fn up_to(tests: usize) -> Self {
        if tests <= LONGEST_LINEAR_AXIS {
            Self::Linear { end: tests.next_multiple_of(Self::INTERVALS) }
        } else {
            Self::Logarithmic { decades: (tests as f64).log10().ceil() as usize }
        }
    }

    fn start(self) -> usize {
        match self {
            Self::Linear { .. } => 0,
            Self::Logarithmic { .. } => 1,
        }
    }

    /// How far along the axis this many tests lie.
    fn share(self, tests: usize) -> f64 {
        match self {
            Self::Linear { end } => tests as f64 / end as f64,
            Self::Logarithmic { decades } => (tests as f64).log10() / decades as f64,
        }
    }

    fn draw(self, svg: &mut String) -> Result<()> {
        match self {
            Self::Linear { end } => {
                for tests in (0..=end).step_by(end / Self::INTERVALS) {
                    tick(svg, self.share(tests), &tests.to_string())?;
                }
            }
            Self::Logarithmic { decades } => {
                for decade in 0..=decades {
                    tick(svg, decade as f64 / decades as f64, &power_of_ten(decade))?;
                }
            }
        }
        Ok(())
    }
}

pub fn correlation(cases: &[Case], rule: Rule) -> Result<String> {
    let title = format!(
        "Mutants killed {} against branches taken, for each suite's first test, first two, and so on",
        rule.name()
    );
    figure(cases, &title, |svg, entrants| draw_correlation(svg, entrants, rule))
}

fn draw_correlation(svg: &mut String, entrants: &[Entrant], rule: Rule) -> Result<()> {
    const FIRST_LABEL_Y: usize = 12;
    const LABEL_HEIGHT: usize = 11;
    for percent in [0, 25, 50, 75, 100] {
        tick(svg, f64::from(percent) / 100.0, &format!("{percent}%"))?;
    }
    for (index, Entrant { name, runs, .. }) in entrants.iter().enumerate() {
        let points = prefixes(runs, rule);
        // Most tests of a large suite add nothing, and so repeat a point.
        let mut drawn = BTreeSet::new();
        for (branch_share, kill_rate) in &points {
            if drawn.insert((branch_share.to_bits(), kill_rate.to_bits())) {
                mark(svg, (AREA_WIDTH * branch_share, AREA_HEIGHT * (1.0 - kill_rate)), index)?;
            }
        }
        if let Some(fit) = r_squared(&points) {
            let y = FIRST_LABEL_Y + LABEL_HEIGHT * index;
            let name = escape(name);
            writeln!(svg, r#"<text x="4" y="{y}" font-size="10">R² {fit:.2} {name}</text>"#)?;
        }
    }
    Ok(())
}

#[test]
fn a_suite_of_thousands_gets_a_logarithmic_axis() {
    assert_eq!(TestAxis::up_to(48).share(25), 0.5);
    assert_eq!(TestAxis::up_to(1290).share(100), 0.5);
}
