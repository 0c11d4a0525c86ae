//! Tests in C that build without covhound: plain, for cmocka, or for Unity.
//!
//! - [`render`]: the entry point, and what the templates of all subjects are told.
//! - [`target`]: the framework, and where the files go.
//! - [`program`]: the tests of a whole program, which start it as a child process.
//! - [`library`]: the tests of a library, which call its functions.
//! - [`cases`]: one test as the body of a C function, in the words of a framework.
//! - [`outcome`]: names a test for what it checks.
//! - [`wrapping`]: breaks long statements into lines.
//! - [`command`]: the shell commands that build and run the tests.

mod cases;
mod command;
mod library;
mod outcome;
mod program;
mod render;
mod target;
mod wrapping;

pub use self::command::Commands;
pub use self::render::{HEADINGS, render_tests};
pub use self::target::{Framework, Places};
