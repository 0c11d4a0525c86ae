//! TODO

pub mod coverage;
pub mod document;
pub mod features;
pub mod field;
pub mod finding;
pub mod input;
pub mod interface;
pub mod language;
pub mod literal;
pub mod method;
pub mod mutant;
pub mod run;
pub mod strategy;
pub mod suite;
pub mod transcript;
pub mod value;
