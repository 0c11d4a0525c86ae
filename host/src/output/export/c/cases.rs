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
    /// The comment above the function.
    remark: Option<String>,
    pub lines: Vec<String>,
}

/// `functions` are the functions of a library. For a whole program there are none.
pub fn cases(tests: &[&Test], functions: &BTreeSet<&str>, framework: Framework) -> Vec<Case> {
    let mut names = Names::default();
    let mut cases = Vec::new();
    for test in tests {
        let mut lines = match &test.expect.stdout {
            Some(transcript) if !functions.is_empty() => library_statements(test, &transcript.0),
            _ => program_statements(test),
        };
        let name = names.claim(&name_after_last_call(&lines, functions));
        lines.extend(casts_to_void(test, &lines));
        let lines = lines.iter().map(|line| in_framework(line, framework)).collect();
        cases.push(Case { name, remark: remark(test), lines });
    }
    cases
}

fn remark(test: &Test) -> Option<String> {
    let mut sentences = Vec::new();
    if !test.covers.is_empty() {
        sentences.push(format!("Only this test covers {}.", test.covers.join(", ")));
    }
    if let Some(report) = &test.sanitizer {
        sentences.push(format!("Its behaviour is undefined: {report}."));
    }
    (!sentences.is_empty()).then(|| sentences.join(" "))
}

/// Two arguments of a C call: the bytes as a string literal, and their number.
fn literal_and_size(bytes: &[u8]) -> String {
    format!("{}, {}", c_literal(bytes), bytes.len())
}

/// The statements that give a test its environment variables and files.
fn setup_statements(Test { input, .. }: &Test) -> Vec<String> {
    let mut lines = Vec::new();
    for (name, value) in &input.env {
        let assignment = [name.as_bytes(), b"=", &value.0].concat();
        lines.push(format!("give_variable({});", c_literal(assignment)));
    }
    for (name, text) in &input.files {
        lines.push(format!("give_file({}, {});", c_literal(name), literal_and_size(&text.0)));
    }
    lines
}

/// The transcript of a library's test is already C.
fn library_statements(test: &Test, transcript: &[u8]) -> Vec<String> {
    let mut lines = setup_statements(test);
    lines.extend(String::from_utf8_lossy(transcript).lines().map(String::from));
    lines
}

/// The statements that run a whole program, with checks in the notation of a transcript.
fn program_statements(test: &Test) -> Vec<String> {
    let Test { input, expect, .. } = test;
    let mut lines = Vec::new();
    for argument in &input.args {
        lines.push(format!("give_argument({});", c_literal(&argument.0)));
    }
    lines.extend(setup_statements(test));
    if !input.stdin.is_empty() {
        lines.push(format!("give_stdin({});", literal_and_size(&input.stdin.0)));
    }
    if !input.values.is_empty() {
        lines.push(format!("give_values({});", c_literal(input.values.join("\n") + "\n")));
    }
    lines.push("run_program();".into());
    lines.push(match expect.exit {
        _ if expect.any_status => "CHECK_INT(exit_status() >= 0, 1);".into(),
        Exit::Status(status) => format!("CHECK_INT(exit_status(), {status});"),
        Exit::Abort => "CHECK_INT(exit_status(), ABORTED);".into(),
    });
    if let Some(stdout) = &expect.stdout {
        if !stdout.is_empty() {
            lines.push(format!("CHECK_BYTES(captured_output(), {});", literal_and_size(&stdout.0)));
        }
        lines.push(format!("CHECK_UINT(output_size(), {});", stdout.0.len()));
    }
    lines
}

/// A statement that uses each variable from which checks were dropped. If all of a variable's
/// checks were dropped, the compiler would otherwise warn that it is unused.
fn casts_to_void(test: &Test, lines: &[String]) -> Vec<String> {
    let expressions = test.expect.unchecked.iter();
    let variables: BTreeSet<_> = expressions.filter_map(|text| first_word(text)).collect();
    variables
        .into_iter()
        .filter(|name| lines.iter().any(|line| declares(line, name)))
        .map(|name| {
            format!("(void){name}; /* Some of it varies between runs, builds or machines. */")
        })
        .collect()
}

/// Whether `line` is like `int name = ...`.
fn declares(line: &str, name: &str) -> bool {
    let Some((left, _)) = line.split_once(" = ") else { return false };
    left.contains(' ') && words(left.as_bytes()).any(|word| word == name)
}

fn first_word(text: &str) -> Option<&str> {
    words(text.as_bytes()).next()
}

/// Turns a `CHECK_` line into the framework's assertion, and leaves any other line as it is.
fn in_framework(line: &str, framework: Framework) -> String {
    match (framework, Check::parse(line)) {
        (Framework::Cmocka, Some(check)) => cmocka_assertion(check),
        (Framework::Unity, Some(check)) => unity_assertion(check),
        (Framework::C, _) | (_, None) => line.into(),
    }
}

fn cmocka_assertion(Check { kind, actual, expected }: Check) -> String {
    match kind {
        "REAL" => format!("assert_true(same_real({actual}, {expected}));"),
        "NULL" => format!("assert_null({actual});"),
        "NOT_NULL" => format!("assert_non_null({actual});"),
        "POINTER" => format!("assert_ptr_equal({actual}, {expected});"),
        "STRING" => format!("assert_string_equal({actual}, {expected});"),
        "BYTES" => format!("assert_memory_equal({actual}, {expected});"),
        _ => format!("assert_int_equal({actual}, {expected});"),
    }
}

fn unity_assertion(Check { kind, actual, expected }: Check) -> String {
    match kind {
        "REAL" => format!("TEST_ASSERT_TRUE(same_real({actual}, {expected}));"),
        "NULL" | "NOT_NULL" => format!("TEST_ASSERT_{kind}({actual});"),
        "POINTER" => format!("TEST_ASSERT_EQUAL_PTR({expected}, {actual});"),
        "BYTES" => {
            let (bytes, size) = expected.rsplit_once(", ").unwrap_or_default();
            format!("TEST_ASSERT_EQUAL_MEMORY({bytes}, {actual}, {size});")
        }
        _ => format!("TEST_ASSERT_EQUAL_{kind}({expected}, {actual});"),
    }
}

/// Names a test after its last call of one of `functions`, and after one check that follows it:
/// that of the output if there is one, and otherwise the first.
fn name_after_last_call(lines: &[String], functions: &BTreeSet<&str>) -> String {
    let last_call = lines.iter().enumerate().rev().find_map(|(at, line)| {
        let function = called_function(line)?;
        functions.contains(function).then_some((at, function))
    });
    let (at, subject) = last_call.unwrap_or((0, "program"));
    let result = lines.get(at).and_then(|line| result_variable(line, subject));
    let checks = || lines[at..].iter().filter_map(|line| Check::parse(line));
    let check = checks().find(|check| check.actual == "captured_output()").or(checks().next());

    let mut name = test_name(subject, check.map(|check| outcome(check, result)));
    if lines.iter().any(|line| line.starts_with("fail_allocation(")) {
        name += "_without_memory";
    }
    name
}

fn called_function(line: &str) -> Option<&str> {
    let statement = line.strip_prefix("UNTIL_STOPPED(").unwrap_or(line);
    let (before_arguments, _) = statement.split_once('(')?;
    words(before_arguments.as_bytes()).last()
}

/// The variable to which `line` assigns the result of `function`.
fn result_variable<'a>(line: &'a str, function: &str) -> Option<&'a str> {
    let (declaration, _) = line.split_once(&format!(" = {function}("))?;
    words(declaration.as_bytes()).last()
}

/// What a check expects, as the end of a test's name. `result` holds what the last call returned.
fn outcome(Check { kind, actual, expected }: Check, result: Option<&str>) -> String {
    if let Some(outcome) = sign_outcome(actual, result) {
        return outcome;
    }
    // A check of bytes has their number after the literal, which is no part of the value.
    let value = in_words(expected.rsplit_once("\", ").map_or(expected, |(bytes, _)| bytes));
    let is_result = result.is_some() && first_word(actual) == result;
    match (actual, kind) {
        ("captured_output()", _) => format!("prints_{value}"),
        ("exit_status() >= 0", _) => "exits".into(),
        ("exit_status()", _) if expected == "ABORTED" => "aborts".into(),
        ("exit_status()", _) => format!("exits_with_{value}"),
        ("stub_calls()", _) => format!("calls_{}", first_word(expected).unwrap_or_default()),
        ("allocated_blocks()", _) => format!("leaves_{value}_blocks"),
        (_, "NULL") if is_result => "returns_null".into(),
        (_, "NOT_NULL") if is_result => "returns_an_object".into(),
        (_, "STRING") if is_result && value.is_empty() => "returns_a_string".into(),
        _ if is_result => format!("returns_{value}"),
        _ => format!("sets_{}", in_words(actual)),
    }
}

/// The outcome of a check of a sign alone, such as `order < 0`. `None` for any other check.
fn sign_outcome(actual: &str, result: Option<&str>) -> Option<String> {
    let (expression, operator) = actual.strip_suffix(" 0")?.split_once(' ')?;
    let sign = match operator {
        "<" => "negative",
        ">" => "positive",
        _ => return None,
    };
    if result == Some(expression) {
        Some(format!("returns_a_{sign}_number"))
    } else {
        Some(format!("sets_{}_{sign}", in_words(expression)))
    }
}
