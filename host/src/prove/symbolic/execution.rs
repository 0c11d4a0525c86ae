//! What a symbolic execution has found, and the questions that can be asked of it.

use std::collections::{BTreeMap, BTreeSet};

use super::executor::Executor;
use super::guards::{GuardId, Guards, Origin};
use super::memory::{History, Memory};
use super::solver::Solver;
use super::terms::{Term, Terms};
use super::witness::read_witness;
use crate::model::program::{FunctionId, Source, Type};
use crate::model::witness::Witness;
use crate::prove::facts::EdgeId;
use crate::prove::work::{Spent, Work};

/// The work of finding the value of one term in the solver's answer.
const EVALUATION_WORK: u64 = 20;

/// An input that the program asks for where the guard holds.
pub struct Input {
    pub guard: Term,
    pub source: Source,
    pub data: InputData,
}

pub enum InputData {
    /// `text` is the address of the string that spells it, if one does.
    Number {
        value: Term,
        of: Type,
        text: Option<Term>,
    },
    Buffer {
        pointer: Term,
        length: Term,
        event: History,
    },
}

/// A call of a function outside the program.
pub struct ForeignCall {
    pub guard: Term,
    pub name: String,
    pub arguments: Vec<Term>,
    pub result: Term,
    /// Since this event, what it may have written is unknown.
    pub event: History,
}

/// An invariant of a loop that has yet to be shown.
#[derive(Clone, Copy)]
pub struct Guess {
    /// The invariant is assumed if this is true.
    pub switch: Term,
    pub is_broken: Term,
}

/// What the executor notes on its way. The lists are in the order of any one run.
pub struct Record {
    pub root: FunctionId,
    pub arguments: Vec<Term>,
    /// The guard of each time that a wanted edge is passed.
    pub arrivals: BTreeMap<EdgeId, Vec<GuardId>>,
    /// The conditions under which each function may run within a call that was not followed.
    pub hidden_calls: BTreeMap<FunctionId, Vec<Term>>,
    pub inputs: Vec<Input>,
    pub foreign_calls: Vec<ForeignCall>,
    pub guesses: Vec<Guess>,
    /// Where one of these holds, a real run may well go otherwise than the solver thinks.
    pub doubts: Vec<Term>,
    /// More effort would follow the program no more closely.
    pub is_exact: bool,
}

impl Record {
    pub fn new(root: FunctionId, wanted: &[EdgeId]) -> Self {
        Self {
            root,
            arguments: Vec::new(),
            arrivals: wanted.iter().map(|&edge| (edge, Vec::new())).collect(),
            hidden_calls: BTreeMap::new(),
            inputs: Vec::new(),
            foreign_calls: Vec::new(),
            guesses: Vec::new(),
            doubts: Vec::new(),
            is_exact: true,
        }
    }
}

pub enum Verdict {
    Infeasible,
    /// The execution allows a run that passes the edge. A real run may not.
    Allowed(Box<Witness>),
}

pub struct Execution<'f> {
    pub(super) terms: Terms,
    pub(super) memory: Memory<'f>,
    pub(super) record: Record,
    guards: Guards,
    solver: Solver,
}

impl<'f> Execution<'f> {
    pub(super) fn new(Executor { terms, memory, record, guards, .. }: Executor<'f>) -> Self {
        Self { terms, memory, record, guards, solver: Solver::new() }
    }

    pub fn is_exact(&self) -> bool {
        self.record.is_exact
    }

    /// The edge must be one of those that the execution was told to look at.
    pub fn decide(&mut self, edge: EdgeId, work: &mut Work) -> Result<Verdict, Spent> {
        let arrivals: Vec<_> =
            self.record.arrivals[&edge].iter().map(|&guard| self.guards.term(guard)).collect();
        let seen = self.terms.any_of(arrivals);
        let hidden = self.record.hidden_calls.get(&edge.function).cloned().unwrap_or_default();
        let passes = self.terms.any_of(hidden.into_iter().chain([seen]));
        if passes == Term::FALSE || !self.allows_with_invariants(passes, work)? {
            return Ok(Verdict::Infeasible);
        }
        let mut values = self.solver.values(&self.terms);

        // A run that needs none of what is in doubt is far more likely to be a real one.
        let doubts = self.record.doubts.clone();
        if doubts.iter().any(|doubt| values[doubt.index()] == 1) {
            let is_in_doubt = self.terms.any_of(doubts);
            let is_sure = self.terms.not(is_in_doubt);
            let share = work.left() / 2;
            if let Ok(true) =
                work.within(share, |work| self.solver.allows(&self.terms, &[seen, is_sure], work))
            {
                values = self.solver.values(&self.terms);
            }
        }
        work.done += EVALUATION_WORK * values.len() as u64;
        Ok(Verdict::Allowed(Box::new(read_witness(self, seen, &values))))
    }

    /// Checking the guesses is dear, so that waits until a question needs it.
    fn allows_with_invariants(&mut self, term: Term, work: &mut Work) -> Result<bool, Spent> {
        let is_allowed = self.solver.allows(&self.terms, &[term], work)?;
        if !is_allowed || self.record.guesses.is_empty() {
            return Ok(is_allowed);
        }
        // If the work runs out, the guesses that are left wait for the next question.
        let share = work.left() / 2;
        let _ = work.within(share, |work| self.check_guesses(work));
        self.solver.allows(&self.terms, &[term], work)
    }

    /// Houdini's algorithm: assumes all the guesses, and drops those that can still be broken, until
    /// none can. The rest hold by induction, since a guard only has the assumptions made before it.
    fn check_guesses(&mut self, work: &mut Work) -> Result<(), Spent> {
        loop {
            let guesses = &self.record.guesses;
            let is_any_broken = self.terms.any_of(guesses.iter().map(|guess| guess.is_broken));
            let all: Vec<_> =
                guesses.iter().map(|guess| guess.switch).chain([is_any_broken]).collect();
            if !self.solver.allows(&self.terms, &all, work)? {
                break;
            }
            let values = self.solver.values(&self.terms);
            self.record.guesses.retain(|guess| values[guess.is_broken.index()] == 0);
            work.charge(EVALUATION_WORK * values.len() as u64)?;
        }
        for guess in std::mem::take(&mut self.record.guesses) {
            self.solver.require(&self.terms, guess.switch, work)?;
        }
        Ok(())
    }

    /// For an infeasible edge, the earlier conditions that rule it out. It is empty if there are no
    /// few such, or if the proof rests on paths that have been merged.
    pub fn explain(&mut self, edge: EdgeId, work: &mut Work) -> Result<BTreeSet<Origin>, Spent> {
        const MOST_ARRIVALS: usize = 8;
        const MOST_CONDITIONS: usize = 200;
        let arrivals = &self.record.arrivals[&edge];
        let mut origins = BTreeSet::new();
        if arrivals.len() > MOST_ARRIVALS {
            return Ok(origins);
        }
        for &guard in arrivals {
            let named = self.guards.conditions(guard).take(MOST_CONDITIONS);
            let named: Vec<_> = named.filter_map(|(term, origin)| Some((term, origin?))).collect();
            let terms: Vec<_> = named.iter().map(|&(term, _)| term).collect();
            if self.solver.allows(&self.terms, &terms, work)? {
                return Ok(BTreeSet::new());
            }
            let needed = named.into_iter().filter(|&(term, _)| self.solver.was_needed(term));
            origins.extend(needed.map(|(_, origin)| origin));
        }
        // If the edge's own condition had no part in it, its whole decision is out of reach.
        let is_own_fault = origins.remove(&Origin::Edge(edge));
        Ok(if is_own_fault { origins } else { BTreeSet::new() })
    }
}
