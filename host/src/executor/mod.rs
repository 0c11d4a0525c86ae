//! Running inputs: by the batch in workers for the search, and one to a process for the suite.

pub mod fresh;
mod pool;
mod schedule;
mod wire;
mod worker;

use anyhow::Result;
pub use pool::Filter;
use pool::Pool;
use schedule::Schedule;

use crate::error::Interrupted;
use crate::input::Input;
use crate::interrupt;
use crate::outcome::{End, Limit, Limits, Run};
use crate::subject::{Isolation, WorkerImage};

/// What to run a batch under, and what to learn from it.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub limits: Limits,
    /// All counts, even of a run that the filter would pass over.
    pub counts: bool,
    pub reads: bool,
    pub output_hash: bool,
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
            output_hash: false,
            known_reads: &[],
            comparisons: false,
            disturbed: false,
            pristine: false,
        }
    }
}

/// The work of handing a batch to the workers and waiting for it.
pub const ROUND_TRIP: u64 = 30_000;

/// Copying a run costs about as much as this many steps, plus one for every four counters.
const STEPS_WORTH_RESUMING: u64 = 1000;

pub struct Executor {
    search: Pool,
    trace: Pool,
    counters: usize,
    isolation: Isolation,
    /// Of the search worker's recent runs.
    mean_steps: u64,
}

impl Executor {
    pub fn new(
        search: &WorkerImage,
        trace: &WorkerImage,
        jobs: usize,
        isolation: Isolation,
    ) -> Result<Self> {
        let counters = search.counter_count();
        Ok(Self {
            search: Pool::new(search, jobs)?,
            trace: Pool::new(trace, jobs)?,
            counters,
            isolation,
            mean_steps: 0,
        })
    }

    pub fn reason_to_fork(&self) -> Option<&str> {
        match &self.isolation {
            Isolation::Fork { because } => Some(because),
            _ => None,
        }
    }

    /// Moves on to the next safer way of keeping inputs apart.
    pub fn isolate_better(&mut self) {
        self.isolation = match self.isolation {
            Isolation::Resume => Isolation::Reset,
            _ => Isolation::Fork {
                because: "an input left state behind that changed a later one".into(),
            },
        };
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
        if inputs.iter().map(wire::largest_encoding).sum::<usize>() > pool::INPUT_ROOM {
            let (first, second) = inputs.split_at(inputs.len() / 2);
            let rest = Request {
                known_reads: request.known_reads.get(first.len()..).unwrap_or_default(),
                ..*request
            };
            let Some(runs) = self.run(first, request, abandon)? else { return Ok(None) };
            return Ok(self.run(second, &rest, abandon)?.map(|more| [runs, more].concat()));
        }
        let fork = self.reason_to_fork().is_some();
        // The runs that check other runs, or that shrink tests, are never resumed.
        let resume = self.isolation == Isolation::Resume
            && !(request.comparisons || request.output_hash || request.counts)
            && self.mean_steps > STEPS_WORTH_RESUMING + self.counters as u64 / 4;
        let pool = if request.comparisons { &mut self.trace } else { &mut self.search };
        let schedule = Schedule::new(inputs, request, resume, pool.lanes());
        let Some(mut runs) = pool.run(inputs, &schedule, request, fork, abandon)? else {
            return Ok(None);
        };
        for slot in &schedule.slots {
            runs[slot.input].work =
                self.cost(&runs[slot.input], &inputs[slot.input], slot.shared_values, request);
        }
        if !request.comparisons && runs.len() >= schedule::RESUMED_BLOCK / 2 {
            let steps = runs.iter().map(|run| run.steps).sum::<u64>() / runs.len() as u64;
            self.mean_steps = (3 * self.mean_steps + steps) / 4;
        }
        Ok(Some(runs))
    }

    /// Runs inputs outside the search, where only an interrupt that drops everything ends the wait.
    pub fn run_to_end(&mut self, inputs: &[Input], request: &Request) -> Result<Vec<Run>> {
        let runs = self.run(inputs, request, &interrupt::must_stop)?;
        Ok(runs.filter(|_| !interrupt::must_stop()).ok_or(Interrupted)?)
    }

    /// Counted work stands in for time, which no decision may read. A unit is about a nanosecond.
    fn cost(&self, run: &Run, input: &Input, shared_values: usize, request: &Request) -> u64 {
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
            _ => {
                let values_read = run.values_read.max(1) as u64;
                run.work - run.steps * values_read.min(shared_values as u64) / values_read
            }
        };
        let process = u64::from(request.pristine) * NEW_WORKER
            + u64::from(self.reason_to_fork().is_some()) * FORK;
        RUN + own + process + self.counters as u64 / 2 + 6 * input.size() as u64
    }
}
