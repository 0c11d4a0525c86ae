//! Reading and writing covhound's own JSON files, each of which states its format version.

use std::path::Path;

use anyhow::Result;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::error::bad_input;
use super::text::without_byte_order_mark;

pub const REMEDY: &str = "Restore it from version control, or make a new one with `covhound gen`";

/// Fails if the JSON in `bytes` says that it has a later format than `known`.
pub fn refuse_newer(path: &Path, bytes: &[u8], known: u64) -> Result<()> {
    #[derive(Deserialize)]
    struct Versioned {
        format: u64,
    }
    match serde_json::from_slice(without_byte_order_mark(bytes)) {
        Ok(Versioned { format }) if format > known => Err(bad_input!(
            "{} has format {format}, which is newer than this covhound reads ({known}). Upgrade covhound",
            path.display()
        )),
        _ => Ok(()),
    }
}

/// The lines of a .jsonl file that are not blank, each with its index.
pub fn json_lines(bytes: &[u8]) -> impl Iterator<Item = (usize, &[u8])> {
    let lines = without_byte_order_mark(bytes).split(|&byte| byte == b'\n').enumerate();
    lines.filter(|(_, line)| !line.trim_ascii().is_empty())
}

pub fn parse_line<T: DeserializeOwned>(
    path: &Path,
    (index, line): (usize, &[u8]),
    remedy: &str,
) -> Result<T> {
    serde_json::from_slice(line).map_err(|error| {
        bad_input!("{} is damaged in line {}: {error}. {remedy}", path.display(), index + 1)
    })
}

/// Reads one of covhound's versioned JSON files.
pub fn read_json<T: DeserializeOwned>(path: &Path, known_format: u64) -> Result<T> {
    let shown = path.display();
    let bytes = std::fs::read(path).map_err(|error| {
        bad_input!("cannot read {shown}: {error}. Name a folder that `covhound gen` wrote")
    })?;
    refuse_newer(path, &bytes, known_format)?;
    if bytes.starts_with(b"\xff\xfe") || bytes.starts_with(b"\xfe\xff") {
        return Err(bad_input!("{shown} is in UTF-16. Save it as UTF-8"));
    }
    serde_json::from_slice(without_byte_order_mark(&bytes))
        .map_err(|error| bad_input!("{shown} is damaged: {error}. {REMEDY}"))
}

/// Indented JSON with a final newline, as every file that people may read is written.
pub fn pretty(value: &impl Serialize) -> Result<Vec<u8>> {
    Ok([serde_json::to_vec_pretty(value)?, b"\n".to_vec()].concat())
}
