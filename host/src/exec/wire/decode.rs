//! What a worker writes: a header, and a record for each run.
//!
//! The subject shares its process with the writer of these bytes, and may have overwritten any of
//! them. So no size or offset is trusted, and no content makes the decoder panic.

use std::sync::{Arc, LazyLock};

use rustc_hash::FxHashMap;

use super::events::{decode_event, decode_outcome, decode_result_class};
use super::sizes::{COMPARISON_SIZE, COUNT_SIZE, READ_SIZE, RECORD_SIZE, RESULTS_HEADER_SIZE};
use crate::exec::scanf;
use crate::model::calls::Event;
use crate::model::input::Channel;
use crate::model::run::{Comparison, End, Limit, Operands, Path, Read, Refusal, Run, Token, Want};
use crate::model::value::{Part, Scalar};
use crate::sys::text::Text;

// The flags of a record.
const DOUBTFUL: u8 = 1;
const STARVED: u8 = 2;
const ALL_COUNTERS: u8 = 4;
const GUESSED: u8 = 8;
const HAS_OUTCOMES: u8 = 16;

/// What a read asks for if it is an event.
const WANT_EVENT: u16 = 6;

// The channel of a read.
const CHANNEL_VALUES: u16 = 0;
const CHANNEL_STDIN: u16 = 1;
const CHANNEL_FIRST_FILE: u16 = 2;
const CHANNEL_FIRST_VARIABLE: u16 = 0x100;

// The kind of a comparison, unless it is of integers. Then the kind is their size.
const COMPARED_REALS: u16 = 16;
const COMPARED_TEXT: u16 = 17;

/// The hash that a worker reports for a run that printed `stdout`. If it has written to any file,
/// `files` are all that it left in its folder, and otherwise none.
pub fn hash_results<'a>(stdout: &[u8], files: impl Iterator<Item = (&'a String, &'a Text)>) -> u32 {
    let of_files =
        files.map(|(name, content)| hash_bytes(&[name.as_bytes(), b"\0", &content.0].concat()));
    of_files.fold(hash_bytes(stdout), u32::wrapping_add)
}

fn hash_bytes(bytes: &[u8]) -> u32 {
    const FNV_PRIME: u32 = 16_777_619;
    bytes
        .iter()
        .fold(0, |hash, &byte| (hash ^ u32::from(byte)).wrapping_mul(FNV_PRIME).wrapping_add(1))
}

/// Takes numbers off the front of a slice. Each method gives `None` if too few bytes are left.
struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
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

    /// Takes an array of `count` structs of this size, and gives a reader for each.
    fn entries(
        &mut self,
        count: u32,
        size: usize,
    ) -> Option<impl ExactSizeIterator<Item = Reader<'a>> + use<'a>> {
        Some(self.take(count as usize * size)?.chunks_exact(size).map(Reader))
    }
}

/// A `struct results`.
pub struct ResultsHeader {
    /// How many records follow.
    pub done: usize,
    /// Their size in bytes.
    pub size: usize,
    /// Whether the worker has ended itself, because a run left it unfit to go on.
    pub retiring: bool,
}

pub fn decode_results_header(bytes: [u8; RESULTS_HEADER_SIZE]) -> ResultsHeader {
    let word = |index: usize| u32::from_ne_bytes(bytes.as_chunks().0[index]) as usize;
    ResultsHeader { done: word(0), size: word(1), retiring: word(2) != 0 }
}

/// A `struct record`. The logs whose lengths it gives follow it.
struct Record {
    end: End,
    flags: u8,
    place: u32,
    steps: u64,
    effort: u64,
    signature: u32,
    output_hash: u32,
    counts: u32,
    reads: u32,
    comparisons: u32,
    kinds: u32,
    notes: u32,
    stdin_used: u32,
    size: u32,
    reached: u32,
    path: Path,
}

impl Record {
    fn decode(bytes: &[u8; RECORD_SIZE]) -> Option<Self> {
        let mut reader = Reader(bytes);
        let [end, code, flags, _unused] = reader.array()?;
        Some(Self {
            end: decode_end(end, code)?,
            flags,
            place: reader.u32()?,
            steps: reader.u64()?,
            effort: reader.u64()?,
            signature: reader.u32()?,
            output_hash: reader.u32()?,
            counts: reader.u32()?,
            reads: reader.u32()?,
            comparisons: reader.u32()?,
            kinds: reader.u32()?,
            notes: reader.u32()?,
            stdin_used: reader.u32()?,
            size: reader.u32()?,
            reached: reader.u32()?,
            path: Path { hash: reader.u32()?, decisions: reader.u32()? },
        })
    }

    fn has(&self, flag: u8) -> bool {
        self.flags & flag != 0
    }

    /// Most runs exit and show nothing new. Their types are not decoded, which saves an allocation.
    /// The types of a run that was killed are not known.
    fn needs_types(&self) -> bool {
        let has_logs = self.counts > 0 || self.reads > 0 || self.comparisons > 0;
        let is_of_interest =
            self.has(ALL_COUNTERS) || has_logs || !matches!(self.end, End::Exit(_));
        let was_killed = self.stdin_used == u32::MAX;
        is_of_interest && !was_killed
    }

    /// The run, still without what its logs hold.
    fn to_run(&self) -> Run {
        Run {
            place: self.place,
            steps: self.steps,
            work: self.effort,
            doubtful: self.has(DOUBTFUL),
            guessed: self.has(GUESSED),
            starved: self.has(STARVED),
            signature: self.signature,
            has_all_counts: self.has(ALL_COUNTERS),
            values_read: self.kinds as usize,
            stdin_used: self.stdin_used,
            output_hash: self.output_hash,
            path: self.path,
            ..Run::killed(self.end)
        }
    }
}

/// `end` is an `enum end`, and `code` is its exit status, its signal or its kind of refusal.
fn decode_end(end: u8, code: u8) -> Option<End> {
    Some(match end {
        0 => End::Exit(code),
        1 => End::Abort,
        2 => End::by_signal(code),
        3 => End::Over(Limit::Steps),
        4 => End::Over(Limit::ReadsPastEnd),
        5 => End::Over(Limit::Waiting),
        6 => End::Over(Limit::Output),
        7 => End::Over(Limit::Memory),
        8 => End::Over(Limit::Processes),
        9 => End::Unfit,
        10 => End::Refused(match code {
            1 => Refusal::SleptLong,
            2 => Refusal::ChangedProcess,
            _ => Refusal::LeftConfinement,
        }),
        _ => return None,
    })
}

/// Turns records into runs.
#[derive(Default)]
pub struct Decoder {
    /// The `scanf` formats that have been parsed, since the same few come in every run.
    formats: FxHashMap<Vec<u8>, Arc<[Token]>>,
}

impl Decoder {
    /// Takes one record off the front, or gives `None` if it is damaged. The run's `work` is only
    /// what the worker counted beside the steps.
    pub fn decode(&mut self, records: &mut &[u8]) -> Option<Run> {
        let (fixed, logs) = records.split_first_chunk()?;
        let record = Record::decode(fixed)?;
        // Most runs have no logs but the kinds of their values, and nothing needs those.
        if !record.needs_types() && record.reached == 0 && record.stdin_used != u32::MAX {
            *records = records.get((record.size as usize).max(RECORD_SIZE)..)?;
            return Some(record.to_run());
        }
        let mut reader = Reader(logs);
        let (counts, _) = reader.take(record.counts as usize * COUNT_SIZE)?.as_chunks();
        let reads = reader.entries(record.reads, READ_SIZE)?;
        let (comparisons, _) =
            reader.take(record.comparisons as usize * COMPARISON_SIZE)?.as_chunks();
        let kinds = reader.take(record.kinds as usize)?;
        let reached = reader.take(record.reached as usize)?;
        let notes = reader.take(record.notes as usize)?;

        let mut run = record.to_run();
        if record.needs_types() && record.has(HAS_OUTCOMES) {
            run.outcomes = Some(kinds.iter().copied().map(decode_outcome).collect());
        } else if record.needs_types() {
            let types = &*TYPES;
            run.types = Some(kinds.iter().map(|&kind| types[usize::from(kind)]).collect());
        }
        if record.has(HAS_OUTCOMES) && (record.has(ALL_COUNTERS) || !reached.is_empty()) {
            run.result_classes = kinds.iter().copied().map(decode_result_class).collect();
        }
        run.slots_reached = reached.into();
        run.counts = counts.iter().map(decode_count).collect();
        run.reads.reserve(reads.len());
        for read in reads {
            match event_in(Reader(read.0), notes) {
                Some(event) => run.events.push(event),
                None => run.reads.extend(self.decode_read(read, notes)),
            }
        }
        run.comparisons
            .extend(comparisons.iter().map(|comparison| decode_comparison(comparison, notes)));
        *records = records.get((record.size as usize).max(RECORD_SIZE)..)?;
        Some(run)
    }

    /// Decodes a `struct read`. Any format or name that it refers to is a C string in `notes`.
    fn decode_read(&mut self, mut reader: Reader, notes: &[u8]) -> Option<Read> {
        let state = reader.u64()?;
        let site = reader.u32()?;
        let start = reader.u32()?;
        let end = reader.u32()?;
        let detail = reader.u32()? as usize;
        let region = reader.u32()?;
        let channel = match reader.u16()? {
            CHANNEL_VALUES => Channel::Values,
            CHANNEL_STDIN => Channel::Stdin,
            variable @ CHANNEL_FIRST_VARIABLE.. => Channel::Variable(variable as u8),
            file => Channel::File(u8::try_from(file - CHANNEL_FIRST_FILE).ok()?),
        };
        let note = || notes.get(detail..)?.split(|&byte| byte == 0).next();
        // These are the members of `enum want`.
        let want = match reader.u16()? {
            0 => Want::Value(decode_kind(detail as u8).0),
            1 => Want::Format(self.format(note().unwrap_or_default())),
            2 => Want::Line { room: detail },
            3 => Want::Bytes(detail),
            4 => Want::File(note()?.into()),
            5 => Want::Variable(note()?.into()),
            _ => return None,
        };
        Some(Read { want, channel, start, end: end.max(start), site, state, region })
    }

    fn format(&mut self, text: &[u8]) -> Arc<[Token]> {
        // A subject may make its formats from its input, and so have no end of them.
        const MAX_REMEMBERED: usize = 1024;
        if let Some(tokens) = self.formats.get(text) {
            return Arc::clone(tokens);
        }
        let tokens: Arc<[Token]> = scanf::tokens(text).into();
        if self.formats.len() < MAX_REMEMBERED {
            self.formats.insert(text.to_vec(), Arc::clone(&tokens));
        }
        tokens
    }
}

/// Decodes a `struct count`.
fn decode_count(&[a, b, c, d, e, f, g, h]: &[u8; COUNT_SIZE]) -> (u32, u32) {
    (u32::from_ne_bytes([a, b, c, d]), u32::from_ne_bytes([e, f, g, h]))
}

/// The event in a `struct read`, if it holds one.
fn event_in(mut reader: Reader, notes: &[u8]) -> Option<Event> {
    let _state = reader.u64()?;
    let [which, step, size, detail, _region] = [(); 5].map(|()| reader.u32().unwrap_or_default());
    let kind = reader.u16()?;
    if reader.u16()? != WANT_EVENT {
        return None;
    }
    decode_event(kind, step, which, size, notes.get(detail as usize..)?)
}

/// Decodes a `struct comparison`. Having no way to fail makes this several times quicker, and a
/// damaged one only gives the search a hint that leads nowhere.
fn decode_comparison(bytes: &[u8; COMPARISON_SIZE], notes: &[u8]) -> Comparison {
    let u64_at = |offset: usize| u64::from_ne_bytes(bytes.as_chunks().0[offset / 8]);
    let u32_at = |offset: usize| u32::from_ne_bytes(bytes.as_chunks().0[offset / 4]);
    let u16_at = |offset: usize| u16::from_ne_bytes(bytes.as_chunks().0[offset / 2]);
    let left = u64_at(0);
    let right = u64_at(8);
    let site = u32_at(16);
    let outcome = u32_at(20);
    let kind = u16_at(24);
    let visit = u16_at(26);
    let right_is_constant = u32_at(28) != 0;
    let operands = match kind {
        1..=8 => Operands::Ints { left, right, bytes: kind as u8, right_is_constant },
        COMPARED_REALS => {
            Operands::Reals { left: f64::from_bits(left), right: f64::from_bits(right) }
        }
        _ => Operands::Memory {
            sides: decode_sides(left, right, notes),
            is_text: kind == COMPARED_TEXT,
        },
    };
    Comparison { site, visit, outcome, operands }
}

/// The bytes of both sides of a comparison of memory. Each operand holds an offset into the notes
/// in its low half, and a size in its high half.
#[cold]
fn decode_sides(left: u64, right: u64, notes: &[u8]) -> Arc<[Vec<u8>; 2]> {
    Arc::new([left, right].map(|operand| {
        let offset = operand as u32 as usize;
        let size = (operand >> 32) as usize;
        notes.get(offset..offset + size).unwrap_or_default().to_vec()
    }))
}

/// What [`decode_kind`] gives for each byte. Every run that aborts has its types decoded.
static TYPES: LazyLock<[(Scalar, Part); 256]> =
    LazyLock::new(|| std::array::from_fn(|kind| decode_kind(kind as u8)));

/// The type that a value was read as. From the top down, the byte has two bits for the part, two
/// for the class of the type, and four for its size.
fn decode_kind(kind: u8) -> (Scalar, Part) {
    const SIGNED: u8 = 1;
    const REAL: u8 = 2;
    const BOOL: u8 = 3;
    let class = (kind >> 4) & 0b11;
    let bytes = kind & 0b1111;
    let scalar = match class {
        BOOL => Scalar::Bool,
        REAL if bytes == 4 => Scalar::Float,
        REAL => Scalar::Double,
        _ => Scalar::Int { bytes: bytes.clamp(1, 8), signed: class == SIGNED },
    };
    let part = match kind >> 6 {
        0 => Part::Whole,
        1 => Part::OpensObject,
        _ => Part::InsideObject,
    };
    (scalar, part)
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
