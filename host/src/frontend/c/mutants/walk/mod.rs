//! Walks the syntax tree of a source, and finds its regions and every edit that makes a mutant.
//!
//! - [`walker`]: the state of a walk, and how it records regions and edits.
//! - [`statements`]: visits functions, statements and declarations.
//! - [`expressions`]: visits conditions and expressions, where the edits are.
//! - [`nodes`]: questions about a single node.

mod expressions;
mod nodes;
mod statements;
mod walker;

pub use self::walker::{Site, WHOLE_FILE, Walked, walk};
