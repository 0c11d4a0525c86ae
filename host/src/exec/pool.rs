//! The workers of one build. A batch is shared among them, and its results come back in order.

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::Result;
use rayon::prelude::*;

use super::schedule::Slot;
use super::wire::{self, Decoder, Layout};
use super::worker::{Reply, Worker, shared_memory};
use super::{Abandon, Request};
use crate::frontend::WorkerImage;
use crate::model::input::Input;
use crate::model::run::{End, Limit, Run};
use crate::sys::confine::{Confinement, OnRefusal};

/// The batch's size. Only the pages in use take room.
pub const INPUT_ROOM: usize = 32 << 20;
const RESULTS_ROOM: usize = 4 << 20;

/// A worker, and what the thread that serves it needs.
struct Lane {
    worker: Option<Worker>,
    confinement: Confinement,
    decoder: Decoder,
    buffer: Vec<u8>,
}

/// What all lanes of a pool have in common.
struct Common {
    program: PathBuf,
    layout: Layout,
    batch: File,
}

/// A batch, and how to run it.
pub struct Order<'a> {
    pub inputs: &'a [Input],
    pub request: &'a Request<'a>,
    pub fork: bool,
    pub abandon: Abandon<'a>,
}

/// Which runs a worker reports in full. docs/design.md explains the weights.
pub struct Filter<'a> {
    pub weights: &'a [u32],
    pub doubtful_weights: &'a [u32],
    pub ceilings: &'a [u32],
}

pub struct Pool {
    common: Common,
    lanes: Vec<Lane>,
    /// Its worker is new for each input.
    pristine: Lane,
}

impl Pool {
    pub fn new(image: &WorkerImage, jobs: usize) -> Result<Self> {
        let (layout, start) = Layout::new(image);
        let batch = shared_memory(layout.inputs_at + INPUT_ROOM)?;
        batch.write_all_at(&start, 0)?;
        let pool = Self {
            common: Common { program: image.program.clone(), layout, batch },
            lanes: (0..jobs).map(|_| Lane::new()).collect::<Result<_>>()?,
            pristine: Lane::new()?,
        };
        pool.report_nothing(image.counter_count())?;
        Ok(pool)
    }

    pub fn set_filter(&self, filter: &Filter) -> Result<()> {
        let Layout { weights_at, doubtful_weights_at, ceilings_at, .. } = self.common.layout;
        let tables = [
            (weights_at, filter.weights),
            (doubtful_weights_at, filter.doubtful_weights),
            (ceilings_at, filter.ceilings),
        ];
        for (at, table) in tables {
            let bytes: Vec<[u8; 4]> = table.iter().map(|word| word.to_ne_bytes()).collect();
            self.common.batch.write_all_at(bytes.as_flattened(), at as u64)?;
        }
        Ok(())
    }

    pub fn report_nothing(&self, counters: usize) -> Result<()> {
        let zeros = vec![0; counters];
        self.set_filter(&Filter {
            weights: &zeros,
            doubtful_weights: &zeros,
            ceilings: &vec![u32::MAX; counters],
        })
    }

    pub fn replace_workers(&mut self) {
        self.lanes.iter_mut().for_each(|lane| lane.worker = None);
    }

    pub fn lanes(&self) -> usize {
        self.lanes.len()
    }

    /// For each share its runs, or `None` if the order was abandoned before they were done.
    pub fn run(&mut self, order: &Order, shares: &[Vec<Slot>]) -> Result<Option<Vec<Vec<Run>>>> {
        let lanes = if order.request.pristine {
            std::slice::from_mut(&mut self.pristine)
        } else {
            &mut self.lanes
        };
        let mut end = self.common.layout.inputs_at;
        let place = |share: &Vec<Slot>| {
            let start = end;
            end += wire::largest_encoding(share.iter().map(|slot| &order.inputs[slot.input]));
            start
        };
        let places: Vec<_> = shares.iter().map(place).collect();
        let (next, common) = (AtomicUsize::new(0), &self.common);
        let serve = |lane: &mut Lane| {
            let mut done = Vec::new();
            while let index = next.fetch_add(1, Ordering::Relaxed)
                && let Some(share) = shares.get(index)
            {
                let Some(runs) = lane.run(common, order, share, places[index])? else {
                    return Ok(None);
                };
                done.push((index, runs));
            }
            Ok(Some(done))
        };
        let done: Result<Option<Vec<_>>> =
            lanes.par_iter_mut().take(shares.len()).map(serve).collect();
        self.pristine.worker = None;
        Ok(done?.map(|done| {
            let mut done: Vec<_> = done.into_iter().flatten().collect();
            done.sort_unstable_by_key(|(index, _)| *index);
            done.into_iter().map(|(_, runs)| runs).collect()
        }))
    }
}

impl Lane {
    fn new() -> Result<Self> {
        let confinement = Confinement::new(&[], OnRefusal::Signal)?;
        Ok(Self { worker: None, confinement, decoder: Decoder::default(), buffer: Vec::new() })
    }

    /// Writes a share into the batch at `at`, and runs it in as many workers as that takes.
    fn run(
        &mut self,
        common: &Common,
        order: &Order,
        share: &[Slot],
        at: usize,
    ) -> Result<Option<Vec<Run>>> {
        wire::encode_inputs(order.inputs, share, at, &mut self.buffer);
        common.batch.write_all_at(&self.buffer, at as u64)?;
        let mut runs = Vec::with_capacity(share.len());
        while runs.len() < share.len() {
            let room = RESULTS_ROOM + common.layout.largest_record;
            let worker = match &mut self.worker {
                Some(worker) => worker,
                none => none.insert(Worker::start(
                    &common.program,
                    &self.confinement,
                    &common.batch,
                    room,
                )?),
            };
            worker.send(&wire::encode_command(
                at,
                runs.len()..share.len(),
                order.request,
                order.fork,
            ))?;
            if !self.collect(order.abandon, &mut runs)? {
                self.worker = None;
                return Ok(None);
            }
        }
        runs.truncate(share.len());
        Ok(Some(runs))
    }

    /// Waits until the worker stops, and adds the runs that it got through. `false` if abandoned.
    fn collect(&mut self, abandon: Abandon, runs: &mut Vec<Run>) -> Result<bool> {
        let Some(worker) = &mut self.worker else { return Ok(true) };
        let (reply, header) = (worker.wait(abandon)?, worker.header()?);
        let mut records = worker.records(&header, &mut self.buffer)?;
        let before = runs.len();
        runs.extend((0..header.done).map_while(|_| self.decoder.decode(&mut records)));
        let delivered = runs.len() - before;
        worker.is_used |= delivered > 0;
        let lost = match reply {
            Reply::Abandoned => return Ok(false),
            Reply::Lost(end) => Some(end),
            // A record that cannot be read was trampled by the subject.
            Reply::Paused => (delivered < header.done.max(1))
                .then_some(End::Crash { signal: libc::SIGSEGV as u8 }),
        };
        // An input is blamed for a death only in a new worker, where no other can have caused it.
        if let Some(end) = lost.filter(|&end| !worker.is_used || end == End::Over(Limit::Waiting)) {
            runs.push(Run::killed(end));
        }
        if lost.is_some() || header.retiring {
            self.worker = None;
            return Ok(!abandon());
        }
        Ok(true)
    }
}
