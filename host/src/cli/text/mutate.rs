//! The text of `mutate`: the mutants that were not killed, then the totals.

use std::path::Path;

use indicatif::HumanCount;

use super::phrases::{counted, note, percent};
use crate::mutation::report::{Counts, FILE_NAME, MutantEntry, Report, Status};
use crate::sys::text::visible;

pub fn summary(report: &Report, folder: &Path) -> Vec<String> {
    let mut lines: Vec<_> = report
        .results
        .iter()
        .filter(|entry| matches!(entry.status, Status::Survived | Status::Unreached))
        .map(survivor)
        .collect();
    if !lines.is_empty() {
        lines.push(String::new());
    }
    lines.extend(kill_table(report));
    lines.push(String::new());
    lines.extend(totals(&report.all));
    if report.equivalents_checked {
        lines.extend(equivalents(&report.all, &report.in_conditions));
    }
    lines.push(String::new());
    lines.extend(notes(report));
    lines.push(format!("Wrote {}", visible(folder.join(FILE_NAME).as_os_str().as_encoded_bytes())));
    lines
}

fn survivor(entry: &MutantEntry) -> String {
    let place = visible(entry.place.to_string());
    let kind = entry.kind.name();
    let unreached = if entry.status == Status::Unreached { " (unreached)" } else { "" };
    let equivalent = if entry.equivalent { " (equivalent)" } else { "" };
    format!("{place}:{}: {kind}{unreached}{equivalent}: {}", entry.column, entry.diff)
}

fn percent_or_dash(part: usize, whole: usize) -> String {
    percent(part, whole).unwrap_or_else(|| "-".into())
}

fn kill_table(report: &Report) -> Vec<String> {
    let mut lines =
        vec![format!("{:<15}{:>8}{:>17}{:>17}", "kind", "mutants", "by output", "by path")];
    lines.extend(report.kinds.iter().map(|(kind, counts)| row(kind.name(), counts)));
    lines.push(row("all", &report.all));
    lines.push(row("in conditions", &report.in_conditions));
    lines
}

fn row(label: &str, counts: &Counts) -> String {
    let killed = |count: usize| {
        format!(
            "{:>9}{:>8}",
            HumanCount(count as u64).to_string(),
            percent_or_dash(count, counts.mutants)
        )
    };
    let mutants = HumanCount(counts.mutants as u64).to_string();
    format!(
        "{label:<15}{mutants:>8}{}{}",
        killed(counts.killed_by_output),
        killed(counts.killed_by_path)
    )
}

fn totals(all: &Counts) -> Vec<String> {
    vec![
        format!("survived       {}", all.mutants - all.killed_by_output - all.unreached),
        format!("unreached      {}", all.unreached),
        format!("timed out      {}, counted as killed", all.timed_out),
        format!("not compiling  {}, not counted", all.not_compiling),
    ]
}

/// The kill rates once the mutants that were shown to be equivalent are set aside.
fn equivalents(all: &Counts, in_conditions: &Counts) -> Vec<String> {
    let in_output = all.equivalent_in_output;
    let by_output = percent_or_dash(all.killed_by_output, all.mutants - in_output);
    let in_path = in_conditions.equivalent_in_path;
    let by_path = percent_or_dash(in_conditions.killed_by_path, in_conditions.mutants - in_path);
    vec![
        format!(
            "equivalent     {in_output} in output; of the rest, {by_output} are killed by output"
        ),
        format!(
            "               {in_path} in conditions, in path; of the rest of those, {by_path} are killed by path"
        ),
    ]
}

fn notes(report: &Report) -> Vec<String> {
    let mut lines = Vec::new();
    if let Some(total) = report.sampled_from {
        lines.push(note(format!("this is a sample of {}", counted(total, "mutant"))));
    }
    if let Some(first) = report.unparsed.first() {
        lines.push(note(format!(
            "the parser could not follow {}, first {}, and made no mutants there",
            counted(report.unparsed.len(), "line"),
            visible(first.to_string())
        )));
    }
    lines
}
