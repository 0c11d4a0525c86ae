//! Removes from the flow graphs of C++ what exists only for exceptions, and records what gcov will
//! report of it, so that the same is left out of gcov's figures.
//!
//! The body of a `catch` is the user's code, and stays. What goes is the arcs from calls that may
//! throw, the choice among handlers, and the clean-up at a closing brace.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use super::cpp;
use crate::frontend::flow::{Arc, Graph};
use crate::model::coverage::Place;
use crate::model::document::Document;

const ENTRY_BLOCK: usize = 0;

/// The lines and branches that gcov reports and that do not count.
#[derive(Clone, Default)]
pub struct Hidden {
    /// For each unit and line, whether each of its branches counts, in gcov's order.
    branches: BTreeMap<(usize, Place), VecDeque<bool>>,
    /// Lines that only clean up after an exception, each with the name of its function.
    lines: BTreeSet<(String, Place)>,
    /// The unit and name of each copy of an inline function that the linker drops.
    copies: BTreeSet<(usize, String)>,
}

impl Hidden {
    pub fn has_line(&self, unit: usize, function: &str, place: &Place) -> bool {
        self.copies.contains(&(unit, function.into()))
            || self.lines.contains(&(function.into(), place.clone()))
    }

    /// Whether each of the next `count` branches that gcov gives for a line counts. It consumes
    /// them, since gcov lists a line once for each function on it.
    pub fn next_branches(&mut self, unit: usize, place: &Place, count: usize) -> Vec<bool> {
        let mut counted = Vec::new();
        if let Some(known) = self.branches.get_mut(&(unit, place.clone())) {
            counted.extend(known.drain(..count.min(known.len())));
        }
        counted.resize(count, true);
        counted
    }

    /// Marks as fake the arcs out of each block whose decision the user did not write.
    fn hide_branches(&mut self, graph: &mut Graph, paths: &NormalPaths, source: &SourceLines) {
        // A condition that only an exception can reach lies in the body of a `catch`.
        let is_condition_in_handler =
            |place: Place| source.conditions.contains(&place) && !paths.lines.contains(&place);
        for block in 0..graph.blocks.len() {
            let counts = !paths.ends_in_call[block]
                && (paths.reaches[block] || places(graph, block).any(is_condition_in_handler));
            self.record_branches(graph, block, counts);
            if !counts {
                for arc in graph.arcs.iter_mut().filter(|arc| arc.from == block) {
                    arc.fake = true;
                }
            }
        }
    }

    /// gcov lists a block's branches under its highest line in each file. It lists none for the
    /// first block and the last.
    fn record_branches(&mut self, graph: &Graph, block: usize, counts: bool) {
        let branches = real_arcs(graph, block).count();
        if branches < 2 || block == ENTRY_BLOCK || block + 1 == graph.blocks.len() {
            return;
        }
        for (file, lines) in &graph.blocks[block] {
            let line = lines.iter().copied().max().unwrap_or(0);
            let place = Place { file: file.clone(), line };
            let known = self.branches.entry((graph.unit, place)).or_default();
            known.extend(std::iter::repeat_n(counts, branches));
        }
    }

    /// Removes the lines that hold only a brace and that only an exception reaches. Their code is
    /// the calls of destructors during unwinding.
    fn hide_lines(&mut self, graph: &mut Graph, paths: &NormalPaths, source: &SourceLines) {
        for runs in &mut graph.blocks {
            for (file, lines) in runs.iter_mut() {
                lines.retain(|&line| {
                    let place = Place { file: file.clone(), line };
                    let is_clean_up =
                        source.braces.contains(&place) && !paths.lines.contains(&place);
                    if is_clean_up {
                        self.lines.insert((graph.name.clone(), place));
                    }
                    !is_clean_up
                });
            }
            runs.retain(|(_, lines)| !lines.is_empty());
        }
    }
}

/// Edits the graphs of all units, which must come in the order that they are linked in.
pub fn hide<'a>(graphs: impl Iterator<Item = &'a mut Graph>, documents: &[Document]) -> Hidden {
    let source = SourceLines::of(documents);
    let mut hidden = Hidden::default();
    let mut linked = BTreeSet::new();
    for graph in graphs.filter(|graph| !graph.artificial) {
        let paths = NormalPaths::of(graph);
        hidden.hide_branches(graph, &paths, &source);
        hidden.hide_lines(graph, &paths, &source);

        // Each unit that uses an inline function has a copy of it, and the linker keeps the first.
        let is_first = linked.insert((graph.name.clone(), graph.start.clone()));
        if !is_first && !cpp::has_internal_linkage(&graph.name) {
            hidden.copies.insert((graph.unit, graph.name.clone()));
            graph.artificial = true;
        }
    }
    hidden
}

/// The two kinds of source line that tell the user's code from what the compiler added.
#[derive(Default)]
struct SourceLines {
    /// Lines that hold part of a condition.
    conditions: BTreeSet<Place>,
    /// Lines that hold nothing but braces and closing punctuation.
    braces: BTreeSet<Place>,
}

impl SourceLines {
    fn of(documents: &[Document]) -> Self {
        let mut found = Self::default();
        for document in documents {
            let places: Vec<_> = document.places().collect();
            for condition in &document.outline.conditions {
                let lines = condition.lines.clone();
                found.conditions.extend(lines.filter_map(|line| places.get(line).cloned()));
            }
            for (text, place) in document.lines().zip(places) {
                if text.iter().all(|byte| b"{};) \t".contains(byte)) {
                    found.braces.insert(place);
                }
            }
        }
        found
    }
}

/// The part of a function that runs when nothing throws.
struct NormalPaths {
    /// For each block, whether it ends in a call that may throw.
    ends_in_call: Vec<bool>,
    /// For each block, whether it can be reached without an exception.
    reaches: Vec<bool>,
    /// The lines of the blocks that can.
    lines: BTreeSet<Place>,
}

impl NormalPaths {
    fn of(graph: &Graph) -> Self {
        // gcc gives such a call a fake arc to the function's exit.
        let mut ends_in_call = vec![false; graph.blocks.len()];
        for arc in &graph.arcs {
            if arc.fake && arc.from != ENTRY_BLOCK {
                ends_in_call[arc.from] = true;
            }
        }
        let mut reaches = vec![false; graph.blocks.len()];
        let mut lines = BTreeSet::new();
        let mut pending = vec![ENTRY_BLOCK];
        while let Some(block) = pending.pop() {
            if block >= reaches.len() || reaches[block] {
                continue;
            }
            reaches[block] = true;
            lines.extend(places(graph, block));
            for arc in real_arcs(graph, block) {
                if arc.falls_through || !ends_in_call[block] {
                    pending.push(arc.to);
                }
            }
        }
        Self { ends_in_call, reaches, lines }
    }
}

/// The arcs out of a block that are not fake.
fn real_arcs(graph: &Graph, block: usize) -> impl Iterator<Item = &Arc> {
    graph.arcs.iter().filter(move |arc| arc.from == block && !arc.fake)
}

fn places(graph: &Graph, block: usize) -> impl Iterator<Item = Place> {
    let runs = graph.blocks[block].iter();
    runs.flat_map(|(file, lines)| lines.iter().map(|&line| Place { file: file.clone(), line }))
}
