//! Reads a source file, and refuses what cannot be one.

use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::sys::error::bad_input;
use crate::sys::text::{Utf16Error, without_byte_order_mark};

const MAX_BYTES: u64 = 16_000_000;

/// Gives the canonical path and the bytes of the source that the user calls `name`. A byte-order
/// mark is kept, so that an offset into the bytes is also one into the file.
pub fn read(name: &str, path: &Path) -> Result<(PathBuf, Vec<u8>)> {
    let unreadable =
        |error| bad_input!("cannot read {name}: {error}. Check the path and its permissions");
    let metadata = path.metadata().map_err(unreadable)?;
    if !metadata.is_file() {
        return Err(bad_input!("{name} is not a regular file. Name the program's source files"));
    }
    if metadata.len() >= MAX_BYTES {
        return Err(bad_input!(
            "{name} is too large: it has {} bytes, and the size limit for a source is {} MB. Split it into several files",
            metadata.len(),
            MAX_BYTES / 1_000_000
        ));
    }
    let text = std::fs::read(path).map_err(unreadable)?;
    check_is_text(name, &text)?;
    Ok((path.canonicalize().map_err(unreadable)?, text))
}

fn check_is_text(name: &str, text: &[u8]) -> Result<()> {
    let content = without_byte_order_mark(text).map_err(|Utf16Error| {
        bad_input!("{name} is in UTF-16, which compilers do not read. Save it as UTF-8")
    })?;
    if content.trim_ascii().is_empty() {
        return Err(bad_input!("{name} is empty. Name a source file"));
    }
    // In UTF-16 every ASCII character has a NUL byte, so a file without a mark is caught here.
    if content.contains(&0) {
        return Err(bad_input!(
            "{name} holds NUL bytes, so it is a binary file or in UTF-16. \
             Name the file that it was built from, or save it as UTF-8"
        ));
    }
    Ok(())
}
