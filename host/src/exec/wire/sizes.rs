//! The sizes in bytes of the structs in runtime/worker/wire.h, and the limits of a record.

use crate::model::input::MAX_VALUES;

pub const LAYOUT_SIZE: usize = 64;
pub const SPAN_SIZE: usize = 16;
pub const COMMAND_SIZE: usize = 56;
pub const RESULTS_HEADER_SIZE: usize = 16;
pub const RECORD_SIZE: usize = 72;
pub const COUNT_SIZE: usize = 8;
pub const READ_SIZE: usize = 32;
pub const COMPARISON_SIZE: usize = 32;

const MAX_READS: usize = 4096;
const MAX_COMPARISONS: usize = 16384;
const MAX_SLOTS: usize = 1 << 13;
const MAX_NOTES: usize = 1 << 16;

/// The room for the results' header and one record whose logs are all full.
pub fn largest_record(counters: usize) -> usize {
    let counts = COUNT_SIZE * (counters + 2);
    let logs = MAX_READS * READ_SIZE + MAX_COMPARISONS * COMPARISON_SIZE;
    // There is a byte for the kind of each value, and a bit for each slot of mutants.
    RESULTS_HEADER_SIZE + RECORD_SIZE + counts + logs + MAX_VALUES + MAX_SLOTS / 8 + MAX_NOTES
}
