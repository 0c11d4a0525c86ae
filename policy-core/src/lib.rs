//! A PPO policy that gives the same bits on every target: integers only, and no allocator.
//!
//! ```
//! use policy_core::{Fixed, INPUTS, Settings, Trainer};
//!
//! let mut trainer = Trainer::new(Settings::PPO, 1)?;
//! let state = [Fixed::ratio(1, 2); INPUTS];
//! for _ in 0..400 {
//!     let action = trainer.act(&state);
//!     trainer.learn(if action == 3 { Fixed::ONE } else { Fixed::ZERO }, &state);
//! }
//! assert!(trainer.probabilities(&state)[3] > Fixed::ratio(1, 2));
//! # Ok::<(), policy_core::Error>(())
//! ```
#![no_std]
#![deny(missing_docs)]
#![cfg_attr(not(test), deny(clippy::float_arithmetic))]

#[cfg(test)]
extern crate std;

mod fixed;
mod float;
mod learner;
#[doc(hidden)]
pub mod link;
mod loss;
mod network;
mod number;
#[cfg(test)]
mod reference;
mod rng;
mod settings;
mod storage;
mod trainer;

pub use fixed::Fixed;
pub use network::Weights;
pub use settings::Settings;
pub use trainer::Trainer;

/// The number of features in a [`State`].
pub const INPUTS: usize = 11;
/// The number of actions that the policy chooses from.
pub const ACTIONS: usize = 8;

/// What the policy sees. Each feature is clipped to the range 0 to 1 before use.
pub type State = [Fixed; INPUTS];

static CRC: crc::Crc<u32> = crc::Crc::<u32>::new(&crc::CRC_32_ISO_HDLC);

/// Why settings or stored weights were refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Error {
    /// The named field of [`Settings`] is outside its documented range.
    Setting(&'static str),
    /// The buffer is too small; [`Weights::MAX_BYTES`] is always enough.
    BufferTooSmall,
    /// The bytes are not weights, or were changed after saving.
    Damaged,
    /// The weights were saved in this format version, which is newer than this crate.
    NewerFormat(u16),
    /// The weights belong to a network with other layer sizes.
    OtherShape,
}

impl core::fmt::Display for Error {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        match self {
            Self::Setting(name) => write!(f, "the setting `{name}` is out of range"),
            Self::BufferTooSmall => f.write_str("the buffer is too small for the weights"),
            Self::Damaged => f.write_str("the weights are damaged"),
            Self::NewerFormat(version) => write!(f, "the weights have the newer format {version}"),
            Self::OtherShape => f.write_str("the weights belong to a network of another shape"),
        }
    }
}

impl core::error::Error for Error {}
