//! The part of `gen` and `check` that gives each branch a test or a proof.
//!
//! - [`run`]: runs the prover on what the runs so far have left, and tries its answers.
//! - [`verdict`]: checks the proofs against the tests, and accounts for all that is left.

mod run;
mod verdict;

pub use self::run::{ProofBudget, Proving};
pub use self::verdict::{Accounts, Measured};
