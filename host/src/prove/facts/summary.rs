//! A program, with all that is worked out about it in advance.

use std::collections::{BTreeSet, HashMap};

use super::calls::{CallGraph, targets_of};
use super::pointers::{Pointers, Target, Targets};
use super::pruning::{private_objects, prune};
use super::regions::{RegionId, Regions};
use super::shape::Shape;
use crate::model::program::{
    Block, BlockId, Content, Edge, FunctionId, ObjectId, Program, Storage, Value,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct EdgeId {
    pub function: FunctionId,
    pub block: BlockId,
    pub index: usize,
}

/// The state in which an analysis enters its first function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Start {
    /// The function is `main`, and the variables have their first values.
    Program,
    /// The arguments and all variables that can change have any values.
    Anywhere,
}

pub struct CallFacts {
    /// The program's own functions that it may lead to.
    pub callees: Vec<FunctionId>,
    pub writes: RegionId,
}

pub struct Facts {
    pub program: Program,
    pub regions: Regions,
    /// The shape of each function. That of an opaque one is empty.
    pub shapes: Vec<Shape>,
    pub callees: Vec<BTreeSet<FunctionId>>,
    pub callers: Vec<BTreeSet<FunctionId>>,
    /// Whether each function can be called from where no analysis sees it. The call of `main` that
    /// starts the program does not count.
    pub is_entry: Vec<bool>,
    /// Whether each object is only ever used by its name.
    pub is_private: Vec<bool>,
    /// What code outside the program may write, with all that it may call back.
    pub foreign_writes: RegionId,
    call_sites: Vec<usize>,
    weights: Vec<u64>,
    /// Whether nothing can change each object.
    is_constant: Vec<bool>,
    /// Where the base of each address may lead.
    bases: HashMap<(FunctionId, Value), RegionId>,
    calls: HashMap<(FunctionId, BlockId), CallFacts>,
}

impl Facts {
    pub fn of(mut program: Program) -> Self {
        prune(&mut program);
        let is_private = private_objects(&program);
        let pointers = Pointers::analyse(&program);
        let graph = CallGraph::of(&program, &pointers, &is_private);
        let mut regions = Regions::new(program.objects.len(), &pointers.escaped);

        let mut shapes = Vec::new();
        let mut bases = HashMap::new();
        let mut calls = HashMap::new();
        let mut written = Targets::new();
        for (id, function) in program.functions.iter().enumerate() {
            written.extend(graph.written_by(&pointers, id, function.blocks.iter()));
            for (block_id, block) in function.blocks.iter().enumerate() {
                for address in block.statements.iter().flat_map(|statement| statement.addresses()) {
                    let region = || regions.intern(&pointers.reached_by(id, address.base));
                    bases.entry((id, address.base)).or_insert_with(region);
                }
                if let Some(call) = block.end.call() {
                    let (callees, leads_outside) = targets_of(&pointers, id, call);
                    let writes = regions.intern(&graph.written_by_calls(&callees, leads_outside));
                    calls.insert((id, block_id), CallFacts { callees, writes });
                }
            }
            let mut writes = |blocks: &BTreeSet<BlockId>| {
                let blocks = blocks.iter().map(|&block| &function.blocks[block]);
                regions.intern(&graph.written_by(&pointers, id, blocks))
            };
            let is_followed = !function.is_opaque && !function.blocks.is_empty();
            shapes.push(if is_followed {
                Shape::of(function, &mut writes)
            } else {
                Shape::default()
            });
        }

        let is_entry = (0..program.functions.len()).map(|id| {
            pointers.escaped.contains(&Target::Function(id))
                || graph.callers[id].iter().any(|&caller| program.functions[caller].is_opaque)
        });
        let is_constant = program.objects.iter().enumerate().map(|(id, object)| {
            let is_never_written =
                !regions.has_escaped(id) && !written.contains(&Target::Object(id));
            object.storage == Storage::ReadOnly || (object.is_static() && is_never_written)
        });
        Self {
            is_entry: is_entry.collect(),
            is_constant: is_constant.collect(),
            weights: graph.weights(&program, &pointers),
            foreign_writes: regions.intern(&graph.foreign_writes),
            callees: graph.callees,
            callers: graph.callers,
            call_sites: graph.call_sites,
            program,
            regions,
            shapes,
            is_private,
            bases,
            calls,
        }
    }

    pub fn block_of(&self, edge: EdgeId) -> &Block {
        &self.program.functions[edge.function].blocks[edge.block]
    }

    pub fn edge(&self, edge: EdgeId) -> &Edge {
        &self.block_of(edge).edges[edge.index]
    }

    /// The edges that are branches or vectors. An opaque function has none.
    pub fn edges_with_goals(&self) -> Vec<EdgeId> {
        let mut edges = Vec::new();
        for (function, each) in self.program.functions.iter().enumerate() {
            for (block, each) in each.blocks.iter().enumerate() {
                let with_goals =
                    (0..each.edges.len()).filter(|&at| !each.edges[at].goals.is_empty());
                edges.extend(with_goals.map(|index| EdgeId { function, block, index }));
            }
        }
        edges
    }

    /// Whether an analysis can go through a function's blocks.
    pub fn can_follow(&self, function: FunctionId) -> bool {
        !self.shapes[function].order.is_empty()
    }

    /// The region that an address with this base lies in.
    pub fn region_of(&self, function: FunctionId, base: Value) -> RegionId {
        self.bases[&(function, base)]
    }

    /// For the call that ends a block.
    pub fn call(&self, function: FunctionId, block: BlockId) -> &CallFacts {
        &self.calls[&(function, block)]
    }

    /// Whether it is worth following each call of a function, if one may cost this many statements.
    /// Following the only call of a function costs no more than taking that function by itself.
    pub fn is_cheap_to_inline(&self, function: FunctionId, most: u64) -> bool {
        self.weights[function] <= most || self.call_sites[function] == 1
    }

    pub fn is_constant(&self, object: ObjectId) -> bool {
        self.is_constant[object]
    }

    /// What an object holds when an analysis starts, if that is known.
    pub fn content_at(&self, start: Start, id: ObjectId) -> Option<&Content> {
        let object = &self.program.objects[id];
        let is_known = self.is_constant[id] || (start == Start::Program && !object.is_shared);
        if is_known { object.content.as_ref() } else { None }
    }

    /// Whether an object can change between two statements.
    pub fn is_volatile(&self, id: ObjectId) -> bool {
        let object = &self.program.objects[id];
        let is_own = self.is_constant[id] || (self.is_private[id] && !object.is_static());
        object.is_volatile || (self.program.is_concurrent && !is_own)
    }

    pub fn has_volatile(&self, region: RegionId) -> bool {
        self.program.is_concurrent || self.regions.named_in(region).any(|id| self.is_volatile(id))
    }

    /// These functions, and all that they may call.
    pub fn reachable_from(
        &self,
        functions: impl IntoIterator<Item = FunctionId>,
    ) -> BTreeSet<FunctionId> {
        let mut reached = BTreeSet::new();
        let mut pending: Vec<_> = functions.into_iter().collect();
        while let Some(function) = pending.pop() {
            if reached.insert(function) {
                pending.extend(&self.callees[function]);
            }
        }
        reached
    }
}
