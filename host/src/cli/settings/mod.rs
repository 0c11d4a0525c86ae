//! Turns parsed arguments into the settings that each command takes. The checks that span several
//! options are here, so that they fail before any work starts.
//!
//! - [`commands`]: the settings of each command but `gen`, `merge` and `bench`.
//! - [`groups`]: what the small groups of options mean.
//! - [`model`]: the options that concern a language model.
//! - [`search`]: the settings of `gen`, `merge` and `bench`, which all make suites.

mod commands;
mod groups;
mod model;
mod search;
