//! The machine that a project is compiled for, and how much of it the host can match.
//!
//! - [`matching`]: chooses the data model, and tells the user what differs. Start here.
//! - [`facts`]: what is known of a target.
//! - [`probe`]: asks the cross compiler.
//! - [`known`]: goes by the compiler's name and flags, if it is not installed.

mod facts;
mod known;
mod matching;
mod probe;

pub use self::known::names_other_machine;
pub use self::matching::{TargetCompiler, adopt};
