//! Connects to a device, checks that its firmware suits this covhound, and passes on its log.

use anyhow::{Result, anyhow, ensure};
use policy_core::link::{Answer, Command, Description, Greeting};

use super::config::{Address, DeviceConfig, LogSink};
use super::emulator::Timer;
use super::image::Image;
use super::link::{Link, Transport};
use super::port::Port;
use crate::sys::error::bad_input;

pub(super) const REFLASH: &str =
    "Build the firmware of this covhound with scripts/firmware.sh, and flash it";

/// A device that has passed the handshake.
pub struct Board {
    pub(super) link: Link,
    /// What decodes the log, and where that goes. It is set only if the device runs this image.
    image: Option<(Image, LogSink)>,
}

impl Board {
    pub fn connect(config: &DeviceConfig, timer: Timer) -> Result<Self> {
        let image = config.firmware.as_deref().map(Image::read).transpose()?;
        let name = config.address.name();
        let transport: Box<dyn Transport> = match (&config.address, &image) {
            (Address::Port(path), _) => Box::new(Port::open(path)?),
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
                board.image = Some((image, config.log.clone()));
            }
            Some(image) => (config.log)(&format!(
                "its log is not shown, because it runs another build than {}",
                image.path.display()
            )),
            None => {}
        }
        board.show_logs();
        Ok(board)
    }

    /// The handshake, which fails unless the firmware has our protocol and our network.
    pub(super) fn greet(mut link: Link) -> Result<Self> {
        let theirs = match link.exchange(&Command::Hello)? {
            Answer::Hello(greeting) => greeting,
            other => return Err(unexpected(&other)),
        };
        let ours = Greeting::OURS;
        let name = &link.traffic.port;
        ensure!(
            theirs.protocol == ours.protocol,
            "the firmware on {name} speaks version {} of the protocol, and this covhound version {}. {REFLASH}",
            theirs.protocol,
            ours.protocol
        );
        let shape = |greeting: Greeting| greeting.shape.map(|size| size.to_string()).join("-");
        ensure!(
            theirs == ours,
            "the network on {name} has the shape {}, and this covhound's {}. {REFLASH}",
            shape(theirs),
            shape(ours)
        );
        Ok(Self { link, image: None })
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
            for message in self.link.logs.drain(..) {
                sink(&image.decode_log(&message));
            }
        }
    }
}

/// The error for an answer of the wrong kind.
pub fn unexpected(answer: &Answer) -> anyhow::Error {
    anyhow!("the device gave an answer that does not fit its request: {answer:?}. {REFLASH}")
}
