//! A real is held as its bits. Comparisons, negation and absolute values are exact, since those are
//! simple on the bits. All other arithmetic on reals gives any value.

use super::builder::Builder;
use super::expressions::relation_of;
use crate::frontend::c::gimple::syntax::Operand;
use crate::model::program::{Comparison, Kind, Operation, Operator, Relation, Type, Value};

fn sign_bit(of: Type) -> i128 {
    1 << (of.bits - 1)
}

fn bits_of(digits: &str, of: Type) -> Option<i128> {
    match of.bits {
        32 => Some(digits.parse::<f32>().ok()?.to_bits().into()),
        64 => Some(digits.parse::<f64>().ok()?.to_bits().into()),
        _ => None,
    }
}

/// The relation that must hold between two numbers, and the result if one of them is NaN.
fn real_relation(operator: &str) -> Option<(Option<Relation>, bool)> {
    Some(match operator {
        "u<" | "__UNLT" => (Some(Relation::Less), true),
        "u<=" | "__UNLE" => (Some(Relation::LessOrEqual), true),
        "u>" | "__UNGT" => (Some(Relation::Greater), true),
        "u>=" | "__UNGE" => (Some(Relation::GreaterOrEqual), true),
        "u==" | "__UNEQ" => (Some(Relation::Equal), true),
        "unord" | "__UNORDERED" => (None, true),
        "ord" | "__ORDERED" => (None, false),
        _ => (Some(relation_of(operator)?), operator == "!="),
    })
}

impl<'a> Builder<'a> {
    pub fn real_constant(&self, is_negative: bool, digits: &str, of: Type) -> Value {
        // The dump does not show which of the many NaNs is meant.
        if of.kind != Kind::Real || digits == "Nan" {
            return Value::Any;
        }
        bits_of(digits, of).map_or(Value::Any, |bits| {
            Value::Constant(bits | if is_negative { sign_bit(of) } else { 0 })
        })
    }

    pub fn real_unary(&self, operator: &str, value: Value, of: Type) -> Operation {
        match operator {
            _ if !self.surroundings.has_exact_reals => Operation::Unknown(Vec::new()),
            "-" => Operation::Binary(Operator::Xor, value, Value::Constant(sign_bit(of))),
            "__ABS" => Operation::Binary(Operator::And, value, Value::Constant(sign_bit(of) - 1)),
            _ => Operation::Unknown(Vec::new()),
        }
    }

    pub fn real_comparison(
        &mut self,
        operator: &str,
        operands: [&Operand<'a>; 2],
        of: Type,
    ) -> Option<Comparison> {
        if !self.surroundings.has_exact_reals {
            return None;
        }
        let (relation, if_nan) = real_relation(operator)?;
        let infinity = Value::Constant(bits_of("inf", of)?);
        let [(left, left_is_nan), (right, right_is_nan)] =
            operands.map(|operand| self.rank(operand, of, infinity));
        let if_ordered = match relation {
            Some(relation) => self.compare(relation, left, right, Type::signed(of.bits)),
            None => Value::Constant((!if_nan).into()),
        };
        let has_nan = self.binary(Operator::Or, left_is_nan, right_is_nan, Type::BYTE);
        let choice = Operation::Select(has_nan, Value::Constant(if_nan.into()), if_ordered);
        let left = self.compute(Type::BYTE, choice);
        Some(Comparison {
            relation: Relation::NotEqual,
            left,
            right: Value::Constant(0),
            of: Type::BYTE,
        })
    }

    /// An integer that sorts as the real does, and whether the real is NaN. The bits of a positive
    /// real already sort so, and both zeros get the rank 0.
    fn rank(&mut self, operand: &Operand<'a>, of: Type, infinity: Value) -> (Value, Value) {
        let integer = Type::signed(of.bits);
        let zero = Value::Constant(0);
        let real = self.value_as(operand, of);
        let bits = self.convert(real, integer);
        let magnitude =
            self.binary(Operator::And, bits, Value::Constant(sign_bit(of) - 1), integer);
        let negated = self.binary(Operator::Subtract, zero, magnitude, integer);
        let is_negative = self.compare(Relation::Less, bits, zero, integer);
        let rank = self.compute(integer, Operation::Select(is_negative, negated, magnitude));
        (rank, self.compare(Relation::Greater, magnitude, infinity, integer))
    }
}
