//! Writes tests as a plain pytest file.

use std::path::Path;

use anyhow::Result;
use minijinja::syntax::SyntaxConfig;
use minijinja::value::Serde;
use minijinja::{Environment, UndefinedBehavior};
use serde::Serialize;
use serde_json::{Value, json};

use super::problem::{Problem, Source};
use super::specification::Test;
use crate::sys::text::visible;

const TEMPLATE: &str = include_str!("../../../runtime/python/blackbox/suite.py.jinja");

/// What a reader should know of one test.
pub enum Mark {
    Remark(String),
    /// The test is skipped for this reason, because it would hang or end pytest.
    Skip(String),
}

#[derive(Serialize)]
struct Written {
    name: String,
    remark: Option<String>,
    skip: Option<String>,
    /// A flawed test becomes a comment.
    is_code: bool,
    lines: Vec<String>,
}

impl Written {
    fn new(index: usize, test: &Test, mark: Option<&Mark>) -> Self {
        let name = test_name(index);
        let mut remark = None;
        let mut skip = None;
        match (&test.flaw, mark) {
            (Some(flaw), _) => {
                remark = Some(visible(format!("{name} is left out, because {flaw}:")));
            }
            (None, Some(Mark::Remark(text))) => remark = Some(visible(text)),
            (None, Some(Mark::Skip(reason))) => skip = Some(literal(reason)),
            (None, None) => {}
        }
        let is_code = test.flaw.is_none();
        let lines = test.code.lines().map(|line| if is_code { line.into() } else { visible(line) });
        Self { name, remark, skip, is_code, lines: lines.collect() }
    }
}

pub fn test_name(index: usize) -> String {
    format!("test_{:02}", index + 1)
}

/// A Python string literal. Any JSON string that serde writes is one, with the same meaning.
fn literal(text: &str) -> String {
    Value::from(text).to_string()
}

/// `root` leads from the file's folder to the one that the function is imported from.
pub fn suite(
    problem: &Problem,
    root: &Path,
    remarks: &[String],
    tests: &[(&Test, Option<Mark>)],
) -> Result<String> {
    let written: Vec<_> = tests
        .iter()
        .enumerate()
        .map(|(index, (test, mark))| Written::new(index, test, mark.as_ref()))
        .collect();
    let specification = &problem.specification;
    let names: Vec<_> =
        std::iter::once(&specification.function).chain(&specification.helpers).collect();
    let (module, file) = match &problem.source {
        Source::File { path, module, .. } => (module.clone(), path.file_name()),
        Source::Text(_) => (Some(problem.solution_module()), None),
    };
    let facts = json!({
        "remarks": remarks.iter().map(visible).collect::<Vec<_>>(),
        "root": literal(&root.to_string_lossy()),
        "module": module,
        "file": literal(&file.unwrap_or_default().to_string_lossy()),
        "names": names,
        "tests": written,
    });
    let mut environment = Environment::new();
    environment.set_syntax(SyntaxConfig::builder().trim_blocks(true).build()?);
    environment.set_undefined_behavior(UndefinedBehavior::Strict);
    Ok(environment.render_str(TEMPLATE, Serde(&facts))?)
}
