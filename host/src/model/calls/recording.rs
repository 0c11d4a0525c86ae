//! Turns what the probes of a test showed into its checks.
//!
//! A test checks each result, and whatever else a call changed. A value that differed between the
//! runs is left out.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use super::case::TestCase;
use super::step::{Access, Check, Expected, Place, Probe, Root, Step, Value, VariableId};
use super::variables::{Located, Variables};

/// After one call, a variable gets at most this many checks.
const MOST_PER_ROOT: usize = 24;
/// A call that only leads up to the last one gets at most this many for each variable.
const MOST_PER_ROOT_ON_THE_WAY: usize = 4;
/// No more than this many bytes of a buffer or a string are checked.
const LONGEST_BYTES: usize = 256;
/// A longer log of stubs' calls says more about how the library works than about what it does.
const LONGEST_STUB_LOG: usize = 400;

/// What the driver found at a probe.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Reading {
    /// There is nothing to say: the place cannot be read, the call returned, or the value varied.
    Nothing,
    Integer(i128),
    /// Only the sign was the same in all runs.
    Negative,
    Positive,
    /// The bits of an `f64`.
    Real(u64),
    Null,
    NotNull,
    /// A pointer that leads this many bytes into a variable.
    Within(VariableId, usize),
    /// A pointer that equals the one in a variable.
    SameAs(VariableId),
    Text(Vec<u8>),
    Bytes(Vec<u8>),
    /// The call was stopped, and has no status.
    Stopped,
}

impl TestCase {
    /// Makes checks of the probes in this test. Each run in `runs` has a reading for each probe.
    /// The runs in `resized` differ from the first only in the size of `strcmp`'s results, so a
    /// number that varies only there is still checked by its sign.
    ///
    /// With `is_thorough`, the last call also gets checks of what it left as it was, since a
    /// mutant may not leave it so. The second result says how many values varied.
    pub fn record(
        &self,
        runs: &[Vec<Reading>],
        resized: &[Vec<Reading>],
        is_thorough: bool,
    ) -> (Self, usize) {
        let last_call = self.calls().next_back().map_or(0, |(index, _)| index);
        let mut recorder = Recorder {
            probed: self,
            variables: self.variables(),
            steps: Vec::new(),
            last_seen: HashMap::new(),
            call_at: None,
            checks_of_root: HashMap::new(),
            unread_stub_log: false,
        };
        let mut varying = 0;
        let mut nth_probe = 0;
        for (index, step) in self.steps.iter().enumerate() {
            let Step::Check(Check { probe, .. }) = &**step else {
                recorder.keep(step);
                continue;
            };
            let reading = steady_reading(runs, resized, nth_probe);
            let first = &runs[0][nth_probe];
            nth_probe += 1;

            let is_of_last_call = index > last_call;
            varying += usize::from(reading.is_none() && recorder.call_at.is_some());
            recorder.probe(probe, first, reading, is_of_last_call, is_thorough && is_of_last_call);
        }
        (Self { steps: recorder.steps, is_recorded: true, ..self.clone() }, varying)
    }
}

/// What all runs agree on, or `None` if they do not.
fn steady_reading(runs: &[Vec<Reading>], resized: &[Vec<Reading>], nth: usize) -> Option<Reading> {
    let first = &runs[0][nth];
    let is_pointer = |reading: &Reading| {
        use Reading::{NotNull, SameAs, Text, Within};
        matches!(reading, NotNull | Within(..) | SameAs(_) | Text(_))
    };
    if runs.iter().any(|run| run[nth] != *first) {
        return runs.iter().all(|run| is_pointer(&run[nth])).then_some(Reading::NotNull);
    }
    if resized.iter().all(|run| run[nth] == *first) {
        return Some(first.clone());
    }
    let sign = |reading: &Reading| match reading {
        Reading::Integer(..=-1) => Some(Reading::Negative),
        Reading::Integer(1..) => Some(Reading::Positive),
        _ => None,
    };
    sign(first).filter(|wanted| resized.iter().all(|run| sign(&run[nth]).as_ref() == Some(wanted)))
}

struct Recorder<'a> {
    probed: &'a TestCase,
    variables: Variables<'a>,
    steps: Vec<Arc<Step>>,
    /// What each probe showed last in the first run.
    last_seen: HashMap<&'a Probe, &'a Reading>,
    /// The index in `steps` of the call whose probes come now. It is `None` among the probes that
    /// come before a call.
    call_at: Option<usize>,
    checks_of_root: HashMap<Root, usize>,
    /// Stubs have been called since the test last looked at their log.
    unread_stub_log: bool,
}

impl<'a> Recorder<'a> {
    fn keep(&mut self, step: &Arc<Step>) {
        self.call_at = step.call().map(|_| self.steps.len());
        self.checks_of_root.clear();
        self.steps.push(Arc::clone(step));
    }

    fn push(&mut self, probe: &Probe, expected: Expected) {
        self.steps.push(Arc::new(Step::Check(Check { probe: probe.clone(), expected })));
    }

    fn probe(
        &mut self,
        probe: &'a Probe,
        first: &'a Reading,
        steady: Option<Reading>,
        is_of_last_call: bool,
        checks_unchanged: bool,
    ) {
        let before = self.last_seen.insert(probe, first);
        let Some(call_at) = self.call_at else { return };
        match (probe, steady) {
            (Probe::ExitStatus, steady) if *first != Reading::Nothing => {
                if let Step::Call(call) = Arc::make_mut(&mut self.steps[call_at]) {
                    call.stops = true;
                    call.result = None;
                }
                if let Some(Reading::Integer(status)) = steady {
                    self.push(probe, Expected::Integer(status));
                }
            }
            (Probe::Output, steady) if *first != Reading::Bytes(Vec::new()) => match steady {
                Some(Reading::Bytes(output)) if !output.contains(&0) => {
                    self.push(probe, Expected::Text(output));
                }
                Some(Reading::Bytes(output)) => self.push(probe, Expected::Bytes(output)),
                _ => self.push(probe, Expected::Anything),
            },
            (Probe::StubCalls, steady) if *first != Reading::Bytes(Vec::new()) => {
                self.stub_calls(call_at, steady);
            }
            (Probe::LiveBlocks, steady) => {
                if let Some(Reading::Integer(blocks)) = steady
                    && (first != before.unwrap_or(&Reading::Integer(0)) || checks_unchanged)
                {
                    self.push(probe, Expected::Integer(blocks));
                }
                // This is the last probe of a call. Any that follow come before the next one.
                self.call_at = None;
            }
            (Probe::Stream(_), Some(Reading::Bytes(bytes))) if before != Some(first) => {
                let expected = if bytes.contains(&0) { Expected::Bytes } else { Expected::Text };
                self.push(probe, expected(bytes));
            }
            (Probe::Place(place), Some(reading)) => {
                let before = before.filter(|before| **before != Reading::Nothing);
                let most = match is_of_last_call {
                    true => MOST_PER_ROOT,
                    false if self.is_internal(place) => 0,
                    false => MOST_PER_ROOT_ON_THE_WAY,
                };
                let count = self.checks_of_root.get(&place.root).copied().unwrap_or(0);
                if checks_unchanged || (count < most && self.is_news(place, before, first)) {
                    let before = before.filter(|_| !checks_unchanged);
                    if let Some(expected) = self.expectation(place, before, reading) {
                        self.checks_of_root.insert(place.root, count + 1);
                        self.push(probe, expected);
                    }
                }
            }
            _ => {}
        }
    }

    fn stub_calls(&mut self, call_at: usize, steady: Option<Reading>) {
        match steady {
            Some(Reading::Bytes(log)) if log.len() <= LONGEST_STUB_LOG => {
                if std::mem::take(&mut self.unread_stub_log) {
                    let forget = Check { probe: Probe::StubCalls, expected: Expected::Anything };
                    self.steps.insert(call_at, Arc::new(Step::Check(forget)));
                }
                self.push(&Probe::StubCalls, Expected::Text(log));
            }
            _ => self.unread_stub_log = true,
        }
    }

    /// Whether a place is the library's own state, or a buffer that it was given to work in.
    fn is_internal(&self, place: &Place) -> bool {
        let usages = &self.probed.api.usages;
        let is_private = |at: Located| !place.path.is_empty() && usages[at.slot].is_private;
        let variable = place.variable().and_then(|id| self.variables.get(id));
        self.variables.locate(place).is_some_and(is_private)
            || variable.is_some_and(|each| each.is_guessed && usages[each.slot].is_retained)
    }

    /// A call's own result is always worth a check. Within a new object, zeros are not.
    fn is_news(&self, place: &Place, before: Option<&Reading>, now: &Reading) -> bool {
        match before {
            // A string that can no longer be read has been freed.
            Some(Reading::Text(_)) if *now == Reading::NotNull => false,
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
            Reading::Nothing | Reading::Stopped => return None,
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
            Reading::Bytes(bytes) => Expected::Bytes(changed_part(bytes, before)?),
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

/// The bytes up to the last one that changed. An array that is new is taken to have held zeros.
fn changed_part(mut bytes: Vec<u8>, before: Option<&Reading>) -> Option<Vec<u8>> {
    let old = match before {
        Some(Reading::Bytes(old)) => &old[..],
        _ => &[],
    };
    let last = (0..bytes.len()).rfind(|&at| bytes[at] != old.get(at).copied().unwrap_or(0))?;
    bytes.truncate(LONGEST_BYTES.min(last + 1));
    Some(bytes)
}

impl TestCase {
    pub fn checks(&self) -> impl Iterator<Item = &Check> {
        self.steps.iter().filter_map(|step| match &**step {
            Step::Check(check) => Some(check),
            _ => None,
        })
    }

    /// The variables that some step uses.
    pub(super) fn used_variables(&self) -> BTreeSet<VariableId> {
        let mut used = BTreeSet::new();
        for step in &self.steps {
            step.each_use(|id| {
                used.insert(id);
            });
        }
        used
    }
}

#[test]
fn a_reading_is_kept_as_far_as_the_runs_agree() {
    use Reading::{Integer, Negative, NotNull, Text};
    let first = vec![Integer(1), Integer(2), Integer(-7), Text(b"a".into())];
    let other = vec![Integer(1), Integer(3), Integer(-7), Text(b"b".into())];
    let resized = [vec![Integer(1), Integer(2), Integer(-1), Text(b"a".into())]];
    let runs = [first, other];
    let steady: Vec<_> = (0..4).map(|nth| steady_reading(&runs, &resized, nth)).collect();
    assert_eq!(steady, [Some(Integer(1)), None, Some(Negative), Some(NotNull)]);
}

#[test]
fn only_the_bytes_up_to_the_last_change_are_checked() {
    let before = Reading::Bytes(b"abcd".into());
    assert_eq!(changed_part(b"xbyd".into(), Some(&before)), Some(b"xby".into()));
    assert_eq!(changed_part(b"abcd".into(), Some(&before)), None);
    assert_eq!(changed_part(b"a\0\0".into(), None), Some(b"a".into()));
}
