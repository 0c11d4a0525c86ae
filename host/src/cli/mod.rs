//! The command line. This is the only layer that prints, and the one that decides the exit code.
//!
//! - [`arguments`]: the commands and options, as clap parses them.
//! - [`dispatch`]: [`main`], and one small function for each command. Start here.
//! - [`outcome`]: what a command leaves to print, and the exit codes.
//! - [`progress`]: the progress line.
//! - [`settings`]: turns arguments into each command's settings, and refuses those that conflict.
//! - [`text`]: the lines that each command prints.

mod arguments;
mod dispatch;
mod outcome;
mod progress;
mod settings;
mod text;

pub use self::dispatch::main;
