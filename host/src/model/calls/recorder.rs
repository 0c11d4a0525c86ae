//! Turns what the probes of a test showed into checks, and ranks each. A value that differed
//! between the runs gets none.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use super::case::TestCase;
use super::reading::{Reading, WrittenFile, steady_calls, steady_reading};
use super::recording::{Rank, Recording};
use super::step::{Access, Call, Check, Expected, Place, Probe, Root, Step, Value, VariableId};
use super::variables::{Located, Variables};

/// The main call must check at most this many outputs in one variable.
const MOST_PER_ROOT: usize = 24;
/// It must check its calls of stubs if it makes no more than this many.
const FEW_STUB_CALLS: i128 = 6;
/// No more than this many bytes of a buffer or a string are checked.
const LONGEST_BYTES: usize = 256;
/// A check for writes that should not happen looks at this many bytes.
const MARGIN: usize = 4;

impl TestCase {
    /// Makes checks of the probes in this test. Each run has a reading for each probe. See
    /// [`steady_reading`] for the two kinds of run.
    pub fn record(&self, runs: &[Vec<Reading>], resized: &[Vec<Reading>]) -> Recording {
        let main_call = self.main_call().unwrap_or(0);
        let mut recorder = Recorder {
            probed: self,
            variables: self.variables(),
            recording: Recording {
                case: Self { steps: Vec::new(), is_recorded: true, ..self.clone() },
                ranks: Vec::new(),
                varying: 0,
            },
            last_seen: HashMap::new(),
            call_at: None,
            is_main: false,
            required_of_root: HashMap::new(),
            stub_calls: 0,
            has_called_stubs: false,
        };
        let mut nth_probe = 0;
        for (index, step) in self.steps.iter().enumerate() {
            if let Step::Check(Check { probe, .. }) = &**step {
                recorder.probe(
                    probe,
                    &runs[0][nth_probe],
                    steady_reading(runs, resized, nth_probe),
                );
                if *probe == Probe::StubCalls && recorder.call_at.is_some() {
                    let logs = runs.iter().chain(resized).map(|run| &run[nth_probe]);
                    recorder.stub_log(steady_calls(logs));
                }
                nth_probe += 1;
            } else {
                recorder.is_main = index >= main_call;
                recorder.keep(step);
            }
        }
        recorder.recording
    }
}

struct Recorder<'a> {
    probed: &'a TestCase,
    variables: Variables<'a>,
    recording: Recording,
    /// What each probe showed last in the first run.
    last_seen: HashMap<&'a Probe, &'a Reading>,
    /// The index in the recording of the call whose probes come now. It is `None` among the probes
    /// that come before a call.
    call_at: Option<usize>,
    /// That call is the main one, or reads back what the main one did.
    is_main: bool,
    required_of_root: HashMap<Root, usize>,
    /// How often that call has called stubs.
    stub_calls: i128,
    /// Whether any call so far has.
    has_called_stubs: bool,
}

impl<'a> Recorder<'a> {
    fn keep(&mut self, step: &Arc<Step>) {
        if step.call().is_some() && self.has_called_stubs {
            self.ignore(Probe::StubCalls);
        }
        let steps = &mut self.recording.case.steps;
        self.call_at = step.call().map(|_| steps.len());
        self.required_of_root.clear();
        steps.push(Arc::clone(step));
    }

    /// Throws away the output or the log of stubs' calls, so that it does not reach a later check.
    fn ignore(&mut self, probe: Probe) {
        let check = Check { probe, expected: Expected::Anything };
        self.recording.case.steps.push(Arc::new(Step::Check(check)));
    }

    fn push(&mut self, probe: Probe, expected: Expected, rank: Rank) {
        self.recording.case.steps.push(Arc::new(Step::Check(Check { probe, expected })));
        self.recording.ranks.push(rank);
    }

    /// The rank of something that any caller can see.
    fn rank_of_output(&self, has_changed: bool) -> Rank {
        match (self.is_main, has_changed) {
            (true, true) => Rank::Required,
            (true, false) => Rank::Minor,
            (false, _) => Rank::Earlier,
        }
    }

    /// `first` is what the first run showed, and `steady` what all runs agree on.
    fn probe(&mut self, probe: &'a Probe, first: &'a Reading, steady: Option<Reading>) {
        let before = self.last_seen.insert(probe, first);
        let Some(call_at) = self.call_at else { return };
        if steady.is_none() && !matches!(probe, Probe::Place(place) if self.is_internal(place)) {
            self.recording.varying += 1;
        }
        match (probe, steady) {
            (Probe::ExitStatus, steady) if *first != Reading::Nothing => {
                if let Step::Call(call) = self.recording.case.step_mut(call_at) {
                    call.stops = true;
                    call.result = None;
                }
                if let Some(Reading::Integer(status)) = steady {
                    self.push(Probe::ExitStatus, Expected::Integer(status), Rank::Required);
                }
            }
            (Probe::Output, Some(Reading::Bytes(output))) => {
                let rank = if output.is_empty() { Rank::Silence } else { Rank::Required };
                self.push(Probe::Output, text_or_bytes(output), rank);
            }
            (Probe::Output, _) => self.ignore(Probe::Output),
            (Probe::Stream(_), Some(Reading::Bytes(bytes))) => {
                let rank = self.rank_of_output(before != Some(first));
                self.push(probe.clone(), text_or_bytes(bytes), rank);
            }
            (Probe::Files, Some(Reading::Files(files))) => self.files(&files, before),
            (Probe::StubCallCount, steady) => self.stub_call_count(first, steady),
            (Probe::LiveBlocks, steady) => {
                if let Some(Reading::Integer(blocks)) = steady {
                    let rank = self.rank_of_output(first != before.unwrap_or(&Reading::Integer(0)));
                    // How many blocks an object takes is the library's affair. That none is left is
                    // not.
                    let rank = if blocks > 0 { rank.max(Rank::Internal) } else { rank };
                    self.push(Probe::LiveBlocks, Expected::Integer(blocks), rank);
                }
                // This is the last probe of a call. Any that follow come before the next one.
                self.call_at = None;
            }
            (Probe::Place(place), Some(reading)) => {
                let before = before.filter(|before| **before != Reading::Nothing);
                self.place(place, before, first, reading);
            }
            _ => {}
        }
    }

    fn files(&mut self, files: &BTreeMap<Vec<u8>, WrittenFile>, before: Option<&Reading>) {
        let none = BTreeMap::new();
        let before = match before {
            Some(Reading::Files(before)) => before,
            _ => &none,
        };
        for (name, file) in files {
            let rank = self.rank_of_output(before.get(name) != Some(file));
            let is_whole = file.size == file.start.len() as u64;
            let is_text = is_whole && file.size > 0 && !file.start.contains(&0);
            if is_text {
                self.push(Probe::File(name.clone()), Expected::Text(file.start.clone()), rank);
                continue;
            }
            if !file.start.is_empty() {
                self.push(Probe::File(name.clone()), Expected::Bytes(file.start.clone()), rank);
            }
            self.push(Probe::FileSize(name.clone()), Expected::Integer(file.size.into()), rank);
        }
        for removed in before.keys().filter(|&name| !files.contains_key(name)) {
            let rank = self.rank_of_output(true);
            self.push(Probe::FileSize(removed.clone()), Expected::Integer(-1), rank);
        }
    }

    /// The call whose probes come now.
    fn call(&self) -> Option<&Call> {
        self.recording.case.steps[self.call_at?].call()
    }

    fn rank_of_stub_calls(&self) -> Rank {
        match self.stub_calls {
            _ if self.call().is_some_and(|call| call.reads_back) => Rank::Incidental,
            0..=FEW_STUB_CALLS => self.rank_of_output(self.stub_calls > 0),
            _ => Rank::Incidental,
        }
    }

    fn stub_call_count(&mut self, first: &Reading, steady: Option<Reading>) {
        let &Reading::Integer(calls) = first else { return };
        self.stub_calls = calls;
        self.has_called_stubs |= calls > 0;
        if steady.is_some() {
            let rank = self.rank_of_stub_calls().max(Rank::Usual);
            self.push(Probe::StubCallCount, Expected::Integer(calls), rank);
        }
    }

    /// A call that differed between the runs is `None`.
    fn stub_log(&mut self, calls: Vec<Option<&[u8]>>) {
        for (entry, nth) in calls.into_iter().zip(1..) {
            let Some(entry) = entry else { continue };
            self.push(
                Probe::StubCall(nth),
                Expected::Text(entry.into()),
                self.rank_of_stub_calls(),
            );
        }
    }

    fn place(&mut self, place: &Place, before: Option<&Reading>, first: &Reading, now: Reading) {
        // A pointer that led to a block of its own and no longer does has been freed. Even to
        // compare it would be undefined.
        if let Some(&Reading::SameAs(id)) = before
            && place.whole_variable() == Some(id)
            && *first == Reading::NotNull
        {
            return;
        }
        // So has a string that can no longer be read.
        let was_freed = matches!(before, Some(Reading::Text(_))) && *first == Reading::NotNull;
        let has_changed = !was_freed && self.is_news(place, before, first);
        let is_result = place.whole_variable().is_some_and(|id| self.is_result(id));
        let required_so_far = self.required_of_root.get(&place.root).copied().unwrap_or(0);
        let rank = match self.rank_of_output(has_changed) {
            _ if is_result => Rank::Required,
            Rank::Required if self.is_internal(place) => Rank::Internal,
            _ if self.is_internal(place) => Rank::Incidental,
            Rank::Required if required_so_far >= MOST_PER_ROOT => Rank::Minor,
            rank => rank,
        };
        let Some(expected) = self.expectation(place, before, now.clone()) else { return };
        if rank == Rank::Required {
            self.required_of_root.insert(place.root, required_so_far + 1);
        }
        // A check of the bytes that changed would miss a write just beyond them.
        let whole = match (&expected, now) {
            (Expected::Bytes(part), Reading::Bytes(mut bytes)) if part.len() < bytes.len() => {
                bytes.truncate(part.len() + MARGIN);
                Some(Expected::Bytes(bytes))
            }
            _ => None,
        };
        self.push(Probe::Place(place.clone()), expected, rank);
        if let Some(whole) = whole {
            self.push(Probe::Place(place.clone()), whole, rank.max(Rank::Minor));
        }
    }

    fn is_result(&self, id: VariableId) -> bool {
        self.call().and_then(|call| call.result.as_ref()).is_some_and(|result| result.id == id)
    }

    /// Whether a place is the library's own state, or a buffer that it was given to work in.
    fn is_internal(&self, place: &Place) -> bool {
        let api = &self.probed.api;
        let is_private = |at: Located| api.usages[at.slot].is_private;
        let follows = place.path.iter().filter(|each| matches!(each, Access::Follow(_))).count();
        let Some(variable) = place.variable().and_then(|id| self.variables.get(id)) else {
            return follows > 0 || self.variables.locate(place).is_some_and(is_private);
        };
        let pointed_to = api.types.target(variable.of).filter(|_| variable.count.is_none());
        if follows > usize::from(pointed_to.is_some())
            || (variable.is_guessed && api.usages[variable.slot].is_retained)
        {
            return true;
        }
        // A small object that this call has made is what the call is for, whoever may set it.
        let object = api.types.identity(pointed_to.unwrap_or(variable.of));
        let is_output = self.is_result(variable.id)
            || self.variables.first_value(variable.id) == Some(&Value::Pattern);
        let mut ways =
            (1..=place.path.len()).map(|end| Place { path: place.path[..end].into(), ..*place });
        api.handles.contains(&object)
            && !(is_output && api.is_small(object))
            && ways.any(|way| self.variables.locate(&way).is_some_and(is_private))
    }

    /// Within a new object, zeros are no news.
    fn is_news(&self, place: &Place, before: Option<&Reading>, now: &Reading) -> bool {
        match before {
            Some(before) => before != now,
            None if !place.path.iter().any(|each| matches!(each, Access::Follow(_))) => true,
            None => !matches!(now, Reading::Integer(0) | Reading::Real(0) | Reading::Null),
        }
    }

    fn expectation(
        &self,
        place: &Place,
        before: Option<&Reading>,
        now: Reading,
    ) -> Option<Expected> {
        Some(match now {
            Reading::Nothing | Reading::Stopped | Reading::Files(_) => return None,
            Reading::Integer(integer) => Expected::Integer(integer),
            Reading::Negative => Expected::Negative,
            Reading::Positive => Expected::Positive,
            Reading::Real(bits) => Expected::Real(bits),
            Reading::Null => Expected::Null,
            Reading::NotNull => Expected::NotNull,
            Reading::SameAs(id) if place.whole_variable() == Some(id) => Expected::NotNull,
            Reading::SameAs(id) => Expected::Pointer(Value::Load(Place::of_variable(id))),
            Reading::Within(id, offset) => {
                self.address_in(id, offset).map_or(Expected::NotNull, Expected::Pointer)
            }
            Reading::Text(text) if text.len() <= LONGEST_BYTES => Expected::Text(text),
            Reading::Text(text) => Expected::Bytes(text[..LONGEST_BYTES].to_vec()),
            Reading::Bytes(bytes) => Expected::Bytes(changed_part(bytes, before)),
        })
    }

    fn address_in(&self, id: VariableId, offset: usize) -> Option<Value> {
        let variable = self.variables.get(id)?;
        let whole = Place::of_variable(id);
        let element_size = self.probed.api.types.size(variable.of).max(1);
        match variable.count {
            Some(_) if offset.is_multiple_of(element_size) => {
                Some(Value::Address(whole.then(Access::Index(offset / element_size))))
            }
            None if offset == 0 => Some(Value::Address(whole)),
            _ => None,
        }
    }
}

fn text_or_bytes(bytes: Vec<u8>) -> Expected {
    if bytes.contains(&0) { Expected::Bytes(bytes) } else { Expected::Text(bytes) }
}

/// The bytes up to the last one that changed, or else the first few. An array that is new is taken
/// to have held zeros.
fn changed_part(mut bytes: Vec<u8>, before: Option<&Reading>) -> Vec<u8> {
    let old = match before {
        Some(Reading::Bytes(old)) => &old[..],
        _ => &[],
    };
    let last = (0..bytes.len()).rfind(|&at| bytes[at] != old.get(at).copied().unwrap_or(0));
    bytes.truncate(last.map_or(MARGIN, |last| LONGEST_BYTES.min(last + 1)));
    bytes
}

#[test]
fn only_the_bytes_up_to_the_last_change_are_checked() {
    let before = Reading::Bytes(b"abcdef".into());
    assert_eq!(changed_part(b"xbydef".into(), Some(&before)), b"xby");
    assert_eq!(changed_part(b"abcdef".into(), Some(&before)), b"abcd");
    assert_eq!(changed_part(b"a\0\0".into(), None), b"a");
}
