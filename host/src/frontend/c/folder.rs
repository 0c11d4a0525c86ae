//! The temporary folder of one build, and where each file lies in it.

use std::path::{Path, PathBuf};

use anyhow::Result;
use tempfile::TempDir;

use super::runtime;
use crate::sys::temporary;

/// The same sources are built into one program of each kind that is needed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ProgramKind {
    /// The worker that logs comparisons.
    Trace,
    /// The worker that runs as fast as it can.
    Search,
    /// The program whose counts gcov reads.
    Coverage,
    /// The same, with probes that count how each decision is evaluated.
    Vectors,
    /// The program as its user would build it.
    Plain,
    /// The same, for sources that were rewritten to log the outcome of each condition.
    PathLogging,
    /// The program under AddressSanitizer and UBSan.
    Sanitized,
}

impl ProgramKind {
    pub fn is_worker(self) -> bool {
        matches!(self, Self::Trace | Self::Search)
    }

    /// Whether it writes gcov's counts when it ends.
    pub fn writes_counts(self) -> bool {
        matches!(self, Self::Coverage | Self::Vectors)
    }
}

pub struct BuildFolder {
    folder: TempDir,
    /// The compiler runs in another folder, so every path must be absolute.
    root: PathBuf,
}

impl BuildFolder {
    /// A new folder that holds the sources of covhound's runtime.
    pub fn new() -> Result<Self> {
        let folder = temporary::build_folder()?;
        let root = std::path::absolute(folder.path())?;
        runtime::unpack(&root)?;
        Ok(Self { folder, root })
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.root.join(name)
    }

    /// The object of the source with index `unit`.
    pub fn object(&self, kind: ProgramKind, unit: usize) -> PathBuf {
        self.path(format!("{kind:?}-{unit}.o"))
    }

    pub fn program(&self, kind: ProgramKind) -> PathBuf {
        self.path(format!("{kind:?}"))
    }

    /// The program that starts the others for their tests.
    pub fn launcher(&self) -> PathBuf {
        self.path("Launcher")
    }

    /// The object of a file of the runtime.
    pub fn runtime_object(&self, file: &str) -> PathBuf {
        self.path(file).with_extension("o")
    }

    /// The files stay until the result is dropped.
    pub fn into_temp_dir(self) -> TempDir {
        self.folder
    }
}
