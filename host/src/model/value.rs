//! One typed value that a subject asked for.

/// A number of any type, as generators and the shrinker handle it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    Int(i128),
    Real(f64),
}

impl Number {
    pub fn real(self) -> f64 {
        match self {
            Self::Int(int) => int as f64,
            Self::Real(real) => real,
        }
    }

    /// A real is truncated, and one that is too large for 64 bits becomes 0. The worker converts
    /// the same way.
    pub fn int(self) -> i128 {
        match self {
            Self::Int(int) => int,
            Self::Real(real) if real.abs() < 1e18 => real as i128,
            Self::Real(_) => 0,
        }
    }

    pub fn plus(self, other: Self) -> Self {
        match (self, other) {
            (Self::Int(left), Self::Int(right)) => Self::Int(left.saturating_add(right)),
            _ => Self::Real(self.real() + other.real()),
        }
    }
}

impl std::fmt::Display for Number {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match *self {
            Self::Int(int) => write!(f, "{int}"),
            Self::Real(real) if real.is_nan() => f.write_str("nan"),
            Self::Real(real) => write!(f, "{real:?}"),
        }
    }
}

/// The C type that a value is read as.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Scalar {
    Bool,
    Int { bytes: u8, signed: bool },
    Float,
    Double,
}

impl Scalar {
    pub const BYTE: Self = Self::Int { bytes: 1, signed: false };
    pub const INT: Self = Self::Int { bytes: 4, signed: true };
    pub const LONG: Self = Self::Int { bytes: 8, signed: true };

    pub fn bytes(self) -> u8 {
        match self {
            Self::Bool => 1,
            Self::Int { bytes, .. } => bytes,
            Self::Float => 4,
            Self::Double => 8,
        }
    }

    pub fn is_real(self) -> bool {
        matches!(self, Self::Float | Self::Double)
    }

    /// The least and greatest integer that it holds.
    pub fn range(self) -> (i128, i128) {
        let span = 1i128 << (8 * self.bytes());
        match self {
            Self::Bool => (0, 1),
            Self::Int { signed: false, .. } => (0, span - 1),
            _ => (-span / 2, span / 2 - 1),
        }
    }

    /// Brings an integer into range as a C conversion does.
    pub fn wrap(self, int: i128) -> i128 {
        let (least, greatest) = self.range();
        (int.wrapping_sub(least) & (greatest - least)) + least
    }
}

/// Whether a value stands alone or is an element of an array or struct that is read at once.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Part {
    Whole,
    OpensObject,
    InsideObject,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Value {
    /// An integer extended to 64 bits, or the bits of an `f64`.
    bits: u64,
    pub scalar: Scalar,
    pub part: Part,
}

impl Value {
    /// Converts a number to a type. All NaNs become the same one, since a suite stores only "nan".
    pub fn new(scalar: Scalar, number: Number) -> Self {
        let bits = match scalar {
            _ if scalar.is_real() && number.real().is_nan() => f64::NAN.to_bits(),
            Scalar::Float => f64::from(number.real() as f32).to_bits(),
            Scalar::Double => number.real().to_bits(),
            _ => scalar.wrap(number.int()) as u64,
        };
        Self { bits, scalar, part: Part::Whole }
    }

    pub fn bits(self) -> u64 {
        self.bits
    }

    pub fn number(self) -> Number {
        match self.scalar {
            Scalar::Float | Scalar::Double => Number::Real(f64::from_bits(self.bits)),
            scalar => Number::Int(scalar.wrap(self.bits.into())),
        }
    }

    pub fn set(&mut self, number: Number) {
        self.bits = Self::new(self.scalar, number).bits;
    }

    /// What the subject got when it asked for this value as another type.
    pub fn read_as(self, scalar: Scalar, part: Part) -> Self {
        let sent = if self.scalar.is_real() {
            self.number()
        } else {
            Number::Int((self.bits as i64).into())
        };
        Self { part, ..Self::new(scalar, sent) }
    }

    /// The shortest decimal that reads back as the same value.
    pub fn decimal(self) -> String {
        match (self.scalar, self.number()) {
            (Scalar::Float, Number::Real(real)) if !real.is_nan() => format!("{:?}", real as f32),
            (_, number) => number.to_string(),
        }
    }

    /// The inverse of [`Self::memory`].
    pub fn from_memory(scalar: Scalar, memory: &[u8]) -> Self {
        let bits = memory.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte));
        let number = match scalar {
            Scalar::Float => Number::Real(f32::from_bits(bits as u32).into()),
            Scalar::Double => Number::Real(f64::from_bits(bits)),
            _ => Number::Int(bits.into()),
        };
        Self::new(scalar, number)
    }

    /// Its bytes in the subject's memory.
    pub fn memory(self) -> impl Iterator<Item = u8> {
        let bits = match self.scalar {
            Scalar::Float => u64::from((self.number().real() as f32).to_bits()),
            _ => self.bits,
        };
        bits.to_le_bytes().into_iter().take(self.scalar.bytes().into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_is_spelled_as_its_type_holds_it() {
        let unsigned = Scalar::Int { bytes: 8, signed: false };
        for (scalar, number, spelled) in [
            (Scalar::Int { bytes: 1, signed: true }, Number::Int(200), "-56"),
            (Scalar::Bool, Number::Int(3), "1"),
            (unsigned, Number::Int(-1), "18446744073709551615"),
            (Scalar::INT, Number::Real(f64::NAN), "0"),
            (Scalar::Float, Number::Real(0.1), "0.1"),
            (Scalar::Double, Number::Real(0.1 + 0.2), "0.30000000000000004"),
            (Scalar::Double, Number::Real(-0.0), "-0.0"),
            (Scalar::Float, Number::Real(-1e300), "-inf"),
        ] {
            assert_eq!(Value::new(scalar, number).decimal(), spelled);
        }
    }
}
