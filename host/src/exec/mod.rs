//! Running inputs: by the batch in long-lived workers for the search, and one to a process for the
//! suite.
//!
//! - [`budget`]: how many runs, and how much time, a search has left.
//! - [`cost`]: the counted work of a run, which stands in for its time.
//! - [`executor`]: [`Executor`], which runs batches. Start here.
//! - [`binding`]: makes the stored tests of a C library ready to run.
//! - [`fit`]: gives an imported test the types that the subject asks for.
//! - [`pool`]: the workers of one build, which run the shares of a batch in parallel.
//! - [`program`]: a test of a library as instructions for its driver.
//! - [`starter`]: starts the fresh processes.
//! - [`replay`]: runs a stored test in a fresh process.
//! - [`request`]: the limits to run a batch under, and what to report of each run.
//! - [`runner`]: runs one share, and replaces its worker whenever that dies.
//! - [`scanf`]: parses the formats that a subject reads with.
//! - [`schedule`]: orders a batch, and cuts it into shares.
//! - [`wire`]: the bytes that workers read and write.
//! - [`worker`]: one worker process.

pub mod binding;
pub mod budget;
mod cost;
mod executor;
pub mod fit;
mod pool;
pub mod program;
pub mod replay;
mod request;
mod runner;
mod scanf;
mod schedule;
mod starter;
mod wire;
mod worker;

pub use self::cost::ROUND_TRIP;
pub use self::executor::Executor;
pub use self::request::{Filter, MutantSwitch, Request};
pub use self::wire::hash_results;
