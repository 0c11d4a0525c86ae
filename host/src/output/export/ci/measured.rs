//! The coverage to export. It is never that of other sources than those which are there now.

use std::path::Path;

use anyhow::Result;

use super::checkout::Checkout;
use crate::exec::binding::follow_renames;
use crate::frontend::source_index::SourceIndex;
use crate::frontend::{self, Tools};
use crate::minimize::{self, Verdict};
use crate::model::coverage::Line;
use crate::output::details::{self, Details};
use crate::output::stored::StoredSuite;

pub struct Measured {
    /// The paths of the lines are relative to its root.
    pub checkout: Checkout,
    pub lines: Vec<Line>,
    pub notes: Vec<String>,
}

/// The coverage that `gen` stored in `folder`. If that is out of date, or was never committed with
/// the suite, the tests are run again.
pub fn current_coverage(folder: &Path, tools: &Tools) -> Result<Measured> {
    let StoredSuite { mut suite, base, mut notes } = StoredSuite::open(folder)?;
    let changed = suite.made_from.changed_files(&base).join(", ");
    let is_current =
        changed.is_empty() && notes.is_empty() && folder.join(details::FILE_NAME).exists();
    let stored = is_current.then(|| Details::load(folder)).transpose()?;
    // The suite may have been pulled from version control since the coverage was written here.
    let stored = stored.filter(|details| details.is_of(&suite));

    let (lines, renumbered) = match stored {
        Some(details) => (details.lines, details.renumbered),
        None => {
            let subject =
                frontend::find(suite.subject.language(), tools)?.build(&suite.subject, &base)?;
            follow_renames(&*subject.build, &suite.made_from, &mut suite.tests)?;
            let verdicts = minimize::recheck(&*subject.build, &mut suite.tests)?;
            let runnable = minimize::runnable(&suite.tests, &verdicts);
            let (_, lines) = minimize::coverage_of(&subject, runnable)?;

            if !changed.is_empty() {
                notes.push(format!(
                    "the coverage was measured again, since these files have changed: {changed}"
                ));
            }
            let not_passing =
                verdicts.iter().filter(|verdict| !matches!(verdict, Verdict::Passes)).count();
            if not_passing > 0 {
                notes.push(format!(
                    "tests that fail or are outdated: {not_passing}. `covhound check` lists them"
                ));
            }
            let renumbered =
                details::renumbered(&lines, &SourceIndex::new(subject.build.documents()?));
            (lines, renumbered)
        }
    };
    let mut checkout = Checkout::new(&base.canonicalize()?, renumbered);
    let (lines, missing) = checkout.lines(lines);
    if !missing.is_empty() {
        notes.push(format!(
            "lines that no file has were left out. They are said to be in {}",
            missing.join(", ")
        ));
    }
    Ok(Measured { checkout, lines, notes })
}
