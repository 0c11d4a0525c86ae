//! Which arcs of a function can still be passed when some of its branches are ruled out.

use super::graph::Graph;

/// The blocks and arcs of all functions, each numbered through all the graphs.
#[derive(Default)]
pub struct Paths {
    entries: Vec<usize>,
    /// For each block, the arcs that leave it.
    arcs_from: Vec<Vec<u32>>,
    /// For each arc, the block that it leads to.
    targets: Vec<usize>,
}

impl Paths {
    pub fn add(&mut self, graph: &Graph) {
        let first = self.arcs_from.len();
        self.entries.extend((!graph.blocks.is_empty()).then_some(first));
        self.arcs_from.resize(first + graph.blocks.len(), Vec::new());
        for arc in &graph.arcs {
            self.arcs_from[first + arc.from].push(self.targets.len() as u32);
            self.targets.push(first + arc.to);
        }
    }

    /// Says of each arc whether a way leads over it from its function's entry.
    pub fn passable(&self, is_closed: impl Fn(u32) -> bool) -> Vec<bool> {
        let mut is_passable = vec![false; self.targets.len()];
        let mut is_entered = vec![false; self.arcs_from.len()];
        let mut waiting = self.entries.clone();
        while let Some(block) = waiting.pop() {
            if std::mem::replace(&mut is_entered[block], true) {
                continue;
            }
            for &arc in self.arcs_from[block].iter().filter(|&&arc| !is_closed(arc)) {
                is_passable[arc as usize] = true;
                waiting.push(self.targets[arc as usize]);
            }
        }
        is_passable
    }
}
