//! What the interval analysis knows at the start of a block.

use super::memory::{Background, Join, Memory};
use super::range::Range;
use crate::model::program::Type;

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct State {
    /// Those of the block's live registers, in their order.
    pub values: Vec<Range>,
    pub memory: Memory,
}

/// What it takes to make sense of the states at one block.
pub struct Layout<'f> {
    /// The type of each value.
    pub types: Vec<Type>,
    pub background: Background<'f>,
}

impl State {
    pub fn size(&self) -> u64 {
        (self.values.len() + self.memory.cells.len()) as u64
    }

    /// Makes it hold all that another state does.
    pub fn join(&mut self, other: &Self, layout: &Layout, join: Join) {
        for ((ours, &theirs), &of) in self.values.iter_mut().zip(&other.values).zip(&layout.types) {
            *ours = join(*ours, theirs, of, None);
        }
        self.memory.join(&other.memory, layout.background, join);
    }
}
