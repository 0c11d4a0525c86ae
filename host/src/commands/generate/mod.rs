//! `covhound gen`: builds the subject, searches it, minimises what was found, and writes the suite.
//!
//! - [`run`]: those four steps, in order.
//! - [`options`]: the options, and the line that repeats a run.
//! - [`search`]: puts the search together that a method calls for.
//! - [`model`]: the part of that which concerns a language model.
//! - [`write`]: fills the output folder.

mod model;
mod options;
mod run;
mod search;
mod write;

pub use self::options::{DEFAULT_BATCH, GenOptions, default_policy};
pub use self::run::{run, run_on};
pub use self::search::{SearchStart, search};
