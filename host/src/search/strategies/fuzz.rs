//! Stacked random changes, splices of two entries, and runs of small values.

use super::draft::{Draft, insert_answer};
use crate::model::field::Field;
use crate::model::input::{Channel, Piece};
use crate::model::run::Read;
use crate::model::value::{Number, Scalar, Value};

pub fn edit(draft: &mut Draft) {
    for _ in 0..=draft.rng.small(8) {
        change(draft);
    }
    draft.pad();
}

fn change(draft: &mut Draft) {
    match draft.rng.below(21) {
        0..5 => draft
            .change_field(|scalar, _, draft| draft.hints.dictionary.number(scalar, &mut draft.rng)),
        5..7 => draft.change_field(|_, old, draft| {
            old.plus(Number::Int(draft.rng.sign() * (1 + draft.rng.small(32) as i128)))
        }),
        7 => draft.change_field(|scalar, old, draft| {
            Number::Int(old.int() ^ 1 << draft.rng.small(8 * usize::from(scalar.bytes())))
        }),
        8 => draft.change_field(|_, old, draft| draft.field().get(&draft.input).unwrap_or(old)),
        9 => change_equal_fields(draft),
        10 => draft.answer_anew(),
        11 => draft.grow(),
        12 => {
            let (channel, stretch) = draft.stretch();
            draft.input.remove(channel, stretch);
        }
        13 => {
            let (channel, stretch) = draft.stretch();
            let (copy, at) = (
                draft.input.piece(channel, stretch),
                draft.rng.below(draft.input.len(channel) + 1),
            );
            let replaced = if draft.rng.one_in(2) { copy.len() } else { 0 };
            draft.input.splice(channel, at..at + replaced, &copy);
        }
        14..17 => splice(draft),
        17 => swap_numbers(draft),
        _ => scribble(draft),
    }
}

/// Fields that are equal are often required to be.
fn change_equal_fields(draft: &mut Draft) {
    let old = draft.field().get(&draft.input);
    let new = draft.hints.dictionary.number(Scalar::INT, &mut draft.rng);
    let equal = Field::numbers(&draft.input).filter(|(_, number)| Some(*number) == old);
    let fields: Vec<_> = equal.map(|(field, _)| field).take(8).collect();
    fields.iter().for_each(|field| field.set(&mut draft.input, new));
}

/// Exchanges two numbers wherever they stand, so that what was equal or distinct stays so.
fn swap_numbers(draft: &mut Draft) {
    let [Some(one), Some(other)] = [(); 2].map(|()| draft.field().get(&draft.input)) else {
        return;
    };
    let swapped = Field::numbers(&draft.input).filter_map(|(field, number)| {
        [(one, other), (other, one)]
            .into_iter()
            .find(|(old, _)| *old == number)
            .map(|(_, new)| (field, new))
    });
    let changes: Vec<_> = swapped.take(16).collect();
    changes.into_iter().for_each(|(field, new)| field.set(&mut draft.input, new));
}

/// Goes on as another entry did from the same call, or borrows a stretch or an argument of it.
fn splice(draft: &mut Draft) {
    let (other, channel) = (draft.corpus.pick(&mut draft.rng), draft.channel());
    if let Channel::Argument(index) = channel {
        let borrowed = draft.rng.pick(&other.input.arguments).cloned().unwrap_or_default();
        return draft.input.arguments.insert(index.into(), borrowed);
    }
    let Some(cut) = draft.read() else { return };
    let (before, after) = other.reads.split_at(draft.rng.small(other.reads.len()));
    let Some(join) = after
        .iter()
        .chain(before)
        .find(|read| read.site == cut.site && read.channel == cut.channel)
    else {
        return;
    };
    // Both stretches end where the same call reads again, so that whole turns of a loop change places.
    let mut turns = |reads: &[Read], from: &Read| {
        let mut later =
            reads.iter().filter(|read| read.site == from.site && read.start > from.start);
        let end = later.nth(draft.rng.small(8)).filter(|_| !draft.rng.one_in(3));
        from.range().start..end.map_or(usize::MAX, |read| read.range().start)
    };
    let piece = other.input.piece(cut.channel, turns(&other.reads, join));
    let replaced = turns(&draft.parent.reads, cut);
    let replaced = if draft.rng.one_in(2) { replaced } else { replaced.start..replaced.start };
    insert_answer(&mut draft.input, cut, replaced, &piece);
}

/// Writes small values, or a token, over or into a random place.
fn scribble(draft: &mut Draft) {
    let channel = draft.channel();
    let at = draft.rng.late(draft.input.len(channel) + 1);
    let piece = if channel == Channel::Values {
        let limit = draft.rng.one_of([2, 2, 4, 8]);
        Piece::Values(
            (0..=draft.rng.small(16))
                .map(|_| Value::new(Scalar::INT, Number::Int(draft.rng.below(limit) as i128)))
                .collect(),
        )
    } else if draft.rng.one_in(2) {
        Piece::Text(vec![draft.hints.dictionary.byte(&mut draft.rng)])
    } else {
        Piece::Text(draft.hints.dictionary.token(&mut draft.rng))
    };
    let replaced =
        [at..at, at..at + piece.len(), draft.word_in(channel)][draft.rng.below(3)].clone();
    draft.input.splice(channel, replaced, &piece);
}
