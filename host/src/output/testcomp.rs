//! Test-Comp's exchange format, version 1.1: a zip of XML files.

use std::io::{Cursor, Write};
use std::time::SystemTime;

use anyhow::Result;
use serde::Deserialize;
use sha2::{Digest, Sha256};
use zip::write::SimpleFileOptions;
use zip::{ZipArchive, ZipWriter};

use super::xml::XmlWriter;
use crate::model::literal::literal_value;
use crate::model::suite::Test;
use crate::sys::text::{quoted, visible, without_byte_order_mark};

pub const METADATA: &str = "metadata.xml";
const BRANCH_COVERAGE: &str = "COVER( init(main()), FQL(COVER EDGES(@DECISIONEDGE)) )";

/// The first part of a test's input that the format cannot hold. It holds only numbers.
pub fn obstacle(test: &Test) -> Option<&'static str> {
    let input = &test.input;
    if !input.stdin.is_empty() {
        Some("stdin")
    } else if !input.args.is_empty() {
        Some("arguments")
    } else if !input.files.is_empty() {
        Some("files")
    } else if !input.env.is_empty() {
        Some("environment variables")
    } else if input.values.iter().any(|value| value.starts_with("hex:")) {
        Some("an object that is not a number")
    } else {
        None
    }
}

/// The zip file of a suite. `program` is the text of the source.
pub fn write(
    tests: &[Test],
    program_name: &str,
    program: &[u8],
    pointer_bits: u8,
) -> Result<Vec<u8>> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    let mut add_file = |name: &str, xml: String| -> Result<()> {
        zip.start_file(format!("test-suite/{name}"), SimpleFileOptions::default())?;
        Ok(zip.write_all(xml.as_bytes())?)
    };
    add_file(METADATA, metadata(program_name, program, pointer_bits)?)?;
    for (index, test) in tests.iter().enumerate() {
        let inputs = test.input.values.iter().map(|value| ("input", value.as_str()));
        // The files are numbered, since a test's own name may not be a safe name for a file.
        add_file(&format!("test-{:04}.xml", index + 1), document("testcase", inputs)?)?;
    }
    Ok(zip.finish()?.into_inner())
}

fn metadata(program_name: &str, program: &[u8], pointer_bits: u8) -> Result<String> {
    let hash = hex::encode(Sha256::digest(program));
    let now = humantime::format_rfc3339_seconds(SystemTime::now()).to_string();
    let elements = [
        ("sourcecodelang", "C"),
        ("producer", concat!("covhound ", env!("CARGO_PKG_VERSION"))),
        ("specification", BRANCH_COVERAGE),
        ("programfile", program_name),
        ("programhash", &hash),
        ("entryfunction", "main"),
        ("architecture", &format!("{pointer_bits}bit")),
        ("creationtime", &now),
    ];
    document("test-metadata", elements)
}

/// A document whose root has one child for each name and text in `elements`.
///
/// Validators silently skip a file unless its declaration is on line 1 and its DOCTYPE on line 2.
fn document<'a>(
    root: &str,
    elements: impl IntoIterator<Item = (&'a str, &'a str)>,
) -> Result<String> {
    let public_id = format!("+//IDN sosy-lab.org//DTD test-format {root} 1.1//EN");
    let system_id = format!("https://sosy-lab.org/test-format/{root}-1.1.dtd");
    let mut xml = XmlWriter::new(Some("no"))?;
    xml.new_line(0)?.doctype(&format!(r#"{root} PUBLIC "{public_id}" "{system_id}""#))?;
    xml.new_line(0)?.open(root, &[])?;
    for (name, text) in elements {
        xml.new_line(1)?.open(name, &[])?.text(&visible(text))?.close(name)?;
    }
    xml.new_line(0)?.close(root)?;
    xml.finish()
}

/// Whether this is a test case that declares its format, as the standard asks it to.
pub fn is_case(bytes: &[u8]) -> bool {
    String::from_utf8_lossy(bytes).contains("//DTD test-format testcase ")
}

/// Whether this is a zip that has the metadata of a suite.
pub fn is_suite(bytes: &[u8]) -> bool {
    let Ok(zip) = ZipArchive::new(Cursor::new(bytes)) else { return false };
    zip.file_names().flatten().any(|name| name.rsplit('/').next() == Some(METADATA))
}

/// The values of a test case, in decimal.
pub fn read_case(xml: &[u8]) -> Result<Vec<String>, String> {
    #[derive(Deserialize)]
    struct Case {
        #[serde(default)]
        input: Vec<String>,
    }
    let xml = without_byte_order_mark(xml).map_err(|_| "it is in UTF-16. Save it as UTF-8")?;
    let xml = String::from_utf8_lossy(xml);
    if !xml.contains("<testcase") {
        return Err("it has no <testcase>".into());
    }
    let case: Case = quick_xml::de::from_str(&xml).map_err(|error| error.to_string())?;
    case.input.iter().map(|literal| in_decimal(literal)).collect()
}

fn in_decimal(literal: &str) -> Result<String, String> {
    match literal_value(literal.trim().as_bytes()) {
        Some(number) => Ok(number.to_string()),
        None => Err(format!("{} is not a number", quoted(literal.as_bytes()))),
    }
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
