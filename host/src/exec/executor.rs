//! Runs batches of inputs in the workers, and charges each run with its work.

use anyhow::Result;
use rayon::prelude::*;

use super::cost::CostModel;
use super::pool::Pool;
use super::program::{self, Instructions};
use super::request::{Abandon, Filter, Request};
use super::runner::Batch;
use super::schedule::{self, Slot};
use super::wire;
use crate::frontend::{Isolation, Subject, WorkerImage};
use crate::model::calls::Depth;
use crate::model::input::Input;
use crate::model::run::{End, Limits, Run};
use crate::sys::error::Interrupted;
use crate::sys::process::OnOneCore;
use crate::sys::{interrupt, process};

/// A batch with fewer runs says too little about the steps that later runs will take.
const SMALLEST_TYPICAL_BATCH: usize = 24;

pub struct Executor {
    /// The workers that count arcs.
    search: Pool,
    /// The workers that log comparisons.
    trace: Pool,
    isolation: Isolation,
    pub cost_model: CostModel,
    /// A moving average of the steps of a run in the search workers.
    mean_steps: u64,
}

impl Executor {
    pub fn of(subject: &Subject, jobs: usize) -> Result<Self> {
        Self::of_images(&subject.search, &subject.trace, subject.isolation.clone(), jobs)
    }

    /// `search` is the program for plain runs, and `trace` the one that logs comparisons.
    pub fn of_images(
        search: &WorkerImage,
        trace: &WorkerImage,
        isolation: Isolation,
        jobs: usize,
    ) -> Result<Self> {
        process::init_thread_pool(jobs);
        Ok(Self {
            search: Pool::new(search, jobs)?,
            trace: Pool::new(trace, jobs)?,
            isolation,
            cost_model: CostModel::new(search.counter_count()),
            mean_steps: 0,
        })
    }

    /// Why each input gets a process of its own, if it does.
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
        self.replace_workers();
    }

    /// Starts new workers, which is enough to get rid of what one input has left behind.
    pub fn replace_workers(&mut self) {
        self.search.replace_workers();
        self.trace.replace_workers();
    }

    /// Prepares for a long series of tiny batches. See [`OnOneCore`]. Several workers need all cores.
    pub fn keep_on_one_core(&mut self) -> Option<OnOneCore> {
        if self.search.jobs() > 1 {
            return None;
        }
        // New workers inherit the core.
        self.replace_workers();
        Some(OnOneCore::enter())
    }

    pub fn set_filter(&self, filter: &Filter) -> Result<()> {
        self.search.set_filter(filter)
    }

    /// From now on, a run's counters are reported only if the request asks for them.
    pub fn clear_filter(&self) -> Result<()> {
        self.search.clear_filter()
    }

    /// One run for each input, or `None` if `abandon` ended the batch first.
    pub fn run(
        &mut self,
        inputs: &[Input],
        request: &Request,
        abandon: Abandon,
    ) -> Result<Option<Vec<Run>>> {
        let programs = &programs(inputs, request);
        let fork = self.reason_to_fork().is_some();
        let batch = Batch { inputs, programs, request, fork, abandon };
        let size: usize = (0..inputs.len()).map(|index| batch.largest_encoding(index)).sum();
        if size > wire::INPUT_ROOM && inputs.len() > 1 {
            return self.run_in_halves(inputs, request, abandon);
        }
        let resume = self.should_resume(request);
        let pool = self.pool_for(request);
        let shares = schedule::shares(inputs, request, resume, pool.max_shares(inputs.len()));
        let Some(results) = pool.run(&batch, &shares)? else { return Ok(None) };
        let runs = self.charge_in_input_order(&batch, &shares, results);
        self.update_averages(&runs, request);
        Ok(Some(runs))
    }

    /// For a batch that does not fit in the shared memory.
    fn run_in_halves(
        &mut self,
        inputs: &[Input],
        request: &Request,
        abandon: Abandon,
    ) -> Result<Option<Vec<Run>>> {
        let (first, second) = inputs.split_at(inputs.len() / 2);
        let Some(mut runs) = self.run(first, request, abandon)? else { return Ok(None) };
        let second_request = request.skipping(first.len());
        let Some(more) = self.run(second, &second_request, abandon)? else { return Ok(None) };
        runs.extend(more);
        Ok(Some(runs))
    }

    fn pool_for(&mut self, request: &Request) -> &mut Pool {
        if request.comparisons { &mut self.trace } else { &mut self.search }
    }

    /// Whether inputs that start with the same values should resume from one copy of the run.
    fn should_resume(&self, request: &Request) -> bool {
        // The runs that check other runs, or that shrink tests, always start from the beginning.
        let needs_whole_runs = request.comparisons || request.output_hash || request.counts;
        self.isolation == Isolation::Resume
            && !needs_whole_runs
            && self.cost_model.is_worth_resuming(self.mean_steps)
    }

    /// Sets each run's work, and undoes the order that the schedule gave the batch.
    fn charge_in_input_order(
        &self,
        batch: &Batch,
        shares: &[Vec<Slot>],
        results: Vec<Vec<Run>>,
    ) -> Vec<Run> {
        // A run is large, so those of the first share stay where they are.
        let joined = results.into_iter().reduce(|mut runs, mut more| {
            runs.append(&mut more);
            runs
        });
        let mut runs = joined.unwrap_or_default();
        let mut homes = Vec::with_capacity(runs.len());
        for (run, slot) in runs.iter_mut().zip(shares.iter().flatten()) {
            run.work = self.cost_model.of_run(run, slot, batch);
            homes.push(slot.input);
        }
        for at in 0..runs.len() {
            while homes[at] != at {
                let home = homes[at];
                runs.swap(at, home);
                homes.swap(at, home);
            }
        }
        runs
    }

    fn update_averages(&mut self, runs: &[Run], request: &Request) {
        let count = runs.len() as u64;
        if count > 1 {
            let work: u64 = runs.iter().map(|run| run.work).sum();
            self.pool_for(request).record_mean_work(work / count);
        }
        if !request.comparisons && runs.len() >= SMALLEST_TYPICAL_BATCH {
            let steps: u64 = runs.iter().map(|run| run.steps).sum();
            self.mean_steps = (3 * self.mean_steps + steps / count) / 4;
        }
    }

    /// Runs the inputs under the full limits. It gives each with its values as the subject read
    /// them, and how its run ended.
    pub fn with_types(&mut self, inputs: &[Input]) -> Result<Vec<(Input, End)>> {
        let request = Request { counts: true, ..Request::plain(Limits::FULL) };
        let runs = self.run_to_end(inputs, &request)?;
        let typed = inputs.iter().zip(runs).map(|(input, run)| {
            let Input { values, calls, .. } = run.as_read(input);
            (Input { values, calls, ..input.clone() }, run.end)
        });
        Ok(typed.collect())
    }

    /// Runs inputs outside the search. Only an interrupt that gives up on saving ends the wait.
    pub fn run_to_end(&mut self, inputs: &[Input], request: &Request) -> Result<Vec<Run>> {
        match self.run(inputs, request, &interrupt::must_stop)? {
            Some(runs) if !interrupt::must_stop() => Ok(runs),
            _ => Err(Interrupted.into()),
        }
    }

    /// Like [`Self::run_to_end`], for a single input.
    pub fn run_one(&mut self, input: &Input, request: &Request) -> Result<Run> {
        Ok(self.run_to_end(std::slice::from_ref(input), request)?.remove(0))
    }
}

/// The instructions of each input's calls. A test that has no checks yet gets probes if its output
/// is wanted, since their report is then its output. The list is empty if no input has calls.
fn programs(inputs: &[Input], request: &Request) -> Vec<Instructions> {
    /// Another thread is not worth waking for fewer inputs than this.
    const FEWEST_TO_SHARE: usize = 32;
    if !request.programs.is_empty() {
        return request.programs[..inputs.len()].to_vec();
    }
    if !inputs.iter().any(Input::has_steps) {
        return Vec::new();
    }
    let encode = |input: &Input| match &input.calls {
        Some(case) if request.output_hash && !case.is_observed() => {
            program::encode(&case.with_probes(Depth::Shallow), request.extras()).into()
        }
        Some(case) => program::encode(case, request.extras()).into(),
        None => input.python.as_ref().map_or(Instructions::default(), |case| case.encoded().into()),
    };
    inputs.par_iter().with_min_len(FEWEST_TO_SHARE).map(encode).collect()
}
