//! The text of `check`: a diff for each failure, then the totals.

use similar::{ChangeTag, TextDiff};

use super::summary::share;
use crate::commands::check::Checked;
use crate::exec::replay::Observation;
use crate::model::finding::FindingKind;
use crate::model::suite::{Test, with_exception};
use crate::sys::text::{visible, visible_lines};

const DIFF_LINES: usize = 40;
const STDERR_LINES: usize = 5;

pub fn of_check(checked: &Checked) -> Vec<String> {
    let notes = checked.notes.iter().map(|note| format!("note: {note}"));
    let failures = checked.failures().flat_map(|(test, seen)| failure(test, seen));
    let (failed, updated) = (checked.failures().count(), checked.updated);
    let totals = format!("{} passed, {failed} failed", checked.results.len() - failed - updated);
    let coverage = checked
        .coverage
        .map(|coverage| share("branches", coverage.branches_taken, coverage.branches));
    notes
        .chain(failures)
        .chain(coverage)
        .chain([if updated > 0 { format!("{totals}, {updated} updated") } else { totals }])
        .collect()
}

pub fn as_junit(checked: &Checked, suite: &str) -> anyhow::Result<String> {
    let results = checked.results.iter().map(|(test, seen)| {
        (test.name.as_str(), seen.as_ref().map(|seen| failure(test, seen).join("\n")))
    });
    crate::output::export::ci::junit(suite, &results.collect::<Vec<_>>())
}

fn failure(test: &Test, seen: &Observation) -> Vec<String> {
    let mut lines = vec![format!("FAIL {}: {}", visible(&test.name), test.input.brief())];
    if !seen.ends_as(&test.expect) {
        let end = seen.exit().map_or_else(
            || seen.deed().unwrap_or_else(|| FindingKind::describe(seen.end).1),
            |exit| with_exception(exit, seen.exception().as_deref()),
        );
        lines.extend([
            "  end (- expected, + now)".into(),
            format!("  -{}", test.expect.end()),
            format!("  +{end}"),
        ]);
        let stderr = visible_lines(&seen.stderr);
        lines.extend(stderr.lines().take(STDERR_LINES).map(|line| format!("  stderr: {line}")));
    }
    let stdout = seen.checked_stdout(&test.expect);
    if let Some(expected) = test.expect.stdout.as_ref().filter(|expected| expected.0 != stdout) {
        lines.push("  stdout (- expected, + now)".into());
        let diff = diff(&expected.0, &stdout);
        lines.extend(diff.iter().take(DIFF_LINES).map(|line| format!("  {line}")));
        lines.extend(
            (diff.len() > DIFF_LINES)
                .then(|| format!("  and {} more lines", diff.len() - DIFF_LINES)),
        );
    }
    lines.push(String::new());
    lines
}

fn diff(expected: &[u8], seen: &[u8]) -> Vec<String> {
    let [expected, seen] = [expected, seen].map(|text| {
        let show = |line: &[u8]| {
            line.strip_suffix(b"\n").map_or_else(|| visible(line) + " (no newline)", visible) + "\n"
        };
        text.split_inclusive(|&byte| byte == b'\n').map(show).collect::<String>()
    });
    let diff = TextDiff::configure()
        .timeout(std::time::Duration::from_secs(1))
        .diff_lines(&expected, &seen);
    let mut lines = Vec::new();
    for hunk in diff.unified_diff().context_radius(2).iter_hunks() {
        lines.push(hunk.header().to_string());
        lines.extend(hunk.iter_changes().map(|change| {
            let sign = match change.tag() {
                ChangeTag::Delete => '-',
                ChangeTag::Insert => '+',
                ChangeTag::Equal => ' ',
            };
            format!("{sign}{}", change.value().trim_end_matches('\n'))
        }));
    }
    lines
}
