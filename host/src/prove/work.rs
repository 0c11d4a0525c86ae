//! The prover's budget. It counts work and not time, so that a run can be repeated. As in the
//! search, a unit of work is about a nanosecond.

use crate::sys::interrupt;

/// The budget is used up, or the user has pressed Ctrl-C.
#[derive(Debug)]
pub struct Spent;

pub struct Work {
    pub done: u64,
    /// The value of `done` at which the current task must stop.
    limit: u64,
}

impl Work {
    pub fn new(limit: u64) -> Self {
        Self { done: 0, limit }
    }

    pub fn left(&self) -> u64 {
        if interrupt::received() { 0 } else { self.limit.saturating_sub(self.done) }
    }

    pub fn charge(&mut self, amount: u64) -> Result<(), Spent> {
        self.done += amount;
        if self.left() == 0 { Err(Spent) } else { Ok(()) }
    }

    /// Runs a task that may take no more than a share of what is left.
    pub fn within<T>(&mut self, share: u64, task: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.limit;
        self.limit = outer.min(self.done.saturating_add(share));
        let result = task(self);
        self.limit = outer;
        result
    }
}
