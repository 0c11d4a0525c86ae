//! Operand substitution: find one side of a comparison in the input, and put the other in its place.

use super::dictionary::spell_integer;
use crate::model::field::Field;
use crate::model::input::{Channel, Input, Piece};
use crate::model::run::Operands;
use crate::model::value::{Number, Scalar};
use crate::sys::rng::Rng;

/// Left minus right. Integers wrap at their width, so it means the same for signed and unsigned.
pub fn gap(operands: &Operands) -> Option<Number> {
    match *operands {
        Operands::Ints { left, right, bytes, .. } => Some(Number::Int(
            Scalar::Int { bytes, signed: true }.wrap(i128::from(left) - i128::from(right)),
        )),
        Operands::Reals { left, right } => Some(Number::Real(left - right)),
        Operands::Memory { .. } => None,
    }
}

/// A small step from `real`, in the direction of `sign`.
pub fn beside(real: f64, sign: i128, rng: &mut Rng) -> f64 {
    real + sign as f64
        * rng.one_of([1.0, 0.001, 0.001, 1e-6])
        * real.abs().clamp(1.0, f64::MAX).min(1.0 + real.abs() / 1e6)
}

enum Edit {
    Set(Field, Number),
    /// The bytes that replace so many at a position.
    Write(Channel, usize, usize, Vec<u8>),
}

impl Edit {
    fn field(&self) -> Field {
        match *self {
            Self::Set(field, _) => field,
            Self::Write(Channel::Values, at, ..) => Field::Value(at),
            Self::Write(channel, at, ..) => Field::byte(channel, at),
        }
    }

    fn apply(&self, input: &mut Input) {
        match self {
            Self::Set(field, number) => field.set(input, *number),
            Self::Write(Channel::Values, at, _, bytes) => {
                (*at..)
                    .zip(bytes)
                    .for_each(|(at, &byte)| Field::Value(at).set(input, Number::Int(byte.into())));
            }
            Self::Write(channel, at, replaced, bytes) => {
                input.splice(*channel, *at..at + replaced, &Piece::Text(bytes.clone()))
            }
        }
    }
}

/// Up to `most` inputs in which the gap may have become `aim`, each with the field that changed.
/// Operands are looked for in `read`, the start of `whole` that the subject took.
pub fn substitutions(
    (read, whole): (&Input, &Input),
    operands: &Operands,
    aim: i128,
    locked: &[Field],
    most: usize,
    rng: &mut Rng,
) -> Vec<(Input, Field)> {
    let mut edits = Vec::new();
    match *operands {
        Operands::Ints { left, right, bytes, right_is_constant } => {
            let (left, right) = (i128::from(left), i128::from(right));
            integer_edits(read, left, right + aim, bytes, &mut edits);
            if !right_is_constant {
                integer_edits(read, right, left - aim, bytes, &mut edits);
            }
        }
        Operands::Reals { left, right } => {
            for (have, want) in [
                (left, beside(right, aim.signum(), rng)),
                (right, beside(left, -aim.signum(), rng)),
            ] {
                let holds = |number: Number| {
                    number.real() == have || f64::from(number.real() as f32) == have
                };
                let fields = Field::numbers(read).filter(|&(_, number)| holds(number));
                let want = if want.fract() == 0.0 && want.abs() < 1e15 {
                    Number::Int(want as i128)
                } else {
                    Number::Real(want)
                };
                edits.extend(fields.map(|(field, _)| Edit::Set(field, want)));
            }
        }
        Operands::Memory { ref sides, is_text } => {
            for (have, want) in [(&sides[0], &sides[1]), (&sides[1], &sides[0])] {
                memory_edits(read, have, want, is_text, &mut edits);
            }
        }
    }
    edits.retain(|edit| !locked.contains(&edit.field()));
    // The subject most likely compared what it read last, so the last match is always tried.
    let last = edits.pop_if(|_| most > 1);
    rng.sample(&mut edits, most - last.iter().len());
    let edited = |edit: Edit| {
        let mut input = whole.clone();
        edit.apply(&mut input);
        (input, edit.field())
    };
    edits.into_iter().chain(last).map(edited).collect()
}

fn positions<'a>(haystack: &'a [u8], needle: &'a [u8]) -> impl Iterator<Item = usize> + 'a {
    let windows = haystack.windows(needle.len().max(1)).enumerate();
    windows.filter(move |(_, window)| *window == needle).map(|(at, _)| at)
}

fn integer_edits(input: &Input, have: i128, want: i128, bytes: u8, edits: &mut Vec<Edit>) {
    let [signed, unsigned] = [true, false].map(|signed| Scalar::Int { bytes, signed });
    let (have, want) = (signed.wrap(have), signed.wrap(want));
    let fits = |int: i128, bytes: u8| {
        [true, false].iter().any(|&signed| Scalar::Int { bytes, signed }.wrap(int) == int)
    };
    for channel in input.text_channels() {
        let text = input.text(channel);
        // The narrowest field that holds both numbers, since wider ones would trample its neighbours.
        let width = [1, 2, 4, 8]
            .into_iter()
            .find(|&width| fits(have, width) && fits(want, width))
            .unwrap_or(bytes);
        for big_endian in [false, true].into_iter().take(width.into()) {
            let mut raw = have.to_le_bytes()[..width.into()].to_vec();
            if big_endian {
                raw.reverse();
            }
            let field = |at| Field::Raw { channel, at, bytes: width, big_endian };
            edits.extend(positions(text, &raw).map(|at| Edit::Set(field(at), Number::Int(want))));
        }
        if have > 9 {
            let [old, new] = [have, want].map(|int| spell_integer(unsigned.wrap(int), 16));
            edits.extend(
                positions(text, &old).map(|at| Edit::Write(channel, at, old.len(), new.clone())),
            );
        }
    }
    let holds = |number| matches!(number, Number::Int(int) if signed.wrap(int) == have);
    let fields = Field::numbers(input)
        .filter(|&(field, number)| holds(number) && fits(want, field.scalar(input).bytes()));
    edits.extend(fields.map(|(field, _)| Edit::Set(field, Number::Int(want))));
}

fn memory_edits(input: &Input, have: &[u8], want: &[u8], is_text: bool, edits: &mut Vec<Edit>) {
    // Equal sides are made to differ.
    let want = if have == want {
        [b"?", want.get(1..).unwrap_or_default()].concat()
    } else {
        want.to_vec()
    };
    let as_bytes: Vec<u8> = input.values.iter().map(|value| value.bits() as u8).collect();
    for channel in input.text_channels().chain([Channel::Values]) {
        let is_values = channel == Channel::Values;
        let text = if is_values { &as_bytes } else { input.text(channel) };
        let written = [&want[..], if is_values && is_text { &[0] } else { &[] }].concat();
        // The subject may have compared beyond the input's end, or stripped a newline from its copy.
        let prefixes = (1..=have.len()).rev().map(|len| &have[..len]);
        let Some(found) = prefixes
            .take_while(|prefix| 2 * prefix.len() >= have.len().min(4))
            .find(|p| positions(text, p).next().is_some())
        else {
            let empty_places = (0..=text.len())
                .filter(|&at| text.get(at).is_none_or(|byte| b"\0\n".contains(byte)));
            edits.extend(
                empty_places
                    .take(if have.is_empty() { 8 } else { 0 })
                    .map(|at| Edit::Write(channel, at, 0, written.clone())),
            );
            continue;
        };
        // A newline that ends the operand ends the line too, and must stay.
        let kept = usize::from(is_text && found.ends_with(b"\n") && !want.ends_with(b"\n"));
        let replaced = if is_text { found.len() - kept } else { want.len() };
        edits.extend(
            positions(text, found).map(|at| Edit::Write(channel, at, replaced, written.clone())),
        );
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn substituted(stdin: &[u8], operands: Operands) -> Vec<Vec<u8>> {
        let input = Input { stdin: stdin.to_vec(), ..Input::default() };
        substitutions((&input, &input), &operands, 0, &[], 8, &mut Rng::new(1))
            .into_iter()
            .map(|(input, _)| input.stdin)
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
