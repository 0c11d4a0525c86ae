//! What each command does. A command returns its results, and `cli` prints them.
//!
//! Start with [`generate`], the main path.
//!
//! - [`generate`]: `gen` builds, searches, minimises and writes a suite.
//! - [`check`]: replays a suite.
//! - [`mutate`]: judges a suite by the mutants that it kills.
//! - [`show`]: finds one test or finding.
//! - [`export`]: writes a suite in another tool's format.
//! - [`merge`]: joins suites of the same sources.
//! - [`score`]: measures the coverage of any tool's suite.
//! - [`reduce`]: writes a shorter source that behaves the same.
//! - [`bench`]: runs `gen` many times, and compares the results.
//! - [`blackbox`]: has a model write tests from docstrings.
//! - [`train`], [`replay`], [`costs`]: `policy train`, `policy replay` and `policy bench`.
//! - [`proving`]: the part of `gen` and `check` that gives each branch a test or a proof.
//! - [`progress`]: what a long command tells its caller, on the way and at the end.

pub mod bench;
pub mod blackbox;
pub mod check;
pub mod costs;
pub mod export;
pub mod generate;
pub mod merge;
pub mod mutate;
pub mod progress;
pub mod proving;
pub mod reduce;
pub mod replay;
pub mod score;
pub mod show;
pub mod train;
