//! Making an input read well: fewer parts, rounder numbers and plain letters, while it still does its job.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use anyhow::Result;

use super::round::rounder;
use crate::model::field::{Field, numerals, parse_numeral};
use crate::model::input::{Channel, Input, Piece};
use crate::model::run::Read;
use crate::model::value::Number;

const MOST_PASSES: usize = 4;
const LARGEST_BATCH: usize = 32;

/// Decides whether simpler inputs still do the job.
pub trait Oracle {
    /// The first that does, by its index and as the subject read it.
    fn first_good(&mut self, candidates: &[Input]) -> Result<Option<(usize, Input)>>;
    fn reads(&mut self, input: &Input) -> Result<Vec<Read>>;
    fn is_spent(&self) -> bool;
}

/// An oracle for fresh processes, which are slow and keep no log of their reads.
pub struct OneByOne<F> {
    pub is_good: F,
    pub runs_left: usize,
}

impl<F: FnMut(&Input) -> Result<bool>> Oracle for OneByOne<F> {
    fn first_good(&mut self, candidates: &[Input]) -> Result<Option<(usize, Input)>> {
        for (index, input) in candidates.iter().enumerate().take(self.runs_left) {
            self.runs_left -= 1;
            if (self.is_good)(input)? {
                return Ok(Some((index, input.clone())));
            }
        }
        Ok(None)
    }

    fn reads(&mut self, _: &Input) -> Result<Vec<Read>> {
        Ok(Vec::new())
    }

    fn is_spent(&self) -> bool {
        self.runs_left == 0
    }
}

pub fn shrink(input: Input, oracle: &mut impl Oracle) -> Result<Input> {
    let mut shrinker = Shrinker { input, oracle };
    for _ in 0..MOST_PASSES {
        let before = shrinker.input.clone();
        shrinker.drop_turns()?;
        shrinker.drop_parts()?;
        shrinker.separate_numerals()?;
        shrinker.round_together()?;
        shrinker.round_numbers()?;
        shrinker.plain_letters()?;
        if shrinker.input == before {
            break;
        }
    }
    shrinker.lay_out_lines()?;
    Ok(shrinker.input)
}

/// Only drops parts and zeroes numbers. A number that matters stays as large as it was.
pub fn trim(input: Input, oracle: &mut impl Oracle) -> Result<Input> {
    let mut shrinker = Shrinker { input, oracle };
    shrinker.drop_parts()?;
    let fields: Vec<_> = Field::numbers(&shrinker.input).map(|(field, _)| field).collect();
    shrinker.sweep(fields.len(), |input, index| fields[index].set(input, Number::Int(0)))?;
    Ok(shrinker.input)
}

struct Shrinker<'a, O> {
    input: Input,
    oracle: &'a mut O,
}

/// Splits text after each run of separators.
fn parts(text: &[u8], is_separator: fn(&u8) -> bool) -> Vec<Range<usize>> {
    let mut end = 0;
    let chunks = text.chunk_by(|before, after| !is_separator(before) || is_separator(after));
    let range = |chunk: &[u8]| {
        end += chunk.len();
        end - chunk.len()..end
    };
    chunks.map(range).collect()
}

/// Shorter is not better if it empties an argument or runs two words together.
fn reads_well_without(input: &Input, channel: Channel, run: &Range<usize>) -> bool {
    let text = input.text(channel);
    let Some(removed) = text.get(run.clone()) else { return true };
    let mut neighbours = [text[..run.start].last(), text.get(run.end)].into_iter();
    let joins = removed.iter().any(u8::is_ascii_whitespace)
        && neighbours.all(|byte| byte.is_some_and(u8::is_ascii_graphic));
    let empties = channel.is_string() && removed.len() == text.len();
    !(joins || empties)
}

impl<O: Oracle> Shrinker<'_, O> {
    /// Tries the edits `count - 1` down to 0, each on what the ones before it left.
    /// Going backwards keeps the positions of the edits to come valid.
    fn sweep(&mut self, count: usize, edit: impl Fn(&mut Input, usize)) -> Result<()> {
        let (mut left, mut batch) = (count, 1);
        while left > 0 && !self.oracle.is_spent() {
            let edited = (0..left).rev().filter_map(|index| {
                let mut candidate = self.input.clone();
                edit(&mut candidate, index);
                candidate.make_runnable();
                (candidate != self.input).then_some((index, candidate))
            });
            let (indices, candidates): (Vec<_>, Vec<_>) = edited.take(batch).unzip();
            (left, batch) = match self.oracle.first_good(&candidates)? {
                Some((good, input)) => {
                    self.input = input;
                    (indices[good], 1)
                }
                None => (indices.last().copied().unwrap_or(0), LARGEST_BATCH.min(2 * batch)),
            };
        }
        Ok(())
    }

    /// Takes the first of the edits that works.
    fn first_of<T>(
        &mut self,
        options: impl IntoIterator<Item = T>,
        edit: impl Fn(&mut Input, T),
    ) -> Result<bool> {
        let edited = options.into_iter().map(|option| {
            let mut candidate = self.input.clone();
            edit(&mut candidate, option);
            candidate
        });
        let candidates: Vec<_> = edited.filter(|candidate| *candidate != self.input).collect();
        for batch in candidates.chunks(8) {
            if self.oracle.is_spent() {
                break;
            } else if let Some((_, input)) = self.oracle.first_good(batch)? {
                self.input = input;
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Removes what was read between two visits to one state, and then between two visits to one call.
    fn drop_turns(&mut self) -> Result<()> {
        let likenesses: [fn(&Read) -> u64; 2] = [|read| read.state, |read| read.site.into()];
        for likeness in likenesses {
            let reads = self.oracle.reads(&self.input)?;
            let (mut previous, mut stdin_read) = (BTreeMap::new(), 0);
            let turn = |read: &Read| {
                let here = (read.channel, read.range().start, stdin_read);
                if read.channel == Channel::Stdin {
                    stdin_read = read.range().end;
                }
                let before = previous.insert(likeness(read), here)?;
                (before.0 == read.channel).then_some((
                    read.channel,
                    before.1..here.1,
                    before.2..here.2,
                ))
            };
            let mut turns: Vec<_> = reads.iter().filter_map(turn).collect();
            turns.sort_by_key(|(channel, range, _)| (*channel == Channel::Values, range.start));
            self.sweep(turns.len(), |input, index| {
                let (channel, range, text) = turns[index].clone();
                input.remove(channel, range);
                // The text that a turn of values read goes with it.
                if channel == Channel::Values {
                    input.remove(Channel::Stdin, text);
                }
            })?;
        }
        Ok(())
    }

    fn drop_parts(&mut self) -> Result<()> {
        self.sweep(self.input.files.len(), |input, at| drop(input.files.remove(at)))?;
        self.sweep(self.input.variables.len(), |input, at| drop(input.variables.remove(at)))?;
        self.sweep(self.input.arguments.len(), |input, at| drop(input.arguments.remove(at)))?;
        self.drop_runs(Channel::Values, |input| {
            (0..input.values.len()).map(|at| at..at + 1).collect()
        })?;
        for channel in self.input.text_channels() {
            self.drop_runs(channel, |input| parts(input.text(channel), |&byte| byte == b'\n'))?;
            self.drop_runs(channel, |input| parts(input.text(channel), u8::is_ascii_whitespace))?;
            // Not inside numerals, which are rounded instead.
            self.drop_runs(channel, |input| {
                let text = input.text(channel);
                let mut bytes: Vec<_> = (0..text.len()).map(|at| at..at + 1).collect();
                for numeral in numerals(text).collect::<Vec<_>>().into_iter().rev() {
                    bytes.splice(numeral.clone(), [numeral]);
                }
                bytes
            })?;
        }
        Ok(())
    }

    /// Removes runs of units, halving their length down to single units.
    fn drop_runs(
        &mut self,
        channel: Channel,
        units_of: impl Fn(&Input) -> Vec<Range<usize>>,
    ) -> Result<()> {
        let mut length = units_of(&self.input).len().next_power_of_two();
        while length > 0 {
            let units = units_of(&self.input);
            // Short runs start anywhere: a loop's turn need not be aligned, nor a power of two long.
            let stride = if length <= 3 { 1 } else { length };
            let runs = (0..units.len())
                .step_by(stride)
                .map(|first| units[first].start..units[units.len().min(first + length) - 1].end);
            let runs: Vec<_> =
                runs.filter(|run| reads_well_without(&self.input, channel, run)).collect();
            self.sweep(runs.len(), |input, index| input.remove(channel, runs[index].clone()))?;
            length = if length == 4 { 3 } else { length.div_ceil(2) - usize::from(length == 1) };
        }
        Ok(())
    }

    /// Writes each number as a person would. `scanf` reads two numbers from "1-2", and from "1.0" too.
    fn separate_numerals(&mut self) -> Result<()> {
        for channel in self.input.text_channels() {
            let places: Vec<_> = numerals(self.input.text(channel)).collect();
            self.sweep(places.len(), |input, nth| {
                let (text, at) = (input.text(channel), places[nth].clone());
                let (Some(numeral), Some(before)) = (text.get(at.clone()), text.get(..at.start))
                else {
                    return;
                };
                let (start, plain) = match (before, parse_numeral(numeral)) {
                    ([.., b'0'..=b'9', b'-'], _) => (at.start - 1, [b" -", numeral].concat()),
                    ([.., b'0'..=b'9', b'+' | b'.'], _) => (at.start - 1, [b" ", numeral].concat()),
                    (_, Some(Number::Int(int))) => (at.start, int.to_string().into_bytes()),
                    (_, Some(Number::Real(real)))
                        if real.fract() == 0.0 && numeral.ends_with(b".0") =>
                    {
                        (at.start, format!("{real:.0} 0").into_bytes())
                    }
                    _ => return,
                };
                input.splice(channel, start..at.end, &Piece::Text(plain));
            })?;
        }
        let is_no_number =
            |argument: &Vec<u8>| numerals(argument).next() != Some(0..argument.len());
        self.sweep(self.input.arguments.len(), |input, at| {
            input
                .arguments
                .get_mut(at)
                .filter(|argument| is_no_number(argument))
                .into_iter()
                .for_each(|argument| *argument = b"0".into());
        })
    }

    /// Changes all numbers at once, keeping their order, for those that only make sense together.
    fn round_together(&mut self) -> Result<()> {
        let numbers: Vec<_> = Field::numbers(&self.input).collect();
        let positive = numbers.iter().filter(|(_, number)| matches!(number, Number::Int(1..)));
        let ranked =
            Vec::from_iter(BTreeSet::from_iter(positive.clone().map(|(_, number)| number.int())));
        let rank = |int: i128| ranked.partition_point(|&other| other < int) as i128;
        let mappings: [&dyn Fn(i128) -> i128; 5] = [
            &|int| 1 + rank(int),
            &|int| 2 + rank(int),
            &|int| int / 1000,
            &|int| int / 10,
            &|int| int / 2,
        ];
        let is_smaller = |mapping: &&dyn Fn(i128) -> i128| {
            ranked.len() > 1 && ranked.last().is_some_and(|&top| top > 9 && mapping(top) < top)
        };
        self.first_of(mappings.into_iter().filter(is_smaller), |input, mapping| {
            positive
                .clone()
                .for_each(|(field, number)| field.set(input, Number::Int(mapping(number.int()))));
        })?;
        Ok(())
    }

    fn round_numbers(&mut self) -> Result<()> {
        let fields: Vec<_> = Field::numbers(&self.input).map(|(field, _)| field).collect();
        for length in
            [fields.len(), 16, 4].into_iter().filter(|&length| length > 1 && length <= fields.len())
        {
            let groups: Vec<_> = fields.chunks(length).collect();
            self.sweep(groups.len(), |input, index| {
                groups[index].iter().for_each(|field| field.set(input, Number::Int(0)))
            })?;
        }
        let mut done_together = Vec::new();
        for &field in &fields {
            let Some(number) = field.get(&self.input).filter(|_| !self.oracle.is_spent()) else {
                continue;
            };
            if self.first_of(rounder(number), |input, number| field.set(input, number))?
                || done_together.contains(&number)
            {
                continue;
            }
            // Equal numbers are often required to be.
            done_together.push(number);
            let equal: Vec<_> = Field::numbers(&self.input)
                .filter(|(_, other)| *other == number)
                .map(|(field, _)| field)
                .collect();
            if equal.len() > 1 {
                self.first_of(rounder(number), |input, number| {
                    equal.iter().for_each(|field| field.set(input, number))
                })?;
            }
        }
        Ok(())
    }

    fn plain_letters(&mut self) -> Result<()> {
        type Rule = (fn(&u8) -> bool, u8);
        let rules: [Rule; 3] = [
            (|byte| b"\t\r\x0b\x0c".contains(byte), b' '),
            (|byte| !byte.is_ascii_digit() && !b" \n".contains(byte), b'a'),
            (|byte| !byte.is_ascii_graphic() && !b" \n".contains(byte), b' '),
        ];
        for (channel, (is_odd, plain)) in
            self.input.text_channels().flat_map(|channel| rules.map(|rule| (channel, rule)))
        {
            for length in [64, 1] {
                self.sweep(self.input.len(channel).div_ceil(length), |input, index| {
                    let bytes = input
                        .text_mut(channel)
                        .into_iter()
                        .flatten()
                        .skip(index * length)
                        .take(length);
                    bytes.filter(|byte| is_odd(byte)).for_each(|byte| *byte = plain);
                })?;
            }
        }
        Ok(())
    }

    /// Text that a person would have typed: one line if that will do, and a newline at the end.
    fn lay_out_lines(&mut self) -> Result<()> {
        for channel in self.input.text_channels().filter(|channel| !channel.is_string()) {
            let text = self.input.text(channel).to_vec();
            if !text.is_empty()
                && text.iter().all(|byte| byte.is_ascii_graphic() || byte.is_ascii_whitespace())
            {
                let words: Vec<_> =
                    text.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty()).collect();
                let layouts = [&words.join(&b' '), text.trim_ascii_end(), &text]
                    .map(|body| [body, b"\n"].concat());
                let before_itself = layouts.into_iter().take_while(|layout| *layout != text);
                let laid_out = before_itself.map(|layout| {
                    let mut input = self.input.clone();
                    input.splice(channel, 0..usize::MAX, &Piece::Text(layout));
                    input.make_runnable();
                    input
                });
                // Even when the allowance is spent, since it is three runs at most.
                if let Some((_, input)) = self.oracle.first_good(&laid_out.collect::<Vec<_>>())? {
                    self.input = input;
                }
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    struct Wants<F>(F);

    impl<F: Fn(&[f64]) -> bool> Oracle for Wants<F> {
        fn first_good(&mut self, candidates: &[Input]) -> Result<Option<(usize, Input)>> {
            let is_good = |input: &Input| {
                let words = String::from_utf8_lossy(&input.stdin)
                    .split_whitespace()
                    .map_while(|word| word.parse().ok())
                    .collect::<Vec<_>>();
                self.0(&words)
            };
            Ok(candidates.iter().cloned().enumerate().find(|(_, input)| is_good(input)))
        }

        fn reads(&mut self, _: &Input) -> Result<Vec<Read>> {
            Ok(Vec::new())
        }

        fn is_spent(&self) -> bool {
            false
        }
    }

    fn shrunk(stdin: &str, wanted: impl Fn(&[f64]) -> bool) -> String {
        let input = Input { stdin: stdin.into(), ..Input::default() };
        String::from_utf8(shrink(input, &mut Wants(wanted)).unwrap().stdin).unwrap()
    }

    #[test]
    fn what_does_not_matter_goes_and_the_rest_is_rounded() {
        assert_eq!(
            shrunk("8121 \t-77 00042 9 junk\x01", |n| n.len() > 1 && n.contains(&42.0)),
            "0 42\n"
        );
        assert_eq!(shrunk("987654321", |n| matches!(n, [x] if *x > 4321.0)), "5000\n");
        assert_eq!(
            shrunk("12.2531879", |n| matches!(n, [x] if *x > 12.25 && *x < 12.26)),
            "12.253\n"
        );
        assert_eq!(shrunk("7717 7717", |n| matches!(n, [x, y] if x == y && *x > 0.0)), "1 1\n");
    }
}
