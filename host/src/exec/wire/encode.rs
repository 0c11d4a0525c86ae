//! What covhound writes for a worker: the layout of the shared memory, inputs and commands.

use std::ops::Range;

use super::sizes::{COMMAND_SIZE, LAYOUT_SIZE, SPAN_SIZE, largest_record};
use crate::exec::program::Instructions;
use crate::exec::request::Request;
use crate::exec::schedule::Slot;
use crate::frontend::WorkerImage;
use crate::model::input::{Input, Variable};

/// The room for a batch's inputs in the shared memory. Only the pages in use cost anything.
pub const INPUT_ROOM: usize = 32 << 20;

/// The size of a `uint32_t`.
const WORD: usize = 4;
const CACHE_LINE: usize = 64;
/// An input starts at a multiple of this, because its values have 64 bits.
const INPUT_ALIGNMENT: usize = 8;

// The flags of a command.
const WANT_COUNTERS: usize = 1;
const WANT_READS: usize = 2;
const WANT_COMPARISONS: usize = 4;
const DISTURB: usize = 8;
const WANT_OUTPUT: usize = 16;
const FORK: usize = 32;
const STOP_STRAYING: usize = 64;

fn put_words(bytes: &mut Vec<u8>, words: impl IntoIterator<Item = usize>) {
    for word in words {
        bytes.extend((word as u32).to_ne_bytes());
    }
}

/// Fills in a word for which room was left earlier.
fn set_word(bytes: &mut [u8], at: usize, word: usize) {
    bytes[at..][..WORD].copy_from_slice(&(word as u32).to_ne_bytes());
}

/// The offset of each part of the shared memory. It starts with a `struct layout` and the tables
/// that describe the subject. The filter's three tables follow, and then the inputs.
pub struct Layout {
    state_at: usize,
    scalars_at: usize,
    thresholds_at: usize,
    pub weights_at: usize,
    pub doubtful_weights_at: usize,
    pub ceilings_at: usize,
    pub inputs_at: usize,
    pub largest_record: usize,
}

impl Layout {
    pub fn new(image: &WorkerImage) -> Self {
        let state_at = LAYOUT_SIZE + SPAN_SIZE * image.counters.len();
        let scalars_at = state_at + SPAN_SIZE * image.state.len();
        let thresholds_at = scalars_at + SPAN_SIZE * image.scalars.len();
        let weights_at =
            (thresholds_at + WORD * image.thresholds.len()).next_multiple_of(CACHE_LINE);
        let table_size = (WORD * image.counter_count()).next_multiple_of(CACHE_LINE);
        Self {
            state_at,
            scalars_at,
            thresholds_at,
            weights_at,
            doubtful_weights_at: weights_at + table_size,
            ceilings_at: weights_at + 2 * table_size,
            inputs_at: weights_at + 3 * table_size,
            largest_record: largest_record(image.counter_count()),
        }
    }

    /// The bytes that the shared memory starts with, up to the filter.
    pub fn encode(&self, image: &WorkerImage) -> Vec<u8> {
        let mut bytes = Vec::new();
        bytes.extend(image.code.start.to_ne_bytes());
        bytes.extend(image.code.size.to_ne_bytes());
        put_words(&mut bytes, [image.counters.len(), LAYOUT_SIZE]);
        put_words(&mut bytes, [image.state.len(), self.state_at]);
        put_words(&mut bytes, [image.scalars.len(), self.scalars_at]);
        put_words(&mut bytes, [image.thresholds.len(), self.thresholds_at]);
        put_words(&mut bytes, [self.weights_at, self.doubtful_weights_at, self.ceilings_at]);
        put_words(&mut bytes, [self.largest_record]);
        for span in image.counters.iter().chain(&image.state).chain(&image.scalars) {
            bytes.extend(span.start.to_ne_bytes());
            bytes.extend(span.size.to_ne_bytes());
        }
        bytes.extend(image.thresholds.iter().flat_map(|threshold| threshold.to_ne_bytes()));
        bytes
    }
}

/// An upper bound on the bytes that [`encode_inputs`] makes of an input and its instructions. It
/// keeps whatever follows them aligned.
pub fn largest_encoding(input: &Input, program: &[u8]) -> usize {
    /// An input's offset, its header, its padding and an empty stdin, with some to spare.
    const FIXED: usize = 72;
    /// A value takes 8 bytes and a flag. A byte of text or an empty blob takes less.
    const PER_ITEM: usize = 9;
    /// The name of a file or a variable, which `Input::size` does not count.
    const PER_NAME: usize = 256;
    let names = input.files.len() + input.variables.len();
    (FIXED + PER_ITEM * input.size() + PER_NAME * names + program.len())
        .next_multiple_of(INPUT_ALIGNMENT)
}

/// Fills `bytes` with an offset for each slot, and then with the slots' inputs. The offsets hold
/// once the bytes are written to the shared memory at `inputs_at`.
pub fn encode_inputs(
    inputs: &[Input],
    programs: &[Instructions],
    slots: &[Slot],
    inputs_at: usize,
    bytes: &mut Vec<u8>,
) {
    bytes.clear();
    bytes.resize(WORD * slots.len(), 0);
    for (index, slot) in slots.iter().enumerate() {
        let start = bytes.len().next_multiple_of(INPUT_ALIGNMENT);
        bytes.resize(start, 0);
        set_word(bytes, WORD * index, inputs_at + start);
        let program = programs.get(slot.input).map_or(&[][..], |program| program);
        put_input(bytes, &inputs[slot.input], program, slot);
    }
}

/// Appends a `struct input` and its body.
fn put_input(bytes: &mut Vec<u8>, input: &Input, program: &[u8], slot: &Slot) {
    // The first word is the size of the body, which is filled in at the end.
    let size_at = bytes.len();
    put_words(bytes, [0, input.values.len(), input.arguments.len()]);
    bytes.extend((input.files.len() as u16).to_ne_bytes());
    bytes.extend((input.variables.len() as u16).to_ne_bytes());
    put_words(bytes, [slot.known_reads as usize, slot.shared_values]);
    put_words(bytes, [slot.switch.mutant as usize, slot.switch.most_decisions as usize]);

    let body_at = bytes.len();
    bytes.resize(body_at + size_of::<u64>() * input.values.len(), 0);
    for (room, value) in bytes[body_at..].as_chunks_mut().0.iter_mut().zip(&input.values) {
        *room = value.bits().to_ne_bytes();
    }
    bytes.extend(input.values.iter().map(|value| u8::from(value.scalar.is_real())));
    put_blob(bytes, &input.stdin);
    for argument in &input.arguments {
        put_blob(bytes, argument);
    }
    for entry in input.variables.iter().map(Variable::entry) {
        put_blob(bytes, &entry);
    }
    for file in &input.files {
        put_blob(bytes, file.name.as_bytes());
        put_blob(bytes, &file.content);
    }
    if !program.is_empty() {
        bytes.resize(bytes.len().next_multiple_of(INPUT_ALIGNMENT), 0);
        bytes.extend_from_slice(program);
    }
    let size = bytes.len() - body_at;
    set_word(bytes, size_at, size);
}

fn put_blob(bytes: &mut Vec<u8>, blob: &[u8]) {
    put_words(bytes, [blob.len()]);
    bytes.extend_from_slice(blob);
    bytes.push(0);
}

/// A `struct command`, which has a worker run these slots of the share at `inputs_at`.
pub fn encode_command(
    inputs_at: usize,
    slots: Range<usize>,
    request: &Request,
    fork: bool,
) -> Vec<u8> {
    let flag = |is_set: bool, bit: usize| if is_set { bit } else { 0 };
    let flags = flag(request.counts, WANT_COUNTERS)
        | flag(request.reads, WANT_READS)
        | flag(request.comparisons, WANT_COMPARISONS)
        | flag(request.disturbed, DISTURB)
        | flag(request.output_hash, WANT_OUTPUT)
        | flag(fork, FORK)
        | flag(request.stops_straying, STOP_STRAYING);
    let mut bytes = Vec::with_capacity(COMMAND_SIZE);
    put_words(&mut bytes, [slots.start, slots.end, flags, inputs_at]);
    let limits = request.limits;
    for limit in [limits.steps, limits.heap, limits.output, limits.reads_past_end] {
        bytes.extend(limit.to_ne_bytes());
    }
    bytes.extend(u64::from(request.watched_site.unwrap_or(0)).to_ne_bytes());
    bytes
}
