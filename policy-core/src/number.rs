//! What the algorithm needs of a number type, so that the float reference runs the same code.

use core::ops::{Add, Div, Mul, Neg, Sub};

use crate::Fixed;

pub(crate) trait Number:
    Copy
    + PartialOrd
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Neg<Output = Self>
{
    const ZERO: Self;
    const ONE: Self;

    /// A product, or a sum of products, before it is rounded.
    type Wide: Copy + Default + Add<Output = Self::Wide>;

    fn of(constant: Fixed) -> Self;

    fn wide_mul(self, other: Self) -> Self::Wide;

    fn from_wide(wide: Self::Wide) -> Self;

    /// `e^self` for `self <= 0`, which is all that a shifted softmax needs.
    fn exp_of_negative(self) -> Self;

    /// The natural logarithm for `self >= 1`, which the sum of a shifted softmax always is.
    fn ln_from_one(self) -> Self;

    /// `self * share / 2^32`, which is less than a positive `self`.
    fn part(self, share: u32) -> Self;

    /// One factor for the mean over `samples`, the clipping of the norm and the learning rate.
    fn rate(
        gradient: impl Iterator<Item = Self> + Clone,
        samples: usize,
        learning_rate: Fixed,
        max_norm: Fixed,
    ) -> Self::Wide;

    fn times_rate(self, rate: Self::Wide) -> Self;

    fn at_least(self, other: Self) -> Self {
        if self < other { other } else { self }
    }

    fn within(self, least: Self, most: Self) -> Self {
        if self > most { most } else { self.at_least(least) }
    }
}
