//! Runs covhound's Python scripts in the confinement: a new process in an empty folder for each job.

use std::sync::{Condvar, Mutex, PoisonError};
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::sys::confine::{Addresses, Confinement, OnRefusal};
use crate::sys::interpreter::Interpreter;
use crate::sys::process::{self, Ending, Finished};
use crate::sys::text::visible_lines;

const LARGEST_ANSWER: usize = 256 << 20;
/// For a script's own work, on a busy machine.
pub const PATIENCE: Duration = Duration::from_secs(60);

pub struct Sandbox {
    pub interpreter: Interpreter,
    pub(super) jobs: usize,
    /// A job takes one, so their number limits the processes at a time.
    idle: Mutex<Vec<Confinement>>,
    freed: Condvar,
}

impl Sandbox {
    pub fn new(interpreter: Interpreter, jobs: usize) -> Result<Self> {
        let confinements =
            (0..jobs).map(|_| Confinement::new(&[], OnRefusal::Fail)).collect::<Result<_>>()?;
        Ok(Self { interpreter, jobs, idle: Mutex::new(confinements), freed: Condvar::new() })
    }

    /// The script reads `job` from stdin.
    pub(super) fn run(&self, script: &str, job: &Value, time: Duration) -> Result<Finished> {
        let lock = || self.idle.lock().unwrap_or_else(PoisonError::into_inner);
        let waited = self.freed.wait_while(lock(), |idle| idle.is_empty());
        let confinement =
            waited.unwrap_or_else(PoisonError::into_inner).pop().context("no cell is free")?;
        let finished =
            self.interpreter.confined(&confinement, Addresses::Fixed).and_then(|mut command| {
                confinement.empty().context("cannot empty the scratch folder")?;
                process::run(
                    command.args(["-c", script]),
                    job.to_string().as_bytes(),
                    time,
                    LARGEST_ANSWER,
                )
            });
        lock().push(confinement);
        self.freed.notify_one();
        finished
    }
}

/// What a script printed, or else how it came to print no answer.
pub fn answer_of<T: DeserializeOwned>(finished: &Finished) -> Result<T> {
    serde_json::from_slice(&finished.stdout).map_err(|_| {
        let ending = match finished.ending {
            Ending::Status(status) => format!("ended with {status}"),
            Ending::TimedOut => "took too long".into(),
            Ending::TooMuchOutput => "wrote too much".into(),
        };
        match visible_lines(&finished.stderr).lines().next_back() {
            Some(last) => anyhow!("Python {ending}: {last}"),
            None => anyhow!("Python {ending}"),
        }
    })
}
