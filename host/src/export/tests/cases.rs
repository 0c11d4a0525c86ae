//! One test as the body of a C function, with a name that says what it checks.

use std::collections::BTreeSet;

use serde::Serialize;

use super::Framework;
use crate::subject::document::words;
use crate::suite::{Exit, Test};
use crate::transcript::Check;

const LONGEST_NAME: usize = 64;

#[derive(Serialize)]
pub struct Case {
    pub name: String,
    remark: Option<String>,
    pub lines: Vec<String>,
}

/// Three octal digits cannot run on into the next character, and an escaped `?` makes no trigraph.
fn literal(bytes: &[u8]) -> String {
    let escape = |(at, &byte): (usize, &u8)| match byte {
        b'\n' => "\\n".into(),
        b'"' | b'\\' => format!("\\{}", char::from(byte)),
        b'?' if bytes[..at].ends_with(b"?") => "\\?".into(),
        b' '..=b'~' => char::from(byte).to_string(),
        _ => format!("\\{byte:03o}"),
    };
    format!("\"{}\"", bytes.iter().enumerate().map(escape).collect::<String>())
}

/// What a transcript would say of a test of a whole program.
fn statements(Test { input, expect, .. }: &Test) -> Vec<String> {
    let sized = |bytes: &[u8]| format!("{}, {}", literal(bytes), bytes.len());
    let mut lines: Vec<_> = input
        .args
        .iter()
        .map(|argument| format!("give_argument({});", literal(&argument.0)))
        .collect();
    lines.extend(input.files.iter().map(|(name, text)| {
        format!("give_file({}, {});", literal(name.as_bytes()), sized(&text.0))
    }));
    lines.extend(
        (!input.stdin.is_empty()).then(|| format!("give_stdin({});", sized(&input.stdin.0))),
    );
    lines.extend((!input.values.is_empty()).then(|| {
        format!("give_values({});", literal((input.values.join("\n") + "\n").as_bytes()))
    }));
    lines.push("run_program();".into());
    lines.push(match expect.exit {
        _ if expect.any_status => "CHECK_INT(exit_status() >= 0, 1);".into(),
        Exit::Status(status) => format!("CHECK_INT(exit_status(), {status});"),
        Exit::Abort => "CHECK_INT(exit_status(), ABORTED);".into(),
    });
    if let Some(stdout) = &expect.stdout {
        lines.extend(
            (!stdout.is_empty())
                .then(|| format!("CHECK_BYTES(captured_output(), {});", sized(&stdout.0))),
        );
        lines.push(format!("CHECK_UINT(output_size(), {});", stdout.0.len()));
    }
    lines
}

fn in_framework(line: &str, framework: Framework) -> String {
    let Some(Check { kind, actual, expected }) = Check::parse(line) else { return line.into() };
    let (bytes, size) = expected.rsplit_once(", ").unwrap_or_default();
    match (framework, kind) {
        (Framework::C, _) => line.into(),
        (Framework::Cmocka, "REAL") => format!("assert_true(same_real({actual}, {expected}));"),
        (Framework::Cmocka, "NULL") => format!("assert_null({actual});"),
        (Framework::Cmocka, "NOT_NULL") => format!("assert_non_null({actual});"),
        (Framework::Cmocka, "POINTER") => format!("assert_ptr_equal({actual}, {expected});"),
        (Framework::Cmocka, "STRING") => format!("assert_string_equal({actual}, {expected});"),
        (Framework::Cmocka, "BYTES") => format!("assert_memory_equal({actual}, {expected});"),
        (Framework::Cmocka, _) => format!("assert_int_equal({actual}, {expected});"),
        (Framework::Unity, "REAL") => format!("TEST_ASSERT_TRUE(same_real({actual}, {expected}));"),
        (Framework::Unity, "NULL" | "NOT_NULL") => format!("TEST_ASSERT_{kind}({actual});"),
        (Framework::Unity, "POINTER") => format!("TEST_ASSERT_EQUAL_PTR({expected}, {actual});"),
        (Framework::Unity, "BYTES") => {
            format!("TEST_ASSERT_EQUAL_MEMORY({bytes}, {actual}, {size});")
        }
        (Framework::Unity, _) => format!("TEST_ASSERT_EQUAL_{kind}({expected}, {actual});"),
    }
}

/// The words of a literal, without its escapes.
fn in_words(text: &str) -> String {
    let unescaped: String = text
        .split('\\')
        .enumerate()
        .map(|(at, part)| match part.as_bytes() {
            _ if at == 0 => part.into(),
            [b'0'..=b'7', _, _, ..] => format!(" {}", &part[3..]),
            _ => format!(" {}", part.get(1..).unwrap_or_default()),
        })
        .collect();
    let text = match unescaped.as_str() {
        "(0.0 / 0.0)" => "nan".into(),
        "(1.0 / 0.0)" => "infinity".into(),
        "(-1.0 / 0.0)" => "minus infinity".into(),
        _ => unescaped
            .trim_start_matches('(')
            .strip_prefix('-')
            .map_or(unescaped.clone(), |rest| format!("minus {rest}")),
    };
    text.split(|letter: char| !letter.is_ascii_alphanumeric())
        .filter(|word| !word.is_empty())
        .take(5)
        .collect::<Vec<_>>()
        .join("_")
}

fn outcome(Check { kind, actual, expected }: Check) -> String {
    let value = in_words(expected.rsplit_once("\", ").map_or(expected, |(bytes, _)| bytes));
    let is_result = words(actual.as_bytes())
        .next()
        .is_some_and(|name| name.trim_start_matches("my_").starts_with("result"));
    match (actual, kind) {
        ("captured_output()", _) => format!("prints_{value}"),
        ("exit_status()", _) if expected == "ABORTED" => "aborts".into(),
        ("exit_status()", _) => format!("exits_with_{value}"),
        ("stub_calls()", _) => {
            format!("calls_{}", words(expected.as_bytes()).next().unwrap_or_default())
        }
        ("allocated_blocks()", _) => format!("leaves_{value}_blocks"),
        (_, "NULL") if is_result => "returns_null".into(),
        (_, "NOT_NULL") if is_result => "returns_an_object".into(),
        (_, "STRING") if is_result && value.is_empty() => "returns_a_string".into(),
        _ if is_result => format!("returns_{value}"),
        _ => format!("sets_{}", in_words(actual)),
    }
}

/// After its last call, and the first check of that.
fn name(lines: &[String], functions: &BTreeSet<&str>) -> String {
    let called = |line: &String| {
        let code = line.strip_prefix("UNTIL_STOPPED(").unwrap_or(line).split_once('(')?.0;
        words(code.as_bytes()).last().filter(|name| functions.contains(name)).map(String::from)
    };
    let last_call = lines.iter().enumerate().rev().find_map(|(at, line)| Some((at, called(line)?)));
    let (at, subject) = last_call.unwrap_or((0, "program".into()));
    let mut checks: Vec<_> = lines[at..].iter().filter_map(|line| Check::parse(line)).collect();
    checks.sort_by_key(|check| check.actual != "captured_output()");
    let short_of_memory = lines.iter().any(|line| line.starts_with("fail_allocation("));
    let mut name = format!(
        "test_{subject}_{}",
        checks.into_iter().next().map_or("ends_normally".into(), outcome)
    );
    name.truncate(LONGEST_NAME.max(subject.len() + 16));
    format!(
        "{}{}",
        name.trim_end_matches('_'),
        if short_of_memory { "_without_memory" } else { "" }
    )
}

/// `functions` are a library's, and empty for a whole program.
pub fn cases(tests: &[&Test], functions: &BTreeSet<&str>, framework: Framework) -> Vec<Case> {
    let mut taken = BTreeSet::new();
    let case = |test: &&Test| {
        let transcript = test.expect.stdout.as_ref().filter(|_| !functions.is_empty());
        let mut lines = transcript.map_or_else(
            || statements(test),
            |text| String::from_utf8_lossy(&text.0).lines().map(String::from).collect(),
        );
        let plain = name(&lines, functions);
        let mut names =
            (1..).map(
                |number| if number == 1 { plain.clone() } else { format!("{plain}_case_{number}") },
            );
        let name = names.find(|name| taken.insert(name.clone())).unwrap_or_default();
        // A result whose checks were all dropped would draw a warning.
        let unchecked: BTreeSet<_> = test
            .expect
            .unchecked
            .iter()
            .filter_map(|expression| words(expression.as_bytes()).next())
            .collect();
        let is_declared = |name: &&&str| {
            lines.iter().any(|line| {
                line.split_once(" = ").is_some_and(|(left, _)| {
                    left.contains(' ') && words(left.as_bytes()).any(|word| word == **name)
                })
            })
        };
        let unused: Vec<_> = unchecked
            .iter()
            .filter(is_declared)
            .map(|name| format!("(void){name}; /* Some of it is uninitialised, or an address. */"))
            .collect();
        lines.extend(unused);
        let remark = (!test.covers.is_empty())
            .then(|| format!("Only this test covers {}.", test.covers.join(", ")));
        Case {
            name,
            remark,
            lines: lines.iter().map(|line| in_framework(line, framework)).collect(),
        }
    };
    tests.iter().map(case).collect()
}

#[test]
fn a_literal_keeps_nuls_trigraphs_and_other_bytes_apart() {
    assert_eq!(literal(b"\x001??/\"\xff\n"), r#""\0001?\?/\"\377\n""#);
}
