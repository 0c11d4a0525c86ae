//! The tests of a whole program. They are one file, which holds the code that runs them too.

use std::path::Path;

use anyhow::Result;
use serde_json::json;

use super::cases::{Case, Group, setup_lines};
use super::command::Commands;
use super::render::{RenderedTests, common_variables};
use super::target::{Framework, Places, stem};
use super::wrapping::{COMMENT_MARGIN, filled};
use crate::frontend::scaffolding::Scaffolding;
use crate::frontend::{HARNESS_FOLDER, ManualBuild};
use crate::model::calls::render::{AssertionKind, Line, data_literal};
use crate::model::suite::{Exit, Test};
use crate::output::export::naming::{self, Description, in_words};
use crate::output::templates;
use crate::sys::error::bad_input;
use crate::sys::text::c_literal;

pub fn render(
    build: &ManualBuild,
    scaffolding: &Scaffolding,
    tests: &[Test],
    framework: Framework,
    places: &Places,
) -> Result<RenderedTests> {
    if framework == Framework::Ceedling {
        return Err(bad_input!(
            "Ceedling builds tests of functions, and this suite runs a whole program. Use --format \
             unity, or make a suite with `gen --function`"
        ));
    }
    let source = &scaffolding.sources[0];
    let path = if places.is_one_file() {
        places.out.to_path_buf()
    } else {
        places.out.join(format!("test_{}.c", stem(source)))
    };
    let harness = harness(places.suite);
    let commands = Commands::of_program(
        build,
        &scaffolding.sources,
        framework,
        places,
        &path,
        harness.is_some(),
    );

    let cases: Vec<_> = tests.iter().map(|test| Case::new(test, &lines(test), framework)).collect();
    let names = tests.iter().map(|test| test.exported_name().into()).collect();
    let runner = format!("run_tests_of_{}", stem(source));

    let mut variables = common_variables(scaffolding, framework);
    variables["source"] = json!(source.name);
    variables["command"] = json!(filled(&commands.for_user(), COMMENT_MARGIN));
    variables["harness"] = json!(harness);
    variables["runners"] = json!([runner]);
    variables["group"] =
        json!(Group { runner, is_white_box: false, fixtures: Vec::new(), tests: cases });
    let files = vec![(path, templates::render("program.c", &variables)?)];
    Ok(RenderedTests { files, obsolete: Vec::new(), names, commands })
}

pub fn describe(test: &Test) -> Description {
    let Test { input, expect, .. } = test;
    let printed = expect.stdout.as_ref().filter(|stdout| !stdout.is_empty());
    let outcome = match (printed.map(|stdout| in_words(&c_literal(&stdout.0))), expect.exit) {
        (Some(words), _) if words.is_empty() => "prints_text".into(),
        (Some(words), _) => format!("prints_{words}"),
        _ if !expect.files.is_empty() => "writes_a_file".into(),
        _ if expect.any_status => "exits".into(),
        (_, Exit::Abort) => "aborts".into(),
        (_, Exit::Status(status)) => format!("exits_with_{status}"),
    };
    let circumstances = naming::circumstances_of_program(input);
    Description { subject: "test_program".into(), circumstances, outcome }
}

fn lines(test: &Test) -> Vec<Line> {
    let Test { input, expect, .. } = test;
    let mut lines = Vec::new();
    for argument in &input.args {
        lines.push(Line::Statement(format!("give_argument({});", c_literal(&argument.0))));
    }
    lines.extend(setup_lines(test));
    if !input.values.is_empty() {
        let values = c_literal(input.values.join("\n") + "\n");
        lines.push(Line::Statement(format!("give_values({values});")));
    }
    lines.push(Line::Statement("run_program();".into()));
    lines.push(match expect.exit {
        _ if expect.any_status => Line::check(AssertionKind::True, "exit_status() >= 0", ""),
        Exit::Status(status) => {
            Line::check(AssertionKind::Int, "exit_status()", status.to_string())
        }
        Exit::Abort => Line::check(AssertionKind::Int, "exit_status()", "ABORTED"),
    });
    if let Some(stdout) = &expect.stdout {
        let size = stdout.0.len();
        if size > 0 {
            let expected = c_literal(&stdout.0);
            lines.push(Line::check(AssertionKind::Bytes(size), "captured_output()", expected));
        }
        lines.push(Line::check(AssertionKind::Uint, "output_size()", size.to_string()));
    }
    for (name, content) in &expect.files {
        let (name, size) = (c_literal(name), content.0.len());
        if size > 0 {
            lines.push(Line::check(
                AssertionKind::Bytes(size),
                format!("file_content({name})"),
                data_literal(&content.0),
            ));
        }
        lines.push(Line::check(AssertionKind::Int, format!("file_size({name})"), size.to_string()));
    }
    lines
}

/// The files of a suite's harness joined into one text, or `None` if it has no harness.
fn harness(suite: &Path) -> Option<String> {
    const FEATURES: &str = "#define _GNU_SOURCE";
    let mut joined = Vec::new();
    for name in ["conventions.h", "values.c", "conventions.c", "subject.def"] {
        joined.extend(std::fs::read(suite.join(HARNESS_FOLDER).join(name)).ok()?);
    }
    // The files no longer include each other, and the feature macro must come before all of them.
    let joined = String::from_utf8_lossy(&joined);
    let lines = joined.lines().filter(|line| !line.starts_with("#include \"") && *line != FEATURES);
    Some([FEATURES].into_iter().chain(lines).collect::<Vec<_>>().join("\n"))
}
