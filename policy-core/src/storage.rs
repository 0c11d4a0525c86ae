//! Weights as bytes. docs/formats.md describes the layout.

use serde::ser::{Serialize, SerializeTuple, Serializer};

use crate::network::{Layers, SHAPE, is_bounded};
use crate::{CRC, Error, Fixed, Weights};

const MAGIC: [u8; 4] = *b"CVHW";
const FORMAT: u16 = 1;

impl Serialize for Layers<Fixed> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut tuple = serializer.serialize_tuple(self.parameters().count())?;
        self.parameters().try_for_each(|weight| tuple.serialize_element(&weight))?;
        tuple.end()
    }
}

impl Weights {
    /// A buffer of this size holds any saved weights.
    pub const MAX_BYTES: usize = size_of::<Self>() + 12;

    /// A CRC-32 of the parameters, to confirm that two trainers agree.
    pub fn checksum(&self) -> u32 {
        let mut digest = CRC.digest();
        self.0.parameters().for_each(|weight| digest.update(&weight.to_bits().to_le_bytes()));
        digest.finalize()
    }

    /// Writes the weights into `buffer` and returns the part that it used.
    pub fn save<'a>(&self, buffer: &'a mut [u8]) -> Result<&'a [u8], Error> {
        let record = (MAGIC, FORMAT, SHAPE, &self.0, self.checksum().to_le_bytes());
        Ok(postcard::to_slice(&record, buffer).map_err(|_| Error::BufferTooSmall)?)
    }

    /// Reads what [`save`](Self::save) wrote.
    pub fn load(bytes: &[u8]) -> Result<Self, Error> {
        let ((magic, format), rest) = take::<([u8; 4], u16)>(bytes)?;
        if magic != MAGIC || format == 0 {
            return Err(Error::Damaged);
        }
        if format > FORMAT {
            return Err(Error::NewerFormat(format));
        }
        let (shape, rest) = take::<[u8; 3]>(rest)?;
        if shape != SHAPE {
            return Err(Error::OtherShape);
        }
        let (mut weights, mut rest) = (Self(Layers::ZERO), rest);
        for weight in weights.0.parameters_mut() {
            (*weight, rest) = take(rest)?;
        }
        let whole =
            weights.0.parameters().all(is_bounded) && rest == weights.checksum().to_le_bytes();
        if whole { Ok(weights) } else { Err(Error::Damaged) }
    }
}

fn take<T: serde::de::DeserializeOwned>(bytes: &[u8]) -> Result<(T, &[u8]), Error> {
    postcard::take_from_bytes(bytes).map_err(|_| Error::Damaged)
}
