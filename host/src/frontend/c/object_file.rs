//! Opens object files and programs.

use std::path::Path;

use anyhow::{Context, Result};

/// Parses an object file or a program, and hands it to `read`.
pub fn with_object<T>(path: &Path, read: impl FnOnce(&object::File) -> Result<T>) -> Result<T> {
    let bytes = std::fs::read(path)?;
    object::File::parse(&*bytes)
        .map_err(Into::into)
        .and_then(|file| read(&file))
        .with_context(|| format!("cannot read {}", path.display()))
}
