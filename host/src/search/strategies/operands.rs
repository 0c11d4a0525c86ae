//! Operand substitution: finds one side of a comparison in the input, and writes the other there.
//!
//! If a run compares 4660 with 16706 and its input holds `4660`, that numeral is probably the
//! source of the operand, and writing `16706` in its place probably makes the two sides equal. The
//! operand is also looked for in hexadecimal and as raw bytes of either order. This gets past magic
//! numbers and keywords in one step, provided that the subject compares what it read unchanged.

use super::dictionary::format_integer;
use crate::model::field::Field;
use crate::model::input::{Channel, Input, Piece, lines};
use crate::model::run::Operands;
use crate::model::value::{Number, Scalar};
use crate::sys::rng::Rng;

/// A whole real below this magnitude is written as an integer, which `%d` and `%f` both accept.
const WHOLE_REAL_LIMIT: f64 = 1e15;
/// The number of places to try for an empty string, which matches everywhere.
const MAX_EMPTY_PLACES: usize = 8;

/// The *gap* of a comparison: its left operand minus its right one. Integers wrap at their width,
/// so the gap is the same whether they are signed or not. Strings and memory have no gap.
pub fn gap(operands: &Operands) -> Option<Number> {
    match *operands {
        Operands::Ints { left, right, bytes, .. } => {
            let difference = i128::from(left) - i128::from(right);
            Some(Number::Int(Scalar::Int { bytes, signed: true }.wrap(difference)))
        }
        Operands::Reals { left, right } => Some(Number::Real(left - right)),
        Operands::Memory { .. } => None,
    }
}

/// A number a little above `real` if `sign` is 1, a little below if it is -1, and equal if it is 0.
pub fn step_from(real: f64, sign: i128, rng: &mut Rng) -> f64 {
    let step = rng.one_of([1.0, 0.001, 0.001, 1e-6]);
    // The step grows with a large number, so that rounding does not swallow it.
    let scale = real.abs().clamp(1.0, f64::MAX).min(1.0 + real.abs() / 1e6);
    real + sign as f64 * step * scale
}

/// An input to substitute in.
#[derive(Clone, Copy)]
pub struct Original<'a> {
    pub input: &'a Input,
    /// The start of `input` that the subject read. Operands are looked for only here.
    pub consumed: &'a Input,
    /// Fields that must keep their contents.
    pub locked: &'a [Field],
}

/// An input after one substitution, and the field that changed.
pub struct Substitution {
    pub input: Input,
    pub field: Field,
}

/// Makes up to `limit` inputs in which the comparison's gap may have become `wanted_gap`.
pub fn substitutions(
    original: Original,
    operands: &Operands,
    wanted_gap: i128,
    limit: usize,
    rng: &mut Rng,
) -> Vec<Substitution> {
    let mut edits = possible_edits(original.consumed, operands, wanted_gap, rng);
    edits.retain(|edit| !original.locked.contains(&edit.field()));
    // The subject most likely compared what it read last, so the last match gets a place of its
    // own unless there is only one place.
    let last = if limit > 1 { edits.pop() } else { None };
    rng.sample(&mut edits, limit - usize::from(last.is_some()));
    edits.into_iter().chain(last).map(|edit| edit.applied_to(original.input)).collect()
}

enum Edit {
    Set(Field, Number),
    /// Puts `bytes` in place of the `replaced` bytes at a position.
    Write {
        channel: Channel,
        at: usize,
        replaced: usize,
        bytes: Vec<u8>,
    },
}

impl Edit {
    /// The field that it changes, or the first of them.
    fn field(&self) -> Field {
        match *self {
            Self::Set(field, _) => field,
            Self::Write { channel: Channel::Values, at, .. } => Field::Value(at),
            Self::Write { channel, at, .. } => Field::byte(channel, at),
        }
    }

    fn applied_to(self, original: &Input) -> Substitution {
        let field = self.field();
        let mut input = original.clone();
        match self {
            Self::Set(field, number) => field.set(&mut input, number),
            // A string among the values takes one value for each byte, and the rest do not shift.
            Self::Write { channel: Channel::Values, at, bytes, .. } => {
                for (offset, byte) in bytes.into_iter().enumerate() {
                    Field::Value(at + offset).set(&mut input, Number::Int(byte.into()));
                }
            }
            Self::Write { channel, at, replaced, bytes } => {
                input.splice(channel, at..at + replaced, &Piece::Text(bytes));
            }
        }
        Substitution { input, field }
    }
}

/// Lists an edit for each place in the input that holds either operand.
fn possible_edits(
    input: &Input,
    operands: &Operands,
    wanted_gap: i128,
    rng: &mut Rng,
) -> Vec<Edit> {
    let mut edits = Vec::new();
    match *operands {
        Operands::Ints { left, right, bytes, right_is_constant } => {
            let left = i128::from(left);
            let right = i128::from(right);
            add_integer_edits(input, left, right + wanted_gap, bytes, &mut edits);
            if !right_is_constant {
                add_integer_edits(input, right, left - wanted_gap, bytes, &mut edits);
            }
        }
        Operands::Reals { left, right } => {
            let sign = wanted_gap.signum();
            add_real_edits(input, left, step_from(right, sign, rng), &mut edits);
            add_real_edits(input, right, step_from(left, -sign, rng), &mut edits);
        }
        Operands::Memory { ref sides, is_text } => {
            let [left, right] = &**sides;
            add_memory_edits(input, left, right, is_text, &mut edits);
            add_memory_edits(input, right, left, is_text, &mut edits);
        }
    }
    edits
}

/// Every position at which `needle` occurs. An empty needle occurs nowhere.
fn positions<'a>(haystack: &'a [u8], needle: &'a [u8]) -> impl Iterator<Item = usize> + 'a {
    let windows = haystack.windows(needle.len().max(1)).enumerate();
    windows.filter(move |(_, window)| *window == needle).map(|(at, _)| at)
}

/// Whether a signed or an unsigned integer of this width can hold `int`.
fn fits(int: i128, bytes: u8) -> bool {
    Scalar::Int { bytes, signed: true }.wrap(int) == int
        || Scalar::Int { bytes, signed: false }.wrap(int) == int
}

/// Adds the edits that turn `old`, an operand of `bytes` bytes, into `new`.
fn add_integer_edits(input: &Input, old: i128, new: i128, bytes: u8, edits: &mut Vec<Edit>) {
    let signed = Scalar::Int { bytes, signed: true };
    let unsigned = Scalar::Int { bytes, signed: false };
    let old = signed.wrap(old);
    let new = signed.wrap(new);
    // C widens a byte before comparing it, so the operand's width says little about the field's.
    // The narrowest that holds both numbers is safest: a wider one would overwrite its neighbours.
    let narrowest = [1, 2, 4, 8].into_iter().find(|&width| fits(old, width) && fits(new, width));
    let width = narrowest.unwrap_or(bytes);
    let byte_orders: &[bool] = if width == 1 { &[false] } else { &[false, true] };

    for channel in input.text_channels() {
        let text = input.text(channel);
        for &big_endian in byte_orders {
            let raw = &mut old.to_le_bytes()[..width.into()];
            if big_endian {
                raw.reverse();
            }
            for at in positions(text, raw) {
                let field = Field::Raw { channel, at, bytes: width, big_endian };
                edits.push(Edit::Set(field, Number::Int(new)));
            }
        }
        // Up to 9, hexadecimal looks the same as decimal, which is handled below.
        if old > 9 {
            let old_hex = format_integer(unsigned.wrap(old), 16);
            let new_hex = format_integer(unsigned.wrap(new), 16);
            let replaced = old_hex.len();
            for at in positions(text, &old_hex) {
                edits.push(Edit::Write { channel, at, replaced, bytes: new_hex.clone() });
            }
        }
    }
    for (field, number) in Field::numbers(input) {
        let holds_old = matches!(number, Number::Int(int) if signed.wrap(int) == old);
        if holds_old && fits(new, field.scalar(input).bytes()) {
            edits.push(Edit::Set(field, Number::Int(new)));
        }
    }
    if old == 0 && bytes >= 4 {
        add_missing_numeral(input, new, edits);
    }
}

/// `atoi` and its like give 0 for a word, and a line that lacks a number often counts as having 0. So
/// these edits put a numeral at the end of the last lines, in place of a word or behind it.
fn add_missing_numeral(input: &Input, new: i128, edits: &mut Vec<Edit>) {
    const LAST_LINES: usize = 2;
    for channel in input.streams() {
        let text = input.text(channel);
        let all: Vec<_> = lines(text).collect();
        for line in &all[all.len().saturating_sub(LAST_LINES)..] {
            let content = text[line.clone()].trim_ascii_end();
            let Some(space) = content.iter().rposition(|&byte| byte == b' ') else { continue };
            let last_word = &content[space..];
            let replaced =
                if last_word.iter().any(u8::is_ascii_digit) { 0 } else { last_word.len() };
            let at = line.start + content.len() - replaced;
            edits.push(Edit::Write {
                channel,
                at,
                replaced,
                bytes: format!(" {new}").into_bytes(),
            });
        }
    }
}

/// Adds the edits that turn `old` into `new`. The subject may have read `old` into a `float`.
fn add_real_edits(input: &Input, old: f64, new: f64, edits: &mut Vec<Edit>) {
    let is_whole = new.fract() == 0.0 && new.abs() < WHOLE_REAL_LIMIT;
    let new = if is_whole { Number::Int(new as i128) } else { Number::Real(new) };
    for (field, number) in Field::numbers(input) {
        if number.real() == old || f64::from(number.real() as f32) == old {
            edits.push(Edit::Set(field, new));
        }
    }
}

/// Adds the edits that turn `old`, one side of a `strcmp` or a `memcmp`, into the `other` side.
/// If the sides are equal already, the edits make them differ.
fn add_memory_edits(input: &Input, old: &[u8], other: &[u8], is_text: bool, edits: &mut Vec<Edit>) {
    let new = if old == other {
        [b"?", other.get(1..).unwrap_or_default()].concat()
    } else {
        other.to_vec()
    };
    let values_as_bytes: Vec<u8> = input.values.iter().map(|value| value.bits() as u8).collect();
    for channel in input.text_channels().chain([Channel::Values]) {
        let is_values = channel == Channel::Values;
        let text = if is_values { &values_as_bytes } else { input.text(channel) };
        let terminator: &[u8] = if is_values && is_text { b"\0" } else { b"" };
        let written = [&new, terminator].concat();
        let write = |at, replaced| Edit::Write { channel, at, replaced, bytes: written.clone() };

        if old.is_empty() {
            // An empty string can only have come from the end of a line, a string or the input.
            let ends =
                (0..=text.len()).filter(|&at| matches!(text.get(at), None | Some(0 | b'\n')));
            edits.extend(ends.take(MAX_EMPTY_PLACES).map(|at| write(at, 0)));
        } else if let Some(found) = longest_prefix_in(text, old) {
            let replaced = if !is_text {
                new.len()
            } else if found.ends_with(b"\n") && !new.ends_with(b"\n") {
                // A newline that ends the operand also ends the line, so it has to stay.
                found.len() - 1
            } else {
                found.len()
            };
            edits.extend(positions(text, found).map(|at| write(at, replaced)));
        }
    }
}

/// The longest prefix of `operand` that occurs in `text`. The whole operand may not occur, since
/// the subject may have compared bytes beyond the end of its input, or altered the end of its copy.
fn longest_prefix_in<'a>(text: &[u8], operand: &'a [u8]) -> Option<&'a [u8]> {
    // One byte of a longer operand would match by chance too often.
    let shortest = if operand.len() <= 2 { 1 } else { 2 };
    let mut prefixes = (shortest..=operand.len()).rev().map(|len| &operand[..len]);
    prefixes.find(|prefix| positions(text, prefix).next().is_some())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn substituted(stdin: &[u8], operands: Operands) -> Vec<Vec<u8>> {
        let input = Input { stdin: stdin.to_vec(), ..Input::default() };
        let original = Original { input: &input, consumed: &input, locked: &[] };
        substitutions(original, &operands, 0, 8, &mut Rng::new(1))
            .into_iter()
            .map(|substitution| substitution.input.stdin)
            .collect()
    }

    #[test]
    fn an_operand_is_found_in_each_encoding() {
        let ints =
            || Operands::Ints { left: 0x1234, right: 0x4142, bytes: 4, right_is_constant: true };
        assert_eq!(substituted(b"x 4660 y", ints()), [b"x 16706 y"]);
        assert_eq!(substituted(b"0x1234", ints()), [b"0x4142"]);
        assert_eq!(substituted(b"-\x34\x12-", ints()), [b"-BA-"]);
        assert_eq!(substituted(b"-\x12\x34-", ints()), [b"-AB-"]);
        let sides = [b"ab\n".to_vec(), b"quit".to_vec()].into();
        assert_eq!(
            substituted(b"1 ab\n2", Operands::Memory { sides, is_text: true }),
            [b"1 quit\n2"]
        );
    }
}
