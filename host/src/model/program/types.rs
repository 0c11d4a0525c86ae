//! The types of registers.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Signed,
    Unsigned,
    /// A `_Bool`. Its byte can hold other numbers than 0 and 1, if nothing has set it.
    Bool,
    Pointer,
    /// The bits of a `float` or a `double`.
    Real,
    /// The address of a struct that is passed or returned by value.
    Record,
    /// A type that is not modelled, such as a vector. Its values are never looked at.
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Type {
    pub kind: Kind,
    /// From 1 to 64.
    pub bits: u32,
}

impl Type {
    pub const UNKNOWN: Self = Self { kind: Kind::Unknown, bits: 64 };
    pub const BOOL: Self = Self { kind: Kind::Bool, bits: 8 };
    pub const BYTE: Self = Self::unsigned(8);
    pub const INT: Self = Self::signed(32);

    pub const fn signed(bits: u32) -> Self {
        Self { kind: Kind::Signed, bits }
    }

    pub const fn unsigned(bits: u32) -> Self {
        Self { kind: Kind::Unsigned, bits }
    }

    pub fn is_signed(self) -> bool {
        self.kind == Kind::Signed
    }

    pub fn is_known(self) -> bool {
        self.kind != Kind::Unknown
    }

    pub fn is_integer(self) -> bool {
        matches!(self.kind, Kind::Signed | Kind::Unsigned | Kind::Bool)
    }

    pub fn bytes(self) -> u64 {
        self.bits.div_ceil(8).into()
    }

    pub fn least(self) -> i128 {
        if self.is_signed() { -(1 << (self.bits - 1)) } else { 0 }
    }

    pub fn greatest(self) -> i128 {
        self.least() + ((1 << self.bits) - 1)
    }

    /// Brings a number into range by dropping its high bits.
    pub fn wrap(self, number: i128) -> i128 {
        (number.wrapping_sub(self.least()) & ((1 << self.bits) - 1)) + self.least()
    }

    /// Whether a parameter or a result of this type gets the value that is passed as `passed`.
    /// Without a prototype the two can differ. A narrower integer then leaves junk in the high
    /// bits, and a real travels in another register than an integer.
    pub fn receives(self, passed: Self) -> bool {
        let is_word = |of: Self| of.is_integer() || of.kind == Kind::Pointer;
        if is_word(self) && is_word(passed) {
            passed.bits >= self.bits
        } else {
            self.is_known() && self == passed
        }
    }
}
