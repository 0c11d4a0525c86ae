//! Reads the compiler's debug information (DWARF), through gimli.
//!
//! - [`units`]: opens the compilation units of an object file or of a linked program.
//! - [`declarations`]: the declared types of functions and variables.
//! - [`layouts`]: the sizes of types and the offsets of their members.
//! - [`lines`]: the source line of each address.

mod declarations;
mod layouts;
mod lines;
mod units;

pub use self::declarations::{Declarations, Type, Variable, Variables, variables};
pub use self::layouts::{Layout, LayoutId, Layouts, Namespace};
pub use self::lines::LineMap;
pub use self::units::{Entry, Unit, each_unit, name_of, string_of};
