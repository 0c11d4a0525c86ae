//! The number type: Q16.16, with saturation and symmetric rounding.

use core::ops::{Add, AddAssign, Div, Mul, Neg, Sub};

use serde::{Deserialize, Serialize};

const FRACTION_BITS: u32 = 16;
/// The precision that `exp` and `ln` work in, and their constants in it.
const FINE_BITS: u32 = 30;
const FINE_LN_2: i64 = 744_261_118;
const FINE_LOG2_E: i64 = 1_549_082_005;

/// A signed number with 16 whole and 16 fractional bits. No operation overflows or panics.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Fixed(i32);

/// Divides by `2^bits`, halves away from zero. A bare shift would pull every weight downward.
pub(crate) const fn round_shift(wide: i64, bits: u32) -> i64 {
    (wide + (1 << (bits - 1)) - (wide < 0) as i64) >> bits
}

impl Fixed {
    /// 0.
    pub const ZERO: Self = Self(0);
    /// 1.
    pub const ONE: Self = Self(1 << FRACTION_BITS);

    /// The number `bits / 65536`.
    pub const fn from_bits(bits: i32) -> Self {
        Self(bits)
    }

    /// This number times 65536.
    pub const fn to_bits(self) -> i32 {
        self.0
    }

    /// The number nearest to a fraction. A zero denominator saturates, and 0/0 is 0.
    pub const fn ratio(numerator: i32, denominator: i32) -> Self {
        if denominator == 0 {
            return Self(numerator.signum() * i32::MAX);
        }
        let (top, bottom) = ((numerator as i64) << FRACTION_BITS, denominator as i64);
        let magnitude = (top.abs() + bottom.abs() / 2) / bottom.abs();
        Self::saturate(magnitude * top.signum() * bottom.signum())
    }

    pub(crate) const fn saturate(bits: i64) -> Self {
        const LIMIT: i64 = i32::MAX as i64;
        Self(if bits > LIMIT {
            LIMIT
        } else if bits < -LIMIT {
            -LIMIT
        } else {
            bits
        } as i32)
    }

    /// The exact product, with 32 fractional bits, for sums that round only once.
    pub(crate) const fn wide_mul(self, other: Self) -> i64 {
        self.0 as i64 * other.0 as i64
    }

    pub(crate) const fn from_wide(wide: i64) -> Self {
        Self::saturate(round_shift(wide, FRACTION_BITS))
    }

    /// `e^self` for `self <= 0`, which is all that a shifted softmax needs.
    pub(crate) fn exp_of_negative(self) -> Self {
        let halvings = round_shift(-i64::from(self.0.min(0)) * FINE_LOG2_E, FRACTION_BITS);
        let whole = halvings >> FINE_BITS;
        if whole > i64::from(FRACTION_BITS) {
            return Self::ZERO;
        }
        let rest = round_shift((halvings - (whole << FINE_BITS)) * FINE_LN_2, FINE_BITS);
        // Taylor's series of e^-rest by Horner's rule; rest < ln 2, so eight terms are exact here.
        const ONE: i64 = 1 << FINE_BITS;
        const TERMS: [i64; 8] =
            [ONE / 5040, ONE / 720, ONE / 120, ONE / 24, ONE / 6, ONE / 2, ONE, ONE];
        let series = TERMS.iter().fold(0, |sum, term| term - round_shift(sum * rest, FINE_BITS));
        Self::saturate(round_shift(series, FINE_BITS - FRACTION_BITS + whole as u32))
    }

    /// The natural logarithm for `self >= 1`, which the sum of a shifted softmax always is.
    pub(crate) fn ln_from_one(self) -> Self {
        const LOG_BITS: u32 = 20;
        let bits = self.max(Self::ONE).0;
        let mut log2 = i64::from(bits.ilog2() - FRACTION_BITS);
        let mut mantissa = i64::from(bits) << (FINE_BITS - bits.ilog2());
        // Squaring the mantissa doubles its logarithm, which shifts out the next bit.
        for _ in 0..LOG_BITS {
            mantissa = (mantissa * mantissa) >> FINE_BITS;
            let carry = mantissa >> (FINE_BITS + 1);
            mantissa >>= carry;
            log2 = log2 * 2 + carry;
        }
        Self::saturate(round_shift(log2 * FINE_LN_2, FINE_BITS + LOG_BITS - FRACTION_BITS))
    }
}

impl Add for Fixed {
    type Output = Self;
    fn add(self, other: Self) -> Self {
        Self::saturate(i64::from(self.0) + i64::from(other.0))
    }
}

impl AddAssign for Fixed {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl Sub for Fixed {
    type Output = Self;
    fn sub(self, other: Self) -> Self {
        Self::saturate(i64::from(self.0) - i64::from(other.0))
    }
}

impl Neg for Fixed {
    type Output = Self;
    fn neg(self) -> Self {
        Self::ZERO - self
    }
}

impl Mul for Fixed {
    type Output = Self;
    fn mul(self, other: Self) -> Self {
        Self::from_wide(self.wide_mul(other))
    }
}

impl Div for Fixed {
    type Output = Self;
    fn div(self, other: Self) -> Self {
        Self::ratio(self.0, other.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::reference::real;

    const STEP: f64 = 1.0 / 65536.0;

    #[test]
    fn rounding_is_symmetric_around_zero() {
        let half = Fixed::ratio(1, 2);
        for bits in 0..100 {
            assert_eq!(Fixed(-bits) * half, -(Fixed(bits) * half));
            assert_eq!(Fixed::ratio(-bits, 7), -Fixed::ratio(bits, 7));
        }
        assert_eq!(Fixed(1) * half, Fixed(1));
    }

    #[test]
    fn extremes_saturate() {
        let (most, least) = (Fixed(i32::MAX), Fixed(i32::MIN));
        assert_eq!(most + most, most);
        assert_eq!(least * least, most);
        assert_eq!(-least, most);
        assert_eq!(least / Fixed::ZERO, -most);
        assert_eq!(least / Fixed(-1), most);
        assert_eq!(least.exp_of_negative(), Fixed::ZERO);
    }

    #[test]
    fn exp_is_within_one_step_of_libm() {
        for x in (-13 * 65536..=0).step_by(7).map(Fixed) {
            assert!((real(x.exp_of_negative()) - libm::exp(real(x))).abs() < STEP, "{x:?}");
        }
    }

    #[test]
    fn ln_is_within_one_step_of_libm() {
        for x in (65536..=9 * 65536).step_by(7).chain([i32::MAX]).map(Fixed) {
            assert!((real(x.ln_from_one()) - libm::log(real(x))).abs() < STEP, "{x:?}");
        }
    }
}
