//! The values of the interval analysis, and arithmetic on them.

use crate::model::program::{Operator, Relation, Type};

/// What the numbers of a range are added to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Base {
    Zero,
    /// The address of the object with this id.
    Object(u32),
    Function(u32),
}

/// The values that a register or a cell of memory may have. The bounds lie within its type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Range {
    pub least: i128,
    pub greatest: i128,
    pub base: Base,
    /// It depends on an input. Any other value is taken to be a part of the program's own state.
    pub is_input: bool,
}

impl Range {
    /// The type of the numbers that are added to an address.
    pub const OFFSET: Type = Type::signed(64);

    pub const fn constant(number: i128) -> Self {
        Self { least: number, greatest: number, base: Base::Zero, is_input: false }
    }

    pub fn any(of: Type) -> Self {
        Self { least: of.least(), greatest: of.greatest(), base: Base::Zero, is_input: true }
    }

    pub fn address(base: Base, offset: i128) -> Self {
        Self { base, ..Self::constant(offset) }
    }

    pub fn between(self, least: i128, greatest: i128) -> Self {
        Self { least, greatest, ..self }
    }

    pub fn is_number(self) -> bool {
        self.base == Base::Zero
    }

    pub fn only_number(self) -> Option<i128> {
        (self.is_number() && self.least == self.greatest).then_some(self.least)
    }

    pub fn fits(self, of: Type) -> bool {
        self.least >= of.least() && self.greatest <= of.greatest()
    }

    /// Drops the high bits of each number. An address survives only in a type as wide as a pointer.
    pub fn converted(self, to: Type, pointer: Type) -> Self {
        if !to.is_known() || (!self.is_number() && to.bits != pointer.bits) {
            Self::any(to)
        } else if self.is_number() {
            self.wrapped(to)
        } else {
            self
        }
    }

    fn wrapped(self, to: Type) -> Self {
        if self.fits(to) {
            return self;
        }
        let (least, greatest) = (to.wrap(self.least), to.wrap(self.greatest));
        if self.greatest.checked_sub(self.least) == Some(greatest - least) {
            self.between(least, greatest)
        } else {
            self.between(to.least(), to.greatest())
        }
    }

    pub fn joined(self, other: Self, of: Type) -> Self {
        if self.base != other.base {
            return Self::any(of);
        }
        let hull = self.between(self.least.min(other.least), self.greatest.max(other.greatest));
        Self { is_input: self.is_input || other.is_input, ..hull }
    }

    /// The values of this range that stand in a relation to some value of another.
    pub fn such_that(self, relation: Relation, other: Self) -> Option<Self> {
        let (mut least, mut greatest) = (self.least, self.greatest);
        match relation {
            Relation::Equal => {
                (least, greatest) = (least.max(other.least), greatest.min(other.greatest))
            }
            Relation::Less => greatest = greatest.min(other.greatest - 1),
            Relation::LessOrEqual => greatest = greatest.min(other.greatest),
            Relation::Greater => least = least.max(other.least + 1),
            Relation::GreaterOrEqual => least = least.max(other.least),
            Relation::NotEqual if other.least == other.greatest => {
                least += i128::from(least == other.least);
                greatest -= i128::from(greatest == other.least);
            }
            Relation::NotEqual => {}
        }
        (least <= greatest).then(|| self.between(least, greatest))
    }

    /// The count of a shift and the distance of an offset keep their own types.
    pub fn combined(self, operator: Operator, other: Self, of: Type) -> Self {
        let is_input = self.is_input || other.is_input;
        let bounds = match operator {
            _ if !other.is_number() => None,
            Operator::Offset if !self.is_number() => {
                let distance = other.wrapped(Type::signed(of.bits));
                let sum =
                    self.between(self.least + distance.least, self.greatest + distance.greatest);
                return Self { is_input, ..sum.wrapped(Self::OFFSET) };
            }
            _ if !self.is_number() => None,
            _ => self.bounds(operator, other, of),
        };
        match bounds {
            Some((least, greatest)) => {
                Self { least, greatest, base: Base::Zero, is_input }.wrapped(of)
            }
            None => Self::any(of),
        }
    }

    /// The bounds of the result before it wraps around.
    fn bounds(self, operator: Operator, other: Self, of: Type) -> Option<(i128, i128)> {
        // The result of each of these operations is greatest and least at bounds of its operands.
        let at_corners = |apply: fn(i128, i128) -> Option<i128>| {
            let mut corners = [0; 4];
            for (at, corner) in corners.iter_mut().enumerate() {
                *corner = apply(
                    [self.least, self.greatest][at / 2],
                    [other.least, other.greatest][at % 2],
                )?;
            }
            Some((*corners.iter().min()?, *corners.iter().max()?))
        };
        let may_hold = |range: Self, number| (range.least..=range.greatest).contains(&number);
        let is_undefined = match operator {
            Operator::Divide | Operator::Remainder => {
                may_hold(other, 0) || (may_hold(self, of.least()) && may_hold(other, -1))
            }
            Operator::ShiftLeft | Operator::ShiftRight => {
                other.least < 0 || other.greatest >= of.bits.into()
            }
            _ => false,
        };
        match operator {
            _ if is_undefined => None,
            Operator::Add | Operator::Offset => at_corners(i128::checked_add),
            Operator::Subtract => at_corners(i128::checked_sub),
            Operator::Multiply => at_corners(i128::checked_mul),
            Operator::Divide => at_corners(i128::checked_div),
            Operator::ShiftLeft => at_corners(|number, count| number.checked_mul(1 << count)),
            Operator::ShiftRight => at_corners(|number, count| Some(number >> count)),
            Operator::Min => at_corners(|one, other| Some(one.min(other))),
            Operator::Max => at_corners(|one, other| Some(one.max(other))),
            Operator::Remainder => Some(self.remainder(other)),
            Operator::And | Operator::Or | Operator::Xor => self.bitwise(operator, other),
        }
    }

    /// A remainder has the sign of the dividend. The divisor is not 0.
    fn remainder(self, divisor: Self) -> (i128, i128) {
        if let Some(only) = divisor.only_number()
            && self.least / only == self.greatest / only
        {
            return (self.least % only, self.greatest % only);
        }
        let largest = divisor.least.abs().max(divisor.greatest.abs()) - 1;
        (self.least.clamp(-largest, 0), self.greatest.clamp(0, largest))
    }

    fn bitwise(self, operator: Operator, other: Self) -> Option<(i128, i128)> {
        if let (Some(left), Some(right)) = (self.only_number(), other.only_number()) {
            let result = match operator {
                Operator::And => left & right,
                Operator::Or => left | right,
                _ => left ^ right,
            };
            return Some((result, result));
        }
        if operator == Operator::And {
            let masks = [self, other].into_iter().filter(|range| range.least >= 0);
            return Some((0, masks.map(|mask| mask.greatest).min()?));
        }
        let all_ones =
            (self.greatest.max(other.greatest).unsigned_abs() + 1).next_power_of_two() - 1;
        let least = if operator == Operator::Or { self.least.max(other.least) } else { 0 };
        (self.least >= 0 && other.least >= 0).then_some((least, all_ones as i128))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sys::rng::Rng;

    /// What the processor does, or `None` where processors differ.
    fn exact(operator: Operator, left: i128, right: i128, of: Type) -> Option<i128> {
        let is_shift = (0..i128::from(of.bits)).contains(&right);
        let divides = right != 0 && (left, right) != (of.least(), -1);
        Some(of.wrap(match operator {
            Operator::Add | Operator::Offset => left + right,
            Operator::Subtract => left - right,
            Operator::Multiply => left * right,
            Operator::Divide => divides.then(|| left / right)?,
            Operator::Remainder => divides.then(|| left % right)?,
            Operator::And => left & right,
            Operator::Or => left | right,
            Operator::Xor => left ^ right,
            Operator::ShiftLeft => is_shift.then(|| left << right)?,
            Operator::ShiftRight => is_shift.then(|| left >> right)?,
            Operator::Min => left.min(right),
            Operator::Max => left.max(right),
        }))
    }

    #[test]
    fn a_result_holds_every_value_that_its_operands_can_give() {
        use Operator::*;
        let mut rng = Rng::new(1);
        for _ in 0..20_000 {
            let of = *rng.pick(&[Type::signed(5), Type::unsigned(5)]).unwrap();
            let mut range = || {
                let least = of.wrap(rng.below(32) as i128);
                Range::any(of)
                    .between(least, of.greatest().min(least + rng.below(3).pow(3) as i128))
            };
            let (left, right) = (range(), range());
            let all = [
                Add, Subtract, Multiply, Divide, Remainder, And, Or, Xor, ShiftLeft, ShiftRight,
                Min, Max,
            ];
            let operator = *rng.pick(&all).unwrap();
            let result = left.combined(operator, right, of);
            assert!(result.fits(of));
            for one in left.least..=left.greatest {
                for other in right.least..=right.greatest {
                    let is_held = match exact(operator, one, other, of) {
                        Some(number) => (result.least..=result.greatest).contains(&number),
                        None => result == Range::any(of),
                    };
                    assert!(is_held, "{one} {operator:?} {other} is not in {result:?}");
                }
            }
        }
    }
}
