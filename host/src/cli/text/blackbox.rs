//! The text of `blackbox`: the tests that disagree with the implementation, then the figures.

use std::cmp::Reverse;
use std::path::Path;

use super::phrases::{counted, model_usage, note};
use crate::commands::blackbox::Studied;
use crate::research::bench::table::Table;
use crate::research::blackbox::{SUMMARY_FILE_NAME, Summary};
use crate::services::llm::Usage;
use crate::sys::text::visible;

const DISAGREEMENTS_LISTED: usize = 10;
const TEST_LINES_LISTED: usize = 8;
const TROUBLES_LISTED: usize = 8;

/// `spent_now` counts only this process's calls, while the summary includes those of the runs that
/// it resumed.
pub fn summary(studied: &Studied, spent_now: Usage, out: &Path) -> Vec<String> {
    let summary = &studied.summary;
    let Summary { trials, finished, tests, invalid_tests, .. } = *summary;
    if finished == 0 {
        return vec![format!(
            "Nothing was finished. The replies so far are in {}; run again to resume.",
            out.display()
        )];
    }
    let mut lines = disagreements(summary, out);
    lines.extend(Table(summary.table()).plain());
    lines.extend([
        String::new(),
        format!("finished  {finished} of {trials} (functions times runs)"),
        format!(
            "tests     {tests} different, {invalid_tests} invalid, {}",
            counted(summary.disagreements.len(), "disagreement")
        ),
        format!(
            "model     {}: {}; {} made now",
            summary.model,
            model_usage(&summary.usage),
            counted(spent_now.calls as usize, "call")
        ),
    ]);
    lines.extend(notes(studied).iter().map(|text| note(visible(text))));
    lines.push(format!(
        "Wrote {SUMMARY_FILE_NAME}, results.md and the suites under problems/ to {}",
        out.display()
    ));
    if finished < trials && summary.unusable.is_empty() {
        lines.push("Run the command again to resume.".into());
    }
    lines
}

fn disagreements(summary: &Summary, out: &Path) -> Vec<String> {
    let mut lines = Vec::new();
    for found in summary.disagreements.iter().take(DISAGREEMENTS_LISTED) {
        let problem = visible(&found.problem);
        lines.push(format!("{problem} disagrees with a test of its specification:"));
        let skipped = found.code.lines().count().saturating_sub(TEST_LINES_LISTED);
        if skipped > 0 {
            lines.push("    ...".into());
        }
        lines.extend(found.code.lines().skip(skipped).map(|line| format!("    {line}")));
        lines.push(format!("  {}", visible(&found.detail)));
        lines.push(format!("  {}", out.join(&found.test).display()));
        lines.push(String::new());
    }
    let more = summary.disagreements.len().saturating_sub(DISAGREEMENTS_LISTED);
    if more > 0 {
        lines.push(format!("and {more} more in {SUMMARY_FILE_NAME}"));
        lines.push(String::new());
    }
    lines
}

fn notes(studied: &Studied) -> Vec<String> {
    let summary = &studied.summary;
    let mut notes = Vec::new();
    let mut troubles: Vec<_> = summary.troubles.iter().collect();
    troubles.sort_by_key(|&(_, count)| Reverse(count));
    for (trouble, &count) in troubles.into_iter().take(TROUBLES_LISTED) {
        notes.push(format!("for {}, {trouble}", counted(count, "agent")));
    }
    for (problem, reason) in &summary.unusable {
        notes.push(format!("{problem} is left out: {reason}"));
    }
    notes.extend(studied.notes.iter().cloned());
    if !summary.confinement.no_writes_outside {
        notes.push("this kernel cannot keep a test from writing outside its folder".into());
    }
    if !summary.confinement.no_tcp {
        notes.push("this kernel cannot keep a test from using TCP".into());
    }
    let cut_off = summary.usage.replies_cut_off;
    if cut_off > 0 {
        notes.push(format!(
            "replies cut off, of which only the complete parts count: {cut_off}. See --max-reply"
        ));
    }
    if summary.variants.iter().all(|row| row.passing_percent.is_none()) {
        notes.push("there is no implementation yet, so no test was run".into());
    }
    notes
}
