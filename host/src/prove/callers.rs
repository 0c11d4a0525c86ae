//! Proves a branch for each way in which its function is called.
//!
//! First the function runs on any arguments. If the branch can be taken then, and all callers of the
//! function are known, each caller runs on any arguments and calls it. That goes on up the callers,
//! until the branch is ruled out on every *chain* of calls, or one starts where anybody may call.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;

use super::facts::{EdgeId, Facts, Start};
use super::ledger::Ledger;
use super::reasons::{Extent, Ground};
use super::symbolic::{Effort, Execution, Origin, Scope, Verdict, execute};
use super::work::Work;
use crate::model::program::FunctionId;
use crate::model::witness::Witness;

/// Finding the conditions that a proof rests on may take this much.
const EXPLANATION_WORK: u64 = 3_000_000;

/// How hard to try in one round.
#[derive(Clone, Copy)]
pub struct Round {
    pub effort: Effort,
    /// The most callers in a chain.
    pub depth: usize,
    /// The most work for one question to the solver.
    pub question_work: u64,
}

pub struct Climb<'a, 'l> {
    pub facts: &'a Facts,
    pub ledger: &'a mut Ledger<'l>,
    pub round: Round,
    /// The solver already has the whole program, so a chain from its start would only ask the same.
    pub has_whole_program: bool,
    /// The answers that start in a function which only the library itself calls. They would make
    /// white-box tests, so they wait until no proof can come.
    pub held_back: &'a mut BTreeMap<EdgeId, Box<Witness>>,
}

/// The edges that are ruled out, each with the conditions that do so.
type RuledOut = BTreeMap<EdgeId, BTreeSet<Origin>>;

/// The conditions that rule out an infeasible edge, as far as a little work can tell.
pub fn explanation(execution: &mut Execution, edge: EdgeId, work: &mut Work) -> BTreeSet<Origin> {
    work.within(EXPLANATION_WORK, |work| execution.explain(edge, work)).unwrap_or_default()
}

impl Climb<'_, '_> {
    /// The edges must all lie in this function.
    pub fn prove(&mut self, function: FunctionId, edges: &[EdgeId], work: &mut Work) -> Result<()> {
        let mut by_itself = RuledOut::new();
        if !self.only_starts_program(function) {
            by_itself = self.ask(Start::Anywhere, &[function], edges, work)?;
        }
        let rest: Vec<_> =
            edges.iter().copied().filter(|edge| !by_itself.contains_key(edge)).collect();
        let by_callers = self.for_callers(&[function], rest, work)?;
        for (ruled_out, extent) in [(by_itself, Extent::Unstated), (by_callers, Extent::Callers)] {
            for (edge, given) in ruled_out {
                self.ledger.add_proof(edge, Ground { extent, bounds: None, given });
            }
        }
        Ok(())
    }

    fn only_starts_program(&self, function: FunctionId) -> bool {
        self.facts.program.main == Some(function)
            && !self.facts.is_entry[function]
            && self.facts.callers[function].is_empty()
    }

    /// The edges that are ruled out however the first function of a chain is called.
    fn for_callers(
        &mut self,
        chain: &[FunctionId],
        mut edges: Vec<EdgeId>,
        work: &mut Work,
    ) -> Result<RuledOut> {
        let facts = self.facts;
        let callers = &facts.callers[chain[0]];
        if facts.is_entry[chain[0]] || (chain.len() > self.round.depth && !callers.is_empty()) {
            return Ok(RuledOut::new());
        }
        // Each way in may have conditions of its own, and a reason names them only if there is one way.
        let mut last = RuledOut::new();
        let starts_program = facts.program.main == Some(chain[0]);
        if starts_program && self.has_whole_program {
            return Ok(last);
        } else if starts_program {
            last = self.ask(Start::Program, chain, &edges, work)?;
            edges.retain(|edge| last.contains_key(edge));
        }
        for &caller in callers {
            let longer = [&[caller], chain].concat();
            last = RuledOut::new();
            if !self.only_starts_program(caller) {
                last = self.ask(Start::Anywhere, &longer, &edges, work)?;
            }
            let rest: Vec<_> =
                edges.iter().copied().filter(|edge| !last.contains_key(edge)).collect();
            if !rest.is_empty() {
                last.append(&mut self.for_callers(&longer, rest, work)?);
            }
            edges.retain(|edge| last.contains_key(edge));
        }
        if callers.len() + usize::from(starts_program) > 1 {
            last.clear();
        }
        Ok(edges.into_iter().map(|edge| (edge, last.remove(&edge).unwrap_or_default())).collect())
    }

    /// The edges that are ruled out along one chain.
    fn ask(
        &mut self,
        start: Start,
        chain: &[FunctionId],
        edges: &[EdgeId],
        work: &mut Work,
    ) -> Result<RuledOut> {
        let mut ruled_out = RuledOut::new();
        let edges: Vec<_> =
            edges.iter().copied().filter(|&edge| self.ledger.is_open(edge)).collect();
        if edges.is_empty() || work.left() == 0 || !self.facts.can_follow(chain[0]) {
            return Ok(ruled_out);
        }
        let scope = Scope::Chain(start, chain);
        let Ok(mut execution) = execute(self.facts, scope, &edges, self.round.effort, work) else {
            return Ok(ruled_out);
        };
        let is_real_start = start == Start::Program || self.facts.is_entry[chain[0]];
        for edge in edges {
            if work.left() == 0 || !self.ledger.is_open(edge) {
                continue;
            }
            match work.within(self.round.question_work, |work| execution.decide(edge, work)) {
                Ok(Verdict::Infeasible) => {
                    ruled_out.insert(edge, explanation(&mut execution, edge, work));
                }
                Ok(Verdict::Allowed(witness)) if is_real_start => {
                    self.ledger.try_witness(&witness, work)?;
                    if execution.is_exact() {
                        self.ledger.given_up.insert(edge);
                    }
                }
                Ok(Verdict::Allowed(witness)) => {
                    self.held_back.entry(edge).or_insert(witness);
                }
                Err(_) => {}
            }
            self.ledger.show_progress(work);
        }
        Ok(ruled_out)
    }
}
