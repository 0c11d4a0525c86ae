//! Groups and sums the lines of a coverage report.

use crate::model::coverage::{Coverage, Line};

/// Splits lines that are sorted by place into one slice for each file. No slice is empty.
pub fn by_file(lines: &[Line]) -> impl Iterator<Item = &[Line]> {
    lines.chunk_by(|one, next| one.place.file == next.place.file)
}

pub fn total(lines: &[Line]) -> Coverage {
    let mut coverage = Coverage::default();
    for line in lines {
        coverage.add(line);
    }
    coverage
}
