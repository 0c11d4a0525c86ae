//! The solver's answer when it finds a way along a branch. It is only a hint: the prover takes much to
//! be any value that is not, so a real run may go another way.

use std::collections::BTreeMap;

use super::program::{Source, Type};

#[derive(Default)]
pub struct Witness {
    /// The function that the way starts in, and the index of its source.
    pub function: String,
    pub unit: usize,
    pub arguments: Vec<Datum>,
    /// What static variables hold at the start, by their symbols.
    pub globals: Vec<(String, Pointee)>,
    /// What the program reads, in order.
    pub inputs: Vec<(Source, Given)>,
    /// Its calls of functions outside the sources, in order.
    pub stub_calls: Vec<StubCall>,
}

/// A number or a pointer.
pub struct Datum {
    /// Its bits, or `None` if they do not matter.
    pub number: Option<u64>,
    pub bytes: u32,
    pub pointee: Pointee,
}

/// What matters of the memory that a pointer points to.
#[derive(Default)]
pub struct Pointee {
    /// By their offsets.
    pub data: BTreeMap<u64, Datum>,
    /// It is a string that spells this number.
    pub spells: Option<i128>,
}

pub enum Given {
    Number(u64, Type),
    Buffer { length: u64, content: Pointee },
}

pub struct StubCall {
    pub name: String,
    pub result: Option<u64>,
    /// What it writes through each argument.
    pub outputs: Vec<Pointee>,
}

impl Pointee {
    /// Whatever lies further from a pointer than this is left out.
    pub const FARTHEST: u64 = 1 << 12;

    pub fn is_empty(&self) -> bool {
        self.data.is_empty() && self.spells.is_none()
    }

    /// What is known already stays as it is.
    pub fn add(&mut self, offset: u64, datum: Datum) {
        match self.data.get_mut(&offset) {
            Some(known) => {
                known.number = known.number.or(datum.number);
                known.pointee.spells = known.pointee.spells.or(datum.pointee.spells);
                for (offset, inner) in datum.pointee.data {
                    known.pointee.add(offset, inner);
                }
            }
            None if offset < Self::FARTHEST => {
                self.data.insert(offset, datum);
            }
            None => {}
        }
    }

    /// The byte at an offset, if that matters.
    pub fn byte_at(&self, offset: u64) -> Option<u8> {
        self.data.range(offset.saturating_sub(7)..=offset).find_map(|(&start, datum)| {
            let index = Some(offset - start).filter(|&index| index < datum.bytes.into())?;
            Some(datum.number?.to_le_bytes()[index as usize])
        })
    }

    /// Writes its numbers over some bytes. If those are too few, `padding` is added.
    pub fn write_over(&self, bytes: &mut Vec<u8>, padding: u8) {
        if let Some(number) = self.spells {
            *bytes = number.to_string().into_bytes();
        }
        for (&offset, datum) in &self.data {
            let Some(number) = datum.number else { continue };
            let (start, length) = (offset as usize, datum.bytes as usize);
            bytes.resize(bytes.len().max(start + length), padding);
            bytes[start..][..length].copy_from_slice(&number.to_le_bytes()[..length]);
        }
    }
}
