//! The workers of one build. A batch is dealt out among them, and its results come back in order.

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::PathBuf;

use anyhow::Result;

use super::Request;
use super::wire::{self, Decoder, Layout};
use super::worker::{Reply, Worker, shared_memory};
use crate::confine::Cell;
use crate::input::Input;
use crate::outcome::{End, Limit, Run};
use crate::subject::WorkerImage;

/// Inputs are sent in parts of about this size. No single input comes near it.
const INPUT_ROOM: usize = 4 << 20;
const RESULTS_ROOM: usize = 4 << 20;
/// Fewer inputs than this are not worth waking another worker for.
const SMALLEST_SHARE: usize = 4;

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
        let batch = shared_memory(layout.inputs_at + 2 * INPUT_ROOM)?;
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

    /// `None` if `abandon` said so before the batch was done.
    pub fn run(
        &mut self,
        inputs: &[Input],
        request: &Request,
        fork: bool,
        abandon: &dyn Fn() -> bool,
    ) -> Result<Option<Vec<Run>>> {
        let mut runs = Vec::with_capacity(inputs.len());
        while runs.len() < inputs.len() {
            let (rest, known_reads) =
                (&inputs[runs.len()..], request.known_reads.get(runs.len()..).unwrap_or_default());
            let count = wire::encode_inputs(
                rest,
                known_reads,
                self.layout.inputs_at,
                INPUT_ROOM,
                &mut self.buffer,
            );
            self.batch.write_all_at(&self.buffer, self.layout.inputs_at as u64)?;
            let part = self.run_part(count, request, fork, abandon)?;
            self.pristine.worker = None;
            let Some(part) = part else {
                self.replace_workers();
                return Ok(None);
            };
            runs.extend(part);
        }
        Ok(Some(runs))
    }

    fn run_part(
        &mut self,
        count: usize,
        request: &Request,
        fork: bool,
        abandon: &dyn Fn() -> bool,
    ) -> Result<Option<Vec<Run>>> {
        let wanted = count.div_ceil(SMALLEST_SHARE).min(self.lanes.len());
        let lanes = if request.pristine {
            std::slice::from_mut(&mut self.pristine)
        } else {
            &mut self.lanes[..wanted]
        };
        let stride = lanes.len();
        let mut shares: Vec<Vec<Run>> =
            lanes.iter().map(|_| Vec::with_capacity(count / stride + 1)).collect();
        let next = |lane: usize, share: &[Run]| {
            Some(lane + share.len() * stride).filter(|&index| index < count)
        };

        while shares.iter().enumerate().any(|(lane, share)| next(lane, share).is_some()) {
            for (index, lane) in lanes.iter_mut().enumerate() {
                let Some(first) = next(index, &shares[index]) else { continue };
                let room = RESULTS_ROOM + self.layout.largest_record;
                let worker = match &mut lane.worker {
                    Some(worker) => worker,
                    none => {
                        none.insert(Worker::start(&self.program, &lane.cell, &self.batch, room)?)
                    }
                };
                worker.send(&wire::encode_command([first, stride, count], request, fork))?;
            }
            for (index, (lane, share)) in lanes.iter_mut().zip(&mut shares).enumerate() {
                let Some(worker) = lane.worker.as_mut().filter(|_| next(index, share).is_some())
                else {
                    continue;
                };
                let reply = worker.wait(abandon)?;
                let header = worker.header()?;
                let (mut records, before) =
                    (worker.records(&header, &mut self.buffer)?, share.len());
                share.extend((0..header.done).map_while(|_| self.decoder.decode(&mut records)));
                worker.is_used |= share.len() > before;
                let lost = match reply {
                    Reply::Abandoned => return Ok(None),
                    Reply::Lost(end) => Some(end),
                    // A record that cannot be read was trampled by the subject.
                    Reply::Paused => (share.len() - before < header.done.max(1))
                        .then_some(End::Crash { signal: libc::SIGSEGV as u8 }),
                };
                // An input is blamed for a death only in a new worker, where no other can have caused it.
                share.extend(
                    lost.filter(|&end| !worker.is_used || end == End::Over(Limit::Waiting))
                        .map(Run::killed),
                );
                if lost.is_some() || header.retiring {
                    lane.worker = None;
                }
                if (lost.is_some() || header.retiring) && abandon() {
                    return Ok(None);
                }
            }
        }
        let mut shares: Vec<_> = shares.into_iter().map(Vec::into_iter).collect();
        Ok(Some((0..count).filter_map(|index| shares[index % stride].next()).collect()))
    }
}
