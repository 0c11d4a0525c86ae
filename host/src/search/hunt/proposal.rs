//! An input on its way to the mutants.

use crate::model::input::Input;

pub struct Proposal {
    pub input: Input,
    pub aim: Aim,
    /// For an input at a boundary, the hash of the path on the other side. Otherwise 0.
    pub across: u32,
}

/// Which of the living mutants that an input reaches are to meet it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Aim {
    /// The one that it was made to kill, and now and then others.
    Mutant(usize),
    /// Any, but seldom those that have survived many inputs.
    Any,
    All,
}

impl From<Option<usize>> for Aim {
    fn from(target: Option<usize>) -> Self {
        target.map_or(Self::Any, Self::Mutant)
    }
}
