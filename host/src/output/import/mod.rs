//! Reads other tools' tests, and covhound's own, for `score` and `gen --from`.
//!
//! - [`archive`]: folders and zips, which hold Test-Comp's XML or a fuzzer's raw inputs.
//! - [`cbmc`]: CBMC's JSON.
//! - [`detect`]: [`import`], which tells the kind of a suite from its content.
//! - [`imported`]: the tests that were read, and those that could not be.
//! - [`lcov`]: the coverage of a team's own tests, for `gen --covered`.

mod archive;
mod cbmc;
mod detect;
mod imported;
pub mod lcov;

pub use self::detect::import;
pub use self::imported::Imported;
