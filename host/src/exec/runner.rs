//! Runs one share of a batch. The subject runs inside a worker and can take it down, so one share
//! may need several workers, one after another.

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::PathBuf;

use anyhow::Result;

use super::program::Instructions;
use super::request::{Abandon, Filter, Request};
use super::schedule::Slot;
use super::wire::{self, Decoder, Layout};
use super::worker::{Reply, Worker, shared_memory};
use crate::frontend::WorkerImage;
use crate::model::input::Input;
use crate::model::run::{End, Limit, Run};
use crate::sys::confine::{Confinement, OnRefusal};

/// A worker pauses when its records fill this much. There is room for one more record beyond it.
const RESULTS_ROOM: usize = 4 << 20;

/// Inputs, and how to run them.
pub struct Batch<'a> {
    pub inputs: &'a [Input],
    /// For each input, the instructions of its calls. The list is empty if no input has any.
    pub programs: &'a [Instructions],
    pub request: &'a Request<'a>,
    /// Whether each input gets a process of its own.
    pub fork: bool,
    pub abandon: Abandon<'a>,
}

impl Batch<'_> {
    /// The most bytes that one of its inputs takes in the shared memory.
    pub fn largest_encoding(&self, index: usize) -> usize {
        wire::largest_encoding(&self.inputs[index], self.program(index))
    }

    pub fn program(&self, index: usize) -> &[u8] {
        self.programs.get(index).map_or(&[], |program| program)
    }
}

/// A worker's executable, and the shared memory that all its processes read.
pub struct Program {
    path: PathBuf,
    pub layout: Layout,
    memory: File,
}

impl Program {
    pub fn new(image: &WorkerImage) -> Result<Self> {
        let layout = Layout::new(image);
        let memory = shared_memory(layout.inputs_at + wire::INPUT_ROOM)?;
        memory.write_all_at(&layout.encode(image), 0)?;
        Ok(Self { path: image.program.clone(), layout, memory })
    }

    pub fn write_filter(&self, filter: &Filter) -> Result<()> {
        self.write_table(filter.weights, self.layout.weights_at)?;
        self.write_table(filter.doubtful_weights, self.layout.doubtful_weights_at)?;
        self.write_table(filter.ceilings, self.layout.ceilings_at)
    }

    fn write_table(&self, table: &[u32], offset: usize) -> Result<()> {
        let bytes: Vec<[u8; 4]> = table.iter().map(|word| word.to_ne_bytes()).collect();
        Ok(self.memory.write_all_at(bytes.as_flattened(), offset as u64)?)
    }

    fn start_worker(&self, confinement: &Confinement) -> Result<Worker> {
        let results_room = RESULTS_ROOM + self.layout.largest_record;
        Worker::start(&self.path, confinement, &self.memory, results_room)
    }
}

/// One worker at a time, and the buffers for talking to it.
pub struct Runner {
    /// It is started when it is first needed.
    worker: Option<Worker>,
    confinement: Confinement,
    decoder: Decoder,
    buffer: Vec<u8>,
}

impl Runner {
    pub fn new() -> Result<Self> {
        let confinement = Confinement::new(&[], OnRefusal::Signal)?;
        Ok(Self { worker: None, confinement, decoder: Decoder::default(), buffer: Vec::new() })
    }

    pub fn stop_worker(&mut self) {
        self.worker = None;
    }

    /// Writes a share into the shared memory at `offset`, and runs it. It gives one run for each
    /// slot, or `None` if the batch was abandoned.
    pub fn run(
        &mut self,
        program: &Program,
        batch: &Batch,
        share: &[Slot],
        offset: usize,
    ) -> Result<Option<Vec<Run>>> {
        wire::encode_inputs(batch.inputs, batch.programs, share, offset, &mut self.buffer);
        program.memory.write_all_at(&self.buffer, offset as u64)?;
        let mut runs = Vec::with_capacity(share.len());
        while runs.len() < share.len() {
            let worker = match &mut self.worker {
                Some(worker) => worker,
                none => none.insert(program.start_worker(&self.confinement)?),
            };
            let remaining = runs.len()..share.len();
            worker.send(&wire::encode_command(offset, remaining, batch.request, batch.fork))?;
            if !self.collect(batch.abandon, &mut runs)? {
                self.stop_worker();
                return Ok(None);
            }
        }
        // A header that the subject overwrote may have claimed too many records.
        runs.truncate(share.len());
        Ok(Some(runs))
    }

    /// Waits until the worker stops, and adds the runs that it got through. It gives `false` if the
    /// batch was abandoned.
    fn collect(&mut self, abandon: Abandon, runs: &mut Vec<Run>) -> Result<bool> {
        let Some(worker) = &mut self.worker else { return Ok(true) };
        let reply = worker.wait(abandon)?;
        let header = worker.header()?;
        let mut records = worker.records(&header, &mut self.buffer)?;
        let before = runs.len();
        runs.extend((0..header.done).map_while(|_| self.decoder.decode(&mut records)));
        let delivered = runs.len() - before;
        worker.is_used |= delivered > 0;

        let death = match reply {
            Reply::Abandoned => return Ok(false),
            Reply::Lost(end) => Some(end),
            // If a record is missing or cannot be read, the subject has overwritten it.
            Reply::Paused if delivered < header.done.max(1) => {
                Some(End::Crash { signal: libc::SIGSEGV as u8 })
            }
            Reply::Paused => None,
        };
        // In a used worker an earlier input may have done the damage, so the next input is not
        // blamed, and runs again in a new worker. A time-out is too slow to repeat.
        if let Some(end) = death
            && (!worker.is_used || end == End::Over(Limit::Waiting))
        {
            runs.push(Run::killed(end));
        }
        if death.is_some() || header.retiring {
            self.stop_worker();
            return Ok(!abandon());
        }
        Ok(true)
    }
}
