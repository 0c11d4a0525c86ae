//! Reports in the formats that continuous-integration tools read.
//!
//! - [`mod@lcov`]: line, branch and function coverage as an lcov tracefile.
//! - [`mod@cobertura`]: line and branch coverage as Cobertura XML.
//! - [`mod@sarif`]: findings and untaken branches as SARIF.
//! - [`mod@junit`]: the results of `check` as JUnit XML.
//! - [`grouping`]: groups lines by file for the two coverage formats.

mod cobertura;
mod grouping;
mod junit;
mod lcov;
mod sarif;

pub use self::cobertura::cobertura;
pub use self::junit::junit;
pub use self::lcov::lcov;
pub use self::sarif::sarif;
