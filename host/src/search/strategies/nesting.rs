//! Edits for nested text, such as JSON, XML or an expression, that keep its brackets balanced.
//!
//! To nest `[1]` a level deeper, two far-apart bytes must be added at once, which random edits seldom
//! do. These edits know no format. They only know that brackets and tags come in pairs, and that
//! what stands in one place can often stand in another.

use std::ops::Range;

use super::draft::Draft;
use crate::model::brackets::{Group, LONGEST_TEXT, groups, missing_closers};
use crate::model::input::{Channel, Piece};

/// Picks a place inside a group where another value may stand: all of the inside, or its last item.
fn pick_slot(draft: &mut Draft, channel: Channel, group: &Group) -> Range<usize> {
    let Range { start, end } = group.inside;
    let inside = &draft.input.text(channel)[start..end];
    match (draft.rng.below(4), inside.iter().rposition(|byte| b":,=".contains(byte))) {
        (0, _) => end..end,
        (1, _) | (_, None) => start..end,
        (_, Some(separator)) => start + separator + 1..end,
    }
}

/// A whole text of another entry, or one of its groups.
fn pick_donation(draft: &mut Draft, channel: Channel) -> Vec<u8> {
    let donor = &draft.corpus.pick(&mut draft.rng).input;
    let text = donor.text(if donor.len(channel) > 0 { channel } else { Channel::Stdin });
    match draft.rng.pick(&groups(text)) {
        Some(group) if !draft.rng.one_in(4) => text[group.whole.clone()].to_vec(),
        _ => text[..text.len().min(LONGEST_TEXT)].trim_ascii().to_vec(),
    }
}

/// Makes one such edit. Returns `false` if the text has no group.
pub fn edit(draft: &mut Draft) -> bool {
    let channel = draft.pick_channel();
    let all = groups(draft.input.text(channel));
    let Some(group) = draft.rng.pick(&all).cloned() else { return false };
    let slot = pick_slot(draft, channel, &group);
    let text = draft.input.text(channel);
    let (replaced, new) = match draft.rng.below(6) {
        // The group is put inside itself, perhaps many times over, since depth often has a limit.
        0 | 1 => {
            let levels = 1 + if draft.rng.one_in(4) { draft.rng.small(2048) } else { 0 };
            let opening = Piece::Text(text[group.whole.start..slot.start].to_vec());
            let closing = Piece::Text(text[slot.end..group.whole.end].to_vec());
            draft.input.splice(channel, slot.end..slot.end, &closing.repeated(levels));
            (slot.start..slot.start, opening.repeated(levels))
        }
        // What is inside gets a sibling.
        2 => {
            let separator = draft.rng.one_of([&b","[..], b",", b"", b" ", b";"]);
            let sibling = [separator, &text[group.inside.clone()]].concat();
            (group.inside.end..group.inside.end, Piece::Text(sibling))
        }
        3 => (group.whole, Piece::Text(pick_donation(draft, channel))),
        _ => (slot, Piece::Text(pick_donation(draft, channel))),
    };
    draft.input.splice(channel, replaced, &new);
    true
}

/// Closes the brackets and tags that a text leaves open. Returns `false` if there are none.
pub fn close(draft: &mut Draft) -> bool {
    let channel = draft.pick_channel();
    let text = draft.input.text(channel);
    let end = draft.rng.late(text.len().min(LONGEST_TEXT) + 1);
    let closers = missing_closers(&text[..end]);
    if !closers.is_empty() {
        draft.input.splice(channel, end..usize::MAX, &Piece::Text(closers.clone()));
    }
    !closers.is_empty()
}
