//! Edge cases: inputs that are empty, huge, repeated or nothing but whitespace.

use super::draft::Draft;
use crate::model::field::Field;
use crate::model::input::{Channel, Piece};
use crate::model::run::Want;
use crate::model::value::{Number, Scalar};

const BLANKS: [&[u8]; 7] = [b" ", b"\t", b"\n", b"\r\n", b"\n\n", b" \t \n", b"\x0b\x0c"];

pub fn edit(draft: &mut Draft) {
    let channel = draft.channel();
    let len = draft.input.len(channel);
    match draft.rng.below(8) {
        0 => {
            let emptied = if draft.rng.one_in(4) { 0..len } else { draft.word_in(channel) };
            draft.input.remove(channel, emptied);
        }
        1 => same_everywhere(draft),
        2 => draft.change_field(|scalar, _, draft| {
            let huge = 10i128.pow(draft.rng.one_of([3, 6, 9, 18])) - 1;
            Number::Int((huge * draft.rng.sign()).clamp(scalar.range().0, scalar.range().1))
        }),
        3 => {
            let start = draft.rng.below(len);
            let pattern = draft.input.piece(channel, start..start + 1 + draft.rng.below(2));
            let end = if draft.rng.one_in(2) { len } else { start };
            draft.input.splice(channel, start..end, &pattern.repeated(2 + draft.rng.small(300)));
        }
        4 if draft.hints.channels.arguments => {
            Field::ArgumentCount.set(&mut draft.input, Number::Int(draft.rng.small(40) as i128))
        }
        _ if channel == Channel::Values => same_everywhere(draft),
        4 | 5 => very_long_word(draft, channel),
        _ => {
            let at = draft.rng.one_of([0, len, len / 2]);
            let blanked = [0..len, draft.word_in(channel), at..at][draft.rng.below(3)].clone();
            let blank = Piece::Text(draft.rng.one_of(BLANKS).to_vec());
            draft.input.splice(channel, blanked, &blank.repeated(1 + draft.rng.small(8)));
        }
    }
}

/// Gives a run of numbers, or all of them, one value.
fn same_everywhere(draft: &mut Draft) {
    let fields: Vec<_> = Field::numbers(&draft.input).map(|(field, _)| field).take(256).collect();
    let first = if draft.rng.one_in(2) { 0 } else { draft.rng.below(fields.len()) };
    let number = draft.hints.dictionary.number(Scalar::INT, &mut draft.rng);
    fields[first..].iter().for_each(|field| field.set(&mut draft.input, number));
    draft.pad();
}

/// As long as a buffer that the subject read into, or as a constant, give or take a byte or two.
fn very_long_word(draft: &mut Draft, channel: Channel) {
    let room = match draft.read().map(|read| &read.want) {
        Some(&(Want::Line { room } | Want::Bytes(room @ 2..))) if draft.rng.one_in(2) => room,
        _ if draft.rng.one_in(2) => {
            draft.hints.dictionary.constant(&mut draft.rng).int().clamp(0, 4096) as usize
        }
        _ => 16 << draft.rng.small(8),
    };
    let (word, letter) = (draft.word_in(channel), draft.rng.one_of(*b"aaZ19"));
    let long = Piece::Text(vec![letter]).repeated((room + draft.rng.below(5)).saturating_sub(2));
    draft.input.splice(channel, word, &long);
}
