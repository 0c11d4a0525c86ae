//! What the driver tells the search about a run, beside its coverage.

use super::reading::Reading;
use crate::model::api::StubId;

/// What became of one step. runtime/library/program.h has the same list.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StepOutcome {
    /// It was skipped, or it scripted something that never came about.
    Unused,
    Done,
    /// It is a call whose result tells of a failure.
    Failed,
}

impl StepOutcome {
    pub fn took_effect(self) -> bool {
        self != Self::Unused
    }
}

#[derive(Clone, Debug)]
pub struct Event {
    /// The index of the step during which it happened.
    pub step: usize,
    pub kind: EventKind,
}

#[derive(Clone, Debug)]
pub enum EventKind {
    /// The call allocated this many blocks.
    Allocated(usize),
    /// The call called a stub this often.
    CalledStub { stub: StubId, calls: usize },
    /// A stub had no answer for its result, or for the `size` bytes behind a parameter.
    Unanswered { stub: StubId, parameter: Option<usize>, size: usize },
    /// A stub read `size` bytes of its storage.
    Loaded { device: usize, block: u64, offset: u64, size: usize },
    /// The library wrote these bytes to a buffer, or returned them as a string.
    Produced(Vec<u8>),
    /// A check found this. The driver tells of that only if it is asked to.
    Reported(Reading),
}
