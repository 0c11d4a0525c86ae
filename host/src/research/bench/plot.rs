//! Plots as SVG, with a panel for each program and bound, and the one of coverage against executions.

use std::fmt::Write;

use anyhow::Result;
use quick_xml::escape::escape;

use super::{Case, Measurement, spread};
use crate::sys::text::visible;

const COLUMNS: usize = 3;
const PANEL: [usize; 2] = [380, 250];
/// The part of a panel inside its axes.
pub(super) const AREA: [f64; 2] = [300.0, 170.0];
const LEGEND_HEIGHT: usize = 56;
const SAMPLES: u32 = 150;
const LONGEST_TITLE: usize = 44;
/// Told apart with any colour vision. Beyond six, lines are dashed.
const COLOURS: [&str; 6] = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#333333"];

pub(super) fn stroke(policy: usize) -> String {
    let dashes = if policy < COLOURS.len() { "none" } else { "5 3" };
    format!(
        r#"fill="none" stroke="{}" stroke-width="2" stroke-dasharray="{dashes}""#,
        COLOURS[policy % COLOURS.len()]
    )
}

/// Draws inside a panel's axes, whose height runs from 0 to 100%.
type Draw = fn(&mut String, &[(String, Vec<Measurement>)]) -> Result<()>;

pub fn svg(cases: &[Case]) -> Result<String> {
    figure(cases, "Branches taken against executions, median over the seeds", coverage)
}

/// A label under a panel, this share of the way along it.
pub(super) fn tick(svg: &mut String, share: f64, label: &str) -> Result<()> {
    let (x, y) = (AREA[0] * share, AREA[1] + 18.0);
    Ok(writeln!(svg, r#"<text x="{x:.1}" y="{y}" text-anchor="middle">{label}</text>"#)?)
}

pub(super) fn figure(cases: &[Case], title: &str, draw: Draw) -> Result<String> {
    let measured: Vec<_> =
        cases.iter().filter_map(|case| Some((case, case.outcome.as_ref().ok()?))).collect();
    let (width, height) =
        (COLUMNS * PANEL[0], LEGEND_HEIGHT + measured.len().div_ceil(COLUMNS) * PANEL[1]);
    let mut svg = format!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" font-family="sans-serif" font-size="12">
<rect width="100%" height="100%" fill="white"/>
<text x="20" y="20" font-size="14">{title}</text>
"#
    );
    let mut x = 20;
    for (index, (policy, _)) in
        measured.iter().take(1).flat_map(|(_, policies)| policies.iter().enumerate())
    {
        writeln!(
            svg,
            r#"<path d="M{x} 38h22" {}/><text x="{}" y="42">{policy}</text>"#,
            stroke(index),
            x + 28
        )?;
        x += 44 + 7 * policy.len();
    }
    for (index, (case, policies)) in measured.into_iter().enumerate() {
        let (x, y) =
            (index % COLUMNS * PANEL[0] + 55, LEGEND_HEIGHT + index / COLUMNS * PANEL[1] + 35);
        let name = visible(case.program.rsplit('/').next().unwrap_or_default());
        let bound = case.bound.map_or(String::new(), |bound| format!(", bound {bound}"));
        let title = name.chars().take(LONGEST_TITLE - bound.len()).collect::<String>() + &bound;
        writeln!(
            svg,
            r#"<g transform="translate({x} {y})"><text y="-12" font-weight="bold">{}</text>"#,
            escape(title)
        )?;
        let [width, height] = AREA;
        for percent in [0, 25, 50, 75, 100] {
            let y = height * f64::from(100 - percent) / 100.0;
            writeln!(
                svg,
                r##"<path d="M0 {y}h{width}" stroke="#ddd"/><text x="-6" y="{}" text-anchor="end">{percent}%</text>"##,
                y + 4.0
            )?;
        }
        draw(&mut svg, policies)?;
        svg.push_str("</g>\n");
    }
    Ok(svg + "</svg>\n")
}

fn coverage(svg: &mut String, policies: &[(String, Vec<Measurement>)]) -> Result<()> {
    let [width, height] = AREA;
    let longest =
        policies.iter().flat_map(|(_, runs)| runs).map(|run| run.executions).max().unwrap_or(0);
    // The axis is logarithmic, and starts at 10.
    let decades = (longest as f64).log10().ceil().max(2.0) - 1.0;
    for decade in 0..=decades as usize {
        let power = decade + 1;
        let label = format!(
            "{}{}",
            10usize.pow(power as u32 % 3),
            ["", "k", "M", "G", "T", "P", "E"][power / 3]
        );
        tick(svg, decade as f64 / decades, &label)?;
    }
    for (index, (_, runs)) in policies.iter().enumerate() {
        let end = runs.iter().map(|run| run.executions).max().unwrap_or(0).max(10) as f64;
        let point = |sample: u32| {
            let decade = (end.log10() - 1.0) * f64::from(sample) / f64::from(SAMPLES);
            let executions = 10f64.powf(decade + 1.0).round() as u64;
            let share = |run: &Measurement| {
                run.branches_after(executions) as f64 / run.coverage.branches.max(1) as f64
            };
            format!(
                "{:.1},{:.1}",
                width * decade / decades,
                height * (1.0 - spread(runs.iter().map(share))[0])
            )
        };
        writeln!(
            svg,
            r#"<polyline points="{}" {}/>"#,
            (0..=SAMPLES).map(point).collect::<Vec<_>>().join(" "),
            stroke(index)
        )?;
    }
    Ok(())
}
