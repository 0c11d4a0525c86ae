//! The hunt for inputs that kill mutants, which every goal but `branches` adds to the search.
//!
//! - [`hunter`]: the proposer.
//! - [`schedule`]: how the search's work is shared between coverage and the hunt.
//! - [`activities`]: how the hunt shares its own work.
//! - [`leads`]: for each mutant, the inputs that are worth editing.
//! - [`outcomes`]: looks for inputs that take each branch with each outcome.
//! - [`lines`]: which lines print, and which assert.
//! - [`tactics`]: the ways to make a batch from those.
//! - [`proposal`]: an input on its way to the mutants.
//! - [`trials`]: runs it on them.
//! - [`boundary`]: finds inputs on both sides of a boundary, by bisection.
//! - [`sweep`]: finds the boundaries of a text's bytes.
//! - [`mending`]: tries to make a refused text valid.
//! - [`nearby`]: small changes to an input's numbers.
//! - [`texts`]: small changes to its texts.

mod activities;
mod boundary;
mod hunter;
mod leads;
mod lines;
mod mending;
mod nearby;
mod outcomes;
mod proposal;
mod schedule;
mod sweep;
mod tactics;
mod texts;
mod trials;

pub use self::hunter::{Hunted, MutantHunter};
