//! The constants that a variable is compared with cut its values into *zones*.
//!
//! With the conditions `x < 0` and `x == 100`, the zones of `x` are the negative numbers, 0 to 99,
//! 100, and the rest. A value that no condition names directly is cut by all the program's constants.

use std::collections::HashMap;

use rustc_hash::FxHashMap;

use super::range::Range;
use crate::model::program::{
    Block, End, FunctionId, Operation, Program, Register, Relation, Statement, Type, Value,
};
use crate::prove::facts::Holder;

pub struct Zones {
    own: FxHashMap<Holder, Cuts>,
    of_others: Cuts,
}

/// The first number of each zone but the lowest, in order.
#[derive(Clone, Default)]
pub struct Cuts(Vec<i128>);

/// How far a bound moves on when it has to move at all, so that it need not move often.
#[derive(Clone, Copy)]
pub enum Jump {
    None,
    /// To the end of its zone. If that has none, to a number with this many digits and then zeros.
    ToDigits(u32),
    ToEndOfZone,
    ToEndOfType,
}

/// Each value that a block compares with a constant, and the numbers at which the result changes.
fn cuts_in(block: &Block) -> Vec<(Value, Vec<i128>)> {
    let of_comparison = |relation: Relation, left, right| {
        let (relation, value, number) = match (left, right) {
            (_, Value::Constant(number)) => (relation, left, number),
            (Value::Constant(number), _) => (relation.mirrored(), right, number),
            _ => return None,
        };
        let next = number.saturating_add(1);
        Some((
            value,
            match relation {
                Relation::Less | Relation::GreaterOrEqual => vec![number],
                Relation::LessOrEqual | Relation::Greater => vec![next],
                Relation::Equal | Relation::NotEqual => vec![number, next],
            },
        ))
    };
    let mut cuts = Vec::new();
    for statement in &block.statements {
        if let Statement::Assign {
            operation: Operation::Compare(relation, left, right, _), ..
        } = *statement
        {
            cuts.extend(of_comparison(relation, left, right));
        }
    }
    match &block.end {
        End::Branch(test, _) => cuts.extend(of_comparison(test.relation, test.left, test.right)),
        End::Switch { value, cases, .. } => {
            cuts.push((
                *value,
                cases.iter().flat_map(|case| [case.least, case.greatest + 1]).collect(),
            ));
        }
        _ => {}
    }
    cuts
}

/// What each register of a block is a copy of.
fn copies_in(function: FunctionId, block: &Block) -> HashMap<Register, Holder> {
    let mut copies = HashMap::new();
    for statement in &block.statements {
        let source = match *statement {
            Statement::Load { from, .. } if let Value::Object(object) = from.base => {
                Some(Holder::Object(object))
            }
            Statement::Assign {
                operation: Operation::Convert(Value::Register(source)), ..
            } => Some(copies.get(&source).copied().unwrap_or(Holder::Register(function, source))),
            _ => None,
        };
        copies.extend(statement.result().zip(source));
    }
    copies
}

impl Zones {
    pub fn of_program(program: &Program) -> Self {
        let mut zones = Self { own: FxHashMap::default(), of_others: Cuts(vec![0]) };
        for (id, function) in program.functions.iter().enumerate() {
            for block in &function.blocks {
                let copies = copies_in(id, block);
                for (value, cuts) in cuts_in(block) {
                    zones.of_others.0.extend(&cuts);
                    if let Value::Register(register) = value {
                        let holder = copies
                            .get(&register)
                            .copied()
                            .unwrap_or(Holder::Register(id, register));
                        zones.own.entry(holder).or_default().0.extend(cuts);
                    }
                }
            }
        }
        for Cuts(starts) in zones.own.values_mut().chain([&mut zones.of_others]) {
            starts.sort_unstable();
            starts.dedup();
        }
        zones
    }

    pub fn of(&self, holder: Holder) -> &Cuts {
        self.own.get(&holder).unwrap_or(&self.of_others)
    }
}

/// The least number from this one on that has only a few leading digits, and then zeros.
fn rounded_up(number: i128, digits: u32) -> i128 {
    let length = number.unsigned_abs().checked_ilog10().map_or(0, |log| log + 1);
    let unit = 10i128.pow(length.saturating_sub(digits));
    -(-number).div_euclid(unit) * unit
}

impl Cuts {
    pub fn zone(&self, number: i128) -> usize {
        self.0.partition_point(|&start| start <= number)
    }

    /// Moves on each bound of `joined` that lies beyond that of `old`.
    pub fn widen(&self, old: Range, joined: Range, of: Type, jump: Jump) -> Range {
        let of = if joined.is_number() { of } else { Range::OFFSET };
        let zone_start = self.zone(joined.least).checked_sub(1).map(|zone| self.0[zone]);
        let zone_end = self.0.get(self.zone(joined.greatest)).map(|next| next - 1);
        let (least, greatest) = match jump {
            Jump::None => return joined,
            Jump::ToDigits(digits) => (
                zone_start.unwrap_or(-rounded_up(-joined.least, digits)),
                zone_end.unwrap_or(rounded_up(joined.greatest, digits)),
            ),
            Jump::ToEndOfZone => (zone_start.unwrap_or(i128::MIN), zone_end.unwrap_or(i128::MAX)),
            Jump::ToEndOfType => (i128::MIN, i128::MAX),
        };
        joined.between(
            if joined.least < old.least { least.max(of.least()) } else { joined.least },
            if joined.greatest > old.greatest {
                greatest.min(of.greatest())
            } else {
                joined.greatest
            },
        )
    }
}

#[test]
fn a_bound_is_rounded_away_from_the_numbers_that_it_must_hold() {
    assert_eq!(
        [599_914, 600_000, 7, 0, -1234].map(|each| rounded_up(each, 2)),
        [600_000, 600_000, 7, 0, -1200]
    );
}
