//! The lines that each command prints. A terminal shows the end, so totals come last.
//!
//! - [`bench`](mod@bench): the tables of `bench`.
//! - [`blackbox`]: the disagreements and figures of `blackbox`.
//! - [`check`]: a diff for each test that fails, also as JUnit XML.
//! - [`device`]: the list of `devices`, and the traffic of a link.
//! - [`export`]: what was exported, and how to run it.
//! - [`generate`]: the summary of `gen` and `merge`.
//! - [`kept`]: the part of that which says what became of an earlier suite.
//! - [`mutate`]: the surviving mutants, and the table of kills.
//! - [`accounts`]: the lines about untaken branches and MC/DC.
//! - [`phrases`]: the counts, percentages and lines that several commands share.
//! - [`policy`]: the results of `policy train`, `policy replay` and `policy bench`.
//! - [`reduce`]: what `reduce` saved, and what became of each rewrite.
//! - [`score`]: the coverage of an imported suite.
//! - [`show`]: one test or finding.

mod accounts;
pub mod bench;
pub mod blackbox;
pub mod check;
pub mod device;
pub mod export;
pub mod generate;
mod kept;
pub mod mutate;
pub mod phrases;
pub mod policy;
pub mod reduce;
pub mod score;
pub mod show;
