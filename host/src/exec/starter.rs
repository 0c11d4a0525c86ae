//! Runs one command after another in a confinement, through a launcher if there is one.

use std::path::Path;
use std::process::Command;
use std::time::Duration;

use anyhow::Result;

use crate::model::run::{FRESH_TIME_LIMIT, Limits};
use crate::sys::confine::{Addresses, Confinement, Launcher, MAX_ADDRESS_SPACE, OnRefusal};
use crate::sys::process::{self, Child, Finished, Group, Pipes};

/// No process can fill its memory in less time than this, so a shorter run is not measured.
const TIME_TO_FILL_MEMORY: Duration = Duration::from_millis(20);

pub struct Starter {
    /// This comes first, so that it ends before its folder is removed.
    launcher: Option<Launcher>,
    pub confinement: Confinement,
}

impl Starter {
    /// The processes may write to `side_folder` as well as to their own.
    pub fn new(launcher: Option<Launcher>, side_folder: &Path) -> Result<Self> {
        Ok(Self { launcher, confinement: Confinement::new(&[side_folder], OnRefusal::Signal)? })
    }

    /// The caller adds arguments and variables, and may choose a folder inside the confinement's.
    pub fn command(&self, program: &Path) -> Result<Command> {
        if self.launcher.is_none() {
            return self.confinement.command(program, Addresses::Random);
        }
        let mut command = Command::new(program);
        command.current_dir(self.confinement.folder());
        Ok(command)
    }

    pub fn run(&mut self, command: &mut Command, stdin: &[u8]) -> Result<Finished> {
        if let Some(launcher) = &mut self.launcher {
            let (mut child, pipes) = launcher.spawn(&self.confinement, command)?;
            follow(&mut child, pipes, stdin)
        } else {
            let (mut child, pipes) = Group::spawn_with_pipes(command)?;
            follow(&mut child, pipes, stdin)
        }
    }
}

fn follow(child: &mut dyn Child, pipes: Pipes, stdin: &[u8]) -> Result<Finished> {
    let id = child.id();
    // A sanitizer reserves so many addresses that the kernel's limit on those cannot be used.
    let is_too_large = |id| process::resident_bytes(id) > Some(MAX_ADDRESS_SPACE);
    process::follow(child, pipes, stdin, Limits::FULL.output as usize, |waited| {
        waited > FRESH_TIME_LIMIT
            || id.is_some_and(|id| process::give_up_if_blocked(id, waited))
            || (waited > TIME_TO_FILL_MEMORY && id.is_some_and(is_too_large))
    })
}
