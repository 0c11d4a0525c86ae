//! The subject: the code under test, built in every form that a search and a replay need.
//!
//! A [`Subject`] is mostly data. What is costly or seldom needed, it leaves to its [`Build`].

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;

use super::flow::Flow;
use super::focus::Focus;
use super::judge::Judge;
use super::mutants::{InterpretedMutants, MutantChoice, MutantSet};
use super::sanitizers::Sanitizers;
use super::scaffolding::{ManualBuild, Scaffolding};
use super::test_code::TestCode;
use super::worker_image::{Isolation, WorkerImage};
use crate::model::api::Api;
use crate::model::coverage::{Coverage, Line, Place};
use crate::model::decision::Decision;
use crate::model::document::Document;
use crate::model::features::SourceFeatures;
use crate::model::goal::GoalSet;
use crate::model::input::{Input, InputChannels};
use crate::model::python::{self, Obstacle};
use crate::model::run::{End, Limit};
use crate::model::snapshot::Definition;
use crate::model::suite::BuildSpec;

pub struct Subject {
    pub build: Arc<dyn Build>,
    pub judge: Box<dyn Judge>,
    /// Present if MC/DC is measured. The search's worker then reaches vectors too.
    pub mcdc: Option<Mcdc>,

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
    /// What a C library offers its callers. Its inputs are then tests that call those functions.
    pub api: Option<Arc<Api>>,
    /// The same for Python modules.
    pub python: Option<Arc<python::Api>>,
    /// What new tests are wanted for, or `None` if that is everything.
    pub focus: Option<Focus>,
    /// Inputs that every search starts from.
    pub seeds: Vec<Input>,
    /// The search does this much work before it first retries an input under the full limits. It
    /// is above 0 where a single such run would otherwise use up a short search.
    pub work_before_retries: u64,

    /// Its programs are drivers, which call functions and report what those did.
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

/// What it takes to measure MC/DC.
pub struct Mcdc {
    /// In the order of their places.
    pub decisions: Vec<Decision>,
    /// Where there are conditions that could not be parsed, and so are not among those.
    pub unparsed: BTreeSet<Place>,
    /// Its goals include the vectors.
    pub judge: Box<dyn Judge>,
}

impl Subject {
    /// Those of some goals of the search's worker that new tests are wanted for.
    pub fn wanted_in_search(&self, mut goals: GoalSet) -> GoalSet {
        if let Some(focus) = &self.focus {
            // Which vectors are wanted is settled when the pairs are chosen.
            let vectors = goals.vectors();
            goals.intersect_with(&focus.searched);
            goals.union_with(&vectors);
        }
        goals
    }

    /// The same for goals of the judge's build.
    pub fn wanted_by_judge(&self, mut goals: GoalSet) -> GoalSet {
        if let Some(focus) = &self.focus {
            goals.intersect_with(&focus.judged);
        }
        goals
    }

    /// Whether the coverage of a function is reported.
    pub fn reports(&self, function: &str) -> bool {
        let counted = self.focus.as_ref().and_then(|focus| focus.counted.as_ref());
        counted.is_none_or(|counted| counted.contains(function))
    }

    /// There are none unless MC/DC is measured.
    pub fn reported_decisions(&self) -> impl Iterator<Item = &Decision> {
        let all = self.mcdc.iter().flat_map(|mcdc| &mcdc.decisions);
        all.filter(|decision| self.reports(&decision.function))
    }

    /// Those of them that new tests are wanted for.
    pub fn wanted_decisions(&self) -> impl Iterator<Item = &Decision> {
        let is_wanted =
            |function| self.focus.as_ref().is_none_or(|focus| focus.functions.contains(function));
        self.reported_decisions().filter(move |decision| is_wanted(&decision.function))
    }

    /// What the judge makes of the counts in a folder, for the functions whose coverage is reported.
    pub fn measure(&self, counts_folder: &Path) -> Result<(Coverage, Vec<Line>)> {
        let (_, mut lines) = self.judge.measure(counts_folder)?;
        lines.retain(|line| self.reports(&line.function));
        Ok((Coverage::of(&lines), lines))
    }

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

/// Sources that have been built. Their programs lie in a temporary folder as long as this lives.
pub trait Build: Send + Sync {
    /// The program as its user would build it.
    fn plain_program(&self) -> PathBuf;

    /// A program that starts this build's others quickly, for a language that has one. It speaks
    /// the protocol of runtime/launch/requests.h.
    fn launcher(&self) -> Option<PathBuf> {
        None
    }

    /// Whether each of its programs speaks that protocol, and starts copies of itself.
    fn programs_are_launchers(&self) -> bool {
        false
    }

    /// What a suite stores so that it can be built again: the spec that was asked for, without
    /// sources that had to be left out, and with what was learnt about the functions.
    fn spec(&self) -> BuildSpec;

    /// What the user should know about the build, such as a flag that had to be added.
    fn notes(&self) -> &[String];

    /// `None` unless it is a C library.
    fn api(&self) -> Option<&Arc<Api>> {
        None
    }

    /// `None` unless its tests call functions.
    fn test_code(&self) -> Option<Box<dyn TestCode + '_>>;

    fn manual_build(&self) -> ManualBuild;

    /// The sources in their order, followed by the project's own headers that they include.
    fn documents(&self) -> Result<Vec<Document>>;

    /// The functions of the sources for which the front end can tell a rename from an edit.
    fn definitions(&self) -> Result<Vec<Definition>> {
        Ok(Vec::new())
    }

    /// `None` unless it is of Python modules, all of which can be imported.
    fn python_api(&self) -> Option<&Arc<python::Api>> {
        None
    }

    /// Why no test calls a function of a Python module by itself, if none does.
    fn obstacle_of(&self, _file: &str, _function: &str) -> Option<Obstacle> {
        None
    }

    /// The plain program with all code on other lines, if the sources can see their line numbers.
    /// No test may expect those, since any edit further up changes them.
    fn program_with_moved_lines(&self) -> Result<Option<PathBuf>> {
        Ok(None)
    }

    /// Returns a function that finds the source line of a site in one of this build's workers.
    fn sites(&self, worker: &WorkerImage) -> Result<Sites>;

    /// Builds the program with checks for undefined behaviour, or reuses that build.
    fn sanitizers(&self) -> Result<Sanitizers>;

    /// Lists the chosen mutants. Fails for a language whose mutants cannot be built.
    fn mutants(&self, choice: &MutantChoice) -> Result<Box<dyn MutantSet + '_>>;

    /// Lists the chosen mutants, for a language whose mutants need no build.
    fn interpreted_mutants(&self, _choice: &MutantChoice) -> Result<Option<InterpretedMutants>> {
        Ok(None)
    }

    /// `None` for a language whose sources covhound cannot rewrite.
    fn editor(&self) -> Option<&dyn SourceEditor>;

    /// `None` for a language whose exported tests are not compiled together with the sources.
    fn scaffolding(&self) -> Option<Scaffolding<'_>>;
}

/// Finds the source line of a site. A site is a worker's number for a place in the code, such as
/// the address of a comparison or of a crash.
pub type Sites = Box<dyn Fn(u32) -> Option<Place> + Send + Sync>;

/// Changes a build's source text, and builds the result. `reduce` needs this.
pub trait SourceEditor: Sync {
    /// Removes comments and unreachable functions from the build's documents.
    fn strip(&self, originals: &[Document]) -> Result<Stripped>;

    fn parse(&self, name: &str, text: &[u8]) -> Document;

    fn without_comments(&self, text: &[u8]) -> Vec<u8>;

    /// Removes the blank lines that stripping leaves behind.
    fn compact(&self, text: &[u8]) -> Vec<u8>;

    /// Replaces a range of the text with one of no more lines. Later lines keep their numbers.
    fn replace(&self, text: &mut Vec<u8>, range: Range<usize>, replacement: &[u8]);

    /// Whether code from a model is safe to hand to the compiler, which is not confined.
    fn is_safe_to_compile(&self, code: &str) -> bool;

    /// Adds a branch at the boundary of each `<`, `<=`, `>` and `>=` in the given byte ranges, so
    /// that a search for coverage tries the values at which an off-by-one error shows.
    fn with_boundary_branches(&self, source: &Document, ranges: &[Range<usize>]) -> Vec<u8>;

    /// Where a changed copy of the source with index `unit` belongs under `folder`.
    fn copy_name(&self, folder: &str, unit: usize) -> String;

    /// Builds the plain program from other texts, one for each source.
    fn rebuild_plain(&self, texts: Vec<Vec<u8>>) -> Result<Arc<dyn Build>>;

    /// Builds a whole subject from other texts, one for each source.
    fn rebuild(&self, texts: Vec<Vec<u8>>) -> Result<Subject>;
}

/// The documents without what cannot affect the program's behaviour.
pub struct Stripped {
    /// The sources and then the headers. Each remaining line keeps its number.
    pub documents: Vec<Document>,
    /// How many of the documents are sources.
    pub source_count: usize,
    pub removed_functions: Vec<String>,
    /// The program can see its own line numbers, so even blank lines must stay.
    pub needs_line_numbers: bool,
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
