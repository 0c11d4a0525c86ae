//! Logic gates as clauses of a SAT solver, by Tseitin's encoding. A gate with a constant input is
//! simplified, and two gates with the same inputs are one.

use batsat::{Callbacks, ClauseKind, Lit, SolverInterface, SolverOpts, Var};
use rustc_hash::FxHashMap;

use crate::sys::interrupt;

/// Ends a search after a number of conflicts.
#[derive(Default)]
pub struct ConflictLimit {
    pub left: u64,
}

impl Callbacks for ConflictLimit {
    fn on_new_clause(&mut self, _: &[Lit], kind: ClauseKind) {
        if matches!(kind, ClauseKind::Learnt) {
            self.left = self.left.saturating_sub(1);
        }
    }

    fn stop(&self) -> bool {
        self.left == 0 || interrupt::received()
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Gate {
    And(Lit, Lit),
    Xor(Lit, Lit),
    Choice(Lit, Lit, Lit),
}

pub struct Gates {
    pub sat: batsat::Solver<ConflictLimit>,
    /// A literal that is always true.
    pub one: Lit,
    outputs: FxHashMap<Gate, Lit>,
    /// The gate whose output each variable is, by its index.
    definitions: Vec<Option<Gate>>,
    /// The clauses that belong to no gate.
    pub required: Vec<Vec<Lit>>,
    /// How many gates have been asked for, with those that needed no clause.
    pub requests: u64,
}

impl Gates {
    pub fn new() -> Self {
        let mut sat = batsat::Solver::new(SolverOpts::default(), ConflictLimit::default());
        let one = Lit::new(sat.new_var_default(), true);
        let (outputs, definitions) = (FxHashMap::default(), vec![None]);
        let mut gates = Self { sat, one, outputs, definitions, required: Vec::new(), requests: 0 };
        gates.require_one_of(&[one]);
        gates
    }

    pub fn variable_count(&self) -> usize {
        self.definitions.len()
    }

    /// The clauses that tie a variable to the inputs of its gate, if it has one.
    pub fn definition(&self, variable: Var) -> Vec<Vec<Lit>> {
        let out = Lit::new(variable, true);
        let clauses: &[&[Lit]] = match self.definitions[variable.idx() as usize] {
            None => &[],
            Some(Gate::And(a, b)) => &[&[!out, a], &[!out, b], &[out, !a, !b]],
            Some(Gate::Xor(a, b)) => {
                &[&[!out, a, b], &[!out, !a, !b], &[out, !a, b], &[out, a, !b]]
            }
            // The last two follow from the others, and let the solver see more at once.
            Some(Gate::Choice(c, a, b)) => &[
                &[!c, !a, out],
                &[!c, a, !out],
                &[c, !b, out],
                &[c, b, !out],
                &[!a, !b, out],
                &[a, b, !out],
            ],
        };
        clauses.iter().map(|clause| clause.to_vec()).collect()
    }

    pub fn constant(&self, value: bool) -> Lit {
        if value { self.one } else { !self.one }
    }

    pub fn input(&mut self) -> Lit {
        self.definitions.push(None);
        Lit::new(self.sat.new_var_default(), true)
    }

    pub fn require_one_of(&mut self, literals: &[Lit]) {
        self.required.push(literals.to_vec());
        self.sat.add_clause_reuse(&mut literals.to_vec());
    }

    fn output(&mut self, gate: Gate) -> Lit {
        if let Some(&known) = self.outputs.get(&gate) {
            return known;
        }
        let out = self.input();
        self.definitions[out.var().idx() as usize] = Some(gate);
        for mut clause in self.definition(out.var()) {
            self.sat.add_clause_reuse(&mut clause);
        }
        self.outputs.insert(gate, out);
        out
    }

    pub fn and(&mut self, a: Lit, b: Lit) -> Lit {
        self.requests += 1;
        if a == !self.one || b == !self.one || a == !b {
            !self.one
        } else if a == self.one || a == b {
            b
        } else if b == self.one {
            a
        } else {
            self.output(Gate::And(a.min(b), a.max(b)))
        }
    }

    pub fn or(&mut self, a: Lit, b: Lit) -> Lit {
        !self.and(!a, !b)
    }

    pub fn all(&mut self, mut literals: Vec<Lit>) -> Lit {
        literals.dedup();
        literals.into_iter().fold(self.one, |all, next| self.and(all, next))
    }

    pub fn xor(&mut self, a: Lit, b: Lit) -> Lit {
        self.requests += 1;
        if a.var() == b.var() {
            return self.constant(a != b);
        }
        // A negated input only negates the output.
        let is_negated = a.sign() != b.sign();
        let [a, b] = [a.var().min(b.var()), a.var().max(b.var())].map(|each| Lit::new(each, true));
        let out = if a == self.one { !b } else { self.output(Gate::Xor(a, b)) };
        if is_negated { !out } else { out }
    }

    pub fn choice(&mut self, condition: Lit, chosen: Lit, other: Lit) -> Lit {
        self.requests += 1;
        if !condition.sign() {
            self.choice(!condition, other, chosen)
        } else if condition == self.one || chosen == other {
            chosen
        } else if chosen == self.one || chosen == condition {
            self.or(condition, other)
        } else if chosen == !self.one || chosen == !condition {
            self.and(!condition, other)
        } else if other == self.one || other == !condition {
            self.or(!condition, chosen)
        } else if other == !self.one || other == condition {
            self.and(condition, chosen)
        } else {
            self.output(Gate::Choice(condition, chosen, other))
        }
    }
}
