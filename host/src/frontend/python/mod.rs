//! Python as a subject. runtime/python/ reads the file and instruments it.
//!
//! Its programs are launchers of the user's interpreter, so the executor and the replays treat them like any others.

mod facts;
mod judge;
mod runtime;

use std::collections::BTreeSet;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, bail};
use serde_json::json;
use tempfile::TempDir;

use self::facts::Facts;
use self::judge::CoveragePy;
use super::flow::Flow;
use super::subject::own_folders;
use super::{Isolation, Sites, Span, Subject, WorkerImage, source};
use crate::model::coverage::Place;
use crate::model::document::Document;
use crate::model::input::InputChannels;
use crate::model::suite::BuildSpec;
use crate::sys::confine::{Addresses, Confinement, OnRefusal};
use crate::sys::error::bad_input;
use crate::sys::interpreter::Interpreter;
use crate::sys::process::{self, Ending, Finished};
use crate::sys::temporary::{self, NoRoom};
use crate::sys::text::visible_lines;

/// The name of each program, the part of the runtime that it starts, and the build that this runs.
const PROGRAMS: [(&str, &str); 5] = [
    ("plain", "replay plain"),
    ("probed", "replay probed"),
    ("judged", "replay judged"),
    ("search", "worker probed"),
    ("trace", "worker traced"),
];
/// The bits of a site that hold its line.
const LINE_MASK: u32 = (1 << 20) - 1;
const BAD_INPUT: i32 = 2;
const PATIENCE: Duration = Duration::from_secs(60);

pub struct Build {
    pub interpreter: Interpreter,
    /// As the user gave it.
    name: String,
    text: Vec<u8>,
    folder: TempDir,
    facts: Facts,
    own_folders: BTreeSet<String>,
    pub notes: Vec<String>,
}

/// Runs a part of the runtime, which may write to `writable`.
fn run_part(
    interpreter: &Interpreter,
    build: &Path,
    part: &str,
    writable: &Path,
) -> Result<Finished> {
    let confinement = Confinement::new(&[writable], OnRefusal::Fail)?;
    let mut command = interpreter.confined(&confinement, Addresses::Random)?;
    command.arg(build.join("launch.py")).arg(part).arg(writable);
    let finished = process::run(&mut command, &[], PATIENCE, usize::MAX)?;
    if !finished.succeeded() && NoRoom::is_told_by(&finished.stderr) {
        return Err(NoRoom.into());
    }
    Ok(finished)
}

fn last_lines(text: &[u8]) -> String {
    let text = visible_lines(text);
    let lines: Vec<_> = text.lines().collect();
    lines[lines.len().saturating_sub(8)..].join("\n")
}

impl Build {
    /// `base` is the folder that the spec's path is relative to.
    pub fn prepare(interpreter: Interpreter, spec: &BuildSpec, base: &Path) -> Result<Self> {
        let (settings, [name]) = (spec.library.clone().unwrap_or_default(), &spec.sources[..])
        else {
            return Err(bad_input!(
                "Python is tested one file at a time. Name only the file to test; it finds what it imports"
            ));
        };
        if spec.bound.is_some() || settings.selection.shard.is_some() {
            return Err(bad_input!("--bound and --shard are for C. Leave them out"));
        }
        let (path, text) = source::read(name, &base.join(name))?;
        if !name.ends_with(".py") {
            return Err(bad_input!(
                "{name} is Python, which imports a file only if its name ends in `.py`, in lower case. Rename it"
            ));
        }
        let folder = temporary::build_folder()?;
        let own = std::path::absolute(folder.path())?;
        let request = json!({
            "path": path,
            "interface": spec.python,
            "named": settings.selection.named,
            "excluded": settings.selection.excluded,
            "ranges": settings.ranges,
        });
        runtime::unpack(&own)?;
        std::fs::write(own.join("request.json"), request.to_string())?;
        for (program, start) in PROGRAMS {
            let launcher = interpreter.launcher(&own.join("launch.py"), start)?;
            std::fs::write(own.join(program), launcher)?;
            std::fs::set_permissions(own.join(program), PermissionsExt::from_mode(0o755))?;
        }

        let analysed = run_part(&interpreter, &own, "analyse", &own)?;
        if matches!(analysed.ending, Ending::Status(status) if status.code() == Some(BAD_INPUT)) {
            return Err(bad_input!("{name}: {}", last_lines(&analysed.stderr)));
        } else if !analysed.succeeded() {
            bail!("cannot analyse {name}:\n{}", last_lines(&analysed.stderr));
        }
        let facts: Facts = serde_json::from_slice(&std::fs::read(own.join("facts.json"))?)?;
        let unused = facts
            .unused_ranges
            .iter()
            .map(|key| format!("the configuration names {key}, which fits nothing in this file"));
        let flags =
            (!spec.flags.is_empty()).then(|| "Python has no use for the compiler's flags".into());
        let as_script = (spec.python.is_none() && facts.is_script() && facts.function_count > 1).then(|| {
            format!("{name} is tested as a script. With --function '*' its functions are called instead")
        });
        let notes = unused.chain(flags).chain(as_script).collect();
        let own_folders = own_folders(&base.canonicalize()?, [&*path].into_iter());
        Ok(Self { interpreter, name: name.clone(), text, folder, facts, own_folders, notes })
    }

    fn program(&self, name: &str) -> PathBuf {
        std::path::absolute(self.folder.path()).unwrap_or_default().join(name)
    }

    pub fn plain_program(&self) -> PathBuf {
        self.program("plain")
    }

    pub fn as_built(&self, spec: BuildSpec) -> BuildSpec {
        BuildSpec {
            sources: spec.sources,
            python: Some(self.facts.interface.clone()),
            ..BuildSpec::default()
        }
    }

    pub fn document(&self) -> Document {
        self.facts.document(&self.name, &self.text)
    }

    fn place(&self, line: u32) -> Place {
        Place { file: self.name.clone(), line }
    }

    pub fn sites(&self) -> Sites<'_> {
        Box::new(|site| Some(self.place(site & LINE_MASK)).filter(|place| place.line > 0))
    }

    fn flow(&self) -> Flow {
        Flow::of_probes(self.facts.probes(|line| self.place(line)))
    }

    /// Otherwise every input would fail in the same way, and say nothing of why.
    fn confirm_imports(&self) -> Result<()> {
        let confinement = Confinement::new(&[], OnRefusal::Signal)?;
        let mut command = confinement.command(&self.plain_program(), Addresses::Random)?;
        command
            .arg("import")
            .env("COVHOUND_VALUES", "/dev/null")
            .env("GCOV_PREFIX", confinement.folder());
        let tried = process::run(&mut command, &[], crate::model::run::FRESH_TIME_LIMIT, 1 << 20)?;
        let (name, said) = (&self.name, last_lines(&tried.stderr));
        let cause = said.lines().last().unwrap_or("it does not come to an end");
        if let Some(attempt) =
            confinement.take_refusals().first().filter(|_| !self.facts.is_script())
        {
            Err(bad_input!(
                "{name} tries to {attempt} when it is imported, and so would each of its tests. \
                 Put that work under `if __name__ == \"__main__\":`"
            ))
        } else if cause.starts_with("ModuleNotFoundError") || cause.starts_with("ImportError") {
            Err(bad_input!(
                "{name} cannot be imported: {cause}. Name the interpreter that has its packages with --python"
            ))
        } else if !tried.succeeded() && !self.facts.is_script() {
            Err(bad_input!(
                "{name} cannot be imported: {cause}. Put its work under `if __name__ == \"__main__\":`"
            ))
        } else {
            Ok(())
        }
    }
}

impl<'a> Subject<'a> {
    pub fn of_python(build: &'a Build) -> Result<Self> {
        build.interpreter.require_coverage()?;
        build.confirm_imports()?;
        let (facts, is_script) = (&build.facts, build.facts.is_script());
        let image = |name| WorkerImage {
            program: build.program(name),
            counters: vec![Span { start: 0, size: 8 * facts.counters as u64 }],
            ..WorkerImage::default()
        };
        Ok(Self {
            tests_functions: !is_script,
            openings: facts.openings(),
            features: facts.features(&build.text),
            channels: InputChannels {
                values: !is_script,
                real_values: facts.interface.to_string().contains("\"float\""),
                stdin: true,
                arguments: facts.has_arguments,
                files: false,
            },
            isolation: Isolation::Reset,
            consults_chance: facts.consults_chance,
            orders_text: false,
            own_folders: build.own_folders.clone(),
            has_status: true,
            search: image("search"),
            trace: image("trace"),
            flow: build.flow(),
            sites: build.sites(),
            plain: build.plain_program(),
            judge: Box::new(CoveragePy { build, flow: build.flow() }),
        })
    }
}
