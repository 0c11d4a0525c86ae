//! The part of the text of `gen` that says what became of an earlier suite.

use std::collections::BTreeSet;

use super::phrases::counted;
use crate::output::report::{ChangedTest, KeptReport};
use crate::sys::text::visible;

const FUNCTIONS_LISTED: usize = 8;

/// Each test that is not as it was. A changed expectation may be a bug, so none is left out.
pub fn changes(kept: &KeptReport) -> Vec<String> {
    let mut lines = Vec::new();
    for (label, tests) in [("CHANGED", &kept.changed), ("BROKEN", &kept.broken)] {
        for ChangedTest { name, input, difference } in tests {
            lines.push(format!("{label} {}: {input}", visible(name)));
            lines.extend_from_slice(difference);
            lines.push(String::new());
        }
    }
    for ChangedTest { name, difference, .. } in &kept.outdated {
        lines.push(format!("OUTDATED {}: {}", visible(name), difference.concat().trim_start()));
    }
    if !kept.changed.is_empty() {
        lines.push("A changed test now expects the new result. If that is a bug, mend it and run `gen` again.".into());
    }
    if !kept.broken.is_empty() {
        lines.push(
            "A broken test no longer ends well, or not alike in every run, and was removed.".into(),
        );
    }
    if !lines.is_empty() {
        lines.push(String::new());
    }
    lines
}

pub fn totals(kept: &KeptReport) -> String {
    format!(
        "kept      {} as before, {} changed, {} removed; {} added",
        counted(kept.unchanged, "test"),
        kept.changed.len(),
        kept.broken.len() + kept.outdated.len(),
        kept.added.len()
    )
}

/// The functions that tests were wanted for.
pub fn new_code(functions: &BTreeSet<String>) -> String {
    // Python's code outside any function has no name.
    let named = functions.iter().filter(|name| !name.is_empty());
    let mut names: Vec<_> = named.clone().take(FUNCTIONS_LISTED).map(visible).collect();
    match named.count() {
        0 => names.push("no function is new or changed".into()),
        count if count > names.len() => names.push(format!("and {} more", count - names.len())),
        _ => {}
    }
    format!("new code  {}", names.join(", "))
}
