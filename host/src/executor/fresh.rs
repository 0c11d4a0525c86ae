//! Runs a stored test the way that the suite promises: in a new process, in an empty folder.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;

use anyhow::{Context, Result};
use tempfile::TempDir;

use crate::confine::{Addresses, Cell};
use crate::outcome::{End, FRESH_TIME_LIMIT, Limit, Limits, Path as RunPath};
use crate::process::{self, Ending};
use crate::suite::{Exit, Expectation, StoredInput};

pub struct Observation {
    pub end: End,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
}

impl Observation {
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
        crate::transcript::without(&self.stdout, &expected.unchecked)
    }
}

pub struct Replayer {
    cell: Cell,
    /// Holds the values and gcov's counts, out of the subject's folder.
    side: TempDir,
}

impl Replayer {
    pub fn new() -> Result<Self> {
        let side = crate::confine::scratch_folder()?;
        Ok(Self { cell: Cell::new(&[side.path()])?, side })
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

    /// A `disturbance` other than 0 shifts the clock and fills unused memory with that byte.
    pub fn run(
        &mut self,
        program: &Path,
        input: &StoredInput,
        disturbance: u8,
    ) -> Result<Observation> {
        self.run_at(Addresses::Random, program, input, disturbance)
    }

    pub fn run_sanitized(&mut self, program: &Path, input: &StoredInput) -> Result<Observation> {
        self.run_at(Addresses::Sanitized, program, input, 0)
    }

    fn run_at(
        &mut self,
        addresses: Addresses,
        program: &Path,
        input: &StoredInput,
        disturbance: u8,
    ) -> Result<Observation> {
        let values = self.side.path().join("values");
        let write_files = || {
            self.cell.empty()?;
            std::fs::write(
                &values,
                input.values.iter().flat_map(|value| [value, "\n"]).collect::<String>(),
            )?;
            input
                .files
                .iter()
                .try_for_each(|(name, text)| std::fs::write(self.cell.folder().join(name), &text.0))
        };
        write_files().context("cannot write a test's files to its scratch folder")?;

        let mut command = self.cell.command(program, addresses)?;
        if addresses == Addresses::Sanitized {
            command.env(
                "ASAN_OPTIONS",
                "detect_leaks=0:allocator_may_return_null=1:hard_rss_limit_mb=1500",
            );
        }
        command.args(input.args.iter().map(|argument| OsStr::from_bytes(&argument.0)));
        command
            .env("COVHOUND_VALUES", values)
            .env("COVHOUND_PATH", self.side.path().join("path"))
            .env("GCOV_PREFIX", self.side.path())
            .env("GCOV_PREFIX_STRIP", "1000");
        if disturbance != 0 {
            // Binding a symbol just before `main` would wipe the filling off the stack.
            command.env("LD_BIND_NOW", "1");
            command.envs(
                ["COVHOUND_DISTURB", "MALLOC_PERTURB_"].map(|name| (name, disturbance.to_string())),
            );
        }
        let finished = process::run(
            &mut command,
            &input.stdin.0,
            FRESH_TIME_LIMIT,
            Limits::FULL.output as usize,
        )?;
        let end = match finished.ending {
            Ending::TimedOut => End::Over(Limit::Waiting),
            Ending::TooMuchOutput => End::Over(Limit::Output),
            Ending::Status(status) => match status.signal() {
                None => End::Exit(status.code().unwrap_or_default() as u8),
                Some(libc::SIGABRT) => End::Abort,
                Some(libc::SIGXFSZ) => End::Over(Limit::Output),
                Some(signal) => End::Crash { signal: signal as u8 },
            },
        };
        Ok(Observation { end, stdout: finished.stdout, stderr: finished.stderr })
    }
}
