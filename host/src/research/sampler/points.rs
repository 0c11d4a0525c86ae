//! Random points in the cube whose coordinates go from -1 to 1.

use crate::sys::rng::Rng;

/// A number from -1 up to 1, made of 24 random bits so that an `f32` holds it exactly.
pub fn uniform(rng: &mut Rng) -> f32 {
    (rng.bits() >> 40) as f32 / (1 << 23) as f32 - 1.0
}

pub fn any_point(dimensions: usize, rng: &mut Rng) -> Vec<f32> {
    (0..dimensions).map(|_| uniform(rng)).collect()
}
