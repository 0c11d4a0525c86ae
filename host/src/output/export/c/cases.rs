//! One test as the body of a C function, with a name that says what it checks.

use std::collections::BTreeSet;

use serde::Serialize;

use super::Framework;
use crate::model::document::words;
use crate::model::suite::{Exit, Test};
use crate::model::transcript::Check;
use crate::output::export::naming::{Names, in_words, test_name};
use crate::sys::text::c_literal;

#[derive(Serialize)]
pub struct Case {
    pub name: String,
    remark: Option<String>,
    pub lines: Vec<String>,
}

fn sized(bytes: &[u8]) -> String {
    format!("{}, {}", c_literal(bytes), bytes.len())
}

/// The statements that give a test its variables and files.
fn surroundings(Test { input, .. }: &Test) -> impl Iterator<Item = String> {
    let variables = input.env.iter().map(|(name, value)| {
        format!("give_variable({});", c_literal([name.as_bytes(), b"=", &value.0].concat()))
    });
    let files = input
        .files
        .iter()
        .map(|(name, text)| format!("give_file({}, {});", c_literal(name), sized(&text.0)));
    variables.chain(files)
}

/// What a transcript would say of a test of a whole program.
fn statements(test @ Test { input, expect, .. }: &Test) -> Vec<String> {
    let mut lines: Vec<_> = input
        .args
        .iter()
        .map(|argument| format!("give_argument({});", c_literal(&argument.0)))
        .collect();
    lines.extend(surroundings(test));
    lines.extend(
        (!input.stdin.is_empty()).then(|| format!("give_stdin({});", sized(&input.stdin.0))),
    );
    lines.extend(
        (!input.values.is_empty())
            .then(|| format!("give_values({});", c_literal(input.values.join("\n") + "\n"))),
    );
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

/// `result` is the variable that the call was assigned to.
fn outcome(Check { kind, actual, expected }: Check, result: Option<&str>) -> String {
    if let Some((expression, sign)) =
        actual.strip_suffix(" 0").and_then(|rest| rest.split_once(' '))
        && ["<", ">"].contains(&sign)
    {
        let sign = if sign == "<" { "negative" } else { "positive" };
        return match Some(expression) == result {
            true => format!("returns_a_{sign}_number"),
            false => format!("sets_{}_{sign}", in_words(expression)),
        };
    }
    let value = in_words(expected.rsplit_once("\", ").map_or(expected, |(bytes, _)| bytes));
    let is_result = result.is_some() && words(actual.as_bytes()).next() == result;
    match (actual, kind) {
        ("captured_output()", _) => format!("prints_{value}"),
        ("exit_status() >= 0", _) => "exits".into(),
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
    let before_call = lines.get(at).and_then(|line| line.split_once(&format!(" = {subject}(")));
    let result = before_call.and_then(|(declaration, _)| words(declaration.as_bytes()).last());
    let name = test_name(&subject, checks.into_iter().next().map(|check| outcome(check, result)));
    name + if short_of_memory { "_without_memory" } else { "" }
}

/// `functions` are a library's, and empty for a whole program.
pub fn cases(tests: &[&Test], functions: &BTreeSet<&str>, framework: Framework) -> Vec<Case> {
    let mut taken = Names::default();
    let case = |test: &&Test| {
        let transcript = test.expect.stdout.as_ref().filter(|_| !functions.is_empty());
        let mut lines = transcript.map_or_else(
            || statements(test),
            |text| {
                surroundings(test)
                    .chain(String::from_utf8_lossy(&text.0).lines().map(String::from))
                    .collect()
            },
        );
        let name = taken.claim(&name(&lines, functions));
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
            .map(|name| {
                format!("(void){name}; /* Some of it varies between runs, builds or machines. */")
            })
            .collect();
        lines.extend(unused);
        let covers = (!test.covers.is_empty())
            .then(|| format!("Only this test covers {}.", test.covers.join(", ")));
        let undefined =
            test.sanitizer.as_ref().map(|said| format!("Its behaviour is undefined: {said}."));
        let remark =
            covers.into_iter().chain(undefined).reduce(|first, second| first + " " + &second);
        Case {
            name,
            remark,
            lines: lines.iter().map(|line| in_framework(line, framework)).collect(),
        }
    };
    tests.iter().map(case).collect()
}
