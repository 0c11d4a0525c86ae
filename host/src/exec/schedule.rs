//! The order in which a batch runs, and the shares that workers take it in.

use rayon::prelude::*;

use super::{Request, Switch};
use crate::model::input::Input;

/// Runs are resumed only within a block, and blocks do not depend on the number of workers.
/// So even a subject that can tell a resumed run from a whole one gives one result at any `--jobs`.
const LARGEST_BLOCK: usize = 48;

#[derive(Clone, Copy)]
pub struct Slot {
    /// The index in the batch.
    pub input: usize,
    pub known_reads: u32,
    pub switch: Switch,
    /// How many first values it has in common with the slot before it, if it may be resumed.
    pub shared_values: usize,
}

/// The batch in at most `most` shares.
pub fn shares(inputs: &[Input], request: &Request, resume: bool, most: usize) -> Vec<Vec<Slot>> {
    let slot = |input| Slot {
        input,
        known_reads: request.known_reads.get(input).copied().unwrap_or(0),
        switch: request.switches.get(input).copied().unwrap_or_default(),
        shared_values: 0,
    };
    let mut slots: Vec<_> = (0..inputs.len()).map(slot).collect();
    let mut block = 1;
    if resume {
        // A power of two of blocks, which most numbers of workers share evenly.
        block = slots
            .len()
            .div_ceil(slots.len().div_ceil(LARGEST_BLOCK).next_power_of_two().max(2))
            .max(1);
        slots.par_sort_unstable_by(|a, b| {
            values(&inputs[a.input]).cmp(values(&inputs[b.input])).then(a.input.cmp(&b.input))
        });
        slots.par_chunks_mut(block).for_each(|block| count_shared_values(block, inputs, request));
    }
    let blocks_in_share = slots.len().div_ceil(block).div_ceil(most).max(1);
    slots.chunks(blocks_in_share * block).map(Vec::from).collect()
}

fn values(input: &Input) -> impl Iterator<Item = (u64, bool)> {
    input.values.iter().map(|value| (value.bits(), value.scalar.is_real()))
}

fn count_shared_values(block: &mut [Slot], inputs: &[Input], request: &Request) {
    for at in 1..block.len() {
        let pair = [block[at - 1], block[at]];
        let [one, other] = pair.map(|slot| values(&inputs[slot.input]));
        let common = one.zip(other).take_while(|(a, b)| a == b).count();
        let most = |slot: Slot| match &inputs[slot.input] {
            input if input.size() > input.values.len() => 0,
            // A resumed run cannot log the reads that it skipped.
            _ if request.reads => slot.known_reads as usize,
            _ => common,
        };
        block[at].shared_values = common.min(most(pair[0])).min(most(pair[1]));
    }
}
