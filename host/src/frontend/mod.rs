//! Turns source files into programs that the layers above can run, search and judge.
//!
//! Everything that depends on the subject's language lies behind the [`Frontend`] trait. `c` and
//! `python` are private, so no other folder can import them.
//!
//! The interface:
//! - [`interface`]: [`Frontend`], which builds sources into a subject.
//! - [`subject`]: [`Subject`], which has everything that a search needs, and its [`Build`].
//! - [`judge`]: [`Judge`], which measures coverage.
//! - [`worker_image`]: what the executor must know about a worker.
//! - [`flow`]: turns the counters of a run into the branches and lines that it reached.
//! - [`focus`]: the part of a subject that new tests are wanted for.
//! - [`mutants`], [`sanitizers`], [`scaffolding`], [`test_code`]: what only some languages offer.
//!
//! The languages:
//! - [`languages`]: picks the front end for a language.
//! - [`c`]: C and C++, through gcc and gcov.
//! - [`python`]: Python, through the user's interpreter and coverage.py.
//!
//! Shared parts:
//! - [`diagnostics`]: reads the messages of a compiler or a linker.
//! - [`project`]: compile_commands.json and covhound.toml.
//! - [`source`]: reads a source file, and refuses what cannot be one.
//! - [`source_index`]: finds the conditions and lines that are still uncovered in the source text.

mod c;
pub mod diagnostics;
pub mod flow;
pub mod focus;
mod interface;
mod judge;
mod languages;
pub mod mutants;
pub mod project;
mod python;
pub mod sanitizers;
pub mod scaffolding;
mod source;
pub mod source_index;
mod subject;
pub mod test_code;
mod worker_image;

#[cfg(test)]
pub use self::c::document as c_document;
pub use self::interface::Frontend;
pub use self::judge::Judge;
pub use self::languages::{Tools, find, find_compiler, script_interpreter};
pub use self::scaffolding::{HARNESS_FOLDER, ManualBuild};
pub use self::subject::{Build, Mcdc, Sites, SourceEditor, Stripped, Subject};
pub use self::worker_image::{Isolation, Span, WorkerImage};
