//! What a language must provide. `c` and `python` each implement these three traits.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;

use super::editor::SourceEditor;
use super::flow::Flow;
use super::mutants::{MutantSet, Sample};
use super::sanitizers::Sanitizers;
use super::scaffolding::Scaffolding;
use super::subject::Subject;
use super::worker_image::WorkerImage;
use crate::model::coverage::{Coverage, Line, Place};
use crate::model::document::Document;
use crate::model::goal::GoalSet;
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

/// Sources that have been built. Their programs lie in a temporary folder as long as this lives.
pub trait Build: Send + Sync {
    /// The program as its user would build it.
    fn plain_program(&self) -> PathBuf;

    /// What a suite stores so that it can be built again: the spec that was asked for, without
    /// sources that had to be left out, and with what was learnt about the functions.
    fn spec(&self) -> BuildSpec;

    /// What the user should know about the build, such as a flag that had to be added.
    fn notes(&self) -> &[String];

    fn manual_build(&self) -> ManualBuild;

    /// The sources in their order, followed by the project's own headers that they include.
    fn documents(&self) -> Result<Vec<Document>>;

    /// Returns a function that finds the source line of a site in one of this build's workers.
    fn sites(&self, worker: &WorkerImage) -> Result<Sites>;

    /// Builds the program with checks for undefined behaviour, or reuses that build.
    fn sanitizers(&self) -> Result<Sanitizers>;

    /// Lists all mutants, or a sample of them. Fails for a language that has none.
    fn mutants(&self, sample: Option<Sample>) -> Result<Box<dyn MutantSet + '_>>;

    /// `None` for a language whose sources covhound cannot rewrite.
    fn editor(&self) -> Option<&dyn SourceEditor>;

    /// `None` for a language whose exported tests are not compiled together with the sources.
    fn scaffolding(&self) -> Option<Scaffolding<'_>>;
}

/// Has the last word on what a test covers. Its programs leave their counts in a folder.
///
/// It answers two questions. Choosing tests needs the goals of each single test, and needs them
/// quickly. The report needs the coverage tool's own figures for the whole suite.
pub trait Judge: Send + Sync {
    /// Numbers the goals that [`Self::take_goals`] returns. The search's worker is another build,
    /// so its numbers may differ.
    fn flow(&self) -> &Flow;

    /// The program to run before [`Self::take_goals`].
    fn program_for_goals(&self) -> PathBuf;

    /// Returns the goals that the runs since the last call reached, and removes their counts.
    fn take_goals(&self, counts_folder: &Path) -> Result<GoalSet>;

    /// The program to run before [`Self::measure`].
    fn program_to_measure(&self) -> PathBuf;

    /// Asks the coverage tool about all counts in the folder. The lines are in order.
    fn measure(&self, counts_folder: &Path) -> Result<(Coverage, Vec<Line>)>;
}

/// Finds the source line of a site. A site is a worker's number for a place in the code, such as
/// the address of a comparison or of a crash.
pub type Sites = Box<dyn Fn(u32) -> Option<Place> + Send + Sync>;

/// The folder of [`ManualBuild::files`] that holds the harness, which supplies a test's values.
pub const HARNESS_FOLDER: &str = "harness";

/// What somebody needs to build the subject without covhound.
pub struct ManualBuild {
    /// The words that start the compiler or the interpreter.
    pub command: Vec<String>,
    pub version: String,
    /// These follow the sources on the command line.
    pub flags: Vec<String>,
    /// Changed copies of sources and the harness, each with its name in the output folder.
    pub files: Vec<(String, Vec<u8>)>,
}
