//! What the driver found at a probe, and how much of that several runs agree on.

use std::collections::BTreeMap;

use super::step::VariableId;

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
    /// The files of the test's folder, by their paths.
    Files(BTreeMap<Vec<u8>, WrittenFile>),
    /// The call was stopped, and has no status.
    Stopped,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct WrittenFile {
    pub size: u64,
    /// Its first bytes.
    pub start: Vec<u8>,
}

/// What all `runs` agree on at the nth probe, or `None` if they do not. The `resized` runs differ
/// from the first only in the size of `strcmp`'s results or of `__LINE__`, so a number that varies
/// only there still has its sign.
pub fn steady_reading(
    runs: &[Vec<Reading>],
    resized: &[Vec<Reading>],
    nth: usize,
) -> Option<Reading> {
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

/// The calls in a log of stubs' calls, each of which ends with a NUL and a space.
fn logged_calls(log: &Reading) -> Vec<&[u8]> {
    let Reading::Bytes(log) = log else { return Vec::new() };
    let entries = log.split(|&byte| byte == 0).map(<[u8]>::trim_ascii_start);
    entries.filter(|entry| !entry.is_empty()).collect()
}

/// For each call in the first of some `logs`, its text if all agree on that. So a call that logs a
/// line number costs no check of the others.
pub fn steady_calls<'a>(mut logs: impl Iterator<Item = &'a Reading>) -> Vec<Option<&'a [u8]>> {
    let mut steady: Vec<_> =
        logs.next().map_or(Vec::new(), logged_calls).into_iter().map(Some).collect();
    for calls in logs.map(logged_calls) {
        if calls.len() != steady.len() {
            return Vec::new();
        }
        for (known, call) in steady.iter_mut().zip(calls) {
            known.take_if(|known| *known != call);
        }
    }
    steady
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
