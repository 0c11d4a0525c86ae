//! Tries to turn an input that a parser refuses into one that it accepts.
//!
//! The text is first cut down to what its new branches need, so that it ends where the parser
//! stopped. One of a few small changes there often mends it: `"a\x01` becomes `"a"`.

use super::outcomes::Untried;
use super::texts::wordy_channels;
use crate::exec::budget::Step;
use crate::model::input::Input;
use crate::search::evaluator::Evaluator;

/// Only the last texts of an input are changed, since those are the main call's.
const LAST_TEXTS: usize = 2;
const TRIMMING_ROUNDS: usize = 5;
/// A round tries to leave out each of this many parts of a text, and all that follows each.
const PARTS: usize = 12;
/// This many of a text's last bytes are each changed and left out.
const LAST_BYTES: usize = 16;
/// A new ending takes the place of up to this many bytes.
const LONGEST_CUT: usize = 1;
/// Beside punctuation, a text may get a digit, a letter, a newline or one more byte of UTF-8.
const OTHER_ENDINGS: &[u8] = b"1a\n\x80\xa0";

pub fn attempts(input: &Input) -> Vec<Input> {
    with_each_text(input, |text| {
        let mut texts = Vec::new();
        for end in text.len().saturating_sub(LONGEST_CUT)..=text.len() {
            let endings = (b'!'..=b'~').filter(u8::is_ascii_punctuation);
            let endings = endings.chain(OTHER_ENDINGS.iter().copied());
            texts.extend(endings.map(|ending| [&text[..end], &[ending]].concat()));
        }
        for at in text.len().saturating_sub(LAST_BYTES)..text.len() {
            for new in [&[text[at].wrapping_add(1)][..], &[text[at].wrapping_sub(1)], &[]] {
                texts.push([&text[..at], new, &text[at + 1..]].concat());
            }
        }
        texts
    })
}

pub fn trimmed(example: &Untried, evaluator: &mut Evaluator) -> Step<Input> {
    let mut input = example.input.clone();
    for _ in 0..TRIMMING_ROUNDS {
        let mut shorter = with_each_text(&input, |text| {
            let part = text.len().div_ceil(PARTS);
            let mut texts = Vec::new();
            for start in (1..text.len()).step_by(part) {
                for length in [2 * part, 6 * part, text.len()] {
                    texts
                        .push([&text[..start], text.get(start + length..).unwrap_or(&[])].concat());
                }
                texts.dedup();
            }
            texts
        });
        shorter.sort_by_cached_key(Input::size);
        let runs = evaluator.experiment(&shorter)?;
        let best = shorter.into_iter().zip(runs).find(|(_, run)| {
            run.has_all_counts
                && !run.doubtful
                && example.new_goals.is_subset(&evaluator.goals_of(run))
        });
        let Some((best, _)) = best else { break };
        input = best;
    }
    Ok(input)
}

/// Copies of the input, in each of which one text is replaced by one of its `variants`.
fn with_each_text(input: &Input, variants: impl Fn(&[u8]) -> Vec<Vec<u8>>) -> Vec<Input> {
    let channels = wordy_channels(input);
    let mut inputs = Vec::new();
    for &channel in channels.iter().rev().take(LAST_TEXTS) {
        for variant in variants(input.text(channel)) {
            let mut changed = input.clone();
            changed.replace_text(channel, variant);
            changed.make_runnable();
            inputs.push(changed);
        }
    }
    inputs
}
