//! Tests in C that build without covhound: plain, or for cmocka, Unity or Ceedling.
//!
//! - [`render`]: the entry point, and what the templates of all subjects are told.
//! - [`target`]: the framework, and where the files go.
//! - [`program`]: the tests of a whole program, which start it as a child process.
//! - [`library`]: the tests of a library, which call its functions.
//! - [`bare_metal`]: what those need in order to run with no operating system.
//! - [`cases`]: one test as the body of a C function, in the words of a framework.
//! - [`wrapping`]: breaks long statements into lines.
//! - [`flags`]: which of the compiler's flags become directives in the files.
//! - [`command`]: the shell commands that build and run the tests.
//! - [`project`]: the file with which CMake or Ceedling builds a folder of tests.

pub mod bare_metal;
mod cases;
mod command;
mod flags;
mod library;
mod program;
mod project;
mod render;
mod target;
mod wrapping;

pub use self::command::Commands;
pub use self::library::{describe as describe_calls, plan_fixtures};
pub use self::program::describe as describe_run;
pub use self::project::{PROJECT_HEADING, project_file};
pub use self::render::{HEADINGS, render_tests};
pub use self::target::{Framework, Places, Style};
