//! Unrolls a loop, and then runs one turn that stands for all later ones.
//!
//! Before that turn, all that the loop changes is forgotten. To keep some of it, the executor guesses
//! *invariants*, such as `i <= n`. Each guess is assumed only under a switch of its own, and a proof
//! may use it only once the solver has shown that no turn breaks it.

use super::execution::Guess;
use super::executor::{Executor, Frame, State};
use super::terms::Term;
use crate::model::program::{Relation, Type};
use crate::prove::facts::Loop;
use crate::prove::work::{Spent, Work};

/// A register is compared with no more bounds than this.
const MOST_BOUNDS: usize = 4;

/// A comparison that a branch has made.
#[derive(Clone, Copy)]
pub struct Tested {
    pub sides: [Term; 2],
    pub of: Type,
    /// The blocks that it leads to, if it was clear which way it goes.
    pub settled: Option<[usize; 2]>,
}

/// That a live register of a loop's head stands in a relation to a fixed term.
#[derive(Clone, Copy, PartialEq)]
struct Invariant {
    index: usize,
    relation: Relation,
    bound: Term,
    of: Type,
}

impl Executor<'_> {
    pub fn run_loop(
        &mut self,
        frame: &mut Frame,
        each: &Loop,
        work: &mut Work,
    ) -> Result<(), Spent> {
        // A `goto` can enter the loop at any block, so its body comes first.
        self.run_components(frame, &each.body, work)?;
        let mut turns = 0;
        let mut last_values = Vec::new();
        let mut first_test = frame.tests.len();
        while let Some(state) = self.arrive(frame, each.head) {
            // A loop that counts to a constant can be unrolled to its end.
            let leaves = |targets: [usize; 2]| targets.iter().any(|to| !each.blocks.contains(to));
            let is_counted =
                frame.tests[first_test..].iter().any(|test| test.settled.is_some_and(leaves));
            let most = if is_counted { self.effort.counted_turns } else { self.effort.turns };
            if turns > 0 && (turns >= most || self.is_full()) {
                let invariants =
                    self.invariants(frame, each, [&last_values, &state.values], first_test);
                return self.run_later_turns(frame, each, state, &invariants, work);
            }
            turns += 1;
            last_values.clone_from(&state.values);
            first_test = frame.tests.len();
            self.run_turn(frame, each, state, work)?;
        }
        Ok(())
    }

    fn run_turn(
        &mut self,
        frame: &mut Frame,
        each: &Loop,
        state: State,
        work: &mut Work,
    ) -> Result<(), Spent> {
        work.charge(each.blocks.len() as u64)?;
        self.run_block(frame, each.head, state, work)?;
        self.run_components(frame, &each.body, work)
    }

    /// Guesses that each register which the loop sets only rises or only falls, and that it stays on
    /// one side of whatever the last turn compared it with. `values` has those before and after that.
    fn invariants(
        &self,
        frame: &Frame,
        each: &Loop,
        values: [&[Term]; 2],
        first_test: usize,
    ) -> Vec<Invariant> {
        let mut invariants = Vec::new();
        for (index, register) in self.facts.shapes[frame.id].live[each.head].iter().enumerate() {
            let of = frame.function.registers[*register];
            if !each.sets.contains(register) || !of.is_known() {
                continue;
            }
            let own = values.map(|values| values[index]);
            let mut bounds = vec![(own[1], of)];
            for test in frame.tests[first_test..].iter().filter(|test| test.of.bits == of.bits) {
                let other_sides = (0..2).filter(|&side| own.contains(&test.sides[1 - side]));
                bounds.extend(other_sides.map(|side| (test.sides[side], test.of)));
            }
            for (bound, of) in bounds.into_iter().take(1 + MOST_BOUNDS) {
                for relation in [
                    Relation::Less,
                    Relation::LessOrEqual,
                    Relation::Greater,
                    Relation::GreaterOrEqual,
                ] {
                    let invariant = Invariant { index, relation, bound, of };
                    invariants.extend(Some(invariant).filter(|new| !invariants.contains(new)));
                }
            }
        }
        invariants
    }

    fn run_later_turns(
        &mut self,
        frame: &mut Frame,
        each: &Loop,
        mut state: State,
        invariants: &[Invariant],
        work: &mut Work,
    ) -> Result<(), Spent> {
        self.record.doubts.push(self.guards.term(state.guard));
        self.record.is_exact = false;
        let broken_at_first: Vec<_> =
            invariants.iter().map(|&each| self.breaks(&state, each)).collect();

        let live = &self.facts.shapes[frame.id].live[each.head];
        for (value, _) in
            state.values.iter_mut().zip(live).filter(|(_, register)| each.sets.contains(register))
        {
            *value = self.terms.variable(self.terms.bits(*value));
        }
        self.memory.forget(&mut state.histories, each.writes, &frame.locals, &self.terms);
        let switches: Vec<_> = invariants.iter().map(|_| self.terms.variable(1)).collect();
        let mut assumed = Term::TRUE;
        for (&invariant, &switch) in invariants.iter().zip(&switches) {
            let holds = self.holds(&state, invariant);
            let holds_if_on = self.terms.choice(switch, holds, Term::TRUE);
            assumed = self.terms.and(assumed, holds_if_on);
        }
        self.assume(&mut state, assumed, None);

        self.run_turn(frame, each, state, work)?;
        let next = self.arrive(frame, each.head);
        for ((&invariant, switch), at_first) in invariants.iter().zip(switches).zip(broken_at_first)
        {
            let by_turn = next.as_ref().map_or(Term::FALSE, |next| self.breaks(next, invariant));
            let is_broken = self.terms.or(at_first, by_turn);
            self.record.guesses.push(Guess { switch, is_broken });
        }
        Ok(())
    }

    fn holds(
        &mut self,
        state: &State,
        Invariant { index, relation, bound, of }: Invariant,
    ) -> Term {
        self.compare(relation, [state.values[index], bound], of)
    }

    /// The condition under which a run gets to a state, and the invariant does not hold there.
    fn breaks(&mut self, state: &State, invariant: Invariant) -> Term {
        let holds = self.holds(state, invariant);
        self.terms.choice(holds, Term::FALSE, self.guards.term(state.guard))
    }
}
