//! The mutants of a subject, and the programs that run them.
//!
//! Building each mutant on its own is slow. So most are compiled together into a *schema*: one
//! worker that holds thousands of mutants, and switches one on for each run.

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::Result;
use clap::ValueEnum;
use serde::Serialize;
use tempfile::TempDir;

use super::worker_image::WorkerImage;
use crate::model::coverage::Place;
use crate::model::mutant::{Kind, Mutant};
use crate::sys::rng::Rng;

/// Asks for a random choice of the mutants in place of all.
#[derive(Clone, Copy, Serialize)]
pub struct Sample {
    pub count: usize,
    pub seed: u64,
}

impl Sample {
    /// The chosen ones of the mutants, in the order that they had.
    pub(super) fn of<T>(self, mutants: Vec<T>) -> Vec<T> {
        let mut numbered: Vec<_> = mutants.into_iter().enumerate().collect();
        Rng::new(self.seed).sample(&mut numbered, self.count);
        numbered.sort_by_key(|(number, _)| *number);
        numbered.into_iter().map(|(_, mutant)| mutant).collect()
    }
}

/// Which mutants to make.
#[derive(Clone, Serialize)]
pub struct MutantChoice {
    pub kinds: BTreeSet<Kind>,
    /// Also mutate the macros that the sources use, and the functions that they use from the
    /// project's headers.
    pub with_headers: bool,
    /// Leave out the functions of a library whose coverage does not count.
    pub only_counted: bool,
    /// If this is given, only the mutants on these lines are made.
    #[serde(skip)]
    pub only_at: Option<BTreeSet<Place>>,
    pub sample: Option<Sample>,
}

impl MutantChoice {
    /// All that covhound can make of the code that is being tested.
    pub fn everything(sample: Sample, only_at: Option<BTreeSet<Place>>) -> Self {
        Self {
            kinds: Kind::value_variants().iter().copied().collect(),
            with_headers: true,
            only_counted: true,
            only_at,
            sample: Some(sample),
        }
    }
}

/// How a mutant can be built.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fit {
    InSchema,
    /// No switch can stand at its place, so it needs a build of its own.
    Alone,
    DoesNotCompile,
}

/// What a build of a single mutant records beside its output.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Instrumentation {
    /// Nothing. It is built as its user would build it.
    None,
    /// The outcome of each condition. It can also stop a loop after a given number of them.
    Path,
}

/// A program in a temporary folder, which lasts as long as this does.
pub struct Program {
    pub path: PathBuf,
    pub(super) _folder: TempDir,
}

/// One place in a schema's code, which a run notes that it has passed.
#[derive(Clone)]
pub enum Slot {
    /// A switch, with the mutants that it can turn on.
    Switch(Vec<usize>),
    /// The head of a `switch` statement, with the mutants of its labels. A run that gets here has
    /// reached them all. But one can matter only if the value is its label's old or new one, and
    /// only then does the run pass its switch.
    Labels(Vec<usize>),
}

pub struct SchemaProgram {
    pub worker: WorkerImage,
    pub slots: Vec<Slot>,
    pub(super) _program: Program,
}

/// A mutant is known by its index in [`Self::list`].
pub trait MutantList: Sync {
    /// The mutants in the order of the source text.
    fn list(&self) -> &[Mutant];

    /// How many mutants there were before a sample was drawn.
    fn total(&self) -> usize;

    /// The places where the parser could not follow the code, and so made no mutants.
    fn unparsed(&self) -> &[Place];

    /// The unchanged text of the file that a mutant edits.
    fn source_of(&self, mutant: usize) -> &[u8];

    /// The mutant's line, with the change marked.
    fn diff(&self, mutant: usize) -> String {
        self.list()[mutant].edit.diff(self.source_of(mutant))
    }

    /// The text that the mutant takes out.
    fn replaced_text(&self, mutant: usize) -> &[u8] {
        &self.source_of(mutant)[self.list()[mutant].edit.range.clone()]
    }
}

/// Mutants that must be built. Where a method takes an `Option` of one, `None` means the unchanged
/// program.
pub trait MutantSet: MutantList {
    fn fit(&self, mutant: usize) -> Fit;

    /// Builds the schemata, which between them hold every mutant that fits one. There is always at
    /// least one.
    fn build_schemata(&self) -> Result<Vec<SchemaProgram>>;

    /// Returns `None` if the mutant does not compile. Build the unchanged program first: that
    /// compiles the parts which the others share.
    fn build_alone(
        &self,
        mutant: Option<usize>,
        instrumentation: Instrumentation,
    ) -> Result<Option<Program>>;

    /// A hash of the optimised object code that the file with index `unit` goes into, or `None` if
    /// that does not compile. A mutant with the same hash as the original is equivalent to it.
    fn optimised_hash(
        &self,
        unit: usize,
        mutant: Option<usize>,
        instrumentation: Instrumentation,
    ) -> Result<Option<Vec<u8>>>;
}

/// Mutants that one program puts in place as it starts, when it is told which.
pub struct InterpretedMutants {
    pub program: PathBuf,
    pub mutants: Vec<Mutant>,
    /// For each mutant, where its statement starts. A test reaches it if it runs that line.
    pub statements: Vec<Place>,
    pub(super) total: usize,
    pub(super) texts: Vec<Vec<u8>>,
}

impl MutantList for InterpretedMutants {
    fn list(&self) -> &[Mutant] {
        &self.mutants
    }

    fn total(&self) -> usize {
        self.total
    }

    fn unparsed(&self) -> &[Place] {
        &[]
    }

    fn source_of(&self, mutant: usize) -> &[u8] {
        &self.texts[self.mutants[mutant].unit]
    }
}
