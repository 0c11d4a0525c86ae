//! The results of `check` as JUnit XML.

use anyhow::Result;

use crate::output::xml::XmlWriter;
use crate::sys::text::{visible, visible_lines};

/// `tests` has each test's name, and why it failed if it did.
pub fn junit(suite: &str, tests: &[(&str, Option<String>)]) -> Result<String> {
    let suite = visible(suite).trim_ascii_end().to_owned();
    let failures = tests.iter().filter(|(_, failure)| failure.is_some()).count();
    let summary = [
        ("name", suite.clone()),
        ("tests", tests.len().to_string()),
        ("failures", failures.to_string()),
        ("errors", "0".into()),
    ];

    let mut xml = XmlWriter::new(None)?;
    xml.new_line(0)?.open("testsuites", &[])?;
    xml.new_line(1)?.open("testsuite", &summary)?;
    for (name, failure) in tests {
        let names = [("classname", suite.clone()), ("name", visible_lines(name))];
        xml.new_line(2)?.open("testcase", &names)?;
        if let Some(reason) = failure {
            xml.open("failure", &[("message", "it behaves otherwise".into())])?;
            xml.text(&visible_lines(reason))?.close("failure")?;
        }
        xml.close("testcase")?;
    }
    xml.new_line(1)?.close("testsuite")?;
    xml.new_line(0)?.close("testsuites")?;
    xml.finish()
}

#[test]
fn a_failure_keeps_its_lines() {
    let tests = [("one", None), ("two", Some("a < b\n\0\n".into()))];
    let expected = r#"<?xml version="1.0" encoding="UTF-8"?>
<testsuites>
  <testsuite name="a.c" tests="2" failures="1" errors="0">
    <testcase classname="a.c" name="one"></testcase>
    <testcase classname="a.c" name="two"><failure message="it behaves otherwise">a &lt; b
\x00</failure></testcase>
  </testsuite>
</testsuites>
"#;
    assert_eq!(junit("a.c", &tests).unwrap(), expected);
}
