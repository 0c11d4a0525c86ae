//! Tests of Python that need only pytest.

use std::path::Path;

use anyhow::Result;
use serde_json::{Value, json};

use super::naming::{self, Description, in_words, text_in_words};
use crate::model::document::words;
use crate::model::suite::{BuildSpec, Exit, Suite, Test};
use crate::model::transcript::Check;
use crate::output::templates::render;
use crate::sys::text::as_identifier;

/// Each exported file starts with this.
pub const HEADING: &str = "# Tests of ";

pub fn file_name(source: &Path) -> String {
    let stem = source.file_stem().unwrap_or_default().to_string_lossy();
    format!("test_{}.py", as_identifier(&stem))
}

/// The text of a test file that will lie in `folder`. Both paths are absolute.
pub fn export(suite: &Suite, source: &Path, folder: &Path) -> Result<String> {
    let interface = suite.subject.python.clone().unwrap_or_default();
    let is_script = !suite.subject.tests_functions();
    let fixture = interface["alias"].as_str().unwrap_or("run");
    let module = interface["module"].as_str().unwrap_or_default();

    let cases: Vec<_> = suite.tests.iter().map(|test| case(test, &suite.subject)).collect();
    let imports: Vec<_> = ["asyncio", "itertools"]
        .into_iter()
        .filter(|name| cases.iter().any(|case| case.uses(name)))
        .collect();

    // A script is run by its path, so Python looks for imports beside it, and not in a package.
    let depth = if is_script { 0 } else { package_depth(module, source) };
    let package = if is_script { "" } else { before(module, '.') };
    let text = std::fs::read(source)?;
    let mentions = |name: &str| words(&text).any(|word| word == name);
    let path = pathdiff::diff_paths(source, folder).unwrap_or(source.into());
    let variables = json!({
        "source": suite.subject.sources[0],
        "path": literal(path.as_os_str().as_encoded_bytes()),
        "module": literal(module.as_bytes()),
        "depth": depth,
        "package": literal(package.as_bytes()),
        "is_in_package": depth > 0,
        "has_compiled_twin": depth > 0 && has_extension_module(source)?,
        "has_event_loop": mentions("async") || mentions("asyncio"),
        "uses_decimal": mentions("decimal"),
        "uses_signal": mentions("signal"),
        "is_script": is_script,
        "writes_files": suite.tests.iter().any(|test| !test.expect.files.is_empty()),
        "fixture": fixture,
        "imports": imports,
        "tests": test_functions(suite, &cases, fixture),
    });
    render("tests.py", &variables)
}

pub fn describe(test: &Test, spec: &BuildSpec) -> Description {
    in_lower_case(&case(test, spec).description)
}

fn case(test: &Test, spec: &BuildSpec) -> Case {
    if spec.tests_functions() { function_case(test) } else { script_case(test) }
}

/// How many packages enclose a module: 2 for `a.b.c`, and also for `a.b` in `a/b/__init__.py`.
fn package_depth(module: &str, source: &Path) -> usize {
    module.matches('.').count() + usize::from(source.ends_with("__init__.py"))
}

/// Whether mypyc or Cython has compiled the source to a module that Python would import instead.
fn has_extension_module(source: &Path) -> Result<bool> {
    let start = format!("{}.", source.file_stem().unwrap_or_default().display());
    let mut siblings = std::fs::read_dir(source.parent().unwrap_or(source))?.flatten();
    Ok(siblings.any(|sibling| {
        let name = sibling.file_name().to_string_lossy().into_owned();
        name.starts_with(&start) && name.ends_with(".so")
    }))
}

/// What the template needs for each test function. `cases` are in the order of the suite's tests.
fn test_functions(suite: &Suite, cases: &[Case], fixture: &str) -> Vec<Value> {
    let mut functions = Vec::new();
    for (case, test) in cases.iter().zip(&suite.tests) {
        let fixtures = if suite.subject.tests_functions() && case.uses("capsys") {
            format!("capsys, {fixture}")
        } else {
            fixture.into()
        };
        functions.push(json!({
            "name": test.exported_name(),
            "fixtures": fixtures,
            "variables": environment(test),
            "lines": case.lines,
        }));
    }
    functions
}

/// A test's environment variables as a Python dictionary, if it has any.
fn environment(test: &Test) -> Option<String> {
    let mut entries = Vec::new();
    for (name, value) in &test.input.env {
        entries.push(format!("{}: {}", literal(name.as_bytes()), literal(&value.0)));
    }
    (!entries.is_empty()).then(|| format!("{{{}}}", entries.join(", ")))
}

/// The body of a test function, and a name for it that may not be unique yet.
struct Case {
    description: Description,
    lines: Vec<String>,
}

impl Case {
    /// Whether the body uses an attribute of this module or fixture.
    fn uses(&self, name: &str) -> bool {
        let access = format!("{name}.");
        self.lines.iter().any(|line| line.contains(&access))
    }
}

/// A test that runs a script, and checks how it ends and what it prints.
fn script_case(Test { input, expect, .. }: &Test) -> Case {
    let mut arguments: Vec<_> = input.args.iter().map(|argument| literal(&argument.0)).collect();
    if !input.stdin.is_empty() {
        arguments.push(format!("stdin={}", literal(&input.stdin.0)));
    }
    let status = if let Exit::Status(status) = expect.exit { status } else { 0 };
    let mut lines = vec![format!("result = run({})", arguments.join(", "))];
    lines.push(match &expect.raises {
        Some(name) => format!("assert result.exception == {}", literal(name.as_bytes())),
        None => format!("assert (result.status, result.exception) == ({status}, None)"),
    });
    let mut printed = String::new();
    if let Some(stdout) = &expect.stdout {
        let stdout = literal(&stdout.0);
        lines.push(format!("assert result.stdout == {stdout}"));
        printed = in_words(&stdout);
    }
    for (name, content) in &expect.files {
        lines.push(format!(
            "assert written({}) == {}",
            literal(name.as_bytes()),
            literal(&content.0)
        ));
    }
    let outcome = match &expect.raises {
        Some(name) => format!("raises_{}", in_words(name)),
        None if printed.is_empty() => format!("exits_with_{status}"),
        None => format!("prints_{printed}"),
    };
    let circumstances = naming::circumstances_of_program(input);
    Case {
        description: Description { subject: "test_script".into(), circumstances, outcome },
        lines,
    }
}

/// A test that calls functions. Its expected output is a transcript, which is already Python.
fn function_case(test: &Test) -> Case {
    let stdout = test.expect.stdout.as_ref();
    let transcript = String::from_utf8_lossy(stdout.map_or(&[], |text| &text.0));
    let lines: Vec<_> = transcript.lines().collect();
    let statements = lines.chunk_by(|_, next| next.starts_with("assert "));
    let description = describe_last_call(&lines);
    Case { description, lines: statements.flat_map(inline_result).collect() }
}

/// Describes a test by its last call, and the exception or the first check that goes with that.
fn describe_last_call(lines: &[&str]) -> Description {
    let last_call = lines.iter().rposition(|line| is_call(line)).unwrap_or(0);
    let (earlier, from_call) = lines.split_at(last_call);
    let function = from_call.first().and_then(|line| called_function(line)).unwrap_or("module");
    let raised = earlier.last().and_then(|line| line.strip_prefix("with pytest.raises("));
    let outcome = match raised {
        Some(rest) => last_word(before(rest, ')')).map(|exception| format!("raises_{exception}")),
        None => from_call.iter().find_map(|line| Check::parse(line)).map(outcome),
    };
    let arguments = from_call.first().and_then(|line| line.split_once(&format!("{function}(")));
    let arguments = arguments.map_or("", |(_, rest)| rest.trim_end_matches(')'));
    let mut circumstances = match in_words(arguments) {
        _ if arguments.is_empty() => Vec::new(),
        words if words.is_empty() => {
            text_in_words("argument", arguments.trim_matches(['"', '\'']).as_bytes())
        }
        words => vec![words],
    };
    circumstances.iter_mut().for_each(|phrase| phrase.insert_str(0, "with_"));
    let before =
        earlier.iter().rev().filter(|line| is_call(line)).filter_map(|line| called_function(line));
    circumstances.extend(before.map(|name| format!("after_{}", name.trim_matches('_'))));
    Description {
        subject: format!("test_{}", function.trim_matches('_')),
        circumstances,
        outcome: outcome.unwrap_or_else(|| "ends_normally".into()),
    }
}

/// Python's linters want that of a function's name.
fn in_lower_case(description: &Description) -> Description {
    Description {
        subject: description.subject.to_lowercase(),
        circumstances: description.circumstances.iter().map(|each| each.to_lowercase()).collect(),
        outcome: description.outcome.to_lowercase(),
    }
}

fn is_call(line: &str) -> bool {
    !["assert ", "with ", "capsys."].iter().any(|start| line.starts_with(start))
}

/// The function that a line calls, beneath the wrappers that run a coroutine or a generator.
fn called_function(line: &str) -> Option<&str> {
    let call = line.trim_start_matches("result = ").trim();
    let call = call.trim_start_matches("asyncio.run(").trim_start_matches("list(itertools.islice(");
    last_word(before(call, '('))
}

/// The text up to the first `delimiter`, or all of it if there is none.
fn before(text: &str, delimiter: char) -> &str {
    text.split_once(delimiter).map_or(text, |(head, _)| head)
}

fn last_word(text: &str) -> Option<&str> {
    words(text.as_bytes()).last()
}

/// What a check expects, as the end of a test's name.
fn outcome(Check { actual, expected, .. }: Check) -> String {
    let expected_words = in_words(expected.trim_start_matches("pytest.approx"));
    let value = if ["[]", "()", "{}", "\"\"", "set()"].contains(&expected) {
        "empty"
    } else if expected_words.is_empty() {
        "a_value"
    } else {
        &expected_words
    };
    if actual.contains("capsys.") {
        format!("prints_{value}")
    } else if mentions_result(actual) {
        format!("returns_{value}")
    } else {
        format!("changes_{}", in_words(actual))
    }
}

fn mentions_result(expression: &str) -> bool {
    words(expression.as_bytes()).any(|word| word == "result")
}

fn checks_result(line: &str) -> bool {
    Check::parse(line).is_some_and(|check| mentions_result(check.actual))
}

/// Takes a statement and the checks after it, and drops the variable `result` if it is not needed.
/// For example, `result = f()` and `assert result == 1` become `assert f() == 1`.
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

/// A Python string literal. Bytes that are not UTF-8 become what `surrogateescape` makes of them.
fn literal(bytes: &[u8]) -> String {
    let mut text = String::new();
    for chunk in bytes.utf8_chunks() {
        text.extend(chunk.valid().chars().map(escaped));
        text.extend(chunk.invalid().iter().map(|byte| format!("\\udc{byte:02x}")));
    }
    format!("\"{text}\"")
}

fn escaped(letter: char) -> String {
    let code = u32::from(letter);
    match letter {
        '\n' => "\\n".into(),
        '"' | '\\' => format!("\\{letter}"),
        ' '..='~' => letter.to_string(),
        '\0'..='\u{ff}' => format!("\\x{code:02x}"),
        '\0'..='\u{ffff}' => format!("\\u{code:04x}"),
        _ => format!("\\U{code:08x}"),
    }
}

#[test]
fn a_literal_keeps_any_bytes() {
    assert_eq!(literal(b"a\"\0\n\xff\xe2\x82\xac"), r#""a\"\x00\n\udcff\u20ac""#);
}
