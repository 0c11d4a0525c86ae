//! An input on its way to the mutants.

use crate::model::input::Input;

pub struct Proposal {
    pub input: Input,
    /// The mutant that it was made to kill.
    pub target: Option<usize>,
    /// For an input at a boundary, the hash of the path on the other side. Otherwise 0.
    pub across: u32,
}
