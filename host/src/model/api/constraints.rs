//! The rules about arguments that crashes have taught, beyond those that the source shows.

use std::collections::BTreeMap;

use super::usage::SlotId;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Constraint {
    NeverNull,
    /// The sibling with this index and slot holds the number of elements that it points to.
    LengthIn {
        sibling: usize,
        slot: SlotId,
    },
    /// It is an index from 0 up to and with this number.
    AtMost(i128),
}

#[derive(Clone, Default)]
pub struct Constraints(BTreeMap<SlotId, Vec<Constraint>>);

impl Constraints {
    /// A new bound or length replaces the one that the slot had.
    pub fn add(&mut self, slot: SlotId, constraint: Constraint) {
        let known = self.0.entry(slot).or_default();
        known.retain(|each| std::mem::discriminant(each) != std::mem::discriminant(&constraint));
        known.push(constraint);
    }

    fn of(&self, slot: SlotId) -> &[Constraint] {
        self.0.get(&slot).map_or(&[], Vec::as_slice)
    }

    pub fn is_never_null(&self, slot: SlotId) -> bool {
        self.of(slot).contains(&Constraint::NeverNull)
    }

    /// The index of the sibling that holds the pointer's length.
    pub fn length_of(&self, slot: SlotId) -> Option<usize> {
        self.of(slot).iter().find_map(|constraint| match *constraint {
            Constraint::LengthIn { sibling, .. } => Some(sibling),
            _ => None,
        })
    }

    pub fn bound_of(&self, slot: SlotId) -> Option<i128> {
        self.of(slot).iter().find_map(|constraint| match *constraint {
            Constraint::AtMost(most) => Some(most),
            _ => None,
        })
    }

    pub fn iter(&self) -> impl Iterator<Item = (SlotId, Constraint)> {
        self.0.iter().flat_map(|(&slot, list)| list.iter().map(move |&each| (slot, each)))
    }
}
