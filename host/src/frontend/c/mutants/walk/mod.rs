//! Walks the syntax tree of a source, and finds its regions and every edit that makes a mutant.
//!
//! - [`walker`]: the state of a walk, and how it records regions and edits.
//! - [`statements`]: visits functions, statements and declarations.
//! - [`expressions`]: visits conditions and expressions, where the edits are.
//! - [`omissions`]: the edits that leave code out.
//! - [`macros`]: walks the body of a macro.
//! - [`nodes`]: questions about a single node.

mod expressions;
mod macros;
mod nodes;
mod omissions;
mod statements;
mod walker;

pub use self::macros::add_macro;
pub use self::nodes::declared_name;
pub use self::walker::{Site, Surroundings, WHOLE_FILE, Walked, walk};
