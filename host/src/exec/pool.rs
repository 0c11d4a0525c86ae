//! The workers of one build. They run a batch's shares in parallel, and the results come back in
//! order.

use std::sync::{Mutex, MutexGuard, PoisonError};

use anyhow::Result;
use rayon::prelude::*;

use super::request::Filter;
use super::runner::{Batch, Program, Runner};
use super::schedule::Slot;
use crate::frontend::WorkerImage;
use crate::model::run::Run;

/// Less work than this is not worth a round trip to a worker of its own.
const SMALLEST_SHARE: u64 = 100_000;
/// There are many more shares than workers. A worker takes one whenever it comes free, so that all
/// finish at about the same time.
const SHARES_FOR_EACH_OTHER_WORKER: usize = 32;

pub struct Pool {
    program: Program,
    counter_count: usize,
    /// One for each job. A thread locks one while it runs a share.
    runners: Vec<Mutex<Runner>>,
    /// This one starts a new worker for each batch.
    pristine: Mutex<Runner>,
    /// A moving average of the work of a run.
    mean_work: u64,
}

impl Pool {
    pub fn new(image: &WorkerImage, jobs: usize) -> Result<Self> {
        let pool = Self {
            program: Program::new(image)?,
            counter_count: image.counter_count(),
            runners: (0..jobs).map(|_| Runner::new().map(Mutex::new)).collect::<Result<_>>()?,
            pristine: Mutex::new(Runner::new()?),
            mean_work: 0,
        };
        pool.clear_filter()?;
        Ok(pool)
    }

    pub fn jobs(&self) -> usize {
        self.runners.len()
    }

    pub fn set_filter(&self, filter: &Filter) -> Result<()> {
        self.program.write_filter(filter)
    }

    /// Sets a filter that no run passes.
    pub fn clear_filter(&self) -> Result<()> {
        let zeros = vec![0; self.counter_count];
        let ceilings = vec![u32::MAX; self.counter_count];
        self.set_filter(&Filter { weights: &zeros, doubtful_weights: &zeros, ceilings: &ceilings })
    }

    pub fn replace_workers(&mut self) {
        for runner in &self.runners {
            lock(runner).stop_worker();
        }
    }

    /// Takes note of what a run of the latest batch cost on average.
    pub fn record_mean_work(&mut self, work: u64) {
        self.mean_work = (self.mean_work + work) / 2;
    }

    /// Into how many shares it pays to cut a batch of this many inputs.
    pub fn max_shares(&self, inputs: usize) -> usize {
        let worthwhile = (self.mean_work * inputs as u64 / SMALLEST_SHARE) as usize;
        worthwhile.min(SHARES_FOR_EACH_OTHER_WORKER * (self.runners.len() - 1)).max(1)
    }

    /// The runs of each share, or `None` if the batch was abandoned before they were done.
    ///
    /// The shares run on rayon's global pool. Its threads never end, which matters because the
    /// kernel kills a worker when the thread that started it ends. A single share runs on the
    /// calling thread, and wakes no other.
    pub fn run(&mut self, batch: &Batch, shares: &[Vec<Slot>]) -> Result<Option<Vec<Vec<Run>>>> {
        let runners = if batch.request.pristine {
            std::slice::from_ref(&self.pristine)
        } else {
            // Small batches all go to the same few workers, so the others need not even start.
            &self.runners[..shares.len().min(self.runners.len())]
        };
        let results = shares
            .par_iter()
            .zip(self.offsets(batch, shares))
            // Shares differ in cost, so an idle thread must be able to steal any single one.
            .with_max_len(1)
            .map(|(share, offset)| free_runner(runners).run(&self.program, batch, share, offset))
            .collect();
        lock(&self.pristine).stop_worker();
        results
    }

    /// Where in the shared memory each share is to be written, so that no two overlap.
    fn offsets(&self, batch: &Batch, shares: &[Vec<Slot>]) -> Vec<usize> {
        let mut offsets = Vec::with_capacity(shares.len());
        let mut next = self.program.layout.inputs_at;
        for share in shares {
            offsets.push(next);
            if offsets.len() < shares.len() {
                next += share.iter().map(|slot| batch.largest_encoding(slot.input)).sum::<usize>();
            }
        }
        offsets
    }
}

/// Takes a runner that no other thread is using. Each thread tries the same one first, whose
/// buffers are then likely to be in its cache. It waits only if threads outnumber runners.
fn free_runner(runners: &[Mutex<Runner>]) -> MutexGuard<'_, Runner> {
    let usual = rayon::current_thread_index().unwrap_or(0) % runners.len();
    let mut candidates = runners[usual..].iter().chain(&runners[..usual]);
    candidates.find_map(|runner| runner.try_lock().ok()).unwrap_or_else(|| lock(&runners[usual]))
}

fn lock(runner: &Mutex<Runner>) -> MutexGuard<'_, Runner> {
    runner.lock().unwrap_or_else(PoisonError::into_inner)
}
