//! What a project says about its own build: compile_commands.json and covhound.toml.

pub mod commands;
pub mod config;
