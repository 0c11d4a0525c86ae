//! The passes that remove parts of an input. Large parts are tried before small ones.

use std::collections::BTreeMap;
use std::ops::Range;

use anyhow::Result;

use super::shrinker::Shrinker;
use crate::model::calls::Value;
use crate::model::field::numerals;
use crate::model::input::{Channel, Input};
use crate::model::run::Read;

/// Runs of at most this many units are tried at every position and at every length. One iteration
/// of a loop is often that short, and need not be aligned or a power of two long.
const SHORT_RUN: usize = 3;

const MOST_RUNS_IN_BUFFER: usize = 48;

/// What the subject consumed between two reads that are alike.
struct Iteration {
    channel: Channel,
    range: Range<usize>,
}

/// Removes whole iterations of loops that read, as the log of reads shows them.
///
/// It first tries what was read between two visits to the same program state. That input had no
/// lasting effect on the globals, so it can nearly always go. Then it tries what was read between
/// two visits to the same call.
pub fn delete_loop_iterations(shrinker: &mut Shrinker) -> Result<()> {
    delete_between_like_reads(shrinker, |read| read.state)?;
    delete_between_like_reads(shrinker, |read| read.site.into())
}

fn delete_between_like_reads(shrinker: &mut Shrinker, key_of: fn(&Read) -> u64) -> Result<()> {
    let mut iterations = find_iterations(&shrinker.reads()?, key_of);
    // The sweep goes backwards, so it tries the values first, and each channel from its end.
    iterations
        .sort_by_key(|iteration| (iteration.channel == Channel::Values, iteration.range.start));
    shrinker.sweep(iterations.len(), |input, index| {
        let Iteration { channel, range } = &iterations[index];
        input.remove(*channel, range.clone());
    })
}

/// Finds what lies between each read and the previous one with the same key.
fn find_iterations(reads: &[Read], key_of: fn(&Read) -> u64) -> Vec<Iteration> {
    let mut last_reads = BTreeMap::new();
    let mut iterations = Vec::new();
    for read in reads {
        if let Some(previous) = last_reads.insert(key_of(read), read)
            && previous.channel == read.channel
        {
            iterations.push(Iteration {
                channel: read.channel,
                range: previous.range().start..read.range().start,
            });
        }
    }
    iterations
}

/// Removes files, variables, arguments and values, and then the lines, words and bytes of each
/// text.
pub fn delete_parts(shrinker: &mut Shrinker) -> Result<()> {
    shrinker.sweep(shrinker.input().files.len(), |input, index| {
        input.files.remove(index);
    })?;
    shrinker.sweep(shrinker.input().variables.len(), |input, index| {
        input.variables.remove(index);
    })?;
    shrinker.sweep(shrinker.input().arguments.len(), |input, index| {
        input.arguments.remove(index);
    })?;
    delete_runs(shrinker, Channel::Values, Unit::Value)?;
    for channel in shrinker.input().text_channels() {
        let units = match shrinker.input().is_binary(channel) {
            true => &[Unit::Byte][..],
            false => &[Unit::Line, Unit::Word, Unit::ByteOrNumeral],
        };
        for &unit in units {
            delete_runs(shrinker, channel, unit)?;
        }
    }
    Ok(())
}

/// The smallest thing that [`delete_runs`] removes.
#[derive(Clone, Copy)]
enum Unit {
    Value,
    Line,
    Word,
    Byte,
    /// A numeral is not cut up, because rounding it gives a more readable number.
    ByteOrNumeral,
}

impl Unit {
    /// Splits a channel into units. They are in order, and together they cover all of it.
    fn split(self, input: &Input, channel: Channel) -> Vec<Range<usize>> {
        let text = input.text(channel);
        match self {
            Self::Value => singletons(0..input.values.len()).collect(),
            Self::Line => split_after(text, |&byte| byte == b'\n'),
            Self::Word => split_after(text, u8::is_ascii_whitespace),
            Self::Byte => singletons(0..text.len()).collect(),
            Self::ByteOrNumeral => {
                let mut units = Vec::new();
                let mut end = 0;
                for numeral in numerals(text) {
                    units.extend(singletons(end..numeral.start));
                    end = numeral.end;
                    units.push(numeral);
                }
                units.extend(singletons(end..text.len()));
                units
            }
        }
    }
}

fn singletons(positions: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    positions.map(|at| at..at + 1)
}

/// Splits text after each run of separators.
fn split_after(text: &[u8], is_separator: fn(&u8) -> bool) -> Vec<Range<usize>> {
    let mut ranges = Vec::new();
    let mut start = 0;
    for chunk in text.chunk_by(|byte, next| !is_separator(byte) || is_separator(next)) {
        ranges.push(start..start + chunk.len());
        start += chunk.len();
    }
    ranges
}

/// Removes runs of adjacent units, as delta debugging does. The first run is the whole channel, and
/// the length then falls as in 16, 8, 4, 3, 2, 1. A long useless part thus goes in a few tries.
fn delete_runs(shrinker: &mut Shrinker, channel: Channel, unit: Unit) -> Result<()> {
    let mut run_len = unit.split(shrinker.input(), channel).len().next_power_of_two();
    while run_len > 0 {
        let units = unit.split(shrinker.input(), channel);
        // A long buffer that has withstood coarse deletions is a format which fine ones would break.
        if matches!(channel, Channel::Buffer(_)) && units.len() > MOST_RUNS_IN_BUFFER * run_len {
            break;
        }
        let stride = if run_len <= SHORT_RUN { 1 } else { run_len };
        let mut runs = Vec::new();
        for first in (0..units.len()).step_by(stride) {
            let last = units.len().min(first + run_len) - 1;
            let run = units[first].start..units[last].end;
            if is_readable_without(shrinker.input(), channel, &run) {
                runs.push(run);
            }
        }
        shrinker.sweep(runs.len(), |input, index| input.remove(channel, runs[index].clone()))?;
        run_len = if run_len > SHORT_RUN + 1 { run_len / 2 } else { run_len - 1 };
    }
    Ok(())
}

/// A shorter input is not a better one if it has an empty argument or variable, or if two words
/// have run together, as `1 -2` would into `1-2`.
fn is_readable_without(input: &Input, channel: Channel, run: &Range<usize>) -> bool {
    let text = input.text(channel);
    // The values have no text, and any of them may go.
    let Some(removed) = text.get(run.clone()) else { return true };
    let joins_words = removed.iter().any(u8::is_ascii_whitespace)
        && text[..run.start].last().is_some_and(u8::is_ascii_graphic)
        && text.get(run.end).is_some_and(u8::is_ascii_graphic);
    let empties_string = channel.is_string() && removed.len() == text.len();
    // A test that passes only zeros could not show that its data arrived.
    let empties_data = matches!(channel, Channel::Buffer(leaf)
        if removed.len() == text.len() && input.calls.as_ref().is_some_and(|case| matches!(case.value(leaf), Some(Value::Bytes(..)))));
    (!joins_words || input.is_binary(channel)) && !empties_string && !empties_data
}
