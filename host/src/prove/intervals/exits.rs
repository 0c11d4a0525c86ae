//! The edges by which a state can leave its block, and what it is on each of them.

use smallvec::SmallVec;

use super::memory::Memory;
use super::range::Range;
use super::state::State;
use super::statements::Machine;
use crate::model::program::{Block, Case, Comparison, Relation, Type, Value};

/// The states that leave a block, each after the index of its edge.
pub type Exits = SmallVec<[(usize, State); 2]>;

/// `follows_paths` says whether the analysis keeps more than one state at a block.
pub fn branch(
    machine: &mut Machine,
    block: &Block,
    comparison: Comparison,
    follows_paths: bool,
) -> Exits {
    let mut ways = SmallVec::new();
    for edge in 0..2 {
        let along = comparison.along(edge);
        // A range cannot have a hole, so `x != 3` becomes two states, with `x < 3` and `x > 3`.
        let sides = [along.left, along.right].map(|side| machine.operand(side, along.of));
        let splits = along.relation == Relation::NotEqual
            && follows_paths
            && sides[1]
                .only_number()
                .is_some_and(|hole| sides[0].least < hole && hole < sides[0].greatest)
            && sides[0].is_number();
        if splits {
            ways.extend(
                [Relation::Less, Relation::Greater]
                    .map(|relation| (edge, Comparison { relation, ..along })),
            );
        } else if machine.may_hold(along) {
            ways.push((edge, along));
        }
    }
    take_ways(machine, block, ways, |machine, comparison| machine.assume(comparison))
}

/// The state in which a machine passes an edge. The machine gives up its memory.
pub fn leave(machine: &mut Machine, block: &Block, index: usize) -> State {
    let edge = &block.edges[index];
    let value_of = |&register: &usize| match edge.moves.iter().find(|(to, _)| *to == register) {
        Some(&(_, value)) => machine.operand(value, machine.function.registers[register]),
        None => machine.registers[register],
    };
    let values =
        machine.background.facts.shapes[machine.id].live[edge.to].iter().map(value_of).collect();
    State { values, memory: std::mem::take(&mut machine.memory) }
}

/// Each way is an edge, and what `assume` needs to narrow the state for that edge.
fn take_ways<T>(
    machine: &mut Machine,
    block: &Block,
    ways: SmallVec<[(usize, T); 3]>,
    assume: impl Fn(&mut Machine, T) -> bool,
) -> Exits {
    let mut exits = Exits::new();
    let count = ways.len();
    for (at, (edge, condition)) in ways.into_iter().enumerate() {
        let memory = if at + 1 < count { machine.memory.clone() } else { Memory::default() };
        if assume(machine, condition) {
            exits.push((edge, leave(machine, block, edge)));
        }
        machine.restore_registers();
        machine.memory = memory;
    }
    exits
}

pub fn switch(
    machine: &mut Machine,
    block: &Block,
    (value, of): (Value, Type),
    cases: &[Case],
) -> Exits {
    let tested = Some(machine.operand(value, of))
        .filter(|range| range.is_number())
        .unwrap_or(Range::any(of));
    let mut ways = SmallVec::new();
    let mut add = |edge, least, greatest| {
        if least <= greatest
            && let Some(part) = tested.such_that(Relation::Equal, tested.between(least, greatest))
        {
            ways.push((edge, part));
        }
    };
    // The cases are in order, and the default gets each gap between them.
    let mut next = of.least();
    for case in cases {
        add(0, next, case.least - 1);
        add(case.edge, case.least, case.greatest);
        next = case.greatest + 1;
    }
    add(0, next, of.greatest());
    take_ways(machine, block, ways, |machine, part| machine.narrow(value, part, of))
}
