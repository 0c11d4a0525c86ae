//! Symbolic execution: runs a function on unknowns, and asks a SAT solver whether any values of them
//! lead along an edge.
//!
//! Paths are merged where they meet, so the result is one formula for each edge and not one for each
//! path. A loop is unrolled a number of times. If it could go on, one more turn runs from a state in
//! which all that the loop changes is unknown. That turn stands for all later ones, so a proof never
//! rests on the number of turns being enough.
//!
//! - [`executor`]: goes through the functions and their blocks. Start here.
//! - [`statements`]: what a statement does to a state.
//! - [`calls`]: follows a call, or lets it do all that it may.
//! - [`loops`]: unrolls a loop, and guesses what stays true in it.
//! - [`execution`]: the result, and the questions that can be asked of it.
//! - [`witness`]: reads the inputs off the solver's answer.
//! - [`guards`]: the condition under which a path is taken.
//! - [`memory`], [`reading`]: the history of writes, and what a load gets from that.
//! - [`terms`], [`simplify`]: expressions over bit vectors.
//! - [`solver`], [`circuits`], [`gates`]: turn terms into clauses for the SAT solver.
//! - [`hard_questions`]: hands what that cannot answer quickly to a stronger one.

mod calls;
mod circuits;
mod execution;
mod executor;
mod gates;
mod guards;
mod hard_questions;
mod loops;
mod memory;
mod reading;
mod simplify;
mod solver;
mod statements;
mod terms;
mod witness;

pub use self::execution::{Execution, Verdict};
pub use self::executor::{Effort, Scope, execute};
pub use self::guards::Origin;
