//! What covhound needs of a running process, whether it started that itself or through a launcher.

use std::os::fd::{BorrowedFd, OwnedFd};
use std::process::ExitStatus;
use std::time::Duration;

use rustix::process::Pid;

use super::procfs;
use crate::sys::interrupt;

/// A process that leads a group of its own.
pub trait Child {
    /// `None` if it never came to exist.
    fn id(&self) -> Option<Pid>;

    /// A descriptor that becomes readable when it ends, if there is one.
    fn end_notice(&self) -> Option<BorrowedFd<'_>>;

    fn has_ended(&self) -> bool;

    /// Kills whatever is left of its group, and tells how it ended.
    fn end(&mut self) -> std::io::Result<ExitStatus>;
}

/// covhound's ends of a child's standard streams.
pub struct Pipes {
    pub(super) stdin: OwnedFd,
    pub(super) stdout: OwnedFd,
    pub(super) stderr: OwnedFd,
}

impl Pipes {
    /// It also returns the child's ends, in the order of their descriptors.
    pub fn new() -> std::io::Result<(Self, [OwnedFd; 3])> {
        let (their_stdin, stdin) = std::io::pipe()?;
        let (stdout, their_stdout) = std::io::pipe()?;
        let (stderr, their_stderr) = std::io::pipe()?;
        let ours = Self { stdin: stdin.into(), stdout: stdout.into(), stderr: stderr.into() };
        Ok((ours, [their_stdin.into(), their_stdout.into(), their_stderr.into()]))
    }
}

/// Whether to stop waiting for a blocked subject, because the user has pressed Ctrl-C and the grace
/// period is over. Giving up once shortens the grace period of all later subjects.
pub fn give_up_if_blocked(subject: Pid, waited: Duration) -> bool {
    let is_overdue = interrupt::grace_period().is_some_and(|grace| waited > grace);
    let gives_up = is_overdue && procfs::is_blocked(subject);
    if gives_up {
        interrupt::lose_patience();
    }
    gives_up
}
