//! The strategies' work on the tests of Python modules.
//!
//! The numbers and strings in such a test are fields like those of any input, so each strategy edits
//! them in its usual way. This folder adds the edits that change the values and the steps themselves.
//!
//! - [`proposal`]: the opening, and which edits each strategy makes. Start here.
//! - [`drawing`]: makes a call, or a value of a shape.
//! - [`texts`]: makes and changes strings.
//! - [`data`]: changes one argument.
//! - [`sequence`]: adds, drops, repeats and exchanges calls.
//! - [`examples`]: the objects and arguments that have worked.

mod data;
mod drawing;
mod examples;
mod proposal;
mod sequence;
mod texts;

pub use self::examples::Examples;
pub use self::proposal::{open, propose};
