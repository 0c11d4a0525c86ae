//! The edge of what has been reached: decisions with a way out that no input has taken, and the
//! entries that get to them.

use crate::frontend::flow::{Flow, Goals};
use crate::sys::rng::{Rng, scramble};

const WITNESSES: usize = 4;

#[derive(Clone, Copy, Default)]
struct Witnesses {
    /// A fair sample of the entries that took a branch.
    entries: [u32; WITNESSES],
    count: u32,
}

#[derive(Default)]
pub struct OpenDecisions {
    by_branch: Vec<Witnesses>,
    /// Taken branches beside an untaken one, in the order they were first taken.
    branches: Vec<usize>,
}

impl OpenDecisions {
    /// `reached` holds the goals of all entries, this one included.
    pub fn add(&mut self, flow: &Flow, entry: usize, goals: &Goals, reached: &Goals) {
        self.by_branch.resize(flow.branch_count(), Witnesses::default());
        for branch in goals.ones().take_while(|&goal| goal < flow.branch_count()) {
            let Witnesses { entries, count } = &mut self.by_branch[branch];
            self.branches.extend((*count == 0).then_some(branch));
            let lot = scramble((entry as u64) << 32 | branch as u64) % u64::from(*count + 1);
            let slot = if (*count as usize) < WITNESSES { *count as usize } else { lot as usize };
            if let Some(slot) = entries.get_mut(slot) {
                *slot = entry as u32;
            }
            *count += 1;
        }
        self.branches.retain(|&branch| flow.siblings(branch).any(|sibling| !reached[sibling]));
    }

    /// An entry that gets to an open decision. Recent decisions are likelier, since old ones are mostly infeasible.
    pub fn pick(&self, rng: &mut Rng) -> Option<usize> {
        let Witnesses { entries, count } =
            self.by_branch[*self.branches.get(rng.late(self.branches.len()))?];
        Some(entries[rng.below(WITNESSES.min(count as usize))] as usize)
    }
}
