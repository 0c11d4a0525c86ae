//! TODO

pub mod bench;
pub mod blackbox;
pub mod reduce;
pub mod sampler;
