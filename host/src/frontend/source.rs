//! Reads a source file, and refuses what cannot be one.

use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::sys::error::bad_input;
use crate::sys::text::without_byte_order_mark;

const MAX_BYTES: u64 = 16_000_000;

/// Gives its canonical path and its bytes.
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
    let content = without_byte_order_mark(&text);
    let utf16 = matches!(
        content,
        [0xff, 0xfe, ..]
            | [0xfe, 0xff, ..]
            | [1..0x80, 0, 1..0x80, 0, ..]
            | [0, 1..0x80, 0, 1..0x80, ..]
    );
    if content.trim_ascii().is_empty() {
        Err(bad_input!("{name} is empty. Name a source file"))
    } else if utf16 {
        Err(bad_input!("{name} is in UTF-16, which compilers do not read. Save it as UTF-8"))
    } else if content.contains(&0) {
        Err(bad_input!("{name} is a binary file, not source. Name the file that it was built from"))
    } else {
        Ok((path.canonicalize().map_err(unreadable)?, text))
    }
}
