//! Goes through the functions, their blocks and their loops.

use std::collections::BTreeSet;

use smallvec::SmallVec;

use super::exits::{Exits, branch, leave, switch};
use super::memory::{Background, Memory};
use super::range::{Base, Range};
use super::reached::{Reached, Sighting};
use super::state::{Layout, State};
use super::statements::Machine;
use super::table::{Room, Table, thin_out};
use super::zones::Zones;
use crate::model::program::{Block, BlockId, Call, End, FunctionId, Kind, Type, Value};
use crate::prove::facts::{Component, Facts, Loop, Start};
use crate::prove::work::{Spent, Work};

const BLOCK_WORK: u64 = 170;
const STATEMENT_WORK: u64 = 40;
/// For each value of a state, the work of copying it and that of joining it with another.
const COPY_WORK: u64 = 3;
const JOIN_WORK: u64 = 50;

#[derive(Clone, Copy)]
pub struct Precision {
    /// The most states at one block.
    paths: usize,
    room: Room,
    /// A call is followed if it runs no more statements than this. Otherwise the callee is analysed
    /// by itself, for any arguments.
    inlined_weight: u64,
}

impl Precision {
    /// The passes in the order in which they are tried. The second follows paths and joins a loop's
    /// states by their zones. The third joins none until it has very many, and so can count turns.
    pub const PASSES: [Self; 3] = [
        Self { paths: 1, room: Room { by_values: 0, by_zones: 0 }, inlined_weight: 500 },
        Self {
            paths: 256,
            room: Room { by_values: 1000, by_zones: 1 << 20 },
            inlined_weight: 1 << 20,
        },
        Self {
            paths: 256,
            room: Room { by_values: 1 << 22, by_zones: 1 << 20 },
            inlined_weight: 1 << 20,
        },
    ];
}

pub fn analyse(facts: &Facts, precision: Precision, work: &mut Work) -> Reached {
    let functions = &facts.program.functions;
    let unseen =
        |block: &Block| Sighting { passed: vec![false; block.edges.len()], ..Sighting::default() };
    let zones = Zones::of_program(&facts.program);
    let entries =
        (0..functions.len()).filter(|&id| facts.is_entry[id]).map(|id| (Start::Anywhere, id));
    let mut analysis = Analysis {
        background: Background { facts, start: Start::Program },
        precision,
        zones: &zones,
        sightings: functions
            .iter()
            .map(|function| function.blocks.iter().map(unseen).collect())
            .collect(),
        frames: (0..functions.len())
            .map(|id| facts.can_follow(id).then(|| Frame::new(facts, id)))
            .collect(),
        roots: facts
            .program
            .main
            .map(|main| (Start::Program, main))
            .into_iter()
            .chain(entries)
            .collect(),
    };

    let mut done = BTreeSet::new();
    let mut unknown = BTreeSet::new();
    let mut is_complete = true;
    while let Some(&root @ (start, id)) = analysis.roots.difference(&done).next() {
        done.insert(root);
        // One hard function must not take the work of all the others.
        let waiting = (analysis.roots.len() - done.len()) as u64;
        let share = work.left() / (1 + waiting.min(3));
        if !facts.can_follow(id)
            || work.within(share, |work| analysis.run_root(start, id, work)).is_err()
        {
            is_complete &= !facts.can_follow(id);
            unknown.insert(id);
            analysis
                .roots
                .extend(facts.callees[id].iter().map(|&callee| (Start::Anywhere, callee)));
        }
    }
    let sightings = analysis.sightings.into_iter().enumerate();
    let known = |(id, blocks)| (facts.can_follow(id) && !unknown.contains(&id)).then_some(blocks);
    Reached { sightings: sightings.map(known).collect(), is_complete }
}

struct Analysis<'a> {
    background: Background<'a>,
    precision: Precision,
    zones: &'a Zones,
    sightings: Vec<Vec<Sighting>>,
    /// A function has none while it runs, so a recursive call is not followed.
    frames: Vec<Option<Frame>>,
    /// The functions that must be analysed by themselves.
    roots: BTreeSet<(Start, FunctionId)>,
}

struct Frame {
    id: FunctionId,
    registers: Vec<Range>,
    /// The states that wait at each block.
    waiting: Vec<Vec<State>>,
    /// The states in which it has returned, with the result as their only value, by the type of that.
    returned: Vec<(Type, State)>,
}

impl Frame {
    fn new(facts: &Facts, id: FunctionId) -> Self {
        let function = &facts.program.functions[id];
        Self {
            id,
            registers: function.registers.iter().map(|&of| Range::any(of)).collect(),
            waiting: vec![Vec::new(); function.blocks.len()],
            returned: Vec::new(),
        }
    }
}

impl<'a> Analysis<'a> {
    fn run_root(&mut self, start: Start, id: FunctionId, work: &mut Work) -> Result<(), Spent> {
        self.background.start = start;
        let facts = self.background.facts;
        let mut memory = Memory::default();
        if start == Start::Program && facts.program.has_constructors {
            memory.forget_region(facts.foreign_writes, self.background);
        }
        self.run_function(id, &[], memory, work).map(drop)
    }

    /// The function must have a frame. It gets that back even if the work runs out.
    fn run_function(
        &mut self,
        id: FunctionId,
        arguments: &[(Range, Type)],
        mut memory: Memory,
        work: &mut Work,
    ) -> Result<Vec<(Type, State)>, Spent> {
        let facts = self.background.facts;
        let function = &facts.program.functions[id];
        let Some(mut frame) = self.frames[id].take() else { return Ok(Vec::new()) };
        for &local in &function.locals {
            memory.forget(local, self.background);
        }
        let value_of = |&register: &usize| {
            let of = function.registers[register];
            let index = function.parameters.iter().position(|&parameter| parameter == register);
            let passed = index
                .and_then(|index| arguments.get(index))
                .filter(|(_, passed)| of.receives(*passed));
            passed.map_or(Range::any(of), |(range, _)| range.converted(of, facts.program.pointer))
        };
        frame.waiting[0].push(State {
            values: facts.shapes[id].live[0].iter().map(value_of).collect(),
            memory,
        });

        let outcome = work
            .charge(function.blocks.len() as u64 + STATEMENT_WORK * function.locals.len() as u64)
            .and_then(|()| self.run_components(&mut frame, &facts.shapes[id].order, work));
        let returned = std::mem::take(&mut frame.returned);
        if outcome.is_err() {
            frame.waiting.iter_mut().for_each(Vec::clear);
        }
        self.frames[id] = Some(frame);
        outcome.map(|()| returned)
    }

    fn run_components(
        &mut self,
        frame: &mut Frame,
        components: &[Component],
        work: &mut Work,
    ) -> Result<(), Spent> {
        for component in components {
            match *component {
                Component::Block(block) if frame.waiting[block].is_empty() => {}
                Component::Block(block) => {
                    self.limit_states(frame, block, self.precision.paths, work)?;
                    let mut states = std::mem::take(&mut frame.waiting[block]);
                    for state in states.drain(..) {
                        self.run_block(frame, block, state, work)?;
                    }
                    // No edge leads back here, and the next states can use the same room.
                    frame.waiting[block] = states;
                }
                Component::Loop(ref each) => self.run_loop(frame, each, work)?,
            }
        }
        Ok(())
    }

    fn layout(&self, function: FunctionId, block: BlockId) -> Layout<'a> {
        Layout { function, block, background: self.background }
    }

    /// If more than `limit` states wait at a block, this joins them until there is room for more.
    fn limit_states(
        &self,
        frame: &mut Frame,
        block: BlockId,
        limit: usize,
        work: &mut Work,
    ) -> Result<(), Spent> {
        let states = &mut frame.waiting[block];
        if states.len() > limit {
            work.charge(JOIN_WORK * states.iter().map(State::size).sum::<u64>())?;
            thin_out(
                states,
                self.precision.paths.div_ceil(2),
                &self.layout(frame.id, block),
                self.zones,
            );
        }
        Ok(())
    }

    fn run_loop(&mut self, frame: &mut Frame, each: &Loop, work: &mut Work) -> Result<(), Spent> {
        if each.blocks.iter().all(|&block| frame.waiting[block].is_empty()) {
            return work.charge(each.blocks.len() as u64);
        }
        let mut table =
            Table::new(self.layout(frame.id, each.head), self.zones, self.precision.room);
        // A `goto` can enter the loop at any block, so its body comes first.
        loop {
            work.charge(each.blocks.len() as u64)?;
            self.run_components(frame, &each.body, work)?;
            for state in frame.waiting[each.head].drain(..) {
                work.charge(BLOCK_WORK + JOIN_WORK * state.size())?;
                table.add(state);
            }
            let Some(state) = table.next() else { return Ok(()) };
            self.run_block(frame, each.head, state, work)?;
        }
    }

    fn run_block(
        &mut self,
        frame: &mut Frame,
        id: BlockId,
        state: State,
        work: &mut Work,
    ) -> Result<(), Spent> {
        let facts = self.background.facts;
        let function = &facts.program.functions[frame.id];
        let block = &function.blocks[id];
        self.sightings[frame.id][id].is_reached = true;
        for (&register, &range) in facts.shapes[frame.id].live[id].iter().zip(&state.values) {
            frame.registers[register] = range;
        }
        let mut machine = Machine {
            background: self.background,
            id: frame.id,
            function,
            registers: &mut frame.registers,
            memory: state.memory,
            past: &[],
            loaded: SmallVec::new(),
            narrowed: SmallVec::new(),
            extra_work: 0,
        };
        let mut goes_on = true;
        for (index, statement) in block.statements.iter().enumerate() {
            goes_on = goes_on && machine.run(statement);
            machine.past = &block.statements[..=index];
        }
        machine.narrowed.clear();
        work.charge(
            BLOCK_WORK + STATEMENT_WORK * (block.statements.len() as u64 + machine.extra_work),
        )?;
        if !goes_on {
            return Ok(());
        }

        let mut exits = Exits::new();
        match &block.end {
            End::Jump if block.edges.is_empty() => {}
            End::Jump => exits.push((0, leave(&mut machine, block, 0))),
            &End::Branch(comparison, _) => {
                self.note_tested(&machine, id, comparison.left, comparison.of);
                exits = branch(&mut machine, block, comparison, self.precision.paths > 1);
            }
            &End::Switch { value, of, ref cases, .. } => {
                self.note_tested(&machine, id, value, of);
                exits = switch(&mut machine, block, (value, of), cases);
            }
            End::Call(call) => exits = self.call(&mut machine, id, call, work)?,
            &End::Return(value) => frame.returned.push(self.result(machine, value)),
        }
        for (index, state) in exits {
            let to = block.edges[index].to;
            work.charge(COPY_WORK * if block.edges.len() > 1 { state.size() } else { 0 })?;
            self.sightings[frame.id][id].passed[index] = true;
            frame.waiting[to].push(state);
            // The exit of a loop gets states from every turn before it runs.
            self.limit_states(frame, to, 4 * self.precision.paths, work)?;
        }
        Ok(())
    }

    fn note_tested(&mut self, machine: &Machine, block: BlockId, value: Value, of: Type) {
        let range = machine.operand(value, of);
        let tested = &mut self.sightings[machine.id][block].tested;
        *tested = Some(tested.map_or(range, |earlier| earlier.joined(range, of)));
    }

    fn call(
        &mut self,
        machine: &mut Machine,
        id: BlockId,
        call: &Call,
        work: &mut Work,
    ) -> Result<Exits, Spent> {
        let facts = self.background.facts;
        let block = &machine.function.blocks[id];
        let callee = match machine.own(call.callee) {
            Range { base: Base::Function(callee), least: 0, greatest: 0, .. } => {
                Some(callee as usize)
            }
            _ => None,
        };
        let is_followed = |&callee: &FunctionId| {
            self.frames[callee].is_some()
                && facts.is_cheap_to_inline(callee, self.precision.inlined_weight)
        };
        let mut memory = std::mem::take(&mut machine.memory);
        let results = if let Some(callee) = callee.filter(is_followed) {
            let arguments: Vec<_> = call
                .arguments
                .iter()
                .map(|&(value, of)| (machine.operand(value, of), of))
                .collect();
            self.run_function(callee, &arguments, memory, work)?
        } else {
            let known = facts.call(machine.id, id);
            self.roots.extend(known.callees.iter().map(|&callee| (Start::Anywhere, callee)));
            work.charge(STATEMENT_WORK * memory.forget_region(known.writes, self.background))?;
            vec![(Type::UNKNOWN, State { values: vec![Range::any(Type::UNKNOWN)], memory })]
        };

        let mut exits = Exits::new();
        // A call of a function that never returns has no edge.
        if block.edges.is_empty() {
            return Ok(exits);
        }
        for (returned, state) in results {
            if let Some(to) = call.result {
                let of = machine.function.registers[to];
                let result = state.values[0].converted(of, facts.program.pointer);
                machine.registers[to] = if of.receives(returned) { result } else { Range::any(of) };
            }
            machine.memory = state.memory;
            exits.push((0, leave(machine, block, 0)));
        }
        Ok(exits)
    }

    fn result(&self, mut machine: Machine, value: Value) -> (Type, State) {
        let of =
            value.register().map_or(Type::UNKNOWN, |register| machine.function.registers[register]);
        // A struct is returned by its address, and the caller has yet to copy it.
        if of.kind != Kind::Record {
            for &local in &machine.function.locals {
                machine.memory.forget(local, self.background);
            }
        }
        (of, State { values: vec![machine.operand(value, of)], memory: machine.memory })
    }
}
