//! Running inputs: by the batch in workers for the search, and one to a process for the suite.

pub mod fresh;
mod pool;
mod wire;
mod worker;

use anyhow::Result;
pub use pool::Filter;
use pool::Pool;

use crate::input::Input;
use crate::outcome::{End, Limit, Limits, Run};
use crate::subject::WorkerImage;

/// What to run a batch under, and what to learn from it.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub limits: Limits,
    /// All counts, even of a run that the filter would pass over.
    pub counts: bool,
    /// The log of reads, and a hash of the output.
    pub reads: bool,
    /// For each input, how many of its first reads to leave out of the log.
    pub known_reads: &'a [u32],
    /// The log of comparisons. These runs use the tracing build, and bring no counts.
    pub comparisons: bool,
    /// Another clock, process number and content of unused memory.
    pub disturbed: bool,
    /// In a new worker, which no earlier input can have changed. For a single input.
    pub pristine: bool,
}

impl Request<'_> {
    pub fn plain(limits: Limits) -> Self {
        Self {
            limits,
            counts: false,
            reads: false,
            known_reads: &[],
            comparisons: false,
            disturbed: false,
            pristine: false,
        }
    }
}

/// The work of handing a batch to the workers and waiting for it.
pub const ROUND_TRIP: u64 = 30_000;

pub struct Executor {
    search: Pool,
    trace: Pool,
    counters: usize,
    reason_to_fork: Option<String>,
}

impl Executor {
    pub fn new(
        search: &WorkerImage,
        trace: &WorkerImage,
        jobs: usize,
        reason_to_fork: Option<String>,
    ) -> Result<Self> {
        Ok(Self {
            search: Pool::new(search, jobs)?,
            trace: Pool::new(trace, jobs)?,
            counters: search.counter_count(),
            reason_to_fork,
        })
    }

    pub fn reason_to_fork(&self) -> Option<&str> {
        self.reason_to_fork.as_deref()
    }

    /// Gives each later input a process of its own.
    pub fn fork_from_now_on(&mut self, reason: &str) {
        self.reason_to_fork = Some(reason.into());
        self.search.replace_workers();
        self.trace.replace_workers();
    }

    pub fn set_filter(&self, filter: &Filter) -> Result<()> {
        self.search.set_filter(filter)
    }

    pub fn clear_filter(&self) -> Result<()> {
        self.search.report_nothing(self.counters)
    }

    /// One run for each input, or `None` if `abandon` said so first.
    pub fn run(
        &mut self,
        inputs: &[Input],
        request: &Request,
        abandon: &dyn Fn() -> bool,
    ) -> Result<Option<Vec<Run>>> {
        let fork = self.reason_to_fork.is_some();
        let pool = if request.comparisons { &mut self.trace } else { &mut self.search };
        let mut runs = pool.run(inputs, request, fork, abandon)?;
        for (run, input) in runs.iter_mut().flatten().zip(inputs) {
            run.work = self.cost(run, input, request);
        }
        Ok(runs)
    }

    /// Counted work stands in for time, which no decision may read. A unit is about a nanosecond.
    fn cost(&self, run: &Run, input: &Input, request: &Request) -> u64 {
        const RUN: u64 = 1500;
        const FORK: u64 = 300_000;
        const NEW_WORKER: u64 = 2_000_000;
        const TICK: u64 = 1_000_000;
        const CRASH: u64 = 10_000;
        const TRACING_SLOWDOWN: u64 = 6;
        let own = match run.end {
            End::Over(Limit::Steps | Limit::Waiting) => request.limits.steps + TICK,
            End::Over(Limit::Output) => 8 * request.limits.output,
            End::Crash { .. } => run.work + CRASH,
            _ if request.comparisons => run.work + TRACING_SLOWDOWN * run.steps,
            _ => run.work,
        };
        let process = u64::from(request.pristine) * NEW_WORKER
            + u64::from(self.reason_to_fork.is_some()) * FORK;
        RUN + own + process + self.counters as u64 / 2 + 6 * input.size() as u64
    }
}
