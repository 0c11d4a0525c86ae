//! The results of `check` as JUnit XML.

use anyhow::Result;

use crate::output::xml::XmlWriter;
use crate::sys::text::{visible, visible_lines};

/// What came of one test. Each text says why.
pub enum TestResult {
    Passed,
    Failed(String),
    /// It is outdated, and that fails the run.
    CannotRun(String),
    /// It is outdated, but the run still passes.
    Skipped(String),
}

impl TestResult {
    /// The name of its XML element, a short message, and its text.
    fn element(&self) -> Option<(&'static str, &'static str, &str)> {
        match self {
            Self::Passed => None,
            Self::Failed(text) => Some(("failure", "it behaves otherwise", text)),
            Self::CannotRun(text) => Some(("error", "it is outdated", text)),
            Self::Skipped(text) => Some(("skipped", "it is outdated", text)),
        }
    }
}

/// `tests` has each test's name and result.
pub fn junit(suite: &str, tests: &[(&str, TestResult)]) -> Result<String> {
    let suite = visible(suite).trim_ascii_end().to_owned();
    let count = |wanted: &str| {
        let elements = tests.iter().filter_map(|(_, result)| result.element());
        elements.filter(|(name, ..)| *name == wanted).count().to_string()
    };
    let summary = [
        ("name", suite.clone()),
        ("tests", tests.len().to_string()),
        ("failures", count("failure")),
        ("errors", count("error")),
        ("skipped", count("skipped")),
    ];

    let mut xml = XmlWriter::new(None)?;
    xml.new_line(0)?.open("testsuites", &[])?;
    xml.new_line(1)?.open("testsuite", &summary)?;
    for (name, result) in tests {
        let names = [("classname", suite.clone()), ("name", visible_lines(name))];
        xml.new_line(2)?.open("testcase", &names)?;
        if let Some((element, message, text)) = result.element() {
            xml.open(element, &[("message", message.into())])?;
            xml.text(&visible_lines(text))?.close(element)?;
        }
        xml.close("testcase")?;
    }
    xml.new_line(1)?.close("testsuite")?;
    xml.new_line(0)?.close("testsuites")?;
    xml.finish()
}

#[test]
fn a_failure_keeps_its_lines() {
    let tests = [("one", TestResult::Passed), ("two", TestResult::Failed("a < b\n\0\n".into()))];
    let expected = r#"<?xml version="1.0" encoding="UTF-8"?>
<testsuites>
  <testsuite name="a.c" tests="2" failures="1" errors="0" skipped="0">
    <testcase classname="a.c" name="one"></testcase>
    <testcase classname="a.c" name="two"><failure message="it behaves otherwise">a &lt; b
\x00</failure></testcase>
  </testsuite>
</testsuites>
"#;
    assert_eq!(junit("a.c", &tests).unwrap(), expected);
}
