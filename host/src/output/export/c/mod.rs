//! Tests in C that build without covhound: plain, for cmocka, or for Unity.
//!
//! The tests of a whole program start it as a child process. The tests of a library `#include` its
//! source, so that they can reach its static functions, and each source has a test file of its own.
//!
//! - [`render`]: puts the files together from the templates.
//! - [`target`]: the framework, and where the files go.
//! - [`unit`]: what the template needs to know of one source and its tests.
//! - [`cases`]: one test as the body of a C function.
//! - [`clashes`]: keeps the source's names apart from those of the code that runs the tests.
//! - [`command`]: the shell commands that build and run the tests.

mod cases;
mod clashes;
mod command;
mod render;
mod target;
mod unit;

pub use self::command::Commands;
pub use self::render::{HEADING, render_tests};
pub use self::target::{Framework, Places};
