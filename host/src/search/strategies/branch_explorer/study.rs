//! One traced input, and what is known about which of its fields move which comparison.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::model::field::{Field, numerals};
use crate::model::input::Input;
use crate::model::run::{Comparison, Operands, Run, Want};
use crate::model::value::{Number, Scalar};
use crate::search::corpus::CorpusEntry;
use crate::search::strategies::operands::gap;
use crate::sys::rng::Rng;

const MOST_MOVERS: usize = 48;

/// A small change to one field.
#[derive(Clone, Copy)]
pub struct Nudge {
    pub field: Field,
    pub by: f64,
}

/// A field, and by how much a comparison's gap grows for each unit of it.
#[derive(Clone, Copy)]
pub struct Mover {
    pub field: Field,
    pub slope: f64,
}

pub struct Study {
    pub input: Input,
    /// What the input was made from.
    pub entry: Arc<CorpusEntry>,
    /// The part of the input that its run read.
    pub read: Input,
    fields: Vec<Field>,
    trace: Vec<Comparison>,
    positions: FxHashMap<(u32, u16), usize>,
    movers: FxHashMap<usize, Vec<Mover>>,
}

/// For how many comparisons two traces take the same way.
pub fn agreement(one: &[Comparison], other: &[Comparison]) -> usize {
    one.iter().zip(other).take_while(|(a, b)| (a.site, a.outcome) == (b.site, b.outcome)).count()
}

/// How a gap changed, allowing for integers that wrap.
pub fn change(before: &Operands, after: &Operands) -> Option<f64> {
    let change = match (gap(before)?, gap(after)?, before) {
        (Number::Int(old), Number::Int(new), &Operands::Ints { bytes, .. }) => {
            Scalar::Int { bytes, signed: true }.wrap(new - old) as f64
        }
        (old, new, _) => new.real() - old.real(),
    };
    (change.is_finite() && change != 0.0).then_some(change)
}

/// The fields of the part that was read, in about the order that they were read.
fn fields_of(read: &Input, entry: &CorpusEntry, has_arguments: bool) -> Vec<Field> {
    let mut fields = Vec::from_iter(has_arguments.then_some(Field::ArgumentCount));
    fields.extend((0..read.values.len()).map(Field::Value));
    for channel in read.text_channels().filter(|&channel| read.len(channel) > 0) {
        let text = read.text(channel);
        let is_parsed = channel.is_string()
            || entry
                .reads
                .iter()
                .any(|read| read.channel == channel && matches!(read.want, Want::Format(_)));
        let mut is_numeral = vec![false; text.len()];
        fields.push(Field::Length(channel));
        for (nth, numeral) in numerals(text).enumerate() {
            fields.push(Field::Numeral(channel, nth));
            is_numeral[numeral].fill(true);
        }
        let is_own_field =
            |&at: &usize| !is_parsed || !is_numeral[at] && !text[at].is_ascii_whitespace();
        fields.extend((0..text.len()).filter(is_own_field).map(|at| Field::byte(channel, at)));
    }
    fields
}

impl Study {
    pub fn new(mut input: Input, entry: Arc<CorpusEntry>, run: Run) -> Self {
        let (read, trace) = (run.as_read(&input), run.comparisons);
        input.values[..read.values.len()].copy_from_slice(&read.values);
        Self {
            fields: fields_of(&read, &entry, !input.arguments.is_empty()),
            positions: trace
                .iter()
                .enumerate()
                .map(|(index, event)| ((event.site, event.visit), index))
                .collect(),
            input,
            entry,
            read,
            trace,
            movers: FxHashMap::default(),
        }
    }

    pub fn trace(&self) -> &[Comparison] {
        &self.trace
    }

    pub fn events(&self) -> impl DoubleEndedIterator<Item = (usize, &Comparison)> {
        self.trace.iter().enumerate()
    }

    pub fn last_event(&self) -> Option<usize> {
        self.trace.len().checked_sub(1)
    }

    /// Where this trace has the same visit to the same site as an event of another.
    pub fn position(&self, event: &Comparison) -> Option<usize> {
        self.positions.get(&(event.site, event.visit)).copied()
    }

    pub fn movers(&self, event: usize) -> &[Mover] {
        self.movers.get(&event).map_or(&[], Vec::as_slice)
    }

    pub fn can_move(&self, event: usize) -> bool {
        self.movers.contains_key(&event)
            || matches!(self.trace[event].operands, Operands::Memory { .. })
    }

    /// Up to `most` inputs that each differ in one field. Larger nudges see through a division or a shift.
    pub fn nudges(&mut self, most: usize, smallest: bool, rng: &mut Rng) -> Vec<(Input, Nudge)> {
        let latest = self.fields.split_off(self.fields.len().saturating_sub(most / 2));
        rng.sample(&mut self.fields, most - latest.len());
        let size = if smallest { 1 } else { rng.one_of([1, 1, 1, 2, 16, 100, 256, 4096]) };
        let nudge = |&field: &Field| {
            let (old, (least, greatest)) =
                (field.get(&self.input)?, field.scalar(&self.input).range());
            let by = match old {
                // Often a flag, for which 2 is refused or means the same.
                Number::Int(1) if size == 1 => -1,
                _ if smallest => 1,
                _ => rng.sign() * size.min((greatest - least + 1) / 2),
            };
            let by = if (least..=greatest).contains(&(old.int() + by)) { by } else { -by };
            let mut input = self.input.clone();
            field.set(&mut input, old.plus(Number::Int(by)));
            Some((input, Nudge { field, by: by as f64 }))
        };
        self.fields.iter().chain(&latest).filter_map(nudge).collect()
    }

    /// The comparisons that a nudge moved. Once its run leaves this trace's way, the turns of a loop
    /// may not match and a flag may only tell of that, so a first visit counts if it ends the same way.
    /// A run that was `mended` came back, and counts whole.
    pub fn slopes(&self, nudge: Nudge, trace: &[Comparison], mended: bool) -> Vec<(usize, Mover)> {
        let agreed = agreement(&self.trace, trace);
        let slope = |(index, event): (usize, &Comparison)| {
            let is_astray = index > agreed && !mended;
            if is_astray && event.visit > 0 {
                return None;
            }
            let position = if index < agreed { index } else { self.position(event)? };
            let before = &self.trace[position];
            if before.operands == event.operands || is_astray && before.outcome != event.outcome {
                return None;
            }
            let slope = change(&before.operands, &event.operands)? / nudge.by;
            Some((position, Mover { field: nudge.field, slope }))
        };
        trace.iter().enumerate().filter_map(slope).collect()
    }

    pub fn learn(&mut self, slopes: Vec<(usize, Mover)>) {
        for (position, new) in slopes {
            let movers = self.movers.entry(position).or_default();
            if movers.len() < MOST_MOVERS && movers.iter().all(|mover| mover.field != new.field) {
                movers.push(new);
            }
        }
    }
}
