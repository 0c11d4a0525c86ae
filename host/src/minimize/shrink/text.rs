//! The passes that make text look as if a person had typed it.

use std::ops::Range;

use anyhow::Result;

use super::shrinker::Shrinker;
use crate::model::field::{numerals, parse_numeral};
use crate::model::input::{Channel, Input, Piece};
use crate::model::value::Number;

/// Characters are replaced this many at a time at first, and then one at a time.
const BLOCK_LEN: usize = 64;

/// A kind of byte, and the plainer byte to put in its place.
struct Replacement {
    applies_to: fn(&u8) -> bool,
    plain: u8,
}

/// These are tried in order. Unusual white space becomes a space. Then anything but digits, spaces
/// and newlines becomes `a`. A byte that is still unprintable after that may do as a space.
const REPLACEMENTS: [Replacement; 3] = [
    Replacement { applies_to: |byte| b"\t\r\x0b\x0c".contains(byte), plain: b' ' },
    Replacement {
        applies_to: |byte| !byte.is_ascii_digit() && !b" \n".contains(byte),
        plain: b'a',
    },
    Replacement {
        applies_to: |byte| !byte.is_ascii_graphic() && !b" \n".contains(byte),
        plain: b' ',
    },
];

/// Writes each number plainly, and apart from its neighbours: `00042` as `42`, and `1-2` as `1 -2`.
/// Even `1.0` may be two numbers to the subject, as it is to `scanf("%d%lf")`, so `1 0` is tried.
pub fn normalise_numerals(shrinker: &mut Shrinker) -> Result<()> {
    for channel in shrinker.input().text_channels() {
        // A string in a test of Python is seldom a row of numbers, and `1.0` reads better than `1 0`.
        if shrinker.input().is_binary(channel) || shrinker.input().python.is_some() {
            continue;
        }
        let places: Vec<_> = numerals(shrinker.input().text(channel)).collect();
        shrinker.sweep(places.len(), |input, nth| {
            normalise_numeral(input, channel, places[nth].clone());
        })?;
    }
    Ok(())
}

fn normalise_numeral(input: &mut Input, channel: Channel, place: Range<usize>) {
    let text = input.text(channel);
    // An earlier edit may have made the subject read less, and the rest is then gone.
    let Some(numeral) = text.get(place.clone()) else { return };
    let (start, plain) = match (&text[..place.start], parse_numeral(numeral)) {
        ([.., b'0'..=b'9', b'-'], _) => (place.start - 1, [b" -", numeral].concat()),
        ([.., b'0'..=b'9', b'+' | b'.'], _) => (place.start - 1, [b" ", numeral].concat()),
        (_, Some(Number::Int(int))) => (place.start, int.to_string().into_bytes()),
        (_, Some(Number::Real(real))) if real.fract() == 0.0 && numeral.ends_with(b".0") => {
            (place.start, format!("{real:.0} 0").into_bytes())
        }
        _ => return,
    };
    input.splice(channel, start..place.end, &Piece::Text(plain));
}

/// Tries `0` for each argument that is not a numeral, since that is what `atoi` makes of junk.
pub fn zero_arguments(shrinker: &mut Shrinker) -> Result<()> {
    shrinker.sweep(shrinker.input().arguments.len(), |input, index| {
        let Some(argument) = input.arguments.get_mut(index) else { return };
        let is_numeral = numerals(argument).next() == Some(0..argument.len());
        if !is_numeral {
            *argument = b"0".into();
        }
    })
}

/// Replaces the characters that do not matter by `a` or a space, so that the others stand out.
pub fn simplify_characters(shrinker: &mut Shrinker) -> Result<()> {
    for channel in shrinker.input().text_channels() {
        for replacement in &REPLACEMENTS {
            replace_in_blocks(shrinker, channel, replacement, BLOCK_LEN)?;
            if !matches!(channel, Channel::Buffer(_)) || shrinker.input().len(channel) <= BLOCK_LEN
            {
                replace_in_blocks(shrinker, channel, replacement, 1)?;
            }
        }
    }
    Ok(())
}

fn replace_in_blocks(
    shrinker: &mut Shrinker,
    channel: Channel,
    replacement: &Replacement,
    block_len: usize,
) -> Result<()> {
    let block_count = shrinker.input().len(channel).div_ceil(block_len);
    shrinker.sweep(block_count, |input, index| {
        let Some(text) = input.text_mut(channel) else { return };
        for byte in text.iter_mut().skip(index * block_len).take(block_len) {
            if (replacement.applies_to)(byte) {
                *byte = replacement.plain;
            }
        }
    })
}

/// Puts stdin and each file of text on one line if that will do, and ends it with a newline. This
/// takes four runs for each at most, so it is tried even when the allowance is spent.
pub fn tidy_layout(shrinker: &mut Shrinker) -> Result<()> {
    for channel in shrinker.input().text_channels() {
        let text = shrinker.input().text(channel);
        let is_printable =
            text.iter().all(|byte| byte.is_ascii_graphic() || byte.is_ascii_whitespace());
        if channel.is_string()
            || matches!(channel, Channel::Buffer(_))
            || text.is_empty()
            || !is_printable
        {
            continue;
        }
        let mut candidates = Vec::new();
        for layout in tidier_layouts(text) {
            let mut candidate = shrinker.input().clone();
            candidate.splice(channel, 0..usize::MAX, &Piece::Text(layout));
            candidate.make_runnable();
            candidates.push(candidate);
        }
        shrinker.adopt_first_good(&candidates)?;
    }
    Ok(())
}

/// The layouts that are tidier than the one that the text has, the tidiest first.
fn tidier_layouts(text: &[u8]) -> Vec<Vec<u8>> {
    let words: Vec<_> =
        text.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty()).collect();
    let one_line = words.join(&b' ');
    // Where any byte would do, `simplify_characters` leaves an `a`. At the end of the text, the
    // newline may do in its place.
    let without_filler = text.strip_suffix(b"a");
    without_filler
        .into_iter()
        .chain([&one_line, text.trim_ascii_end(), text])
        .map(|body| [body, b"\n"].concat())
        .take_while(|layout| layout != text)
        .collect()
}
