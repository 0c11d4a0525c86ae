//! A microcontroller that runs the policy: how it is reached, and what is said to it.

mod emulator;
#[cfg(test)]
mod faults;
mod image;
mod link;
mod port;
mod session;

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Result, anyhow, bail};
use policy_core::link::{Answer, Command, Description, Greeting};
use serde::Serialize;

pub use self::emulator::{MACHINES, Machine, Timer, has_qemu};
use self::image::Image;
use self::link::{Link, Transport};
pub use self::port::ports;
pub use self::session::{Decision, Origin, Session};
use crate::sys::error::bad_input;

const REFLASH: &str = "Build the firmware of this covhound with scripts/firmware.sh, and flash it";

#[derive(Clone)]
pub enum Address {
    Port(String),
    Emulated(&'static Machine),
}

impl Address {
    pub fn parse(text: &str) -> Result<Self, String> {
        if !text.starts_with("qemu:") {
            return Ok(Self::Port(text.into()));
        }
        let machine = MACHINES.iter().find(|machine| machine.name == text);
        machine.map(Self::Emulated).ok_or_else(|| {
            format!("the emulated boards are {}", MACHINES.each_ref().map(|m| m.name).join(" and "))
        })
    }

    fn name(&self) -> &str {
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
    pub firmware: Option<PathBuf>,
    pub log: LogSink,
}

/// What a run said to its device.
#[derive(Clone, Default, Serialize)]
pub struct Traffic {
    pub port: String,
    pub board: String,
    pub round_trips: u64,
    /// Requests that were sent again for want of a reply.
    pub repeats: u64,
    /// How often the board had lost its session and was brought back.
    pub resets: u64,
}

/// A device that has passed the handshake.
pub struct Board {
    link: Link,
    /// Once it is known to be the one that runs.
    image: Option<(Image, LogSink)>,
}

impl Board {
    pub fn connect(settings: &DeviceConfig, timer: Timer) -> Result<Self> {
        let image = settings.firmware.as_deref().map(Image::read).transpose()?;
        let name = settings.address.name();
        let transport: Box<dyn Transport> = match (&settings.address, &image) {
            (Address::Port(path), _) => Box::new(port::Port::open(path)?),
            (Address::Emulated(machine), Some(image)) => Box::new(machine.start(image, timer)?),
            (Address::Emulated(_), None) => {
                return Err(bad_input!(
                    "{name} needs the firmware to run. Build it with scripts/firmware.sh, and name it with --firmware"
                ));
            }
        };
        let mut board = Self::greet(Link::new(name, transport))?;
        let description = board.describe()?;
        board.link.traffic.board = description.board.as_str().into();
        match image {
            Some(image) if image.flash_size == u64::from(description.flash) => {
                board.image = Some((image, settings.log.clone()));
            }
            Some(image) => (settings.log)(&format!(
                "its log is not shown, because it runs another build than {}",
                image.path.display()
            )),
            None => {}
        }
        board.show_logs();
        Ok(board)
    }

    fn greet(mut link: Link) -> Result<Self> {
        let (ours, name) = (Greeting::OURS, link.traffic.port.clone());
        let answer = link.exchange(&Command::Hello)?;
        let shape = |greeting: Greeting| greeting.shape.map(|size| size.to_string()).join("-");
        match answer {
            Answer::Hello(theirs) if theirs.protocol != ours.protocol => bail!(
                "the firmware on {name} speaks version {} of the protocol, and this covhound version {}. {REFLASH}",
                theirs.protocol,
                ours.protocol
            ),
            Answer::Hello(theirs) if theirs != ours => bail!(
                "the network on {name} has the shape {}, and this covhound's {}. {REFLASH}",
                shape(theirs),
                shape(ours)
            ),
            Answer::Hello(_) => Ok(Self { link, image: None }),
            other => Err(unexpected(&other)),
        }
    }

    pub fn ask(&mut self, command: &Command) -> Result<Answer> {
        let answer = self.link.exchange(command);
        self.show_logs();
        answer
    }

    pub fn describe(&mut self) -> Result<Description> {
        match self.ask(&Command::Describe)? {
            Answer::Description(description) => Ok(description),
            other => Err(unexpected(&other)),
        }
    }

    fn show_logs(&mut self) {
        if let Some((image, sink)) = &self.image {
            self.link.logs.drain(..).for_each(|message| sink(&image.decode_log(&message)));
        }
    }
}

pub fn unexpected(answer: &Answer) -> anyhow::Error {
    anyhow!("the device gave an answer that does not fit its request: {answer:?}. {REFLASH}")
}
