//! Edits that put more of a text to use and leave its structure alone.
//!
//! A parser takes all its branches on `1,,,` and `"a"`. But a mutant that reads the wrong field, or
//! that refuses the last letter of a range, shows only on a text with other data in it.

use crate::model::input::{Channel, Input};
use crate::search::strategies::draft::Draft;

/// Makes one of the edits below.
pub fn edit(draft: &mut Draft) {
    match draft.rng.below(4) {
        0 => fill_empty_fields(draft),
        1 => copy_byte(draft),
        _ => change_within_class(draft),
    }
}

/// Sets a byte to a constant of the source, or to a neighbour of that. It prefers a byte that is
/// near the constant already, since that is the one which the source compares with it.
pub fn set_near_constant(draft: &mut Draft, constant: u8) {
    let channel = pick_text(draft);
    let new = constant.wrapping_add_signed(draft.rng.one_of([0, 0, 1, -1]));
    let Some(text) = draft.input.text_mut(channel).filter(|text| !text.is_empty()) else { return };
    let candidates = [(); 3].map(|()| draft.rng.below(text.len()));
    if let Some(at) = candidates.into_iter().min_by_key(|&at| text[at].abs_diff(constant)) {
        text[at] = new;
    }
}

/// Puts a part of the draft's text into one of `other`, or ends it as that one ends. From `"\\u00e9`
/// and `["a"]` that makes `["a\\u00e9"]` or `"\\u00e9"`.
pub fn graft(draft: &mut Draft, other: &Input) {
    const LONGEST_PART: usize = 16;
    let channel = pick_text(draft);
    let own = draft.input.text(channel).to_vec();
    let rng = &mut draft.rng;
    let others: Vec<_> =
        other.text_channels().filter(|&each| !other.text(each).is_empty()).collect();
    let place_among_texts = draft
        .input
        .text_channels()
        .filter(|&each| !draft.input.text(each).is_empty())
        .position(|each| each == channel);
    let same_place =
        place_among_texts.and_then(|place| others.get(place)).filter(|_| !rng.one_in(4));
    let Some(&other_channel) = same_place.or(rng.pick(&others)) else { return };
    let theirs = other.text(other_channel);

    // What a lead is there for mostly lies near its end, where it was refused.
    let end = if rng.one_in(2) { own.len() } else { rng.late(own.len() + 1) };
    let cut = rng.below(theirs.len() + 1);
    let grafted = if rng.one_in(3) {
        [&own[..end], &theirs[cut..]].concat()
    } else {
        let start = end - rng.below(end.min(LONGEST_PART) + 1);
        let resume = if rng.one_in(2) { cut } else { cut + rng.small(theirs.len() - cut + 1) };
        [&theirs[..cut], &own[start..end], &theirs[resume..]].concat()
    };
    let channel = if rng.one_in(2) {
        draft.input = other.clone();
        other_channel
    } else {
        channel
    };
    draft.input.replace_text(channel, grafted);
}

fn pick_text(draft: &mut Draft) -> Channel {
    let mut channels: Vec<_> = draft.input.text_channels().collect();
    channels.retain(|&channel| !draft.input.text(channel).is_empty());
    channels.get(draft.rng.late(channels.len())).copied().unwrap_or(Channel::Stdin)
}

/// Puts a number into each empty field, or some of them: `a,,,` becomes `a,12,7,31`.
fn fill_empty_fields(draft: &mut Draft) {
    let channel = pick_text(draft);
    let odds = draft.rng.one_of([1, 1, 2]);
    let Some(text) = draft.input.text_mut(channel) else { return };
    let mut filled = Vec::new();
    for (at, &byte) in text.iter().enumerate() {
        filled.push(byte);
        let ends_field = text.get(at + 1).is_none_or(|&next| next == byte);
        if byte.is_ascii_punctuation() && ends_field && draft.rng.one_in(odds) {
            filled.extend((2 + draft.rng.below(58)).to_string().bytes());
        }
    }
    *text = filled;
}

/// Puts a byte of one text, or a neighbour of it, into another or the same. That is how a line
/// comes to hold the last character of a range in a pattern.
fn copy_byte(draft: &mut Draft) {
    let [from, to] = [(); 2].map(|()| pick_text(draft));
    let Some(&byte) = draft.rng.pick(draft.input.text(from)) else { return };
    let byte = byte.wrapping_add_signed(draft.rng.one_of([0, 0, 0, 1, -1]));
    let Some(text) = draft.input.text_mut(to) else { return };
    let at = draft.rng.below(text.len() + 1);
    if at < text.len() && draft.rng.one_in(2) {
        text[at] = byte;
    } else {
        text.insert(at, byte);
    }
}

/// Changes a few bytes to others of their class, such as a digit to another digit. Half of those
/// are the first or the last of the class.
fn change_within_class(draft: &mut Draft) {
    const CLASSES: [(u8, u8); 11] = [
        (b'0', b'9'),
        (b'a', b'f'),
        (b'A', b'F'),
        (b'a', b'z'),
        (b'A', b'Z'),
        (0x01, 0x1f),
        (0x20, 0x7f),
        // These are the bytes of UTF-8 that go on with a character, and those that start one.
        (0x80, 0xbf),
        (0xc2, 0xdf),
        (0xe0, 0xef),
        (0xf0, 0xf4),
    ];
    let channel = pick_text(draft);
    let Some(text) = draft.input.text_mut(channel).filter(|text| !text.is_empty()) else { return };
    let rng = &mut draft.rng;
    let mut at = rng.below(text.len());
    for _ in 0..=rng.small(4) {
        let mut classes =
            CLASSES.into_iter().filter(|(first, last)| (first..=last).contains(&&text[at]));
        // A digit may be one of a number in hexadecimal.
        let class = if text[at].is_ascii_hexdigit() && rng.one_in(3) {
            Some(CLASSES[rng.below(3)])
        } else {
            classes.next()
        };
        if let Some((first, last)) = class {
            let any = first + rng.below(usize::from(last - first) + 1) as u8;
            text[at] = rng.one_of([first, last, any, any]);
        }
        at = if rng.one_in(2) { (at + 1) % text.len() } else { rng.below(text.len()) };
    }
}

/// The channels that hold more than numbers. The edits of numbers do better on the others.
pub fn wordy_channels(input: &Input) -> Vec<Channel> {
    let is_numeric = |byte: &u8| b"0123456789+-. \n".contains(byte);
    input.text_channels().filter(|&each| !input.text(each).iter().all(is_numeric)).collect()
}
