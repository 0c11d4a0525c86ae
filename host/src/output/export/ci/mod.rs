//! Reports in the formats that continuous-integration tools read.
//!
//! - [`mod@lcov`]: line, branch and function coverage as an lcov tracefile.
//! - [`mod@cobertura`]: line and branch coverage as Cobertura XML.
//! - [`mod@sarif`], [`sarif_rules`]: findings and untaken branches as SARIF.
//! - [`mod@junit`]: the results of `check` as JUnit XML.
//! - [`measured`]: the coverage to export, which is measured again if the sources have changed.
//! - [`checkout`]: finds each place in a file that exists, from the root of the repository.

mod checkout;
mod cobertura;
mod junit;
mod lcov;
mod measured;
mod sarif;
mod sarif_rules;

pub use self::checkout::Checkout;
pub use self::cobertura::cobertura;
pub use self::junit::{TestResult, junit};
pub use self::lcov::lcov;
pub use self::measured::current_coverage;
pub use self::sarif::sarif;
