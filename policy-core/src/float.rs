//! `f32` as the number type. It is only what `policy bench` compares with; no decision uses it.
#![allow(clippy::float_arithmetic)]

use crate::Fixed;
use crate::number::Number;

impl Number for f32 {
    const ZERO: Self = 0.0;
    const ONE: Self = 1.0;

    type Wide = Self;

    fn of(constant: Fixed) -> Self {
        constant.to_bits() as Self * (1.0 / 65536.0)
    }

    fn wide_mul(self, other: Self) -> Self {
        self * other
    }

    fn from_wide(wide: Self) -> Self {
        wide
    }

    fn exp_of_negative(self) -> Self {
        libm::expf(self)
    }

    fn ln_from_one(self) -> Self {
        libm::logf(self)
    }

    fn part(self, share: u32) -> Self {
        self * ((share >> 8) as Self * (1.0 / 16_777_216.0))
    }

    fn rate(
        gradient: impl Iterator<Item = Self> + Clone,
        samples: usize,
        learning_rate: Fixed,
        max_norm: Fixed,
    ) -> Self {
        let norm = libm::sqrtf(gradient.map(|slope| slope * slope).sum());
        let max_norm = Self::of(max_norm);
        Self::of(learning_rate) * max_norm / norm.at_least(max_norm * samples as Self)
    }

    fn times_rate(self, rate: Self) -> Self {
        self * rate
    }
}
