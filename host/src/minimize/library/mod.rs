//! The steps that only a C library's suite needs.
//!
//! - [`outputs`]: gives a test's outputs a pattern, and ends it with getters.
//! - [`checks`]: gives a test its checks, from what several runs of it showed.
//! - [`blame`]: whether a failure is the library's fault or the test's.
//! - [`boundaries`]: finds the lengths and indices at which a test changes its path.
//! - [`causes`]: makes one finding of those that have one cause.
//! - [`untested`]: says why a function has no test, and what would help.
//! - [`untested_python`]: the same for the functions of a Python module.

pub mod blame;
pub mod boundaries;
pub mod causes;
pub mod checks;
pub mod outputs;
pub mod untested;
pub mod untested_python;
