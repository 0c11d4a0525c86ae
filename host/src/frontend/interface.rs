//! The trait that a language implements. What it returns is described in `subject.rs`.

use std::path::Path;
use std::sync::Arc;

use anyhow::Result;

use super::subject::{Build, Subject};
use crate::model::suite::BuildSpec;

/// A language, together with the tools that were found for it.
///
/// In each method, `base` is the folder that the paths and flags of `spec` are relative to.
pub trait Frontend {
    /// The version of the compiler or the interpreter.
    fn version(&self) -> String;

    /// Fails if the tool that measures coverage is missing. [`Self::build`] checks that too, but a
    /// command can call this to fail before it has done any work.
    fn require_judge(&self) -> Result<()>;

    /// Whether the sources have a `main`, so that `gen` should run them as a program and ignore the
    /// settings for calling their functions.
    fn has_main(&self, spec: &BuildSpec, base: &Path) -> Result<bool>;

    /// Builds only the plain program, which is enough to replay or export a suite.
    fn build_plain(&self, spec: &BuildSpec, base: &Path) -> Result<Arc<dyn Build>>;

    /// Builds everything that a search needs.
    fn build(&self, spec: &BuildSpec, base: &Path) -> Result<Subject>;
}
