//! A scratch folder, and commands that run confined to it.

use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::LazyLock;

use anyhow::{Result, ensure};
use landlock::RulesetCreated;
use tempfile::TempDir;

use super::filter::Filter;
use super::fork::{Sandbox, enter_after_fork, kill_when_thread_ends};
use super::restrictions::{self, Addresses};
use super::supervisor::{OnRefusal, Supervisor};
use crate::sys::temporary::scratch_folder;

/// The `argv[0]` of every subject.
pub(super) const PROGRAM_NAME: &str = "subject";

/// A scratch folder, and the means to start processes that can change nothing elsewhere. It serves
/// one process at a time.
pub struct Confinement {
    folder: TempDir,
    ruleset: RulesetCreated,
    max_processes: Option<u64>,
    filter: Filter,
    supervisor: Option<Supervisor>,
}

impl Confinement {
    pub fn new(also_writable: &[&Path], on_refusal: OnRefusal) -> Result<Self> {
        // The folder comes first. If none can be made, the trial of the filters would fail too, and
        // would be remembered as a system without seccomp.
        let folder = scratch_folder()?;
        Self::in_folder(folder, also_writable, on_refusal, best_filter())
    }

    fn in_folder(
        folder: TempDir,
        also_writable: &[&Path],
        on_refusal: OnRefusal,
        filter: Filter,
    ) -> Result<Self> {
        let writable = [&[folder.path()], also_writable].concat();
        let ruleset = restrictions::landlock_ruleset(&writable)?;
        let supervisor = match filter {
            Filter::Notifying(_) => {
                let writable = writable.iter().map(|folder| folder.canonicalize());
                Some(Supervisor::start(writable.collect::<Result<_, _>>()?, on_refusal)?)
            }
            Filter::Killing(_) | Filter::None => None,
        };
        let max_processes = restrictions::process_limit();
        Ok(Self { folder, ruleset, max_processes, filter, supervisor })
    }

    /// What was refused since the last call, each in words that follow "tried to", such as
    /// "write /etc/passwd".
    pub fn take_refusals(&self) -> Vec<String> {
        self.supervisor.as_ref().map_or(Vec::new(), Supervisor::take_refusals)
    }

    /// While programs are hidden, a subject cannot start ones such as `id` or `date`, as if it ran
    /// on a machine that lacks them.
    pub fn hide_programs(&self, hides: bool) {
        if let Some(supervisor) = &self.supervisor {
            supervisor.hide_programs(hides);
        }
    }

    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    /// Removes whatever a subject left, whichever permissions it gave it.
    pub fn empty(&self) -> std::io::Result<()> {
        empty_folder(self.folder())
    }

    /// A command that runs `program` in here, under the name `subject`. Its process is killed when
    /// the thread that starts it ends.
    pub fn command(&self, program: &Path, addresses: Addresses) -> Result<Command> {
        let mut command = Command::new(program);
        command.arg0(PROGRAM_NAME).env_clear().current_dir(self.folder());
        kill_when_thread_ends(&mut command);
        let sandbox = Sandbox {
            addresses,
            max_processes: self.max_processes,
            ruleset: Some(self.ruleset.try_clone()?),
            filter: self.filter,
            supervisor: self.supervisor.as_ref().map(Supervisor::handle),
        };
        enter_after_fork(&mut command, sandbox);
        Ok(command)
    }

    /// Like [`Self::command`], for a program whose children are the subjects.
    pub(super) fn command_for_launcher(
        &self,
        program: &Path,
        addresses: Addresses,
    ) -> Result<Command> {
        if let Some(supervisor) = &self.supervisor {
            supervisor.expect_launcher();
        }
        self.command(program, addresses)
    }
}

impl Drop for Confinement {
    fn drop(&mut self) {
        let _ = self.empty();
    }
}

fn empty_folder(folder: &Path) -> std::io::Result<()> {
    std::fs::set_permissions(folder, PermissionsExt::from_mode(0o700))?;
    for entry in std::fs::read_dir(folder)? {
        let entry = entry?;
        if entry.file_type()?.is_dir() {
            empty_folder(&entry.path())?;
            std::fs::remove_dir(entry.path())?;
        } else {
            std::fs::remove_file(entry.path())?;
        }
    }
    Ok(())
}

/// The strongest filter that works on this system. It is found out once.
pub fn best_filter() -> Filter {
    static BEST: LazyLock<Filter> = LazyLock::new(|| {
        let mut candidates = [Filter::notifying(), Filter::killing()].into_iter().flatten();
        candidates.find(|&filter| try_out(filter).is_ok()).unwrap_or(Filter::None)
    });
    *BEST
}

/// Only a real process shows whether a filter works here. A shell must be able to write in its
/// folder, and a supervisor must notice when it writes elsewhere.
fn try_out(filter: Filter) -> Result<()> {
    let confinement = Confinement::in_folder(scratch_folder()?, &[], OnRefusal::Fail, filter)?;
    let mut shell = confinement.command(Path::new("/bin/sh"), Addresses::Random)?;
    shell.args(["-c", "true >own; true >/dev/full"]).stderr(Stdio::null()).status()?;
    ensure!(confinement.folder().join("own").exists());
    ensure!(confinement.supervisor.is_none() || confinement.take_refusals() == ["write /dev/full"]);
    Ok(())
}
