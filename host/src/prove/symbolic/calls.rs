//! Follows a call into its function, or else lets it do all that it may.

use std::collections::BTreeSet;

use super::execution::ForeignCall;
use super::executor::{Executor, Frame, State};
use super::memory::cases;
use super::terms::{Node, Owner, Term};
use crate::model::program::{BlockId, Call, FunctionId, Type};
use crate::prove::work::{Spent, Work};

impl Executor<'_> {
    /// A pointer may be a choice among several functions, and each is then called under its condition.
    pub fn call(
        &mut self,
        frame: &Frame,
        block: BlockId,
        call: &Call,
        state: State,
        work: &mut Work,
    ) -> Result<Option<State>, Spent> {
        let arguments: Vec<_> = call
            .arguments
            .iter()
            .map(|&(value, of)| (self.operand(frame, value, of), of))
            .collect();
        let expected = call.result.map_or(Type::UNKNOWN, |to| frame.function.registers[to]);
        let pointer = self.operand(frame, call.callee, self.facts.program.pointer);
        let targets = cases(pointer, &mut self.terms);
        let guard_of = |&(condition, _): &(Term, Term)| match targets.len() {
            1 => state.guard,
            _ => self.guards.way(state.guard, condition, None, &mut self.terms),
        };
        let guards: Vec<_> = targets.iter().map(guard_of).collect();

        let mut results = Vec::new();
        for (&(_, target), guard) in targets.iter().zip(guards) {
            let mut state = State { guard, values: Vec::new(), histories: state.histories.clone() };
            match self.terms.node(target) {
                Node::Address { owner: Owner::Function(callee), .. }
                    if self.follows(callee as usize) =>
                {
                    results.extend(self.run_function(
                        callee as usize,
                        &arguments,
                        expected,
                        state,
                        work,
                    )?);
                }
                _ => {
                    self.skip_call(frame, (block, call), &arguments, &mut state);
                    results.push(state);
                }
            }
        }
        Ok(self.merge(results))
    }

    /// The function that the chain goes on with, if the running ones are its start.
    fn next_in_chain(&self) -> Option<FunctionId> {
        self.chain.as_ref()?.strip_prefix(&self.stack[..])?.first().copied()
    }

    fn follows(&mut self, callee: FunctionId) -> bool {
        let running = self.stack.iter().filter(|&&each| each == callee).count();
        let is_affordable = running <= self.effort.recursion
            && !self.is_full()
            && (self.chain.is_none()
                || self.facts.is_cheap_to_inline(callee, self.effort.inlined_weight));
        let can_follow = self.facts.can_follow(callee);
        let follows = can_follow && (is_affordable || self.next_in_chain() == Some(callee));
        self.record.is_exact &= follows || !can_follow;
        follows
    }

    /// A call that is not followed may write all that its callees can, and return anything.
    fn skip_call(
        &mut self,
        frame: &Frame,
        (block, call): (BlockId, &Call),
        arguments: &[(Term, Type)],
        state: &mut State,
    ) {
        let known = self.facts.call(frame.id, block);
        let guard = self.guards.term(state.guard);
        let hidden = match self.chain {
            None => self.facts.reachable_from(known.callees.iter().copied()),
            Some(ref chain) => {
                let leads_on =
                    self.next_in_chain().is_some_and(|next| known.callees.contains(&next));
                match chain.last() {
                    Some(&last) if leads_on => BTreeSet::from([last]),
                    _ => BTreeSet::new(),
                }
            }
        };
        self.memory.steps += hidden.len() as u64;
        for function in hidden {
            self.record.hidden_calls.entry(function).or_default().push(guard);
        }

        let event =
            self.memory.forget(&mut state.histories, known.writes, &frame.locals, &self.terms);
        let result = self
            .terms
            .variable(call.result.map_or(Type::UNKNOWN, |to| frame.function.registers[to]).bits);
        state.values = vec![result];
        if known.callees.is_empty() {
            let arguments = arguments.iter().map(|&(argument, _)| argument).collect();
            self.record.foreign_calls.push(ForeignCall {
                guard,
                name: call.name.clone(),
                arguments,
                result,
                event,
            });
        } else {
            self.record.doubts.push(guard);
        }
    }
}
