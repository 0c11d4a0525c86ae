//! `covhound bench`: runs `gen` for every program, bound, method, policy and seed, and sets the
//! results side by side. The tables and plots are made in `research::bench`.
//!
//! - [`run`]: goes through the cases, and writes the results. A case is a program with a bound.
//! - [`options`]: what to compare, and on which programs.
//! - [`case`]: makes the runs of one case that an earlier `bench` has not made.

mod case;
mod options;
mod run;

pub use self::options::{BenchOptions, Domain, Entrant, list_programs};
pub use self::run::run;
