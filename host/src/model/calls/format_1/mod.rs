//! Reads the tests of a C library from a suite of format 1.
//!
//! Such a test holds its calls and checks as a *transcript*, which is plain C with one statement to
//! a line. A transcript does not say which of its names are arrays, callbacks or enumerators, nor
//! which parameter of a stub an answer is for. So it is read once the library has been built.
//!
//! - [`statements`]: turns each line into a step. Start here.
//! - [`values`]: the values and places within a line.
//! - [`answers`]: deals the answers of a stub out to its parameters and its result.
//! - [`cursor`]: the words, numbers and strings of a line.

mod answers;
mod cursor;
mod statements;
mod values;

pub use self::statements::{answers_before_calls, read};

/// An error says what could not be read, or what the library no longer has.
type Read<T> = Result<T, String>;
