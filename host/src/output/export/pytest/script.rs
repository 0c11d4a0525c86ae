//! The tests of a script, each of which runs it and checks how it ends and what it prints.

use crate::model::python::string_literal as literal;
use crate::model::suite::{Exit, Test};
use crate::output::export::naming::{self, Description, in_words};

/// The body of a test function, and a name for it that may not be unique yet.
pub struct Case {
    pub description: Description,
    pub lines: Vec<String>,
}

pub fn script_case(Test { input, expect, .. }: &Test) -> Case {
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
