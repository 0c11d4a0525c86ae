//! Tells which branches look like the failing side of an assertion, by the shape of the graph.

use super::graph::Graph;
use super::lines::BlockLines;

/// A failure is looked for this many blocks ahead.
const LONGEST_WAY: usize = 8;

/// Where a branch leads with no further decision.
#[derive(Clone, Copy)]
pub struct Failure<Line> {
    pub line: Line,
    /// The run ends there, or spins. Otherwise the branch only calls something on its own line.
    pub halts: bool,
}

pub struct Shape<'a> {
    blocks: &'a [BlockLines],
    /// The blocks that each one really leads to.
    successors: Vec<Vec<usize>>,
    /// Whether each ends in a call.
    calls: Vec<bool>,
}

impl<'a> Shape<'a> {
    pub fn of(graph: &Graph, blocks: &'a [BlockLines]) -> Self {
        let mut successors = vec![Vec::new(); blocks.len()];
        let mut calls = vec![false; blocks.len()];
        for arc in &graph.arcs {
            if arc.fake {
                calls[arc.from] = true;
            } else {
                successors[arc.from].push(arc.to);
            }
        }
        Self { blocks, successors, calls }
    }

    pub fn ways_out(&self, block: usize) -> usize {
        self.successors[block].len()
    }

    /// For a branch on the line `own` that leads to a block.
    pub fn failure(&self, own: u32, first: usize) -> Option<Failure<u32>> {
        let mut way = vec![first];
        let mut line = own;
        let mut has_left_line = false;
        let mut calls_on_own_line = false;
        while way.len() <= LONGEST_WAY {
            let block = way[way.len() - 1];
            line = self.blocks[block].all.last().copied().unwrap_or(line);
            has_left_line |= line != own;
            calls_on_own_line |= self.calls[block] && !has_left_line;
            match self.successors[block][..] {
                [] if self.calls[block] => return Some(Failure { line, halts: true }),
                [next] if way.contains(&next) => return Some(Failure { line, halts: true }),
                [next] => way.push(next),
                // The call was for a later part of the same condition.
                [_, _, ..] if !has_left_line => return None,
                _ => break,
            }
        }
        calls_on_own_line.then_some(Failure { line: own, halts: false })
    }
}
