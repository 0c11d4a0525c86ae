//! Test-Comp's exchange format, version 1.1: a zip of XML files.

use std::io::{Cursor, Write};

use anyhow::Result;
use quick_xml::escape::escape;
use serde::Deserialize;
use sha2::{Digest, Sha256};
use zip::write::SimpleFileOptions;

use crate::model::literal::literal_value;
use crate::model::suite::Test;
use crate::sys::text::{quoted, visible};

pub const METADATA: &str = "metadata.xml";
const BRANCH_COVERAGE: &str = "COVER( init(main()), FQL(COVER EDGES(@DECISIONEDGE)) )";

/// Validators look for the declaration on line 1 and the DOCTYPE on line 2, and skip any other file in silence.
fn document<'a>(root: &str, elements: impl IntoIterator<Item = (&'a str, &'a str)>) -> String {
    let element = |(name, text)| format!("  <{name}>{}</{name}>\n", escape(visible(text)));
    format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\" standalone=\"no\"?>\n\
         <!DOCTYPE {root} PUBLIC \"+//IDN sosy-lab.org//DTD test-format {root} 1.1//EN\" \"https://sosy-lab.org/test-format/{root}-1.1.dtd\">\n\
         <{root}>\n{}</{root}>\n",
        elements.into_iter().map(element).collect::<String>()
    )
}

/// What a test has that the format has no place for.
pub fn obstacle(test: &Test) -> Option<&'static str> {
    let input = &test.input;
    let obstacles = [
        (!input.stdin.is_empty(), "stdin"),
        (!input.args.is_empty(), "arguments"),
        (!input.files.is_empty(), "files"),
        (!input.env.is_empty(), "environment variables"),
        (
            input.values.iter().any(|value| value.starts_with("hex:")),
            "an object that is not a number",
        ),
    ];
    obstacles.into_iter().find_map(|(is_there, what)| is_there.then_some(what))
}

pub fn write(tests: &[Test], program_name: &str, program: &[u8]) -> Result<Vec<u8>> {
    let hash = hex::encode(Sha256::digest(program));
    let now = humantime::format_rfc3339_seconds(std::time::SystemTime::now()).to_string();
    let metadata = [
        ("sourcecodelang", "C"),
        ("producer", concat!("covhound ", env!("CARGO_PKG_VERSION"))),
        ("specification", BRANCH_COVERAGE),
        ("programfile", program_name),
        ("programhash", &hash),
        ("entryfunction", "main"),
        ("architecture", "64bit"),
        ("creationtime", &now),
    ];
    // Numbered anew, since a test's own name may be anything.
    let cases = (1..).zip(tests).map(|(number, test): (usize, _)| {
        let inputs = test.input.values.iter().map(|value| ("input", value.as_str()));
        (format!("test-{number:04}.xml"), document("testcase", inputs))
    });
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, xml) in
        [(METADATA.into(), document("test-metadata", metadata))].into_iter().chain(cases)
    {
        zip.start_file(format!("test-suite/{name}"), SimpleFileOptions::default())?;
        zip.write_all(xml.as_bytes())?;
    }
    Ok(zip.finish()?.into_inner())
}

/// The values of a test case, in decimal.
pub fn read_case(xml: &[u8]) -> Result<Vec<String>, String> {
    #[derive(Deserialize)]
    struct Case {
        #[serde(default)]
        input: Vec<String>,
    }
    let xml = String::from_utf8_lossy(xml);
    if !xml.contains("<testcase") {
        return Err("it has no <testcase>".into());
    }
    let case: Case = quick_xml::de::from_str(&xml).map_err(|error| error.to_string())?;
    let decimal = |literal: &String| {
        let number = literal_value(literal.trim().as_bytes());
        number
            .map(|number| number.to_string())
            .ok_or_else(|| format!("{} is not a number", quoted(literal.as_bytes())))
    };
    case.input.iter().map(decimal).collect()
}

#[test]
fn inputs_are_read_as_the_c_literals_that_they_are() {
    let inputs = [
        "-5",
        "0x10UL",
        "'\\n'",
        "&apos;a&apos;",
        " 1.5f ",
        "0x1.8p1",
        "-inf",
        "18446744073709551615",
    ];
    let xml = inputs.map(|input| format!("<input type=\"t\">{input}</input>")).concat();
    let values = read_case(format!("<testcase coversError=\"true\">{xml}</testcase>").as_bytes());
    assert_eq!(
        values.unwrap(),
        ["-5", "16", "10", "97", "1.5", "3.0", "-inf", "18446744073709551615"]
    );
}
