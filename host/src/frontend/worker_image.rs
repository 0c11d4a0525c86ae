//! What the executor must know about a worker, the program that runs the search's inputs.

use std::path::PathBuf;

/// How a worker keeps inputs apart, from the fastest way to the safest.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Isolation {
    /// Like `Reset`, but inputs that start with the same values go on from a snapshot that was taken
    /// after those values.
    Resume,
    /// The subject's memory is restored after each input.
    Reset,
    /// Each input gets a process of its own. The report gives the reason.
    Fork { because: String },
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
    /// Taken together, these are one array of gcov's 64-bit counters.
    pub counters: Vec<Span>,
    /// The subject's global variables, whose hash tells its states apart.
    pub state: Vec<Span>,
    /// Those of the variables that hold one number, or a few.
    pub scalars: Vec<Span>,
    /// Small numbers and the constants that the source compares with, in rising order. Two states are
    /// in the same region if each scalar lies between the same two thresholds in both.
    pub thresholds: Vec<i32>,
}

impl WorkerImage {
    pub fn counter_count(&self) -> usize {
        self.counters.iter().map(|span| span.size as usize / 8).sum()
    }
}
