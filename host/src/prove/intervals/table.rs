//! Which states are kept apart, and which are joined.
//!
//! Two states whose values lie in the same [zones](super::zones) tend to take the same branches, so
//! little is lost by joining them. And as there are only so many zones, a loop then has only so many
//! states.

use std::collections::VecDeque;

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::range::Base;
use super::state::{Layout, State};
use super::zones::{Jump, Zones};
use crate::prove::facts::Holder;

/// A state is joined this often before its bounds jump ahead.
const JOINS_BEFORE_WIDENING: u32 = 2;

/// What tells states apart. Each is coarser than the one before.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Grouping {
    Values,
    Zones,
    /// The zones of the values that depend on no input.
    OwnZones,
    Nothing,
}

impl Grouping {
    fn coarser(self) -> Self {
        match self {
            Self::Values => Self::Zones,
            Self::Zones => Self::OwnZones,
            Self::OwnZones | Self::Nothing => Self::Nothing,
        }
    }

    /// How far the bounds of a state jump that has been joined this often.
    ///
    /// A variable that a program keeps below some limit gets there in ever smaller steps. Jumping to
    /// round numbers finds such a limit, where a jump to the end of the type would make the next
    /// multiplication overflow. That takes more joins, and so is left out where states are few.
    fn jump_after(self, joins: u32) -> Jump {
        match (self, joins) {
            (_, ..JOINS_BEFORE_WIDENING) => Jump::None,
            (Self::Values | Self::Zones, ..16) => Jump::ToDigits(2),
            (Self::Values | Self::Zones, ..32) => Jump::ToDigits(1),
            (Self::Values | Self::Zones, _) | (_, ..10) => Jump::ToEndOfZone,
            _ => Jump::ToEndOfType,
        }
    }

    fn key(self, state: &State, layout: &Layout, zones: &Zones) -> Key {
        let values = state.values.iter().map(|&range| (None, range));
        let cells =
            state.memory.cells.iter().filter_map(|cell| Some((Some(cell.slice), cell.content?.0)));
        let mut key = Key::new();
        for (index, (slice, range)) in values.chain(cells).enumerate() {
            let zones = zones
                .of(slice
                    .map_or_else(|| layout.holder(index), |slice| Holder::Object(slice.object)));
            let bounds = match self {
                Self::Nothing => break,
                Self::OwnZones if range.is_input => continue,
                Self::Values => [range.least, range.greatest].map(|bound| bound as u64),
                _ => [range.least, range.greatest].map(|bound| zones.zone(bound) as u64),
            };
            let place = slice.map_or([u32::MAX, index as u32], |slice| {
                [slice.object as u32, slice.start as u32]
            });
            key.push((place, range.base, bounds));
        }
        key
    }
}

/// Where each value lies, and what it is. Two states are joined if they have the same key, so a key
/// that is shared by chance costs precision and never soundness.
type Key = Vec<([u32; 2], Base, [u64; 2])>;

/// Joins states until there are no more than `most`.
pub fn thin_out(states: &mut Vec<State>, most: usize, layout: &Layout, zones: &Zones) {
    let mut grouping = if most == 1 { Grouping::Nothing } else { Grouping::Values };
    while states.len() > most {
        let mut groups = IndexMap::<Key, State, FxBuildHasher>::default();
        for state in states.drain(..) {
            let key = grouping.key(&state, layout, zones);
            match groups.get_mut(&key) {
                Some(group) => group.join(&state, layout, &|old, new, of, _| old.joined(new, of)),
                None => {
                    groups.insert(key, state);
                }
            }
        }
        states.extend(groups.into_values());
        grouping = grouping.coarser();
    }
}

/// How many values a table may hold in all its states together, before it groups them more coarsely.
#[derive(Clone, Copy)]
pub struct Room {
    pub by_values: u64,
    pub by_zones: u64,
}

struct Entry {
    state: State,
    joins: u32,
    is_queued: bool,
}

/// The states at the head of a loop.
pub struct Table<'a> {
    layout: Layout<'a>,
    zones: &'a Zones,
    room: Room,
    grouping: Grouping,
    entries: IndexMap<Key, Entry, FxBuildHasher>,
    size: u64,
    /// The indices of the entries that have changed since the loop last ran from them.
    queue: VecDeque<usize>,
}

impl<'a> Table<'a> {
    pub fn new(layout: Layout<'a>, zones: &'a Zones, room: Room) -> Self {
        let grouping = if room.by_zones == 0 { Grouping::Nothing } else { Grouping::Values };
        Self {
            layout,
            zones,
            room,
            grouping,
            entries: IndexMap::default(),
            size: 0,
            queue: VecDeque::new(),
        }
    }

    pub fn add(&mut self, mut state: State) {
        state.memory.tidy(self.layout.background);
        let key = self.grouping.key(&state, &self.layout, self.zones);
        let Some((index, _, entry)) = self.entries.get_full_mut(&key) else {
            // Even an empty state takes some room.
            self.size += state.size() + 4;
            self.queue.push_back(self.entries.len());
            self.entries.insert(key, Entry { state, joins: 0, is_queued: true });
            return self.coarsen_if_full();
        };
        if entry.state == state {
            return;
        }
        let jump = self.grouping.jump_after(entry.joins);
        let before = entry.state.clone();
        entry.state.join(&state, &self.layout, &|old, new, of, holder| {
            self.zones.of(holder).widen(old, old.joined(new, of), of, jump)
        });
        if entry.state != before {
            entry.joins += 1;
            if !std::mem::replace(&mut entry.is_queued, true) {
                self.queue.push_back(index);
            }
        }
    }

    /// The states that the loop has already run from can be dropped, since all that they lead to has
    /// been passed on.
    fn coarsen_if_full(&mut self) {
        let room = if self.grouping == Grouping::Values {
            self.room.by_values
        } else {
            self.room.by_zones
        };
        if self.size > room && self.grouping != Grouping::Nothing {
            self.grouping = self.grouping.coarser();
            self.size = 0;
            self.queue.clear();
            let entries = std::mem::take(&mut self.entries).into_values();
            entries.filter(|entry| entry.is_queued).for_each(|entry| self.add(entry.state));
        }
    }

    /// A state that the loop has yet to run from.
    pub fn next(&mut self) -> Option<State> {
        let entry = &mut self.entries[self.queue.pop_front()?];
        entry.is_queued = false;
        Some(entry.state.clone())
    }
}
