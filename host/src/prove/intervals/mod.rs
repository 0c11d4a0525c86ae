//! Interval analysis: runs the program on ranges of values, until no loop brings a new state. An
//! edge that no state passes is infeasible.
//!
//! It can keep many states at one place. That suits a reactive program, whose main loop has few
//! kinds of state however long it runs. With one state at each place it is the textbook analysis,
//! which is quick and knows less.
//!
//! - [`analysis`]: goes through the functions, their blocks and their loops. Start here.
//! - [`reached`]: its result.
//! - [`statements`]: what a statement does to a state.
//! - [`exits`]: the edges by which a state can leave its block.
//! - [`narrowing`]: what a state learns from the way that a branch goes.
//! - [`table`]: the states at the head of a loop, and which of them are joined.
//! - [`zones`]: cuts the values of a variable at the constants that it is compared with.
//! - [`state`], [`memory`]: the registers and the memory.
//! - [`range`]: the values, and arithmetic on them.

mod analysis;
mod exits;
mod memory;
mod narrowing;
mod range;
mod reached;
mod state;
mod statements;
mod table;
mod zones;

pub use self::analysis::{Precision, analyse};
