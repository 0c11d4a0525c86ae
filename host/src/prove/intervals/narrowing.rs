//! What a state learns from the way that a branch goes.
//!
//! A branch tests a temporary, as in `_1 = count; _2 = (int) _1; if (_2 > 5)`. So what it shows is
//! passed back through the statements of the block, to the variable that the temporary came from.

use super::range::{Base, Range};
use super::statements::Machine;
use crate::model::program::{Comparison, Operation, Operator, Register, Relation, Type, Value};

impl Machine<'_> {
    /// The two sides as numbers that compare as they do, if there are such.
    fn comparable(&self, comparison: Comparison) -> Option<[Range; 2]> {
        let sides =
            [comparison.left, comparison.right].map(|side| self.operand(side, comparison.of));
        let is_valid_address = |range: Range| match range.base {
            Base::Zero => false,
            Base::Function(_) => range.least == 0 && range.greatest == 0,
            Base::Object(id) => {
                let object = &self.background.facts.program.objects[id as usize];
                object.contains(range.least, 0) && object.contains(range.greatest, 0)
            }
        };
        let is_null = |range: Range| range.only_number() == Some(0);
        let [left, right] = sides;
        if left.is_number() && right.is_number() {
            return Some(sides);
        }
        if comparison.of.is_signed() {
            None
        } else if left.base == right.base {
            (is_valid_address(left) && is_valid_address(right)).then_some(sides)
        } else {
            let is_known = sides.iter().all(|&side| is_null(side) || is_valid_address(side));
            let as_number = |side: Range| Range::constant((!is_null(side)).into());
            (is_known && (is_null(left) || is_null(right))).then(|| sides.map(as_number))
        }
    }

    pub fn may_hold(&self, comparison: Comparison) -> bool {
        self.comparable(comparison)
            .is_none_or(|[left, right]| left.such_that(comparison.relation, right).is_some())
    }

    /// Narrows the state to where a comparison holds. Returns false if it cannot hold.
    pub fn assume(&mut self, comparison: Comparison) -> bool {
        let Some([left, right]) = self.comparable(comparison) else { return true };
        let Comparison { relation, of, .. } = comparison;
        match (left.such_that(relation, right), right.such_that(relation.mirrored(), left)) {
            (Some(left), Some(right)) => {
                self.narrow(comparison.left, left, of) && self.narrow(comparison.right, right, of)
            }
            _ => false,
        }
    }

    pub fn assume_not_zero(&mut self, value: Value, of: Type) -> bool {
        self.assume(Comparison {
            relation: Relation::NotEqual,
            left: value,
            right: Value::Constant(0),
            of,
        })
    }

    /// Notes that a value lies in a range when it is converted to a type. Returns false if it cannot.
    pub fn narrow(&mut self, value: Value, range: Range, of: Type) -> bool {
        let Value::Register(register) = value else { return true };
        let own_type = self.function.registers[register];
        let old = self.registers[register];
        if old.base != range.base || !own_type.is_known() || (old.is_number() && !old.fits(of)) {
            return true;
        }
        let Some(new) = old.such_that(Relation::Equal, range) else { return false };
        if new == old {
            return true;
        }
        self.narrowed.push((register, old));
        self.registers[register] = new;
        if let Some(&(_, slice)) = self.loaded.iter().find(|(loaded, _)| *loaded == register) {
            self.memory.write(slice, Some((new, own_type)), self.background);
        }
        self.narrow_operands(register, new, own_type)
    }

    fn narrow_operands(&mut self, register: Register, range: Range, of: Type) -> bool {
        let is_truth_value =
            |value| self.own(value).is_number() && self.own(value).fits(Type::unsigned(1));
        match (self.definition(register), range.only_number()) {
            (Some(&Operation::Convert(source)), _) => self.narrow(source, range, of),
            (Some(&Operation::Compare(relation, left, right, compared)), Some(result)) => {
                let comparison = Comparison { relation, left, right, of: compared };
                self.assume(comparison.along((result == 0).into()))
            }
            (Some(&Operation::Select(condition, chosen, other)), _) => self
                .selected(condition, [chosen, other])
                .is_none_or(|value| self.narrow(value, range, of)),
            (Some(&Operation::Binary(Operator::Add, source, Value::Constant(added))), _) => {
                let (old, added) = (self.operand(source, of), of.wrap(added));
                let has_wrapped = !old.between(old.least + added, old.greatest + added).fits(of);
                has_wrapped
                    || !old.is_number()
                    || self.narrow(
                        source,
                        range.between(range.least - added, range.greatest - added),
                        of,
                    )
            }
            (Some(&Operation::Binary(operator, left, right)), Some(result))
                if is_truth_value(left) && is_truth_value(right) =>
            {
                match (operator, result, right) {
                    (Operator::And, 1, _) | (Operator::Or, 0, _) => {
                        self.narrow(left, range, of) && self.narrow(right, range, of)
                    }
                    (Operator::Xor, _, Value::Constant(1)) => {
                        self.narrow(left, Range::constant(1 - result), of)
                    }
                    _ => true,
                }
            }
            _ => true,
        }
    }

    /// Gives the registers back what they held before they were narrowed.
    pub fn restore_registers(&mut self) {
        while let Some((register, old)) = self.narrowed.pop() {
            self.registers[register] = old;
        }
    }
}
