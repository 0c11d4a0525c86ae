//! A subject with everything that a search and a replay need, in any language.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::flow::{Flow, Goals};
use super::{Coverage, Features, Isolation, Line, Place, WorkerImage};
use crate::input::{Input, Shape};
use crate::outcome::{End, Limit};

/// Tells the line of a site, as a worker names it.
pub type Sites<'a> = Box<dyn Fn(u32) -> Option<Place> + Sync + 'a>;

/// Has the last word on what a test covers. Its programs leave their counts in a folder.
pub trait Judge: Sync {
    /// gcov, or the interpreter that has coverage.py.
    fn tool(&self) -> &Path;

    fn flow(&self) -> &Flow;

    /// The program for [`Self::take_goals`].
    fn program(&self) -> PathBuf;

    /// The goals that the runs since the last call reached. Their counts are removed.
    fn take_goals(&self, folder: &Path) -> Result<Goals>;

    /// The program for [`Self::verdict`].
    fn program_for_verdict(&self) -> PathBuf;

    /// Asks the tool about the counts that have gathered. The lines are in order.
    fn verdict(&self, folder: &Path) -> Result<(Coverage, Vec<Line>)>;
}

pub struct Subject<'a> {
    /// Its programs make calls and print them with their checks.
    pub tests_functions: bool,
    /// Inputs that every search starts from.
    pub openings: Vec<Input>,
    pub features: Features,
    pub shape: Shape,
    pub isolation: Isolation,
    /// It reads a clock, its process number or random bytes.
    pub consults_chance: bool,
    /// Its `main` returns a value, so its exit status is no junk.
    pub has_status: bool,
    pub search: WorkerImage,
    pub trace: WorkerImage,
    /// Of the search worker.
    pub flow: Flow,
    pub(super) sites: Sites<'a>,
    pub plain: PathBuf,
    pub judge: Box<dyn Judge + 'a>,
}

impl Subject<'_> {
    /// Where a run of the search worker ended.
    pub fn place(&self, end: End, place: u32) -> Option<Place> {
        match end {
            End::Over(Limit::Steps) => self.flow.place_of_counter(place).cloned(),
            _ => (self.sites)(place),
        }
    }
}
