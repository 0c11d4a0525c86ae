//! Where exported files go. A mistyped `--out` must never destroy one of the user's own files.

use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::sys::error::bad_input;
use crate::sys::outdir;

/// Writes a file, unless one exists there that does not start as `text` does. `signature_length` is
/// the number of bytes that all files of this kind have in common at their start.
pub fn replace_same_kind(path: &Path, text: &str, signature_length: usize) -> Result<()> {
    refuse_other_kind(path, &text.as_bytes()[..signature_length])?;
    outdir::replace_file(path, text.as_bytes())
}

/// Removes a file that an earlier export wrote, which it shows by starting with one of `headings`.
pub fn remove_same_kind(path: &Path, headings: &[&str]) -> Result<()> {
    let text = std::fs::read(path).unwrap_or_default();
    let first_line = text.split(|&byte| byte == b'\n').next().unwrap_or_default();
    let first_line = String::from_utf8_lossy(first_line);
    if headings.iter().any(|heading| first_line.starts_with(heading))
        && first_line.contains("made by covhound")
    {
        std::fs::remove_file(path).map_err(|error| {
            bad_input!("cannot remove {}, which is out of date: {error}", path.display())
        })?;
    }
    Ok(())
}

pub fn refuse_other_kind(path: &Path, signature: &[u8]) -> Result<()> {
    if holds_other_kind(path, signature) {
        let path = path.display();
        return Err(bad_input!("{path} exists and holds something else. Choose another place"));
    }
    Ok(())
}

pub fn holds_other_kind(path: &Path, signature: &[u8]) -> bool {
    path.is_file()
        && std::fs::read(path).is_ok_and(|old| !old.is_empty() && !old.starts_with(signature))
}

/// Makes `out` absolute, and creates its folder. It names a file if it has the given extension, and
/// otherwise a folder.
pub fn place_for_tests(out: &Path, extension: &str) -> Result<PathBuf> {
    let out = std::path::absolute(out)?;
    let create = |folder: &Path| {
        std::fs::create_dir_all(folder).and_then(|()| folder.canonicalize()).map_err(|error| {
            let out = out.display();
            bad_input!("cannot use {out}: {error}. Give --out a .{extension} file or a folder")
        })
    };
    match (out.parent(), out.file_name()) {
        (Some(folder), Some(name)) if out.extension().is_some_and(|given| given == extension) => {
            Ok(create(folder)?.join(name))
        }
        _ => create(&out),
    }
}
