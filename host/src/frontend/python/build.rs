//! Writes the programs of a Python subject into a temporary folder, and has its files analysed.

use std::collections::{BTreeMap, BTreeSet};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, bail};
use serde_json::json;
use tempfile::TempDir;

use super::facts::{Facts, File};
use super::runtime;
use crate::frontend::flow::Flow;
use crate::frontend::source;
use crate::frontend::subject::project_paths;
use crate::model::language::Language;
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
const PROGRAMS: [(&str, &str); 6] = [
    ("plain", "replay plain"),
    ("probed", "replay probed"),
    ("judged", "replay judged"),
    ("mutated", "replay mutated"),
    ("search", "worker probed"),
    ("trace", "worker traced"),
];
/// The exit status with which the analysis says that the file is at fault.
const BAD_INPUT: i32 = 2;
const TIME_LIMIT: Duration = Duration::from_secs(600);
const TRACEBACK_LINES_SHOWN: usize = 8;

pub struct PythonBuild {
    pub interpreter: Interpreter,
    pub facts: Facts,
    pub project_paths: BTreeSet<String>,
    pub notes: Vec<String>,
    /// The absolute path of `_folder`.
    pub root: PathBuf,
    _folder: TempDir,
}

impl PythonBuild {
    /// Only an instrumented build can be searched or measured.
    pub fn make(
        interpreter: &Interpreter,
        spec: &BuildSpec,
        base: &Path,
        is_instrumented: bool,
    ) -> Result<Self> {
        let settings = spec.library.clone().unwrap_or_default();
        if spec.bound.is_some() || settings.selection.shard.is_some() || settings.public_only {
            return Err(bad_input!("--bound, --shard and --public-only are for C. Leave them out"));
        }
        let mut sources = BTreeMap::new();
        let mut files = Vec::new();
        for name in &spec.sources {
            require_python_name(name)?;
            let (path, text) = source::read(name, &base.join(name))?;
            if sources.insert(path.clone(), (name.clone(), text)).is_none() {
                files.push((name, path));
            }
        }

        let folder = temporary::build_folder()?;
        let root = std::path::absolute(folder.path())?;
        write_programs(interpreter, &root)?;
        // Only `gen` has settings. Any other command goes by what the suite has stored.
        let stored = spec.python.as_ref().filter(|_| spec.library.is_none());
        let request = json!({
            "files": files,
            "is_new": stored.is_none(),
            "is_script": stored.map(|stored| stored.is_script),
            "module": stored.map(|stored| &stored.module),
            "counted": stored.and_then(|stored| stored.counted.as_ref()),
            "named": settings.selection.named,
            "excluded": settings.selection.excluded,
            "ranges": settings.ranges,
            "instruments": is_instrumented,
        });
        std::fs::write(root.join("request.json"), request.to_string())?;
        let mut facts = analyse(interpreter, &root)?;
        let project_paths =
            project_paths(&base.canonicalize()?, sources.keys().map(PathBuf::as_path));
        for file in &mut facts.files {
            (file.name, file.text) = sources.remove(&file.path).unwrap_or_default();
        }
        let mut notes = notes(spec, &facts);
        for (path, (name, _)) in sources {
            let why = facts.left_out.get(&path).map_or("", String::as_str);
            notes.push(format!("{name} is left out, since it cannot be imported: {why}"));
        }
        Ok(Self {
            interpreter: interpreter.clone(),
            facts,
            project_paths,
            notes,
            root,
            _folder: folder,
        })
    }

    /// One of the [`PROGRAMS`].
    pub fn program(&self, name: &str) -> PathBuf {
        self.root.join(name)
    }

    pub fn flow(&self) -> Flow {
        Flow::of_probes(self.facts.probes())
    }

    /// The first file under test that cannot be imported, and why.
    pub fn failed_import(&self) -> Option<(&str, &str)> {
        let failure = |file: &'_ File| Some(self.facts.left_out.get(&file.path)?.as_str());
        self.facts.files.iter().find_map(|file| Some((file.name.as_str(), failure(file)?)))
    }

    /// Fails if the file cannot be imported. Otherwise every input would fail in the same way, and
    /// the user would not learn why.
    pub fn check_import(&self) -> Result<()> {
        match (&self.facts.files[..], self.failed_import()) {
            (_, None) if !self.facts.is_script => Ok(()),
            ([only], _) => self.explain_import(&only.name),
            (_, failure) => {
                let (name, why) = failure.unwrap_or_default();
                Err(bad_input!(
                    "{name} cannot be imported: {why}. Mend it, or name the interpreter that has its \
                     packages with --python"
                ))
            }
        }
    }

    /// Imports a lone file in the confinement, which can tell more of why that fails.
    fn explain_import(&self, name: &str) -> Result<()> {
        let confinement = Confinement::new(&[], OnRefusal::Signal)?;
        let mut command = confinement.command(&self.program("plain"), Addresses::Random)?;
        command.arg("import");
        let finished = process::run(&mut command, &[], FRESH_TIME_LIMIT, 1 << 20)?;

        let traceback = last_lines(&finished.stderr);
        let known_cause = self.failed_import().map_or("it does not come to an end", |(_, why)| why);
        let cause = traceback.lines().last().unwrap_or(known_cause);
        // Importing a script runs it, so only a missing module is sure to be a fault there.
        let is_module = !self.facts.is_script;
        // Earlier refusals may be those of the early imports, which do not end the process.
        if is_module
            && finished.was_killed_by(libc::SIGSYS)
            && let Some(attempt) = confinement.take_refusals().last()
        {
            Err(bad_input!(
                "{name} tries to {attempt} when it is imported, and so would each of its tests. \
                 Put that work under `if __name__ == \"__main__\":`"
            ))
        } else if cause.starts_with("ModuleNotFoundError") || cause.starts_with("ImportError") {
            Err(bad_input!(
                "{name} cannot be imported: {cause}. Name the interpreter that has its packages \
                 with --python"
            ))
        } else if is_module {
            Err(bad_input!(
                "{name} cannot be imported: {cause}. Put its work under \
                 `if __name__ == \"__main__\":`"
            ))
        } else {
            Ok(())
        }
    }
}

fn require_python_name(name: &str) -> Result<()> {
    match Language::of(name) {
        _ if name.ends_with(".py") => Ok(()),
        Language::Python => Err(bad_input!(
            "{name} is Python, which imports a file only if its name ends in `.py`, in lower case. Rename it"
        )),
        _ => Err(bad_input!(
            "{name} is not Python, as the other sources are. Give each language its own run"
        )),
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

fn analyse(interpreter: &Interpreter, root: &Path) -> Result<Facts> {
    let finished = run_module(interpreter, root, "analyse", root)?;
    if matches!(finished.ending, Ending::Status(status) if status.code() == Some(BAD_INPUT)) {
        return Err(bad_input!("{}", last_lines(&finished.stderr)));
    }
    if !finished.succeeded() {
        bail!("cannot analyse the sources:\n{}", last_lines(&finished.stderr));
    }
    Ok(serde_json::from_slice(&std::fs::read(root.join("facts.json"))?)?)
}

fn notes(spec: &BuildSpec, facts: &Facts) -> Vec<String> {
    let mut notes = Vec::new();
    for key in &facts.unused_ranges {
        notes.push(format!("the configuration names {key}, which fits nothing in the sources"));
    }
    if !spec.flags.is_empty() {
        notes.push("Python has no use for the compiler's flags".into());
    }
    let is_new_suite = spec.python.is_none();
    if let [File { name, function_count: 2.., .. }] = &facts.files[..]
        && is_new_suite
        && facts.is_script
    {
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
    // The analysis imports the subject, and the signal tells it which module was refused something.
    let on_refusal = if module == "analyse" { OnRefusal::Signal } else { OnRefusal::Fail };
    let confinement = Confinement::new(&[writable], on_refusal)?;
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
