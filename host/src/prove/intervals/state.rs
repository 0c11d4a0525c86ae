//! What the interval analysis knows at the start of a block.

use super::memory::{Background, Join, Memory};
use super::range::Range;
use crate::model::program::{BlockId, FunctionId};
use crate::prove::facts::Holder;

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct State {
    /// Those of the block's live registers, in their order.
    pub values: Vec<Range>,
    pub memory: Memory,
}

/// What it takes to make sense of the states at one block.
pub struct Layout<'f> {
    pub function: FunctionId,
    pub block: BlockId,
    pub background: Background<'f>,
}

impl Layout<'_> {
    fn register(&self, index: usize) -> usize {
        self.background.facts.shapes[self.function].live[self.block][index]
    }

    /// The register that holds the value with this index.
    pub fn holder(&self, index: usize) -> Holder {
        Holder::Register(self.function, self.register(index))
    }
}

impl State {
    pub fn size(&self) -> u64 {
        (self.values.len() + self.memory.cells.len()) as u64
    }

    /// Makes it hold all that another state does.
    pub fn join(&mut self, other: &Self, layout: &Layout, join: Join) {
        let types = &layout.background.facts.program.functions[layout.function].registers;
        for (index, (ours, &theirs)) in self.values.iter_mut().zip(&other.values).enumerate() {
            *ours = join(*ours, theirs, types[layout.register(index)], layout.holder(index));
        }
        self.memory.join(&other.memory, layout.background, join);
    }
}
