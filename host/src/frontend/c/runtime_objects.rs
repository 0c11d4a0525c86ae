//! Compiles covhound's runtime, the C that is linked with every subject.

use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Result, ensure};

use super::compile_cache::{self, Origin};
use super::compiler::{Compiler, WORKER_FLAGS};
use super::conventions::Conventions;
use super::folder::{BuildFolder, ProgramKind};
use super::runtime;
use crate::sys::text::visible_lines;

/// Defines the `nondet` functions that one subject calls.
const CONVENTIONS: &str = "conventions.c";
const FLAGS: [&str; 7] = ["-std=gnu17", "-O2", "-w", "-pipe", "-U_FORTIFY_SOURCE", "-x", "c"];
/// The runtime keeps the host's layouts, which libc has too. It must round a real as it stores it.
const FLAGS_FOR_32_BITS: [&str; 3] = ["-m32", "-msse2", "-mfpmath=sse"];
/// Hooks read their return address, so gcc must not merge two that look alike. The other flags
/// speed up the scan of the counters after each run.
const EXTRA_WORKER_FLAGS: [&str; 3] =
    ["-fno-ipa-icf", "-ftree-vectorize", "-fvect-cost-model=dynamic"];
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
            ProgramKind::Sanitized => vec!["replay.c", "values.c", "launch/fork_server.c"],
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
        let object = self.compiler.folder.runtime_object(file);
        self.make(self.command(for_worker).arg("-c"), file, object)
    }

    pub fn compile_conventions(self, conventions: &Conventions) -> Result<()> {
        let folder = &self.compiler.folder;
        let definitions = folder.path("subject.def");
        runtime::write(&definitions, &conventions.definitions)?;
        // Nothing reads this macro. Naming the file gives each list of functions its own entry in
        // the cache.
        let mut command = self.command(false);
        command.arg(format!("-DCOVHOUND_DEFINITIONS={}", definitions.display()));
        self.make(command.arg("-c"), CONVENTIONS, folder.runtime_object(CONVENTIONS))
    }

    pub fn build_launcher(self) -> Result<()> {
        let program = self.compiler.folder.launcher();
        // It only starts programs, so it need not have their data model.
        self.make(
            self.compiler.command_for_host().args(FLAGS),
            "launch/launcher.c",
            program.clone(),
        )?;
        Ok(std::fs::set_permissions(program, PermissionsExt::from_mode(0o700))?)
    }

    fn make(self, command: &mut Command, file: &str, output: PathBuf) -> Result<()> {
        command.arg(self.compiler.folder.path(file)).arg("-o").arg(&output);
        let finished = compile_cache::run(self.compiler, Origin::Runtime, command, &[output])?;
        ensure!(finished.succeeded(), "{ADVICE}:\n{}", visible_lines(&finished.stderr));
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
        let mut command = self.compiler.command_for_host();
        command.args(FLAGS);
        if self.compiler.data_model.is_32_bit() {
            command.args(FLAGS_FOR_32_BITS).args(self.compiler.width_macros);
        }
        if for_worker {
            command.args(WORKER_FLAGS).args(EXTRA_WORKER_FLAGS).args(vector_flag());
        }
        command
    }
}

/// Lets gcc use this processor's wide registers. `-march=native` would too, but it reads the same on
/// every machine, and machines may share a cache.
fn vector_flag() -> Option<&'static str> {
    #[cfg(target_arch = "x86_64")]
    if std::arch::is_x86_feature_detected!("avx2") {
        return Some("-mavx2");
    }
    None
}
