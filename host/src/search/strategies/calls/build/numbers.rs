//! Numbers that suit a slot.

use super::builder::Builder;
use crate::model::api::{SlotId, TypeId};
use crate::model::calls::{Place, Step, Value};
use crate::model::value::{self, Number, Scalar};

impl Builder<'_> {
    /// This number, or the nearest that the slot allows.
    pub fn exactly(&self, integer: i128, of: TypeId, slot: SlotId) -> Value {
        self.fitted(Number::Int(integer), self.api.types.scalar(of).unwrap_or(Scalar::INT), slot)
    }

    fn fitted(&self, number: Number, scalar: Scalar, slot: SlotId) -> Value {
        let mut number = self.api.usages[slot].clamp(value::Value::new(scalar, number).number());
        if let Some(most) = self.corpus.constraints.bound_of(slot) {
            number = Number::Int(number.int().rem_euclid(most + 1));
        }
        Value::Number(value::Value::new(scalar, number), slot)
    }

    pub fn number(&mut self, of: TypeId, slot: SlotId) -> Value {
        let scalar = self.api.types.scalar(of).unwrap_or(Scalar::INT);
        let named = self.api.types.enumerators(of);
        if let Some((_, value)) = self.rng.pick(named).filter(|_| !self.rng.one_in(24)) {
            return self.fitted(Number::Int(*value), scalar, slot);
        }
        if self.rng.one_in(12)
            && let Some(result) = self.earlier_result(of, slot)
        {
            return result;
        }
        let number = self.number_for(scalar, slot);
        self.fitted(number, scalar, slot)
    }

    /// An integer that needs more than 64 bits. The edits of numbers work on 64, so it is fixed.
    pub fn wide_integer(&mut self) -> Value {
        let [high, low] = [Scalar::Int { bytes: 8, signed: true }; 2]
            .map(|half| self.dictionary.number(half, &mut self.rng).int());
        Value::Fixed(high << 64 | i128::from(low as u64))
    }

    /// A number from what the code compares the slot with, from the rest of the test, or any.
    pub fn number_for(&mut self, scalar: Scalar, slot: SlotId) -> Number {
        let usage = &self.api.usages[slot];
        let suited = match self.rng.below(16) {
            0..5 => self
                .rng
                .pick(&usage.numbers)
                .map(|number| number + self.rng.one_of([0, 0, 0, 0, 1, -1])),
            5..10 if !usage.flags.is_empty() => Some(self.some_flags(&usage.flags)),
            5..7 => self.between_bounds(&usage.numbers),
            7..10 if usage.is_size => Some(self.size(slot) as i128),
            10..12 => self.earlier_number(slot),
            12 => usage.range.map(|[least, most]| self.rng.one_of([least, most]) as i128),
            _ => None,
        };
        suited.map_or_else(|| self.dictionary.number(scalar, &mut self.rng), Number::Int)
    }

    fn some_flags(&mut self, flags: &[i128]) -> i128 {
        let count = 1 + self.rng.small(flags.len().min(6));
        let joined = (0..count)
            .filter_map(|_| self.rng.pick(flags))
            .filter(|flag| **flag > 0)
            .fold(0, |all, flag| all | flag);
        // A mask of several bits often selects a field, of which any value may be meant.
        if self.rng.one_in(4) { joined & i128::from(self.rng.bits()) } else { joined }
    }

    /// A number between two that the code compares with, which may be the ends of a valid range.
    fn between_bounds(&mut self, numbers: &[i128]) -> Option<i128> {
        let one = *self.rng.pick(numbers)?;
        let other = *self.rng.pick(numbers)?;
        Some(one.min(other) + self.rng.below(one.abs_diff(other).min(1 << 16) as usize + 1) as i128)
    }

    /// A number of elements. Most are small, and the rest lie at a power of two or at a limit.
    pub fn size(&mut self, slot: SlotId) -> usize {
        const LARGEST_LIMIT: i128 = 1 << 16;
        let limits = &self.api.usages[slot].numbers;
        let near = |builder: &mut Self, size: usize| {
            size.saturating_add_signed(builder.rng.one_of([0, 0, 1, -1]))
        };
        match (self.rng.below(16), self.rng.pick(limits)) {
            (0..4, Some(&limit)) if (0..LARGEST_LIMIT).contains(&limit) => {
                near(self, limit as usize)
            }
            (0..7, _) => 1 + self.rng.below(8),
            (7..10, _) => self.rng.small(64),
            (10..13, _) => {
                let power = 1 << self.rng.below(11);
                near(self, power)
            }
            (13 | 14, _) => self.rng.small(1024),
            _ => self.rng.small(8192),
        }
    }

    /// A number that an earlier step gave a slot of the same name, as a key that is stored and then
    /// looked up would be.
    fn earlier_number(&mut self, slot: SlotId) -> Option<i128> {
        let name = &self.api.usages[slot].variable_name;
        let mut found = Vec::new();
        for step in self.earlier() {
            step.walk(|value| match value {
                Value::Number(number, other) if self.api.usages[*other].variable_name == *name => {
                    found.push(number.number().int())
                }
                _ => {}
            });
        }
        self.rng.pick(&found).copied()
    }

    /// The result of an earlier call, for a parameter that may be a descriptor or a running sum.
    fn earlier_result(&mut self, of: TypeId, slot: SlotId) -> Option<Value> {
        let usage = &self.api.usages[slot];
        if usage.range.is_some()
            || usage.is_size
            || !self.api.types.is_integer(of)
            || !self.is_parameter(slot)
        {
            return None;
        }
        // The result of a mere calculation reads better as a number.
        let results = self.earlier().iter().filter_map(|step| match &**step {
            Step::Call(call) if !self.api.is_calculation(call.function) => {
                call.result.as_ref().filter(|result| result.of == self.api.types.unqualified(of))
            }
            _ => None,
        });
        let ids: Vec<_> = results.map(|result| result.id).collect();
        Some(Value::Load(Place::of_variable(*ids.get(self.rng.late(ids.len()))?)))
    }

    fn is_parameter(&self, slot: SlotId) -> bool {
        self.callee.is_some_and(|id| {
            self.api.functions[id].signature.parameters.iter().any(|each| each.id == slot)
        })
    }
}
