//! Loop bounds (`lbt`): makes a loop that reads input run zero times, once, twice or many times.
//!
//! If a subject reads commands in a loop, one `push 1` may become none or 17 of them. The counts
//! include the source's constants and their neighbours, since a constant is often a capacity. That
//! reaches branches such as "the stack is full", which depend on how often something happened and
//! not on any one number in the input.

use super::draft::{Draft, insert_answer};
use super::lines;
use crate::model::field::Field;
use crate::model::value::Number;

const MAX_ITERATIONS: i128 = 2048;
/// How many answers to append at most, after a count in the input was changed.
const MAX_COUNTED_ANSWERS: usize = 64;
/// About how many answers to append at most, for a loop that reads until its input ends.
const MAX_APPENDED_ANSWERS: usize = 256;

pub fn edit(draft: &mut Draft) {
    let iterations = pick_iteration_count(draft);
    match draft.rng.below(8) {
        0 if draft.hints.channels.arguments => {
            Field::ArgumentCount.set(&mut draft.input, Number::Int(iterations as i128));
        }
        // The field may be the loop's count, in which case that many items have to follow it.
        0 | 1 => {
            draft.change_field(|_, _, _| Number::Int(iterations as i128));
            for _ in 0..iterations.min(MAX_COUNTED_ANSWERS) {
                draft.grow();
            }
        }
        2 => {
            for _ in 0..=iterations.min(MAX_APPENDED_ANSWERS) {
                draft.grow();
            }
        }
        3 if lines::repeat(draft, iterations) => {}
        _ => repeat_span(draft, iterations),
    }
    draft.pad();
}

fn pick_iteration_count(draft: &mut Draft) -> usize {
    let rng = &mut draft.rng;
    match rng.below(6) {
        count @ 0..3 => count,
        3 => 3 + rng.small(30),
        4 => {
            let constant = draft.hints.dictionary.constant(rng).int();
            let offset = rng.below(3) as i128 - 1;
            (constant + offset).clamp(2, MAX_ITERATIONS) as usize
        }
        _ => 2 + rng.small(256),
    }
}

/// Repeats a part of the input, which is usually one iteration of a loop. With no copies, the part
/// is removed.
pub fn repeat_span(draft: &mut Draft, copies: usize) {
    let (channel, span) = draft.pick_span();
    let input = &mut draft.input;
    let piece = input.piece(channel, span.clone());
    let mut reads = draft.parent.reads.iter();
    let first_read = reads.find(|read| read.channel == channel && read.range().start == span.start);
    match first_read {
        Some(read) if copies > 0 => {
            // One copy is inserted as an answer, which puts a space before it if it needs one.
            // That copy is then repeated together with its space.
            let old_len = input.len(channel);
            insert_answer(input, read, span.end..span.end, &piece);
            let inserted = span.end..span.end + input.len(channel) - old_len;
            let repeated = input.piece(channel, inserted.clone()).repeated(copies);
            input.splice(channel, inserted, &repeated);
        }
        _ => input.splice(channel, span, &piece.repeated(copies)),
    }
}
