//! The frontier: the states that have been reached but not yet expanded, in order of priority.
//!
//! The order matters because a subject with a counter or a sum among its globals has more states
//! than any search can visit. A plain breadth-first search would spend all its time on states that
//! differ only in that counter. So states are grouped into *regions*. Two states are in one region
//! if each of their numbers lies between the same two constants of the source, since the subject's
//! conditions are then likely to treat them alike.
//!
//! Each state gets a *rank*, and lower ranks are expanded first. The first state found in a region
//! has rank 1, the second has rank 2, and so on. Suppose that the constants are 0 and 100, and that
//! a balance is seen at 5, 6, 7 and then 120. Their ranks are 1, 2, 3 and 1, so 120 is expanded
//! before 6 and 7. A state on the way to new coverage gets rank 0, and comes before all others.
//!
//! The frontier's memory is bounded. When it is full, the states that would come last are dropped.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::model::input::Input;
use crate::model::run::Read;
use crate::sys::rng::Rng;

/// When this many states have been seen, the record of them starts afresh.
const MAX_SEEN_STATES: usize = 1 << 20;
/// The limit on the total [`Node::size`] of the waiting nodes, and on that of the expanded ones.
const MAX_QUEUE_SIZE: usize = 1 << 21;
/// What a node counts for apart from its input.
const NODE_OVERHEAD: usize = 8;

/// A state, and a way to get there.
#[derive(Clone)]
pub struct Node {
    /// An input that brings the subject into the state.
    pub input: Arc<Input>,
    /// The read that the subject makes in the state.
    pub read: Read,
    /// The number of reads before that one.
    pub depth: u32,
    /// How many of the answers to its call have been tried in this state.
    pub answers_tried: usize,
    rank: u32,
}

impl Node {
    /// A measure of its memory, in values and bytes of input.
    fn size(&self) -> usize {
        NODE_OVERHEAD + self.input.size()
    }
}

#[derive(Clone, Copy)]
struct SeenState {
    /// The fewest reads in which it has been reached.
    depth: u32,
    /// Its number among the states of its region, from 1.
    rank: u32,
}

/// The order of expansion: lowest rank first, then fewest reads, then longest in the queue.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Priority {
    rank: u32,
    depth: u32,
    arrival: u64,
}

#[derive(Default)]
pub struct Frontier {
    seen: FxHashMap<u64, SeenState>,
    states_per_region: FxHashMap<u32, u32>,
    waiting: BTreeMap<Priority, Node>,
    waiting_size: usize,
    arrivals: u64,
    /// Nodes in which every known answer has been tried, oldest first. They are kept because more
    /// answers may be learnt.
    expanded: VecDeque<Node>,
    expanded_size: usize,
}

impl Frontier {
    pub fn has_seen(&self, read: &Read) -> bool {
        self.seen.contains_key(&read.state)
    }

    /// Whether the state at this read is unseen, or has only been reached in more reads than this.
    pub fn is_new_or_shallower(&self, read: &Read, depth: u32) -> bool {
        self.seen.get(&read.state).is_none_or(|seen| depth < seen.depth)
    }

    /// Queues a state for which [`Self::is_new_or_shallower`] holds.
    pub fn add(&mut self, input: &Arc<Input>, read: &Read, depth: u32, found_coverage: bool) {
        if self.seen.len() == MAX_SEEN_STATES {
            self.seen.clear();
            self.states_per_region.clear();
        }
        let seen = self.seen.entry(read.state).or_insert_with(|| {
            let count = self.states_per_region.entry(read.region).or_default();
            *count += 1;
            SeenState { depth, rank: *count }
        });
        seen.depth = depth;
        let rank = if found_coverage { 0 } else { seen.rank };
        let input = Arc::clone(input);
        self.enqueue(Node { input, read: read.clone(), depth, answers_tried: 0, rank });
    }

    fn enqueue(&mut self, node: Node) {
        self.waiting_size += node.size();
        self.arrivals += 1;
        let priority = Priority { rank: node.rank, depth: node.depth, arrival: self.arrivals };
        self.waiting.insert(priority, node);
        while self.waiting_size > MAX_QUEUE_SIZE
            && let Some((_, dropped)) = self.waiting.pop_last()
        {
            self.waiting_size -= dropped.size();
        }
    }

    /// Takes the next node to expand. A node is skipped if a shorter way to its state has been
    /// found since it was queued.
    pub fn pop(&mut self) -> Option<Node> {
        loop {
            let (_, node) = self.waiting.pop_first()?;
            self.waiting_size -= node.size();
            if self.seen.get(&node.read.state).is_none_or(|seen| seen.depth >= node.depth) {
                return Some(node);
            }
        }
    }

    /// Keeps a node in which every known answer has been tried.
    pub fn keep_expanded(&mut self, node: Node) {
        self.expanded_size += node.size();
        self.expanded.push_back(node);
        while self.expanded_size > MAX_QUEUE_SIZE
            && let Some(dropped) = self.expanded.pop_front()
        {
            self.expanded_size -= dropped.size();
        }
    }

    /// Queues the expanded nodes again, so that newly learnt answers get tried in them.
    pub fn requeue_expanded(&mut self) {
        self.expanded_size = 0;
        for node in std::mem::take(&mut self.expanded) {
            self.enqueue(node);
        }
    }

    /// Picks an expanded node. Recent ones are likelier.
    pub fn pick_expanded(&self, rng: &mut Rng) -> Option<&Node> {
        self.expanded.get(rng.late(self.expanded.len()))
    }

    /// How many nodes have been queued so far.
    pub fn arrivals(&self) -> u64 {
        self.arrivals
    }

    /// The rank of the next state to expand.
    pub fn next_rank(&self) -> Option<u32> {
        self.waiting.first_key_value().map(|(_, node)| node.rank)
    }
}
