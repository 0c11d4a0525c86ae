//! Writes a suite, or its results, in a form that other tools read.
//!
//! - [`formats`]: the list of formats, and one function for each that writes its files.
//! - [`files`]: chooses where to write, and never replaces a file of another kind.
//! - [`c_tests`]: the steps of an export to C.
//! - [`c`]: the text of tests in plain C, for cmocka or for Unity.
//! - [`pytest`]: tests in Python.
//! - [`forms`]: settles the name, the comment and the fixture of each test, once.
//! - [`naming`]: names for exported tests that say what each checks.
//! - [`verify`]: builds and runs exported tests once.
//! - [`ci`]: lcov, Cobertura, SARIF and JUnit.

mod c;
mod c_tests;
pub mod ci;
mod files;
mod formats;
pub mod forms;
mod naming;
mod pytest;
pub mod verify;

pub use self::files::replace_same_kind;
pub use self::formats::{ExportOptions, Exported, Format, export};
