//! Finds the user's Python, and starts it without the user's environment.

use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, anyhow, bail};
use serde::Deserialize;

use super::confine::{Addresses, Confinement};
use super::temporary::scratch_folder;
use super::tool::tool_output;

const OLDEST_VERSION: (u32, u32) = (3, 9);
const REMEDY: &str = "Install Python 3.9 or later, or name one with --python";

/// What runtime/python/probe.py reports about the interpreter that runs it.
#[derive(Clone, Deserialize)]
pub struct Interpreter {
    /// The command as the user gave it.
    #[serde(skip)]
    pub name: String,
    /// The real executable. The command may be a shim, such as pyenv's, which would not work
    /// without the user's environment.
    pub program: PathBuf,
    version: (u32, u32),
    /// Where it finds packages. Without the user's environment it would miss some.
    pub import_path: Vec<String>,
    /// The version of coverage.py, if it is installed.
    pub coverage: Option<String>,
}

impl Interpreter {
    pub fn find(python: Option<&str>) -> Result<Self> {
        let name = python.unwrap_or("python3");
        // The probe runs in an empty folder, since the user's modules could shadow standard ones.
        let empty = scratch_folder()?;
        let program = if name.contains('/') { std::path::absolute(name)? } else { name.into() };
        let mut command = Command::new(program);
        command
            .current_dir(empty.path())
            .args(["-c", include_str!("../../runtime/python/probe.py")]);
        let found = tool_output(&mut command)
            .and_then(|json| Ok(serde_json::from_slice::<Self>(&json)?))
            .map_err(|error| anyhow!("`{name}` does not work as Python: {error:#}. {REMEDY}"))?;
        if found.version < OLDEST_VERSION {
            bail!("`{name}` is Python {}, which is too old. {REMEDY}", found.version());
        }
        Ok(Self { name: name.into(), ..found })
    }

    pub fn version(&self) -> String {
        format!("{}.{}", self.version.0, self.version.1)
    }

    pub fn require_coverage(&self) -> Result<()> {
        let name = &self.name;
        if self.coverage.is_none() {
            bail!(
                "`{name}` has no coverage.py, which judges Python code. Install it with \
                 `{name} -m pip install coverage`, or name another interpreter with --python"
            );
        }
        Ok(())
    }

    /// The text of a shell script that runs `script` in this interpreter, so that it can be started
    /// like a compiled subject. A disturbed run gets another hash seed.
    pub fn launcher(&self, script: &Path, arguments: &str) -> Result<String> {
        let path = shell_quoted(&self.import_path.join(":"))?;
        let python = shell_quoted(&self.program.to_string_lossy())?;
        let script = shell_quoted(&script.to_string_lossy())?;
        Ok(format!(
            "#!/bin/sh\n\
             export PYTHONPATH={path} PYTHONHASHSEED=\"${{COVHOUND_DISTURB:-0}}\"\n\
             exec {python} -B -X utf8 {script} {arguments} \"$@\"\n"
        ))
    }

    /// A command that starts the interpreter in a confinement, with a fixed hash seed.
    pub fn confined(&self, confinement: &Confinement, addresses: Addresses) -> Result<Command> {
        let mut command = confinement.command(&self.program, addresses)?;
        // Python finds its library and its virtual environment from its own name.
        command.arg0(&self.program);
        command.env("PYTHONPATH", self.import_path.join(":")).env("PYTHONHASHSEED", "0");
        command.args(["-B", "-X", "utf8"]);
        Ok(command)
    }
}

fn shell_quoted(word: &str) -> Result<String> {
    Ok(shlex::try_quote(word)?.into_owned())
}
