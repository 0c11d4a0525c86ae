//! The text of `check`: a diff for each failure, the tests that are outdated, then the totals.

use anyhow::Result;

use super::accounts;
use super::phrases::{counted, note, renames, share};
use crate::commands::check::{Checked, breaks_callers};
use crate::minimize::Verdict;
use crate::model::suite::Test;
use crate::output::difference::differences;
use crate::output::export::ci::{self, TestResult};
use crate::sys::text::visible;

pub fn summary(checked: &Checked) -> Vec<String> {
    let mut lines: Vec<_> =
        checked.notes.iter().cloned().chain(renames(&checked.renames)).map(note).collect();
    let results = || checked.results.iter();
    let failed: Vec<_> =
        results().filter(|(_, verdict)| matches!(verdict, Verdict::Fails(_))).collect();
    let outdated: Vec<_> =
        results().filter(|(_, verdict)| matches!(verdict, Verdict::Outdated(_))).collect();
    for (test, verdict) in &failed {
        lines.extend(describe(test, verdict));
        lines.push(String::new());
    }
    for (test, verdict) in &outdated {
        lines.extend(describe(test, verdict));
    }
    if !outdated.is_empty() {
        let breaking = outdated.iter().filter(|result| breaks_callers(result)).count();
        if breaking > 0 {
            let tests = counted(breaking, "public test");
            lines.push(format!("This fails the check, because {tests} cannot run."));
        }
        lines.push("`covhound gen` replaces outdated tests, and keeps the others.".into());
        lines.push(String::new());
    }
    if let Some(coverage) = checked.coverage {
        lines.push(share("branches", coverage.branches_taken, coverage.branches));
    }
    if let Some(found) = &checked.accounts {
        lines.extend(accounts::untaken(&found.untaken, &found.proofs));
        lines.extend(found.decisions.iter().flat_map(|decisions| accounts::mcdc(decisions)));
        lines.extend(found.notes.iter().map(note));
        lines.extend(accounts::stale_excuses(&found.stale_excuses));
    }
    let passed = checked.results.len() - failed.len() - outdated.len() - checked.updated;
    let mut totals = format!("{passed} passed, {} failed", failed.len());
    for (count, what) in [(outdated.len(), "outdated"), (checked.updated, "updated")] {
        if count > 0 {
            totals += &format!(", {count} {what}");
        }
    }
    lines.push(totals);
    lines
}

/// The results as JUnit XML, with the same text for each test as on the terminal.
pub fn junit(checked: &Checked, suite_name: &str) -> Result<String> {
    let mut cases = Vec::new();
    for result @ (test, verdict) in &checked.results {
        let text = describe(test, verdict).join("\n");
        let outcome = match verdict {
            Verdict::Passes => TestResult::Passed,
            Verdict::Fails(_) => TestResult::Failed(text),
            Verdict::Outdated(_) if breaks_callers(result) => TestResult::CannotRun(text),
            Verdict::Outdated(_) => TestResult::Skipped(text),
        };
        cases.push((test.name.as_str(), outcome));
    }
    ci::junit(suite_name, &cases)
}

fn describe(test: &Test, verdict: &Verdict) -> Vec<String> {
    let name = visible(&test.name);
    match verdict {
        Verdict::Passes => Vec::new(),
        Verdict::Fails(seen) => {
            [vec![format!("FAIL {name}: {}", test.input.brief())], differences(test, seen)].concat()
        }
        Verdict::Outdated(misfit) => {
            let rest = if misfit.can_run { "; its other checks hold" } else { "" };
            vec![format!("OUTDATED {name}: {}{rest}", misfit.reason)]
        }
    }
}
