//! The boards that QEMU emulates, with their UART on a socket.

use std::io::{ErrorKind, Read, Seek, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::process::Command;
use std::time::Duration;

use anyhow::{Result, anyhow};

use super::image::Image;
use super::link::Transport;
use crate::sys::confine;
use crate::sys::error::bad_input;
use crate::sys::process::{Child, Group};

const QEMU: &str = "qemu-system-arm";
/// How many bytes of what QEMU printed are quoted when it ends early.
const LONGEST_QUOTE: u64 = 400;

pub struct Machine {
    /// As `--device` takes it.
    pub name: &'static str,
    pub board: &'static str,
    name_in_qemu: &'static str,
    flash_start: u64,
}

pub static MACHINES: [Machine; 2] = [
    Machine {
        name: "qemu:microbit",
        board: "micro:bit v1",
        name_in_qemu: "microbit",
        flash_start: 0,
    },
    Machine {
        name: "qemu:stm32f405",
        board: "STM32F405",
        name_in_qemu: "netduinoplus2",
        flash_start: 0x0800_0000,
    },
];

/// What an emulated board's timer follows.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Timer {
    RealTime,
    /// One nanosecond for each instruction, which is repeatable but slower to emulate.
    Instructions,
}

pub fn has_qemu() -> bool {
    Command::new(QEMU).arg("--version").output().is_ok()
}

pub struct Emulator {
    process: Group,
    uart: UnixStream,
    stderr: std::fs::File,
}

impl Machine {
    pub(super) fn start(&self, image: &Image, timer: Timer) -> Result<Emulator> {
        if image.flash_start != self.flash_start {
            return Err(bad_input!(
                "{} is not built for the {}, whose flash starts at {:#x}. Name that board's firmware",
                image.path.display(),
                self.board,
                self.flash_start
            ));
        }
        let (uart, far_end) = UnixStream::pair()?;
        let stderr = tempfile::tempfile()?;
        let mut command = Command::new(QEMU);
        command.args(["-M", self.name_in_qemu, "-display", "none", "-monitor", "none"]);
        command.args(["-serial", "stdio", "-kernel"]).arg(std::path::absolute(&image.path)?);
        if timer == Timer::Instructions {
            command.args(["-icount", "shift=0"]);
        }
        command.stdin(OwnedFd::from(far_end.try_clone()?)).stdout(OwnedFd::from(far_end));
        confine::kill_when_thread_ends(command.stderr(stderr.try_clone()?));
        let process = Group::spawn(&mut command).map_err(|error| {
            anyhow!("cannot start {QEMU}: {error}. Install it; Debian's package has that name")
        })?;
        Ok(Emulator { process, uart, stderr })
    }
}

impl Emulator {
    /// The error for an emulator that no longer answers.
    fn ended(&mut self) -> anyhow::Error {
        let status = self.process.end().map_or(String::new(), |status| format!(" ({status})"));
        let mut printed = String::new();
        if self.stderr.rewind().is_ok() {
            let _ = (&self.stderr).take(LONGEST_QUOTE).read_to_string(&mut printed);
        }
        anyhow!("{}", format!("{QEMU} has ended{status}\n{printed}").trim_end())
    }
}

impl Transport for Emulator {
    fn send(&mut self, bytes: &[u8]) -> Result<()> {
        self.uart.write_all(bytes).map_err(|_| self.ended())
    }

    fn receive(&mut self, buffer: &mut [u8], wait: Duration) -> Result<usize> {
        self.uart.set_read_timeout(Some(wait.max(Duration::from_millis(1))))?;
        match self.uart.read(buffer) {
            Ok(length @ 1..) => Ok(length),
            Err(error)
                if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) =>
            {
                Ok(0)
            }
            _ => Err(self.ended()),
        }
    }
}
