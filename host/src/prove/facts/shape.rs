//! The order of a function's blocks, its loops, and its live registers.

use std::collections::BTreeSet;

use super::regions::RegionId;
use crate::model::program::{Block, BlockId, Function, Register, Value};

#[derive(Default)]
pub struct Shape {
    /// A weak topological order, after Bourdoncle: each edge leads to a later block, or else to the
    /// head of a loop that it lies in. Such an order exists even if `goto` jumps into a loop.
    pub order: Vec<Component>,
    /// For each block, the registers that are set before it and read in or after it.
    pub live: Vec<Vec<Register>>,
}

pub enum Component {
    Block(BlockId),
    Loop(Loop),
}

pub struct Loop {
    pub head: BlockId,
    pub body: Vec<Component>,
    /// All its blocks, with its head and those of inner loops.
    pub blocks: BTreeSet<BlockId>,
    /// The registers that it sets.
    pub sets: BTreeSet<Register>,
    pub writes: RegionId,
}

impl Shape {
    /// `writes` says what some blocks may write.
    pub fn of(function: &Function, writes: &mut dyn FnMut(&BTreeSet<BlockId>) -> RegionId) -> Self {
        let ranks = vec![UNSEEN; function.blocks.len()];
        let mut orderer = Orderer { function, writes, ranks, count: 0, stack: Vec::new() };
        let mut order = Vec::new();
        orderer.visit(0, &mut order);
        order.reverse();
        Self { order, live: live_registers(function) }
    }
}

const UNSEEN: usize = 0;
const PLACED: usize = usize::MAX;

struct Orderer<'a> {
    function: &'a Function,
    writes: &'a mut dyn FnMut(&BTreeSet<BlockId>) -> RegionId,
    /// When the depth-first search got to each block.
    ranks: Vec<usize>,
    count: usize,
    stack: Vec<BlockId>,
}

impl Orderer<'_> {
    /// Adds the components from a block on to `reversed`, the last one first. Returns the lowest rank
    /// that can be reached from the block.
    fn visit(&mut self, block: BlockId, reversed: &mut Vec<Component>) -> usize {
        self.stack.push(block);
        self.count += 1;
        self.ranks[block] = self.count;
        let mut lowest = PLACED;
        for edge in self.function.blocks[block].edges.iter().rev() {
            let known = self.ranks[edge.to];
            lowest =
                lowest.min(if known == UNSEEN { self.visit(edge.to, reversed) } else { known });
        }
        let own = self.ranks[block];
        if lowest < own {
            return lowest;
        }
        let start = self.stack.iter().rposition(|&each| each == block).unwrap_or_default();
        let members = self.stack.split_off(start);
        for &member in &members {
            self.ranks[member] = if member == block { PLACED } else { UNSEEN };
        }
        reversed.push(if lowest == own {
            Component::Loop(self.loop_of(block, members.into_iter().collect()))
        } else {
            Component::Block(block)
        });
        PLACED
    }

    fn loop_of(&mut self, head: BlockId, blocks: BTreeSet<BlockId>) -> Loop {
        let mut body = Vec::new();
        for edge in self.function.blocks[head].edges.iter().rev() {
            if self.ranks[edge.to] == UNSEEN {
                self.visit(edge.to, &mut body);
            }
        }
        body.reverse();
        let mut sets = BTreeSet::new();
        for block in blocks.iter().map(|&block| &self.function.blocks[block]) {
            sets.extend(set_within(block));
            sets.extend(block.edges.iter().flat_map(|edge| &edge.moves).map(|&(to, _)| to));
        }
        Loop { head, body, writes: (self.writes)(&blocks), blocks, sets }
    }
}

fn set_within(block: &Block) -> impl Iterator<Item = Register> {
    let result = block.end.call().and_then(|call| call.result);
    block.statements.iter().filter_map(|statement| statement.result()).chain(result)
}

fn live_registers(function: &Function) -> Vec<Vec<Register>> {
    let mut set_in = vec![None; function.registers.len()];
    let mut users = vec![Vec::new(); function.registers.len()];
    let mut entries = vec![Vec::new(); function.blocks.len()];
    for (id, block) in function.blocks.iter().enumerate() {
        set_within(block).for_each(|register| set_in[register] = Some(id));
        let moved = block.edges.iter().flat_map(|edge| &edge.moves).map(|&(_, value)| value);
        let used = block.statements.iter().flat_map(|each| each.uses()).chain(block.end.operands());
        used.chain(moved).filter_map(Value::register).for_each(|register| users[register].push(id));
        block.edges.iter().for_each(|edge| entries[edge.to].push((id, edge)));
    }

    // A register is live from each of its uses back to where it is set.
    let mut live = vec![Vec::new(); function.blocks.len()];
    for (register, mut pending) in users.into_iter().enumerate() {
        while let Some(block) = pending.pop() {
            if set_in[register] == Some(block) || live[block].last() == Some(&register) {
                continue;
            }
            live[block].push(register);
            let passing = entries[block]
                .iter()
                .filter(|(_, edge)| edge.moves.iter().all(|each| each.0 != register));
            pending.extend(passing.map(|&(from, _)| from));
        }
    }
    live
}
