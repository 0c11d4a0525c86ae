//! The built-in generators, one for each strategy. None of them knows the subject's language.
//!
//! - [`generators`]: the proposer that hands each episode to the chosen strategy.
//!
//! The strategies, with their names on the command line:
//! - [`boundary_values`] (`bva`): values at, below and above the numbers that the code compares.
//! - [`branch_explorer`] (`bce`): steers one comparison to its other outcome.
//! - [`edge_cases`] (`ech`): empty, huge, repeated and blank input.
//! - [`error_paths`] (`epe`): input that is cut short or malformed.
//! - [`loop_bounds`] (`lbt`): more and fewer turns of a loop that reads.
//! - [`data_types`] (`dts`): the limits of types, and odd spellings of numbers.
//! - [`paths`] (`pcm`): extends inputs that reached a new state of the program.
//! - [`fuzz`] (`fuzz`): stacked random changes.
//!
//! Each of them also edits the steps of a test of functions:
//! - [`calls`]: makes and changes sequences of calls of a C library.
//! - [`catalog`]: tables of a library's functions, by what they need and give.
//! - [`python`]: makes and changes the tests of a Python module.
//!
//! What they share:
//! - [`opening`]: the first inputs of every search.
//! - [`draft`]: a copy of a corpus entry that is being edited, and the common edits.
//! - [`dictionary`]: numbers and words worth trying.
//! - [`lines`]: adds and repeats lines of the shapes that the subject understands.
//! - [`nesting`]: edits nested text, and keeps its brackets and tags balanced.
//! - [`operands`]: puts one side of a logged comparison in the place of the other.

pub mod boundary_values;
mod branch_explorer;
pub mod calls;
pub mod catalog;
pub mod data_types;
pub mod dictionary;
pub mod draft;
pub mod edge_cases;
pub mod error_paths;
pub mod fuzz;
mod generators;
mod lines;
pub mod loop_bounds;
mod nesting;
pub mod opening;
pub mod operands;
mod paths;
pub mod python;

pub use self::generators::Generators;
