//! One test as the body of a C function, in the words of a framework.

use serde::Serialize;

use super::Framework;
use super::wrapping::{COMMENT_MARGIN, filled, wrapped};
use crate::model::calls::render::{Assertion, AssertionKind, Line};
use crate::model::suite::Test;
use crate::sys::text::c_literal;

/// Tests that one function runs. The template cases.c uses the names of these fields.
#[derive(Serialize)]
pub struct Group {
    pub runner: String,
    pub is_white_box: bool,
    pub fixtures: Vec<FixtureText>,
    pub tests: Vec<Case>,
}

#[derive(Serialize)]
pub struct FixtureText {
    /// That of its function and of its struct.
    name: String,
    members: Vec<String>,
    lines: Vec<String>,
}

impl FixtureText {
    pub fn new(name: String, members: Vec<String>, lines: &[Line], framework: Framework) -> Self {
        Self { name, members, lines: body(lines, framework) }
    }
}

#[derive(Serialize)]
pub struct Case {
    name: String,
    /// The lines of the comment above the function.
    remark: Vec<String>,
    lines: Vec<String>,
}

impl Case {
    pub fn new(test: &Test, lines: &[Line], framework: Framework) -> Self {
        Self {
            name: test.exported_name().into(),
            remark: remark(test),
            lines: body(lines, framework),
        }
    }
}

fn body(lines: &[Line], framework: Framework) -> Vec<String> {
    const INDENT: usize = 4;
    lines.iter().map(|line| wrapped(&in_framework(line, framework), INDENT)).collect()
}

/// Says why a test is there.
fn remark(test: &Test) -> Vec<String> {
    let stored = test.exported.iter().map(|form| form.remark.clone());
    let mut sentences: Vec<_> = stored.filter(|remark| !remark.is_empty()).collect();
    if let Some(report) = &test.sanitizer {
        sentences.push(format!("Its behaviour is undefined: {report}."));
    }
    if sentences.is_empty() { Vec::new() } else { filled(&sentences.join(" "), COMMENT_MARGIN) }
}

/// Two arguments of a C call: the bytes as a string literal, and their number.
fn literal_and_size(bytes: &[u8]) -> String {
    format!("{}, {}", c_literal(bytes), bytes.len())
}

/// The statements that give a test its environment variables, files and stdin.
pub fn setup_lines(Test { input, .. }: &Test) -> Vec<Line> {
    let mut statements = Vec::new();
    for (name, value) in &input.env {
        let assignment = [name.as_bytes(), b"=", &value.0].concat();
        statements.push(format!("give_variable({});", c_literal(assignment)));
    }
    for (name, text) in &input.files {
        statements.push(format!("give_file({}, {});", c_literal(name), literal_and_size(&text.0)));
    }
    if !input.stdin.is_empty() {
        statements.push(format!("give_stdin({});", literal_and_size(&input.stdin.0)));
    }
    statements.into_iter().map(Line::Statement).collect()
}

fn in_framework(line: &Line, framework: Framework) -> String {
    match (framework, line) {
        (Framework::Cmocka, Line::Check(assertion)) => for_cmocka(assertion),
        (Framework::Unity | Framework::Ceedling, Line::Check(assertion)) => for_unity(assertion),
        _ => line.to_string(),
    }
}

fn for_cmocka(Assertion { kind, actual, expected }: &Assertion) -> String {
    match kind {
        AssertionKind::Int | AssertionKind::Uint => {
            format!("assert_int_equal({actual}, {expected});")
        }
        AssertionKind::Real => format!("assert_true(same_real({actual}, {expected}));"),
        AssertionKind::Null => format!("assert_null({actual});"),
        AssertionKind::NotNull => format!("assert_non_null({actual});"),
        AssertionKind::Pointer => format!("assert_ptr_equal({actual}, {expected});"),
        AssertionKind::String => format!("assert_string_equal({actual}, {expected});"),
        AssertionKind::Bytes(size) => format!("assert_memory_equal({actual}, {expected}, {size});"),
        AssertionKind::True => format!("assert_true({actual});"),
        AssertionKind::False => format!("assert_false({actual});"),
    }
}

fn for_unity(Assertion { kind, actual, expected }: &Assertion) -> String {
    match kind {
        AssertionKind::Int => format!("TEST_ASSERT_EQUAL_INT({expected}, {actual});"),
        AssertionKind::Uint => format!("TEST_ASSERT_EQUAL_UINT({expected}, {actual});"),
        AssertionKind::Real => format!("TEST_ASSERT_TRUE(same_real({actual}, {expected}));"),
        AssertionKind::Null => format!("TEST_ASSERT_NULL({actual});"),
        AssertionKind::NotNull => format!("TEST_ASSERT_NOT_NULL({actual});"),
        AssertionKind::Pointer => format!("TEST_ASSERT_EQUAL_PTR({expected}, {actual});"),
        AssertionKind::String => format!("TEST_ASSERT_EQUAL_STRING({expected}, {actual});"),
        AssertionKind::Bytes(size) => {
            format!("TEST_ASSERT_EQUAL_MEMORY({expected}, {actual}, {size});")
        }
        AssertionKind::True => format!("TEST_ASSERT_TRUE({actual});"),
        AssertionKind::False => format!("TEST_ASSERT_FALSE({actual});"),
    }
}

#[test]
fn an_operand_that_holds_commas_reaches_each_framework_whole() {
    let line = Line::check(AssertionKind::Bytes(6), "row(1, 2)", r#""a\", b\n""#);
    let written = [Framework::C, Framework::Cmocka, Framework::Unity]
        .map(|framework| in_framework(&line, framework));
    assert_eq!(
        written,
        [
            r#"CHECK_BYTES(row(1, 2), "a\", b\n", 6);"#,
            r#"assert_memory_equal(row(1, 2), "a\", b\n", 6);"#,
            r#"TEST_ASSERT_EQUAL_MEMORY("a\", b\n", row(1, 2), 6);"#,
        ]
    );
}
