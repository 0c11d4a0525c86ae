//! What a caller asks of the executor: how to run a batch, and what to report of it.

use super::program::{Extras, Instructions};
use crate::model::run::Limits;

/// Turns on one of the mutants that are compiled into a worker.
#[derive(Clone, Copy, Default)]
pub struct MutantSwitch {
    /// The mutant's slot in the high 16 bits, and its variant in the low 16. 0 is the original.
    pub mutant: u32,
    /// After this many conditions have been evaluated, the run ends as a hang. 0 is no limit.
    pub most_decisions: u32,
}

/// The limits to run a batch under, and what to learn from it.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub limits: Limits,
    /// Report all counters of every run, even one that the [`Filter`] would pass over.
    pub counts: bool,
    /// Log what each run reads.
    pub reads: bool,
    /// Hash what each run prints.
    pub output_hash: bool,
    /// Send back what each check of a library's test finds. This needs `reads`.
    pub readings: bool,
    /// For each input, how many of its first reads to leave out of the log.
    pub known_reads: &'a [u32],
    /// The mutant to turn on for each input. It is empty if all run on the original.
    pub switches: &'a [MutantSwitch],
    /// For each input, the instructions of its calls. Without them, the executor encodes the calls
    /// itself. A test that runs on many mutants is thus encoded only once.
    pub programs: &'a [Instructions],
    /// Log comparisons. These runs use the tracing build, and report no counters.
    pub comparisons: bool,
    /// Only the comparisons at this site are needed, and at every visit. Others may be logged too.
    pub watched_site: Option<u32>,
    /// Use another clock, process number and content of unused memory.
    pub disturbed: bool,
    /// Use a new worker, which no earlier input can have changed. This is for a single input.
    pub pristine: bool,
    /// End a run that keeps indexing out of bounds, as a crash. It would soon reach memory that
    /// differs from one worker to the next.
    pub stops_straying: bool,
}

impl Request<'_> {
    /// Asks for nothing beyond what the filter lets through.
    pub fn plain(limits: Limits) -> Self {
        Self {
            limits,
            counts: false,
            reads: false,
            output_hash: false,
            readings: false,
            known_reads: &[],
            switches: &[],
            programs: &[],
            comparisons: false,
            watched_site: None,
            disturbed: false,
            pristine: false,
            stops_straying: false,
        }
    }

    /// Asks for [`Run::readings`](crate::model::run::Run::readings).
    pub fn for_readings(limits: Limits) -> Self {
        Self { reads: true, readings: true, ..Self::plain(limits) }
    }

    /// What a library's driver is to tell beside its report.
    pub fn extras(&self) -> Extras {
        match (self.readings, self.reads) {
            (true, _) => Extras::Readings,
            (false, true) => Extras::Outputs,
            (false, false) => Extras::None,
        }
    }

    /// The request for what is left of a batch after its first `count` inputs.
    pub(super) fn skipping(&self, count: usize) -> Self {
        Self {
            known_reads: self.known_reads.get(count..).unwrap_or_default(),
            switches: self.switches.get(count..).unwrap_or_default(),
            programs: self.programs.get(count..).unwrap_or_default(),
            ..*self
        }
    }
}

/// Decides which runs a worker reports in full. Each table has one entry for each counter.
///
/// A run's signature is the sum of its counts times their weights. The search chooses the weights
/// so that this sum is zero unless the run took an arc that is still wanted.
pub struct Filter<'a> {
    pub weights: &'a [u32],
    /// These take the place of `weights` for a run that is doubtful.
    pub doubtful_weights: &'a [u32],
    /// A count above its ceiling is reported too.
    pub ceilings: &'a [u32],
}

/// It is called now and then while a batch runs. If it returns `true`, the batch is dropped.
pub type Abandon<'a> = &'a (dyn Fn() -> bool + Sync);
