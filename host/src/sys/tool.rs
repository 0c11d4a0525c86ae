//! Running build tools, such as the compiler and the interpreter.

use std::ffi::OsStr;
use std::process::Command;
use std::time::Duration;

use anyhow::{Result, bail};

use super::process::{self, Finished};
use super::temporary::NoRoom;
use super::text::visible_lines;

/// Whether an environment variable holds the key of a language model's account.
pub fn is_secret(name: &OsStr) -> bool {
    name.as_encoded_bytes().ends_with(b"_API_KEY")
}

/// Runs a build tool. Its messages are in English whatever the user's locale, because covhound
/// parses some of them.
pub fn run_tool(command: &mut Command) -> Result<Finished> {
    command.env("LC_ALL", "C").env_remove("LANGUAGE");
    // This turns colours off even if the user's flags ask for them. They would hide "error:".
    command.env("GCC_COLORS", "");
    // A source could read the compiler's environment, as by including /proc/self/environ.
    for (name, _) in std::env::vars_os() {
        if is_secret(&name) {
            command.env_remove(name);
        }
    }
    let finished = process::run(command, &[], Duration::MAX, usize::MAX)?;
    if !finished.succeeded() && NoRoom::matches_stderr(&finished.stderr) {
        return Err(NoRoom.into());
    }
    Ok(finished)
}

/// The stdout of a tool that has no reason to fail.
pub fn tool_output(command: &mut Command) -> Result<Vec<u8>> {
    let finished = run_tool(command)?;
    if !finished.succeeded() {
        bail!("{} failed:\n{}", command.get_program().display(), visible_lines(&finished.stderr));
    }
    Ok(finished.stdout)
}
