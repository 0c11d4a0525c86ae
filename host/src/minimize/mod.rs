//! Turns what a search found into a suite: few tests, each small, and each confirmed.
//!
//! Start with [`pipeline`], which calls the steps in order.
//!
//! In the workers:
//! - [`candidate`]: the inputs that could become tests.
//! - [`kills`]: finds out which mutants each candidate kills, and which checks that takes.
//! - [`cover`]: chooses few tests that reach every goal.
//! - [`undefined`]: keeps undefined behaviour out of a library's suite.
//! - [`shrink_tests`]: shrinks each chosen test while it keeps the goals that are its alone.
//! - [`shrink`], [`round`]: the shrinker, and which numbers read best.
//! - [`nested`]: makes a nested document for the suite of a parser.
//! - [`oracle`]: tells the shrinker whether a smaller input still does its job.
//!
//! In fresh processes:
//! - [`confirm`]: runs a test several times, and keeps only the expectations that hold in all runs.
//! - [`sanitize`]: runs tests under the sanitizers.
//! - [`rescue`]: makes up for goals that the workers reached and fresh processes did not.
//! - [`final_suite`]: chooses again, replays the suite, and has its coverage measured.
//! - [`describe`]: names the tests, and writes the notes about them.
//! - [`pairs`]: chooses one pair of vectors for each condition.
//! - [`reach`]: what all the runs of a search have reached, for the prover.
//! - [`measure`]: the coverage of a stored suite.
//! - [`mod@recheck`]: runs a stored suite on changed code, and updates it.
//! - [`library`]: the steps that only a C library needs.
//!
//! For inputs that cannot be tests:
//! - [`findings`]: crashes and hangs, one for each place.
//! - [`refusals`]: notes on inputs that the confinement refused.

mod candidate;
mod confirm;
mod cover;
mod describe;
mod final_suite;
mod findings;
mod kills;
mod library;
mod measure;
mod nested;
mod oracle;
mod pairs;
mod pipeline;
mod reach;
mod recheck;
mod refusals;
mod rescue;
mod round;
mod sanitize;
mod shrink;
mod shrink_tests;
mod undefined;

pub use self::confirm::expect_anew;
pub use self::describe::listed_places;
pub use self::kills::KillCount;
pub use self::measure::{coverage_after_each, coverage_of, goals_of_each, vectors_of_each};
pub use self::pipeline::{Found, Keep, LibraryReport, Minimized, minimize};
pub use self::reach::Reached;
pub use self::recheck::{Verdict, recheck, runnable, updated};
