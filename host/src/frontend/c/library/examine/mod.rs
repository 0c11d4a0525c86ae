//! What the compiler and the linker say about a library's sources. Nothing here is a guess.
//!
//! - [`all`]: examines all sources, and leaves out those that cannot be used. Start here.
//! - [`source`]: compiles and preprocesses one source.
//! - [`targets`]: keeps apart the names that several programs of a project define.
//! - [`preprocessed`]: reads the preprocessor's output.
//! - [`prototypes`]: the names of parameters, and the header that declares each function.
//! - [`macros`]: has the preprocessor expand the macros that may matter to a caller.
//! - [`debug_info`]: a source's functions and variables, from its debug information.
//! - [`type_table`]: the types of all sources, each listed once.
//! - [`headers`]: which headers are public, and what a file that includes them can see.
//! - [`missing`]: the functions and variables that need stubs.

pub mod all;
pub mod debug_info;
pub mod headers;
mod macros;
pub mod missing;
pub mod preprocessed;
pub mod prototypes;
pub mod source;
mod targets;
pub mod type_table;

pub use self::macros::ARGUMENT_PREFIX;
