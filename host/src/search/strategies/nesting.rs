//! Edits for nested text, such as JSON, XML or an expression, that keep its brackets balanced.
//!
//! To nest `[1]` a level deeper, two far-apart bytes must be added at once, which random edits seldom
//! do. These edits know no format. They only know that brackets and tags come in pairs, and that
//! what stands in one place can often stand in another.

use std::ops::Range;

use super::draft::Draft;
use crate::model::input::{Channel, Piece};

/// Only this much of a text is looked at.
const LONGEST_TEXT: usize = 512;

/// A pair of brackets or tags, with what lies between them.
#[derive(Clone, Debug, PartialEq)]
struct Group {
    whole: Range<usize>,
    inside: Range<usize>,
}

/// What an opening bracket or tag waits for.
#[derive(PartialEq)]
enum Closer<'a> {
    Bracket(u8),
    Tag(&'a [u8]),
}

/// The tag that starts at `at`, without its angle brackets.
fn tag_at(text: &[u8], at: usize) -> Option<&[u8]> {
    let rest = text[at..].strip_prefix(b"<")?;
    let end = rest.iter().position(|byte| b"<>".contains(byte))?;
    (rest[end] == b'>').then(|| &rest[..end])
}

fn tag_name(tag: &[u8]) -> &[u8] {
    tag.split(u8::is_ascii_whitespace).next().unwrap_or_default()
}

/// The groups of a text, inner ones first.
fn groups(text: &[u8]) -> Vec<Group> {
    pair_up(text).0
}

/// What would have to follow a text for all its brackets and tags to be closed.
fn missing_closers(text: &[u8]) -> Vec<u8> {
    let mut closers = Vec::new();
    for closer in pair_up(text).1.into_iter().rev() {
        match closer {
            Closer::Bracket(bracket) => closers.push(bracket),
            Closer::Tag(name) => closers.extend([b"</", name, b">"].concat()),
        }
    }
    closers
}

/// Returns the groups, and the closers that are still awaited at the end. A closer that matches
/// nothing is passed over.
fn pair_up(text: &[u8]) -> (Vec<Group>, Vec<Closer<'_>>) {
    let text = &text[..text.len().min(LONGEST_TEXT)];
    let mut groups = Vec::new();
    let mut open: Vec<(Closer, Range<usize>)> = Vec::new();
    let mut at = 0;
    while at < text.len() {
        let tag = tag_at(text, at);
        let token = at..at + tag.map_or(1, |tag| tag.len() + 2);
        at = token.end;
        let closer = match (tag, text[token.start]) {
            (Some([b'/', name @ ..]), _) => Closer::Tag(tag_name(name)),
            (Some([.., b'/']), _) => {
                groups.push(Group { whole: token, inside: at..at });
                continue;
            }
            (Some(tag), _) => {
                open.push((Closer::Tag(tag_name(tag)), token));
                continue;
            }
            (None, bracket @ (b')' | b']' | b'}')) => Closer::Bracket(bracket),
            (None, other) => {
                let pair = [b"()", b"[]", b"{}"].into_iter().find(|pair| pair[0] == other);
                open.extend(pair.map(|pair| (Closer::Bracket(pair[1]), token)));
                continue;
            }
        };
        if let Some((_, opener)) = open.pop_if(|(awaited, _)| *awaited == closer) {
            groups.push(Group { whole: opener.start..token.end, inside: opener.end..token.start });
        }
    }
    (groups, open.into_iter().map(|(closer, _)| closer).collect())
}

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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn brackets_and_tags_are_paired_and_strays_are_passed_over() {
        let wholes = |text: &'static str| -> Vec<_> {
            groups(text.as_bytes()).into_iter().map(|group| &text[group.whole]).collect()
        };
        assert_eq!(wholes(") {\"a\":[1,(2]"), [""; 0]);
        assert_eq!(wholes("{\"a\":[1]} ]"), ["[1]", "{\"a\":[1]}"]);
        assert_eq!(wholes("<a k='1'><b/>1<2</a></c>"), ["<b/>", "<a k='1'><b/>1<2</a>"]);
    }

    #[test]
    fn what_is_left_open_is_closed_from_the_inside_out() {
        assert_eq!(missing_closers(b"<a k='1'><b></b>[{}(1"), b")]</a>");
    }
}
