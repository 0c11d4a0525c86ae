//! The trait of a coverage tool, such as gcov.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use super::flow::Flow;
use crate::model::coverage::{Coverage, Line};
use crate::model::goal::GoalSet;
use crate::model::program::Program;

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

    /// Whether the prover reads the subject's language.
    fn has_code(&self) -> bool {
        false
    }

    /// The code that it counts, with the goals of [`Self::flow`] on its edges.
    fn code(&self) -> Result<Program> {
        bail!("the prover reads only C")
    }
}
