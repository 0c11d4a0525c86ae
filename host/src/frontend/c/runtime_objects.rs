//! Compiles covhound's runtime, the C that is linked with every subject.

use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result};

use super::compiler::{Compiler, WORKER_FLAGS};
use super::conventions::Conventions;
use super::folder::{BuildFolder, ProgramKind};
use super::{object_cache, runtime};
use crate::sys::tool::tool_output;

/// Defines the `nondet` functions that one subject calls.
const CONVENTIONS: &str = "conventions.c";
const FLAGS: [&str; 7] = ["-std=gnu17", "-O2", "-w", "-pipe", "-U_FORTIFY_SOURCE", "-x", "c"];
/// Hooks read their return address, so gcc must not merge two that look alike. The other flags
/// speed up the scan of the counters after each run.
const EXTRA_WORKER_FLAGS: [&str; 4] =
    ["-fno-ipa-icf", "-march=native", "-ftree-vectorize", "-fvect-cost-model=dynamic"];
const ADVICE: &str = "cannot compile covhound's runtime, which needs Linux and glibc's headers \
                      (on Debian, libc6-dev)";

/// The runtime as one build needs it.
#[derive(Clone, Copy)]
pub struct RuntimeObjects<'a> {
    pub compiler: &'a Compiler,
    /// A library has no `main`, so it needs the driver too.
    pub is_library: bool,
}

impl RuntimeObjects<'_> {
    /// The files of runtime/ that a program needs, apart from conventions.c.
    fn files(self, kind: ProgramKind) -> Vec<&'static str> {
        let mut files = match kind {
            ProgramKind::Trace | ProgramKind::Search => vec!["worker/worker.c"],
            ProgramKind::PathLogging => vec!["replay.c", "values.c", "path.c"],
            _ => vec!["replay.c", "values.c"],
        };
        // schedule.c looks up libc's functions at run time, which a static program cannot do.
        let flags = &self.compiler.flags;
        let is_static = flags.iter().any(|flag| flag == "-static" || flag == "-static-pie");
        if !kind.is_worker() && !is_static {
            files.push("schedule.c");
        }
        if self.is_library {
            files.push(if kind.is_worker() {
                "library/in_worker.c"
            } else {
                "library/in_process.c"
            });
        }
        files
    }

    /// The objects to link a program with.
    pub fn objects(self, kind: ProgramKind) -> Vec<PathBuf> {
        let files = self.files(kind).into_iter().chain([CONVENTIONS]);
        files.map(|file| self.compiler.folder.runtime_object(file)).collect()
    }

    /// The files that a program needs and that have not been compiled yet.
    pub fn missing(self, kind: ProgramKind) -> Vec<&'static str> {
        let mut files = self.files(kind);
        files.retain(|file| !self.compiler.folder.runtime_object(file).exists());
        files
    }

    pub fn compile_missing(self, kind: ProgramKind) -> Result<()> {
        for file in self.missing(kind) {
            self.compile(file, kind.is_worker())?;
        }
        Ok(())
    }

    pub fn compile(self, file: &str, for_worker: bool) -> Result<()> {
        let folder = &self.compiler.folder;
        let command = || self.command(for_worker);
        object_cache::compile(command, &folder.path(file), &folder.runtime_object(file))
            .context(ADVICE)
    }

    /// This object holds names from the subject, so it stays out of the cache.
    pub fn compile_conventions(self, conventions: &Conventions) -> Result<()> {
        let folder = &self.compiler.folder;
        runtime::write(&folder.path("subject.def"), &conventions.definitions)?;
        let mut command = self.command(false);
        command.arg("-c").arg(folder.path(CONVENTIONS));
        command.arg("-o").arg(folder.runtime_object(CONVENTIONS));
        tool_output(&mut command).context(ADVICE)?;
        Ok(())
    }

    /// Lets another build of the same subject use the objects that have been compiled here.
    pub fn share_with(self, other: &BuildFolder) {
        for kind in [ProgramKind::Search, ProgramKind::PathLogging] {
            for file in self.files(kind) {
                // An object that is not there yet is compiled when it is needed.
                let ours = self.compiler.folder.runtime_object(file);
                let _ = std::fs::hard_link(ours, other.runtime_object(file));
            }
        }
    }

    /// This is right only if the other build calls the same `nondet` functions, as a mutant does.
    pub fn share_conventions_with(self, other: &BuildFolder) -> Result<()> {
        let ours = self.compiler.folder.runtime_object(CONVENTIONS);
        Ok(std::fs::hard_link(ours, other.runtime_object(CONVENTIONS))?)
    }

    fn command(self, for_worker: bool) -> Command {
        let mut command = self.compiler.command();
        command.args(FLAGS);
        if for_worker {
            command.args(WORKER_FLAGS).args(EXTRA_WORKER_FLAGS);
        }
        command
    }
}
