//! Error paths: input that stops short, lacks a part, has the wrong kind of token, or holds a zero.

use super::draft::Draft;
use crate::model::input::{Channel, Piece};
use crate::model::value::Number;

const WRONG_TOKENS: [&[u8]; 12] =
    [b"x", b"?", b"-", b"--", b"+", b".", b"1x", b"x1", b"7", b"\"", b"\0", b"\xff"];

pub fn edit(draft: &mut Draft) {
    let (channel, stretch) = draft.stretch();
    match draft.rng.below(9) {
        0 => draft.input.truncate(channel, stretch.start),
        1 => draft.input.truncate(channel, draft.rng.late(draft.input.len(channel))),
        2 | 3 if !draft.input.variables.is_empty() && draft.rng.one_in(2) => {
            draft.input.variables.remove(draft.rng.below(draft.input.variables.len()));
        }
        2 => draft.input.remove(channel, stretch),
        3 if !draft.input.files.is_empty() && draft.rng.one_in(2) => drop(draft.input.files.pop()),
        3 if !draft.input.arguments.is_empty() => {
            drop(draft.input.arguments.remove(draft.rng.late(draft.input.arguments.len())))
        }
        4 | 5 if channel != Channel::Values => {
            let word = draft.word_in(channel);
            draft.input.splice(
                channel,
                word,
                &Piece::Text(draft.rng.one_of(WRONG_TOKENS).to_vec()),
            );
        }
        6 if channel != Channel::Values => {
            let separator = draft.word_in(channel).end;
            draft.input.splice(
                channel,
                separator..separator + 1,
                &Piece::Text(vec![draft.rng.one_of(*b",;: =")]),
            );
        }
        // A zero divisor, a null pointer, or a negative count.
        _ => {
            draft.change_field(|_, old, draft| {
                Number::Int(draft.rng.one_of([0, 0, 0, -1, -old.int()]))
            });
            draft.pad();
        }
    }
}
