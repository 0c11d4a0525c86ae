//! The difference between what a test expects and what it does now, as lines of text.

use std::time::Duration;

use similar::{ChangeTag, TextDiff};

use crate::exec::program::as_reported;
use crate::exec::replay::Observation;
use crate::model::calls::{TestCase, render};
use crate::model::finding::FindingKind;
use crate::model::suite::{Expectation, Test, with_exception};
use crate::sys::text::{visible, visible_lines};

const DIFF_LINES: usize = 40;
const CONTEXT_LINES: usize = 2;
const STDERR_LINES: usize = 5;
/// After this long, a diff that is not the shortest will do.
const DIFF_TIMEOUT: Duration = Duration::from_secs(1);

/// How a run of a test differs from what the test expects. Each line is indented.
pub fn differences(test: &Test, seen: &Observation) -> Vec<String> {
    let mut lines = Vec::new();
    if !seen.ends_as(&test.expect) {
        lines.extend(end_difference(&test.expect, seen));
    }
    let stdout = &seen.stdout;
    if let Some(expected) = &test.expect.stdout
        && expected.0 != *stdout
    {
        lines.extend(match &test.input.bound {
            Some(case) => checks_difference(case, stdout),
            None if test.input.python.is_some() => difference("checks", &expected.0, stdout),
            None => difference("stdout", &expected.0, stdout),
        });
    }
    for (name, expected) in &test.expect.files {
        match seen.files.get(name) {
            Some(now) if now == expected => {}
            Some(now) => lines.extend(difference(&visible(name), &expected.0, &now.0)),
            None => lines.push(format!("  {} was not written, or is too large", visible(name))),
        }
    }
    lines
}

/// The test as C, beside the test that would pass now.
fn checks_difference(case: &TestCase, report: &[u8]) -> Vec<String> {
    let expected = render::text(&case.named());
    let now = render::text(&as_reported(case, report).named());
    if expected == now {
        // Every check that was reached holds, so the run ended before the others.
        return vec!["  the test did not get to its last check".into()];
    }
    let mut lines = difference("checks", expected.as_bytes(), now.as_bytes());
    if now.lines().count() < expected.lines().count() {
        lines.push("  a check with no + line finds another pointer, or nothing to read".into());
    }
    lines
}

fn end_difference(expected: &Expectation, seen: &Observation) -> Vec<String> {
    let end = match seen.exit() {
        Some(exit) => with_exception(exit, seen.exception().as_deref()),
        None => seen.describe_refusal().unwrap_or_else(|| FindingKind::describe(seen.end).1),
    };
    let mut lines = vec![
        "  end (- expected, + now)".into(),
        format!("  -{}", expected.end()),
        format!("  +{end}"),
    ];
    let stderr = visible_lines(&seen.stderr);
    lines.extend(stderr.lines().take(STDERR_LINES).map(|line| format!("  stderr: {line}")));
    lines
}

fn difference(title: &str, expected: &[u8], seen: &[u8]) -> Vec<String> {
    let diff = unified_diff(&escaped_lines(expected), &escaped_lines(seen));
    let mut lines = vec![format!("  {title} (- expected, + now)")];
    lines.extend(diff.iter().take(DIFF_LINES).map(|line| format!("  {line}")));
    if diff.len() > DIFF_LINES {
        lines.push(format!("  and {} more lines", diff.len() - DIFF_LINES));
    }
    lines
}

/// The output with every difference made visible, even a missing final line feed.
fn escaped_lines(output: &[u8]) -> String {
    let mut text = String::new();
    for line in output.split_inclusive(|&byte| byte == b'\n') {
        text += &match line.strip_suffix(b"\n") {
            Some(content) => format!("{}\n", visible(content)),
            None => format!("{} (no newline)\n", visible(line)),
        };
    }
    text
}

fn unified_diff(old: &str, new: &str) -> Vec<String> {
    let diff = TextDiff::configure().timeout(DIFF_TIMEOUT).diff_lines(old, new);
    let mut lines = Vec::new();
    for hunk in diff.unified_diff().context_radius(CONTEXT_LINES).iter_hunks() {
        lines.push(hunk.header().to_string());
        for change in hunk.iter_changes() {
            let sign = match change.tag() {
                ChangeTag::Delete => '-',
                ChangeTag::Insert => '+',
                ChangeTag::Equal => ' ',
            };
            lines.push(format!("{sign}{}", change.value().trim_end_matches('\n')));
        }
    }
    lines
}
