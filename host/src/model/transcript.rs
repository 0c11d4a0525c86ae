//! What a test of Python functions expects as its output: statements that make calls, and checks.

use std::collections::BTreeSet;

/// A line such as `assert result.count == 3`.
pub struct Check<'a> {
    /// The expression that is checked.
    pub actual: &'a str,
    pub expected: &'a str,
}

impl<'a> Check<'a> {
    pub fn parse(line: &'a str) -> Option<Self> {
        let (actual, rest) = line.strip_prefix("assert ")?.split_once(' ')?;
        let (_operator, expected) = rest.split_once(' ')?;
        Some(Self { actual, expected })
    }
}

fn lines(transcript: &[u8]) -> impl Iterator<Item = &[u8]> {
    transcript.split_inclusive(|&byte| byte == b'\n')
}

fn check_in(line: &[u8]) -> Option<Check<'_>> {
    Check::parse(str::from_utf8(line).ok()?.trim_end())
}

/// The transcript without the checks of these expressions.
pub fn without(transcript: &[u8], unchecked: &BTreeSet<String>) -> Vec<u8> {
    let mut kept = Vec::with_capacity(transcript.len());
    for line in lines(transcript) {
        let is_dropped = check_in(line).is_some_and(|check| unchecked.contains(check.actual));
        if !is_dropped {
            kept.extend_from_slice(line);
        }
    }
    kept
}

/// The expressions whose checks differ between the transcripts of several runs of one test. It
/// gives `None` if the runs differ in more than their checks.
pub fn varying_checks(runs: &[Vec<u8>]) -> Option<BTreeSet<String>> {
    let texts: Vec<_> = runs.iter().map(|run| String::from_utf8_lossy(run)).collect();
    let checks = texts.iter().flat_map(|text| text.lines().filter_map(Check::parse));
    let expressions: BTreeSet<_> = checks.map(|check| check.actual).collect();
    let mut varying = BTreeSet::new();
    for expression in expressions {
        let first = checks_of(&texts[0], expression);
        if texts.iter().any(|text| checks_of(text, expression) != first) {
            varying.insert(expression.to_owned());
        }
    }
    let rest_agrees = runs.iter().all(|run| without(run, &varying) == without(&runs[0], &varying));
    rest_agrees.then_some(varying)
}

/// The lines that check one expression.
fn checks_of<'a>(transcript: &'a str, expression: &str) -> Vec<&'a str> {
    transcript
        .lines()
        .filter(|line| Check::parse(line).is_some_and(|check| check.actual == expression))
        .collect()
}

/// Whether two transcripts make the same calls, for as long as both go on. An exception ends one.
pub fn have_same_calls(one: &[u8], other: &[u8]) -> bool {
    fn calls(transcript: &[u8]) -> impl Iterator<Item = &[u8]> {
        let is_call = |line: &&[u8]| {
            !["assert ", "with ", "capsys.", "give_stdin("]
                .iter()
                .any(|start| line.starts_with(start.as_bytes()))
        };
        let calls = lines(transcript).map(<[u8]>::trim_ascii).filter(is_call);
        // A call that raises has no variable for its result.
        calls.map(|call| {
            let mut before_arguments = call.iter().take_while(|&&byte| byte != b'(');
            let assigned = before_arguments.position(|&byte| byte == b'=');
            call[assigned.map_or(0, |at| at + 1)..].trim_ascii_start()
        })
    }
    calls(one).zip(calls(other)).all(|(ours, theirs)| ours == theirs)
}

#[test]
fn only_checks_may_differ_between_runs() {
    let run = |junk: &str| format!("r = f('a b')\n{junk}assert p is None\n").into_bytes();
    let runs = [run("assert r == 1\n"), run("assert r == 2\n"), run("")];
    assert_eq!(varying_checks(&runs), Some(["r".to_owned()].into()));
    assert_eq!(without(&runs[0], &["r".to_owned()].into()), runs[2]);
    assert_eq!(varying_checks(&[run(""), run("g()\n")]), None);
}
