//! Reads the bodies of a library's functions, and notes what each does with its parameters, members
//! and globals.
//!
//! - [`walk`]: goes through the statements and expressions of a body. Start here.
//! - [`reader`]: what the names and expressions in a body stand for.
//! - [`places`]: what is read and written.
//! - [`conditions`]: what comparisons and tests show.
//! - [`calls`]: what a call does with its arguments.
//! - [`assertions`]: finds the assertions.
//! - [`registers`]: finds memory at fixed addresses.
//! - [`constants`]: the values of constant expressions.

mod assertions;
mod calls;
mod conditions;
mod constants;
mod places;
mod reader;
mod registers;
mod walk;

pub use self::constants::{bare, constant_of_text, with_expression};
pub use self::reader::type_named;
pub use self::walk::read_bodies;
