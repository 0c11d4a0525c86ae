//! Edge cases (`ech`): makes inputs that are empty, huge, repetitive or nothing but white space.
//!
//! From `add 3 apples`, it may make `add  apples`, `add 999999999 apples`, or a line whose last
//! word just overfills the subject's buffer. Such inputs reach the checks for "nothing there" and
//! "too long", which small changes to a typical input do not.

use super::draft::Draft;
use crate::model::field::Field;
use crate::model::input::{Channel, Piece};
use crate::model::run::Want;
use crate::model::value::{Number, Scalar};

const WHITE_SPACE: [&[u8]; 7] = [b" ", b"\t", b"\n", b"\r\n", b"\n\n", b" \t \n", b"\x0b\x0c"];
const MAX_EQUAL_FIELDS: usize = 256;
/// A larger constant of the source is unlikely to be the size of a buffer.
const MAX_BUFFER_SIZE: i128 = 4096;

pub fn edit(draft: &mut Draft) {
    let channel = draft.pick_channel();
    match draft.rng.below(8) {
        0 => remove_word_or_everything(draft, channel),
        1 => make_numbers_equal(draft),
        2 => make_number_huge(draft),
        3 => repeat_pattern(draft, channel),
        4 if draft.hints.channels.arguments => {
            let count = draft.rng.small(40);
            Field::ArgumentCount.set(&mut draft.input, Number::Int(count as i128));
        }
        // The remaining edits only make sense for text.
        _ if channel == Channel::Values => make_numbers_equal(draft),
        4 | 5 => write_long_word(draft, channel),
        _ => write_white_space(draft, channel),
    }
}

fn remove_word_or_everything(draft: &mut Draft, channel: Channel) {
    let everything = 0..draft.input.len(channel);
    let removed = if draft.rng.one_in(4) { everything } else { draft.pick_word(channel) };
    draft.input.remove(channel, removed);
}

/// Gives one number to all fields, or to all from some point on.
fn make_numbers_equal(draft: &mut Draft) {
    let fields: Vec<_> =
        Field::numbers(&draft.input).map(|(field, _)| field).take(MAX_EQUAL_FIELDS).collect();
    let first = if draft.rng.one_in(2) { 0 } else { draft.rng.below(fields.len()) };
    let number = draft.hints.dictionary.number(Scalar::INT, &mut draft.rng);
    for field in &fields[first..] {
        field.set(&mut draft.input, number);
    }
    draft.pad();
}

/// Sets a field to a number such as 999 or -999999, as far as its type allows.
fn make_number_huge(draft: &mut Draft) {
    draft.change_field(|scalar, _, draft| {
        let nines = 10i128.pow(draft.rng.one_of([3, 6, 9, 18])) - 1;
        let (min, max) = scalar.range();
        Number::Int((nines * draft.rng.sign()).clamp(min, max))
    });
}

/// Repeats one or two bytes or values many times, which turns `(1)` into `((((((1)`, for example.
fn repeat_pattern(draft: &mut Draft, channel: Channel) {
    let len = draft.input.len(channel);
    let start = draft.rng.below(len);
    let pattern = draft.input.piece(channel, start..start + 1 + draft.rng.below(2));
    let replaced = if draft.rng.one_in(2) { start..len } else { start..start };
    let repeated = pattern.repeated(2 + draft.rng.small(300));
    draft.input.splice(channel, replaced, &repeated);
}

/// Replaces a word by one that is within two bytes of the likely size of a buffer.
fn write_long_word(draft: &mut Draft, channel: Channel) {
    let buffer_size = guess_buffer_size(draft);
    let word = draft.pick_word(channel);
    let character = draft.rng.one_of(*b"aaZ19");
    let len = (buffer_size + draft.rng.below(5)).saturating_sub(2);
    draft.input.splice(channel, word, &Piece::Text(vec![character]).repeated(len));
}

/// The size of a buffer that the subject read into, a constant of its source, or a power of two.
fn guess_buffer_size(draft: &mut Draft) -> usize {
    let want = draft.pick_read().map(|read| &read.want);
    if let Some(&(Want::Line { room } | Want::Bytes(room @ 2..))) = want
        && draft.rng.one_in(2)
    {
        room
    } else if draft.rng.one_in(2) {
        draft.hints.dictionary.constant(&mut draft.rng).int().clamp(0, MAX_BUFFER_SIZE) as usize
    } else {
        16 << draft.rng.small(8)
    }
}

/// Writes white space over the whole text, over one word, or into its start, end or middle.
fn write_white_space(draft: &mut Draft, channel: Channel) {
    let len = draft.input.len(channel);
    let at = draft.rng.one_of([0, len, len / 2]);
    let word = draft.pick_word(channel);
    let replaced = match draft.rng.below(3) {
        0 => 0..len,
        1 => word,
        _ => at..at,
    };
    let space = Piece::Text(draft.rng.one_of(WHITE_SPACE).to_vec());
    draft.input.splice(channel, replaced, &space.repeated(1 + draft.rng.small(8)));
}
