//! `covhound bench`: runs `gen` for every program, bound, method, policy and seed, and sets the
//! results side by side. The tables and plots are made in `research::bench`.
//!
//! - [`run`]: goes through the cases, and writes the results. A case is a program with a bound.
//! - [`options`]: what to compare, and on which programs.
//! - [`case`]: makes the runs of one case that an earlier `bench` has not made.
//! - [`suites`]: measures the suites of other tools.
//! - [`kills`]: judges a suite by mutation analysis.
//! - [`subjects`]: the programs and libraries that its paths stand for.

mod case;
mod kills;
mod options;
mod run;
mod subjects;
mod suites;

pub use self::options::{BenchOptions, Domain, Entrant};
pub use self::run::run;
pub use self::subjects::{list_programs, spec_of};
pub use self::suites::ToolSuites;
