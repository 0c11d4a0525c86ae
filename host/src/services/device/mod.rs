//! A microcontroller that runs the search's policy, on a serial port or in QEMU.
//!
//! From the top down:
//! - [`config`]: which device the user chose.
//! - [`session`]: a trainer that runs on a board, and is restored if the board resets.
//! - [`board`]: the connection, the handshake and the device's log.
//! - [`link`]: one request and its reply, over an unreliable line.
//! - [`port`] and [`emulator`]: the two kinds of line.
//! - [`image`]: the firmware's ELF file.
//! - [`faults`]: tests of sessions over a line that spoils frames.

mod board;
mod config;
mod emulator;
#[cfg(test)]
mod faults;
mod image;
mod link;
mod port;
mod session;

pub use self::board::{Board, unexpected};
pub use self::config::{Address, DeviceConfig, LogSink};
pub use self::emulator::{MACHINES, Timer, has_qemu};
pub use self::link::Traffic;
pub use self::port::ports;
pub use self::session::{Decision, Session, TrainerConfig};
