//! The program states that have been seen, and which to expand next.
//!
//! A program with a counter or a sum among its globals has more states than any search can visit.
//! So states are grouped into regions, and each region's first state comes before any region's second.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::model::input::Input;
use crate::model::run::Read;
use crate::sys::rng::Rng;

const MOST_STATES: usize = 1 << 20;
/// The waiting and the resting states each hold about this many values and bytes of input.
const ROOM: usize = 1 << 21;

/// A state, and an input that stands in it after `depth` reads.
#[derive(Clone)]
pub struct Node {
    pub input: Arc<Input>,
    pub read: Read,
    pub depth: u32,
    /// How many of its call's answers it has been expanded with.
    pub answered: usize,
    /// 0 on the way to new coverage. Otherwise its number among the states of its region, from 1.
    rank: u32,
}

impl Node {
    fn room(&self) -> usize {
        8 + self.input.size()
    }
}

#[derive(Clone, Copy)]
struct Seen {
    /// The fewest reads in which it was reached.
    depth: u32,
    rank: u32,
}

#[derive(Default)]
pub struct Frontier {
    states: FxHashMap<u64, Seen>,
    region_sizes: FxHashMap<u32, u32>,
    /// By rank, then by depth, then by age.
    waiting: BTreeMap<(u32, u32, u64), Node>,
    waiting_room: usize,
    nodes_made: u64,
    /// States that have met every known answer.
    resting: VecDeque<Node>,
    resting_room: usize,
}

impl Frontier {
    /// Whether the state is new, or now reached in fewer reads.
    pub fn is_news(&self, read: &Read, depth: u32) -> bool {
        self.states.get(&read.state).is_none_or(|seen| depth < seen.depth)
    }

    /// For a state that is news.
    pub fn add(&mut self, input: &Arc<Input>, read: &Read, depth: u32, brought_coverage: bool) {
        if self.states.len() == MOST_STATES {
            self.states.clear();
            self.region_sizes.clear();
        }
        let seen = self.states.entry(read.state).or_insert_with(|| {
            let size = self.region_sizes.entry(read.region).or_default();
            *size += 1;
            Seen { depth, rank: *size }
        });
        seen.depth = depth;
        let rank = if brought_coverage { 0 } else { seen.rank };
        self.push(Node { input: Arc::clone(input), read: read.clone(), depth, answered: 0, rank });
    }

    fn push(&mut self, node: Node) {
        self.waiting_room += node.room();
        self.nodes_made += 1;
        self.waiting.insert((node.rank, node.depth, self.nodes_made), node);
        while self.waiting_room > ROOM {
            self.waiting_room -= self.waiting.pop_last().map_or(0, |(_, dropped)| dropped.room());
        }
    }

    pub fn pop(&mut self) -> Option<Node> {
        loop {
            let (_, node) = self.waiting.pop_first()?;
            self.waiting_room -= node.room();
            // A shorter way to the same state makes this one pointless.
            if self.states.get(&node.read.state).is_none_or(|seen| seen.depth >= node.depth) {
                return Some(node);
            }
        }
    }

    pub fn rest(&mut self, node: Node) {
        self.resting_room += node.room();
        self.resting.push_back(node);
        while self.resting_room > ROOM {
            self.resting_room -= self.resting.pop_front().map_or(0, |dropped| dropped.room());
        }
    }

    /// For when there is a new answer to try.
    pub fn wake_all(&mut self) {
        self.resting_room = 0;
        std::mem::take(&mut self.resting).into_iter().for_each(|node| self.push(node));
    }

    pub fn pick_resting(&self, rng: &mut Rng) -> Option<&Node> {
        self.resting.get(rng.late(self.resting.len()))
    }

    /// The rank of the next state to expand.
    pub fn best_rank(&self) -> Option<u32> {
        self.waiting.first_key_value().map(|(_, node)| node.rank)
    }
}
