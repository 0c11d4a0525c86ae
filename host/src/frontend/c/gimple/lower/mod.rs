//! Translates one function of a dump. Whatever is not modelled becomes something that can do more.
//!
//! - [`function`]: goes through the blocks and their statements. Start here.
//! - [`builder`]: the function as it grows, with its registers and objects.
//! - [`names`]: the types of SSA names.
//! - [`places`]: reads and writes of memory.
//! - [`expressions`]: operands and arithmetic.
//! - [`reals`]: what is modelled of floating point.
//! - [`calls`]: calls, and the conventions by which a program asks for values.
//! - [`libc`], [`formats`]: what the common functions of libc do.
//! - [`wording`]: the C that a register stands for.

mod builder;
mod calls;
mod expressions;
mod formats;
mod function;
mod libc;
mod names;
mod places;
mod reals;
mod wording;

pub use self::builder::Surroundings;
pub use self::function::{Lowered, lower};
