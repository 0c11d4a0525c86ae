//! Works out which parameter or member holds the length of which buffer.

use super::bodies::constant_of_text;
use super::draft::Draft;
use super::names::{self, END, LENGTH, POSITION};
use crate::frontend::c::library::examine::prototypes::Parameter;
use crate::model::api::{Length, Slot, Type, Types};

/// Two members that are further apart than this are not taken for a pair.
const FURTHEST_MEMBER: usize = 2;

/// Parameters of one function, or members of one record.
pub struct Siblings<'a> {
    pub types: &'a Types,
    pub slots: &'a [Slot],
    pub are_members: bool,
    /// Whether the pointer with this index could lead to several elements.
    pub is_buffer: &'a dyn Fn(usize) -> bool,
}

pub fn pair_all(draft: &mut Draft) {
    for id in 0..draft.functions.len() {
        let function = &draft.functions[id];
        let slots = function.signature.parameters.clone();
        let prototypes = &draft.sources.examined[function.unit].prototypes;
        let declared = prototypes.parameters_of(&function.name, slots.len()).unwrap_or_default();
        for (slot, parameter) in
            slots.iter().zip(declared).filter(|(_, each)| !each.dimensions.is_empty())
        {
            let from_brackets = declared_length(parameter, declared, &slots, draft.types());
            let usage = draft.usage_mut(slot.id);
            usage.is_array = true;
            usage.length = usage.length.take().or(from_brackets);
        }
        pair(draft, &slots, false);
    }
    for record in draft.records() {
        let slots = draft.types().members(record).to_vec();
        pair(draft, &slots, true);
    }
}

/// The length that stands in a parameter's brackets, as in `mac[6]` or `matrix[rows][columns]`.
pub fn declared_length(
    parameter: &Parameter,
    all: &[Parameter],
    slots: &[Slot],
    types: &Types,
) -> Option<Length> {
    let sibling = |text: &String| {
        let is_meant = |&index: &usize| all[index].name == *text || slots[index].name == *text;
        (0..all.len())
            .find(is_meant)
            .filter(|&index| !text.is_empty() && types.is_integer(slots[index].of))
    };
    let first = parameter.dimensions.first()?;
    let named: Vec<_> = parameter.dimensions.iter().filter_map(sibling).collect();
    match (&named[..], sibling(first)) {
        ([], _) => Some(Length::Fixed(constant_of_text(first, &|_| None)?.try_into().ok()?)),
        ([_], Some(index)) => Some(Length::In(index)),
        _ => Some(Length::Product(named)),
    }
}

fn pair(draft: &mut Draft, slots: &[Slot], are_members: bool) {
    let types = draft.types();
    let is_buffer = |index: usize| {
        let Slot { of, id, .. } = slots[index];
        let usage = draft.usage(id);
        let Some(target) = types.target(of) else { return are_members && is_flexible(types, of) };
        match types.real(target) {
            _ if draft.is_handle_alias(of) => false,
            Type::Function(_) => false,
            Type::Record(_) => usage.is_array,
            // A `void *` that the code never follows is a callback's context.
            Type::Void => {
                usage.is_followed()
                    || !usage.casts.is_empty()
                    || types.is_const(target)
                    || has_data_name(&slots[index])
            }
            // A number that the code only ever reads or writes as `*pointer` is a single one.
            _ => types.is_byte(target) || usage.is_array || usage.is_string || !usage.is_followed(),
        }
    };
    let known = slots.iter().map(|slot| draft.usage(slot.id).length.clone()).collect();
    let mut lengths = Siblings { types, slots, are_members, is_buffer: &is_buffer }.lengths(known);
    // A string has its own end, so it does not share the length of the buffer after it.
    for at in 1..slots.len() {
        if draft.usage(slots[at - 1].id).is_string && lengths[at - 1] == lengths[at] {
            lengths[at - 1] = None;
        }
    }
    // A length that the code writes and never reads reports how much it wrote, and sets no limit.
    for length in &mut lengths {
        length.take_if(|length| matches!(*length, Length::Behind(sibling)
            if draft.usage(slots[sibling].id).is_written_through && !draft.usage(slots[sibling].id).is_read_through));
    }

    for slot in slots {
        let is_size = draft.types().is_integer(slot.of) && names::is_length(&slot.name);
        let is_enum = !draft.types().enumerators(slot.of).is_empty();
        let geometry = names::geometry(&slot.name).filter(|_| draft.types().is_integer(slot.of));
        let usage = draft.usage_mut(slot.id);
        usage.is_size = is_size;
        usage.is_choice = is_enum || (!is_size && names::has_word(&slot.name, names::CHOICE));
        usage.is_bit_pattern = names::is_bit_pattern(&slot.name);
        usage.geometry = geometry;
    }
    for (slot, length) in slots.iter().zip(lengths) {
        for &sibling in length.as_ref().map_or(&[][..], Length::siblings) {
            mark_as_length(draft, &slots[sibling]);
        }
        draft.usage_mut(slot.id).length = length;
    }
}

fn is_flexible(types: &Types, of: usize) -> bool {
    matches!(types.real(of), Type::Array(_, None))
}

fn has_data_name(slot: &Slot) -> bool {
    names::has_word(&slot.name, "buf* data payload bytes mem* src dst dest")
        && !names::has_word(&slot.name, "user")
}

/// A length gets the range of its type, so that no array is longer than it can say.
fn mark_as_length(draft: &mut Draft, slot: &Slot) {
    let types = draft.types();
    let of = types.target(slot.of).unwrap_or(slot.of);
    let most = types
        .scalar(of)
        .map_or(i128::from(i32::MAX), |scalar| scalar.range().1.min(i32::MAX.into()));
    let usage = draft.usage_mut(slot.id);
    usage.is_length = true;
    let [least, stated_most] = usage.range.unwrap_or([0.0, f64::MAX]);
    usage.range = Some([least.max(0.0), stated_most.min(most as f64)]);
}

impl Siblings<'_> {
    /// The length of each sibling. `found` has those that are known already.
    pub fn lengths(&self, mut found: Vec<Option<Length>>) -> Vec<Option<Length>> {
        type Rule<'a> = &'a dyn Fn(usize, &[Option<Length>]) -> Option<Length>;
        let rules: [Rule; 5] = [
            // In `(type, type_length, other_type)`, the length belongs to the pointer before it.
            &|at, found| self.by_name(at, found).filter(|length| length.siblings() == [at + 1]),
            &|at, found| self.by_name(at, found),
            &|at, found| self.by_next(at, found),
            &|at, found| self.by_previous(at, found),
            &|at, found| self.of_flexible_array(at, found),
        ];
        for rule in rules {
            for at in (0..self.slots.len()).rev() {
                if found[at].is_none() && !is_taken(at, &found) && (self.is_buffer)(at) {
                    found[at] = rule(at, &found);
                }
            }
        }
        found
    }

    /// A declaration's parameters may have no names, and then any integer could be a length.
    fn could_be_length(&self, at: usize) -> bool {
        self.slots.get(at).is_some_and(|slot| {
            let is_size =
                self.types.is_named(slot.of, "size_t") && !names::has_word(&slot.name, POSITION);
            self.types.is_integer(slot.of)
                && (is_size || slot.name.is_empty() || names::is_length(&slot.name))
        })
    }

    /// Whether it points to a length, as the `size_t *size` of a buffer that is to be filled does.
    fn points_to_length(&self, at: usize) -> bool {
        let Some(slot) = self.slots.get(at).filter(|_| !self.are_members) else { return false };
        let is_number = |target| self.types.is_integer(target) && self.types.size(target) > 1;
        self.types.target(slot.of).is_some_and(is_number) && names::is_length(&slot.name)
    }

    fn element(&self, at: usize) -> Option<usize> {
        Some(self.types.identity(self.types.target(self.slots.get(at)?.of)?))
    }

    fn is_text(&self, at: usize) -> bool {
        self.element(at).is_some_and(|element| self.types.is_char(element))
    }

    /// The names share a word, as `key` and `key_len` or `next_in` and `avail_in` do, or have
    /// words that mean the same, as `source` and `input_size` do.
    fn by_name(&self, at: usize, found: &[Option<Length>]) -> Option<Length> {
        let own = names::words_of(&self.slots[at].name);
        let shares_word = |other: usize| {
            let words = names::words_of(&self.slots[other].name);
            let stems = words.iter().filter(|word| !names::is_among(word, LENGTH)).map(|word| {
                ["length", "len", "size"]
                    .iter()
                    .find_map(|end| word.strip_suffix(end))
                    .unwrap_or(word)
            });
            let is_shared = |stem: &str| {
                own.iter().any(|word| word == stem || (stem.len() > 2 && word.starts_with(stem)))
            };
            let goes_same_way = [names::INPUT, names::OUTPUT].into_iter().any(|list| {
                [at, other].iter().all(|&each| names::has_word(&self.slots[each].name, list))
            });
            goes_same_way || stems.filter(|stem| stem.len() > 1).any(is_shared)
        };
        let mut others: Vec<_> =
            (0..self.slots.len()).filter(|&other| other != at && !is_taken(other, found)).collect();
        others.retain(|&other| {
            shares_word(other) && (!self.are_members || other.abs_diff(at) <= FURTHEST_MEMBER)
        });
        others.sort_by_key(|&other| (other.abs_diff(at), other < at));
        others.into_iter().find_map(|other| {
            let is_named_length =
                self.could_be_length(other) && names::is_length(&self.slots[other].name);
            let behind = self.points_to_length(other) && !self.points_to_length(at);
            is_named_length.then_some(Length::In(other)).or(behind.then_some(Length::Behind(other)))
        })
    }

    /// Among members, a length must have no other word in its name, or `read_size` would be taken
    /// for the length of whatever pointer lies next to it.
    fn is_free_length(&self, at: usize, found: &[Option<Length>]) -> bool {
        let is_plain = !self.are_members || self.has_plain_name(at);
        self.could_be_length(at) && !is_taken(at, found) && is_plain
    }

    fn has_plain_name(&self, at: usize) -> bool {
        let words = names::words_of(&self.slots[at].name);
        words.iter().all(|word| word.len() < 3 || names::is_among(word, LENGTH))
    }

    fn by_next(&self, at: usize, found: &[Option<Length>]) -> Option<Length> {
        let next = self.slots.get(at + 1)?;
        let is_named = |at: usize, list| {
            self.slots.get(at).is_some_and(|slot| names::has_word(&slot.name, list))
        };
        if self.is_free_length(at + 1, found) {
            // As in `fwrite(data, size, count)`.
            let has_two_factors = !self.are_members
                && is_named(at + 1, "size")
                && is_named(at + 2, "count nmemb n num")
                && self.is_free_length(at + 2, found);
            return Some(if has_two_factors {
                Length::Product(vec![at + 1, at + 2])
            } else {
                Length::In(at + 1)
            });
        }
        if self.points_to_length(at + 1) && !self.points_to_length(at) && !is_taken(at + 1, found) {
            return Some(Length::Behind(at + 1));
        }
        let element = self.element(at).filter(|_| self.element(at) == self.element(at + 1))?;
        if self.types.scalar(element).is_some()
            && names::has_word(&next.name, END)
            && !is_named(at, END)
        {
            return Some(Length::UpTo(at + 1));
        }
        // Two buffers share the length in `memcpy(to, from, size)`, but not one such as `cache_size`.
        let is_shared = |length: &Length| match *length {
            Length::In(sibling) => sibling > at && self.has_plain_name(sibling),
            _ => false,
        };
        found[at + 1]
            .clone()
            .filter(|length| is_shared(length) && !self.is_text(at) && !self.are_members)
    }

    fn by_previous(&self, at: usize, found: &[Option<Length>]) -> Option<Length> {
        let previous = at.checked_sub(1).filter(|&each| !self.slots[each].name.is_empty())?;
        let is_string = self.is_text(at) && !self.are_members;
        (!is_string && !self.points_to_length(at) && self.is_free_length(previous, found))
            .then_some(Length::In(previous))
    }

    /// The length of a flexible array may lie anywhere in its record.
    fn of_flexible_array(&self, at: usize, found: &[Option<Length>]) -> Option<Length> {
        let is_free = |&other: &usize| self.could_be_length(other) && !is_taken(other, found);
        (0..at)
            .rfind(is_free)
            .filter(|_| is_flexible(self.types, self.slots[at].of))
            .map(Length::In)
    }
}

/// Whether a sibling is the length of another already.
fn is_taken(at: usize, found: &[Option<Length>]) -> bool {
    found.iter().flatten().any(|length| length.siblings().contains(&at))
}
