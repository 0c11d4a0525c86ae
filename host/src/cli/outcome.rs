//! What a command leaves to print, and the exit codes.

use std::io::Write;

use crate::sys::error::{BadInput, Interrupted};
use crate::sys::interrupt;
use crate::sys::outdir::NotWritten;
use crate::sys::temporary::NoRoom;
use crate::sys::text::visible_lines;

const SUCCESS: u8 = 0;
pub const CHECK_FAILED: u8 = 1;
pub const BAD_INPUT: u8 = 2;
const OWN_FAILURE: u8 = 3;
const INTERRUPTED: u8 = 130;

/// The end of a command that has results to show.
pub struct Outcome {
    pub lines: Vec<String>,
    code: u8,
    /// An error that left the results standing. It is printed after them, and decides the code.
    pub failure: Option<anyhow::Error>,
}

impl Outcome {
    pub fn success(lines: Vec<String>) -> Self {
        Self { lines, code: SUCCESS, failure: None }
    }

    /// For a command that saves what it has when Ctrl-C or a `failure` cuts it short.
    pub fn saved(lines: Vec<String>, failure: Option<anyhow::Error>) -> Self {
        let code = if interrupt::received() { INTERRUPTED } else { SUCCESS };
        Self { lines, code, failure }
    }

    /// Raises the exit code. A higher one stays, so that a failed check cannot hide an interrupt.
    pub fn fail(&mut self, code: u8) {
        self.code = self.code.max(code);
    }

    /// Fails if `share`, from 0 to 1, is below the percentage that `--fail-under` asks for.
    pub fn require_share(&mut self, share: f64, fail_under: Option<f64>) {
        // In floating point, 100 times 0.57 is a little less than 57.
        const ROUNDING_ERROR: f64 = 1e-9;
        let Some(required) = fail_under else { return };
        if 100.0 * share + ROUNDING_ERROR < required {
            let percent = (1000.0 * share).floor() / 10.0;
            self.lines.push(format!("FAIL: {percent:.1}% is below --fail-under {required}"));
            self.fail(CHECK_FAILED);
        }
    }

    /// Fails if more branches are open than `--max-open` allows.
    pub fn require_few_open(&mut self, open: usize, max_open: Option<usize>) {
        if let Some(most) = max_open.filter(|&most| open > most) {
            self.lines.push(format!(
                "FAIL: the number of open branches is {open}, and --max-open is {most}"
            ));
            self.fail(CHECK_FAILED);
        }
    }

    /// Prints the results, and gives the exit code.
    pub fn print(self) -> u8 {
        if !self.lines.is_empty() {
            // A reader that has gone, such as `head`, changes nothing about the result.
            let _ = writeln!(std::io::stdout(), "{}", visible_lines(self.lines.join("\n")));
        }
        match self.failure {
            Some(error) => print_error(&error),
            None => self.code,
        }
    }
}

/// Prints an error, and gives its exit code.
pub fn print_error(error: &anyhow::Error) -> u8 {
    let (code, message) = if error.is::<Interrupted>() {
        // The error's context is left out, since the step that was interrupted did not fail.
        (INTERRUPTED, Interrupted.to_string())
    } else if lacks_temporary_room(error) {
        (OWN_FAILURE, format!("error: {NoRoom}"))
    } else if error.is::<BadInput>() {
        (BAD_INPUT, format!("error: {error:#}"))
    } else {
        (OWN_FAILURE, format!("error: {error:#}"))
    };
    let _ = writeln!(std::io::stderr(), "{}", visible_lines(message));
    code
}

/// A full temporary folder makes any step fail, and that step's own advice would mislead.
fn lacks_temporary_room(error: &anyhow::Error) -> bool {
    let is_disk_full = error.chain().any(|cause| {
        cause.is::<NoRoom>() || cause.downcast_ref().is_some_and(NoRoom::matches_io_error)
    });
    is_disk_full && !error.is::<NotWritten>()
}
