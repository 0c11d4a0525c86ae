//! What the compiler and the linker say about a library's sources. Nothing here is a guess.
//!
//! - [`source`]: compiles and preprocesses one source. Start here.
//! - [`preprocessed`]: reads the preprocessor's output.
//! - [`prototypes`]: the names of parameters, and the header that declares each function.
//! - [`macros`]: has the preprocessor expand the macros that may matter to a caller.
//! - [`debug_info`]: a source's functions and variables, from its debug information.
//! - [`type_table`]: the types of all sources, each listed once.
//! - [`headers`]: which headers are public, and what a file that includes them can see.
//! - [`missing`]: the functions and variables that need stubs.

pub mod debug_info;
pub mod headers;
mod macros;
pub mod missing;
pub mod preprocessed;
pub mod prototypes;
pub mod source;
pub mod type_table;

pub use self::macros::ARGUMENT_PREFIX;
