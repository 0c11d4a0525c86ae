//! Tells whether a run reached a few chosen goals, without solving for all the others.
//!
//! The shrinker asks that of hundreds of runs for each test. The nodes of a subtree are numbered
//! one after another, so the count of the arc above it is the difference of two running totals.

use std::collections::BTreeMap;

use super::solver::{Flow, NONE};
use crate::model::goal::GoalSet;

/// Where the count of an arc comes from.
#[derive(Clone, Copy)]
enum Count {
    Counter(usize),
    /// It is the surplus of the nodes from `first` up to `end`, times `direction`.
    Subtree {
        first: usize,
        end: usize,
        direction: i32,
    },
}

pub struct Requirement<'a> {
    flow: &'a Flow,
    /// For each goal, the arcs that reach it.
    ways: Vec<Vec<Count>>,
}

impl<'a> Requirement<'a> {
    pub fn new(flow: &'a Flow, goals: &GoalSet) -> Self {
        let mut ways: BTreeMap<_, _> = goals.iter().map(|goal| (goal, Vec::new())).collect();
        let mut add = |arc, count| {
            for goal in flow.goals_of(arc).filter(|&goal| goals.contains(goal)) {
                ways.entry(goal).or_default().push(count);
            }
        };
        for (index, counter) in flow.counters.iter().enumerate() {
            if let Some(counter) = counter {
                add(counter.arc, Count::Counter(index));
            }
        }
        let mut sizes = vec![1; flow.nodes.len()];
        for (first, node) in flow.nodes.iter().enumerate().rev() {
            if node.parent != NONE {
                sizes[node.parent as usize] += sizes[first];
                let end = first + sizes[first];
                add(node.arc, Count::Subtree { first, end, direction: node.direction });
            }
        }
        Self { flow, ways: ways.into_values().collect() }
    }

    /// Whether [`Flow::solve`] would give every one of the goals for these counts.
    pub fn is_met_by(&self, counts: &[(u32, u32)]) -> bool {
        let mut is_counted = vec![false; self.flow.counters.len()];
        // At first, each entry is the surplus of the node before it.
        let mut totals = vec![0i32; self.flow.nodes.len() + 1];
        for &(index, count) in counts {
            let Some(Some(counter)) = self.flow.counters.get(index as usize) else { continue };
            is_counted[index as usize] = count > 0;
            let [to, from] = [counter.to, counter.from].map(|node| node as usize + 1);
            totals[to] = totals[to].wrapping_add(count as i32);
            totals[from] = totals[from].wrapping_sub(count as i32);
        }
        let mut total = 0i32;
        for entry in &mut totals {
            total = total.wrapping_add(*entry);
            *entry = total;
        }
        let is_passed = |count: &Count| match *count {
            Count::Counter(index) => is_counted[index],
            Count::Subtree { first, end, direction } => {
                totals[end].wrapping_sub(totals[first]).wrapping_mul(direction) > 0
            }
        };
        self.ways.iter().all(|arcs| arcs.iter().any(is_passed))
    }
}
