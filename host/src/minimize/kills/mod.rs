//! Makes the kills of mutants goals of the suite.
//!
//! - [`checker`]: runs inputs on the mutants, and counts what a suite kills.
//! - [`matrix`]: finds out which candidates kill which mutants.
//! - [`checks`]: gives the tests of a C library the checks that their kills need.

mod checker;
mod checks;
mod matrix;

pub use self::checker::{KillChecker, KillCount};
