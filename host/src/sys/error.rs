//! The failures that have an exit code of their own. Any other error counts as covhound's own
//! failure, and exits with 3.

/// The command line, the subject or a stored file is at fault. The text names the remedy.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct BadInput(pub String);

/// The user pressed Ctrl-C, and the command gave up without saving.
#[derive(Debug, thiserror::Error)]
#[error("interrupted; nothing was changed")]
pub struct Interrupted;

/// Makes a [`BadInput`] error from a format string.
macro_rules! bad_input {
    ($($format:tt)*) => {
        anyhow::Error::new($crate::sys::error::BadInput(format!($($format)*)))
    };
}
pub(crate) use bad_input;

/// Turns bad input into `None`, for callers to whom a source that does not compile is an answer.
pub fn unless_bad_input<T>(result: anyhow::Result<T>) -> anyhow::Result<Option<T>> {
    match result {
        Ok(value) => Ok(Some(value)),
        Err(error) if error.is::<BadInput>() => Ok(None),
        Err(error) => Err(error),
    }
}
