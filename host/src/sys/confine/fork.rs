//! What covhound does around the fork that starts a subject: in the child before it runs the
//! program, and in its own process beforehand.

use std::os::unix::process::CommandExt;
use std::process::Command;

use landlock::RulesetCreated;
use rustix::fs::Mode;
use rustix::process::Signal;

use super::filter::Filter;
use super::restrictions::{self, Addresses};
use super::seccomp;
use super::supervisor::SupervisorHandle;

/// Everything that a child needs to confine itself. It is made before the fork, because the child
/// may not allocate.
pub struct Sandbox {
    pub addresses: Addresses,
    pub max_processes: Option<u64>,
    /// Applying the rules uses them up.
    pub ruleset: Option<RulesetCreated>,
    pub filter: Filter,
    pub supervisor: Option<SupervisorHandle>,
}

impl Sandbox {
    fn enter(&mut self) -> std::io::Result<()> {
        rustix::process::umask(Mode::WGRP | Mode::WOTH);
        restrictions::limit_resources(self.addresses, self.max_processes)?;
        set_address_layout(self.addresses);
        restrictions::drop_privileges()?;
        let is_restricted = self.ruleset.take().is_some_and(|rules| rules.restrict_self().is_ok());
        if !is_restricted {
            return Err(std::io::ErrorKind::PermissionDenied.into());
        }
        match (self.filter, &self.supervisor) {
            (Filter::Notifying(program), Some(supervisor)) => supervisor.attach(program),
            (Filter::Killing(program), _) => seccomp::install(program),
            _ => Ok(()),
        }
    }
}

#[allow(unsafe_code)]
pub fn enter_after_fork(command: &mut Command, mut sandbox: Sandbox) {
    // SAFETY: between fork and exec, `enter` only makes system calls. It takes no lock and
    // allocates nothing.
    unsafe { command.pre_exec(move || sandbox.enter()) };
}

/// Turns address randomisation on or off for the program that this process starts next.
#[allow(unsafe_code)]
fn set_address_layout(addresses: Addresses) {
    let personality = if addresses == Addresses::Random { 0 } else { libc::ADDR_NO_RANDOMIZE };
    // SAFETY: this system call takes no pointers. A container may refuse it, which is harmless.
    unsafe { libc::personality(personality as libc::c_ulong) };
}

/// Keeps subjects from reading this process's memory and environment, even without Landlock.
pub fn hide_secrets() {
    let _ = rustix::process::set_dumpable_behavior(rustix::process::DumpableBehavior::NotDumpable);
}

/// Has the kernel kill the command's process if this thread dies, even by SIGKILL.
#[allow(unsafe_code)]
pub fn kill_when_thread_ends(command: &mut Command) {
    let ask = || Ok(rustix::process::set_parent_process_death_signal(Some(Signal::KILL))?);
    // SAFETY: between fork and exec, `ask` makes one system call.
    unsafe { command.pre_exec(ask) };
}

/// Returns free memory to the system. Each confined process starts as a fork of this one, which
/// costs time for every page in use.
#[allow(unsafe_code)]
pub fn release_unused_memory() {
    rayon::broadcast(|_| mimalloc::collect(true));
    #[cfg(target_env = "gnu")]
    // SAFETY: it only hands free pages, such as those that tree-sitter used, back to the system.
    unsafe {
        libc::malloc_trim(0);
    }
}
