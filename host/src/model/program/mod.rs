//! A subject's code in the small language that the prover reads.
//!
//! It has integers of up to 64 bits, and memory that is made of bytes. A pointer is an integer. The
//! front end turns whatever else it meets into something that can do at least as much, usually
//! [`Value::Any`]. So every run of the subject is also a run of its [`Program`], and a branch that
//! the program cannot take is infeasible.
//!
//! - [`parts`]: the program, its functions, and its objects in memory.
//! - [`blocks`]: the blocks of a function, and the edges between them.
//! - [`statements`]: what a block does.
//! - [`types`]: the types of registers.

mod blocks;
mod parts;
mod statements;
mod types;

pub use self::blocks::{Block, BlockId, Call, Case, Comparison, Edge, End, Wording};
pub use self::parts::{Content, Function, FunctionId, Object, ObjectId, Program, Storage};
pub use self::statements::{
    Address, Operation, Operator, Register, Relation, Source, Statement, Value,
};
pub use self::types::{Kind, Type};
