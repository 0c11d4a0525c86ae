//! The experiments of the papers that covhound builds on.
//!
//! - [`bench`]: tables and plots that compare many runs.
//! - [`blackbox`]: agents of a language model write tests from a docstring alone.
//! - [`reduce`]: makes a shorter source that behaves the same, for a model to read.
//! - [`sampler`]: the baselines `random` and `mlbva`, which draw numbers from a domain.

pub mod bench;
pub mod blackbox;
pub mod reduce;
pub mod sampler;
