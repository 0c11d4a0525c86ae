//! What a long command tells its caller, on the way and at the end.

use anyhow::Result;

use crate::search::Status;
use crate::sys::error::Interrupted;
use crate::sys::interrupt;

/// How far a command has got.
pub enum Stage {
    Connecting,
    Building,
    Reducing,
    Rewriting {
        function: String,
    },
    Searching(Status),
    /// `spent` is the share of the prover's budget, from 0 to 1.
    Proving {
        open: usize,
        spent: f64,
    },
    Shrinking,
    Confirming {
        tests: usize,
    },
    Scoring,
    Mutating,
    MutatingAlone {
        done: usize,
        all: usize,
    },
}

/// Results that were saved, and the failure that cut them short, if one did.
pub struct Saved<T> {
    pub results: T,
    pub failure: Option<anyhow::Error>,
}

/// Marks the point from which there is something to save. Before it, Ctrl-C ends the command and
/// leaves earlier results alone. After it, the first Ctrl-C only ends the search.
pub(super) fn start_saving_on_interrupt() -> Result<()> {
    if interrupt::must_stop() {
        return Err(Interrupted.into());
    }
    interrupt::tolerate_one();
    Ok(())
}
