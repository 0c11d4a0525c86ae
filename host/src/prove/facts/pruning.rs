//! Removes the statements that no branch depends on.
//!
//! This saves work, and keeps a counter that is only printed from telling states apart. It also
//! serves soundness. The prover takes a load to crash on a null pointer, but gcc may drop a load
//! whose result is not used.

use std::collections::{HashMap, HashSet};

use crate::model::program::{FunctionId, ObjectId, Program, Register, Statement, Value};

/// Says of each object whether it is only ever used by its name, so that no pointer leads to it.
pub fn private_objects(program: &Program) -> Vec<bool> {
    let mut is_private: Vec<_> = program.objects.iter().map(|object| !object.is_shared).collect();
    let mut expose = |value| {
        if let Value::Object(id) = value {
            is_private[id] = false;
        }
    };
    for content in program.objects.iter().filter_map(|object| object.content.as_ref()) {
        content.pointers.values().for_each(|&(value, _)| expose(value));
    }
    for block in program.functions.iter().flat_map(|function| &function.blocks) {
        for statement in &block.statements {
            statement.operands().into_iter().for_each(&mut expose);
            if let Statement::Allocate { object, .. } = *statement {
                expose(Value::Object(object));
            }
        }
        block.end.operands().into_iter().for_each(&mut expose);
        block.edges.iter().flat_map(|edge| &edge.moves).for_each(|&(_, value)| expose(value));
    }
    is_private
}

/// Something that holds a value.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Holder {
    Register(FunctionId, Register),
    Object(ObjectId),
}

fn holder(function: FunctionId, value: Value) -> Option<Holder> {
    match value {
        Value::Register(register) => Some(Holder::Register(function, register)),
        Value::Object(object) => Some(Holder::Object(object)),
        _ => None,
    }
}

/// What a statement sets, if it does nothing else.
fn only_effect(function: FunctionId, statement: &Statement, is_private: &[bool]) -> Option<Holder> {
    match *statement {
        Statement::Assign { to, .. } | Statement::Load { to, .. } => {
            Some(Holder::Register(function, to))
        }
        // It takes its part of a test's input, even if nothing looks at that.
        Statement::Overwrite { source: Some(_), .. } => None,
        _ => match statement.destination()?.base {
            Value::Object(object) if is_private[object] => Some(Holder::Object(object)),
            _ => None,
        },
    }
}

pub fn prune(program: &mut Program) {
    let is_private = private_objects(program);
    let mut needs = HashMap::<Holder, Vec<Holder>>::new();
    let mut pending = Vec::new();
    for (id, function) in program.functions.iter().enumerate() {
        for block in &function.blocks {
            for statement in &block.statements {
                let used = statement.uses().filter_map(|value| holder(id, value));
                match only_effect(id, statement, &is_private) {
                    Some(set) => needs.entry(set).or_default().extend(used),
                    None => pending.extend(used),
                }
            }
            pending.extend(block.end.operands().into_iter().filter_map(|value| holder(id, value)));
            for &(to, value) in block.edges.iter().flat_map(|edge| &edge.moves) {
                needs.entry(Holder::Register(id, to)).or_default().extend(holder(id, value));
            }
        }
    }
    let mut needed = HashSet::new();
    while let Some(next) = pending.pop() {
        if needed.insert(next) {
            pending.extend(needs.remove(&next).unwrap_or_default());
        }
    }

    for (id, function) in program.functions.iter_mut().enumerate() {
        for block in &mut function.blocks {
            block.statements.retain(|statement| {
                only_effect(id, statement, &is_private).is_none_or(|set| needed.contains(&set))
            });
            for edge in &mut block.edges {
                edge.moves.retain(|&(to, _)| needed.contains(&Holder::Register(id, to)));
            }
        }
    }
}
