//! The strategies' work on the tests of a C library, which are sequences of calls.
//!
//! The numbers and strings in such a test are fields like those of any input, so each strategy edits
//! them in its usual way. This folder adds the edits that change the steps themselves.
//!
//! - [`proposal`]: which edits each strategy makes. Start here.
//! - [`sequence`]: adds, drops, repeats and splices calls.
//! - [`siblings`]: gives the arguments of one call to another function.
//! - [`data`]: changes one argument or member.
//! - [`texts`]: changes a string or a buffer.
//! - [`faults`]: makes stubs answer, and makes stubs and allocations fail.
//! - [`white_box`]: calls internal functions, and sets private members.
//! - [`build`]: draws a call with all that it needs.
//! - [`padding`]: gives the branch explorer a byte to steer at the end of a text.
//! - [`contexts`]: keeps the tests that get furthest through each function.
//! - [`twins`]: repeats a test with stubs in place of a support file.
//! - [`revealing`]: the edits that let a test see more of what a mutant does.
//! - [`opening`]: searches for arguments with which each handle opens.
//! - [`witnessed`]: turns the solver's answer for a function into tests.
//! - [`learning`]: finds the rule that a crash or a failed assertion has broken.

mod build;
mod contexts;
mod data;
mod faults;
mod learning;
mod opening;
mod padding;
mod proposal;
mod revealing;
mod sequence;
mod siblings;
mod texts;
mod twins;
mod white_box;
mod witnessed;

pub use self::contexts::Contexts;
pub use self::opening::open;
pub use self::padding::{pad_one_text, pad_used_up_texts};
pub use self::proposal::{CallSearch, drop_some_calls, edit_for_mutant, make_steerable, propose};
pub use self::revealing::revealing;
pub use self::witnessed::tests_for;
