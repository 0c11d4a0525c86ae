//! `covhound bench`: runs `gen` for every program, bound, method, policy and seed, and sets the
//! results side by side. The tables and plots are made in `research::bench`.
//!
//! - [`run`]: goes through the cases, and writes the results. A case is a program with a bound.
//! - [`options`]: what to compare, and on which programs.
//! - [`case`]: makes the runs of one case that an earlier `bench` has not made.
//! - [`subjects`]: the programs and libraries that its paths stand for.

mod case;
mod options;
mod run;
mod subjects;

pub use self::options::{BenchOptions, Domain, Entrant};
pub use self::run::run;
pub use self::subjects::{list_programs, spec_of};
