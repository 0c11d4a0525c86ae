//! Precautions that covhound takes as the parent of its subjects.

use std::os::unix::process::CommandExt;
use std::process::Command;

use rustix::process::Signal;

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
