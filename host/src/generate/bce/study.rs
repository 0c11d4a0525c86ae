//! One traced input, and what is known about which of its fields move which comparison.

use rustc_hash::FxHashMap;

use crate::corpus::Entry;
use crate::field::{Field, numerals};
use crate::generate::operands::gap;
use crate::input::{Channel, Input};
use crate::outcome::{Comparison, Operands, Want};
use crate::rng::Rng;
use crate::value::{Number, Scalar};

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
fn fields_of(read: &Input, entry: &Entry, has_arguments: bool) -> Vec<Field> {
    let mut fields = Vec::from_iter(has_arguments.then_some(Field::ArgumentCount));
    fields.extend((0..read.values.len()).map(Field::Value));
    for channel in read.text_channels().filter(|&channel| read.len(channel) > 0) {
        let text = read.text(channel);
        let is_parsed = matches!(channel, Channel::Argument(_))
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
    /// `read` is the part of `input` that the traced run read.
    pub fn new(read: Input, mut input: Input, entry: &Entry, trace: Vec<Comparison>) -> Self {
        input.values[..read.values.len()].copy_from_slice(&read.values);
        Self {
            fields: fields_of(&read, entry, !input.arguments.is_empty()),
            positions: trace
                .iter()
                .enumerate()
                .map(|(index, event)| ((event.site, event.visit), index))
                .collect(),
            input,
            trace,
            movers: FxHashMap::default(),
        }
    }

    pub fn trace(&self) -> &[Comparison] {
        &self.trace
    }

    pub fn events(&self) -> impl Iterator<Item = (usize, &Comparison)> {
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
            let by = if smallest { 1 } else { rng.sign() * size.min((greatest - least + 1) / 2) };
            let by = if (least..=greatest).contains(&(old.int() + by)) { by } else { -by };
            let mut input = self.input.clone();
            field.set(&mut input, old.plus(Number::Int(by)));
            Some((input, Nudge { field, by: by as f64 }))
        };
        self.fields.iter().chain(&latest).filter_map(nudge).collect()
    }

    /// Learns slopes from a nudged run, as far as it kept to this trace's way.
    /// A run that was `mended` counts to its end, since it came back to that way.
    pub fn learn(&mut self, nudge: Nudge, trace: &[Comparison], mended: bool) {
        let agreed = agreement(&self.trace, trace);
        for (index, event) in
            trace.iter().enumerate().take(if mended { usize::MAX } else { agreed + 1 })
        {
            let Some(position) = (if index < agreed { Some(index) } else { self.position(event) })
            else {
                continue;
            };
            let Some(change) = change(&self.trace[position].operands, &event.operands) else {
                continue;
            };
            let movers = self.movers.entry(position).or_default();
            if movers.len() < MOST_MOVERS && movers.iter().all(|mover| mover.field != nudge.field) {
                movers.push(Mover { field: nudge.field, slope: change / nudge.by });
            }
        }
    }
}
