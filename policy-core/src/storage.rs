//! Weights as bytes. docs/formats.md describes the layout.

use serde::ser::{Serialize, SerializeTuple, Serializer};

use crate::network::{Layers, SHAPE, is_bounded};
use crate::{CRC, Error, Fixed, Weights};

const MAGIC: [u8; 4] = *b"CVHW";
/// The second format has one more byte than the first, for the feature set.
const FIRST_FORMAT: u16 = 1;
const SECOND_FORMAT: u16 = 2;

impl Serialize for Layers<Fixed> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut tuple = serializer.serialize_tuple(self.parameters().count())?;
        self.parameters().try_for_each(|weight| tuple.serialize_element(&weight))?;
        tuple.end()
    }
}

impl Weights {
    /// A buffer of this size holds any saved weights.
    pub const MAX_BYTES: usize = size_of::<Layers<Fixed>>() + 13;

    /// A label that says which features the weights were trained on. It is 0 unless it has been set.
    /// Saving keeps it, but the link to a board does not, and no computation depends on it.
    pub fn feature_set(&self) -> u8 {
        self.feature_set
    }

    /// The same weights with another [`feature_set`](Self::feature_set).
    pub fn with_feature_set(self, feature_set: u8) -> Self {
        Self { feature_set, ..self }
    }

    /// A CRC-32 of the parameters, to confirm that two trainers agree.
    pub fn checksum(&self) -> u32 {
        let mut digest = CRC.digest();
        self.layers.parameters().for_each(|weight| digest.update(&weight.to_bits().to_le_bytes()));
        digest.finalize()
    }

    /// Writes the weights into `buffer` and returns the part that it used.
    pub fn save<'a>(&self, buffer: &'a mut [u8]) -> Result<&'a [u8], Error> {
        let rest = (SHAPE, &self.layers, self.checksum().to_le_bytes());
        let written = match self.feature_set {
            0 => postcard::to_slice(&(MAGIC, FIRST_FORMAT, rest), buffer),
            label => postcard::to_slice(&(MAGIC, SECOND_FORMAT, label, rest), buffer),
        };
        Ok(written.map_err(|_| Error::BufferTooSmall)?)
    }

    /// Reads what [`save`](Self::save) wrote.
    pub fn load(bytes: &[u8]) -> Result<Self, Error> {
        let ((magic, format), rest) = take::<([u8; 4], u16)>(bytes)?;
        if magic != MAGIC || format == 0 {
            return Err(Error::Damaged);
        }
        if format > SECOND_FORMAT {
            return Err(Error::NewerFormat(format));
        }
        let (feature_set, rest) = if format == FIRST_FORMAT { (0, rest) } else { take(rest)? };
        let (shape, rest) = take::<[u8; 3]>(rest)?;
        if shape != SHAPE {
            return Err(Error::OtherShape);
        }
        let (mut weights, mut rest) = (Self::ZERO.with_feature_set(feature_set), rest);
        for weight in weights.layers.parameters_mut() {
            (*weight, rest) = take(rest)?;
        }
        let whole =
            weights.layers.parameters().all(is_bounded) && rest == weights.checksum().to_le_bytes();
        if whole { Ok(weights) } else { Err(Error::Damaged) }
    }
}

fn take<T: serde::de::DeserializeOwned>(bytes: &[u8]) -> Result<(T, &[u8]), Error> {
    postcard::take_from_bytes(bytes).map_err(|_| Error::Damaged)
}
