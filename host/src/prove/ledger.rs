//! Which edges are open, and which are proved.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;

use super::facts::{EdgeId, Facts};
use super::reasons::Ground;
use super::work::Work;
use crate::model::goal::{Goal, GoalSet};
use crate::model::witness::Witness;

/// The part of covhound that wants the proofs, and that can run the subject.
pub trait Client {
    /// The goals that need a test or a proof, given those that are proved.
    fn wanted(&self, proved: &GoalSet) -> GoalSet;

    /// Whether a goal matters so little that it should wait for all the others.
    fn can_wait(&self, goal: Goal) -> bool;

    /// Runs the solver's answer. Returns the work that this took.
    fn try_witness(&mut self, witness: &Witness) -> Result<u64>;

    /// Hears how many goals are left, and what share of the budget is spent.
    fn progress(&mut self, open: usize, spent: f64);
}

pub struct Ledger<'a> {
    facts: &'a Facts,
    client: &'a mut dyn Client,
    budget: u64,
    /// A function in a header has an edge for the same vector in each source that includes it.
    edges_of: BTreeMap<Goal, Vec<EdgeId>>,
    pub grounds: BTreeMap<EdgeId, Ground>,
    proved: GoalSet,
    wanted: GoalSet,
    /// The edges that more effort would not help with.
    pub given_up: BTreeSet<EdgeId>,
}

impl<'a> Ledger<'a> {
    pub fn new(facts: &'a Facts, client: &'a mut dyn Client, budget: u64) -> Self {
        let mut edges_of = BTreeMap::<_, Vec<_>>::new();
        for edge in facts.edges_with_goals() {
            facts
                .edge(edge)
                .goals
                .iter()
                .for_each(|&goal| edges_of.entry(goal).or_default().push(edge));
        }
        let proved = GoalSet::default();
        let wanted = client.wanted(&proved);
        Self {
            facts,
            client,
            budget,
            edges_of,
            grounds: BTreeMap::new(),
            proved,
            wanted,
            given_up: BTreeSet::new(),
        }
    }

    pub fn is_open(&self, edge: EdgeId) -> bool {
        !self.grounds.contains_key(&edge)
            && self.facts.edge(edge).goals.iter().any(|&goal| self.wanted.contains(goal))
    }

    /// The open edges that are still worth trying, of the goals that can wait or of the others.
    pub fn open_edges(&mut self, that_can_wait: bool) -> Vec<EdgeId> {
        self.wanted = self.client.wanted(&self.proved);
        let goals = self.wanted.iter().filter(|&goal| self.client.can_wait(goal) == that_can_wait);
        let edges: BTreeSet<_> =
            goals.filter_map(|goal| self.edges_of.get(&goal)).flatten().copied().collect();
        edges
            .into_iter()
            .filter(|edge| self.is_open(*edge) && !self.given_up.contains(edge))
            .collect()
    }

    /// The first proof of an edge is the one that is shown.
    pub fn add_proof(&mut self, edge: EdgeId, ground: Ground) {
        self.grounds.entry(edge).or_insert(ground);
        for &goal in &self.facts.edge(edge).goals {
            if self.edges_of[&goal].iter().all(|edge| self.grounds.contains_key(edge)) {
                self.proved.insert(goal);
            }
        }
    }

    /// Each goal that is proved, with one of its edges.
    pub fn proved_goals(&self) -> impl Iterator<Item = (Goal, EdgeId)> {
        self.proved.iter().map(|goal| (goal, self.edges_of[&goal][0]))
    }

    pub fn try_witness(&mut self, witness: &Witness, work: &mut Work) -> Result<()> {
        work.done += self.client.try_witness(witness)?;
        self.wanted = self.client.wanted(&self.proved);
        Ok(())
    }

    pub fn show_progress(&mut self, work: &Work) {
        let spent = work.done as f64 / self.budget.max(1) as f64;
        self.client.progress(self.wanted.difference_count(&self.proved), spent.min(1.0));
    }
}
