//! Writes the programs of a Python subject into a temporary folder, and has its file analysed.

use std::collections::BTreeSet;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, bail};
use serde_json::json;
use tempfile::TempDir;

use super::facts::Facts;
use super::runtime;
use crate::frontend::flow::Flow;
use crate::frontend::source;
use crate::frontend::subject::project_paths;
use crate::model::coverage::Place;
use crate::model::run::FRESH_TIME_LIMIT;
use crate::model::suite::BuildSpec;
use crate::sys::confine::{Addresses, Confinement, OnRefusal};
use crate::sys::error::bad_input;
use crate::sys::interpreter::Interpreter;
use crate::sys::process::{self, Ending, Finished};
use crate::sys::temporary::{self, NoRoom};
use crate::sys::text::visible_lines;

/// The name of each program, and its arguments to launch.py: the module of the runtime to start,
/// and how the subject is instrumented.
const PROGRAMS: [(&str, &str); 5] = [
    ("plain", "replay plain"),
    ("probed", "replay probed"),
    ("judged", "replay judged"),
    ("search", "worker probed"),
    ("trace", "worker traced"),
];
/// The exit status with which the analysis says that the file is at fault.
const BAD_INPUT: i32 = 2;
const TIME_LIMIT: Duration = Duration::from_secs(60);
const TRACEBACK_LINES_SHOWN: usize = 8;

pub struct PythonBuild {
    pub interpreter: Interpreter,
    /// The file's name as the user gave it.
    pub name: String,
    pub text: Vec<u8>,
    pub facts: Facts,
    pub project_paths: BTreeSet<String>,
    pub notes: Vec<String>,
    /// The absolute path of `_folder`.
    pub root: PathBuf,
    _folder: TempDir,
}

impl PythonBuild {
    pub fn make(interpreter: &Interpreter, spec: &BuildSpec, base: &Path) -> Result<Self> {
        let [name] = &spec.sources[..] else {
            return Err(bad_input!(
                "Python is tested one file at a time. Name only the file to test; it finds what it \
                 imports"
            ));
        };
        let settings = spec.library.clone().unwrap_or_default();
        if spec.bound.is_some() || settings.selection.shard.is_some() || settings.public_only {
            return Err(bad_input!("--bound, --shard and --public-only are for C. Leave them out"));
        }
        let (path, text) = source::read(name, &base.join(name))?;
        if !name.ends_with(".py") {
            return Err(bad_input!(
                "{name} is Python, which imports a file only if its name ends in `.py`, in lower \
                 case. Rename it"
            ));
        }

        let folder = temporary::build_folder()?;
        let root = std::path::absolute(folder.path())?;
        write_programs(interpreter, &root)?;
        let request = json!({
            "path": path,
            "interface": spec.python,
            // Only `gen` has settings, and it has an interface too if it keeps a suite.
            "extends_interface": spec.library.is_some(),
            "named": settings.selection.named,
            "excluded": settings.selection.excluded,
            "ranges": settings.ranges,
        });
        std::fs::write(root.join("request.json"), request.to_string())?;
        let facts = analyse(interpreter, &root, name)?;
        Ok(Self {
            interpreter: interpreter.clone(),
            name: name.clone(),
            text,
            project_paths: project_paths(&base.canonicalize()?, [path.as_path()]),
            notes: notes(spec, name, &facts),
            facts,
            root,
            _folder: folder,
        })
    }

    /// One of the [`PROGRAMS`].
    pub fn program(&self, name: &str) -> PathBuf {
        self.root.join(name)
    }

    pub fn place(&self, line: u32) -> Place {
        Place { file: self.name.clone(), line }
    }

    pub fn flow(&self) -> Flow {
        Flow::of_probes(self.facts.probes(|line| self.place(line)))
    }

    /// Fails if the file cannot be imported. Otherwise every input would fail in the same way, and
    /// the user would not learn why.
    pub fn check_import(&self) -> Result<()> {
        let confinement = Confinement::new(&[], OnRefusal::Signal)?;
        let mut command = confinement.command(&self.program("plain"), Addresses::Random)?;
        command.arg("import").env("COVHOUND_VALUES", "/dev/null");
        command.env("GCOV_PREFIX", confinement.folder());
        let finished = process::run(&mut command, &[], FRESH_TIME_LIMIT, 1 << 20)?;

        let name = &self.name;
        let traceback = last_lines(&finished.stderr);
        let cause = traceback.lines().last().unwrap_or("it does not come to an end");
        // Importing a script runs it, so only a missing module is sure to be a fault there.
        let is_module = !self.facts.is_script();
        if is_module && let Some(attempt) = confinement.take_refusals().first() {
            Err(bad_input!(
                "{name} tries to {attempt} when it is imported, and so would each of its tests. \
                 Put that work under `if __name__ == \"__main__\":`"
            ))
        } else if cause.starts_with("ModuleNotFoundError") || cause.starts_with("ImportError") {
            Err(bad_input!(
                "{name} cannot be imported: {cause}. Name the interpreter that has its packages \
                 with --python"
            ))
        } else if is_module && !finished.succeeded() {
            Err(bad_input!(
                "{name} cannot be imported: {cause}. Put its work under \
                 `if __name__ == \"__main__\":`"
            ))
        } else {
            Ok(())
        }
    }
}

fn write_programs(interpreter: &Interpreter, root: &Path) -> Result<()> {
    runtime::unpack(root)?;
    for (name, arguments) in PROGRAMS {
        let path = root.join(name);
        std::fs::write(&path, interpreter.launcher(&root.join("launch.py"), arguments)?)?;
        std::fs::set_permissions(&path, PermissionsExt::from_mode(0o755))?;
    }
    Ok(())
}

fn analyse(interpreter: &Interpreter, root: &Path, name: &str) -> Result<Facts> {
    let finished = run_module(interpreter, root, "analyse", root)?;
    if matches!(finished.ending, Ending::Status(status) if status.code() == Some(BAD_INPUT)) {
        return Err(bad_input!("{name}: {}", last_lines(&finished.stderr)));
    }
    if !finished.succeeded() {
        bail!("cannot analyse {name}:\n{}", last_lines(&finished.stderr));
    }
    Ok(serde_json::from_slice(&std::fs::read(root.join("facts.json"))?)?)
}

fn notes(spec: &BuildSpec, name: &str, facts: &Facts) -> Vec<String> {
    let mut notes = Vec::new();
    for key in &facts.unused_ranges {
        notes.push(format!("the configuration names {key}, which fits nothing in this file"));
    }
    if !spec.flags.is_empty() {
        notes.push("Python has no use for the compiler's flags".into());
    }
    let is_new_suite = spec.python.is_none();
    if is_new_suite && facts.is_script() && facts.function_count > 1 {
        notes.push(format!(
            "{name} is tested as a script. With --function '*' its functions are called instead"
        ));
    }
    notes
}

/// Runs a module of the runtime that lies in `root`. It may write only to `writable`.
pub fn run_module(
    interpreter: &Interpreter,
    root: &Path,
    module: &str,
    writable: &Path,
) -> Result<Finished> {
    let confinement = Confinement::new(&[writable], OnRefusal::Fail)?;
    let mut command = interpreter.confined(&confinement, Addresses::Random)?;
    command.arg(root.join("launch.py")).arg(module).arg(writable);
    let finished = process::run(&mut command, &[], TIME_LIMIT, usize::MAX)?;
    if !finished.succeeded() && NoRoom::matches_stderr(&finished.stderr) {
        return Err(NoRoom.into());
    }
    Ok(finished)
}

/// The end of a traceback, which is where Python names the cause.
pub fn last_lines(stderr: &[u8]) -> String {
    let text = visible_lines(stderr);
    let lines: Vec<_> = text.lines().collect();
    lines[lines.len().saturating_sub(TRACEBACK_LINES_SHOWN)..].join("\n")
}
