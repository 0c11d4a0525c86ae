//! Tests of Python that need only pytest.

use std::path::Path;

use anyhow::Result;
use serde_json::json;

use super::naming::{Names, in_words, test_name};
use crate::model::document::words;
use crate::model::suite::{Exit, Suite, Test};
use crate::model::transcript::Check;
use crate::output::templates::render;

/// Each exported file starts with this.
pub const HEADING: &str = "# Tests of ";

pub fn file_name(source: &Path) -> String {
    let stem = source.file_stem().unwrap_or_default().to_string_lossy();
    format!("test_{}.py", stem.replace(|letter: char| !letter.is_ascii_alphanumeric(), "_"))
}

/// Bytes that are not UTF-8 become what Python's `surrogateescape` makes of them.
fn literal(bytes: &[u8]) -> String {
    let mut text = String::new();
    for chunk in bytes.utf8_chunks() {
        text.extend(chunk.valid().chars().map(|letter| match letter {
            '\n' => "\\n".into(),
            '"' | '\\' => format!("\\{letter}"),
            ' '..='~' => letter.to_string(),
            '\0'..='\u{ff}' => format!("\\x{:02x}", u32::from(letter)),
            '\0'..='\u{ffff}' => format!("\\u{:04x}", u32::from(letter)),
            _ => format!("\\U{:08x}", u32::from(letter)),
        }));
        text.extend(chunk.invalid().iter().map(|byte| format!("\\udc{byte:02x}")));
    }
    format!("\"{text}\"")
}

/// The name and the lines of a test of a script.
fn of_script(Test { input, expect, .. }: &Test) -> (String, Vec<String>) {
    let stdin = (!input.stdin.is_empty()).then(|| format!("stdin={}", literal(&input.stdin.0)));
    let arguments: Vec<_> = input.args.iter().map(|each| literal(&each.0)).chain(stdin).collect();
    let status = if let Exit::Status(status) = expect.exit { status } else { 0 };
    let mut lines = vec![format!("result = run({})", arguments.join(", "))];
    lines.push(match &expect.raises {
        Some(name) => format!("assert result.exception == {}", literal(name.as_bytes())),
        None => format!("assert (result.status, result.exception) == ({status}, None)"),
    });
    let stdout = expect.stdout.as_ref().map(|stdout| literal(&stdout.0));
    lines.extend(stdout.iter().map(|stdout| format!("assert result.stdout == {stdout}")));
    let printed = stdout.map(|stdout| in_words(&stdout)).filter(|words| !words.is_empty());
    let outcome = match (&expect.raises, printed) {
        (Some(name), _) => format!("raises_{}", in_words(name)),
        (None, Some(words)) => format!("prints_{words}"),
        (None, None) => format!("exits_with_{status}"),
    };
    (test_name("script", Some(outcome.to_lowercase())), lines)
}

fn outcome(Check { actual, expected, .. }: Check) -> String {
    let value = match in_words(expected.trim_start_matches("pytest.approx")) {
        _ if ["[]", "()", "{}", "\"\"", "set()"].contains(&expected) => "empty".into(),
        words if words.is_empty() => "a_value".into(),
        words => words,
    };
    match actual {
        _ if actual.contains("capsys.") => format!("prints_{value}"),
        _ if words(actual.as_bytes()).any(|word| word == "result") => format!("returns_{value}"),
        _ => format!("changes_{}", in_words(actual)),
    }
}

/// The name and the lines of a test of functions. A result that is checked once needs no variable.
fn of_calls(test: &Test) -> (String, Vec<String>) {
    let transcript =
        String::from_utf8_lossy(test.expect.stdout.as_ref().map_or(&[], |text| &text.0));
    let lines: Vec<_> = transcript.lines().collect();
    let is_call =
        |line: &&str| !["assert ", "with ", "capsys."].iter().any(|start| line.starts_with(start));
    let last = lines.iter().rposition(is_call).unwrap_or(0);
    let call = lines.get(last).map_or("", |line| line.trim_start_matches("result = "));
    let call =
        call.trim().trim_start_matches("asyncio.run(").trim_start_matches("list(itertools.islice(");
    let function =
        words(call.split('(').next().unwrap_or_default().as_bytes()).last().unwrap_or("module");
    let raised = lines[..last].last().and_then(|line| line.strip_prefix("with pytest.raises("));
    let outcome = match raised {
        Some(rest) => words(rest.split(')').next().unwrap_or_default().as_bytes())
            .last()
            .map(|name| format!("raises_{name}")),
        None => lines[last..].iter().find_map(|line| Check::parse(line)).map(outcome),
    };
    let name = test_name(function.trim_matches('_'), outcome).to_lowercase();

    let mut folded = Vec::new();
    for group in lines.chunk_by(|_, next| next.starts_with("assert ")) {
        let is_about_result = |line: &&&str| {
            Check::parse(line)
                .is_some_and(|check| words(check.actual.as_bytes()).any(|word| word == "result"))
        };
        let about: Vec<_> = group.iter().filter(is_about_result).collect();
        let head = match (group[0].strip_prefix("result = "), &about[..]) {
            (Some(call), []) => Some(call.to_owned()),
            (Some(call), [only]) => {
                only.strip_prefix("assert result ").map(|claim| format!("assert {call} {claim}"))
            }
            _ => None,
        };
        let rest = group
            .iter()
            .skip(head.iter().len())
            .filter(|line| head.is_none() || !is_about_result(line));
        folded.extend(head.iter().cloned().chain(rest.map(|line| line.to_string())));
    }
    (name, folded)
}

/// A test's environment variables as a dictionary, if it has any.
fn variables(test: &Test) -> Option<String> {
    let entries = test.input.env.iter();
    let entries: Vec<_> = entries
        .map(|(name, value)| format!("{}: {}", literal(name.as_bytes()), literal(&value.0)))
        .collect();
    (!entries.is_empty()).then(|| format!("{{{}}}", entries.join(", ")))
}

/// Whether mypyc or Cython has made an extension module of it, which Python would import instead.
fn has_compiled_twin(source: &Path) -> Result<bool> {
    let start = format!("{}.", source.file_stem().unwrap_or_default().display());
    let mut siblings = std::fs::read_dir(source.parent().unwrap_or(source))?.flatten();
    Ok(siblings.any(|sibling| {
        let name = sibling.file_name().to_string_lossy().into_owned();
        name.starts_with(&start) && name.ends_with(".so")
    }))
}

/// `source` and the `folder` of the tests are absolute.
pub fn export(suite: &Suite, source: &Path, folder: &Path) -> Result<String> {
    let (interface, mut names) =
        (suite.subject.python.clone().unwrap_or_default(), Names::default());
    let is_script = !suite.subject.tests_functions();
    let cases: Vec<_> =
        suite.tests.iter().map(if is_script { of_script } else { of_calls }).collect();
    let uses =
        |lines: &[String], name: &str| lines.iter().any(|line| line.contains(&format!("{name}.")));
    let imports = ["asyncio", "itertools"]
        .into_iter()
        .filter(|name| cases.iter().any(|(_, lines)| uses(lines, name)));
    let fixture = interface["alias"].as_str().unwrap_or("run");
    let test = |((name, lines), test): (&(String, Vec<String>), &Test)| {
        let fixtures = if !is_script && uses(lines, "capsys") {
            format!("capsys, {fixture}")
        } else {
            fixture.into()
        };
        json!({"name": names.claim(name), "fixtures": fixtures, "variables": variables(test), "lines": lines})
    };
    let module = interface["module"].as_str().unwrap_or_default();
    let folders_above = module.matches('.').count() + usize::from(source.ends_with("__init__.py"));
    // A script is run by its path, so Python looks for imports beside it.
    let depth = if is_script { 0 } else { folders_above };
    let text = std::fs::read(source)?;
    let mentions = |name: &str| words(&text).any(|word| word == name);
    let path = pathdiff::diff_paths(source, folder).unwrap_or(source.into());
    let facts = json!({
        "source": suite.subject.sources[0],
        "path": literal(path.as_os_str().as_encoded_bytes()),
        "module": literal(module.as_bytes()),
        "depth": depth,
        "package": literal(module.split('.').next().filter(|_| !is_script).unwrap_or_default().as_bytes()),
        "is_in_package": depth > 0,
        "has_compiled_twin": depth > 0 && has_compiled_twin(source)?,
        "has_event_loop": mentions("async") || mentions("asyncio"),
        "uses_decimal": mentions("decimal"),
        "uses_signal": mentions("signal"),
        "is_script": is_script,
        "fixture": fixture,
        "imports": imports.collect::<Vec<_>>(),
        "tests": cases.iter().zip(&suite.tests).map(test).collect::<Vec<_>>(),
    });
    render("tests.py", &facts)
}

#[test]
fn a_literal_keeps_any_bytes() {
    assert_eq!(literal(b"a\"\0\n\xff\xe2\x82\xac"), r#""a\"\x00\n\udcff\u20ac""#);
}
