//! The input that is being explored, its trace, and which fields influence which comparisons.
//!
//! A comparison is identified by its *position*, which is its index in the baseline's trace. A
//! comparison of another run corresponds to it if it is the same visit to the same site, such as
//! the third time that the condition of one loop is tested.

use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::model::field::{Field, Leaves, numerals};
use crate::model::input::{Channel, Input};
use crate::model::run::{Comparison, Operands, Run, Want};
use crate::model::value::{Number, Scalar};
use crate::search::corpus::CorpusEntry;
use crate::search::strategies::operands::gap;
use crate::sys::rng::Rng;

/// The most fields that are recorded for one comparison. A checksum may depend on thousands.
const MAX_INFLUENCES: usize = 48;
const MAX_BUFFER_FIELDS: usize = 160;
/// The larger sizes reveal a field that is divided or shifted before it is compared.
const PROBE_SIZES: [i128; 8] = [1, 1, 1, 2, 16, 100, 256, 4096];

/// A change to a single field, from which slopes can be measured.
#[derive(Clone, Copy)]
pub struct Probe {
    pub field: Field,
    pub delta: f64,
}

/// A field that a comparison depends on.
#[derive(Clone, Copy)]
pub struct Influence {
    pub field: Field,
    /// How much the comparison's gap grows when the field grows by one.
    pub slope: f64,
}

/// An influence on the comparison at a position.
struct Measurement {
    position: usize,
    influence: Influence,
}

pub struct Baseline {
    pub input: Input,
    /// The corpus entry that the input was made from.
    pub entry: Arc<CorpusEntry>,
    /// The part of the input that its run read.
    pub consumed: Input,
    trace: Vec<Comparison>,
    /// The position of each comparison, by its site and visit.
    positions: FxHashMap<(u32, u16), usize>,
    /// The known influences on each comparison, by its position.
    influences: FxHashMap<usize, Vec<Influence>>,
}

impl Baseline {
    pub fn new(mut input: Input, entry: Arc<CorpusEntry>, run: Run) -> Self {
        let consumed = run.consumed(&input);
        // The values take on the types that the subject read them as, which gives them their
        // ranges.
        input.values[..consumed.values.len()].copy_from_slice(&consumed.values);
        let trace = run.comparisons;
        let positions = trace
            .iter()
            .enumerate()
            .map(|(position, comparison)| ((comparison.site, comparison.visit), position))
            .collect();
        Self { input, entry, consumed, trace, positions, influences: FxHashMap::default() }
    }

    pub fn trace(&self) -> &[Comparison] {
        &self.trace
    }

    /// The comparisons of the trace, with their positions.
    pub fn comparisons(&self) -> impl DoubleEndedIterator<Item = (usize, &Comparison)> {
        self.trace.iter().enumerate()
    }

    /// The position that corresponds to a comparison of another run.
    pub fn position_of(&self, comparison: &Comparison) -> Option<usize> {
        self.positions.get(&(comparison.site, comparison.visit)).copied()
    }

    pub fn influences(&self, position: usize) -> &[Influence] {
        self.influences.get(&position).map_or(&[], Vec::as_slice)
    }

    /// The positions that have any influence, in rising order.
    pub fn influenced_positions(&self) -> Vec<usize> {
        let mut positions: Vec<_> = self.influences.keys().copied().collect();
        positions.sort_unstable();
        positions
    }

    /// Whether there is a known way to change this comparison. Strings and memory have no slopes,
    /// but operand substitution can change them.
    pub fn is_controllable(&self, position: usize) -> bool {
        self.influences.contains_key(&position)
            || matches!(self.trace[position].operands, Operands::Memory { .. })
    }

    /// Makes up to `limit` inputs that each differ from the baseline in one field, and the list of
    /// those differences. With `by_one`, every field changes by one.
    pub fn make_probes(
        &self,
        limit: usize,
        by_one: bool,
        rng: &mut Rng,
    ) -> (Vec<Input>, Vec<Probe>) {
        // Half of the probes go to the last fields, which most likely decided where the run ended.
        let mut fields = self.fields();
        let last_fields = fields.split_off(fields.len().saturating_sub(limit / 2));
        // The bytes of a long text must not crowd out its few numerals.
        let (mut numerals, mut fields): (Vec<_>, Vec<_>) =
            fields.into_iter().partition(|field| matches!(field, Field::Numeral(..)));
        let room = limit - last_fields.len();
        rng.sample(&mut numerals, (room / 2).max(room.saturating_sub(fields.len())));
        rng.sample(&mut fields, room - numerals.len());
        fields.append(&mut numerals);
        let size = if by_one { 1 } else { rng.one_of(PROBE_SIZES) };

        let mut inputs = Vec::new();
        let mut probes = Vec::new();
        for field in fields.into_iter().chain(last_fields) {
            let Some(old) = field.get(&self.input) else { continue };
            let (min, max) = field.scalar(&self.input).range();
            let mut delta = match old {
                // A 1 is often a flag, for which 2 would be rejected or would mean the same.
                Number::Int(1) if size == 1 => -1,
                _ if by_one => 1,
                _ => rng.sign() * size.min((max - min + 1) / 2),
            };
            if !(min..=max).contains(&(old.int() + delta)) {
                delta = -delta;
            }
            let mut input = self.input.clone();
            field.set(&mut input, old.plus(Number::Int(delta)));
            inputs.push(input);
            probes.push(Probe { field, delta: delta as f64 });
        }
        (inputs, probes)
    }

    /// The fields of the part that was read, in roughly the order in which they were read.
    fn fields(&self) -> Vec<Field> {
        let mut fields = Vec::new();
        if !self.input.arguments.is_empty() {
            fields.push(Field::ArgumentCount);
        }
        fields.extend((0..self.consumed.values.len()).map(Field::Value));
        if let Some(case) = self.consumed.leaves() {
            return self.fields_of_calls(case);
        }
        for channel in self.consumed.text_channels() {
            if self.consumed.len(channel) > 0 {
                self.add_text_fields(channel, &mut fields);
            }
        }
        fields
    }

    /// The numbers and the texts of a test of a library, in the order of its steps.
    fn fields_of_calls(&self, case: &dyn Leaves) -> Vec<Field> {
        let mut fields: Vec<_> =
            case.numbers().into_iter().map(|(leaf, _)| Field::Leaf(leaf)).collect();
        for channel in self.consumed.text_channels() {
            if self.consumed.len(channel) > 0 || matches!(channel, Channel::Buffer(_)) {
                self.add_text_fields(channel, &mut fields);
            }
        }
        fields.sort_by_key(|field| match field {
            Field::Leaf(leaf)
            | Field::Length(Channel::Buffer(leaf))
            | Field::Numeral(Channel::Buffer(leaf), _)
            | Field::Raw { channel: Channel::Buffer(leaf), .. } => leaf.step,
            _ => u16::MAX,
        });
        fields
    }

    /// Adds a text's length, its numerals and its bytes. In text that the subject parses, digits
    /// and white space are not fields of their own, since changing one would only break the syntax.
    fn add_text_fields(&self, channel: Channel, fields: &mut Vec<Field>) {
        let text = self.consumed.text(channel);
        let mut reads = self.entry.reads.iter();
        let is_parsed = channel.is_string()
            || reads.any(|read| read.channel == channel && matches!(read.want, Want::Format(_)));

        fields.push(Field::Length(channel));
        let mut is_in_numeral = vec![false; text.len()];
        for (nth, numeral) in numerals(text).enumerate() {
            fields.push(Field::Numeral(channel, nth));
            is_in_numeral[numeral].fill(true);
        }
        // The bytes deep in a large buffer would crowd out all the other fields of a test.
        let most =
            if matches!(channel, Channel::Buffer(_)) { MAX_BUFFER_FIELDS } else { usize::MAX };
        for (at, byte) in text.iter().enumerate().take(most) {
            let is_syntax = is_parsed && (is_in_numeral[at] || byte.is_ascii_whitespace());
            if !is_syntax {
                fields.push(Field::byte(channel, at));
            }
        }
    }

    /// Records the influences that the runs of these probes reveal.
    pub fn learn_from_probes(&mut self, probes: &[Probe], runs: &[Run]) {
        let measurements: Vec<_> = (probes, runs)
            .into_par_iter()
            .map(|(probe, run)| self.measure(*probe, &run.comparisons, false))
            .collect();
        for measurement in measurements.into_iter().flatten() {
            self.record(measurement);
        }
    }

    /// Records the influences that a probe reveals now that the condition it upset is repaired.
    pub fn learn_from_repaired_probe(&mut self, probe: Probe, run: &Run) {
        for measurement in self.measure(probe, &run.comparisons, true) {
            self.record(measurement);
        }
    }

    /// Records the influences of a probe whose run had other fields changed too, to keep it on the
    /// baseline's path. Whatever change the known slopes do not explain is put down to the probe.
    /// Returns whether it found any.
    pub fn learn_from_shift(&mut self, probe: Probe, changes: &[(Field, i128)], run: &Run) -> bool {
        let shared = shared_prefix_len(&self.trace, &run.comparisons);
        let mut measurements = Vec::new();
        let pairs = self.trace.iter().zip(&run.comparisons).take(shared + 1);
        for (position, (before, after)) in pairs.enumerate() {
            if before.site != after.site || before.operands == after.operands {
                continue;
            }
            let known = self.influences(position);
            let Some(observed) = probe.slope(&before.operands, &after.operands) else { continue };
            let explained_by = |&(field, change): &(Field, i128)| {
                let influence = known.iter().find(|influence| influence.field == field);
                influence.map_or(0.0, |influence| influence.slope * change as f64)
            };
            let slope = observed - changes.iter().map(explained_by).sum::<f64>() / probe.delta;
            if slope != 0.0 && known.iter().all(|influence| influence.field != probe.field) {
                let influence = Influence { field: probe.field, slope };
                measurements.push(Measurement { position, influence });
            }
        }
        let has_learnt = !measurements.is_empty();
        measurements.into_iter().for_each(|measurement| self.record(measurement));
        has_learnt
    }

    /// Measures a slope for each comparison whose gap the probe changed.
    ///
    /// Once the probe's run has left the baseline's path, a changed operand may only reflect that.
    /// Loop iterations may no longer line up, and a flag may merely record the other path. So from
    /// there on, only a first visit to a site counts, and only if it goes the baseline's way. A
    /// repaired run has come back to the baseline's path, so all of it counts.
    fn measure(&self, probe: Probe, trace: &[Comparison], is_repaired: bool) -> Vec<Measurement> {
        let shared = shared_prefix_len(&self.trace, trace);
        let mut measurements = Vec::new();
        for (index, after) in trace.iter().enumerate() {
            let has_diverged = index > shared && !is_repaired;
            if has_diverged && after.visit > 0 {
                continue;
            }
            let position = if index < shared { Some(index) } else { self.position_of(after) };
            let Some(position) = position else { continue };
            let before = &self.trace[position];
            if before.operands == after.operands || has_diverged && before.outcome != after.outcome
            {
                continue;
            }
            if let Some(slope) = probe.slope(&before.operands, &after.operands) {
                let influence = Influence { field: probe.field, slope };
                measurements.push(Measurement { position, influence });
            }
        }
        measurements
    }

    fn record(&mut self, Measurement { position, influence }: Measurement) {
        let known = self.influences.entry(position).or_default();
        if known.len() < MAX_INFLUENCES && known.iter().all(|other| other.field != influence.field)
        {
            known.push(influence);
        }
    }
}

impl Probe {
    /// The slope of a comparison's gap, given its operands before and after this change. Returns
    /// `None` if the gap did not change by a finite amount.
    pub fn slope(self, before: &Operands, after: &Operands) -> Option<f64> {
        let change = match (gap(before)?, gap(after)?, before) {
            // The change wraps as the operands do, so a gap that overflows has not jumped.
            (Number::Int(old), Number::Int(new), &Operands::Ints { bytes, .. }) => {
                Scalar::Int { bytes, signed: true }.wrap(new - old) as f64
            }
            (old, new, _) => new.real() - old.real(),
        };
        (change.is_finite() && change != 0.0).then(|| change / self.delta)
    }
}

/// The number of comparisons for which two traces take the same path.
pub fn shared_prefix_len(one: &[Comparison], other: &[Comparison]) -> usize {
    one.iter().zip(other).take_while(|(a, b)| a.site == b.site && a.outcome == b.outcome).count()
}
