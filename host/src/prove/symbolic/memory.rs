//! Memory as a history of writes. A load looks back through that, which `reading.rs` does.
//!
//! A variable that no pointer leads to has a history of its own. All other memory shares one.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::terms::{Node, Op, Owner, Term, Terms};
use crate::model::program::{ObjectId, Storage};
use crate::prove::facts::{Facts, RegionId, Start};

/// An index into [`Memory::events`], which stands for all that has happened up to that event.
pub type History = u32;

/// The history in which nothing has happened.
pub const BEGINNING: History = 0;

/// A pointer, with all that it may point to.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Location {
    pub pointer: Term,
    pub region: RegionId,
}

#[derive(Clone, Copy)]
pub enum Event {
    Beginning,
    Write {
        before: History,
        condition: Term,
        at: Location,
        length: Term,
        content: Content,
    },
    /// Anything in the region may have changed.
    Forget {
        before: History,
        region: RegionId,
    },
    /// Two paths have met. The condition tells which one was taken.
    Merge {
        condition: Term,
        chosen: History,
        other: History,
    },
}

#[derive(Clone, Copy)]
pub enum Content {
    Value(Term),
    EachByte(Term),
    Copy { from: Location, history: History },
    Unknown,
}

/// One life of an object. A static object has only one, and a local variable one for each call.
#[derive(Clone, Copy)]
pub struct Instance {
    pub object: ObjectId,
    pub address: Term,
    pub size: Option<Term>,
    /// No earlier event concerns it.
    pub born_at: History,
    /// Its index in [`Histories::own`], if it has a history of its own.
    pub slot: Option<usize>,
}

/// The memory of one state.
#[derive(Clone, Default)]
pub struct Histories {
    pub shared: History,
    pub own: Vec<History>,
}

/// A load that found bytes which no write explains.
#[derive(Clone, Copy)]
pub struct UnknownRead {
    /// The event since which they are unknown.
    pub since: History,
    pub offset: Term,
    /// The unknown that it added.
    pub variable: Term,
    /// What it gave. That is an earlier load's value if their offsets are equal.
    pub value: Term,
}

pub struct Memory<'f> {
    pub facts: &'f Facts,
    pub start: Start,
    pub events: Vec<Event>,
    /// The first are those of the static objects, by their ids.
    pub instances: Vec<Instance>,
    /// By the pointer that each offset counts from.
    pub unknown_reads: BTreeMap<Term, Vec<UnknownRead>>,
    /// The event since which each of their variables has been in memory.
    pub(super) ages: FxHashMap<Term, History>,
    pub(super) known_reads: FxHashMap<(History, Location, u32), Term>,
    /// How many events loads have looked at.
    pub steps: u64,
}

impl<'f> Memory<'f> {
    /// Returns the memory of the first state too.
    pub fn new(facts: &'f Facts, start: Start, terms: &mut Terms) -> (Self, Histories) {
        let mut memory = Self {
            facts,
            start,
            events: vec![Event::Beginning],
            instances: Vec::new(),
            unknown_reads: BTreeMap::new(),
            ages: FxHashMap::default(),
            known_reads: FxHashMap::default(),
            steps: 0,
        };
        let mut histories = Histories::default();
        for (id, object) in facts.program.objects.iter().enumerate() {
            let has_slot = object.is_static() && facts.is_private[id] && !facts.is_constant(id);
            memory.add_instance(id, None, has_slot, &mut histories, terms);
        }
        (memory, histories)
    }

    /// Starts a new life of a local variable or of a block of the heap, and returns its address.
    pub fn create(
        &mut self,
        object: ObjectId,
        size: Option<Term>,
        histories: &mut Histories,
        terms: &mut Terms,
    ) -> Term {
        self.add_instance(object, size, self.facts.is_private[object], histories, terms)
    }

    fn add_instance(
        &mut self,
        object: ObjectId,
        size: Option<Term>,
        has_slot: bool,
        histories: &mut Histories,
        terms: &mut Terms,
    ) -> Term {
        let bits = self.facts.program.pointer.bits;
        let address = terms
            .intern(Node::Address { bits, owner: Owner::Instance(self.instances.len() as u32) });
        let size =
            size.or(self.facts.program.objects[object].size.map(|size| terms.constant(size, bits)));
        let slot = has_slot.then_some(histories.own.len());
        histories.own.extend(slot.map(|_| BEGINNING));
        self.instances.push(Instance {
            object,
            address,
            size,
            born_at: self.events.len() as History,
            slot,
        });
        address
    }

    pub fn instance_at(&self, base: Term, terms: &Terms) -> Option<Instance> {
        match terms.node(base) {
            Node::Address { owner: Owner::Instance(index), .. } => {
                Some(self.instances[index as usize])
            }
            _ => None,
        }
    }

    fn instance_behind(&self, pointer: Term, terms: &mut Terms) -> Option<Instance> {
        let (base, _) = terms.split_pointer(pointer);
        self.instance_at(base, terms)
    }

    /// The history that holds what a pointer points to.
    pub fn history_of(&self, pointer: Term, histories: &Histories, terms: &mut Terms) -> History {
        let slot = self.instance_behind(pointer, terms).and_then(|instance| instance.slot);
        slot.map_or(histories.shared, |slot| histories.own[slot])
    }

    fn record(&mut self, event: Event) -> History {
        self.events.push(event);
        self.events.len() as History - 1
    }

    /// Returns the last event that this adds.
    pub fn write(
        &mut self,
        histories: &mut Histories,
        at: Location,
        length: Term,
        content: Content,
        terms: &mut Terms,
    ) -> History {
        for (condition, pointer) in cases(at.pointer, terms) {
            let instance = self.instance_behind(pointer, terms);
            let slot = instance.and_then(|instance| instance.slot);
            let history = slot.map_or(&mut histories.shared, |slot| &mut histories.own[slot]);
            let is_whole =
                |instance: Instance| instance.address == pointer && instance.size == Some(length);
            let before =
                if slot.is_some() && instance.is_some_and(is_whole) { BEGINNING } else { *history };
            *history = self.record(Event::Write {
                before,
                condition,
                at: Location { pointer, ..at },
                length,
                content,
            });
        }
        self.events.len() as History - 1
    }

    /// `locals` has the addresses of the running function's variables, the only private ones that it
    /// can write. Returns the event for the shared memory.
    pub fn forget(
        &mut self,
        histories: &mut Histories,
        region: RegionId,
        locals: &BTreeMap<ObjectId, Term>,
        terms: &Terms,
    ) -> History {
        for object in self.facts.regions.named_in(region) {
            self.steps += 1;
            let address = match self.facts.program.objects[object].storage {
                Storage::Static => Some(self.instances[object].address),
                _ => locals.get(&object).copied(),
            };
            if let Some(slot) = address.and_then(|address| self.instance_at(address, terms)?.slot) {
                histories.own[slot] = self.record(Event::Forget { before: BEGINNING, region });
            }
        }
        histories.shared = self.record(Event::Forget { before: histories.shared, region });
        histories.shared
    }

    /// Makes `other` the memory of two paths together.
    pub fn merge(&mut self, condition: Term, chosen: &Histories, other: &mut Histories) {
        let pairs =
            chosen.own.iter().zip(&mut other.own).chain([(&chosen.shared, &mut other.shared)]);
        for (&chosen, other) in pairs.filter(|(chosen, other)| chosen != other) {
            *other = self.record(Event::Merge { condition, chosen, other: *other });
        }
    }
}

/// The pointers that a choice among several can be, each with the condition under which it is.
pub fn cases(pointer: Term, terms: &mut Terms) -> Vec<(Term, Term)> {
    const MOST_CASES: usize = 16;
    let (base, offset) = terms.split_pointer(pointer);
    let mut found = Vec::new();
    let mut pending = vec![(Term::TRUE, base, offset)];
    while let Some((condition, base, offset)) = pending.pop() {
        let Node::Choice(test, chosen, other) = terms.node(base) else {
            found.push((condition, terms.binary(Op::Offset, base, offset)));
            continue;
        };
        if found.len() + pending.len() >= MOST_CASES {
            return vec![(Term::TRUE, pointer)];
        }
        for (test, side) in [(test, chosen), (terms.not(test), other)] {
            let moved = terms.binary(Op::Offset, side, offset);
            let (base, offset) = terms.split_pointer(moved);
            pending.push((terms.and(condition, test), base, offset));
        }
    }
    found
}
