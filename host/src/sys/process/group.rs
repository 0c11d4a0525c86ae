//! A child process that is killed together with whatever it started.

use std::os::unix::process::CommandExt;
use std::process::{Child, Command, ExitStatus};
use std::time::Duration;

use rustix::process::{Pid, Signal, WaitId, WaitIdOptions};

use super::procfs;
use crate::sys::interrupt;

/// A child in a process group of its own, which the terminal's Ctrl-C does not reach.
/// Dropping it kills the group.
pub struct Group {
    pub(super) leader: Child,
    /// How the leader ended, once it has been reaped.
    status: Option<ExitStatus>,
}

impl Group {
    pub fn spawn(command: &mut Command) -> std::io::Result<Self> {
        Ok(Self { leader: command.process_group(0).spawn()?, status: None })
    }

    pub(super) fn id(&self) -> Pid {
        Pid::from_child(&self.leader)
    }

    /// Whether the leader has ended. It is not reaped here, because its number could then pass to
    /// an unrelated process before the group is killed.
    pub(super) fn has_ended(&self) -> bool {
        let options = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
        !matches!(rustix::process::waitid(WaitId::Pid(self.id()), options), Ok(None))
    }

    /// Whether to stop waiting for a blocked subject, because the user has pressed Ctrl-C and the
    /// grace period is over. Giving up once shortens the grace period of all later subjects.
    pub fn give_up_if_blocked(&self, waited: Duration) -> bool {
        let is_overdue = interrupt::grace_period().is_some_and(|grace| waited > grace);
        let gives_up = is_overdue && procfs::is_blocked(self.id());
        if gives_up {
            interrupt::lose_patience();
        }
        gives_up
    }

    /// Kills whatever is left of the group, and tells how its leader ended.
    pub fn end(&mut self) -> std::io::Result<ExitStatus> {
        if let Some(status) = self.status {
            return Ok(status);
        }
        let _ = rustix::process::kill_process_group(self.id(), Signal::KILL);
        // The leader may have moved to another group.
        let _ = self.leader.kill();
        let status = self.leader.wait()?;
        self.status = Some(status);
        Ok(status)
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        let _ = self.end();
    }
}
