//! Edits for a subject that reads commands or records, one to a line.
//!
//! A new line mostly makes sense only if it agrees with the earlier ones: after `open 7`, a
//! `write 3 hi` from another input must become `write 7 hi`. So a line that the subject has
//! understood before serves as a pattern, and some of its words are taken from the input at hand.

use std::ops::Range;

use super::dictionary::Dictionary;
use super::draft::Draft;
use crate::model::field::numerals;
use crate::model::input::{Channel, Piece, lines};
use crate::model::value::Scalar;
use crate::search::corpus::Corpus;
use crate::sys::rng::Rng;

/// Only so much of the end of a text is searched for words to reuse.
const RECENT_BYTES: usize = 512;

/// Makes a line, with its line feed, that could follow `before`. It is `None` until a line is known.
pub fn next_line(
    before: &[u8],
    corpus: &Corpus,
    dictionary: &Dictionary,
    rng: &mut Rng,
) -> Option<Vec<u8>> {
    let mut line = corpus.vocabulary.pick_line(rng)?.to_vec();
    let recent = &before[before.len().saturating_sub(RECENT_BYTES)..];
    let earlier_lines: Vec<_> = lines(recent).collect();
    let earlier = earlier_lines.get(rng.late(earlier_lines.len())).map(|at| &recent[at.clone()]);
    let earlier_words: Vec<_> =
        earlier.map_or(Vec::new(), |line| words(line).into_iter().map(|at| &line[at]).collect());

    // Going backwards, a longer word does not move those that are still to come.
    for (position, word) in words(&line).into_iter().enumerate().rev() {
        let is_numeral = line[word.start].is_ascii_digit();
        let is_command = position == 0 && !is_numeral;
        let new = match rng.below(8) {
            0 if !is_numeral => corpus.vocabulary.pick_word(rng).map(<[u8]>::to_vec),
            0 | 1 if is_numeral => {
                Some(dictionary.number(Scalar::INT, rng).to_string().into_bytes())
            }
            _ if is_command => None,
            1 => Some(dictionary.number(Scalar::INT, rng).to_string().into_bytes()),
            2..5 => earlier_words.get(position).map(|word| word.to_vec()),
            5 => rng.pick(&earlier_words).map(|word| word.to_vec()),
            _ => None,
        };
        if let Some(new) = new {
            line.splice(word, new);
        }
    }
    line.push(b'\n');
    Some(line)
}

/// Where the runs of letters, digits and underscores lie.
fn words(line: &[u8]) -> Vec<Range<usize>> {
    let is_in_word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
    let mut words = Vec::new();
    let mut start = 0;
    for run in line.chunk_by(|one, next| is_in_word(one) == is_in_word(next)) {
        if is_in_word(&run[0]) {
            words.push(start..start + run.len());
        }
        start += run.len();
    }
    words
}

/// Picks a channel that is read piece by piece, and one of its lines.
fn pick_line(draft: &mut Draft) -> Option<(Channel, Range<usize>)> {
    let channel = draft.pick_channel();
    if !matches!(channel, Channel::Stdin | Channel::File(_)) {
        return None;
    }
    let count = lines(draft.input.text(channel)).count();
    let line = lines(draft.input.text(channel)).nth(draft.rng.late(count));
    Some((channel, line.unwrap_or(0..0)))
}

/// Puts `new` behind the line that ends at `end`.
fn insert_after(draft: &mut Draft, channel: Channel, end: usize, mut new: Vec<u8>) {
    if draft.input.text(channel)[..end].last().is_some_and(|&last| last != b'\n') {
        new.insert(0, b'\n');
    }
    draft.input.splice(channel, end..end, &Piece::Text(new));
}

/// Adds a line of a known shape. Returns whether it could.
pub fn insert_known(draft: &mut Draft) -> bool {
    let Some((channel, line)) = pick_line(draft) else { return false };
    // A subject's last line may be one that makes it stop.
    let end = if draft.rng.one_in(3) { line.start } else { line.end };
    let before = &draft.input.text(channel)[..line.end];
    let Some(new) = next_line(before, draft.corpus, &draft.hints.dictionary, &mut draft.rng) else {
        return false;
    };
    insert_after(draft, channel, end, new);
    true
}

/// Adds copies of a few neighbouring lines behind those. Returns whether it could.
pub fn repeat(draft: &mut Draft, copies: usize) -> bool {
    let Some((channel, last)) = pick_line(draft) else { return false };
    let text = &draft.input.text(channel)[..last.end];
    let count = lines(text).count();
    let first = lines(text).nth(count.saturating_sub(1 + draft.rng.small(4)));
    let Some(first) = first else { return false };
    let mut run = text[first.start..].to_vec();
    run.extend((!run.ends_with(b"\n")).then_some(b'\n'));
    let Piece::Text(repeated) = Piece::Text(run).repeated(copies) else { return false };
    insert_after(draft, channel, last.end, repeated);
    true
}

/// Sets one numeral of a line to about a constant of the source, in all copies of that line. A sum
/// then gets to its goal in a few large steps, and not in hundreds of small ones.
pub fn change_all_copies(draft: &mut Draft) -> bool {
    let Some((channel, line)) = pick_line(draft) else { return false };
    let text = draft.input.text(channel);
    let old = &text[line];
    let Some(numeral) = draft.rng.pick(&Vec::from_iter(numerals(old))).cloned() else {
        return false;
    };
    let number = draft.hints.dictionary.constant(&mut draft.rng).int() - draft.rng.below(2) as i128;
    let new = [&old[..numeral.start], number.to_string().as_bytes(), &old[numeral.end..]].concat();
    let changed =
        lines(text).map(|line| if text[line.clone()] == *old { &new } else { &text[line] });
    let changed = changed.collect::<Vec<&[u8]>>().concat();
    draft.input.replace_text(channel, changed);
    true
}
