//! The user's Python.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, anyhow, bail};
use serde::Deserialize;

use super::confine::{Addresses, Confinement};
use super::tool::tool_output;

const OLDEST: (u32, u32) = (3, 9);
const CHOOSE: &str = "Install Python 3.9 or later, or name one with --python";

#[derive(Clone, Deserialize)]
pub struct Interpreter {
    /// The command as the user gave it.
    #[serde(skip)]
    pub name: String,
    /// Past any launcher, which would not work without the user's environment.
    pub program: PathBuf,
    version: (u32, u32),
    /// Where it finds packages. Without the user's environment it would miss some.
    pub import_path: Vec<String>,
    /// The version of coverage.py.
    pub coverage: Option<String>,
}

impl Interpreter {
    pub fn find(python: Option<&str>) -> Result<Self> {
        let name = python.unwrap_or("python3");
        // Away from the user's folder, whose modules could stand in for the library's.
        let empty = crate::sys::temporary::scratch_folder()?;
        let program = if name.contains('/') { std::path::absolute(name)? } else { name.into() };
        let mut command = Command::new(program);
        command
            .current_dir(empty.path())
            .args(["-c", include_str!("../../runtime/python/probe.py")]);
        let told = tool_output(&mut command)
            .and_then(|told| Ok(serde_json::from_slice::<Self>(&told)?))
            .map_err(|error| anyhow!("`{name}` does not work as Python: {error:#}. {CHOOSE}"))?;
        if told.version < OLDEST {
            bail!("`{name}` is Python {}, which is too old. {CHOOSE}", told.version());
        }
        Ok(Self { name: name.into(), ..told })
    }

    pub fn version(&self) -> String {
        format!("{}.{}", self.version.0, self.version.1)
    }

    pub fn require_coverage(&self) -> Result<()> {
        let name = &self.name;
        self.coverage.as_ref().map(drop).ok_or_else(|| {
            anyhow!(
                "`{name}` has no coverage.py, which judges Python code. \
                 Install it with `{name} -m pip install coverage`, or name another interpreter with --python"
            )
        })
    }

    /// A program that runs a script of ours. A disturbed run gets another hash seed.
    pub fn launcher(&self, script: &Path, arguments: &str) -> Result<String> {
        let words = [
            &self.import_path.join(":"),
            &*self.program.to_string_lossy(),
            &script.to_string_lossy(),
        ]
        .map(String::from);
        let [path, python, script] = words.each_ref().map(|word| shlex::try_quote(word));
        Ok(format!(
            "#!/bin/sh\nexport PYTHONPATH={} PYTHONHASHSEED=\"${{COVHOUND_DISTURB:-0}}\"\nexec {} -B -X utf8 {} {arguments} \"$@\"\n",
            path?, python?, script?
        ))
    }

    /// The interpreter in a confinement, with a fixed hash seed.
    pub fn confined(&self, confinement: &Confinement, addresses: Addresses) -> Result<Command> {
        let mut command = confinement.command(&self.program, addresses)?;
        // Python finds its library and its virtual environment from its own name.
        std::os::unix::process::CommandExt::arg0(&mut command, &self.program);
        command.env("PYTHONPATH", self.import_path.join(":")).env("PYTHONHASHSEED", "0");
        command.args(["-B", "-X", "utf8"]);
        Ok(command)
    }
}
