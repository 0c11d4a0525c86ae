//! The options and the text of mutation analysis.

use std::path::Path;

use clap::{Args, value_parser};
use indicatif::HumanCount;

use super::summary::counted;
use crate::commands::bench::Domain;
use crate::model::method::Objective;
use crate::mutation;
use crate::mutation::report::{Counts, Entry, FILE_NAME, Report, Status};
use crate::research::sampler::Range;
use crate::sys::text::visible;

#[derive(Args)]
pub struct MutationOptions {
    /// Use only this many mutants, drawn at random
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    pub sample: Option<u32>,
    /// Compile each survivor at -O2, to find those whose code is the original's
    #[arg(long)]
    pub equivalents: bool,
}

/// What a suite is made for.
#[derive(Args)]
pub struct AimOptions {
    /// What the tests are to reach
    #[arg(long, value_enum, default_value_t)]
    pub goal: Objective,
    /// Keep the best N tests, the most useful first; the study's methods make N [their default: 50]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=1_000_000))]
    pub max_tests: Option<u32>,
    /// The domain of random and mlbva, with a range for each number in the order of reading; the last serves the rest.
    /// In bench, FILE=RANGES is for one program [default: -1000..1000]
    #[arg(long, value_name = "LOW..HIGH,...", allow_hyphen_values = true, value_parser = domain)]
    pub range: Vec<Domain>,
}

fn domain(text: &str) -> Result<Domain, &'static str> {
    let (program, ranges) =
        text.rsplit_once('=').map_or((None, text), |(name, ranges)| (Some(name.into()), ranges));
    let ranges = ranges.split(',').map(Range::parse).collect::<Option<_>>();
    Ok(Domain {
        program,
        ranges: ranges.ok_or("give ranges from low to high, such as 1..12,-0.5..0.5")?,
    })
}

impl MutationOptions {
    pub fn into_settings(self, seed: u64, one_by_one: bool) -> mutation::AnalysisOptions {
        let sample = self.sample.map(|count| (count as usize, seed));
        mutation::AnalysisOptions { sample, one_by_one, equivalents: self.equivalents }
    }
}

/// Rounded down, so that 100% is shown only when nothing is left.
fn percent(part: usize, whole: usize) -> String {
    (1000 * part)
        .checked_div(whole)
        .map_or("-".into(), |tenths| format!("{}.{}%", tenths / 10, tenths % 10))
}

fn row(label: &str, counts: &Counts) -> String {
    let killed = |count: usize| {
        format!("{:>9}{:>8}", HumanCount(count as u64).to_string(), percent(count, counts.mutants))
    };
    let mutants = HumanCount(counts.mutants as u64).to_string();
    format!(
        "{label:<15}{mutants:>8}{}{}",
        killed(counts.killed_by_output),
        killed(counts.killed_by_path)
    )
}

fn survivor(entry: &Entry) -> String {
    let remarks =
        [(entry.status == Status::Unreached, " (unreached)"), (entry.equivalent, " (equivalent)")];
    let remarks: String =
        remarks.iter().filter(|(holds, _)| *holds).map(|(_, remark)| *remark).collect();
    format!(
        "{}:{}: {}{remarks}: {}",
        visible(entry.place.to_string()),
        entry.column,
        entry.kind.name(),
        entry.diff
    )
}

/// A terminal shows the end, so the totals come last.
pub fn of_report(report: &Report, folder: &Path) -> Vec<String> {
    let Report { all, in_conditions, .. } = report;
    let alive = report
        .results
        .iter()
        .filter(|entry| matches!(entry.status, Status::Survived | Status::Unreached));
    let mut lines: Vec<_> = alive.map(survivor).collect();
    lines.extend((!lines.is_empty()).then(String::new));
    lines.push(format!("{:<15}{:>8}{:>17}{:>17}", "kind", "mutants", "by output", "by path"));
    lines.extend(report.kinds.iter().map(|(kind, counts)| row(kind.name(), counts)));
    lines.extend([row("all", all), row("in conditions", in_conditions), String::new()]);
    lines.extend([
        format!("survived       {}", all.mutants - all.killed_by_output - all.unreached),
        format!("unreached      {}", all.unreached),
        format!("timed out      {}, counted as killed", all.timed_out),
        format!("not compiling  {}, not counted", all.not_compiling),
    ]);
    if report.equivalents_checked {
        lines.extend([
            format!(
                "equivalent     {} in output; of the rest, {} are killed by output",
                all.equivalent_in_output,
                percent(all.killed_by_output, all.mutants - all.equivalent_in_output)
            ),
            format!(
                "               {} in conditions, in path; of the rest of those, {} are killed by path",
                in_conditions.equivalent_in_path,
                percent(in_conditions.killed_by_path, in_conditions.mutants - in_conditions.equivalent_in_path)
            ),
        ]);
    }
    lines.push(String::new());
    lines.extend(
        report
            .sampled_from
            .map(|total| format!("note: this is a sample of {}", counted(total, "mutant"))),
    );
    lines.extend(report.unparsed.first().map(|first| {
        format!(
            "note: the parser could not follow {}, first {}, and made no mutants there",
            counted(report.unparsed.len(), "line"),
            visible(first.to_string())
        )
    }));
    lines.push(format!("Wrote {}", visible(folder.join(FILE_NAME).as_os_str().as_encoded_bytes())));
    lines
}
