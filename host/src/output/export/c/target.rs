//! The framework that the tests are for, and where their files go.

use std::path::{Path, PathBuf};

use serde::Serialize;

use super::bare_metal::BareMetal;
use crate::frontend::scaffolding::SourceFile;
use crate::sys::text::as_identifier;

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Framework {
    C,
    Cmocka,
    Unity,
    /// Unity, with a runner that Ceedling or Unity's own script generates.
    Ceedling,
}

/// What the tests are written for.
#[derive(Clone, Copy)]
pub struct Style<'a> {
    pub framework: Framework,
    /// `None` for tests that run under Linux.
    pub bare_metal: Option<&'a BareMetal>,
}

/// All of these paths are absolute.
pub struct Places<'a> {
    /// The folder that the sources' paths and flags are relative to.
    pub base: &'a Path,
    /// The output folder of `gen`.
    pub suite: &'a Path,
    /// A `.c` file, or a folder.
    pub out: &'a Path,
}

impl Places<'_> {
    pub(super) fn is_one_file(&self) -> bool {
        self.out.extension().is_some_and(|extension| extension == "c")
    }

    /// The folder that the exported files lie in.
    pub(super) fn folder(&self) -> &Path {
        match self.out.parent() {
            Some(folder) if self.is_one_file() => folder,
            _ => self.out,
        }
    }

    /// The file that the tests were made from: the user's own, or its changed copy.
    pub(super) fn of_source(&self, source: &SourceFile) -> PathBuf {
        match &source.derived_name {
            Some(name) => self.suite.join(name),
            None => source.path.clone(),
        }
    }
}

/// The name of a source's file as an identifier.
pub fn stem(source: &SourceFile) -> String {
    as_identifier(&source.path.file_stem().unwrap_or_default().to_string_lossy())
}
