//! In format 1, a test of a module is a transcript: statements that make calls, and checks.

/// A line such as `assert result.count == 3`.
pub struct Assertion<'a> {
    /// The expression that is checked.
    pub actual: &'a str,
    pub expected: &'a str,
}

impl<'a> Assertion<'a> {
    pub fn parse(line: &'a str) -> Option<Self> {
        let (actual, rest) = line.strip_prefix("assert ")?.split_once(' ')?;
        let (_operator, expected) = rest.split_once(' ')?;
        Some(Self { actual, expected })
    }

    pub fn is_of_result(&self) -> bool {
        crate::model::document::words(self.actual.as_bytes()).any(|word| word == "result")
    }
}

fn checks_result(line: &str) -> bool {
    Assertion::parse(line).is_some_and(|check| check.is_of_result())
}

/// The transcript as it is exported, which is without the variable `result` where that is not
/// needed. For example, `result = f()` and `assert result == 1` become `assert f() == 1`.
pub fn as_code(transcript: &str) -> String {
    let lines: Vec<_> = transcript.lines().collect();
    let statements = lines.chunk_by(|_, next| next.starts_with("assert "));
    statements.flat_map(inline_result).map(|line| line + "\n").collect()
}

/// Takes a statement and the checks after it.
fn inline_result(lines: &[&str]) -> Vec<String> {
    let Some(inlined) = statement_without_result(lines) else {
        return lines.iter().map(|line| line.to_string()).collect();
    };
    let other_checks = lines[1..].iter().filter(|line| !checks_result(line));
    std::iter::once(inlined).chain(other_checks.map(|line| line.to_string())).collect()
}

/// `None` if the statement has no result, or if its checks need the variable.
fn statement_without_result(lines: &[&str]) -> Option<String> {
    let call = lines[0].strip_prefix("result = ")?;
    let checks: Vec<_> = lines.iter().filter(|line| checks_result(line)).collect();
    match checks[..] {
        [] => Some(call.to_owned()),
        [only] => Some(format!("assert {call} {}", only.strip_prefix("assert result ")?)),
        _ => None,
    }
}
