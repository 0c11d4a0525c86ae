//! Sources without a `main`, as subjects.
//!
//! Each source is compiled with an epilogue, which is generated C that describes its functions.
//! runtime/library/driver.c is their `main`: it draws calls from an input's values, makes them, and
//! prints them as C with checks. So a library can be searched like a program that reads and prints.
//!
//! - [`attach`](mod@attach): examines the sources, and gives each its preludes and its epilogue.
//! - [`described`]: the result of that.
//! - [`types`]: a source's types, functions and globals, from its debug information.
//! - [`bodies`]: what the functions' bodies show about their parameters, globals and registers.
//! - [`roles`]: what names and types say about how a function or a struct is meant to be used.
//! - [`selection`]: which functions are tested, and whose coverage counts.
//! - [`stubs`]: the C of stubs.
//! - [`tables`]: the epilogue.

mod attach;
mod bodies;
mod described;
mod roles;
mod selection;
mod stubs;
mod tables;
mod types;

pub use self::attach::attach;
pub use self::described::{Library, TRACKED};
