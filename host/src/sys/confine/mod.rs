//! The walls around a subject: a scratch folder, no environment, resource limits, Landlock and a seccomp filter.
//!
//! `calls` lists the system calls that the filter holds back, `supervisor` receives them, `caller` reads their
//! arguments, and `rules` decides which may go on.

mod caller;
mod calls;
mod rules;
mod supervisor;

use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::LazyLock;

use anyhow::{Result, ensure};
use landlock::{
    ABI, Access, AccessFs, AccessNet, LandlockStatus, NetPort, Ruleset, RulesetAttr,
    RulesetCreated, RulesetCreatedAttr, Scope, path_beneath_rules,
};
use rustix::fs::Mode;
use rustix::process::{Resource, Rlimit, Signal};
use rustix::thread::{CapabilitiesSecureBits, CapabilitySet, CapabilitySets};
use seccompiler::sock_filter;
use serde::Serialize;
use tempfile::TempDir;

use self::supervisor::Supervisor;
use super::temporary::scratch_folder;

const ADDRESS_SPACE: u64 = 3 << 29;
const FILE_SIZE: u64 = 16 << 20;

/// What this kernel and user let covhound enforce.
#[derive(Clone, Debug, Serialize)]
pub struct Enforced {
    pub address_space_bytes: u64,
    pub file_size_bytes: u64,
    /// The kernel exempts root from it; a subject's own calls of `fork` are still counted.
    pub process_limit: bool,
    pub no_writes_outside: bool,
    pub no_truncation_outside: bool,
    /// A file's mode, owner, times and attributes.
    pub no_metadata_changes_outside: bool,
    pub no_tcp: bool,
    pub no_udp: bool,
    pub no_signals_outside: bool,
    /// covhound learns of each refusal, and so can keep that input from being a test.
    pub refusals_noticed: bool,
}

/// The best use of seccomp that this system allows.
#[derive(Clone, Copy)]
enum Filter {
    /// A supervisor judges each guarded call.
    Asking(&'static [sock_filter]),
    /// The kernel is older than 5.5, or a container has its own supervisor, or /proc hides a child's memory.
    Killing(&'static [sock_filter]),
    None,
}

static FILTER: LazyLock<Filter> = LazyLock::new(|| {
    let asking = calls::asking_filter().map(|program| Filter::Asking(program.leak()));
    let killing = calls::killing_filter().map(|program| Filter::Killing(program.leak()));
    let works = |filter: &Filter| try_out(*filter).is_ok();
    [asking, killing].into_iter().flatten().find(works).unwrap_or(Filter::None)
});

/// Only a real process shows whether a filter works here. It must get to write in its folder, and nowhere else.
fn try_out(filter: Filter) -> Result<()> {
    let confinement = Confinement::in_folder(scratch_folder()?, &[], OnRefusal::Fail, filter)?;
    let mut shell = confinement.command(Path::new("/bin/sh"), Addresses::Random)?;
    shell.args(["-c", "true >own; true >/dev/full"]).stderr(Stdio::null()).status()?;
    ensure!(confinement.folder().join("own").exists());
    ensure!(confinement.supervisor.is_none() || confinement.take_refusals() == ["write /dev/full"]);
    Ok(())
}

fn ruleset(writable: &[&Path]) -> Result<RulesetCreated> {
    let writes = AccessFs::from_write(ABI::V3);
    let ruleset = Ruleset::default()
        .handle_access(writes)?
        .handle_access(AccessNet::from_all(ABI::V4))?
        .scope(Scope::from_all(ABI::V6))?
        .create()?;
    let paths = writable.iter().copied().chain([Path::new("/dev/null")]);
    let any_port = NetPort::new(0, AccessNet::BindTcp);
    Ok(ruleset.add_rules(path_beneath_rules(paths, writes))?.add_rule(any_port)?)
}

pub fn enforced() -> Enforced {
    // Landlock binds only the thread that asks for it, so a spare thread can try it out.
    let tried = std::thread::spawn(|| ruleset(&[]).ok()?.restrict_self().ok()).join();
    let abi = match tried.ok().flatten().map(|status| status.landlock) {
        Some(LandlockStatus::Available { effective_abi, .. }) => effective_abi,
        _ => ABI::Unsupported,
    };
    let is_supervised = matches!(*FILTER, Filter::Asking(_));
    Enforced {
        address_space_bytes: ADDRESS_SPACE,
        file_size_bytes: FILE_SIZE,
        process_limit: !rustix::process::getuid().is_root(),
        no_writes_outside: is_supervised || abi >= ABI::V1,
        no_truncation_outside: is_supervised || abi >= ABI::V3,
        no_metadata_changes_outside: !matches!(*FILTER, Filter::None),
        no_tcp: is_supervised || abi >= ABI::V4,
        no_udp: is_supervised,
        no_signals_outside: is_supervised || abi >= ABI::V6,
        refusals_noticed: is_supervised,
    }
}

/// Keeps subjects from reading this process's memory and environment, even without Landlock.
pub fn hide_secrets() {
    let _ = rustix::process::set_dumpable_behavior(rustix::process::DumpableBehavior::NotDumpable);
}

/// Has the kernel kill the command's process if this thread dies, even by SIGKILL.
#[allow(unsafe_code)]
pub fn end_with_us(command: &mut Command) {
    let ask = || Ok(rustix::process::set_parent_process_death_signal(Some(Signal::KILL))?);
    // SAFETY: between fork and exec, `ask` makes one system call.
    unsafe { command.pre_exec(ask) };
}

/// The limit on processes counts all of the user's, so it must start above those that exist.
fn process_limit() -> Option<u64> {
    let load = std::fs::read_to_string("/proc/loadavg").ok()?;
    Some(load.split(['/', ' ']).nth(4)?.parse::<u64>().ok()? + 512)
}

/// Each confined process starts as a fork of this one, which costs time for every page in use.
#[allow(unsafe_code)]
pub fn release_unused_memory() {
    rayon::broadcast(|_| mimalloc::collect(true));
    #[cfg(target_env = "gnu")]
    // SAFETY: it only hands free pages, such as those that tree-sitter used, back to the system.
    unsafe {
        libc::malloc_trim(0);
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Addresses {
    /// The same in every process, where the system allows it.
    Fixed,
    Random,
    /// Fixed and without a limit. A sanitizer reserves terabytes, and some fail under wide randomisation.
    Sanitized,
}

/// What follows when the supervisor refuses a call, beside the call's failure.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum OnRefusal {
    Fail,
    /// SIGSYS tells a worker that its input is no test, and ends any other process.
    Signal,
}

/// A scratch folder, and the means to start processes that can change nothing elsewhere, one at a time.
pub struct Confinement {
    folder: TempDir,
    ruleset: RulesetCreated,
    processes: Option<u64>,
    filter: Filter,
    supervisor: Option<Supervisor>,
}

impl Confinement {
    pub fn new(also_writable: &[&Path], on_refusal: OnRefusal) -> Result<Self> {
        // A temporary folder that does not work must not pass for a filter that does not.
        let folder = scratch_folder()?;
        Self::in_folder(folder, also_writable, on_refusal, *FILTER)
    }

    fn in_folder(
        folder: TempDir,
        also_writable: &[&Path],
        on_refusal: OnRefusal,
        filter: Filter,
    ) -> Result<Self> {
        let writable = [&[folder.path()], also_writable].concat();
        let ruleset = ruleset(&writable)?;
        let supervisor = match filter {
            Filter::Asking(_) => {
                let writable = writable.iter().map(|folder| folder.canonicalize());
                Some(Supervisor::start(writable.collect::<Result<_, _>>()?, on_refusal)?)
            }
            Filter::Killing(_) | Filter::None => None,
        };
        Ok(Self { folder, ruleset, processes: process_limit(), filter, supervisor })
    }

    /// What processes in here have tried in vain since the last call, each in words that follow "tried to".
    pub fn take_refusals(&self) -> Vec<String> {
        self.supervisor.as_ref().map_or(Vec::new(), Supervisor::take_refusals)
    }

    /// While they are hidden, a subject cannot start programs such as `id` or `date`, as on a machine that lacks them.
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
        fn empty(folder: &Path) -> std::io::Result<()> {
            std::fs::set_permissions(folder, PermissionsExt::from_mode(0o700))?;
            for entry in std::fs::read_dir(folder)? {
                let entry = entry?;
                if entry.file_type()?.is_dir() {
                    empty(&entry.path())?;
                    std::fs::remove_dir(entry.path())?;
                } else {
                    std::fs::remove_file(entry.path())?;
                }
            }
            Ok(())
        }
        empty(self.folder())
    }

    /// A command that runs `program` in here, under the name `subject`.
    #[allow(unsafe_code)]
    pub fn command(&self, program: &Path, addresses: Addresses) -> Result<Command> {
        let mut command = Command::new(program);
        command.arg0("subject").env_clear().current_dir(self.folder());
        let mut ruleset = Some(self.ruleset.try_clone()?);
        let limits = [
            (Resource::As, (addresses != Addresses::Sanitized).then_some(ADDRESS_SPACE)),
            (Resource::Fsize, Some(FILE_SIZE)),
            (Resource::Stack, Some(8 << 20)),
            (Resource::Core, Some(0)),
            (Resource::Nofile, Some(1024)),
            (Resource::Nproc, self.processes),
        ];
        let personality = if addresses != Addresses::Random { libc::ADDR_NO_RANDOMIZE } else { 0 };
        let filter = self.filter;
        let admission = self.supervisor.as_ref().map(Supervisor::admission);
        end_with_us(&mut command);
        let enter = move || {
            rustix::process::umask(Mode::WGRP | Mode::WOTH);
            for (resource, wanted) in limits {
                let limit =
                    wanted.into_iter().chain(rustix::process::getrlimit(resource).maximum).min();
                rustix::process::setrlimit(resource, Rlimit { current: limit, maximum: limit })?;
            }
            // SAFETY: a plain system call with no pointers. Containers may refuse it, which is harmless.
            unsafe { libc::personality(personality as libc::c_ulong) };
            // Even under root a subject has no privileges, and no_new_privs keeps exec from restoring them.
            // Were root not told to forgo them, the kernel would take that exec for setuid and reset the personality.
            let _ = rustix::thread::set_capabilities_secure_bits(CapabilitiesSecureBits::NO_ROOT);
            let none = CapabilitySet::empty();
            rustix::thread::set_no_new_privs(true)?;
            rustix::thread::set_capabilities(
                None,
                CapabilitySets { effective: none, permitted: none, inheritable: none },
            )?;
            if !matches!(ruleset.take().map(RulesetCreated::restrict_self), Some(Ok(_))) {
                return Err(std::io::ErrorKind::PermissionDenied.into());
            }
            match (filter, &admission) {
                (Filter::Asking(program), Some(admit)) => admit(program),
                (Filter::Killing(program), _) => supervisor::install(program, 0).map(drop),
                _ => Ok(()),
            }
        };
        // SAFETY: between fork and exec, `enter` only makes system calls. It takes no lock and allocates nothing.
        unsafe { command.pre_exec(enter) };
        Ok(command)
    }
}

impl Drop for Confinement {
    fn drop(&mut self) {
        let _ = self.empty();
    }
}
