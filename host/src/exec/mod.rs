//! Running inputs: by the batch in workers for the search, and one to a process for the suite.

pub mod budget;
mod cost;
pub mod fit;
mod pool;
pub mod replay;
mod scanf;
mod schedule;
mod wire;
mod worker;

use anyhow::Result;

use self::cost::CostModel;
pub use self::cost::ROUND_TRIP;
pub use self::pool::Filter;
use self::pool::{Order, Pool};
pub use self::wire::hash_output;
use crate::frontend::{Isolation, Subject, WorkerImage};
use crate::model::input::Input;
use crate::model::run::{End, Limits, Run};
use crate::sys::error::Interrupted;
use crate::sys::{interrupt, process};

/// Turns on one of the mutants that are compiled into a worker.
#[derive(Clone, Copy, Default)]
pub struct Switch {
    /// Its slot in the high half, and its variant in the low one. 0 is the original.
    pub mutant: u32,
    /// Beyond this many outcomes of conditions the run ends as a hang. 0 is no limit.
    pub most_decisions: u32,
}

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
    /// One for each input, or none.
    pub switches: &'a [Switch],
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
            switches: &[],
            comparisons: false,
            disturbed: false,
            pristine: false,
        }
    }
}

/// Asked now and then while a batch runs. `true` drops the batch.
pub type Abandon<'a> = &'a (dyn Fn() -> bool + Sync);

/// Less work than this is not worth a round trip of its own.
const SMALLEST_SHARE: u64 = 100_000;
/// Workers take shares as they come free, so that they finish together.
const SHARES_FOR_EACH_OTHER_WORKER: usize = 32;
/// Smaller batches say little about the runs to come.
const TELLING_BATCH: usize = 24;

pub struct Executor {
    search: Pool,
    trace: Pool,
    isolation: Isolation,
    pub cost_model: CostModel,
    /// Of the search worker's recent runs.
    mean_steps: u64,
    /// Of the recent runs without and with a log of comparisons.
    mean_work: [u64; 2],
}

impl Executor {
    pub fn of(subject: &Subject, jobs: usize) -> Result<Self> {
        Self::of_images([&subject.search, &subject.trace], subject.isolation.clone(), jobs)
    }

    /// Takes the worker for plain runs, and the one for a log of comparisons.
    pub fn of_images(
        [search, trace]: [&WorkerImage; 2],
        isolation: Isolation,
        jobs: usize,
    ) -> Result<Self> {
        process::share_work_among(jobs);
        let counters = search.counter_count();
        Ok(Self {
            search: Pool::new(search, jobs)?,
            trace: Pool::new(trace, jobs)?,
            isolation,
            cost_model: CostModel::new(counters),
            mean_steps: 0,
            mean_work: [0; 2],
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
        self.search.report_nothing(self.cost_model.counters as usize)
    }

    /// One run for each input, or `None` if `abandon` said so first.
    pub fn run(
        &mut self,
        inputs: &[Input],
        request: &Request,
        abandon: Abandon,
    ) -> Result<Option<Vec<Run>>> {
        if wire::largest_encoding(inputs) > pool::INPUT_ROOM {
            let (first, second) = inputs.split_at(inputs.len() / 2);
            let rest = Request {
                known_reads: request.known_reads.get(first.len()..).unwrap_or_default(),
                switches: request.switches.get(first.len()..).unwrap_or_default(),
                ..*request
            };
            let Some(runs) = self.run(first, request, abandon)? else { return Ok(None) };
            return Ok(self.run(second, &rest, abandon)?.map(|more| [runs, more].concat()));
        }
        let fork = self.reason_to_fork().is_some();
        // The runs that check other runs, or that shrink tests, are never resumed.
        let resume = self.isolation == Isolation::Resume
            && !(request.comparisons || request.output_hash || request.counts)
            && self.cost_model.of_steps(self.mean_steps) > self.cost_model.worth_resuming();
        let pool = if request.comparisons { &mut self.trace } else { &mut self.search };
        let mean_work = &mut self.mean_work[usize::from(request.comparisons)];
        let worthwhile = (*mean_work * inputs.len() as u64 / SMALLEST_SHARE) as usize;
        let most = worthwhile.min(SHARES_FOR_EACH_OTHER_WORKER * (pool.lanes() - 1)).max(1);
        let shares = schedule::shares(inputs, request, resume, most);
        let Some(results) = pool.run(&Order { inputs, request, fork, abandon }, &shares)? else {
            return Ok(None);
        };
        let mut runs = vec![Run::killed(End::Unfit); inputs.len()];
        for (slot, run) in shares.iter().flatten().zip(results.into_iter().flatten()) {
            let work = self.cost_model.of_run(
                &run,
                &inputs[slot.input],
                slot.shared_values,
                request,
                fork,
            );
            runs[slot.input] = Run { work, ..run };
        }
        if runs.len() > 1 {
            let mean = |of: fn(&Run) -> u64| runs.iter().map(of).sum::<u64>() / runs.len() as u64;
            *mean_work = (*mean_work + mean(|run| run.work)) / 2;
            if !request.comparisons && runs.len() >= TELLING_BATCH {
                self.mean_steps = (3 * self.mean_steps + mean(|run| run.steps)) / 4;
            }
        }
        Ok(Some(runs))
    }

    /// Each input with its values as the subject read them under the full limits, and how that run ended.
    pub fn with_types(&mut self, inputs: &[Input]) -> Result<Vec<(Input, End)>> {
        let runs =
            self.run_to_end(inputs, &Request { counts: true, ..Request::plain(Limits::FULL) })?;
        let typed = |(input, run): (&Input, Run)| {
            (Input { values: run.as_read(input).values, ..input.clone() }, run.end)
        };
        Ok(inputs.iter().zip(runs).map(typed).collect())
    }

    /// Runs inputs outside the search, where only an interrupt that drops everything ends the wait.
    pub fn run_to_end(&mut self, inputs: &[Input], request: &Request) -> Result<Vec<Run>> {
        let runs = self.run(inputs, request, &interrupt::must_stop)?;
        Ok(runs.filter(|_| !interrupt::must_stop()).ok_or(Interrupted)?)
    }
}
