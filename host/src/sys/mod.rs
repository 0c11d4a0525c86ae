//! TODO

pub mod confine;
pub mod error;
pub mod interpreter;
pub mod interrupt;
pub mod json;
pub mod outdir;
pub mod process;
pub mod rng;
pub mod temporary;
pub mod text;
pub mod tool;
