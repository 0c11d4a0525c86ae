//! TODO

pub mod device;
pub mod llm;
