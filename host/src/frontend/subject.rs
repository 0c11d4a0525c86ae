//! A subject with everything that a search and a replay need, in any language.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::flow::{Flow, Goals};
use super::{Isolation, WorkerImage};
use crate::model::coverage::{Coverage, Line, Place};
use crate::model::features::SourceFeatures;
use crate::model::input::{Input, InputChannels};
use crate::model::run::{End, Limit};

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
    pub features: SourceFeatures,
    pub channels: InputChannels,
    pub isolation: Isolation,
    /// It may depend on chance in a way that a fresh process does not report by itself.
    pub consults_chance: bool,
    /// It calls a function such as `strcmp`.
    pub orders_text: bool,
    /// The absolute paths of its project, which are different in another checkout.
    pub own_folders: BTreeSet<String>,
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

/// The base folder, and the folder of each source. One as short as `/tmp` or `/app` occurs in output by chance.
pub(super) fn own_folders<'a>(
    base: &'a Path,
    sources: impl Iterator<Item = &'a Path>,
) -> BTreeSet<String> {
    let mut folders = BTreeSet::new();
    for source in sources {
        let own = [base, source].into_iter().chain(source.parent());
        let telling = own.filter(|path| path.components().count() > 2);
        folders.extend(telling.map(|path| path.to_string_lossy().into_owned()));
    }
    folders
}

impl Subject<'_> {
    /// Where a run of the search worker ended.
    pub fn place(&self, end: End, place: u32) -> Option<Place> {
        match end {
            End::Over(Limit::Steps) => self.flow.place_of_counter(place).cloned(),
            _ => self.place_of_site(place),
        }
    }

    pub fn place_of_site(&self, site: u32) -> Option<Place> {
        (self.sites)(site)
    }
}
