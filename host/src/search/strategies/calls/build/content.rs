//! The content of strings and buffers.

use super::builder::Builder;
use crate::model::api::SlotId;
use crate::model::calls::Value;

impl Builder<'_> {
    /// A string. A name that the test has used before is likely, since a file must be made before it
    /// can be found.
    pub fn text(&mut self, slot: SlotId) -> Vec<u8> {
        let mut text = match self.rng.below(16) {
            0..7 => self.earlier_text(),
            7 => self.corpus.examples.output(&mut self.rng).map(<[u8]>::to_vec),
            8 | 9 => self
                .earlier_text()
                .map(|start| [start, vec![self.letter(slot)], self.short_name()].concat()),
            10..12 => Some(self.short_name()),
            _ => None,
        }
        .unwrap_or_else(|| self.tokens(slot));
        text.truncate(text.iter().position(|&byte| byte == 0).unwrap_or(usize::MAX));
        text
    }

    fn short_name(&mut self) -> Vec<u8> {
        let length = if self.rng.one_in(8) { 1 + self.rng.small(64) } else { 1 };
        vec![b'a' + self.rng.small(26) as u8; length]
    }

    /// A byte that the code looks for in this slot, or else any.
    pub fn letter(&mut self, slot: SlotId) -> u8 {
        match self.rng.pick(&self.api.usages[slot].numbers).map(|&number| u8::try_from(number)) {
            Some(Ok(letter)) if !self.rng.one_in(4) => letter,
            _ if self.rng.one_in(3) => self.rng.one_of(*b"/.,"),
            _ => self.dictionary.byte(&mut self.rng),
        }
    }

    fn tokens(&mut self, slot: SlotId) -> Vec<u8> {
        let mut text = Vec::new();
        for _ in 0..=self.rng.small(6) {
            match self.rng.below(4) {
                0 => text.push(self.letter(slot)),
                1 => text.extend(self.short_name()),
                _ => text.extend(self.dictionary.token(&mut self.rng)),
            }
        }
        text
    }

    fn earlier_text(&mut self) -> Option<Vec<u8>> {
        let mut found = Vec::new();
        for step in &self.case.steps[..self.at] {
            step.walk(|value| {
                if let Value::Text(text, _) = value {
                    found.push(text);
                }
            });
        }
        found.get(self.rng.late(found.len())).map(|text| text.to_vec())
    }

    /// Exactly `size` bytes: random ones, a pattern that repeats, or text.
    pub fn bytes(&mut self, slot: SlotId, size: usize) -> Vec<u8> {
        let style = self.rng.below(6);
        let mut bytes = Vec::with_capacity(size);
        while bytes.len() < size {
            match style {
                0 => bytes.push(self.rng.bits() as u8),
                1 => bytes.push(self.letter(slot)),
                2 => bytes.push(b'a' + self.rng.small(26) as u8),
                3 => bytes.extend(self.tokens(slot)),
                // Runs and repeats are what a compressor looks for, and few other libraries mind them.
                _ if bytes.is_empty() || self.rng.one_in(2 + style) => {
                    bytes.push(self.dictionary.byte(&mut self.rng))
                }
                _ => {
                    let distance = 1 + self.rng.small(bytes.len());
                    for _ in 0..=self.rng.small(size.min(300)) {
                        bytes.push(bytes[bytes.len() - distance]);
                    }
                }
            }
        }
        bytes.truncate(size);
        bytes
    }

    /// The data for a buffer whose length is free: something that the library wrote, or new bytes.
    pub fn data(&mut self, slot: SlotId, size: usize) -> Vec<u8> {
        match self.corpus.examples.output(&mut self.rng) {
            Some(output) if self.rng.one_in(3) => output.to_vec(),
            _ => self.bytes(slot, size),
        }
    }
}
