//! `covhound gen`: builds the subject, searches it, proves what is left, minimises what was found,
//! and writes the suite.
//!
//! - [`run`]: those five steps, in order.
//! - [`options`]: the options, and the line that repeats a run.
//! - [`earlier`], [`keep`]: find the suite that the folder holds, and carry its tests over.
//! - [`focus`], [`changed`], [`spans`]: work out which part of the subject needs new tests.
//! - [`search`]: puts the search together that a method calls for.
//! - [`model`]: the part of that which concerns a language model.
//! - [`settled`]: what that model should not be asked about.
//! - [`solve`]: proves what the search has left, and hands the solver's answers back to it.
//! - [`snapshot`]: records what the sources are like, for the next run.
//! - [`write`]: fills the output folder.

mod changed;
mod earlier;
mod focus;
mod keep;
mod model;
mod options;
mod run;
mod search;
mod settled;
mod snapshot;
mod solve;
mod spans;
mod write;

pub use self::options::{DEFAULT_BATCH, GenOptions, Renewal, default_policy};
pub use self::run::{Start, run, run_on};
pub use self::search::{SearchStart, search};
