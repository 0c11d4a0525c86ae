//! The corpus: the inputs worth keeping, and what they have reached between them.
//!
//! An input is kept for one of two reasons. A *covering* entry reached a new goal, and may become a
//! test. A *stepping stone* reached none, but may lead to one, for example because it went round a
//! loop more often than any input before it.
//!
//! - [`entries`]: adds entries, and picks the ones to build on.
//! - [`entry`]: one input, with what its run showed.
//! - [`examples`]: the calls of a library that have succeeded.
//! - [`vocabulary`]: the words and lines that the subject has understood.
//! - [`reach`]: what has been reached, and so what counts as new.
//! - [`open_decisions`]: the decisions with an untaken branch, and the entries that get to them.

mod entries;
mod entry;
mod examples;
mod open_decisions;
mod reach;
mod vocabulary;

pub use self::entries::Corpus;
pub use self::entry::CorpusEntry;
