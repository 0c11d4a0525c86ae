//! Keeps what gcc has made between runs, so that unchanged sources are not compiled again.
//!
//! An entry is found by the compiler, its command and the files that the command names. It also lists
//! every file that gcc read, and is used only if all of those are as they were. A new header could
//! hide one of them, so the preprocessor is asked once whether it still finds the same files.
//!
//! A cache that is missing, damaged or not writable costs only time.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};
use std::sync::{Mutex, PoisonError};
use std::time::SystemTime;

use anyhow::Result;
use memchr::memmem;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use tempfile::NamedTempFile;

use super::compiler::Compiler;
use super::documents::prerequisites;
use crate::sys::cache::Cache;
use crate::sys::process::{Ending, Finished};
use crate::sys::temporary::{BUILD_PREFIX, RANDOM_LETTERS};
use crate::sys::tool::run_tool;

type Hash = [u8; 32];

/// Whose code a command compiles.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    Subject,
    /// covhound's runtime includes only its own headers and libc's, which nothing can hide.
    Runtime,
}

/// What one run of gcc read and made. Every path and text has its folders masked.
#[derive(Serialize, Deserialize)]
struct Entry {
    inputs: Vec<(Vec<u8>, Hash)>,
    wait_status: i32,
    stderr: Vec<u8>,
    outputs: Vec<Vec<u8>>,
}

/// Runs a command that compiles one file and writes `outputs`, or else writes those from the cache.
/// The command must print nothing to stdout.
pub fn run(
    compiler: &Compiler,
    origin: Origin,
    command: &mut Command,
    outputs: &[PathBuf],
) -> Result<Finished> {
    let name = if origin == Origin::Runtime { "runtime" } else { "builds" };
    let Some(cache) = Cache::of_user(name) else { return run_tool(command) };
    let job = Job { compiler, outputs, masks: Masks::of(command) };
    let key = hex::encode(job.key(command, origin));
    if let Some(entry) = cache.load(&key).and_then(|bytes| postcard::from_bytes(&bytes).ok())
        && job.has_same_inputs(&entry)
        && (origin == Origin::Runtime || job.finds_same_files(command, &entry)?)
    {
        return job.restore(entry);
    }

    let started = SystemTime::now();
    let (finished, inputs) = job.run_and_list_inputs(command, "-MD")?;
    if let Some(entry) = inputs.and_then(|inputs| job.entry(&finished, inputs, started)) {
        cache.store(&key, &postcard::to_extend(&entry, Vec::new())?);
    }
    Ok(finished)
}

/// The names of the temporary folders in a command, each with a stand-in of the same length.
///
/// Those names are random, and gcc writes them into debug information and gcov's files. With equal
/// lengths, one can take the place of another there without moving any other byte.
struct Masks(Vec<(Vec<u8>, Vec<u8>)>);

impl Masks {
    fn of(command: &Command) -> Self {
        let mut masks: Vec<(Vec<u8>, Vec<u8>)> = Vec::new();
        for word in command.get_args().map(OsStr::as_bytes) {
            for start in memmem::find_iter(word, BUILD_PREFIX) {
                if let Some(name) = word.get(start..start + BUILD_PREFIX.len() + RANDOM_LETTERS)
                    && masks.iter().all(|(known, _)| known != name)
                {
                    let stand_in = format!("{BUILD_PREFIX}{:#>RANDOM_LETTERS$}", masks.len());
                    masks.push((name.to_vec(), stand_in.into_bytes()));
                }
            }
        }
        Self(masks)
    }

    fn mask(&self, bytes: impl Into<Vec<u8>>) -> Vec<u8> {
        self.0.iter().fold(bytes.into(), |bytes, (name, stand_in)| overwrite(bytes, name, stand_in))
    }

    fn unmask(&self, bytes: impl Into<Vec<u8>>) -> Vec<u8> {
        self.0.iter().fold(bytes.into(), |bytes, (name, stand_in)| overwrite(bytes, stand_in, name))
    }
}

fn overwrite(mut bytes: Vec<u8>, old: &[u8], new: &[u8]) -> Vec<u8> {
    let starts: Vec<_> = memmem::find_iter(&bytes, old).collect();
    for start in starts {
        bytes[start..start + old.len()].copy_from_slice(new);
    }
    bytes
}

struct Job<'a> {
    compiler: &'a Compiler,
    outputs: &'a [PathBuf],
    masks: Masks,
}

impl Job<'_> {
    fn path(&self, name: &[u8]) -> PathBuf {
        self.compiler.base.join(OsStr::from_bytes(name))
    }

    /// The text of a file that gcc reads. A device or a pipe has none that could be compared.
    fn text(&self, path: &Path) -> Option<Vec<u8>> {
        if path == Path::new("/dev/null") {
            return Some(Vec::new());
        }
        path.is_file().then(|| std::fs::read(path).ok()).flatten().map(|text| self.masks.mask(text))
    }

    fn key(&self, command: &Command, origin: Origin) -> Hash {
        let mut hasher = Sha256::new();
        let mut add = |bytes: &[u8]| {
            hasher.update(bytes.len().to_le_bytes());
            hasher.update(bytes);
        };
        add(self.compiler.toolchain.identity());
        // A subject's debug information names the working folder.
        if origin == Origin::Subject {
            add(self.compiler.base.as_os_str().as_bytes());
        }
        for (name, value) in command.get_envs().filter(|(name, _)| *name != "TMPDIR") {
            add(name.as_bytes());
            add(value.unwrap_or_default().as_bytes());
        }
        for word in command.get_args().map(OsStr::as_bytes) {
            add(&self.masks.mask(word));
            // Besides a source, a word may name a file as `@flags` and `-specs=board.specs` do.
            let names = [word, word.rsplit(|byte| b"@=".contains(byte)).next().unwrap_or(word)];
            let paths = names.into_iter().map(|name| self.path(name));
            let mut texts = paths.filter(|path| !self.outputs.contains(path));
            add(&texts.find_map(|path| self.text(&path)).unwrap_or_default());
        }
        hasher.finalize().into()
    }

    fn has_same_inputs(&self, entry: &Entry) -> bool {
        entry.inputs.iter().all(|(name, hash)| {
            let text = self.text(&self.path(&self.masks.unmask(&name[..])));
            text.is_some_and(|text| Sha256::digest(text)[..] == hash[..])
        })
    }

    /// Whether the preprocessor would still read the entry's files. The builds of one source mostly
    /// read the same ones, and then only the first is checked.
    fn finds_same_files(&self, command: &Command, entry: &Entry) -> Result<bool> {
        static CHECKED: Mutex<BTreeSet<Vec<Vec<u8>>>> = Mutex::new(BTreeSet::new());
        let checked = || CHECKED.lock().unwrap_or_else(PoisonError::into_inner);
        let names: Vec<_> = entry.inputs.iter().map(|(name, _)| name.clone()).collect();
        let words = command.get_args().map(OsStr::as_bytes);
        let searches = words.filter(|word| word.starts_with(b"-I") || word.starts_with(b"-i"));
        let question: Vec<_> = searches.map(<[u8]>::to_vec).chain(names.clone()).collect();
        if checked().contains(&question) {
            return Ok(true);
        }
        let is_same = self.run_and_list_inputs(&mut copy_of(command), "-M")?.1 == Some(names);
        if is_same {
            checked().insert(question);
        }
        Ok(is_same)
    }

    /// `flag` makes gcc list the files that it reads. There is no list after a fatal error.
    fn run_and_list_inputs(
        &self,
        command: &mut Command,
        flag: &str,
    ) -> Result<(Finished, Option<Vec<Vec<u8>>>)> {
        // Preprocessed code is all in the file that the command names.
        if command.get_args().any(|word| word == "cpp-output") {
            return Ok((run_tool(command)?, Some(Vec::new())));
        }
        let list = NamedTempFile::new_in(self.compiler.folder.root())?;
        let finished = run_tool(command.args([flag, "-MT", "all", "-MF"]).arg(list.path()))?;
        let rule = std::fs::read_to_string(list.path()).ok().filter(|rule| !rule.is_empty());
        let names =
            |rule: String| prerequisites(&rule).into_iter().map(|name| self.masks.mask(name));
        Ok((finished, rule.map(|rule| names(rule).collect())))
    }

    /// Returns `None` for a result that the same command and files might not give again.
    fn entry(
        &self,
        finished: &Finished,
        names: Vec<Vec<u8>>,
        started: SystemTime,
    ) -> Option<Entry> {
        let Ending::Status(status) = finished.ending else { return None };
        // A check of syntax fails only because of the code, whereas an assembler may be missing.
        let has_found_errors = self.outputs.is_empty() && status.code() == Some(1);
        if !status.success() && !has_found_errors {
            return None;
        }
        let mut inputs = Vec::new();
        for name in names {
            let path = self.path(&self.masks.unmask(&name[..]));
            let text = self.text(&path)?;
            let was_edited_meanwhile =
                !text.is_empty() && path.metadata().ok()?.modified().ok()? > started;
            // gcc does not list what the assembler includes.
            if was_edited_meanwhile || memmem::find(&text, b".incbin").is_some() {
                return None;
            }
            inputs.push((name, Sha256::digest(text).into()));
        }
        let outputs =
            self.outputs.iter().map(|path| Some(self.masks.mask(std::fs::read(path).ok()?)));
        Some(Entry {
            inputs,
            wait_status: status.into_raw(),
            stderr: self.masks.mask(&finished.stderr[..]),
            outputs: outputs.collect::<Option<_>>()?,
        })
    }

    fn restore(&self, entry: Entry) -> Result<Finished> {
        for (path, bytes) in self.outputs.iter().zip(entry.outputs) {
            std::fs::write(path, self.masks.unmask(bytes))?;
        }
        Ok(Finished {
            ending: Ending::Status(ExitStatus::from_raw(entry.wait_status)),
            stdout: Vec::new(),
            stderr: self.masks.unmask(entry.stderr),
        })
    }
}

fn copy_of(command: &Command) -> Command {
    let mut copy = Command::new(command.get_program());
    copy.args(command.get_args());
    copy.envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))));
    if let Some(folder) = command.get_current_dir() {
        copy.current_dir(folder);
    }
    copy
}

#[test]
fn what_one_build_has_masked_gets_the_folders_of_another() {
    let masks = |first: &str, second: &str| {
        let mut command = Command::new("gcc");
        command.arg(format!("-I/t/{BUILD_PREFIX}{first}/include"));
        command.arg(format!("/t/{BUILD_PREFIX}{first}/{BUILD_PREFIX}{second}/a.c"));
        Masks::of(&command)
    };
    let text = |first, second| format!("\0{BUILD_PREFIX}{second}\0{BUILD_PREFIX}{first}/a.c");
    let masked = masks("aaaaaa", "bbbbbb").mask(text("aaaaaa", "bbbbbb"));
    assert_eq!(masks("bbbbbb", "cccccc").unmask(masked), text("bbbbbb", "cccccc").as_bytes());
}
