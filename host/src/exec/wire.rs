//! The bytes that workers read and write. runtime/worker/wire.h is the other side of this file.

use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::schedule::Slot;
use super::{Request, scanf};
use crate::frontend::WorkerImage;
use crate::model::input::{Channel, Input, MAX_VALUES, Variable};
use crate::model::run::{Comparison, End, Limit, Operands, Path, Read, Refusal, Run, Token, Want};
use crate::model::value::{Part, Scalar};

const LAYOUT_SIZE: usize = 64;
const RECORD_SIZE: usize = 72;
const ENTRY_SIZE: usize = 32;
pub const RESULTS_HEADER_SIZE: usize = 16;
/// A record's full logs of reads and comparisons, its kinds, its slots and its notes.
const LARGEST_DETAILS: usize = (4096 + 16384) * ENTRY_SIZE + MAX_VALUES + (1 << 10) + (1 << 16);

fn put_words(bytes: &mut Vec<u8>, words: impl IntoIterator<Item = usize>) {
    words.into_iter().for_each(|word| bytes.extend((word as u32).to_ne_bytes()));
}

/// Where each part of the batch lies.
pub struct Layout {
    pub weights_at: usize,
    pub doubtful_weights_at: usize,
    pub ceilings_at: usize,
    pub inputs_at: usize,
    pub largest_record: usize,
}

impl Layout {
    /// Also gives the bytes that the batch starts with.
    pub fn new(image: &WorkerImage) -> (Self, Vec<u8>) {
        let state_at = LAYOUT_SIZE + 16 * image.counters.len();
        let scalars_at = state_at + 16 * image.state.len();
        let thresholds_at = scalars_at + 16 * image.scalars.len();
        let weights_at = (thresholds_at + 4 * image.thresholds.len()).next_multiple_of(64);
        let table = (4 * image.counter_count()).next_multiple_of(64);
        let layout = Self {
            weights_at,
            doubtful_weights_at: weights_at + table,
            ceilings_at: weights_at + 2 * table,
            inputs_at: weights_at + 3 * table,
            largest_record: RESULTS_HEADER_SIZE
                + RECORD_SIZE
                + 8 * (image.counter_count() + 2)
                + LARGEST_DETAILS,
        };
        let mut bytes = [image.code.start, image.code.size].map(u64::to_ne_bytes).concat();
        put_words(&mut bytes, [image.counters.len(), LAYOUT_SIZE, image.state.len(), state_at]);
        put_words(&mut bytes, [image.scalars.len(), scalars_at]);
        put_words(&mut bytes, [image.thresholds.len(), thresholds_at]);
        put_words(&mut bytes, [weights_at, layout.doubtful_weights_at, layout.ceilings_at]);
        put_words(&mut bytes, [layout.largest_record]);
        let spans = image.counters.iter().chain(&image.state).chain(&image.scalars);
        bytes.extend(spans.flat_map(|span| [span.start, span.size]).flat_map(u64::to_ne_bytes));
        bytes.extend(image.thresholds.iter().flat_map(|threshold| threshold.to_ne_bytes()));
        (layout, bytes)
    }
}

/// No fewer bytes than the inputs take in a batch, and a multiple of 8.
pub fn largest_encoding<'a>(inputs: impl IntoIterator<Item = &'a Input>) -> usize {
    let size = |input: &Input| {
        let names = input.files.len() + input.variables.len();
        (72 + 9 * input.size() + 256 * names).next_multiple_of(8)
    };
    inputs.into_iter().map(size).sum()
}

/// Fills `bytes` with the inputs, in the order of the slots.
pub fn encode_inputs(inputs: &[Input], slots: &[Slot], inputs_at: usize, bytes: &mut Vec<u8>) {
    bytes.clear();
    bytes.resize(4 * slots.len(), 0);
    for (index, slot) in slots.iter().enumerate() {
        let (input, start) = (&inputs[slot.input], bytes.len().next_multiple_of(8));
        bytes.resize(start, 0);
        bytes[4 * index..][..4].copy_from_slice(&((inputs_at + start) as u32).to_ne_bytes());
        put_words(bytes, [0, input.values.len(), input.arguments.len()]);
        bytes.extend((input.files.len() as u16).to_ne_bytes());
        bytes.extend((input.variables.len() as u16).to_ne_bytes());
        put_words(bytes, [slot.known_reads as usize, slot.shared_values]);
        put_words(bytes, [slot.switch.mutant as usize, slot.switch.most_decisions as usize]);
        let body = bytes.len();
        bytes.extend(input.values.iter().flat_map(|value| value.bits().to_ne_bytes()));
        bytes.extend(input.values.iter().map(|value| u8::from(value.scalar.is_real())));
        let variables: Vec<_> = input.variables.iter().map(Variable::entry).collect();
        let files = input.files.iter().flat_map(|file| [file.name.as_bytes(), &file.content]);
        let texts = [&input.stdin].into_iter().chain(&input.arguments).chain(&variables);
        for blob in texts.map(Vec::as_slice).chain(files) {
            put_words(bytes, [blob.len()]);
            bytes.extend_from_slice(blob);
            bytes.push(0);
        }
        let size = (bytes.len() - body) as u32;
        bytes[start..][..4].copy_from_slice(&size.to_ne_bytes());
    }
}

pub fn encode_command(
    inputs_at: usize,
    slots: Range<usize>,
    request: &Request,
    fork: bool,
) -> Vec<u8> {
    let Request { counts, reads, comparisons, disturbed, output_hash, .. } = *request;
    let flags = [counts, reads, comparisons, disturbed, output_hash, fork];
    let flags = flags.iter().rfold(0, |bits, &flag| bits << 1 | usize::from(flag));
    let mut bytes = Vec::new();
    put_words(&mut bytes, [slots.start, slots.end, flags, inputs_at]);
    let limits = request.limits;
    bytes.extend(
        [limits.steps, limits.heap, limits.output, limits.reads_past_end]
            .map(u64::to_ne_bytes)
            .concat(),
    );
    bytes
}

/// What a worker gives as the hash of this output.
pub fn hash_output(output: &[u8]) -> u32 {
    output
        .iter()
        .fold(0, |hash, &byte| (hash ^ u32::from(byte)).wrapping_mul(16_777_619).wrapping_add(1))
}

/// The subject shares its process with the writer of these bytes, so none of them is trusted.
struct Bytes<'a>(&'a [u8]);

impl<'a> Bytes<'a> {
    fn take(&mut self, size: usize) -> Option<&'a [u8]> {
        self.0.split_off(..size)
    }

    fn array<const N: usize>(&mut self) -> Option<[u8; N]> {
        self.take(N)?.try_into().ok()
    }

    fn u16(&mut self) -> Option<u16> {
        self.array().map(u16::from_ne_bytes)
    }

    fn u32(&mut self) -> Option<u32> {
        self.array().map(u32::from_ne_bytes)
    }

    fn u64(&mut self) -> Option<u64> {
        self.array().map(u64::from_ne_bytes)
    }

    fn entries(
        &mut self,
        count: u32,
        size: usize,
    ) -> Option<impl ExactSizeIterator<Item = Bytes<'a>> + use<'a>> {
        Some(self.take(count as usize * size)?.chunks_exact(size).map(Bytes))
    }
}

pub struct ResultsHeader {
    pub done: usize,
    pub size: usize,
    pub retiring: bool,
}

pub fn decode_results_header(bytes: [u8; RESULTS_HEADER_SIZE]) -> ResultsHeader {
    let word = |index: usize| u32::from_ne_bytes(bytes.as_chunks().0[index]) as usize;
    ResultsHeader { done: word(0), size: word(1), retiring: word(2) != 0 }
}

fn decode_end(end: u8, code: u8) -> Option<End> {
    let limits = [
        Limit::Steps,
        Limit::ReadsPastEnd,
        Limit::Waiting,
        Limit::Output,
        Limit::Memory,
        Limit::Processes,
    ];
    Some(match end {
        0 => End::Exit(code),
        1 => End::Abort,
        2 => End::by_signal(code),
        9 => End::Unfit,
        10 => End::Refused(match code {
            1 => Refusal::SleptLong,
            2 => Refusal::ChangedProcess,
            _ => Refusal::LeftConfinement,
        }),
        _ => End::Over(*limits.get(usize::from(end) - 3)?),
    })
}

#[derive(Default)]
pub struct Decoder {
    formats: FxHashMap<Vec<u8>, Arc<[Token]>>,
}

impl Decoder {
    /// Takes one record off the front. Its `work` is only what the worker counted beside the steps.
    pub fn decode(&mut self, records: &mut &[u8]) -> Option<Run> {
        let mut bytes = Bytes(records);
        let [end, code, flags, _] = bytes.array()?;
        let (end, place, steps, effort) =
            (decode_end(end, code)?, bytes.u32()?, bytes.u64()?, bytes.u64()?);
        let mut words = [0; 12];
        words.iter_mut().try_for_each(|word| bytes.u32().map(|read| *word = read))?;
        let [
            signature,
            output_hash,
            counts,
            reads,
            comparisons,
            kinds,
            notes,
            stdin_used,
            size,
            reached,
            path,
            decisions,
        ] = words;
        let counts = bytes.entries(counts, 8)?;
        let reads = bytes.entries(reads, ENTRY_SIZE)?;
        let comparisons = bytes.take(comparisons as usize * ENTRY_SIZE)?.as_chunks().0;
        let (kinds, reached) = (bytes.take(kinds as usize)?, bytes.take(reached as usize)?);
        let notes = bytes.take(notes as usize)?;
        let has_all_counts = flags & 4 != 0;
        let has_news = has_all_counts
            || counts.len() + reads.len() + comparisons.len() > 0
            || !matches!(end, End::Exit(_));
        let was_killed = stdin_used == u32::MAX;

        let mut run = Run {
            place,
            steps,
            work: effort,
            doubtful: flags & 1 != 0,
            guessed: flags & 8 != 0,
            starved: flags & 2 != 0,
            signature,
            has_all_counts,
            types: (has_news && !was_killed)
                .then(|| kinds.iter().map(|&kind| decode_kind(kind)).collect()),
            values_read: kinds.len(),
            stdin_used,
            output_hash,
            path: Path { hash: path, decisions },
            slots_reached: reached.into(),
            ..Run::killed(end)
        };
        run.counts.reserve(counts.len());
        run.counts.extend(counts.filter_map(|mut count| count.u32().zip(count.u32())));
        run.reads.reserve(reads.len());
        run.reads.extend(reads.filter_map(|read| self.decode_read(read, notes)));
        run.comparisons
            .extend(comparisons.iter().map(|comparison| decode_comparison(comparison, notes)));
        *records = records.get((size as usize).max(RECORD_SIZE)..)?;
        Some(run)
    }

    fn decode_read(&mut self, mut bytes: Bytes, notes: &[u8]) -> Option<Read> {
        let (state, site, start, end) = (bytes.u64()?, bytes.u32()?, bytes.u32()?, bytes.u32()?);
        let (detail, region) = (bytes.u32()? as usize, bytes.u32()?);
        let channel = match bytes.u16()? {
            0 => Channel::Values,
            1 => Channel::Stdin,
            variable @ 0x100.. => Channel::Variable(variable as u8),
            file => Channel::File(u8::try_from(file - 2).ok()?),
        };
        let note = || notes.get(detail..)?.split(|&byte| byte == 0).next();
        let want = match bytes.u16()? {
            0 => Want::Value(decode_kind(detail as u8).0),
            1 => Want::Format(self.format(note().unwrap_or_default())),
            2 => Want::Line { room: detail },
            3 => Want::Bytes(detail),
            4 => Want::File(note()?.into()),
            _ => Want::Variable(note()?.into()),
        };
        Some(Read { want, channel, start, end: end.max(start), site, state, region })
    }

    fn format(&mut self, text: &[u8]) -> Arc<[Token]> {
        // A subject may make its formats from its input.
        const MOST_REMEMBERED: usize = 1024;
        if let Some(tokens) = self.formats.get(text) {
            return Arc::clone(tokens);
        }
        let tokens: Arc<[Token]> = scanf::tokens(text).into();
        if self.formats.len() < MOST_REMEMBERED {
            self.formats.insert(text.to_vec(), Arc::clone(&tokens));
        }
        tokens
    }
}

/// It cannot fail, which makes it several times quicker. A trampled one gives a comparison that leads nowhere.
fn decode_comparison(bytes: &[u8; ENTRY_SIZE], notes: &[u8]) -> Comparison {
    let [left, right] = [0, 1].map(|at| u64::from_ne_bytes(bytes.as_chunks().0[at]));
    let [site, outcome, constant] = [4, 5, 7].map(|at| u32::from_ne_bytes(bytes.as_chunks().0[at]));
    let [kind, visit] = [12, 13].map(|at| u16::from_ne_bytes(bytes.as_chunks().0[at]));
    let operands = match kind {
        1..=8 => {
            Operands::Ints { left, right, bytes: kind as u8, right_is_constant: constant != 0 }
        }
        16 => Operands::Reals { left: f64::from_bits(left), right: f64::from_bits(right) },
        _ => Operands::Memory { sides: decode_sides([left, right], notes), is_text: kind == 17 },
    };
    Comparison { site, visit, outcome, operands }
}

#[cold]
fn decode_sides(places: [u64; 2], notes: &[u8]) -> Arc<[Vec<u8>; 2]> {
    let side = |at: u64| notes.get(at as u32 as usize..)?.get(..(at >> 32) as usize);
    Arc::new(places.map(|at| side(at).unwrap_or_default().to_vec()))
}

/// The scalar and the part that the runtime means by a byte.
fn decode_kind(kind: u8) -> (Scalar, Part) {
    let scalar = match (kind & 0x30, kind & 0x0f) {
        (0x30, _) => Scalar::Bool,
        (0x20, 4) => Scalar::Float,
        (0x20, _) => Scalar::Double,
        (class, bytes) => Scalar::Int { bytes: bytes.clamp(1, 8), signed: class == 0x10 },
    };
    (
        scalar,
        [Part::Whole, Part::OpensObject, Part::InsideObject, Part::InsideObject]
            [usize::from(kind >> 6)],
    )
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: proptest::test_runner::RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn a_trampled_record_is_refused_or_consumed(words in prop::collection::vec(prop_oneof![20 => 0..4u32, 1 => any::<u32>()], 0..120)) {
            let bytes: Vec<u8> = words.into_iter().flat_map(u32::to_ne_bytes).collect();
            let mut rest = &bytes[..];
            let decoded = Decoder::default().decode(&mut rest).is_some();
            prop_assert_eq!(decoded, rest.len() < bytes.len());
        }
    }
}
