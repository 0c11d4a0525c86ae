//! The baselines of the boundary-value study. They take one well-formed input, and draw new values
//! for its numbers from a domain.
//!
//! - [`proposer`]: draws the inputs and runs them.
//! - [`domain`]: maps a point, with each coordinate from -1 to 1, to an input.
//! - [`points`]: random points.
//! - [`boundaries`]: for `mlbva`, moves a point towards a boundary between two paths.
//! - [`classifier`]: the small neural network that learns where those boundaries are.

mod boundaries;
mod classifier;
mod domain;
mod points;
mod proposer;

pub use self::domain::Range;
pub use self::proposer::Sampler;
