//! The name of a test that is known only as text, as one of format 1 is.

use crate::model::document::words;
use crate::model::python::format_1::Assertion;
use crate::output::export::naming::{Description, in_words, text_in_words};

/// Describes a test by its last call, and the exception or the first check that goes with that.
pub fn describe(code: &str) -> Description {
    let lines: Vec<_> = code.lines().collect();
    let last_call = lines.iter().rposition(|line| is_call(line)).unwrap_or(0);
    let (earlier, from_call) = lines.split_at(last_call);
    let function = from_call.first().and_then(|line| called_function(line)).unwrap_or("module");
    let raised = earlier.last().and_then(|line| line.strip_prefix("with pytest.raises("));
    let outcome = match raised {
        Some(rest) => last_word(before(rest, ')')).map(|exception| format!("raises_{exception}")),
        None => from_call.iter().find_map(|line| assertion_in(line)).map(outcome),
    };
    let arguments = from_call.first().and_then(|line| line.split_once(&format!("{function}(")));
    let arguments = arguments.map_or("", |(_, rest)| {
        let call = rest.rsplit_once(") == ").or(rest.rsplit_once(") is "));
        call.map_or(rest, |(call, _)| call).trim_end_matches(')')
    });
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

fn is_call(line: &str) -> bool {
    let is_other = ["assert ", "with ", "capsys."].iter().any(|start| line.starts_with(start));
    !is_other || checks_a_call(line)
}

/// Whether it is a line such as `assert prices.total(2) == 4`.
fn checks_a_call(line: &str) -> bool {
    let checked = before(line.strip_prefix("assert ").unwrap_or_default(), ' ');
    checked.contains('(')
        && checked.contains('.')
        && !checked.contains("capsys.")
        && !checked.contains("(result")
}

fn assertion_in(line: &str) -> Option<Assertion<'_>> {
    let (_, expected) = line.rsplit_once(") == ").or(line.rsplit_once(") is ")).unwrap_or_default();
    if checks_a_call(line) {
        Some(Assertion { actual: "result", expected })
    } else {
        Assertion::parse(line)
    }
}

/// The function that a line calls, beneath the wrappers that run a coroutine or a generator.
fn called_function(line: &str) -> Option<&str> {
    let call = line.trim_start_matches("result = ").trim_start_matches("assert ").trim();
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
fn outcome(check: Assertion) -> String {
    let Assertion { actual, expected } = check;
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
    } else if check.is_of_result() {
        format!("returns_{value}")
    } else {
        format!("changes_{}", in_words(actual))
    }
}
