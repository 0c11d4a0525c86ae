//! Groups lines by their file, for the two coverage formats.

use crate::model::coverage::Line;

/// Splits lines that are sorted by place into one slice for each file. No slice is empty.
pub fn by_file(lines: &[Line]) -> impl Iterator<Item = &[Line]> {
    lines.chunk_by(|one, next| one.place.file == next.place.file)
}
