//! Reads compile_commands.json: the sources to test, and the flags of each.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::Deserialize;

use super::flags::{Translator, portable_path};
use crate::sys::error::bad_input;
use crate::sys::text::without_byte_order_mark;

/// One compilation. It gives its command line either as one string or as a list of words.
#[derive(Deserialize)]
struct Entry {
    directory: PathBuf,
    file: PathBuf,
    command: Option<String>,
    arguments: Option<Vec<String>>,
}

#[derive(Default)]
pub struct Project {
    pub sources: Vec<String>,
    /// The flags of each source, in the same order.
    pub flags: Vec<Vec<String>>,
    pub notes: Vec<String>,
}

/// Reads the database at `path`, which is the file or its folder.
///
/// With no `wanted` files, it takes all C sources that are not `excluded`. `common_flags` are
/// those that every source will get beside its own.
pub fn read(
    path: &Path,
    wanted: &[String],
    excluded: &[String],
    common_flags: &[String],
) -> Result<Project> {
    let path = if path.is_dir() { path.join("compile_commands.json") } else { path.into() };
    let shown = path.display();
    let wanted: Vec<_> = wanted.iter().map(|name| portable_path(Path::new(name))).collect();
    let mut project = Project::default();
    let mut translator = Translator::default();
    for entry in read_entries(&path)? {
        let directory = path.parent().unwrap_or(Path::new("")).join(entry.directory);
        let name = portable_path(&directory.join(entry.file));
        if project.sources.contains(&name) || !is_selected(&name, &wanted, excluded) {
            continue;
        }
        let command = entry.arguments.or_else(|| shlex::split(&entry.command?));
        let Some(command) = command else {
            return Err(bad_input!(
                "in {shown}, {name} has neither `arguments` nor a `command` that a shell could read"
            ));
        };
        project.flags.push(translator.translate(&command, &directory));
        project.sources.push(name);
    }
    if let Some(missing) = wanted.iter().find(|name| !project.sources.contains(name)) {
        return Err(bad_input!("{shown} has no entry for {missing}"));
    }
    if project.sources.is_empty() {
        return Err(bad_input!("{shown} names no C source that is not excluded"));
    }
    let is_char_sign_set =
        sets_char_sign(common_flags) || project.flags.iter().all(|flags| sets_char_sign(flags));
    project.notes = translator.notes(is_char_sign_set);
    Ok(project)
}

fn read_entries(path: &Path) -> Result<Vec<Entry>> {
    let shown = path.display();
    let bytes = std::fs::read(path).map_err(|error| {
        bad_input!("cannot read {shown}: {error}. CMake and Bear can write one")
    })?;
    let content = without_byte_order_mark(&bytes).map_err(|utf16| utf16.in_file(&shown))?;
    serde_json::from_slice(content)
        .map_err(|error| bad_input!("{shown} is no compilation database: {error}"))
}

/// Each of `excluded` is a file or a folder.
fn is_selected(source: &str, wanted: &[String], excluded: &[String]) -> bool {
    if !wanted.is_empty() {
        return wanted.iter().any(|name| name == source);
    }
    let is_excluded =
        excluded.iter().any(|start| Path::new(source).starts_with(portable_path(Path::new(start))));
    source.ends_with(".c") && !is_excluded
}

fn sets_char_sign(flags: &[String]) -> bool {
    flags.iter().any(|flag| flag.ends_with("signed-char"))
}
