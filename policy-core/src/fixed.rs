//! The number type: Q16.16, with saturation and symmetric rounding.

use core::ops::{Add, AddAssign, Div, Mul, Neg, Sub};

use serde::{Deserialize, Serialize};

use crate::number::Number;

const FRACTION_BITS: u32 = 16;
/// The precision that `exp` and `ln` work in, and their constants in it.
const FINE_BITS: u32 = 30;
const FINE_LN_2: i64 = 744_261_118;
const FINE_LOG2_E: i64 = 1_549_082_005;

/// A signed number with 16 whole and 16 fractional bits. No operation overflows or panics.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Fixed(i32);

/// Divides by `2^bits`, halves away from zero. A bare shift would pull every weight downward.
const fn round_shift(wide: i64, bits: u32) -> i64 {
    (wide + (1 << (bits - 1)) - (wide < 0) as i64) >> bits
}

/// The Cortex-M0 has no long multiply, and no compare-and-swap, by which the compiler tells it apart.
const LACKS_LONG_MULTIPLY: bool = cfg!(all(target_arch = "arm", not(target_has_atomic = "32")));

/// A 64-bit product from 32-bit ones, in half the instructions of the compiler's general routine.
#[inline(always)]
fn product_of_halves(left: i32, right: i32) -> i64 {
    let [left_high, left_low, right_high, right_low] =
        [left >> 16, left & 0xffff, right >> 16, right & 0xffff];
    let carry = (left_low as u32 * right_low as u32) >> 16;
    let first = left_high * right_low + carry as i32;
    let second = left_low * right_high + (first & 0xffff);
    let high = left_high * right_high + (first >> 16) + (second >> 16);
    i64::from(high) << 32 | i64::from(left.wrapping_mul(right) as u32)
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

    #[inline(always)]
    pub(crate) const fn saturate(bits: i64) -> Self {
        let low = bits as i32;
        Self(if low as i64 == bits && low != i32::MIN {
            low
        } else if bits < 0 {
            -i32::MAX
        } else {
            i32::MAX
        })
    }
}

impl Number for Fixed {
    const ZERO: Self = Self::ZERO;
    const ONE: Self = Self::ONE;

    /// With 32 fractional bits.
    type Wide = i64;

    fn of(constant: Self) -> Self {
        constant
    }

    #[inline(always)]
    fn wide_mul(self, other: Self) -> i64 {
        match LACKS_LONG_MULTIPLY {
            true => product_of_halves(self.0, other.0),
            false => i64::from(self.0) * i64::from(other.0),
        }
    }

    #[inline(always)]
    fn from_wide(wide: i64) -> Self {
        Self::saturate(round_shift(wide, FRACTION_BITS))
    }

    fn exp_of_negative(self) -> Self {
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

    fn ln_from_one(self) -> Self {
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

    fn part(self, share: u32) -> Self {
        Self::saturate((i64::from(share) * i64::from(self.0)) >> 32)
    }

    // Applied one by one in Q16.16, the three factors would round a small gradient to nothing.
    fn rate(
        gradient: impl Iterator<Item = Self> + Clone,
        samples: usize,
        learning_rate: Self,
        max_norm: Self,
    ) -> i64 {
        let magnitudes = gradient.map(|slope| slope.0.unsigned_abs());
        // 681 squares of 26 bits fit; drop the low bits of anything larger.
        let shift =
            6u32.saturating_sub(magnitudes.clone().fold(0, |all, x| all | x).leading_zeros());
        let squares = magnitudes.map(|x| Self((x >> shift) as i32)).map(|x| x.wide_mul(x));
        let norm = squares.sum::<i64>().isqrt() << shift;
        (learning_rate.wide_mul(max_norm) << 16) / norm.max(i64::from(max_norm.0) * samples as i64)
    }

    #[inline(always)]
    fn times_rate(self, rate: i64) -> Self {
        let product = match i32::try_from(rate) {
            Ok(rate) => self.wide_mul(Self(rate)),
            Err(_) => i64::from(self.0) * rate,
        };
        Self::saturate(round_shift(product, 32))
    }
}

impl Add for Fixed {
    type Output = Self;
    fn add(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0).max(-i32::MAX))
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
        Self(self.0.saturating_sub(other.0).max(-i32::MAX))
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
    fn the_product_of_halves_is_the_long_product() {
        let edges =
            [0, 1, 0x7fff, 0x8000, 0xffff, 0x1_0000, 0x1_ffff, 0x5a5a_a5a5, 0x7fff_0000, i32::MAX];
        let numbers = || edges.into_iter().flat_map(|edge| [edge, !edge, -edge]);
        for (left, right) in numbers().flat_map(|left| numbers().map(move |right| (left, right))) {
            assert_eq!(product_of_halves(left, right), i64::from(left) * i64::from(right));
        }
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
