//! Goes through the functions and their blocks.

use std::collections::BTreeMap;

use super::execution::{Execution, Record};
use super::guards::{GuardId, Guards, Origin};
use super::loops::Tested;
use super::memory::{Histories, Memory};
use super::terms::{Term, Terms};
use crate::model::program::{
    Block, BlockId, Case, End, Function, FunctionId, Kind, ObjectId, Register, Relation, Type,
};
use crate::prove::facts::{Component, EdgeId, Facts, Start};
use crate::prove::work::{Spent, Work};

const BLOCK_WORK: u64 = 200;
const STATEMENT_WORK: u64 = 100;
/// The work of a new term or of a new event of memory, and that of looking at an old event.
const TERM_WORK: u64 = 200;
const STEP_WORK: u64 = 60;
/// With more terms than this, an execution would take too much memory.
const MOST_TERMS: usize = 4_000_000;

/// How closely an execution follows the program.
#[derive(Clone, Copy)]
pub struct Effort {
    /// How often a loop is unrolled, and how often if it counts to a constant.
    pub turns: usize,
    pub counted_turns: usize,
    /// A call is followed if it runs no more statements than this.
    pub inlined_weight: u64,
    /// How often a function may be running already when a call of it is followed.
    pub recursion: usize,
    /// Beyond this many terms, loops are no longer unrolled and calls no longer followed.
    pub terms: usize,
}

/// Which runs of the program an execution stands for.
#[derive(Clone, Copy)]
pub enum Scope<'a> {
    /// All that `main` does from the start of the program.
    Program(FunctionId),
    /// Those in which the first function calls the second, and so on. Only the edges of the last one
    /// are looked at.
    Chain(Start, &'a [FunctionId]),
}

pub struct State {
    pub guard: GuardId,
    /// Those of its block's live registers, in their order.
    pub values: Vec<Term>,
    pub histories: Histories,
}

/// One call of a function.
pub struct Frame<'f> {
    pub id: FunctionId,
    pub function: &'f Function,
    /// Only those that are live or that the current block has set mean anything.
    pub registers: Vec<Term>,
    /// The address of each of its variables in memory.
    pub locals: BTreeMap<ObjectId, Term>,
    pub tests: Vec<Tested>,
    /// The states that wait at each block.
    waiting: Vec<Vec<State>>,
    /// The type that the caller expects, and the states in which it has returned such a value.
    expected: Type,
    returned: Vec<State>,
}

pub struct Executor<'f> {
    pub facts: &'f Facts,
    pub effort: Effort,
    pub terms: Terms,
    pub guards: Guards,
    pub memory: Memory<'f>,
    pub record: Record,
    /// `None` if the scope is the whole program.
    pub chain: Option<Vec<FunctionId>>,
    /// The functions that are running.
    pub stack: Vec<FunctionId>,
    /// The work of the terms and the events that has been charged so far.
    charged: u64,
}

/// The functions that a scope names must be ones that [`Facts::can_follow`].
pub fn execute<'f>(
    facts: &'f Facts,
    scope: Scope,
    wanted: &[EdgeId],
    effort: Effort,
    work: &mut Work,
) -> Result<Execution<'f>, Spent> {
    let (start, root, chain) = match scope {
        Scope::Program(main) => (Start::Program, main, None),
        Scope::Chain(start, chain) => (start, chain[0], Some(chain.to_vec())),
    };
    let mut terms = Terms::new();
    let (memory, mut histories) = Memory::new(facts, start, &mut terms);
    let record = Record::new(root, wanted);
    let mut executor = Executor {
        facts,
        effort,
        terms,
        guards: Guards::new(),
        memory,
        record,
        chain,
        stack: Vec::new(),
        charged: 0,
    };
    if start == Start::Program && facts.program.has_constructors {
        executor.memory.forget(
            &mut histories,
            facts.foreign_writes,
            &BTreeMap::new(),
            &executor.terms,
        );
    }

    let function = &facts.program.functions[root];
    let mut arguments = Vec::new();
    for of in function.parameters.iter().map(|&parameter| function.registers[parameter]) {
        // Callers outside the program keep to the rule that a `_Bool` is 0 or 1.
        let is_bit = of.kind == Kind::Bool && facts.callers[root].is_empty();
        let argument = executor.terms.variable(if is_bit { 1 } else { of.bits });
        executor.record.arguments.push(argument);
        arguments.push((executor.terms.resize(argument, of.bits, false), of));
    }
    let state = State { guard: Guards::ROOT, values: Vec::new(), histories };
    executor.run_function(root, &arguments, Type::UNKNOWN, state, work)?;
    Ok(Execution::new(executor))
}

impl<'f> Executor<'f> {
    pub fn is_full(&self) -> bool {
        self.terms.count() > self.effort.terms
    }

    fn charge(&mut self, amount: u64, work: &mut Work) -> Result<(), Spent> {
        let size = self.terms.count() + self.memory.events.len();
        let total = TERM_WORK * size as u64 + STEP_WORK * self.memory.steps;
        work.charge(amount + total - std::mem::replace(&mut self.charged, total))?;
        if size + self.memory.known_reads.len() > MOST_TERMS { Err(Spent) } else { Ok(()) }
    }

    /// Returns the state after the call, with the result as its only value, unless it never returns.
    pub fn run_function(
        &mut self,
        id: FunctionId,
        arguments: &[(Term, Type)],
        expected: Type,
        mut state: State,
        work: &mut Work,
    ) -> Result<Option<State>, Spent> {
        let facts = self.facts;
        let function = &facts.program.functions[id];
        work.charge((function.registers.len() + 4 * function.blocks.len()) as u64)?;
        let slots = state.histories.own.len();
        let create = |&local: &ObjectId| {
            (local, self.memory.create(local, None, &mut state.histories, &mut self.terms))
        };
        let mut frame = Frame {
            id,
            function,
            registers: vec![Term::FALSE; function.registers.len()],
            locals: function.locals.iter().map(create).collect(),
            tests: Vec::new(),
            waiting: function.blocks.iter().map(|_| Vec::new()).collect(),
            expected,
            returned: Vec::new(),
        };
        let value_of = |&register: &Register| {
            let index = function.parameters.iter().position(|&parameter| parameter == register);
            self.received(
                index.and_then(|index| arguments.get(index)).copied(),
                function.registers[register],
            )
        };
        state.values = facts.shapes[id].live[0].iter().map(value_of).collect();
        frame.waiting[0].push(state);

        self.stack.push(id);
        self.run_components(&mut frame, &facts.shapes[id].order, work)?;
        self.stack.pop();
        let mut after = self.merge(frame.returned);
        if let Some(state) = &mut after {
            state.histories.own.truncate(slots);
        }
        Ok(after)
    }

    /// What a parameter or a result of a type gets, when a value is passed as another.
    fn received(&mut self, passed: Option<(Term, Type)>, of: Type) -> Term {
        match passed.filter(|&(_, passed)| of.receives(passed)) {
            Some((value, _)) => self.terms.extract(value, 0, of.bits),
            None => self.terms.variable(of.bits),
        }
    }

    pub fn run_components(
        &mut self,
        frame: &mut Frame,
        components: &[Component],
        work: &mut Work,
    ) -> Result<(), Spent> {
        for component in components {
            match *component {
                Component::Block(block) => {
                    if let Some(state) = self.arrive(frame, block) {
                        self.run_block(frame, block, state, work)?;
                    }
                }
                Component::Loop(ref each) => self.run_loop(frame, each, work)?,
            }
        }
        Ok(())
    }

    /// Takes the states that wait at a block, as one.
    pub fn arrive(&mut self, frame: &mut Frame, block: BlockId) -> Option<State> {
        self.merge(std::mem::take(&mut frame.waiting[block]))
    }

    /// Paths that parted last are merged first, since the condition between them is the simplest.
    pub fn merge(&mut self, states: Vec<State>) -> Option<State> {
        states.into_iter().rev().reduce(|mut all, next| {
            let condition;
            (all.guard, condition) = self.guards.merge(next.guard, all.guard, &mut self.terms);
            for (value, chosen) in all.values.iter_mut().zip(next.values) {
                *value = self.terms.choice(condition, chosen, *value);
            }
            self.memory.merge(condition, &next.histories, &mut all.histories);
            all
        })
    }

    pub fn run_block(
        &mut self,
        frame: &mut Frame,
        id: BlockId,
        mut state: State,
        work: &mut Work,
    ) -> Result<(), Spent> {
        let block = &frame.function.blocks[id];
        for (&register, &value) in self.facts.shapes[frame.id].live[id].iter().zip(&state.values) {
            frame.registers[register] = value;
        }
        self.charge(BLOCK_WORK + (state.histories.own.len() * block.edges.len()) as u64, work)?;
        for statement in &block.statements {
            self.charge(STATEMENT_WORK, work)?;
            if !self.run_statement(frame, &mut state, statement) {
                return Ok(());
            }
        }
        match block.end {
            End::Jump if block.edges.is_empty() => {}
            End::Jump => self.pass(frame, id, 0, state),
            End::Branch(comparison, _) => {
                let sides = self.sides(frame, comparison);
                let holds = self.compare(comparison.relation, sides, comparison.of);
                let settled =
                    self.terms.value(holds).map(|_| [block.edges[0].to, block.edges[1].to]);
                frame.tests.push(Tested { sides, of: comparison.of, settled });
                let conditions = vec![holds, self.terms.not(holds)];
                self.fork(frame, id, state, conditions);
            }
            End::Switch { value, of, ref cases, .. } => {
                let value = self.operand(frame, value, of);
                let conditions = self.switch(block, (value, of), cases);
                self.fork(frame, id, state, conditions);
            }
            End::Call(ref call) => {
                if let Some(after) = self.call(frame, id, call, state, work)?
                    && !block.edges.is_empty()
                {
                    if let Some(to) = call.result {
                        frame.registers[to] = after.values[0];
                    }
                    self.pass(frame, id, 0, after);
                }
            }
            End::Return(value) => {
                let passed = value
                    .register()
                    .map(|each| (frame.registers[each], frame.function.registers[each]));
                state.values = vec![self.received(passed, frame.expected)];
                frame.returned.push(state);
            }
        }
        Ok(())
    }

    /// The condition of each edge of a `switch`.
    fn switch(&mut self, block: &Block, (value, of): (Term, Type), cases: &[Case]) -> Vec<Term> {
        let mut conditions = vec![Term::FALSE; block.edges.len()];
        for case in cases {
            let [least, greatest] =
                [case.least, case.greatest].map(|bound| self.terms.constant(bound as u64, of.bits));
            let matches = if least == greatest {
                self.terms.equal(value, least)
            } else {
                let is_above = self.compare(Relation::GreaterOrEqual, [value, least], of);
                let is_below = self.compare(Relation::LessOrEqual, [value, greatest], of);
                self.terms.and(is_above, is_below)
            };
            conditions[case.edge] = self.terms.or(conditions[case.edge], matches);
        }
        let has_other_case = self.terms.any_of(conditions[1..].to_vec());
        conditions[0] = self.terms.not(has_other_case);
        conditions
    }

    /// Sends a state along each edge whose condition can hold.
    fn fork(&mut self, frame: &mut Frame, block: BlockId, state: State, conditions: Vec<Term>) {
        let origin = |index| Some(Origin::Edge(EdgeId { function: frame.id, block, index }));
        let mut ways = Vec::new();
        for (index, &condition) in conditions.iter().enumerate() {
            if self.guards.settle(state.guard, condition, &mut self.terms) != Term::FALSE {
                ways.push((index, condition, origin(index)));
            } else if condition != Term::FALSE {
                // A reason needs the earlier condition that this one contradicts.
                let guard = self.guards.dead_end(state.guard, condition, origin(index));
                self.note_arrival(EdgeId { function: frame.id, block, index }, guard);
            }
        }
        if let [(index, ..)] = ways[..] {
            return self.pass(frame, block, index, state);
        }
        for (index, condition, origin) in ways {
            let guard = self.guards.way(state.guard, condition, origin, &mut self.terms);
            self.pass(
                frame,
                block,
                index,
                State { guard, values: Vec::new(), histories: state.histories.clone() },
            );
        }
    }

    fn note_arrival(&mut self, edge: EdgeId, guard: GuardId) {
        if let Some(arrivals) = self.record.arrivals.get_mut(&edge)
            && self.chain.as_ref().is_none_or(|chain| *chain == self.stack)
        {
            arrivals.push(guard);
        }
    }

    fn pass(&mut self, frame: &mut Frame, block: BlockId, index: usize, mut state: State) {
        self.note_arrival(EdgeId { function: frame.id, block, index }, state.guard);
        let edge = &frame.function.blocks[block].edges[index];
        let live = &self.facts.shapes[frame.id].live[edge.to];
        let value_of =
            |&register: &Register| match edge.moves.iter().find(|(to, _)| *to == register) {
                Some(&(_, value)) => self.operand(frame, value, frame.function.registers[register]),
                None => frame.registers[register],
            };
        state.values = live.iter().map(value_of).collect();
        frame.waiting[edge.to].push(state);
    }
}
