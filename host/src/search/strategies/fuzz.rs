//! Random changes (`fuzz`): stacks up to eight small edits, like the havoc stage of AFL.
//!
//! From `put 3 10`, it may make `put 4 10 get 3`, by adding one to a number and splicing in a part
//! of another corpus entry. It assumes nothing about what a branch needs, so it finds those that
//! need several unrelated changes at once, and those that no other strategy was designed for.

use std::ops::Range;

use super::draft::{Draft, insert_answer};
use super::{lines, nesting};
use crate::model::field::Field;
use crate::model::input::{Channel, Piece};
use crate::model::run::Read;
use crate::model::value::{Number, Scalar, Value};
use crate::sys::rng::Rng;

const MAX_STACKED_EDITS: usize = 8;
const MAX_EQUAL_FIELDS: usize = 8;
const MAX_SWAPPED_FIELDS: usize = 16;

pub fn edit(draft: &mut Draft) {
    for _ in 0..=draft.rng.small(MAX_STACKED_EDITS) {
        edit_once(draft);
    }
    draft.pad();
}

pub fn edit_once(draft: &mut Draft) {
    if draft.has_text() && draft.rng.one_in(4) && edit_structure(draft) {
        return;
    }
    match draft.rng.below(21) {
        0..5 => draft.randomize_field(),
        5..7 => add_small_number(draft),
        7 => flip_bit(draft),
        8 => copy_number(draft),
        9 => change_equal_fields(draft),
        10 => draft.replace_answer(),
        11 => draft.grow(),
        12 => remove_span(draft),
        13 => copy_span(draft),
        14..17 => splice_other_entry(draft),
        17 => swap_numbers(draft),
        _ => write_random_piece(draft),
    }
}

/// Returns `false` if the text lacks the structure that the chosen edit needs.
fn edit_structure(draft: &mut Draft) -> bool {
    match draft.rng.below(8) {
        0..4 => nesting::edit(draft) || lines::insert_known(draft),
        4 => nesting::close(draft),
        _ => lines::insert_known(draft),
    }
}

fn add_small_number(draft: &mut Draft) {
    draft.change_field(|_, old, draft| {
        let delta = draft.rng.sign() * (1 + draft.rng.small(32) as i128);
        old.plus(Number::Int(delta))
    });
}

fn flip_bit(draft: &mut Draft) {
    draft.change_field(|scalar, old, draft| {
        let bit = draft.rng.small(8 * usize::from(scalar.bytes()));
        Number::Int(old.int() ^ (1 << bit))
    });
}

fn copy_number(draft: &mut Draft) {
    draft.change_field(|_, old, draft| draft.pick_number().unwrap_or(old));
}

/// Changes fields that hold the same number together, since the subject may require them to be
/// equal, as with a key that is stored and then looked up.
fn change_equal_fields(draft: &mut Draft) {
    let old = draft.pick_number();
    let new = draft.hints.dictionary.number(Scalar::INT, &mut draft.rng);
    let equal_fields: Vec<_> = Field::numbers(&draft.input)
        .filter(|(_, number)| Some(*number) == old)
        .map(|(field, _)| field)
        .take(MAX_EQUAL_FIELDS)
        .collect();
    for field in equal_fields {
        field.set(&mut draft.input, new);
    }
}

/// Exchanges two numbers throughout, so that `1 2 1` becomes `2 1 2`. Their order changes, but
/// fields that were equal stay equal, and fields that were distinct stay distinct.
fn swap_numbers(draft: &mut Draft) {
    let first = draft.pick_number();
    let second = draft.pick_number();
    let (Some(first), Some(second)) = (first, second) else { return };
    let changes: Vec<_> = Field::numbers(&draft.input)
        .filter(|&(_, number)| number == first || number == second)
        .map(|(field, number)| (field, if number == first { second } else { first }))
        .take(MAX_SWAPPED_FIELDS)
        .collect();
    for (field, new) in changes {
        field.set(&mut draft.input, new);
    }
}

fn remove_span(draft: &mut Draft) {
    let (channel, span) = draft.pick_span();
    draft.input.remove(channel, span);
}

/// Copies a part of the input into, or over, another place.
fn copy_span(draft: &mut Draft) {
    let (channel, span) = draft.pick_span();
    let copy = draft.input.piece(channel, span);
    let at = draft.rng.below(draft.input.len(channel) + 1);
    let replaced = if draft.rng.one_in(2) { copy.len() } else { 0 };
    draft.input.splice(channel, at..at + replaced, &copy);
}

/// Takes an argument or a part of the input from another corpus entry. The part goes where the
/// same call reads that read it there, so the subject is likely to parse it the same way.
fn splice_other_entry(draft: &mut Draft) {
    let donor = draft.corpus.pick(&mut draft.rng);
    if let Channel::Argument(index) = draft.pick_channel() {
        let argument = draft.rng.pick(&donor.input.arguments).cloned().unwrap_or_default();
        draft.input.arguments.insert(index.into(), argument);
        return;
    }
    let Some(read) = draft.pick_read() else { return };
    // The search for the same call starts at a random read of the donor, and wraps around.
    let (earlier, later) = donor.reads.split_at(draft.rng.small(donor.reads.len()));
    let same_call = |other: &&Read| other.site == read.site && other.channel == read.channel;
    let Some(donor_read) = later.iter().chain(earlier).find(same_call) else { return };

    let donated = pick_iterations(&donor.reads, donor_read, &mut draft.rng);
    let piece = donor.input.piece(read.channel, donated);
    let mut replaced = pick_iterations(&draft.parent.reads, read, &mut draft.rng);
    if !draft.rng.one_in(2) {
        replaced.end = replaced.start;
    }
    insert_answer(&mut draft.input, read, replaced, &piece);
}

/// Picks a range from `first` up to a later read by the same call, which holds whole iterations of
/// a loop, or else up to the end of the input.
fn pick_iterations(reads: &[Read], first: &Read, rng: &mut Rng) -> Range<usize> {
    let mut later = reads.iter().filter(|read| read.site == first.site && read.start > first.start);
    let end = match later.nth(rng.small(8)) {
        Some(read) if !rng.one_in(3) => read.range().start,
        _ => usize::MAX,
    };
    first.range().start..end
}

/// Writes a run of small values, a byte or a token: into a place, over it, or in place of a word.
fn write_random_piece(draft: &mut Draft) {
    let channel = draft.pick_channel();
    let at = draft.rng.late(draft.input.len(channel) + 1);
    let piece = if channel == Channel::Values {
        Piece::Values(small_values(&mut draft.rng))
    } else if draft.rng.one_in(2) {
        Piece::Text(vec![draft.hints.dictionary.byte(&mut draft.rng)])
    } else {
        Piece::Text(draft.token())
    };
    let word = draft.pick_word(channel);
    let replaced = match draft.rng.below(3) {
        0 => at..at,
        1 => at..at + piece.len(),
        _ => word,
    };
    draft.input.splice(channel, replaced, &piece);
}

/// Up to 16 values from one small range, as a series of flags or menu choices would be.
fn small_values(rng: &mut Rng) -> Vec<Value> {
    let limit = rng.one_of([2, 2, 4, 8]);
    let count = 1 + rng.small(16);
    (0..count).map(|_| Value::new(Scalar::INT, Number::Int(rng.below(limit) as i128))).collect()
}
