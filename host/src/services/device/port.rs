//! Serial ports.

use std::io::ErrorKind;
use std::path::Path;
use std::time::Duration;

use anyhow::{Result, anyhow};
use serialport::{ClearBuffer, SerialPort, SerialPortType};

use super::link::Transport;
use crate::sys::error::bad_input;

const BAUD: u32 = 115_200;
const WRITE_TIMEOUT: Duration = Duration::from_millis(100);

/// Each port's path, and what is known of it.
pub fn ports() -> Result<Vec<(String, String)>> {
    // serialport panics where there is no sysfs, as in some containers.
    let found = match Path::new("/sys/class/tty").read_dir() {
        Ok(_) => serialport::available_ports()?,
        Err(_) => Vec::new(),
    };
    let mut ports: Vec<_> =
        found.into_iter().map(|port| (port.port_name, describe(port.port_type))).collect();
    ports.sort();
    Ok(ports)
}

fn describe(kind: SerialPortType) -> String {
    match kind {
        SerialPortType::UsbPort(usb) => {
            let id = format!("USB {:04x}:{:04x}", usb.vid, usb.pid);
            let words = [Some(id), usb.manufacturer, usb.product, usb.serial_number];
            words.into_iter().flatten().collect::<Vec<_>>().join(", ")
        }
        SerialPortType::BluetoothPort => "Bluetooth".into(),
        SerialPortType::PciPort | SerialPortType::Unknown => "serial port".into(),
    }
}

/// A serial port that is opened again after it fails. The port of a USB board may vanish for a
/// moment when the board resets.
pub struct Port {
    path: String,
    open: Result<Box<dyn SerialPort>>,
}

fn open(path: &str) -> Result<Box<dyn SerialPort>> {
    use serialport::ErrorKind::{Io, NoDevice};
    let port = serialport::new(path, BAUD).open().map_err(|error| match error.kind {
        Io(ErrorKind::NotFound) => bad_input!(
            "there is no port {path}. Plug the board in, and see `covhound devices` for its name"
        ),
        Io(ErrorKind::PermissionDenied) => anyhow!(
            "you have no permission to open {path}. Join the group that owns it, often dialout, and log in again"
        ),
        NoDevice => anyhow!(
            "{path} is busy. Close the other program that has it open, such as a serial monitor or another covhound"
        ),
        _ => bad_input!("cannot use {path} as a serial port: {error}. See `covhound devices`"),
    })?;
    port.clear(ClearBuffer::Input)?;
    Ok(port)
}

impl Port {
    pub fn open(path: &str) -> Result<Self> {
        Ok(Self { path: path.into(), open: Ok(open(path)?) })
    }

    /// Reads or writes through `act`, and returns the number of bytes. That is 0 after a time-out,
    /// and also after a failure, which is kept in `self.open`.
    fn transfer(
        &mut self,
        wait: Duration,
        act: impl FnOnce(&mut dyn SerialPort) -> std::io::Result<usize>,
    ) -> usize {
        let Ok(port) = &mut self.open else { return 0 };
        let done = port.set_timeout(wait).map_err(Into::into).and_then(|()| act(&mut **port));
        match done {
            Ok(length @ 1..) => return length,
            Err(error) if matches!(error.kind(), ErrorKind::TimedOut | ErrorKind::Interrupted) => {}
            Ok(_) => self.open = Err(anyhow!("it was closed")),
            Err(error) => self.open = Err(error.into()),
        }
        0
    }
}

impl Transport for Port {
    fn send(&mut self, bytes: &[u8]) -> Result<()> {
        if self.open.is_err() {
            self.open = open(&self.path);
        }
        self.transfer(WRITE_TIMEOUT, |port| port.write_all(bytes).map(|()| bytes.len()));
        Ok(())
    }

    fn receive(&mut self, buffer: &mut [u8], wait: Duration) -> Result<usize> {
        let length = self.transfer(wait, |port| port.read(buffer));
        if self.open.is_err() {
            std::thread::sleep(wait);
        }
        Ok(length)
    }

    fn trouble(&self) -> Option<String> {
        self.open.as_ref().err().map(|error| format!("Its port has failed: {error}"))
    }
}
