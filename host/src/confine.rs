//! The walls around a subject: a scratch folder, no environment, resource limits and Landlock.

use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};
use landlock::{
    ABI, Access, AccessFs, AccessNet, LandlockStatus, Ruleset, RulesetAttr, RulesetCreated,
    RulesetCreatedAttr, Scope, path_beneath_rules,
};
use rustix::process::{Resource, Rlimit, Signal};
use rustix::thread::{CapabilitiesSecureBits, CapabilitySet, CapabilitySets};
use serde::Serialize;
use tempfile::TempDir;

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
    pub no_tcp: bool,
    pub no_signals_outside: bool,
}

fn ruleset(writable: &[&Path]) -> Result<RulesetCreated> {
    let writes = AccessFs::from_write(ABI::V3);
    let ruleset = Ruleset::default()
        .handle_access(writes)?
        .handle_access(AccessNet::from_all(ABI::V4))?
        .scope(Scope::from_all(ABI::V6))?
        .create()?;
    let paths = writable.iter().copied().chain([Path::new("/dev/null")]);
    Ok(ruleset.add_rules(path_beneath_rules(paths, writes))?)
}

pub fn enforced() -> Enforced {
    // Landlock binds only the thread that asks for it, so a spare thread can try it out.
    let tried = std::thread::spawn(|| ruleset(&[]).ok()?.restrict_self().ok()).join();
    let abi = match tried.ok().flatten().map(|status| status.landlock) {
        Some(LandlockStatus::Available { effective_abi, .. }) => effective_abi,
        _ => ABI::Unsupported,
    };
    Enforced {
        address_space_bytes: ADDRESS_SPACE,
        file_size_bytes: FILE_SIZE,
        process_limit: !rustix::process::getuid().is_root(),
        no_writes_outside: abi >= ABI::V1,
        no_tcp: abi >= ABI::V4,
        no_signals_outside: abi >= ABI::V6,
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

/// In memory where possible, since inputs with files run several times faster there.
pub fn scratch_folder() -> Result<TempDir> {
    let builder = || tempfile::Builder::new().prefix("covhound-").clone();
    let folder = builder().tempdir_in("/dev/shm").or_else(|_| builder().tempdir());
    folder.context("cannot make a scratch folder; set TMPDIR to a writable one")
}

/// A scratch folder, and the means to start processes that can write nowhere else.
pub struct Cell {
    folder: TempDir,
    ruleset: RulesetCreated,
    processes: Option<u64>,
}

impl Cell {
    pub fn new(also_writable: &[&Path]) -> Result<Self> {
        let folder = scratch_folder()?;
        let ruleset = ruleset(&[&[folder.path()], also_writable].concat())?;
        Ok(Self { folder, ruleset, processes: process_limit() })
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
        end_with_us(&mut command);
        let enter = move || {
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
            match ruleset.take().map(RulesetCreated::restrict_self) {
                Some(Ok(_)) => Ok(()),
                _ => Err(std::io::ErrorKind::PermissionDenied.into()),
            }
        };
        // SAFETY: between fork and exec, `enter` only makes system calls. It takes no lock and allocates nothing.
        unsafe { command.pre_exec(enter) };
        Ok(command)
    }
}

impl Drop for Cell {
    fn drop(&mut self) {
        let _ = self.empty();
    }
}
