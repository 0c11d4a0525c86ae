//! Runs covhound's Python scripts in the confinement, each job as a new process in an empty folder.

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
/// The time that a script gets for its own work, which must be enough on a busy machine.
pub const PATIENCE: Duration = Duration::from_secs(60);

pub struct Sandbox {
    pub interpreter: Interpreter,
    pub(super) jobs: usize,
    /// Each job takes a confinement from here, so their number limits the concurrent processes.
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
        let finished = self.run_in(&confinement, script, job, time);
        lock().push(confinement);
        self.freed.notify_one();
        finished
    }

    fn run_in(
        &self,
        confinement: &Confinement,
        script: &str,
        job: &Value,
        time: Duration,
    ) -> Result<Finished> {
        let mut command = self.interpreter.confined(confinement, Addresses::Fixed)?;
        confinement.empty().context("cannot empty the scratch folder")?;
        command.args(["-c", script]);
        process::run(&mut command, job.to_string().as_bytes(), time, LARGEST_ANSWER)
    }
}

/// The JSON that a script printed, or else an error that says how the script ended.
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
