//! What the two sides say. The order of variants and fields is the wire format.

use serde::{Deserialize, Serialize};

use super::measure::{Arithmetic, Costs};
use crate::network::SHAPE;
use crate::{Fixed, Settings, State};

/// The most parameters in one message.
pub(super) const CHUNK: usize = 32;
pub(super) type Chunk = heapless::Vec<Fixed, CHUNK>;

/// From the host.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Request {
    /// One more than that of the request before, unless this is a repeat.
    pub sequence: u32,
    /// What to do.
    pub command: Command,
}

/// What a device can do.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[allow(missing_docs)]
pub enum Command {
    /// The handshake, which keeps its bytes in every version.
    Hello,
    Describe,
    /// Opens a session with a new trainer.
    Start {
        settings: Settings,
        seed: u64,
    },
    /// The first decision.
    Act(State),
    /// A whole episode: learns from the last decision, and makes the next.
    Step {
        reward: Fixed,
        next: State,
    },
    /// Replaces the parameters from index `first` on, and forgets the window.
    Upload {
        first: u16,
        parameters: Chunk,
    },
    Download {
        first: u16,
    },
    /// Sets the state of the random numbers.
    Reseed([u32; 4]),
    /// Times the learner in the trainer's memory, and so ends the session.
    Measure {
        arithmetic: Arithmetic,
        settings: Settings,
    },
}

/// From the device.
#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
#[allow(missing_docs)]
pub enum FromDevice<'a> {
    Reply {
        sequence: u32,
        answer: Answer,
    },
    /// One defmt message, in its raw encoding.
    Log(&'a [u8]),
}

/// What a command gave.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[allow(missing_docs)]
pub enum Answer {
    Hello(Greeting),
    Description(Description),
    /// With the checksum of the weights.
    Done(u32),
    Decision {
        action: u8,
        checksum: u32,
    },
    Parameters(Chunk),
    Costs(Costs),
    Refused(Refusal),
}

/// What both sides must agree on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Greeting {
    /// The version of the protocol, and of the algorithm's bits.
    pub protocol: u16,
    /// The numbers of inputs, hidden units and actions.
    pub shape: [u8; 3],
}

impl Greeting {
    /// That of this crate.
    pub const OURS: Self = Self { protocol: 1, shape: SHAPE };
}

/// A board and its firmware. Sizes are in bytes.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[allow(missing_docs)]
pub struct Description {
    pub board: heapless::String<32>,
    /// How often the timer ticks in a second.
    pub timer_hertz: u32,
    /// The timer's ticks for [`Self::CALIBRATION_TURNS`] turns of a loop of two instructions, twice.
    pub calibration: [u32; 2],
    pub flash: u32,
    pub static_ram: u32,
    /// Since the last reset.
    pub peak_stack: u32,
}

impl Description {
    /// Enough for a timer that is far slower than the core.
    pub const CALIBRATION_TURNS: u32 = 100_000;
}

/// Why a command was not carried out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Refusal {
    /// It does not follow the last request of a session, as after a reset.
    OutOfSequence,
    /// A setting, an index or a weight is out of range.
    OutOfRange,
    /// It is not a command of this version.
    Unknown,
}
