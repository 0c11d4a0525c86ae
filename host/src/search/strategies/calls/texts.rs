//! The edits that change a string or a buffer. Each returns `None` if it could not be made.

use super::build::Builder;
use crate::model::api::SlotId;
use crate::model::calls::{Leaf, Step, Value, Variable};
use crate::model::field::Leaves;
use crate::model::value::Number;

fn pick_text(builder: &mut Builder) -> Option<(Leaf, SlotId)> {
    let texts = builder.case.texts();
    let leaf = *texts.get(builder.rng.late(texts.len()))?;
    builder.at = leaf.step.into();
    Some((leaf, builder.case.slot_of(leaf)?))
}

/// Replaces a string or a buffer, or a part of it, by new data or by that of another entry.
pub fn change_text(builder: &mut Builder) -> Option<()> {
    let (leaf, slot) = pick_text(builder)?;
    let is_string = matches!(builder.case.value(leaf)?, Value::Text(..));
    let size = builder.size(slot);
    let piece = match builder.rng.below(6) {
        0..3 => text_of_other_entry(builder, slot)?,
        3 => vec![builder.letter(slot)],
        _ if is_string => builder.text(slot),
        _ => builder.data(slot, size),
    };
    let length = builder.case.text(leaf).len();
    let mut cut = |length: usize| {
        let start = builder.rng.below(length + 1);
        (start, start + builder.rng.small(length - start + 1))
    };
    let (start, end) = cut(length);
    let (from, to) = cut(piece.len());
    let (replaced, piece) = match builder.rng.below(5) {
        0 => (0..length, &piece[..]),
        1 => (start..length, &piece[from..]),
        2 => (start..start, &piece[..]),
        3 => (start..start, &piece[from..to]),
        _ => (start..end, &piece[from..to]),
    };
    builder.case.text_mut(leaf)?.splice(replaced, piece.iter().copied());
    Some(())
}

/// Makes a part of one text equal to a part of another in the same test. A key that is looked up must
/// occur in the document, and a password must be the one that was set.
pub fn match_other_text(builder: &mut Builder) -> Option<()> {
    let (leaf, _) = pick_text(builder)?;
    let mut others = builder.case.texts();
    others.retain(|&other| other != leaf);
    let source = builder.case.text(*builder.rng.pick(&others)?).to_vec();
    let target_length = builder.case.text(leaf).len();
    // Mostly all of the shorter text is matched, since the code will have compared the lengths first.
    let mut length = target_length.min(source.len());
    if builder.rng.one_in(4) {
        length = length.min(1 + builder.rng.small(8));
    }
    let from = builder.rng.below(source.len() - length + 1);
    let to = builder.rng.below(target_length - length + 1);
    builder.case.text_mut(leaf)?[to..to + length].copy_from_slice(&source[from..from + length]);
    Some(())
}

/// Repeats a separator or a short part of a text, as a parser that counts its fields needs.
pub fn repeat_in_text(builder: &mut Builder) -> Option<()> {
    const MOST_REPEATS: usize = 24;
    let (leaf, slot) = pick_text(builder)?;
    let length = builder.case.text(leaf).len();
    let end = if builder.rng.one_in(2) { length } else { builder.rng.below(length + 1) };
    let piece = match builder.rng.small(8).min(end) {
        0 => vec![builder.letter(slot)],
        size => builder.case.text(leaf)[end - size..end].to_vec(),
    };
    let repeated = piece.repeat(1 + builder.rng.below(MOST_REPEATS));
    builder.case.text_mut(leaf)?.splice(end..end, repeated);
    Some(())
}

/// What another entry has in the same slot, or else in any.
fn text_of_other_entry(builder: &mut Builder, slot: SlotId) -> Option<Vec<u8>> {
    const TRIES: usize = 4;
    let mut found = None;
    for _ in 0..TRIES {
        let donor = builder.corpus.pick(&mut builder.rng).input.calls.as_ref()?;
        let texts = donor.texts();
        let Some(&leaf) = texts.get(builder.rng.late(texts.len())) else { continue };
        found = Some(donor.text(leaf));
        if donor.slot_of(leaf) == Some(slot) {
            break;
        }
    }
    found.map(<[u8]>::to_vec)
}

/// Delivers an input buffer in two parts, with the call that takes it repeated for the second. That
/// is how a streaming parser comes to stop in the middle of a field.
pub fn split_input(builder: &mut Builder) -> Option<()> {
    let (leaf, slot) = pick_text(builder)?;
    let Step::Make(buffer, Value::Bytes(bytes, _)) =
        Step::clone(&builder.case.steps[usize::from(leaf.step)])
    else {
        return None;
    };
    // A buffer can be cut only if the length that goes with it follows its size.
    builder.case.number(Leaf::count_of(leaf.step.into()))?;
    let user = builder
        .case
        .steps
        .iter()
        .position(|step| !matches!(**step, Step::Make(..)) && step.uses(buffer.id))?;
    let call = builder.case.calls().map(|(index, _)| index).find(|&index| index >= user)?;
    let cut = 1 + if builder.rng.one_in(2) {
        builder.rng.small(bytes.len())
    } else {
        builder.rng.below(bytes.len())
    };
    let rest = bytes.get(cut..)?.to_vec();
    builder.case.set_number(Leaf::count_of(leaf.step.into()), Number::Int(cut as i128));

    let mut again: Vec<_> =
        [user, call].map(|index| Step::clone(&builder.case.steps[index])).into();
    again.dedup();
    builder.at = call + 1;
    let second = builder.new_id();
    let old_result = again.last()?.declared().map(|result| result.id);
    let result = builder.new_id();
    builder
        .make(Variable { id: second, count: Some(0), ..buffer.clone() }, Value::Bytes(rest, slot));
    for mut step in again {
        step.renumber(|id| {
            if id == buffer.id {
                second
            } else if Some(id) == old_result {
                result
            } else {
                id
            }
        });
        builder.insert(step);
    }
    Some(())
}
