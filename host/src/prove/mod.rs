//! Proves that branches are infeasible, and finds inputs for those that are not.
//!
//! It reads a [`Program`](crate::model::program::Program), which can do all that the subject can.
//! Both of its analyses keep to that rule too, and take whatever they do not model to be any value.
//! docs/proofs.md says what a proof assumes.
//!
//! - [`prover`]: tries the analyses in turn, with more effort in each round. Start here.
//! - [`callers`]: proves a branch for each way in which its function is called.
//! - [`ledger`]: which edges are open, and which are proved.
//! - [`reasons`]: puts a proof into words.
//! - [`facts`]: what is worked out about the program in advance.
//! - [`intervals`]: interval analysis.
//! - [`symbolic`]: symbolic execution, with a SAT solver.
//! - [`work`]: the budget.

mod callers;
mod facts;
mod intervals;
mod ledger;
mod prover;
mod reasons;
mod symbolic;
mod work;

pub use self::ledger::Client;
pub use self::prover::prove;
