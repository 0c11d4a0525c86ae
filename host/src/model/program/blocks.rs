//! The blocks of a function, and the edges between them.

use super::statements::{Register, Relation, Statement, Value};
use super::types::Type;
use crate::model::goal::Goal;

/// An index into `Function::blocks`.
pub type BlockId = usize;

#[derive(Default)]
pub struct Block {
    pub statements: Vec<Statement>,
    pub end: End,
    pub edges: Vec<Edge>,
    /// The source line of its end, or 0.
    pub line: u32,
}

#[derive(Clone, Default)]
pub struct Edge {
    pub to: BlockId,
    /// These assignments happen together, as control passes the edge.
    pub moves: Vec<(Register, Value)>,
    /// What a run reaches by passing it.
    pub goals: Vec<Goal>,
}

/// How a block picks one of its edges.
#[derive(Default)]
pub enum End {
    /// It takes its only edge. If it has none, the run ends.
    #[default]
    Jump,
    /// It takes edge 0 if the comparison holds, and otherwise edge 1.
    Branch(Comparison, Wording),
    /// It takes the edge of the case that the value lies in, and otherwise edge 0. The cases are in
    /// order, and lie within the type.
    Switch {
        value: Value,
        of: Type,
        cases: Vec<Case>,
        text: Option<String>,
    },
    /// It takes its only edge when the call returns. It has none if that cannot happen.
    Call(Call),
    Return(Value),
}

#[derive(Clone, Copy)]
pub struct Comparison {
    pub relation: Relation,
    pub left: Value,
    pub right: Value,
    pub of: Type,
}

/// A branch's condition in C.
pub enum Wording {
    /// The two sides of its comparison.
    Sides(String, String),
    /// All of it, where the comparison only stands in for the one that was written.
    Whole(String),
    Unknown,
}

#[derive(Clone, Copy)]
pub struct Case {
    pub least: i128,
    pub greatest: i128,
    pub edge: usize,
}

pub struct Call {
    /// It is [`Value::Foreign`] for a function outside the program.
    pub callee: Value,
    /// The name of the function, or of the pointer to it.
    pub name: String,
    pub arguments: Vec<(Value, Type)>,
    pub result: Option<Register>,
}

impl End {
    pub fn operands(&self) -> Vec<Value> {
        match self {
            Self::Jump => Vec::new(),
            Self::Branch(comparison, _) => vec![comparison.left, comparison.right],
            Self::Switch { value, .. } | Self::Return(value) => vec![*value],
            Self::Call(call) => {
                call.arguments.iter().map(|&(value, _)| value).chain([call.callee]).collect()
            }
        }
    }

    pub fn call(&self) -> Option<&Call> {
        match self {
            Self::Call(call) => Some(call),
            _ => None,
        }
    }
}

impl Comparison {
    /// The comparison that holds along one of a branch's two edges.
    pub fn along(self, edge: usize) -> Self {
        let relation = if edge == 0 { self.relation } else { self.relation.negated() };
        Self { relation, ..self }
    }
}
