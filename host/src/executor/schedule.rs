//! The order in which a batch runs, and which worker takes which part.

use std::ops::Range;

use super::Request;
use crate::input::Input;

/// Runs are resumed only within a block, and blocks do not depend on the number of workers.
/// So even a subject that can tell a resumed run from a whole one gives one result at any `--jobs`.
pub const RESUMED_BLOCK: usize = 48;
/// Fewer inputs than this are not worth waking another worker for.
const PLAIN_BLOCK: usize = 4;

#[derive(Clone, Copy)]
pub struct Slot {
    /// The index in the batch.
    pub input: usize,
    pub known_reads: u32,
    /// How many first values it has in common with the slot before it, if it may be resumed.
    pub shared_values: usize,
}

pub struct Schedule {
    pub slots: Vec<Slot>,
    /// The slots of each worker.
    pub shares: Vec<Range<usize>>,
}

impl Schedule {
    pub fn new(inputs: &[Input], request: &Request, resume: bool, lanes: usize) -> Self {
        let slot = |input| Slot {
            input,
            known_reads: request.known_reads.get(input).copied().unwrap_or(0),
            shared_values: 0,
        };
        let mut slots: Vec<_> = (0..inputs.len()).map(slot).collect();
        if resume {
            let key = |slot: &Slot| {
                inputs[slot.input].values.iter().map(|value| (value.bits(), value.scalar.is_real()))
            };
            slots.sort_by(|a, b| key(a).cmp(key(b)));
            for at in (0..slots.len()).filter(|at| at % RESUMED_BLOCK != 0) {
                let pair = [slots[at - 1], slots[at]];
                let common = key(&pair[0]).zip(key(&pair[1])).take_while(|(a, b)| a == b).count();
                let most = |slot: Slot| match &inputs[slot.input] {
                    input if input.size() > input.values.len() => 0,
                    // A resumed run cannot log the reads that it skipped.
                    _ if request.reads => slot.known_reads as usize,
                    _ => common,
                };
                slots[at].shared_values = common.min(most(pair[0])).min(most(pair[1]));
            }
        }
        // Dealt out in turn, since neighbours tend to cost alike.
        let blocks = || slots.chunks(if resume { RESUMED_BLOCK } else { PLAIN_BLOCK });
        let mut schedule = Self { slots: Vec::with_capacity(slots.len()), shares: Vec::new() };
        for lane in 0..lanes.min(blocks().len()) {
            let start = schedule.slots.len();
            schedule.slots.extend(blocks().skip(lane).step_by(lanes).flatten());
            schedule.shares.push(start..schedule.slots.len());
        }
        schedule
    }
}
