//! The workers of one build. A batch is dealt out among them, and its results come back in order.

use std::fs::File;
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::PathBuf;

use anyhow::Result;

use super::Request;
use super::schedule::Schedule;
use super::wire::{self, Decoder, Layout};
use super::worker::{Reply, Worker, shared_memory};
use crate::confine::Cell;
use crate::input::Input;
use crate::outcome::{End, Limit, Run};
use crate::subject::WorkerImage;

/// The batch's size. Only the pages in use take room.
pub const INPUT_ROOM: usize = 32 << 20;
const RESULTS_ROOM: usize = 4 << 20;

struct Lane {
    worker: Option<Worker>,
    cell: Cell,
}

/// Which runs a worker reports in full. docs/design.md explains the weights.
pub struct Filter<'a> {
    pub weights: &'a [u32],
    pub doubtful_weights: &'a [u32],
    pub ceilings: &'a [u32],
}

pub struct Pool {
    program: PathBuf,
    layout: Layout,
    batch: File,
    lanes: Vec<Lane>,
    /// Its worker is new for each input.
    pristine: Lane,
    decoder: Decoder,
    buffer: Vec<u8>,
}

impl Pool {
    pub fn new(image: &WorkerImage, jobs: usize) -> Result<Self> {
        let (layout, start) = Layout::new(image);
        let batch = shared_memory(layout.inputs_at + INPUT_ROOM)?;
        batch.write_all_at(&start, 0)?;
        let lane = || Cell::new(&[]).map(|cell| Lane { worker: None, cell });
        let pool = Self {
            program: image.program.clone(),
            layout,
            batch,
            lanes: (0..jobs).map(|_| lane()).collect::<Result<_>>()?,
            pristine: lane()?,
            decoder: Decoder::default(),
            buffer: Vec::new(),
        };
        pool.report_nothing(image.counter_count())?;
        Ok(pool)
    }

    pub fn set_filter(&self, filter: &Filter) -> Result<()> {
        let Layout { weights_at, doubtful_weights_at, ceilings_at, .. } = self.layout;
        let tables = [
            (weights_at, filter.weights),
            (doubtful_weights_at, filter.doubtful_weights),
            (ceilings_at, filter.ceilings),
        ];
        for (at, table) in tables {
            let bytes: Vec<[u8; 4]> = table.iter().map(|word| word.to_ne_bytes()).collect();
            self.batch.write_all_at(bytes.as_flattened(), at as u64)?;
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

    /// The runs in the order of the inputs, or `None` if `abandon` said so before they were done.
    pub fn run(
        &mut self,
        inputs: &[Input],
        schedule: &Schedule,
        request: &Request,
        fork: bool,
        abandon: &dyn Fn() -> bool,
    ) -> Result<Option<Vec<Run>>> {
        wire::encode_inputs(inputs, &schedule.slots, self.layout.inputs_at, &mut self.buffer);
        self.batch.write_all_at(&self.buffer, self.layout.inputs_at as u64)?;

        let mut runs = vec![Run::killed(End::Trespassed); inputs.len()];
        let lanes = if request.pristine {
            std::slice::from_mut(&mut self.pristine)
        } else {
            &mut self.lanes
        };
        let mut shares = schedule.shares.clone();
        while shares.iter().any(|share| !share.is_empty()) {
            for (lane, share) in
                lanes.iter_mut().zip(&shares).filter(|(_, share)| !share.is_empty())
            {
                let room = RESULTS_ROOM + self.layout.largest_record;
                let worker = match &mut lane.worker {
                    Some(worker) => worker,
                    none => {
                        none.insert(Worker::start(&self.program, &lane.cell, &self.batch, room)?)
                    }
                };
                worker.send(&wire::encode_command(share, request, fork))?;
            }
            let mut is_abandoned = false;
            for (lane, share) in
                lanes.iter_mut().zip(&mut shares).filter(|(_, share)| !Range::is_empty(share))
            {
                let mut deliver = |run| {
                    share
                        .next()
                        .into_iter()
                        .zip([run])
                        .for_each(|(slot, run)| runs[schedule.slots[slot].input] = run)
                };
                is_abandoned = is_abandoned
                    || !lane.collect(&mut self.decoder, &mut self.buffer, abandon, &mut deliver)?;
            }
            if is_abandoned {
                lanes.iter_mut().for_each(|lane| lane.worker = None);
                return Ok(None);
            }
        }
        self.pristine.worker = None;
        Ok(Some(runs))
    }
}

impl Lane {
    /// Waits until the worker stops, and delivers the runs that it got through. `false` if abandoned.
    fn collect(
        &mut self,
        decoder: &mut Decoder,
        buffer: &mut Vec<u8>,
        abandon: &dyn Fn() -> bool,
        deliver: &mut dyn FnMut(Run),
    ) -> Result<bool> {
        let Some(worker) = &mut self.worker else { return Ok(true) };
        let (reply, header) = (worker.wait(abandon)?, worker.header()?);
        let mut records = worker.records(&header, buffer)?;
        let delivered =
            (0..header.done).map_while(|_| decoder.decode(&mut records)).map(&mut *deliver).count();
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
            deliver(Run::killed(end));
        }
        if lost.is_some() || header.retiring {
            self.worker = None;
            return Ok(!abandon());
        }
        Ok(true)
    }
}
