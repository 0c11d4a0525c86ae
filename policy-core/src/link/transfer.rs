//! The host's side of moving weights, in chunks that fit a frame.

use super::message::{CHUNK, Command};
use crate::network::is_bounded;
use crate::{Fixed, Trainer, Weights};

/// The commands that replace a device's weights.
pub fn upload(weights: &Weights) -> impl Iterator<Item = Command> {
    (0..weights.layers.parameters().count() as u16)
        .step_by(CHUNK)
        .map(|first| Command::Upload { first, parameters: weights.chunk(first) })
}

/// After `Start`, the commands that make a device go on as a trainer would whose window is empty.
pub fn continuation(trainer: &Trainer) -> impl Iterator<Item = Command> {
    upload(trainer.weights()).chain([Command::Reseed(trainer.learner.rng.0)])
}

impl Weights {
    pub(super) fn chunk(&self, first: u16) -> super::message::Chunk {
        self.layers.parameters().skip(first.into()).take(CHUNK).collect()
    }

    /// Changes nothing, and returns false, unless all of `chunk` is in range.
    pub(super) fn store(&mut self, first: u16, chunk: &[Fixed]) -> bool {
        let fits = !chunk.is_empty()
            && usize::from(first) + chunk.len() <= self.layers.parameters().count()
            && chunk.iter().copied().all(is_bounded);
        let targets = self.layers.parameters_mut().skip(first.into());
        targets.zip(chunk).filter(|_| fits).for_each(|(weight, new)| *weight = *new);
        fits
    }
}

/// Weights that are arriving from a device.
pub struct Download {
    weights: Weights,
    received: u16,
}

impl Download {
    /// Before the first chunk.
    pub const EMPTY: Self = Self { weights: Weights::ZERO, received: 0 };

    /// The command for the next chunk, until all are there.
    pub fn request(&self) -> Option<Command> {
        (usize::from(self.received) < self.weights.layers.parameters().count())
            .then_some(Command::Download { first: self.received })
    }

    /// Returns false for a chunk that no network can hold.
    pub fn receive(&mut self, chunk: &[Fixed]) -> bool {
        let fits = self.weights.store(self.received, chunk);
        self.received += if fits { chunk.len() as u16 } else { 0 };
        fits
    }

    /// What has arrived.
    pub fn finish(self) -> Weights {
        self.weights
    }
}
