//! What a load gets: it looks back through the history for the last write that covers its bytes.
//!
//! Wherever that is hard to say, as when a write may cover only some of them, it gets a new unknown.

use super::memory::{
    BEGINNING, Content, Event, History, Instance, Location, Memory, UnknownRead, cases,
};
use super::terms::{Node, Op, Owner, Term, Terms};
use crate::model::program::{self, Value};
use crate::prove::facts::RegionId;

/// A load of unknown bytes is tied to this many earlier ones through the same pointer.
const TIED_READS: usize = 32;
/// A table with more elements than this gives any value at an index that is not known.
const LARGEST_TABLE: u64 = 4096;

/// A load whose pointer is no choice among several.
#[derive(Clone, Copy)]
struct Load {
    at: Location,
    base: Term,
    offset: Term,
    instance: Option<Instance>,
    bytes: u32,
}

impl Memory<'_> {
    pub fn load(&mut self, history: History, at: Location, bytes: u32, terms: &mut Terms) -> Term {
        let mut result = None;
        for (condition, pointer) in cases(at.pointer, terms) {
            let (base, offset) = terms.split_pointer(pointer);
            let instance = self.instance_at(base, terms);
            let value = self.load_checked(
                history,
                Load { at: Location { pointer, ..at }, base, offset, instance, bytes },
                terms,
            );
            result = Some(result.map_or(value, |other| terms.choice(condition, value, other)));
        }
        result.unwrap_or_else(|| terms.variable(8 * bytes))
    }

    /// A read of something volatile, or outside its object, gives any value.
    fn load_checked(&mut self, history: History, load: Load, terms: &mut Terms) -> Term {
        let is_valid = match load.instance {
            Some(instance) if self.facts.is_volatile(instance.object) => Term::FALSE,
            Some(Instance { size: Some(size), .. }) => {
                is_within(load.offset, load.bytes, size, terms)
            }
            None if self.facts.has_volatile(load.at.region) => Term::FALSE,
            _ => Term::TRUE,
        };
        let is_constant =
            load.instance.is_some_and(|instance| self.facts.is_constant(instance.object));
        let history = if is_constant { BEGINNING } else { history };
        or_unknown(is_valid, load.bytes, terms, |terms| self.read(history, load, terms))
    }

    fn read(&mut self, history: History, load: Load, terms: &mut Terms) -> Term {
        let key = (history, load.at, load.bytes);
        if let Some(&known) = self.known_reads.get(&key) {
            return known;
        }
        let value = self.look_back(history, load, terms);
        self.known_reads.insert(key, value);
        value
    }

    fn look_back(&mut self, mut history: History, load: Load, terms: &mut Terms) -> Term {
        loop {
            self.steps += 1;
            if load.instance.is_some_and(|instance| history < instance.born_at) {
                history = BEGINNING;
            }
            history = match self.events[history as usize] {
                Event::Beginning => return self.first_content(load, terms),
                Event::Merge { condition, chosen, other } => {
                    let (chosen, other) =
                        (self.read(chosen, load, terms), self.read(other, load, terms));
                    return terms.choice(condition, chosen, other);
                }
                Event::Forget { region, .. } if self.may_lie_in(load, region) => {
                    return self.unknown(history, load, terms);
                }
                Event::Write { before, at, .. } if self.may_alias(load, at, terms) => {
                    match self.read_write(history, load, terms) {
                        Some(value) => return value,
                        None => before,
                    }
                }
                Event::Forget { before, .. } | Event::Write { before, .. } => before,
            };
            if let Some(&known) = self.known_reads.get(&(history, load.at, load.bytes)) {
                return known;
            }
        }
    }

    fn may_lie_in(&self, load: Load, region: RegionId) -> bool {
        match load.instance {
            Some(instance) => self.facts.regions.contains(region, instance.object),
            None => self.facts.regions.overlap(region, load.at.region),
        }
    }

    fn may_alias(&self, load: Load, written: Location, terms: &mut Terms) -> bool {
        let (base, _) = terms.split_pointer(written.pointer);
        match (load.instance, self.instance_at(base, terms)) {
            _ if base == load.base => true,
            (Some(_), Some(_)) => false,
            (Some(instance), None) => self.may_point_to(base, written.region, instance),
            (None, Some(instance)) => self.may_point_to(load.base, load.at.region, instance),
            (None, None) => self.facts.regions.overlap(written.region, load.at.region),
        }
    }

    /// A pointer that was there before a local variable or a block of the heap does not point to it.
    fn may_point_to(&self, pointer: Term, region: RegionId, instance: Instance) -> bool {
        let is_older = pointer < instance.address
            || self.ages.get(&pointer).is_some_and(|&age| age < instance.born_at);
        let is_static = self.facts.program.objects[instance.object].is_static();
        self.facts.regions.contains(region, instance.object) && (is_static || !is_older)
    }

    /// What a load gets just after a write, or `None` if the two surely have no byte in common.
    fn read_write(&mut self, event: History, load: Load, terms: &mut Terms) -> Option<Term> {
        let Event::Write { before, condition, at, length, content } = self.events[event as usize]
        else {
            return None;
        };
        let distance = terms.binary(Op::Subtract, load.at.pointer, at.pointer);
        let zero = terms.constant(0, terms.bits(distance));
        let backwards = terms.binary(Op::Subtract, zero, distance);
        let starts_within = terms.binary(Op::Less, distance, length);
        let ends_within = terms.with_constant(Op::Less, backwards, load.bytes.into());
        let touches =
            if load.bytes == 1 { starts_within } else { terms.or(starts_within, ends_within) };
        let touches = terms.and(condition, touches);
        let is_covered = is_within(distance, load.bytes, length, terms);
        if touches == Term::FALSE {
            return None;
        }
        let has_same_base = terms.split_pointer(at.pointer).0 == load.base;
        if is_covered == Term::FALSE && has_same_base && load.bytes > 1 {
            return Some(self.read_each_byte(event, load, terms));
        }
        let written = or_unknown(is_covered, load.bytes, terms, |terms| match content {
            Content::Value(value) if terms.bits(value) == 8 * load.bytes => value,
            Content::Value(value) => {
                let bytes = terms.resize(distance, terms.bits(value), false);
                let count = terms.with_constant(Op::Multiply, bytes, 8);
                let shifted = terms.binary(Op::ShiftRight, value, count);
                terms.extract(shifted, 0, 8 * load.bytes)
            }
            Content::EachByte(byte) => (1..load.bytes).fold(byte, |low, _| terms.concat(byte, low)),
            Content::Copy { from, history } => {
                let pointer = terms.binary(Op::Offset, from.pointer, distance);
                self.load(history, Location { pointer, ..from }, load.bytes, terms)
            }
            Content::Unknown => self.unknown(event, load, terms),
        });
        if touches == Term::TRUE {
            return Some(written);
        }
        let earlier = self.read(before, load, terms);
        Some(terms.choice(touches, written, earlier))
    }

    fn read_each_byte(&mut self, history: History, load: Load, terms: &mut Terms) -> Term {
        let mut byte_at = |index: u32, terms: &mut Terms| {
            let offset = terms.with_constant(Op::Add, load.offset, index.into());
            let pointer = terms.binary(Op::Offset, load.base, offset);
            self.read(
                history,
                Load { at: Location { pointer, ..load.at }, offset, bytes: 1, ..load },
                terms,
            )
        };
        let lowest = byte_at(0, terms);
        (1..load.bytes).fold(lowest, |low, index| {
            let high = byte_at(index, terms);
            terms.concat(high, low)
        })
    }

    /// Bytes that have been unknown since an event. Two loads of the same ones agree.
    fn unknown(&mut self, since: History, load: Load, terms: &mut Terms) -> Term {
        let variable = terms.variable(8 * load.bytes);
        let reads = self.unknown_reads.entry(load.base).or_default();
        let mut value = variable;
        for earlier in reads.iter().rev().take(TIED_READS) {
            if earlier.since == since && terms.bits(earlier.value) == 8 * load.bytes {
                let is_same = terms.equal(earlier.offset, load.offset);
                value = terms.choice(is_same, earlier.value, value);
            }
        }
        reads.push(UnknownRead { since, offset: load.offset, variable, value });
        self.ages.insert(variable, since);
        value
    }

    fn first_content(&mut self, load: Load, terms: &mut Terms) -> Term {
        let facts = self.facts;
        let Some((content, size)) = load.instance.and_then(|Instance { object, .. }| {
            Some((facts.content_at(self.start, object)?, facts.program.objects[object].size?))
        }) else {
            return self.unknown(BEGINNING, load, terms);
        };
        let count = size / u64::from(load.bytes);
        match terms.value(load.offset) {
            Some(offset) if offset < size => self.element(content, offset, load.bytes, terms),
            _ if content.is_all_zeros() => terms.constant(0, 8 * load.bytes),
            None if load.bytes.is_power_of_two() && (1..=LARGEST_TABLE).contains(&count) => {
                let misalignment =
                    terms.with_constant(Op::And, load.offset, (load.bytes - 1).into());
                let is_aligned = terms.with_constant(Op::Equal, misalignment, 0);
                or_unknown(is_aligned, load.bytes, terms, |terms| {
                    self.table(content, count, load, terms)
                })
            }
            _ => self.unknown(BEGINNING, load, terms),
        }
    }

    /// The element at an offset that is not known, as a tree of choices by the bits of that.
    fn table(
        &mut self,
        content: &program::Content,
        count: u64,
        load: Load,
        terms: &mut Terms,
    ) -> Term {
        let offsets = (0..count).map(|index| index * u64::from(load.bytes));
        let mut level: Vec<_> =
            offsets.map(|offset| self.element(content, offset, load.bytes, terms)).collect();
        self.steps += count;
        let mut bit = load.bytes.ilog2();
        while level.len() > 1 {
            let is_set = terms.extract(load.offset, bit, 1);
            level = level
                .chunks(2)
                .map(|pair| terms.choice(is_set, pair[pair.len() - 1], pair[0]))
                .collect();
            bit += 1;
        }
        level[0]
    }

    fn element(
        &mut self,
        content: &program::Content,
        offset: u64,
        bytes: u32,
        terms: &mut Terms,
    ) -> Term {
        let (value, addend) = content.read(offset, bytes.into(), self.facts.program.pointer);
        match self.fixed_value(value, 8 * bytes, terms) {
            Some(term) => terms.with_constant(Op::Offset, term, addend as u64),
            None => terms.variable(8 * bytes),
        }
    }

    /// The term of a constant, or of the address of a static object or a function.
    pub fn fixed_value(&self, value: Value, bits: u32, terms: &mut Terms) -> Option<Term> {
        let address = match value {
            Value::Constant(number) => return Some(terms.constant(number as u64, bits)),
            Value::Object(id) => self.instances[id].address,
            Value::Function(id) => {
                let bits = self.facts.program.pointer.bits;
                terms.intern(Node::Address { bits, owner: Owner::Function(id as u32) })
            }
            _ => return None,
        };
        Some(terms.resize(address, bits, false))
    }
}

/// Whether some bytes from an offset on lie within the first `length`.
fn is_within(offset: Term, bytes: u32, length: Term, terms: &mut Terms) -> Term {
    let bytes = terms.constant(bytes.into(), terms.bits(length));
    if bytes == length {
        return terms.with_constant(Op::Equal, offset, 0);
    }
    let is_long_enough = terms.at_most(bytes, length);
    let last = terms.binary(Op::Subtract, length, bytes);
    let starts_in_time = terms.at_most(offset, last);
    terms.and(is_long_enough, starts_in_time)
}

/// The value if a condition holds, and otherwise a new unknown.
fn or_unknown(
    condition: Term,
    bytes: u32,
    terms: &mut Terms,
    value: impl FnOnce(&mut Terms) -> Term,
) -> Term {
    if condition == Term::TRUE {
        return value(terms);
    }
    let unknown = terms.variable(8 * bytes);
    if condition == Term::FALSE {
        return unknown;
    }
    let value = value(terms);
    terms.choice(condition, value, unknown)
}
