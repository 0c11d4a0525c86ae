//! Makes sure that no process which a subject started outlives covhound.

use rustix::process::{Pid, Signal, WaitOptions, getpid};

use super::procfs;

/// While this lives, a descendant that loses its parent becomes a child of this process.
/// Dropping it kills all such children, even one that left its process group.
pub struct OrphanReaper {
    /// The children that this process had from the start, such as the `tee` of a shell's
    /// `>(tee log)`. They are the user's, and are left alone.
    inherited: Vec<Pid>,
}

impl OrphanReaper {
    pub fn open() -> Self {
        let _ = rustix::process::set_child_subreaper(Some(getpid()));
        Self { inherited: procfs::children_of(getpid()) }
    }
}

impl Drop for OrphanReaper {
    fn drop(&mut self) {
        // Killing a process makes orphans of its children, so each round takes one generation.
        loop {
            let mut orphans = procfs::children_of(getpid());
            orphans.retain(|child| !self.inherited.contains(child));
            if orphans.is_empty() {
                return;
            }
            for orphan in orphans {
                let _ = rustix::process::kill_process(orphan, Signal::KILL);
                let _ = rustix::process::waitpid(Some(orphan), WaitOptions::empty());
            }
        }
    }
}
