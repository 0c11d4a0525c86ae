//! Reading and writing covhound's own JSON files, each of which states its format version.

use std::path::Path;

use anyhow::Result;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize, Serializer};
use serde_json::value::to_raw_value;

use super::error::bad_input;
use super::text::without_byte_order_mark;

/// What to do about a damaged file.
pub const REMEDY: &str = "Restore it from version control, or make a new one with `covhound gen`";

/// Fails if the JSON in `bytes` says that it has a later format than `known`. Bytes that are not
/// such JSON pass, since the caller may be about to replace them.
pub fn refuse_newer(path: &Path, bytes: &[u8], known: u64) -> Result<()> {
    #[derive(Deserialize)]
    struct Versioned {
        format: u64,
    }
    let Ok(content) = without_byte_order_mark(bytes) else { return Ok(()) };
    match serde_json::from_slice(content) {
        Ok(Versioned { format }) if format > known => Err(bad_input!(
            "{} has format {format}, which is newer than this covhound reads ({known}). Upgrade covhound",
            path.display()
        )),
        _ => Ok(()),
    }
}

/// The lines of a .jsonl file that are not blank, each with its index. A file in UTF-16 keeps its
/// mark, so that [`parse_line`] can refuse it by name.
pub fn json_lines(bytes: &[u8]) -> impl Iterator<Item = (usize, &[u8])> {
    let content = without_byte_order_mark(bytes).unwrap_or(bytes);
    let lines = content.split(|&byte| byte == b'\n').enumerate();
    lines.filter(|(_, line)| !line.trim_ascii().is_empty())
}

/// Parses one item of [`json_lines`]. `remedy` ends the message about a damaged line.
pub fn parse_line<T: DeserializeOwned>(
    path: &Path,
    (index, line): (usize, &[u8]),
    remedy: &str,
) -> Result<T> {
    let shown = path.display();
    serde_json::from_slice(line).map_err(|error| match without_byte_order_mark(line) {
        Err(utf16) => utf16.in_file(shown),
        Ok(_) => bad_input!("{shown} is damaged in line {}: {error}. {remedy}", index + 1),
    })
}

/// Reads one of covhound's versioned JSON files.
pub fn read_json<T: DeserializeOwned>(path: &Path, known_format: u64) -> Result<T> {
    let shown = path.display();
    let bytes = std::fs::read(path).map_err(|error| {
        bad_input!("cannot read {shown}: {error}. Name a folder that `covhound gen` wrote")
    })?;
    refuse_newer(path, &bytes, known_format)?;
    let content = without_byte_order_mark(&bytes).map_err(|utf16| utf16.in_file(&shown))?;
    serde_json::from_slice(content)
        .map_err(|error| bad_input!("{shown} is damaged: {error}. {REMEDY}"))
}

/// Indented JSON with a final newline, for the files that people may read.
pub fn pretty(value: &impl Serialize) -> Result<Vec<u8>> {
    let mut json = serde_json::to_vec_pretty(value)?;
    json.push(b'\n');
    Ok(json)
}

/// Writes a value on one line even in indented JSON, so that a file stays short and its diffs are
/// easy to read.
pub fn on_one_line<S: Serializer>(value: &impl Serialize, to: S) -> Result<S::Ok, S::Error> {
    to_raw_value(value).map_err(serde::ser::Error::custom)?.serialize(to)
}

/// Writes each item of a list as [`on_one_line`] does.
pub fn one_to_a_line<S: Serializer>(items: &[impl Serialize], to: S) -> Result<S::Ok, S::Error> {
    let lines: Result<Vec<_>, _> = items.iter().map(to_raw_value).collect();
    to.collect_seq(lines.map_err(serde::ser::Error::custom)?)
}
