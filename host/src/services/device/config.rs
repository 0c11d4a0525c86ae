//! Which device the user chose.

use std::path::PathBuf;
use std::sync::Arc;

use super::emulator::{MACHINES, Machine};

#[derive(Clone)]
pub enum Address {
    Port(String),
    Emulated(&'static Machine),
}

impl Address {
    /// `text` is the path of a serial port, or the name of an emulated board such as
    /// `qemu:microbit`.
    pub fn parse(text: &str) -> Result<Self, String> {
        if !text.starts_with("qemu:") {
            return Ok(Self::Port(text.into()));
        }
        if let Some(machine) = MACHINES.iter().find(|machine| machine.name == text) {
            return Ok(Self::Emulated(machine));
        }
        let names = MACHINES.each_ref().map(|machine| machine.name);
        Err(format!("the emulated boards are {}", names.join(" and ")))
    }

    pub(super) fn name(&self) -> &str {
        match self {
            Self::Port(path) => path,
            Self::Emulated(machine) => machine.name,
        }
    }
}

/// Takes each line of a device's log.
pub type LogSink = Arc<dyn Fn(&str) + Send + Sync>;

#[derive(Clone)]
pub struct DeviceConfig {
    pub address: Address,
    /// The ELF file that the device runs. An emulator needs it, and so does decoding the log.
    pub firmware: Option<PathBuf>,
    pub log: LogSink,
}
