//! The sign of a comparison's gap, which is all that decides its outcome.

use crate::model::run::Operands;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sign {
    Negative,
    Zero,
    Positive,
}

impl Sign {
    pub const ALL: [Self; 3] = [Self::Negative, Self::Zero, Self::Positive];

    pub fn of(gap: f64) -> Option<Self> {
        gap.partial_cmp(&0.0).map(|order| Self::ALL[(order as i8 + 1) as usize])
    }

    /// The smallest whole gap with this sign.
    pub fn unit(self) -> i128 {
        self as i128 - 1
    }
}

/// Like [`gap`](crate::search::strategies::operands::gap), but rounded, and quick enough to be asked
/// of every comparison in a trace.
#[inline]
pub fn rough_gap(operands: &Operands) -> Option<f64> {
    match *operands {
        Operands::Ints { left, right, bytes, .. } => {
            let unused_bits = 64 - 8 * u32::from(bytes);
            Some(((left.wrapping_sub(right) << unused_bits) as i64 >> unused_bits) as f64)
        }
        Operands::Reals { left, right } => Some(left - right),
        Operands::Memory { .. } => None,
    }
}

/// A set of signs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Signs([bool; 3]);

impl Signs {
    pub fn only(sign: Sign) -> Self {
        Self::default().with(sign)
    }

    pub fn with(mut self, sign: Sign) -> Self {
        self.0[sign as usize] = true;
        self
    }

    pub fn others(self) -> Self {
        Self(self.0.map(|is_in| !is_in))
    }

    pub fn contains(self, sign: Sign) -> bool {
        self.0[sign as usize]
    }

    pub fn allows(self, gap: i128) -> bool {
        self.0[(gap.signum() + 1) as usize]
    }

    pub fn iter(self) -> impl Iterator<Item = Sign> {
        Sign::ALL.into_iter().filter(move |&sign| self.contains(sign))
    }
}
