//! The text of `score`.

use super::phrases::{note, totals};
use crate::commands::score::Score;
use crate::sys::text::visible;

pub fn summary(score: &Score) -> Vec<String> {
    let mut lines = totals(score.coverage, score.counted.len());
    lines.push(format!("skipped   {}", score.skipped.len()));
    lines.extend(score.skipped.iter().map(|(name, why)| visible(format!("  {name}: {why}"))));
    lines.extend(score.notes.iter().map(note));
    lines
}
