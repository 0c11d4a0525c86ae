//! Loop bounds: runs of input dropped, repeated and extended, for none, one, two and many turns.

use super::draft::{Draft, insert_answer};
use crate::model::field::Field;
use crate::model::value::Number;

fn turns(draft: &mut Draft) -> usize {
    match draft.rng.below(6) {
        count @ 0..3 => count,
        3 => 3 + draft.rng.small(30),
        4 => (draft.hints.dictionary.constant(&mut draft.rng).int() + draft.rng.below(3) as i128
            - 1)
        .clamp(2, 2048) as usize,
        _ => 2 + draft.rng.small(256),
    }
}

pub fn edit(draft: &mut Draft) {
    let turns = turns(draft);
    match draft.rng.below(8) {
        0 if draft.hints.channels.arguments => {
            Field::ArgumentCount.set(&mut draft.input, Number::Int(turns as i128))
        }
        // A count in the input, with enough after it to count.
        0 | 1 => {
            draft.change_field(|_, _, _| Number::Int(turns as i128));
            (0..turns.min(64)).for_each(|_| draft.grow());
        }
        2 => (0..=turns.min(256)).for_each(|_| draft.grow()),
        _ => {
            let (channel, stretch) = draft.stretch();
            let turn = draft.input.piece(channel, stretch.clone());
            match draft
                .parent
                .reads
                .iter()
                .find(|read| read.channel == channel && read.range().start == stretch.start)
            {
                Some(read) if turns > 0 => {
                    // The second copy shows whether copies need a space between them; the rest follow it.
                    let before = draft.input.len(channel);
                    insert_answer(&mut draft.input, read, stretch.end..stretch.end, &turn);
                    let copy = stretch.end..stretch.end + draft.input.len(channel) - before;
                    let copies = draft.input.piece(channel, copy.clone()).repeated(turns);
                    draft.input.splice(channel, copy, &copies);
                }
                _ => draft.input.splice(channel, stretch, &turn.repeated(turns)),
            }
        }
    }
    draft.pad();
}
