//! What a test of a library expects as its output: statements that make calls, and checks.

use std::collections::BTreeSet;

/// A line such as `CHECK_INT(result.count, 3);`, or in Python `assert result.count == 3`.
pub struct Check<'a> {
    pub kind: &'a str,
    pub actual: &'a str,
    /// Empty for a check of null.
    pub expected: &'a str,
}

impl<'a> Check<'a> {
    pub fn parse(line: &'a str) -> Option<Self> {
        if let Some(claim) = line.strip_prefix("assert ") {
            let (actual, rest) = claim.split_once(' ')?;
            return rest.split_once(' ').map(|(kind, expected)| Self { kind, actual, expected });
        }
        let (kind, rest) = line.strip_prefix("CHECK_")?.strip_suffix(");")?.split_once('(')?;
        let (actual, expected) = rest.split_once(", ").unwrap_or((rest, ""));
        Some(Self { kind, actual, expected })
    }
}

/// Without the checks of these expressions.
pub fn without(transcript: &[u8], unchecked: &BTreeSet<String>) -> Vec<u8> {
    let is_dropped = |line: &&[u8]| {
        let check = std::str::from_utf8(line).ok().and_then(|line| Check::parse(line.trim_end()));
        check.is_some_and(|check| unchecked.contains(check.actual))
    };
    transcript
        .split_inclusive(|&byte| byte == b'\n')
        .filter(|line| !is_dropped(line))
        .flatten()
        .copied()
        .collect()
}

/// With a check of the sign in place of each check of these integers.
pub fn with_signs(transcript: &[u8], by_sign: &BTreeSet<String>) -> Vec<u8> {
    let of_sign = |line: &[u8]| {
        let Check { kind, actual, expected } = Check::parse(str::from_utf8(line).ok()?.trim_end())?;
        let sign = if expected.starts_with(['-', '(']) { '<' } else { '>' };
        let is_changed = kind == "INT" && expected != "0" && by_sign.contains(actual);
        is_changed.then(|| format!("CHECK_INT({actual} {sign} 0, 1);\n").into_bytes())
    };
    let lines = transcript.split_inclusive(|&byte| byte == b'\n');
    lines.flat_map(|line| of_sign(line).unwrap_or_else(|| line.to_vec())).collect()
}

/// The expressions whose checks differ between runs. `None` if the runs differ in more than that.
pub fn unsteady(runs: &[Vec<u8>]) -> Option<BTreeSet<String>> {
    let texts: Vec<_> = runs.iter().map(|run| String::from_utf8_lossy(run)).collect();
    let checks = |text: &'_ str, actual: &str| -> Vec<String> {
        text.lines()
            .filter(|line| Check::parse(line).is_some_and(|check| check.actual == actual))
            .map(String::from)
            .collect()
    };
    let all: BTreeSet<_> = texts
        .iter()
        .flat_map(|text| text.lines().filter_map(Check::parse))
        .map(|check| check.actual)
        .collect();
    let differs =
        |actual: &&str| texts.iter().any(|text| checks(text, actual) != checks(&texts[0], actual));
    let unchecked = all.into_iter().filter(differs).map(String::from).collect();
    runs.iter()
        .all(|run| without(run, &unchecked) == without(&runs[0], &unchecked))
        .then_some(unchecked)
}

#[test]
fn only_checks_may_differ_between_runs() {
    let run = |junk: &str| format!("int r = f(\"a, b\");\n{junk}CHECK_NULL(p);\n").into_bytes();
    let runs = [run("CHECK_INT(r, 1);\n"), run("CHECK_INT(r, 2);\n"), run("")];
    assert_eq!(unsteady(&runs), Some(["r".to_owned()].into()));
    assert_eq!(without(&runs[0], &["r".to_owned()].into()), runs[2]);
    assert_eq!(unsteady(&[run(""), run("g();\n")]), None);
}

#[test]
fn only_the_named_integers_are_checked_by_their_sign() {
    let transcript = b"CHECK_INT(r, -7);\nCHECK_INT(r, 0);\nCHECK_INT(r, 3);\nCHECK_INT(n, 3);\n";
    assert_eq!(
        with_signs(transcript, &["r".to_owned()].into()),
        b"CHECK_INT(r < 0, 1);\nCHECK_INT(r, 0);\nCHECK_INT(r > 0, 1);\nCHECK_INT(n, 3);\n"
    );
}
