//! Findings and untaken branches as SARIF 2.1.0, the format of code scanners.

use std::collections::BTreeSet;

use anyhow::Result;
use serde_json::{Value, json};

use crate::model::coverage::Place;
use crate::model::finding::Finding;
use crate::output::details::{Details, Untaken};

/// Findings are errors, and untaken branches are notes.
pub fn sarif(details: &Details, findings: &[Finding]) -> Result<String> {
    let mut results: Vec<_> = findings.iter().map(finding_result).collect();
    results.extend(details.untaken.iter().map(untaken_result));

    let rule_ids: BTreeSet<_> =
        results.iter().filter_map(|result| result["ruleId"].as_str()).collect();
    let rules: Vec<_> = rule_ids.into_iter().map(|id| json!({"id": id})).collect();
    let driver = json!({"name": "covhound", "version": env!("CARGO_PKG_VERSION"), "rules": rules});
    let run = json!({"tool": {"driver": driver}, "results": results});
    let log = json!({"version": "2.1.0", "runs": [run]});
    Ok(serde_json::to_string_pretty(&log)? + "\n")
}

fn finding_result(finding: &Finding) -> Value {
    let input = finding.calls.clone().unwrap_or_else(|| finding.input.brief());
    let message = format!("{}: {}\n{input}", finding.name, finding.detail);
    result(finding.kind.name(), "error", &message, finding.place.as_ref())
}

fn untaken_result(untaken: &Untaken) -> Value {
    let reason = if untaken.reached { "reached and missed" } else { "never reached" };
    let message = format!("{} untaken, {reason}: {}", untaken.branches_left, untaken.condition);
    result("untaken-branch", "note", &message, Some(&untaken.place))
}

fn result(rule: &str, level: &str, message: &str, place: Option<&Place>) -> Value {
    // In a SARIF message, brackets that are not escaped mark a link.
    let text = message.replace('\\', "\\\\").replace('[', "\\[").replace(']', "\\]");
    let locations = Vec::from_iter(place.map(location));
    json!({"ruleId": rule, "level": level, "message": {"text": text}, "locations": locations})
}

fn location(place: &Place) -> Value {
    json!({
        "physicalLocation": {
            "artifactLocation": {"uri": uri(&place.file)},
            "region": {"startLine": place.line.max(1)},
        },
    })
}

/// A relative path gives a relative reference, and an absolute one a `file:` URI.
fn uri(path: &str) -> String {
    let mut uri = String::from(if path.starts_with('/') { "file://" } else { "" });
    for byte in path.bytes() {
        if byte.is_ascii_alphanumeric() || b"/.-_".contains(&byte) {
            uri.push(char::from(byte));
        } else {
            uri += &format!("%{byte:02X}");
        }
    }
    uri
}
