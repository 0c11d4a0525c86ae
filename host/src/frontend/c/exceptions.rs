//! Takes out of C++'s flow graphs what exists only for exceptions, and notes what gcov will report of it.
//!
//! The body of a `catch` is the user's code and stays. The arcs from calls that may throw, the choice among handlers
//! and the clean-up at a closing brace go.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use crate::frontend::flow::Graph;
use crate::model::coverage::Place;
use crate::model::document::Document;

#[derive(Clone, Default)]
pub struct Hidden {
    /// By unit and line, whether each branch counts, in gcov's order.
    branches: BTreeMap<(usize, Place), VecDeque<bool>>,
    lines: BTreeSet<(String, Place)>,
    /// By unit and name: copies of inline functions that the linker drops.
    copies: BTreeSet<(usize, String)>,
}

impl Hidden {
    pub fn has_line(&self, unit: usize, function: &str, place: &Place) -> bool {
        self.copies.contains(&(unit, function.into()))
            || self.lines.contains(&(function.into(), place.clone()))
    }

    /// Whether each of the next branches that gcov gives for a line counts.
    pub fn next_branches(&mut self, unit: usize, place: &Place, count: usize) -> Vec<bool> {
        let mut known = self.branches.get_mut(&(unit, place.clone()));
        (0..count)
            .map(|_| known.as_mut().and_then(|known| known.pop_front()).unwrap_or(true))
            .collect()
    }
}

fn places(graph: &Graph, block: usize) -> impl Iterator<Item = Place> {
    let runs = graph.blocks[block].iter();
    runs.flat_map(|(file, lines)| lines.iter().map(|&line| Place { file: file.clone(), line }))
}

/// For each block, whether it ends in a call that may throw, and whether it can be reached without an exception.
fn classify(graph: &Graph) -> [Vec<bool>; 2] {
    let [mut calls, mut is_normal] = [(); 2].map(|()| vec![false; graph.blocks.len()]);
    graph
        .arcs
        .iter()
        .filter(|arc| arc.fake && arc.from != 0)
        .for_each(|arc| calls[arc.from] = true);
    let mut waiting = vec![0];
    while let Some(block) = waiting.pop() {
        if is_normal.get_mut(block).is_some_and(|known| !std::mem::replace(known, true)) {
            let ways = graph.arcs.iter().filter(|arc| arc.from == block && !arc.fake);
            waiting.extend(ways.filter(|arc| !calls[block] || arc.falls_through).map(|arc| arc.to));
        }
    }
    [calls, is_normal]
}

pub fn hide<'a>(graphs: impl Iterator<Item = &'a mut Graph>, documents: &[Document]) -> Hidden {
    let (mut conditions, mut braces) = (BTreeSet::new(), BTreeSet::new());
    for document in documents {
        let all: Vec<_> = document.places().collect();
        let lines =
            document.outline.conditions.iter().flat_map(|condition| condition.lines.clone());
        conditions.extend(lines.filter_map(|line| all.get(line).cloned()));
        let is_brace = |text: &[u8]| text.iter().all(|byte| b"{};) \t".contains(byte));
        braces.extend(
            document.lines().zip(all).filter(|(text, _)| is_brace(text)).map(|(_, place)| place),
        );
    }
    let (mut hidden, mut linked) = (Hidden::default(), BTreeSet::new());
    for graph in graphs.filter(|graph| !graph.artificial) {
        let [calls, is_normal] = classify(graph);
        let blocks = 0..graph.blocks.len();
        let normal: BTreeSet<_> = blocks
            .clone()
            .filter(|&block| is_normal[block])
            .flat_map(|block| places(graph, block))
            .collect();
        let is_local = graph.name.starts_with("_ZL") || graph.name.contains("_GLOBAL__N");
        let is_copy = !linked.insert((graph.name.clone(), graph.start.clone())) && !is_local;
        for block in blocks.clone() {
            let is_users = |place: Place| conditions.contains(&place) && !normal.contains(&place);
            let counts = !calls[block] && (is_normal[block] || places(graph, block).any(is_users));
            let ways = graph.arcs.iter().filter(|arc| arc.from == block && !arc.fake).count();
            for (file, lines) in graph.blocks[block]
                .iter()
                .filter(|_| ways > 1 && block != 0 && block + 1 != blocks.end)
            {
                let place =
                    Place { file: file.clone(), line: lines.iter().copied().max().unwrap_or(0) };
                hidden.branches.entry((graph.unit, place)).or_default().extend(vec![counts; ways]);
            }
            graph
                .arcs
                .iter_mut()
                .filter(|arc| arc.from == block)
                .for_each(|arc| arc.fake |= !counts);
        }
        for (file, lines) in graph.blocks.iter_mut().flatten() {
            lines.retain(|&line| {
                let place = Place { file: file.clone(), line };
                let counts = normal.contains(&place) || !braces.contains(&place);
                hidden.lines.extend((!counts).then(|| (graph.name.clone(), place)));
                counts
            });
        }
        graph.blocks.iter_mut().for_each(|runs| runs.retain(|(_, lines)| !lines.is_empty()));
        hidden.copies.extend(is_copy.then(|| (graph.unit, graph.name.clone())));
        graph.artificial = is_copy;
    }
    hidden
}
