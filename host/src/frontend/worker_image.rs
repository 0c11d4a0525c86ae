//! What the executor must know about a worker, the program that runs the search's inputs.

use std::path::PathBuf;

/// How a worker keeps inputs apart, from the fastest way to the safest.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Isolation {
    /// Like `Reset`, but inputs that start alike go on from one copy of the run.
    Resume,
    /// The subject's memory is restored after each input.
    Reset,
    Fork {
        because: String,
    },
}

/// A range of addresses in a worker.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Span {
    pub start: u64,
    pub size: u64,
}

/// A linked worker, and where the subject lies in it.
#[derive(Clone, Debug, Default)]
pub struct WorkerImage {
    pub program: PathBuf,
    pub code: Span,
    /// Taken together, one array of 64-bit counters.
    pub counters: Vec<Span>,
    pub state: Vec<Span>,
    /// The variables of the state that hold a number, or a few.
    pub scalars: Vec<Span>,
    /// Small numbers and what the source compares with, in rising order. They cut the scalars' values into regions.
    pub thresholds: Vec<i32>,
}

impl WorkerImage {
    pub fn counter_count(&self) -> usize {
        self.counters.iter().map(|span| span.size as usize / 8).sum()
    }
}
