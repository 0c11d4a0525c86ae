//! The serial link between covhound and its firmware. docs/wire.md describes the bytes.
//!
//! These items follow the protocol's version, and are no part of this crate's stable interface.

mod device;
mod frame;
mod measure;
mod message;
mod transfer;

pub use device::{Device, Event, Platform};
pub use frame::{Damaged, MAX_FRAME, Receiver, encode};
pub use measure::{Arithmetic, Costs, measure};
pub use message::{Answer, Command, Description, FromDevice, Greeting, Refusal, Request};
pub use transfer::{Download, continuation, upload};
