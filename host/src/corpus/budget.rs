//! How much a search may run.
//!
//! Every way to end it cuts the same sequence of runs short, at some count of them. That is why
//! `--execs` with that count repeats a search that the clock or Ctrl-C ended.

use std::time::Instant;

use crate::interrupt;

/// Why the search cannot go on.
pub enum Halt {
    Spent,
    Failed(anyhow::Error),
}

impl From<anyhow::Error> for Halt {
    fn from(error: anyhow::Error) -> Self {
        Self::Failed(error)
    }
}

pub type Step<T = ()> = Result<T, Halt>;

/// Turns a spent budget into `None`, for work that must be finished either way.
pub fn unless_spent<T>(step: Step<T>) -> anyhow::Result<Option<T>> {
    match step {
        Ok(value) => Ok(Some(value)),
        Err(Halt::Spent) => Ok(None),
        Err(Halt::Failed(error)) => Err(error),
    }
}

pub struct Budget {
    max_executions: u64,
    deadline: Option<Instant>,
    /// Whether time spent waiting for a model moves the deadline.
    pub excuses_waits: bool,
    pub executions: u64,
    pub work: u64,
}

impl Budget {
    pub fn new(max_executions: Option<u64>, deadline: Option<Instant>) -> Self {
        Self {
            max_executions: max_executions.unwrap_or(u64::MAX),
            deadline,
            excuses_waits: false,
            executions: 0,
            work: 0,
        }
    }

    pub fn is_cut_off(&self) -> bool {
        interrupt::received() || self.deadline.is_some_and(|deadline| Instant::now() >= deadline)
    }

    /// `wait` is given a test of whether to give up.
    pub fn wait_for<T>(&mut self, wait: impl FnOnce(&dyn Fn() -> bool) -> T) -> T {
        if !self.excuses_waits {
            return wait(&|| self.is_cut_off());
        }
        let started = Instant::now();
        let result = wait(&interrupt::received);
        self.deadline = self.deadline.map(|deadline| deadline + started.elapsed());
        result
    }

    /// How many of the wanted runs may start. Never 0.
    pub fn allow(&self, wanted: usize) -> Step<usize> {
        let left = self.max_executions - self.executions;
        if left == 0 || self.is_cut_off() {
            Err(Halt::Spent)
        } else {
            Ok(left.min(wanted as u64) as usize)
        }
    }
}
