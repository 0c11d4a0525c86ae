//! Runs a stored test the way that the suite promises: in a new process, in an empty folder.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};
use tempfile::TempDir;

use crate::model::run::{End, FRESH_TIME_LIMIT, Limit, Limits, Path as RunPath, Refusal};
use crate::model::suite::{Exit, Expectation, StoredInput};
use crate::model::transcript;
use crate::sys::confine::{Addresses, Confinement, OnRefusal};
use crate::sys::process::{self, Ending};
use crate::sys::temporary;

pub struct Observation {
    pub end: End,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
    /// What the confinement refused first, in words that follow "tried to".
    pub attempt: Option<String>,
    /// A disturbed run asked for something that differs between runs or machines, such as the time or the user's id.
    pub consulted_chance: bool,
}

impl Observation {
    /// What was refused, in words that follow the name of whoever tried it.
    pub fn deed(&self) -> Option<String> {
        self.attempt.as_ref().map(|attempt| format!("tried to {attempt}"))
    }

    /// `None` for an end that no test may have.
    pub fn exit(&self) -> Option<Exit> {
        match self.end {
            End::Exit(status) => Some(Exit::Status(status)),
            End::Abort => Some(Exit::Abort),
            _ => None,
        }
    }

    /// The type of the exception that ended it, as Python or C++ names it on stderr.
    pub fn exception(&self) -> Option<String> {
        let said = String::from_utf8_lossy(&self.stderr);
        let name = match self.end {
            End::Abort => said
                .split_once("terminate called after throwing an instance of '")?
                .1
                .split('\'')
                .next(),
            End::Exit(1) => {
                let mut lines = said.rsplit_once("Traceback (most recent call last):\n")?.1.lines();
                lines.find(|line| !line.starts_with(' '))?.split(':').next()?.rsplit('.').next()
            }
            _ => None,
        };
        name.map(String::from)
    }

    pub fn ends_as(&self, expected: &Expectation) -> bool {
        self.exit() == Some(expected.exit)
            && expected.raises.as_ref().is_none_or(|name| self.exception().as_ref() == Some(name))
            || expected.any_status && matches!(self.end, End::Exit(_))
    }

    pub fn meets(&self, expected: &Expectation) -> bool {
        self.ends_as(expected)
            && expected
                .stdout
                .as_ref()
                .is_none_or(|stdout| stdout.0 == self.checked_stdout(expected))
    }

    pub fn checked_stdout(&self, expected: &Expectation) -> Vec<u8> {
        let stdout = transcript::without(&self.stdout, &expected.unchecked);
        transcript::with_signs(&stdout, &expected.by_sign)
    }
}

pub struct Replayer {
    confinement: Confinement,
    /// Holds the values and gcov's counts, out of the subject's folder.
    side: TempDir,
}

impl Replayer {
    pub fn new() -> Result<Self> {
        let side = temporary::scratch_folder()?;
        Ok(Self { confinement: Confinement::new(&[side.path()], OnRefusal::Signal)?, side })
    }

    pub fn one_for_each_core() -> Result<Vec<Self>> {
        (0..process::cores()).map(|_| Self::new()).collect()
    }

    /// Where a coverage build adds up its counts.
    pub fn counts_folder(&self) -> &Path {
        self.side.path()
    }

    /// Runs a program that notes its path. It ends as a hang after `most_decisions`.
    pub fn run_for_path(
        &mut self,
        program: &Path,
        input: &StoredInput,
        most_decisions: u32,
    ) -> Result<(Observation, RunPath)> {
        let file = self.side.path().join("path");
        std::fs::write(&file, [0, u64::from(most_decisions), 0].map(u64::to_ne_bytes).concat())?;
        let mut seen = self.run(program, input, 0)?;
        let bytes = std::fs::read(&file)?;
        let decisions = bytes.first_chunk().map_or(0, |bytes| u64::from_ne_bytes(*bytes));
        let hash = bytes
            .get(16..)
            .and_then(<[u8]>::first_chunk)
            .map_or(0, |bytes| u32::from_ne_bytes(*bytes));
        if decisions > most_decisions.into() {
            seen.end = End::Over(Limit::Steps);
        }
        Ok((seen, RunPath { hash, decisions: decisions as u32 }))
    }

    /// A `disturbance` other than 0 stands for another day on another machine. runtime/replay.c says what it changes.
    pub fn run(
        &mut self,
        program: &Path,
        input: &StoredInput,
        disturbance: u8,
    ) -> Result<Observation> {
        let mut command = self.confinement.command(program, Addresses::Random)?;
        if disturbance != 0 {
            // Binding a symbol just before `main` would wipe the filling off the stack.
            command.env("LD_BIND_NOW", "1");
            command.envs(
                ["COVHOUND_DISTURB", "MALLOC_PERTURB_"].map(|name| (name, disturbance.to_string())),
            );
            command.current_dir(self.confinement.folder().join(format!("folder-{disturbance}")));
        }
        // Another program's answers cannot be varied from inside the subject, so some runs go without them.
        self.confinement.hide_programs(disturbance % 2 == 1);
        let seen = self.observe(command, input);
        self.confinement.hide_programs(false);
        seen
    }

    /// A calm run in which each result of `strcmp` and its kin that is not 0 has this size.
    pub fn run_with_order_size(
        &mut self,
        program: &Path,
        input: &StoredInput,
        size: u32,
    ) -> Result<Observation> {
        let mut command = self.confinement.command(program, Addresses::Random)?;
        command.env("COVHOUND_ORDER_SIZE", size.to_string());
        self.observe(command, input)
    }

    pub fn run_sanitized(&mut self, program: &Path, input: &StoredInput) -> Result<Observation> {
        let mut command = self.confinement.command(program, Addresses::Sanitized)?;
        // The registers of a Cortex-M's core lie in the shadow gap.
        let options = "detect_leaks=0:allocator_may_return_null=1:hard_rss_limit_mb=1500:protect_shadow_gap=0";
        command.env("ASAN_OPTIONS", options);
        self.observe(command, input)
    }

    /// Empties the confinement, and writes the input's files to `folder` in it and its values to `values`.
    fn lay_out(&self, input: &StoredInput, folder: &Path, values: &Path) -> std::io::Result<()> {
        self.confinement.empty()?;
        std::fs::create_dir_all(folder)?;
        let lines: String = input.values.iter().flat_map(|value| [value, "\n"]).collect();
        std::fs::write(values, lines)?;
        for (name, text) in &input.files {
            std::fs::write(folder.join(name), &text.0)?;
            // The user's umask must not show in the test.
            std::fs::set_permissions(folder.join(name), PermissionsExt::from_mode(0o644))?;
        }
        Ok(())
    }

    fn observe(&mut self, mut command: Command, input: &StoredInput) -> Result<Observation> {
        let [values, path, consulted] =
            ["values", "path", "consulted"].map(|name| self.side.path().join(name));
        self.lay_out(
            input,
            command.get_current_dir().unwrap_or(self.confinement.folder()),
            &values,
        )
        .context("cannot write a test's files to its scratch folder")?;
        command.args(input.args.iter().map(|argument| OsStr::from_bytes(&argument.0)));
        for (name, value) in &input.env {
            command.env(format!("COVHOUND_ENV_{name}"), OsStr::from_bytes(&value.0));
        }
        command
            .env("COVHOUND_VALUES", values)
            .env("COVHOUND_PATH", path)
            .env("COVHOUND_CONSULTED", &consulted)
            .env("GCOV_PREFIX", self.side.path())
            .env("GCOV_PREFIX_STRIP", "1000");
        let most_output = Limits::FULL.output as usize;
        let finished =
            process::run_subject(&mut command, &input.stdin.0, FRESH_TIME_LIMIT, most_output)?;
        let attempt = self.confinement.take_refusals().into_iter().next();
        let end = match finished.ending {
            _ if attempt.is_some() => End::Refused(Refusal::LeftConfinement),
            Ending::TimedOut => End::Over(Limit::Waiting),
            Ending::TooMuchOutput => End::Over(Limit::Output),
            Ending::Status(status) => match status.signal() {
                None => End::Exit(status.code().unwrap_or_default() as u8),
                Some(libc::SIGABRT) => End::Abort,
                Some(libc::SIGXFSZ) => End::Over(Limit::Output),
                Some(signal) => End::by_signal(signal as u8),
            },
        };
        Ok(Observation {
            end,
            stdout: finished.stdout,
            stderr: finished.stderr,
            attempt,
            consulted_chance: std::fs::remove_file(consulted).is_ok(),
        })
    }
}
