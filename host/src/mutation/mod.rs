//! Mutation analysis: which small faults a suite would notice.
//!
//! The front end makes and builds the mutants. This folder runs and scores them.
//!
//! - [`analysis`]: judges a stored suite, by the next four.
//! - [`schemata`]: the fast way, with thousands of mutants in one worker.
//! - [`one_by_one`]: the slow way, with a build for each mutant.
//! - [`equivalence`]: finds survivors that no test could kill.
//! - [`interpreted`]: the way for Python, whose mutants need no build.
//! - [`runner`]: runs inputs on the schemata. The search and minimisation use it too.
//! - [`result`]: what a suite did to one mutant.
//! - [`report`]: the file mutation.json.

mod analysis;
mod equivalence;
mod interpreted;
mod one_by_one;
pub mod report;
mod result;
pub mod runner;
mod schemata;

pub use self::analysis::{AnalysisOptions, analyse};
