//! The driver's report. It has a line for each check: a letter, and then bytes in hexadecimal.

use std::collections::BTreeMap;

use crate::model::calls::{Check, Expected, Probe, Reading, Step, TestCase, WrittenFile};

/// The reading of each line. It is `None` if the driver had to skip a step, or if the subject has
/// damaged the report.
pub fn parse_report(report: &[u8]) -> Option<Vec<Reading>> {
    report.split_inclusive(|&byte| byte == b'\n').map(parse_line).collect()
}

fn parse_line(line: &[u8]) -> Option<Reading> {
    let (letter, digits) = line.strip_suffix(b"\n")?.split_first()?;
    reading(*letter, hex::decode(digits).ok()?)
}

/// What a line with this letter and these bytes says.
pub fn reading(letter: u8, bytes: Vec<u8>) -> Option<Reading> {
    let magnitude = || bytes.iter().rfold(0u128, |sum, &byte| sum << 8 | u128::from(byte)) as i128;
    let word = |index: usize| Some(u32::from_ne_bytes(*bytes.as_chunks().0.get(index)?) as usize);
    Some(match letter {
        b'?' => Reading::Nothing,
        b'+' => Reading::Integer(magnitude()),
        b'-' => Reading::Integer(magnitude().wrapping_neg()),
        b'r' => Reading::Real(u64::from_ne_bytes(bytes.try_into().ok()?)),
        b'0' => Reading::Null,
        b'*' => Reading::NotNull,
        b'w' => Reading::Within(word(0)?, word(1)?),
        b'=' => Reading::SameAs(word(0)?),
        b't' => Reading::Text(bytes),
        b'b' => Reading::Bytes(bytes),
        b'f' => Reading::Files(parse_listing(&bytes)?),
        b's' => Reading::Stopped,
        _ => return None,
    })
}

/// `list_files` in runtime/library/report.c writes the listing.
fn parse_listing(mut listing: &[u8]) -> Option<BTreeMap<Vec<u8>, WrittenFile>> {
    const MOST_LISTED_BYTES: u64 = 256;
    let mut files = BTreeMap::new();
    while !listing.is_empty() {
        let (name, rest) = listing.split_at(listing.iter().position(|&byte| byte == 0)?);
        let (size, rest) = rest[1..].split_first_chunk()?;
        let size = u64::from_ne_bytes(*size);
        let (start, rest) = rest.split_at_checked(size.min(MOST_LISTED_BYTES) as usize)?;
        files.insert(name.to_vec(), WrittenFile { size, start: start.to_vec() });
        listing = rest;
    }
    Some(files)
}

/// The report of a run in which every check of the test holds.
pub fn expected_report(case: &TestCase) -> Vec<u8> {
    case.checks().filter_map(expected_reading).flat_map(|reading| line(&reading)).collect()
}

/// `None` for a check that writes no line.
fn expected_reading(check: &Check) -> Option<Reading> {
    let is_of_place = matches!(check.probe, Probe::Place(_));
    Some(match &check.expected {
        Expected::Unknown | Expected::Anything => return None,
        Expected::Integer(integer) => Reading::Integer(*integer),
        Expected::Negative => Reading::Integer(-1),
        Expected::Positive | Expected::Null | Expected::Pointer(_) => Reading::Integer(1),
        Expected::NotNull => Reading::Integer(0),
        Expected::Real(bits) if f64::from_bits(*bits) == 0.0 => Reading::Real(0),
        Expected::Real(bits) => Reading::Real(*bits),
        Expected::Text(text) if is_of_place => Reading::Text(text.clone()),
        Expected::Text(bytes) | Expected::Bytes(bytes) => Reading::Bytes(bytes.clone()),
    })
}

/// The line for one of the readings that a check can expect.
fn line(reading: &Reading) -> Vec<u8> {
    let (letter, bytes) = match reading {
        Reading::Integer(integer) => {
            let magnitude = integer.unsigned_abs();
            let size = (u128::BITS - magnitude.leading_zeros()).div_ceil(8) as usize;
            (if *integer < 0 { '-' } else { '+' }, magnitude.to_le_bytes()[..size].to_vec())
        }
        Reading::Real(bits) => ('r', bits.to_ne_bytes().to_vec()),
        Reading::Text(text) => ('t', text.clone()),
        Reading::Bytes(bytes) => ('b', bytes.clone()),
        _ => ('?', Vec::new()),
    };
    format!("{letter}{}\n", hex::encode(bytes)).into_bytes()
}

/// The test as it would have to be to pass with this report, as far as the report goes. A check
/// that cannot be put right is left out.
pub fn as_reported(case: &TestCase, report: &[u8]) -> TestCase {
    let mut lines = report.split_inclusive(|&byte| byte == b'\n');
    let mut now = case.clone();
    for index in 0..now.steps.len() {
        let Step::Check(check) = &*now.steps[index] else { continue };
        let Some(expected) = expected_reading(check) else { continue };
        let Some(line) = lines.next() else { break };
        let seen = parse_line(line).unwrap_or(Reading::Nothing);
        if seen != expected {
            let expected = what_holds_instead(&check.expected, seen);
            let probe = check.probe.clone();
            *now.step_mut(index) = Step::Check(Check { probe, expected });
        }
    }
    now
}

fn what_holds_instead(expected: &Expected, seen: Reading) -> Expected {
    match (expected, seen) {
        (Expected::Null, Reading::Integer(_)) => Expected::NotNull,
        (Expected::NotNull, Reading::Integer(_)) => Expected::Null,
        (Expected::Pointer(_), _) => Expected::Unknown,
        (Expected::Positive, Reading::Integer(-1)) => Expected::Negative,
        (Expected::Negative, Reading::Integer(1)) => Expected::Positive,
        (_, Reading::Integer(integer)) => Expected::Integer(integer),
        (_, Reading::Real(bits)) => Expected::Real(bits),
        (Expected::Text(_), Reading::Text(text) | Reading::Bytes(text)) => Expected::Text(text),
        (_, Reading::Bytes(bytes)) => Expected::Bytes(bytes),
        _ => Expected::Unknown,
    }
}

#[test]
fn an_expected_line_reads_back_as_its_reading() {
    let integers = [0, 255, 256, -1, i128::from(u64::MAX), i128::MIN].map(Reading::Integer);
    let others =
        [Reading::Real(0.5f64.to_bits()), Reading::Text(b"a\n".into()), Reading::Bytes(vec![0])];
    let readings = [&integers[..], &others].concat();
    let report: Vec<u8> = readings.iter().flat_map(line).collect();
    assert_eq!(parse_report(&report), Some(readings));
    assert_eq!(parse_report(b"+01\n!\n"), None, "a step was skipped");
}
