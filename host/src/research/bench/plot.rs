//! SVG plots with a panel for each program and bound, among them coverage against executions.

use std::fmt::Write;

use anyhow::Result;
use quick_xml::escape::escape;

use super::case::{Case, Entrant, entrant_names, measured};
use super::measurement::Measurement;
use super::statistics::median;
use crate::sys::text::visible;

const PANELS_IN_A_ROW: usize = 3;
const PANEL_WIDTH: usize = 380;
const PANEL_HEIGHT: usize = 250;
/// The part of a panel inside its axes, and how far that lies from the panel's corner.
pub(super) const AREA_WIDTH: f64 = 300.0;
pub(super) const AREA_HEIGHT: f64 = 170.0;
const AREA_LEFT: usize = 55;
const AREA_TOP: usize = 35;
const WIDTH: usize = PANELS_IN_A_ROW * PANEL_WIDTH;
const MARGIN: usize = 20;
const TITLE_HEIGHT: usize = 38;
const LEGEND_ROW_HEIGHT: usize = 18;
/// The number of segments in a curve of coverage.
const SEGMENTS: u32 = 150;
const LONGEST_TITLE: usize = 44;
/// These can be told apart with any kind of colour vision. Beyond six entrants, lines are dashed
/// and marks are squares.
const COLOURS: [&str; 6] = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#333333"];

/// The plot of branch coverage against executions.
pub fn svg(cases: &[Case]) -> Result<String> {
    figure(cases, "Branches taken against executions, median over the seeds", draw_coverage)
}

/// A whole SVG file, with a legend and a panel for each case that did not fail. `draw` draws inside
/// a panel's axes, of which the vertical one runs from 0 to 100%.
pub(super) fn figure(
    cases: &[Case],
    title: &str,
    draw: impl Fn(&mut String, &[Entrant]) -> Result<()>,
) -> Result<String> {
    let cases = measured(cases);
    let (legend, panels_top) = legend(&entrant_names(&cases))?;
    let height = panels_top + cases.len().div_ceil(PANELS_IN_A_ROW) * PANEL_HEIGHT;
    let mut svg = format!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" font-family="sans-serif" font-size="12">
<rect width="100%" height="100%" fill="white"/>
<text x="{MARGIN}" y="{MARGIN}" font-size="14">{title}</text>
"#
    );
    svg.push_str(&legend);
    for (index, case) in cases.into_iter().enumerate() {
        let x = index % PANELS_IN_A_ROW * PANEL_WIDTH + AREA_LEFT;
        let y = panels_top + index / PANELS_IN_A_ROW * PANEL_HEIGHT + AREA_TOP;
        let title = escape(panel_title(case));
        writeln!(
            svg,
            r#"<g transform="translate({x} {y})"><text y="-12" font-weight="bold">{title}</text>"#
        )?;
        draw_grid(&mut svg)?;
        draw(&mut svg, case.entrants())?;
        svg.push_str("</g>\n");
    }
    Ok(svg + "</svg>\n")
}

/// The legend, in as many rows as it needs, and the height at which it ends.
fn legend(names: &[&str]) -> Result<(String, usize)> {
    const LETTER_WIDTH: usize = 7;
    /// An entry is a sample of the line, the name, and a gap before the next.
    const SAMPLE_WIDTH: usize = 36;
    const GAP: usize = 16;
    let mut svg = String::new();
    let mut x = MARGIN;
    let mut y = TITLE_HEIGHT;
    for (index, name) in names.iter().enumerate() {
        let width = SAMPLE_WIDTH + LETTER_WIDTH * name.len() + GAP;
        if x + width > WIDTH {
            x = MARGIN;
            y += LEGEND_ROW_HEIGHT;
        }
        writeln!(svg, r#"<path d="M{x} {y}h28" {}/>"#, stroke(index))?;
        mark(&mut svg, (x as f64 + 28.0, y as f64), index)?;
        writeln!(svg, r#"<text x="{}" y="{}">{}</text>"#, x + SAMPLE_WIDTH, y + 4, escape(*name))?;
        x += width;
    }
    Ok((svg, y + LEGEND_ROW_HEIGHT))
}

fn panel_title(case: &Case) -> String {
    let name = visible(case.program.rsplit('/').next().unwrap_or_default());
    let bound = case.bound.map_or(String::new(), |bound| format!(", bound {bound}"));
    name.chars().take(LONGEST_TITLE - bound.len()).collect::<String>() + &bound
}

fn draw_grid(svg: &mut String) -> Result<()> {
    for percent in [0, 25, 50, 75, 100] {
        let y = AREA_HEIGHT * f64::from(100 - percent) / 100.0;
        writeln!(
            svg,
            r##"<path d="M0 {y}h{AREA_WIDTH}" stroke="#ddd"/><text x="-6" y="{}" text-anchor="end">{percent}%</text>"##,
            y + 4.0
        )?;
    }
    Ok(())
}

/// The attributes that draw in the style of the entrant with this index.
fn stroke(entrant: usize) -> String {
    let colour = COLOURS[entrant % COLOURS.len()];
    let dashes = if entrant < COLOURS.len() { "none" } else { "5 3" };
    format!(r#"fill="none" stroke="{colour}" stroke-width="2" stroke-dasharray="{dashes}""#)
}

/// A point `(x, y)`, in the style of the entrant with this index.
pub(super) fn mark(svg: &mut String, (x, y): (f64, f64), entrant: usize) -> Result<()> {
    let colour = COLOURS[entrant % COLOURS.len()];
    if entrant < COLOURS.len() {
        writeln!(svg, r#"<circle cx="{x:.1}" cy="{y:.1}" r="2.5" fill="{colour}"/>"#)?;
    } else {
        writeln!(svg, r#"<path d="M{x:.1} {y:.1}m-3-3h6v6h-6z" fill="none" stroke="{colour}"/>"#)?;
    }
    Ok(())
}

/// A label under a panel, this share of the way along it.
pub(super) fn tick(svg: &mut String, share: f64, label: &str) -> Result<()> {
    let x = AREA_WIDTH * share;
    let y = AREA_HEIGHT + 18.0;
    Ok(writeln!(svg, r#"<text x="{x:.1}" y="{y}" text-anchor="middle">{label}</text>"#)?)
}

/// A curve through points `(x, y)`, in the style of the entrant with this index.
pub(super) fn polyline(svg: &mut String, points: &[(f64, f64)], entrant: usize) -> Result<()> {
    let mut points: Vec<_> = points.iter().map(|(x, y)| format!("{x:.1},{y:.1}")).collect();
    points.dedup();
    Ok(writeln!(svg, r#"<polyline points="{}" {}/>"#, points.join(" "), stroke(entrant))?)
}

/// The axis of executions is logarithmic, and starts at 10. Another tool's suite has no place on
/// it, and is drawn as a level line.
fn draw_coverage(svg: &mut String, entrants: &[Entrant]) -> Result<()> {
    let longest = entrants.iter().map(|entrant| most_executions(&entrant.runs)).max().unwrap_or(0);
    let decades = (longest as f64).log10().ceil().max(2.0) - 1.0;
    for decade in 0..=decades as usize {
        tick(svg, decade as f64 / decades, &power_of_ten(decade + 1))?;
    }
    for (index, Entrant { runs, is_own, .. }) in entrants.iter().enumerate() {
        if !is_own {
            if let Some(run) = runs.first() {
                let y = AREA_HEIGHT * (1.0 - run.coverage.branch_share());
                polyline(svg, &[(0.0, y), (AREA_WIDTH, y)], index)?;
            }
            continue;
        }
        let last_decade = (most_executions(runs).max(10) as f64).log10() - 1.0;
        let mut points = Vec::new();
        for segment in 0..=SEGMENTS {
            let decade = last_decade * f64::from(segment) / f64::from(SEGMENTS);
            let executions = 10f64.powf(decade + 1.0).round() as u64;
            let shares = runs.iter().map(|run| {
                run.branches_after(executions) as f64 / run.coverage.branches.max(1) as f64
            });
            points.push((AREA_WIDTH * decade / decades, AREA_HEIGHT * (1.0 - median(shares))));
        }
        polyline(svg, &points, index)?;
    }
    Ok(())
}

fn most_executions(runs: &[Measurement]) -> u64 {
    runs.iter().map(|run| run.executions).max().unwrap_or(0)
}

/// A label such as `100`, `1k` or `10M`.
pub(super) fn power_of_ten(exponent: usize) -> String {
    let prefix = ["", "k", "M", "G", "T", "P", "E"][exponent / 3];
    format!("{}{prefix}", 10usize.pow(exponent as u32 % 3))
}
