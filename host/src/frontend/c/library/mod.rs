//! Sources without a `main`, as subjects.
//!
//! covhound works out the library's [`Api`](crate::model::api::Api) from all its sources together.
//! Each source is then compiled with an *epilogue*, which is generated C that holds its stubs and a
//! small function to call each of its own. runtime/library/driver.c is their `main`.
//!
//! - [`attach`](mod@attach): takes the sources through the three stages below. Start here.
//! - [`examine`]: what the compiler says about each source.
//! - [`infer`]: works out how the library is meant to be used.
//! - [`code`]: writes the stubs and the epilogues.
//! - [`described`]: the result.

mod attach;
mod code;
mod described;
mod examine;
mod infer;

pub use self::attach::attach;
pub use self::code::end_spins;
pub use self::described::{Library, TRACKED};
pub use self::examine::preprocessed::Preprocessed;
pub use self::examine::prototypes::declared_name;
pub use self::examine::source::{NEUTRAL_PRELUDE, preprocess};
