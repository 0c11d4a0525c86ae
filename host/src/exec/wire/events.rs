//! The events that a library's driver reports. Each travels as a `struct read` whose channel is
//! its kind. runtime/library/events.c writes them.

use crate::exec::program::reading;
use crate::model::calls::{Event, EventKind, StepOutcome};

/// `which` is a stub, a device, or the letter of a line of the report. `data` starts with three
/// numbers, or with the `size` bytes that the library produced or the line holds.
pub fn decode_event(kind: u16, step: u32, which: u32, size: u32, data: &[u8]) -> Option<Event> {
    let number = |index: usize| Some(u64::from_ne_bytes(*data.as_chunks().0.get(index)?));
    let count = |index: usize| Some(number(index)? as usize);
    let which = which as usize;
    // These are the members of `enum event`.
    let kind = match kind {
        0 => EventKind::Allocated(count(0)?),
        1 => EventKind::CalledStub { stub: which, calls: count(0)? },
        2 => EventKind::Unanswered {
            stub: which,
            parameter: count(0)?.checked_sub(1),
            size: count(1)?,
        },
        3 => EventKind::Loaded {
            device: which,
            block: number(0)?,
            offset: number(1)?,
            size: count(2)?,
        },
        4 => EventKind::Produced(data.get(..size as usize)?.to_vec()),
        _ => EventKind::Reported(reading(which as u8, data.get(..size as usize)?.to_vec())?),
    };
    Some(Event { step: step as usize, kind })
}

/// Decodes an `enum outcome`.
/// The bits of an outcome above these hold the class of a call's result.
const OUTCOME_BITS: u8 = 2;

pub fn decode_result_class(outcome: u8) -> u8 {
    outcome >> OUTCOME_BITS
}

pub fn decode_outcome(outcome: u8) -> StepOutcome {
    match outcome % (1 << OUTCOME_BITS) {
        0 => StepOutcome::Unused,
        1 => StepOutcome::Done,
        _ => StepOutcome::Failed,
    }
}
