//! Error paths (`epe`): breaks a valid input in one place.
//!
//! From `div 8,2`, it may make `div 8`, `div x,2`, `div 8;2` or `div 8,0`. It also takes away a
//! file, an argument or an environment variable. Since the rest of the input stays valid, the run
//! passes the earlier checks and reaches the handler for that one error.

use super::draft::Draft;
use crate::model::input::{Channel, Piece};
use crate::model::value::Number;

const WRONG_TOKENS: [&[u8]; 12] =
    [b"x", b"?", b"-", b"--", b"+", b".", b"1x", b"x1", b"7", b"\"", b"\0", b"\xff"];
const SEPARATORS: [u8; 5] = *b",;: =";

pub fn edit(draft: &mut Draft) {
    let (channel, span) = draft.pick_span();
    let is_text = channel != Channel::Values;
    let Draft { input, rng, .. } = draft;
    // A choice that does not apply to this input falls through to a later arm.
    match rng.below(9) {
        0 => input.truncate(channel, span.start),
        1 => input.truncate(channel, rng.late(input.len(channel))),
        2 | 3 if !input.variables.is_empty() && rng.one_in(2) => {
            input.variables.remove(rng.below(input.variables.len()));
        }
        2 => input.remove(channel, span),
        3 if !input.files.is_empty() && rng.one_in(2) => {
            input.files.pop();
        }
        3 if !input.arguments.is_empty() => {
            input.arguments.remove(rng.late(input.arguments.len()));
        }
        4 | 5 if is_text => write_wrong_token(draft, channel),
        6 if is_text => write_wrong_separator(draft, channel),
        _ => make_zero_or_negative(draft),
    }
}

fn write_wrong_token(draft: &mut Draft, channel: Channel) {
    let word = draft.pick_word(channel);
    let token = draft.rng.one_of(WRONG_TOKENS);
    draft.input.splice(channel, word, &Piece::Text(token.to_vec()));
}

fn write_wrong_separator(draft: &mut Draft, channel: Channel) {
    let after_word = draft.pick_word(channel).end;
    let separator = draft.rng.one_of(SEPARATORS);
    draft.input.splice(channel, after_word..after_word + 1, &Piece::Text(vec![separator]));
}

/// Aims at the checks for a zero divisor, a null pointer or a negative count.
fn make_zero_or_negative(draft: &mut Draft) {
    draft.change_field(|_, old, draft| Number::Int(draft.rng.one_of([0, 0, 0, -1, -old.int()])));
    draft.pad();
}
