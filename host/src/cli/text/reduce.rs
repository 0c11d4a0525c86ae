//! The text of `reduce`.

use std::path::Path;

use super::phrases::{counted, model_usage, note, source_savings};
use crate::commands::reduce::Reduced;
use crate::output::report::{Rewrite, RewriteVerdict};

pub fn summary(reduced: &Reduced, out: &Path) -> Vec<String> {
    let savings = &reduced.savings;
    let mut lines = vec![source_savings(savings)];
    if !savings.removed_functions.is_empty() {
        lines.push(format!("removed   {}", savings.removed_functions.join(", ")));
    }
    lines.push(format!(
        "compared  on {}, and under a search for a difference",
        counted(reduced.compared_on, "generated input")
    ));
    if let Some(usage) = &reduced.usage {
        lines.push(format!("model     {}", model_usage(usage)));
    }
    lines.extend(savings.rewrites.iter().flat_map(rewrite));
    lines.push(String::new());
    lines.extend(reduced.notes.iter().map(note));
    let files = reduced.files.join(", ");
    lines.push(format!("Wrote {files} and reduction.json to {}", out.display()));
    lines
}

/// What became of the model's rewrite of one function.
fn rewrite(rewrite: &Rewrite) -> Vec<String> {
    let verdict = match rewrite.verdict {
        RewriteVerdict::Accepted => {
            format!("rewritten, {} to {} lines", rewrite.lines_before, rewrite.lines_after)
        }
        RewriteVerdict::NoProposal => "left as it was; the model gave nothing shorter".into(),
        RewriteVerdict::Rejected | RewriteVerdict::NotAsked => "left as it was".into(),
    };
    let mut lines = vec![format!("  {}: {verdict}", rewrite.function)];
    let lead = if rewrite.verdict == RewriteVerdict::NotAsked { "" } else { "rejected: " };
    lines.extend(rewrite.reasons.iter().map(|reason| format!("    {lead}{reason}")));
    if rewrite.verdict == RewriteVerdict::Accepted && rewrite.branches_unchecked > 0 {
        lines.push(format!(
            "    branches that no input took, and where it may differ: {}",
            rewrite.branches_unchecked
        ));
    }
    lines
}
