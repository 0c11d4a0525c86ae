//! Runs a stored test the way that the suite promises: in a new process, in an empty folder.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use anyhow::{Context, Result};
use tempfile::TempDir;

use super::program;
use super::starter::Starter;
use crate::frontend::Build;
use crate::model::calls::TestCase;
use crate::model::input::{MAX_TEXT, is_plain_file_name};
use crate::model::run::{End, Limit, Path as RunPath, Refusal};
use crate::model::suite::{Exit, Expectation, StoredInput};
use crate::sys::confine::{Addresses, Confinement, Launcher};
use crate::sys::process::{self, Ending};
use crate::sys::temporary;
use crate::sys::text::Text;

const PATH_FILE_NAME: &str = "path";
const PROGRAM_FILE_NAME: &str = "program";

/// What a test did in a fresh process.
pub struct Observation {
    pub end: End,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
    /// The files in its folder that it made or changed.
    pub files: BTreeMap<String, Text>,
    /// What the confinement refused first, in words that follow "tried to".
    pub attempt: Option<String>,
    pub chance: Chance,
}

/// Whether a disturbed run met something that differs between runs or machines.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Chance {
    NotSeen,
    /// It ran Python code whose results may vary with no sign of that, as the order of a set does.
    Possible,
    /// It asked for something such as the time or the user's id.
    Consulted,
}

impl Chance {
    /// Reads and removes the file that a runtime leaves. It is empty if chance was consulted.
    fn take(mark: &Path) -> Self {
        let Ok(content) = std::fs::read(mark) else { return Self::NotSeen };
        let _ = std::fs::remove_file(mark);
        if content.is_empty() { Self::Consulted } else { Self::Possible }
    }
}

impl Observation {
    /// What was refused, in words that follow the name of whoever tried it.
    pub fn describe_refusal(&self) -> Option<String> {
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

    /// The type of the exception that ended it, as C++ or Python names it on stderr.
    pub fn exception(&self) -> Option<String> {
        let stderr = String::from_utf8_lossy(&self.stderr);
        let name = match self.end {
            End::Abort => cpp_exception(&stderr),
            End::Exit(1) => python_exception(&stderr),
            _ => None,
        };
        name.map(String::from)
    }

    /// Whether it ended as expected, whatever it printed.
    pub fn ends_as(&self, expected: &Expectation) -> bool {
        if expected.any_status && matches!(self.end, End::Exit(_)) {
            return true;
        }
        self.exit() == Some(expected.exit)
            && (expected.raises.is_none() || self.exception() == expected.raises)
    }

    /// Whether it ended, printed and wrote as expected.
    pub fn meets(&self, expected: &Expectation) -> bool {
        let expected_stdout = expected.stdout.as_ref();
        self.ends_as(expected)
            && expected_stdout.is_none_or(|stdout| stdout.0 == self.stdout)
            && expected.files.iter().all(|(name, content)| self.files.get(name) == Some(content))
    }
}

/// Runs tests in fresh processes, one at a time.
pub struct Replayer {
    starter: Starter,
    /// The build with sanitizers is its own launcher, and starts on first use.
    sanitized: Option<Starter>,
    /// Present if each program is its own launcher. It needs one for each disturbance, since some of
    /// that is settled as it starts.
    own_launchers: Option<BTreeMap<(PathBuf, u8), Starter>>,
    side: SideFiles,
}

/// covhound's own files, such as the values and gcov's counts, in a folder where the subject does not
/// come across them.
struct SideFiles {
    folder: TempDir,
    /// The calls that the file of instructions holds. A test mostly runs several times in a row.
    encoded: Option<TestCase>,
}

fn runs_alike(one: &TestCase, other: &TestCase) -> bool {
    let manner = |case: &TestCase| (case.unit, case.is_recorded, case.is_unguarded);
    Arc::ptr_eq(&one.api, &other.api) && manner(one) == manner(other) && one == other
}

impl SideFiles {
    fn write_instructions(&mut self, case: &TestCase) -> std::io::Result<PathBuf> {
        let file = self.folder.path().join(PROGRAM_FILE_NAME);
        if !self.encoded.as_ref().is_some_and(|encoded| runs_alike(encoded, case)) {
            std::fs::write(&file, program::encode(case, program::Extras::None))?;
            self.encoded = Some(case.clone());
        }
        Ok(file)
    }
}

impl Replayer {
    /// It can run any program of the build's language, for as long as the build lives.
    pub fn new(build: &dyn Build) -> Result<Self> {
        let side_folder = temporary::scratch_folder()?;
        let launcher = build.launcher().map(|path| Launcher::new(&path, Addresses::Random, &[]));
        let starter = Starter::new(launcher, side_folder.path())?;
        Ok(Self {
            starter,
            sanitized: None,
            own_launchers: build.programs_are_launchers().then(BTreeMap::new),
            side: SideFiles { folder: side_folder, encoded: None },
        })
    }

    pub fn one_for_each_core(build: &dyn Build) -> Result<Vec<Self>> {
        (0..process::cores()).map(|_| Self::new(build)).collect()
    }

    /// Where a coverage build adds up its counts.
    pub fn counts_folder(&self) -> &Path {
        self.side.folder.path()
    }

    /// Runs a program that records its path. It ends as a hang after `max_decisions`.
    pub fn run_for_path(
        &mut self,
        program: &Path,
        input: &StoredInput,
        max_decisions: u32,
    ) -> Result<(Observation, RunPath)> {
        self.run_mutant(program, input, "", max_decisions)
    }

    /// Like [`Self::run_for_path`], for a program that is told which mutant to put in place.
    pub fn run_mutant(
        &mut self,
        program: &Path,
        input: &StoredInput,
        mutant: &str,
        max_decisions: u32,
    ) -> Result<(Observation, RunPath)> {
        let file = self.side.folder.path().join(PATH_FILE_NAME);
        std::fs::write(&file, empty_path_file(max_decisions))?;
        let (starter, side) = self.starter_for(program, 0)?;
        let mut command = starter.command(program)?;
        command.envs((!mutant.is_empty()).then_some(("COVHOUND_MUTANT", mutant)));
        let mut seen = observe(starter, side, command, input)?;
        let (decisions, hash) = parse_path_file(&std::fs::read(&file)?);
        if decisions > max_decisions.into() {
            seen.end = End::Over(Limit::Steps);
        }
        Ok((seen, RunPath { hash, decisions: decisions as u32 }))
    }

    /// Runs a test. Each `disturbance` other than 0 stands for another day on another machine.
    /// runtime/replay.c says what it changes.
    pub fn run(
        &mut self,
        program: &Path,
        input: &StoredInput,
        disturbance: u8,
    ) -> Result<Observation> {
        let (starter, side) = self.starter_for(program, disturbance)?;
        let mut command = starter.command(program)?;
        if disturbance != 0 {
            // The runtime fills the stack with junk. Binding a symbol lazily, just before `main`,
            // would overwrite that junk.
            command.env("LD_BIND_NOW", "1");
            command.env("COVHOUND_DISTURB", disturbance.to_string());
            command.env("MALLOC_PERTURB_", disturbance.to_string());
            command.current_dir(starter.confinement.folder().join(format!("folder-{disturbance}")));
        }
        // The runtime cannot vary what a program such as `date` prints, so every other disturbed
        // run finds such programs missing.
        starter.confinement.hide_programs(disturbance % 2 == 1);
        let seen = observe(starter, side, command, input);
        starter.confinement.hide_programs(false);
        seen
    }

    fn starter_for(
        &mut self,
        program: &Path,
        disturbance: u8,
    ) -> Result<(&mut Starter, &mut SideFiles)> {
        let starter =
            match self.own_launchers.as_mut().map(|all| all.entry((program.into(), disturbance))) {
                None => &mut self.starter,
                Some(Entry::Occupied(known)) => known.into_mut(),
                Some(Entry::Vacant(room)) => {
                    let variables = [("COVHOUND_DISTURB", &disturbance.to_string()[..])];
                    let launcher = Launcher::new(program, Addresses::Random, &variables);
                    room.insert(Starter::new(Some(launcher), self.side.folder.path())?)
                }
            };
        Ok((starter, &mut self.side))
    }

    /// An undisturbed run in which `strcmp` and its like return 0, `size` or `-size`. C promises
    /// only the sign, so a test must not depend on more.
    pub fn run_with_order_size(
        &mut self,
        program: &Path,
        input: &StoredInput,
        size: u32,
    ) -> Result<Observation> {
        let mut command = self.starter.command(program)?;
        command.env("COVHOUND_ORDER_SIZE", size.to_string());
        observe(&mut self.starter, &mut self.side, command, input)
    }

    /// Every call must name the same program.
    pub fn run_sanitized(&mut self, program: &Path, input: &StoredInput) -> Result<Observation> {
        // The shadow gap is left unprotected, because the registers of a Cortex-M's core lie in it.
        const OPTIONS: &str =
            "detect_leaks=0:allocator_may_return_null=1:protect_shadow_gap=0:symbolize=0";
        let starter = match &mut self.sanitized {
            Some(starter) => starter,
            none => {
                // Symbols that are bound before the fork need not be bound again in each copy.
                let variables = &[("ASAN_OPTIONS", OPTIONS), ("LD_BIND_NOW", "1")];
                let launcher = Launcher::new(program, Addresses::Sanitized, variables);
                none.insert(Starter::new(Some(launcher), self.side.folder.path())?)
            }
        };
        let command = starter.command(program)?;
        observe(starter, &mut self.side, command, input)
    }
}

/// Empties the confinement. Then writes the input's files to `folder`, which lies in it, and
/// the input's values to the file `values`.
fn write_files(
    confinement: &Confinement,
    input: &StoredInput,
    folder: &Path,
    values: &Path,
) -> std::io::Result<()> {
    confinement.empty()?;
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

fn observe(
    starter: &mut Starter,
    side: &mut SideFiles,
    mut command: Command,
    input: &StoredInput,
) -> Result<Observation> {
    let side_folder = side.folder.path().to_owned();
    let values_file = side_folder.join("values");
    let consulted_file = side_folder.join("consulted");
    let folder = command.get_current_dir().unwrap_or(starter.confinement.folder()).to_owned();
    write_files(&starter.confinement, input, &folder, &values_file)
        .context("cannot write a test's files to its scratch folder")?;
    if let Some(case) = &input.bound {
        command.env("COVHOUND_PROGRAM", side.write_instructions(case)?);
    }
    if let Some(stored) = &input.python {
        std::fs::write(side_folder.join(PROGRAM_FILE_NAME), stored.request())?;
        command.env("COVHOUND_PROGRAM", side_folder.join(PROGRAM_FILE_NAME));
    }
    command.args(input.args.iter().map(|argument| OsStr::from_bytes(&argument.0)));
    for (name, value) in &input.env {
        command.env(format!("COVHOUND_ENV_{name}"), OsStr::from_bytes(&value.0));
    }
    command
        .env("COVHOUND_VALUES", values_file)
        .env("COVHOUND_PATH", side_folder.join(PATH_FILE_NAME))
        .env("COVHOUND_CONSULTED", &consulted_file)
        .env("GCOV_PREFIX", side_folder)
        // With more levels stripped than any path has, the counts land in the folder itself.
        .env("GCOV_PREFIX_STRIP", "1000");
    let finished = starter.run(&mut command, &input.stdin.0)?;
    let attempt = starter.confinement.take_refusals().into_iter().next();
    let end = match attempt {
        Some(_) => End::Refused(Refusal::LeftConfinement),
        None => end_of(finished.ending),
    };
    Ok(Observation {
        end,
        stdout: finished.stdout,
        stderr: finished.stderr,
        files: written_files(&folder, input),
        attempt,
        chance: Chance::take(&consulted_file),
    })
}

/// The subject may have removed the folder, or left something in it that cannot be read. No test
/// could check that either.
fn written_files(folder: &Path, input: &StoredInput) -> BTreeMap<String, Text> {
    let mut files = BTreeMap::new();
    for entry in std::fs::read_dir(folder).into_iter().flatten().flatten() {
        if let Ok(name) = entry.file_name().into_string()
            && is_plain_file_name(&name)
            && entry.metadata().is_ok_and(|file| file.is_file() && file.len() <= MAX_TEXT as u64)
            && let Ok(content) = std::fs::read(entry.path()).map(Text)
            && input.files.get(&name) != Some(&content)
        {
            files.insert(name, content);
        }
    }
    files
}

fn end_of(ending: Ending) -> End {
    match ending {
        Ending::TimedOut => End::Over(Limit::Waiting),
        Ending::TooMuchOutput => End::Over(Limit::Output),
        Ending::Status(status) => match status.signal() {
            None => End::Exit(status.code().unwrap_or_default() as u8),
            Some(libc::SIGABRT) => End::Abort,
            Some(libc::SIGXFSZ) => End::Over(Limit::Output),
            Some(signal) => End::by_signal(signal as u8),
        },
    }
}

/// The `struct path` of runtime/path.h, before a run. Its three 64-bit words are the number of
/// decisions, the limit on them, and the padded hash.
fn empty_path_file(max_decisions: u32) -> Vec<u8> {
    [0, u64::from(max_decisions), 0].map(u64::to_ne_bytes).concat()
}

/// The number of decisions and the hash in a `struct path`. The subject may have cut it short.
fn parse_path_file(bytes: &[u8]) -> (u64, u32) {
    const HASH_AT: usize = 16;
    let decisions = bytes.first_chunk().copied().unwrap_or_default();
    let hash = bytes.get(HASH_AT..).and_then(<[u8]>::first_chunk).copied().unwrap_or_default();
    (u64::from_ne_bytes(decisions), u32::from_ne_bytes(hash))
}

fn cpp_exception(stderr: &str) -> Option<&str> {
    let (_, rest) = stderr.split_once("terminate called after throwing an instance of '")?;
    rest.split('\'').next()
}

/// A traceback's frames are indented, and a line such as `module.Error: text` follows them.
fn python_exception(stderr: &str) -> Option<&str> {
    let (_, traceback) = stderr.rsplit_once("Traceback (most recent call last):\n")?;
    let line = traceback.lines().find(|line| !line.starts_with(' '))?;
    let qualified_name = line.split(':').next()?;
    qualified_name.rsplit('.').next()
}
