//! Reads other tools' tests, and covhound's own, for `score`, `gen --from` and `bench --suite`.
//!
//! - [`archive`]: tells which files of a folder or a zip are tests, and of which kind.
//! - [`cbmc`]: CBMC's JSON.
//! - [`detect`]: [`import`], which tells the kind of a suite from its content.
//! - [`imported`]: the tests that were read, and those that could not be.
//! - [`klee`]: turns a test of KLEE into arguments, files, stdin and objects.
//! - [`ktest`]: the bytes of KLEE's `.ktest` files.
//! - [`lcov`]: the coverage of a team's own tests, for `gen --covered`.
//! - [`members`]: reads the files of a folder or a zip.

mod archive;
mod cbmc;
mod detect;
mod imported;
mod klee;
mod ktest;
pub mod lcov;
mod members;

pub use self::detect::import;
pub use self::imported::Imported;
