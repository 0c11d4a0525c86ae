//! The lowest layer: processes, confinement, files and text.
//!
//! - [`cache`]: files that are kept between runs.
//! - [`confine`]: the sandbox that keeps a subject from changing anything outside its folder.
//! - [`embed`]: files that are built into the binary.
//! - [`error`]: the failures that have an exit code of their own.
//! - [`git`]: a file as it was in some commit.
//! - [`interpreter`]: finding and starting the user's Python.
//! - [`interrupt`]: Ctrl-C, and how much work may still be finished after it.
//! - [`json`]: reading and writing covhound's versioned JSON files.
//! - [`outdir`]: the output folder, its lock, and replacing its files atomically.
//! - [`process`]: running child processes, alone or in parallel, and leaving none behind.
//! - [`rng`]: the reproducible random numbers of the search.
//! - [`temporary`]: temporary folders for builds and for runs.
//! - [`text`]: byte-order marks, and escaping bytes for JSON, a terminal or C.
//! - [`tool`]: running a build tool, such as the compiler.

pub mod cache;
pub mod confine;
pub mod embed;
pub mod error;
pub mod git;
pub mod interpreter;
pub mod interrupt;
pub mod json;
pub mod outdir;
pub mod process;
pub mod rng;
pub mod temporary;
pub mod text;
pub mod tool;
