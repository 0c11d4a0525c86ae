//! Numbers the lines that gcov reports, and follows its rules for which blocks belong to each.

use std::collections::BTreeMap;

use super::graph::Graph;
use crate::model::coverage::Place;

/// gcov reports a line once for each source that it occurs in. If two functions start on the same
/// line, as two instances of a template do, it also keeps their lines apart.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct LineKey {
    unit: usize,
    /// The index of the function, if that shares its first line with another.
    instance: Option<usize>,
    place: Place,
}

/// The numbers of one block's lines.
#[derive(Clone, Default)]
pub struct BlockLines {
    pub all: Vec<u32>,
    /// The lines on which the block ends. gcov lists the block's branches under these.
    pub ended: Vec<u32>,
}

#[derive(Default)]
pub struct LineTable {
    /// The place of each line, by its number.
    pub places: Vec<Place>,
    /// For each function, the lines of each of its blocks.
    pub blocks: Vec<Vec<BlockLines>>,
    numbers: BTreeMap<LineKey, u32>,
    has_ending_block: Vec<bool>,
}

impl LineTable {
    pub fn of(graphs: &[Graph]) -> Self {
        let mut functions_by_start = BTreeMap::new();
        for graph in graphs.iter().filter(|graph| !graph.artificial) {
            *functions_by_start.entry((graph.unit, &graph.start)).or_insert(0) += 1;
        }
        let mut table = Self::default();
        for (index, graph) in graphs.iter().enumerate() {
            let mut blocks = vec![BlockLines::default(); graph.blocks.len()];
            if !graph.artificial {
                let shares_start = functions_by_start[&(graph.unit, &graph.start)] > 1;
                table.add_function(graph, shares_start.then_some(index), &mut blocks);
            }
            table.blocks.push(blocks);
        }
        table
    }

    /// The lines that gcov counts as run when this block runs. If any block ends on a line, only
    /// such blocks count for it.
    pub fn lines_run_by(&self, block: &BlockLines) -> Vec<u32> {
        let counts =
            |line: &u32| block.ended.contains(line) || !self.has_ending_block[*line as usize];
        block.all.iter().copied().filter(counts).collect()
    }

    fn add_function(&mut self, graph: &Graph, instance: Option<usize>, blocks: &mut [BlockLines]) {
        for (index, (block, runs)) in blocks.iter_mut().zip(&graph.blocks).enumerate() {
            // gcov takes the last block for the exit, although that is really block 1.
            let is_entry_or_exit = index == 0 || index + 1 == graph.blocks.len();
            for (file, lines) in runs {
                let mut lines = lines.clone();
                lines.sort_unstable();
                for line in lines {
                    let place = Place { file: file.clone(), line };
                    let instance = if graph.spans(&place) { instance } else { None };
                    block.all.push(self.number(LineKey { unit: graph.unit, instance, place }));
                }
                if !is_entry_or_exit && let Some(&last) = block.all.last() {
                    block.ended.push(last);
                    self.has_ending_block[last as usize] = true;
                }
            }
        }
    }

    fn number(&mut self, key: LineKey) -> u32 {
        *self.numbers.entry(key).or_insert_with_key(|key| {
            self.places.push(key.place.clone());
            self.has_ending_block.push(false);
            self.places.len() as u32 - 1
        })
    }
}
