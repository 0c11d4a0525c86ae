//! The source as a language model is shown it.
//!
//! A source that fits the prompt is shown whole. Otherwise the lines that matter most for the
//! uncovered code, the *gaps*, are kept, and each cut is marked as in `/* 12 lines left out */`.
//!
//! - [`listing`]: takes lines in order of relevance until the room is used up, and prints them.
//! - [`ranking`]: orders the lines by their relevance to the gaps.
//! - [`source_file`]: a file's lines, with the size of each and the blocks around it.

mod listing;
mod ranking;
mod source_file;

pub use self::listing::{Excerpt, Listing};
