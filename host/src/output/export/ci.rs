//! The formats of other tools: lcov, Cobertura, SARIF and JUnit.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::Path;

use anyhow::Result;
use quick_xml::escape::escape;
use serde_json::{Value, json};

use crate::model::coverage::{Coverage, Line, Place};
use crate::model::finding::Finding;
use crate::output::details::Details;
use crate::sys::text::{visible, visible_lines};

fn by_file(details: &Details) -> impl Iterator<Item = &[Line]> {
    details.lines.chunk_by(|one, next| one.place.file == next.place.file)
}

fn total(lines: &[Line]) -> Coverage {
    let mut coverage = Coverage::default();
    lines.iter().for_each(|line| coverage.add(line));
    coverage
}

pub fn lcov(details: &Details, base: &Path) -> Result<String> {
    let mut text = String::new();
    for lines in by_file(details) {
        let path = base.join(&lines[0].place.file);
        writeln!(
            text,
            "TN:\nSF:{}",
            visible(path.canonicalize().unwrap_or(path).as_os_str().as_encoded_bytes())
        )?;
        let firsts: BTreeMap<_, _> = lines
            .iter()
            .rev()
            .filter(|line| !line.function.is_empty())
            .map(|line| (&line.function, line))
            .collect();
        firsts
            .iter()
            .try_for_each(|(name, line)| writeln!(text, "FN:{},{name}", line.place.line))?;
        firsts.iter().try_for_each(|(name, line)| writeln!(text, "FNDA:{},{name}", line.count))?;
        writeln!(
            text,
            "FNF:{}\nFNH:{}",
            firsts.len(),
            firsts.values().filter(|line| line.count > 0).count()
        )?;
        for (block, same) in lines
            .chunk_by(|one, next| one.place == next.place)
            .flat_map(|same| same.iter().enumerate())
        {
            for (number, count) in same.branches.iter().enumerate() {
                writeln!(
                    text,
                    "BRDA:{},{block},{number},{}",
                    same.place.line,
                    if same.count > 0 { count.to_string() } else { "-".into() }
                )?;
            }
        }
        let Coverage { branches_taken, branches, lines_run, lines: line_count } = total(lines);
        writeln!(text, "BRF:{branches}\nBRH:{branches_taken}")?;
        lines
            .iter()
            .try_for_each(|line| writeln!(text, "DA:{},{}", line.place.line, line.count))?;
        writeln!(text, "LF:{line_count}\nLH:{lines_run}\nend_of_record")?;
    }
    Ok(text)
}

fn xml(text: impl AsRef<[u8]>) -> String {
    escape(visible_lines(text)).into_owned()
}

pub fn cobertura(details: &Details, base: &Path) -> Result<String> {
    let rates = |coverage: Coverage| {
        format!(
            r#"line-rate="{:.4}" branch-rate="{:.4}" complexity="0""#,
            coverage.line_share(),
            coverage.branch_share()
        )
    };
    let all @ Coverage { branches_taken, branches, lines_run, lines } = total(&details.lines);
    let mut text = format!(
        r#"<?xml version="1.0" encoding="UTF-8"?>
<coverage {} lines-covered="{lines_run}" lines-valid="{lines}" branches-covered="{branches_taken}" branches-valid="{branches}" version="covhound" timestamp="0">
  <sources><source>{}</source></sources>
  <packages><package name="" {}><classes>
"#,
        rates(all),
        xml(base.as_os_str().as_encoded_bytes()),
        rates(all)
    );
    for lines in by_file(details) {
        writeln!(
            text,
            r#"    <class name="{0}" filename="{0}" {1}><methods/><lines>"#,
            xml(&lines[0].place.file),
            rates(total(lines))
        )?;
        for line in lines {
            let Coverage { branches_taken: taken, branches, .. } =
                total(std::slice::from_ref(line));
            let percent = (100 * taken).checked_div(branches);
            let branching = percent.map_or(r#"branch="false""#.into(), |percent| {
                format!(r#"branch="true" condition-coverage="{percent}% ({taken}/{branches})""#)
            });
            writeln!(
                text,
                r#"      <line number="{}" hits="{}" {branching}/>"#,
                line.place.line, line.count
            )?;
        }
        text += "    </lines></class>\n";
    }
    Ok(text + "  </classes></package></packages>\n</coverage>\n")
}

fn location(place: &Place) -> Value {
    let encoded = |byte: u8| match byte {
        b'/' | b'.' | b'-' | b'_' | b'0'..=b'9' | b'a'..=b'z' | b'A'..=b'Z' => {
            char::from(byte).to_string()
        }
        _ => format!("%{byte:02X}"),
    };
    let uri = format!(
        "{}{}",
        if place.file.starts_with('/') { "file://" } else { "" },
        place.file.bytes().map(encoded).collect::<String>()
    );
    json!({"physicalLocation": {"artifactLocation": {"uri": uri}, "region": {"startLine": place.line.max(1)}}})
}

/// Findings are errors, and untaken branches are notes.
pub fn sarif(details: &Details, findings: &[Finding]) -> Result<String> {
    // SARIF gives brackets in a message a meaning.
    let result = |rule: &str, level: &str, text: String, place: Option<&Place>| {
        let text = text.replace('\\', "\\\\").replace('[', "\\[").replace(']', "\\]");
        json!({"ruleId": rule, "level": level, "message": {"text": text}, "locations": Vec::from_iter(place.map(location))})
    };
    let of_findings = findings.iter().map(|finding| {
        let input = finding.calls.clone().unwrap_or_else(|| finding.input.brief());
        result(
            finding.kind.name(),
            "error",
            format!("{}: {}\n{input}", finding.name, finding.detail),
            finding.place.as_ref(),
        )
    });
    let of_branches = details.untaken.iter().map(|each| {
        let why = if each.reached { "reached and missed" } else { "never reached" };
        result(
            "untaken-branch",
            "note",
            format!("{} untaken, {why}: {}", each.branches_left, each.condition),
            Some(&each.place),
        )
    });
    let results: Vec<_> = of_findings.chain(of_branches).collect();
    let rules = std::collections::BTreeSet::from_iter(
        results.iter().filter_map(|result| result["ruleId"].as_str()),
    );
    let rules: Vec<_> = rules.into_iter().map(|id| json!({"id": id})).collect();
    let driver = json!({"name": "covhound", "version": env!("CARGO_PKG_VERSION"), "rules": rules});
    Ok(serde_json::to_string_pretty(
        &json!({"version": "2.1.0", "runs": [{"tool": {"driver": driver}, "results": results}]}),
    )? + "\n")
}

/// Takes each test's name, and why it failed if it did.
pub fn junit(suite: &str, tests: &[(&str, Option<String>)]) -> Result<String> {
    let (suite, failures) =
        (xml(visible(suite)), tests.iter().filter(|(_, failure)| failure.is_some()).count());
    let mut text = format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n  <testsuite name=\"{suite}\" tests=\"{}\" failures=\"{failures}\" errors=\"0\">\n",
        tests.len()
    );
    for (name, failure) in tests {
        let failure = failure.as_ref().map_or(String::new(), |why| {
            format!(r#"<failure message="it behaves otherwise">{}</failure>"#, xml(why))
        });
        writeln!(
            text,
            r#"    <testcase classname="{suite}" name="{}">{failure}</testcase>"#,
            xml(name)
        )?;
    }
    Ok(text + "  </testsuite>\n</testsuites>\n")
}
