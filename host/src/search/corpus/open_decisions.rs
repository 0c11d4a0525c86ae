//! The decisions that have been reached but have an untaken branch, and the entries that get to
//! them. A small change to such an entry is the likeliest way to take a new branch.

use std::collections::BTreeSet;

use crate::frontend::flow::Flow;
use crate::model::api::Assertion;
use crate::model::goal::{Goal, GoalSet};
use crate::sys::rng::{Rng, scramble};

const SAMPLE_SIZE: usize = 4;

/// A reservoir sample of the entries that took one branch.
#[derive(Clone, Copy, Default)]
struct Sample {
    entries: [u32; SAMPLE_SIZE],
    /// The number of entries that took the branch.
    count: usize,
}

pub struct OpenDecisions {
    /// The branches of a library's assertions. No test may fail one, so they are never open.
    asserted: GoalSet,
    samples_by_branch: Vec<Sample>,
    /// The taken branches that have an untaken sibling, in the order in which they were first taken.
    open: Vec<usize>,
}

impl OpenDecisions {
    pub fn new(flow: &Flow, assertions: &[Assertion]) -> Self {
        let lines: BTreeSet<_> = assertions.iter().map(|assertion| &assertion.place).collect();
        let mut asserted = GoalSet::default();
        for branch in 0..flow.branch_count() {
            if lines.contains(flow.place_of_branch(branch)) {
                asserted.insert(Goal::Branch(branch));
            }
        }
        Self { asserted, samples_by_branch: Vec::new(), open: Vec::new() }
    }

    /// Adds the entry with this index. `reached` holds the goals of all entries, with this one's.
    pub fn add(&mut self, flow: &Flow, entry: usize, goals: &GoalSet, reached: &GoalSet) {
        self.samples_by_branch.resize(flow.branch_count(), Sample::default());
        for branch in goals.branches() {
            let sample = &mut self.samples_by_branch[branch];
            if sample.count == 0 && !self.asserted.contains(Goal::Branch(branch)) {
                self.open.push(branch);
            }
            let slot = if sample.count < SAMPLE_SIZE {
                sample.count
            } else {
                // A hash stands in for a random number, since no episode's generator is at hand.
                let hash = scramble(((entry as u64) << 32) | branch as u64);
                (hash % (sample.count as u64 + 1)) as usize
            };
            if slot < SAMPLE_SIZE {
                sample.entries[slot] = entry as u32;
            }
            sample.count += 1;
        }
        let is_untaken = |branch| !reached.contains(Goal::Branch(branch));
        self.open.retain(|&branch| flow.siblings(branch).any(is_untaken));
    }

    pub fn count(&self) -> usize {
        self.open.len()
    }

    /// Gives an entry a sure place in the samples of its branches, instead of the oldest one there.
    pub fn favour(&mut self, entry: usize, goals: &GoalSet) {
        for branch in goals.branches() {
            if let Some(sample) =
                self.samples_by_branch.get_mut(branch).filter(|each| each.count > 0)
            {
                sample.entries.rotate_right(1);
                sample.entries[0] = entry as u32;
                sample.count += 1;
            }
        }
    }

    /// Picks the index of an entry that gets to an open decision. Recent decisions are likelier,
    /// because one that has stayed open for long is usually infeasible.
    pub fn pick(&self, rng: &mut Rng) -> Option<usize> {
        let branch = *self.open.get(rng.late(self.open.len()))?;
        let sample = &self.samples_by_branch[branch];
        Some(sample.entries[rng.below(sample.count.min(SAMPLE_SIZE))] as usize)
    }
}
