//! How much a search may run.
//!
//! A seed fixes the whole sequence of runs, and every way to end a search only cuts that sequence
//! short. So a search that the clock or Ctrl-C ended can be repeated, by giving its number of runs
//! to `--execs`.

use std::time::Instant;

use super::cost::ROUND_TRIP;
use super::executor::Executor;
use super::request::Request;
use crate::model::input::Input;
use crate::model::run::Run;
use crate::sys::error::Interrupted;
use crate::sys::interrupt;

/// Why the search cannot go on.
pub enum Halt {
    /// The runs or the time are used up, or the user has pressed Ctrl-C.
    Spent,
    Failed(anyhow::Error),
}

impl From<anyhow::Error> for Halt {
    fn from(error: anyhow::Error) -> Self {
        Self::Failed(error)
    }
}

/// The result of a part of the search. With `?`, a spent budget unwinds the search like an error.
pub type Step<T = ()> = Result<T, Halt>;

/// Turns a spent budget into `None`, for work that must be finished either way.
pub fn unless_spent<T>(step: Step<T>) -> anyhow::Result<Option<T>> {
    match step {
        Ok(value) => Ok(Some(value)),
        Err(Halt::Spent) => Ok(None),
        Err(Halt::Failed(error)) => Err(error),
    }
}

/// Unwraps a step under [`Budget::outside_the_search`], which only an interrupt can spend.
pub fn finished<T>(step: Step<T>) -> anyhow::Result<T> {
    Ok(unless_spent(step)?.ok_or(Interrupted)?)
}

pub struct Budget {
    is_interrupted: fn() -> bool,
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
            is_interrupted: interrupt::received,
            max_executions: max_executions.unwrap_or(u64::MAX),
            deadline,
            excuses_waits: false,
            executions: 0,
            work: 0,
        }
    }

    /// A budget with no limits, which only counts. It lasts through a first Ctrl-C, so that results
    /// can still be saved.
    pub fn outside_the_search() -> Self {
        Self { is_interrupted: interrupt::must_stop, ..Self::new(None, None) }
    }

    /// Runs as many of the inputs as are allowed.
    pub fn run(
        &mut self,
        executor: &mut Executor,
        inputs: &[Input],
        request: &Request,
    ) -> Step<Vec<Run>> {
        if inputs.is_empty() {
            return Ok(Vec::new());
        }
        let allowed = &inputs[..self.allow(inputs.len())?];
        let runs = executor.run(allowed, request, &|| self.is_cut_off())?.ok_or(Halt::Spent)?;
        self.executions += runs.len() as u64;
        self.work += ROUND_TRIP + runs.iter().map(|run| run.work).sum::<u64>();
        Ok(runs)
    }

    /// Like [`Self::run`], but fails unless all the inputs were allowed.
    pub fn run_all(
        &mut self,
        executor: &mut Executor,
        inputs: &[Input],
        request: &Request,
    ) -> Step<Vec<Run>> {
        let runs = self.run(executor, inputs, request)?;
        if runs.len() == inputs.len() { Ok(runs) } else { Err(Halt::Spent) }
    }

    /// Whether the deadline has passed or an interrupt has come.
    pub fn is_cut_off(&self) -> bool {
        (self.is_interrupted)() || self.deadline.is_some_and(|deadline| Instant::now() >= deadline)
    }

    /// Waits for a model. `wait` is given a function that tells it when to give up.
    pub fn wait_for<T>(&mut self, wait: impl FnOnce(&dyn Fn() -> bool) -> T) -> T {
        if !self.excuses_waits {
            return wait(&|| self.is_cut_off());
        }
        self.without_the_clock(|| wait(&interrupt::received))
    }

    /// Does something that is no part of the search, and so does not count against its time.
    pub fn without_the_clock<T>(&mut self, work: impl FnOnce() -> T) -> T {
        let started = Instant::now();
        let result = work();
        self.deadline = self.deadline.map(|deadline| deadline + started.elapsed());
        result
    }

    /// How many of the wanted runs may start. It fails if none may.
    pub fn allow(&self, wanted: usize) -> Step<usize> {
        let left = self.max_executions - self.executions;
        if left == 0 || self.is_cut_off() {
            Err(Halt::Spent)
        } else {
            Ok(left.min(wanted as u64) as usize)
        }
    }
}
