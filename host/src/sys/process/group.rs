//! A child process that is killed together with whatever it started.

use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitStatus, Stdio};

use anyhow::{Context, Result};
use rustix::process::{Pid, PidfdFlags, Signal, WaitId, WaitIdOptions, pidfd_open};

use super::child::{Child, Pipes};

/// A child in a process group of its own, which the terminal's Ctrl-C does not reach.
/// Dropping it kills the group.
pub struct Group {
    leader: std::process::Child,
    /// `None` on a kernel that has no such descriptors.
    pidfd: Option<OwnedFd>,
    /// How the leader ended, once it has been reaped.
    status: Option<ExitStatus>,
}

impl Group {
    pub fn spawn(command: &mut Command) -> std::io::Result<Self> {
        let leader = command.process_group(0).spawn()?;
        let pidfd = pidfd_open(Pid::from_child(&leader), PidfdFlags::empty()).ok();
        Ok(Self { leader, pidfd, status: None })
    }

    pub fn spawn_with_pipes(command: &mut Command) -> Result<(Self, Pipes)> {
        let (pipes, [stdin, stdout, stderr]) = Pipes::new()?;
        let spawned = Self::spawn(command.stdin(stdin).stdout(stdout).stderr(stderr));
        // The command would otherwise hold the child's ends open.
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
        let name = command.get_program().display();
        Ok((spawned.with_context(|| format!("cannot start {name}"))?, pipes))
    }

    pub fn leader(&self) -> Pid {
        Pid::from_child(&self.leader)
    }
}

impl Child for Group {
    fn id(&self) -> Option<Pid> {
        Some(self.leader())
    }

    fn end_notice(&self) -> Option<BorrowedFd<'_>> {
        self.pidfd.as_ref().map(AsFd::as_fd)
    }

    /// The leader is not reaped here, because its number could then pass to an unrelated process
    /// before the group is killed.
    fn has_ended(&self) -> bool {
        let options = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
        !matches!(rustix::process::waitid(WaitId::Pid(self.leader()), options), Ok(None))
    }

    fn end(&mut self) -> std::io::Result<ExitStatus> {
        if let Some(status) = self.status {
            return Ok(status);
        }
        let _ = rustix::process::kill_process_group(self.leader(), Signal::KILL);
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
