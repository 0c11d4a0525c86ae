//! The order in which a batch runs, and the shares that workers take it in.
//!
//! If two inputs start with the same values, the second can resume from a copy of the first one's
//! run. So a batch that may be resumed is sorted by its values, which puts such inputs together.

use rayon::prelude::*;

use super::request::{MutantSwitch, Request};
use crate::model::input::Input;

/// Runs are resumed only within a block, and blocks do not depend on the number of workers. So
/// even a subject that can tell a resumed run from a whole one gives one result at any `--jobs`.
const LARGEST_BLOCK: usize = 48;

/// One input's place in the schedule.
#[derive(Clone, Copy)]
pub struct Slot {
    /// The input's index in the batch.
    pub input: usize,
    pub known_reads: u32,
    pub switch: MutantSwitch,
    /// How many of its first values may be skipped, by resuming the run of the slot before it.
    pub shared_values: usize,
}

/// Cuts a batch into at most `max_shares` shares, each of whole blocks.
pub fn shares(
    inputs: &[Input],
    request: &Request,
    resume: bool,
    max_shares: usize,
) -> Vec<Vec<Slot>> {
    let mut slots: Vec<_> = (0..inputs.len())
        .map(|input| Slot {
            input,
            known_reads: request.known_reads.get(input).copied().unwrap_or(0),
            switch: request.switches.get(input).copied().unwrap_or_default(),
            shared_values: 0,
        })
        .collect();
    let block_size = if resume { block_size(slots.len()) } else { 1 };
    if resume {
        slots.par_sort_unstable_by(|a, b| {
            values(&inputs[a.input]).cmp(values(&inputs[b.input])).then(a.input.cmp(&b.input))
        });
        slots
            .par_chunks_mut(block_size)
            .for_each(|block| count_shared_values(block, inputs, request));
    }
    let blocks_in_share = slots.len().div_ceil(block_size).div_ceil(max_shares).max(1);
    slots.chunks(blocks_in_share * block_size).map(Vec::from).collect()
}

/// The number of blocks is a power of two, which most numbers of workers share evenly.
fn block_size(slots: usize) -> usize {
    let blocks = slots.div_ceil(LARGEST_BLOCK).next_power_of_two().max(2);
    slots.div_ceil(blocks).max(1)
}

/// An input's values as a worker gets them: the bits of each, and whether it is a real.
fn values(input: &Input) -> impl Iterator<Item = (u64, bool)> {
    input.values.iter().map(|value| (value.bits(), value.scalar.is_real()))
}

fn count_shared_values(block: &mut [Slot], inputs: &[Input], request: &Request) {
    for at in 1..block.len() {
        let previous = block[at - 1];
        let slot = &mut block[at];
        let pairs = values(&inputs[previous.input]).zip(values(&inputs[slot.input]));
        let common = pairs.take_while(|(a, b)| a == b).count();
        slot.shared_values = common
            .min(skippable_values(&previous, inputs, request))
            .min(skippable_values(slot, inputs, request));
    }
}

/// How many values a slot's run may skip at most.
fn skippable_values(slot: &Slot, inputs: &[Input], request: &Request) -> usize {
    let input = &inputs[slot.input];
    let has_only_values = input.size() == input.values.len();
    if !has_only_values {
        0
    } else if request.reads {
        // A resumed run cannot log the reads that it skipped.
        slot.known_reads as usize
    } else {
        usize::MAX
    }
}
