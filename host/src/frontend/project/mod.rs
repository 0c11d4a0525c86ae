//! What a project says about its own build.
//!
//! - [`commands`]: the sources of a compile_commands.json.
//! - [`config`]: the settings in covhound.toml.
//! - [`flags`]: which flags of a compiler's command line carry over to the host's gcc.

pub mod commands;
pub mod config;
mod flags;
