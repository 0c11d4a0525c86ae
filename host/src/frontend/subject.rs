//! The subject: the code under test, built in every form that a search and a replay need.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::flow::Flow;
use super::traits::{Build, Judge, Sites};
use super::worker_image::{Isolation, WorkerImage};
use crate::model::coverage::Place;
use crate::model::features::SourceFeatures;
use crate::model::input::{Input, InputChannels};
use crate::model::run::{End, Limit};

pub struct Subject {
    pub build: Arc<dyn Build>,
    pub judge: Box<dyn Judge>,

    /// The program as its user would build it.
    pub plain: PathBuf,
    /// The worker that runs inputs as fast as it can.
    pub search: WorkerImage,
    /// The worker that logs comparisons.
    pub trace: WorkerImage,
    /// Turns the counters of the search worker into goals.
    pub flow: Flow,
    /// Finds the source line of a site in the search worker.
    pub(super) sites: Sites,
    pub isolation: Isolation,

    pub features: SourceFeatures,
    pub channels: InputChannels,
    /// Inputs that every search starts from.
    pub seeds: Vec<Input>,
    /// The search does this much work before it first retries an input under the full limits. It
    /// is above 0 where a single such run would otherwise use up a short search.
    pub work_before_retries: u64,

    /// Its programs are drivers, which call functions and print each call with its checks.
    pub tests_functions: bool,
    /// The driver runs in the subject's address space with no protection. A crash that is not in
    /// the subject's own lines is then the driver's fault, and is not reported.
    pub driver_can_crash: bool,
    /// It may use random numbers or the like in a way that a fresh process does not report.
    pub consults_chance: bool,
    /// It calls a function such as `strcmp`, of whose result only the sign is portable.
    pub compares_strings: bool,
    /// Its `main` returns a value. Otherwise its exit status is junk.
    pub has_status: bool,
    /// The absolute paths of its project. No test may expect them, since another checkout has
    /// other paths.
    pub project_paths: BTreeSet<String>,
}

impl Subject {
    /// Where a run of the search worker ended. A hang is placed by its busiest counter, and any
    /// other end by a site.
    pub fn place(&self, end: End, counter_or_site: u32) -> Option<Place> {
        match end {
            End::Over(Limit::Steps) => self.flow.place_of_counter(counter_or_site).cloned(),
            _ => self.place_of_site(counter_or_site),
        }
    }

    pub fn place_of_site(&self, site: u32) -> Option<Place> {
        (self.sites)(site)
    }
}

/// The base folder, each source, and each source's folder. A path as short as `/tmp` or `/app` is
/// left out, because it can occur in output by chance.
pub(super) fn project_paths<'a>(
    base: &'a Path,
    sources: impl IntoIterator<Item = &'a Path>,
) -> BTreeSet<String> {
    let mut paths = vec![base];
    for source in sources {
        paths.push(source);
        paths.extend(source.parent());
    }
    paths
        .into_iter()
        .filter(|path| path.components().count() > 2)
        .map(|path| path.to_string_lossy().into_owned())
        .collect()
}
