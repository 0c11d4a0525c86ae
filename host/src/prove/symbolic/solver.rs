//! Asks the SAT solver whether some terms can all be true. It keeps what it has learnt from one
//! question to the next.

use batsat::{Lit, SolverInterface, lbool};

use super::gates::Gates;
use super::hard_questions;
use super::terms::{Node, Term, Terms};
use crate::prove::work::{Spent, Work};

/// The work of asking for a gate, and that of the clauses of a new one.
const REQUEST_WORK: u64 = 15;
const GATE_WORK: u64 = 700;
const PROPAGATION_WORK: u64 = 55;
const CONFLICT_WORK: u64 = 5000;
/// A question that takes more than this is a hard one.
const QUICK_WORK: u64 = 80_000_000;
/// A formula with more variables than this would take over a gigabyte.
const MOST_VARIABLES: u32 = 1_500_000;
/// The solver can only be stopped after a number of conflicts. So it first gets a few, to see how
/// much work each takes.
const FIRST_CONFLICTS: u64 = 30;

pub struct Solver {
    gates: Gates,
    /// The literals of each term that a question has needed.
    literals: Vec<Option<Box<[Lit]>>>,
    /// After a yes, the value of each variable.
    solution: Vec<bool>,
    /// After a no, the assumptions that it rests on.
    core: Vec<Lit>,
}

impl Solver {
    pub fn new() -> Self {
        Self { gates: Gates::new(), literals: Vec::new(), solution: Vec::new(), core: Vec::new() }
    }

    /// Whether the terms can all be true at once.
    pub fn allows(&mut self, terms: &Terms, all: &[Term], work: &mut Work) -> Result<bool, Spent> {
        let mut assumptions = Vec::new();
        for &term in all {
            assumptions.push(self.encode(terms, term, work)?);
        }
        if let Ok(answer) = work.within(QUICK_WORK, |work| self.answer_quickly(&assumptions, work))
        {
            return Ok(answer);
        }
        let solution = hard_questions::solve(&self.gates, &assumptions, work)?;
        // Kissat does not tell which assumptions its answer rests on, so all of them count.
        self.core = assumptions;
        self.solution = vec![false; self.gates.variable_count()];
        for variable in solution.iter().flatten() {
            self.solution[variable.idx() as usize] = true;
        }
        Ok(solution.is_some())
    }

    fn answer_quickly(&mut self, assumptions: &[Lit], work: &mut Work) -> Result<bool, Spent> {
        let sat = &mut self.gates.sat;
        let effort = |sat: &batsat::Solver<_>| {
            PROPAGATION_WORK * sat.num_propagations() + CONFLICT_WORK * sat.num_conflicts()
        };
        let mut conflicts = FIRST_CONFLICTS;
        loop {
            let before = effort(sat);
            sat.cb_mut().left = conflicts;
            let answer = sat.solve_limited(assumptions);
            let cost = effort(sat) - before + u64::from(sat.num_vars());
            let outcome = work.charge(cost);
            if answer == lbool::TRUE {
                self.solution = sat.get_model().iter().map(|&value| value == lbool::TRUE).collect();
                return Ok(true);
            } else if answer == lbool::FALSE {
                self.core = sat.unsat_core().iter().map(|&negated| !negated).collect();
                return Ok(false);
            }
            outcome?;
            conflicts =
                (work.left() / (cost / conflicts).max(1)).clamp(FIRST_CONFLICTS, 8 * conflicts);
        }
    }

    /// After the answer that some terms cannot all be true, whether this one had a part in that.
    pub fn was_needed(&self, term: Term) -> bool {
        let literal = self.literals[term.index()].as_ref().map(|bits| bits[0]);
        literal.is_some_and(|literal| self.core.contains(&literal))
    }

    /// After the answer that some terms can all be true, the value of every term in such a case. An
    /// unknown that no question has needed is 0.
    pub fn values(&self, terms: &Terms) -> Vec<u64> {
        terms.evaluate_all(|unknown| {
            let bits =
                self.literals.get(unknown.index()).and_then(Option::as_deref).unwrap_or_default();
            let is_set =
                |&bit: &Lit| u64::from(self.solution.get(bit.var().idx() as usize) == Some(&true));
            bits.iter().rev().fold(0, |high, bit| high << 1 | is_set(bit))
        })
    }

    /// Makes a term true in all later questions.
    pub fn require(&mut self, terms: &Terms, term: Term, work: &mut Work) -> Result<(), Spent> {
        let literal = self.encode(terms, term, work)?;
        self.gates.require_one_of(&[literal]);
        Ok(())
    }

    /// The literal of a truth value.
    fn encode(&mut self, terms: &Terms, root: Term, work: &mut Work) -> Result<Lit, Spent> {
        self.literals.resize(terms.count(), None);
        let mut pending = vec![root];
        while let Some(&term) = pending.last() {
            let missing =
                terms.node(term).parts().find(|part| self.literals[part.index()].is_none());
            if let Some(part) = missing {
                pending.push(part);
                continue;
            }
            pending.pop();
            if self.literals[term.index()].is_none() {
                let (requests, variables) = (self.gates.requests, self.gates.sat.num_vars());
                if variables > MOST_VARIABLES {
                    return Err(Spent);
                }
                self.literals[term.index()] = Some(self.bits_of(terms.node(term)).into());
                let added = u64::from(self.gates.sat.num_vars() - variables);
                work.charge(
                    REQUEST_WORK * (4 + self.gates.requests - requests) + GATE_WORK * added,
                )?;
            }
        }
        Ok(self.literals[root.index()].as_deref().unwrap_or_default()[0])
    }

    /// The parts of the node must have their literals.
    fn bits_of(&mut self, node: Node) -> Vec<Lit> {
        let Self { gates, literals, .. } = self;
        let of = |term: Term| literals[term.index()].as_deref().unwrap_or_default();
        match node {
            Node::Constant { bits, value } => {
                (0..bits).map(|at| gates.constant(value >> at & 1 == 1)).collect()
            }
            Node::Variable { bits, .. } => (0..bits).map(|_| gates.input()).collect(),
            Node::Address { bits, .. } => {
                // Nothing lies in the first page, nor in the last one. So an address stays above 0
                // when a small offset is added.
                const PAGE_BITS: usize = 12;
                let address: Vec<_> = (0..bits).map(|_| gates.input()).collect();
                gates.require_one_of(&address[PAGE_BITS..]);
                gates.require_one_of(&Vec::from_iter(address[PAGE_BITS..].iter().map(|&bit| !bit)));
                address
            }
            Node::Not(term) => of(term).iter().map(|&bit| !bit).collect(),
            Node::Binary(op, left, right) => gates.operation(op, of(left), of(right)),
            Node::Choice(condition, chosen, other) => {
                gates.choose(of(condition)[0], of(chosen), of(other))
            }
            Node::Extract { of: term, low, bits } => {
                of(term)[low as usize..][..bits as usize].to_vec()
            }
            Node::Extend { of: term, bits, is_signed } => {
                let mut wide = of(term).to_vec();
                let fill = if is_signed { wide[wide.len() - 1] } else { gates.constant(false) };
                wide.resize(bits as usize, fill);
                wide
            }
            Node::Concat(high, low) => [of(low), of(high)].concat(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::prove::symbolic::terms::{Op, all_ones, sign_extended};
    use crate::sys::rng::Rng;

    const WIDTHS: [u32; 5] = [1, 5, 8, 32, 64];

    fn number(rng: &mut Rng, bits: u32) -> u64 {
        let any = rng.below(usize::MAX) as u64;
        *rng.pick(&[0, 1, 2, 7, u64::MAX, 1 << (bits - 1), any, any % 70]).unwrap() & all_ones(bits)
    }

    /// A random term, with the value that it must have if each unknown has the one in `unknowns`.
    fn random(
        terms: &mut Terms,
        unknowns: &mut Vec<(Term, u64)>,
        rng: &mut Rng,
        bits: u32,
        depth: u32,
    ) -> (Term, u64) {
        use Op::*;
        let other_bits = *rng.pick(&WIDTHS).unwrap();
        let kind = if depth == 0 { rng.below(3) } else { rng.below(12) };
        let op = *rng
            .pick(&[
                And,
                Or,
                Xor,
                Add,
                Add,
                Subtract,
                Multiply,
                Divide,
                Remainder,
                ShiftLeft,
                ShiftRight,
                ShiftRightSigned,
                Offset,
                Offset,
            ])
            .unwrap();
        let comparison = *rng.pick(&[Equal, Equal, Less, LessSigned]).unwrap();
        let (is_signed, split) = (rng.one_in(2), 1 + rng.below(63) as u32);
        let value = number(rng, bits);
        let earlier = unknowns.iter().find(|&&(term, _)| terms.bits(term) == bits).copied();
        let mut part = |terms: &mut Terms, bits| random(terms, unknowns, rng, bits, depth - 1);
        let (term, value) = match kind {
            0 => (terms.constant(value, bits), value),
            1 if earlier.is_some() => earlier.unwrap(),
            1 | 2 => {
                unknowns.push((terms.variable(bits), value));
                unknowns[unknowns.len() - 1]
            }
            3 | 4 => {
                let [condition, chosen, other] = [1, bits, bits].map(|bits| part(terms, bits));
                (
                    terms.choice(condition.0, chosen.0, other.0),
                    if condition.1 == 1 { chosen.1 } else { other.1 },
                )
            }
            5 | 6 => {
                let (of, value) = part(terms, other_bits);
                (
                    terms.resize(of, bits, is_signed),
                    if is_signed { sign_extended(value, other_bits) as u64 } else { value },
                )
            }
            7 if split < bits => {
                let (whole, value) = part(terms, bits);
                let (high, low) =
                    (terms.extract(whole, split, bits - split), terms.extract(whole, 0, split));
                (terms.concat(high, low), value)
            }
            7..=9 if bits == 1 => {
                let [left, right] = [other_bits; 2].map(|bits| part(terms, bits));
                (
                    terms.binary(comparison, left.0, right.0),
                    comparison.apply(left.1, right.1, other_bits),
                )
            }
            _ => {
                let [left, right] = [bits; 2].map(|bits| part(terms, bits));
                (terms.binary(op, left.0, right.0), op.apply(left.1, right.1, bits))
            }
        };
        (term, value & all_ones(bits))
    }

    #[test]
    fn simplifying_keeps_the_value_of_a_term() {
        let mut rng = Rng::new(1);
        for _ in 0..30_000 {
            let (mut terms, mut unknowns) = (Terms::new(), Vec::new());
            let bits = *rng.pick(&WIDTHS).unwrap();
            let (term, value) = random(&mut terms, &mut unknowns, &mut rng, bits, 4);
            let values = terms
                .evaluate_all(|unknown| unknowns.iter().find(|each| each.0 == unknown).unwrap().1);
            assert_eq!(values[term.index()], value);
            assert!(value <= terms.greatest(term));
        }
    }

    #[test]
    fn the_circuit_of_a_term_has_its_value_and_no_other() {
        let mut rng = Rng::new(2);
        for _ in 0..300 {
            let (mut terms, mut unknowns) = (Terms::new(), Vec::new());
            let bits = *rng.pick(&WIDTHS[..4]).unwrap();
            let (term, value) = random(&mut terms, &mut unknowns, &mut rng, bits, 2);
            let given: Vec<_> = unknowns
                .iter()
                .map(|&(unknown, value)| terms.with_constant(Op::Equal, unknown, value))
                .collect();
            let is_right = terms.with_constant(Op::Equal, term, value);
            let is_wrong = terms.not(is_right);
            let (mut solver, mut work) = (Solver::new(), Work::new(u64::MAX));
            for (claim, holds) in [(is_right, true), (is_wrong, false)] {
                assert_eq!(
                    solver.allows(&terms, &[&given[..], &[claim]].concat(), &mut work).unwrap(),
                    holds
                );
            }
        }
    }
}
