//! Reads the entries of a compile_commands.json, with their paths as this machine has them.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::Deserialize;

use super::paths::{self, Relocation, portable_path};
use super::words::Shell;
use crate::sys::error::bad_input;
use crate::sys::text::without_byte_order_mark;

/// One compilation. It gives its command line either as one string or as a list of words.
#[derive(Deserialize)]
struct Entry {
    directory: String,
    file: String,
    command: Option<String>,
    arguments: Option<Vec<String>>,
    output: Option<String>,
}

/// An entry whose paths can be found on this machine.
pub struct Compilation {
    /// The name of its source, as a suite stores it.
    pub source: String,
    entry: Entry,
    shell: Shell,
    /// The folder that it ran in, on the machine that it ran on.
    directory: PathBuf,
    relocation: Option<Relocation>,
    base: PathBuf,
}

/// `base` is the canonical folder that a suite's names are relative to.
pub fn read(path: &Path, base: &Path) -> Result<Vec<Compilation>> {
    let shown = path.display();
    let unreadable =
        |error| bad_input!("cannot read {shown}: {error}. CMake and Bear can write one");
    let bytes = std::fs::read(path).map_err(unreadable)?;
    let content = without_byte_order_mark(&bytes).map_err(|utf16| utf16.in_file(&shown))?;
    let entries: Vec<Entry> = serde_json::from_slice(content)
        .map_err(|error| bad_input!("{shown} is no compilation database: {error}"))?;
    let folder = std::path::absolute(path)?.with_file_name("").canonicalize()?;

    let mut compilations = Vec::new();
    for entry in entries {
        let is_from_windows = paths::starts_as_on_windows(&entry.directory)
            || paths::starts_as_on_windows(&entry.file)
            || entry.file.contains('\\');
        let shell = if is_from_windows { Shell::Windows } else { Shell::Posix };
        let directory = folder.join(as_path(&entry.directory, shell));
        compilations.push(Compilation {
            source: String::new(),
            entry,
            shell,
            directory,
            relocation: None,
            base: base.into(),
        });
    }
    let sources: Vec<_> = compilations.iter().map(|each| each.locate(&each.entry.file)).collect();
    let relocation = Relocation::find(&sources, &folder);
    for each in &mut compilations {
        each.relocation.clone_from(&relocation);
        each.source = each.name_of(&each.entry.file);
    }
    Ok(compilations)
}

fn as_path(written: &str, shell: Shell) -> PathBuf {
    match shell {
        Shell::Windows => paths::from_windows(written),
        Shell::Posix => written.into(),
    }
}

impl Compilation {
    /// Where a path in its command lies on this machine.
    pub fn locate(&self, written: &str) -> PathBuf {
        paths::locate(&self.directory.join(as_path(written, self.shell)), self.relocation.as_ref())
    }

    /// The name that a suite has for a path in its command.
    pub fn name_of(&self, written: &str) -> String {
        portable_path(&self.locate(written), &self.base)
    }

    pub fn relocation(&self) -> Option<&Relocation> {
        self.relocation.as_ref()
    }

    /// Its command line, with the content of each response file. An error says why there is none.
    pub fn words(&self) -> Result<Vec<String>, String> {
        let words = self.written_words();
        let words =
            words.ok_or("it has neither `arguments` nor a `command` that a shell could read")?;
        if words.len() < 2 {
            return Err("its command gives the compiler no arguments".into());
        }
        self.shell.expand(words, &|name| self.locate(name))
    }

    fn written_words(&self) -> Option<Vec<String>> {
        let Entry { arguments, command, .. } = &self.entry;
        arguments.clone().or_else(|| self.shell.split(command.as_ref()?))
    }

    /// The object that it writes, if it says so.
    pub fn output(&self) -> Option<PathBuf> {
        let named = self.entry.output.clone().or_else(|| {
            let mut words = self.written_words()?.into_iter().skip_while(|word| word != "-o");
            words.nth(1)
        });
        Some(as_path(&named?, self.shell))
    }

    /// The program or library that its object is for. CMake keeps the objects of a target in the
    /// folder `TARGET.dir`, and Meson in `TARGET.p`.
    pub fn target(&self) -> Option<String> {
        let output = self.output()?;
        let mut folders = output.parent()?.iter().filter_map(|folder| folder.to_str());
        let name = folders.find_map(|each| each.strip_suffix(".dir").or(each.strip_suffix(".p")));
        name.map(String::from)
    }
}
