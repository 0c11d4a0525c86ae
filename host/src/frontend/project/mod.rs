//! What a project says about its own build.
//!
//! - [`commands`]: the sources of a compile_commands.json. Start here.
//! - [`database`]: reads the entries of that file.
//! - [`words`]: splits a command line, and expands its response files.
//! - [`package`]: finds the modules of a Python package.
//! - [`paths`]: finds the files that a database from another machine means.
//! - [`flags`]: translates a compiler's command line for the host's gcc.
//! - [`options`]: what each option of a compiler means for that.
//! - [`libc_headers`]: recognises the folders that hold the target's C library.
//! - [`target`]: the data model of the machine that the project is compiled for.
//! - [`config`]: the settings in covhound.toml.

pub mod commands;
pub mod config;
mod database;
mod flags;
mod libc_headers;
mod options;
pub mod package;
mod paths;
pub mod target;
mod words;
