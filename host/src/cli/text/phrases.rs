//! The counts, percentages and lines that several commands share.

use std::fmt::Display;

use indicatif::HumanCount;

use crate::model::coverage::Coverage;
use crate::model::finding::Finding;
use crate::output::report::Savings;
use crate::services::llm::Usage;
use crate::sys::text::visible;

/// A count and its noun, such as "1 test" or "1,200 tests".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{} {noun}{}", HumanCount(count as u64), if count == 1 { "" } else { "s" })
}

/// It is rounded down, so that 100% is shown only when nothing is left. `None` if `whole` is 0.
pub fn percent(part: usize, whole: usize) -> Option<String> {
    let tenths = (1000 * part).checked_div(whole)?;
    Some(format!("{}.{}%", tenths / 10, tenths % 10))
}

/// A line such as "branches  87.5%  7 of 8". With nothing to cover, all is covered.
pub fn share(label: &str, part: usize, whole: usize) -> String {
    let percent = percent(part, whole).unwrap_or_else(|| "100.0%".into());
    format!("{label:<10}{percent}  {part} of {whole}")
}

pub fn note(text: impl Display) -> String {
    format!("note: {text}")
}

/// The text of a note on the private functions that tests have followed to a new name.
pub fn renames(renames: &[(String, String)]) -> Option<String> {
    let pairs: Vec<_> = renames.iter().map(|(old, new)| format!("{old} to {new}")).collect();
    (!pairs.is_empty()).then(|| format!("the tests follow these renames: {}", pairs.join(", ")))
}

/// The lines, branches and tests of a suite.
pub fn totals(coverage: Coverage, tests: usize) -> Vec<String> {
    vec![
        share("lines", coverage.lines_run, coverage.lines),
        share("branches", coverage.branches_taken, coverage.branches),
        format!("tests     {tests}"),
    ]
}

/// A finding's name, kind, place and detail, on one line.
pub fn headline(finding: &Finding) -> String {
    let place = match &finding.place {
        Some(place) => format!(" at {}", visible(place.to_string())),
        None => String::new(),
    };
    let mut line = format!("{}: {}{place}: {}", finding.name, finding.kind.name(), finding.detail);
    if !finding.also_at.is_empty() {
        let places: Vec<_> = finding.also_at.iter().map(ToString::to_string).collect();
        line += &format!(" (also at {})", visible(places.join(", ")));
    }
    line
}

pub fn model_usage(usage: &Usage) -> String {
    let calls = counted(usage.calls as usize, "call");
    let tokens = counted(usage.tokens() as usize, "token");
    format!("{calls}, {tokens}")
}

/// The line that tells how much shorter a reduced source is.
pub fn source_savings(savings: &Savings) -> String {
    format!(
        "source    {} to {} lines ({:.1}% saved), about {} to {} tokens",
        savings.before.lines,
        savings.after.lines,
        savings.percent(),
        HumanCount(savings.before.tokens),
        HumanCount(savings.after.tokens)
    )
}
