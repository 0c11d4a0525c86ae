//! Frames: a zero, the COBS form of a postcard message and its CRC-32, and another zero.

use postcard::ser_flavors::crc::CrcModifier;
use postcard::ser_flavors::{Cobs, Slice};
use serde::Serialize;

use crate::{CRC, Error};

/// The longest frame, with both its zeros.
pub const MAX_FRAME: usize = 256;

/// Writes a message's frame into `buffer`, and returns the part that it used.
pub fn encode<'a>(
    message: &impl Serialize,
    buffer: &'a mut [u8; MAX_FRAME],
) -> Result<&'a [u8], Error> {
    // The first zero ends whatever noise came before.
    buffer[0] = 0;
    let length = Cobs::try_new(Slice::new(&mut buffer[1..]))
        .and_then(|cobs| {
            postcard::serialize_with_flavor(message, CrcModifier::new(cobs, CRC.digest()))
        })
        .map_err(|_| Error::BufferTooSmall)?
        .len();
    Ok(&buffer[..=length])
}

/// A frame that is too long, is not COBS, or fails its CRC.
#[derive(Debug, PartialEq, Eq)]
pub struct Damaged;

/// Finds the frames in a stream of bytes.
pub struct Receiver {
    bytes: [u8; MAX_FRAME - 2],
    /// One more than there is room for, once the frame is too long.
    length: usize,
}

impl Receiver {
    /// One that has seen nothing.
    pub const EMPTY: Self = Self { bytes: [0; _], length: 0 };

    /// Takes one byte. If that ends a frame, gives the bytes of its message.
    pub fn push(&mut self, byte: u8) -> Option<Result<&[u8], Damaged>> {
        if byte != 0 {
            if let Some(slot) = self.bytes.get_mut(self.length) {
                *slot = byte;
            }
            self.length = self.length.min(self.bytes.len()) + 1;
            return None;
        }
        let length = core::mem::take(&mut self.length);
        (length > 0).then(|| self.bytes.get_mut(..length).and_then(unwrap).ok_or(Damaged))
    }
}

fn unwrap(frame: &mut [u8]) -> Option<&[u8]> {
    let length = cobs::decode_in_place(frame).ok()?;
    let (message, crc) = frame[..length].split_last_chunk()?;
    (CRC.checksum(message) == u32::from_le_bytes(*crc)).then_some(message)
}
