//! Finds the arc of gcov's graph that each edge of a translated function is.
//!
//! The two graphs have different blocks, since gcc joins some after it has written the `.gcno`. But
//! both have the same decisions in the same order, and the same counters between them. So an edge
//! is known by its *trail*: the counters that control passes from there to the next decision.

use crate::frontend::flow::Graph;
use crate::model::program::{BlockId, End, Function};

/// The index of gcov's exit block.
const EXIT: usize = 1;

#[derive(Debug, PartialEq, Eq)]
struct Trail {
    counters: Vec<usize>,
    end: TrailEnd,
}

#[derive(Debug, PartialEq, Eq)]
enum TrailEnd {
    /// The nth decision of the function.
    Decision(usize),
    Return,
    /// A call that never returns, or a loop with no way out.
    Never,
}

/// A way out of a block.
#[derive(Clone, Copy)]
struct Way {
    to: usize,
    counter: Option<usize>,
    /// The index of the arc, or of the edge in its block.
    index: usize,
}

/// What the two kinds of graph have in common.
struct Outline<'a> {
    ways: Vec<Vec<Way>>,
    /// The counters within each block. gcov's graph has them on its arcs instead.
    counters: &'a [Vec<usize>],
    returns: Vec<bool>,
    /// The blocks that have several ways out, in order.
    decisions: Vec<usize>,
    /// For each of those blocks, its index in `decisions`.
    ranks: Vec<Option<usize>>,
}

impl<'a> Outline<'a> {
    fn new(
        ways: Vec<Vec<Way>>,
        counters: &'a [Vec<usize>],
        returns: Vec<bool>,
        order: impl Iterator<Item = usize>,
    ) -> Self {
        let decisions: Vec<_> = order.filter(|&block| ways[block].len() > 1).collect();
        let mut ranks = vec![None; ways.len()];
        for (rank, &block) in decisions.iter().enumerate() {
            ranks[block] = Some(rank);
        }
        Self { ways, counters, returns, decisions, ranks }
    }

    fn of_graph(graph: &Graph) -> Self {
        let mut ways = vec![Vec::new(); graph.blocks.len()];
        let mut counters = 0..;
        for (index, arc) in graph.arcs.iter().enumerate() {
            let counter = if arc.counted { counters.next() } else { None };
            if !arc.fake {
                ways[arc.from].push(Way { to: arc.to, counter, index });
            }
        }
        let blocks = 0..graph.blocks.len();
        Self::new(ways, &[], blocks.clone().map(|block| block == EXIT).collect(), blocks)
    }

    fn of_function(function: &Function, counters: &'a [Vec<usize>], order: &[BlockId]) -> Self {
        let mut ways = Vec::new();
        let mut returns = Vec::new();
        for block in &function.blocks {
            let edges = block.edges.iter().enumerate();
            ways.push(
                edges.map(|(index, edge)| Way { to: edge.to, counter: None, index }).collect(),
            );
            returns.push(matches!(block.end, End::Return(_)));
        }
        Self::new(ways, counters, returns, order.iter().copied())
    }

    fn trail(&self, mut way: Way) -> Trail {
        let mut counters = Vec::new();
        for _ in 0..self.ways.len() {
            let within = self.counters.get(way.to).into_iter().flatten().copied();
            counters.extend(way.counter.into_iter().chain(within));
            let end = match (self.ranks[way.to], self.ways[way.to].first()) {
                (Some(rank), _) => TrailEnd::Decision(rank),
                (None, Some(&next)) => {
                    way = next;
                    continue;
                }
                (None, None) if self.returns[way.to] => TrailEnd::Return,
                (None, None) => TrailEnd::Never,
            };
            return Trail { counters, end };
        }
        // The two graphs have gone round the loop a different number of times.
        counters.sort_unstable();
        counters.dedup();
        Trail { counters, end: TrailEnd::Never }
    }
}

/// For each edge of a decision, its block, its index there, and the index of its arc. It is `None`
/// if the graphs differ. `counters` has those of each block, and `order` the blocks that end those
/// of the dump.
pub fn match_edges(
    function: &Function,
    (counters, order): (&[Vec<usize>], &[BlockId]),
    graph: &Graph,
) -> Option<Vec<(BlockId, usize, usize)>> {
    let ours = Outline::of_function(function, counters, order);
    let theirs = Outline::of_graph(graph);
    let entry = Way { to: 0, counter: None, index: 0 };
    if ours.decisions.len() != theirs.decisions.len() || ours.trail(entry) != theirs.trail(entry) {
        return None;
    }
    let mut matches = Vec::new();
    for (&block, &their_block) in ours.decisions.iter().zip(&theirs.decisions) {
        let arcs = theirs.ways[their_block].iter();
        let mut arcs: Vec<_> = arcs.map(|&arc| (theirs.trail(arc), arc.index)).collect();
        for &edge in &ours.ways[block] {
            let trail = ours.trail(edge);
            let mut alike = (0..arcs.len()).filter(|&at| arcs[at].0 == trail);
            let (Some(only), None) = (alike.next(), alike.next()) else { return None };
            matches.push((block, edge.index, arcs.swap_remove(only).1));
        }
        if !arcs.is_empty() {
            return None;
        }
    }
    Some(matches)
}
