//! Findings and untaken branches as SARIF 2.1.0, in the form that GitHub's code scanning requires.

use std::collections::BTreeMap;

use anyhow::Result;
use serde_json::{Value, json};

use super::checkout::{Checkout, Location};
use super::sarif_rules::{self, Rule};
use crate::model::account::{Standing, UntakenBranch, by_status_and_place, reasons_of};
use crate::model::coverage::{Line, Place};
use crate::model::finding::Finding;
use crate::output::details::Untaken;

const SCHEMA: &str = "https://json.schemastore.org/sarif-2.1.0.json";
/// GitHub refuses a run with more results than this.
const MOST_RESULTS: usize = 25_000;

/// Findings are errors, and open branches are notes. Any other untaken branch is a result that is
/// suppressed, with its reason. `sources` has the names of the suite's sources. It returns the text,
/// and a note if some results did not fit.
pub fn sarif(
    findings: &[Finding],
    (lines, untaken, accounted): (Vec<Line>, &[Untaken], Option<&[UntakenBranch]>),
    sources: &[String],
    mut checkout: Checkout,
) -> Result<(String, Option<String>)> {
    let tops = sources.iter().map(|file| Place { file: file.clone(), line: 1 });
    let top = tops.filter_map(|top| checkout.locate(&top)).min_by_key(|top| !is_inside(top));
    let mut log = Log { checkout, top, rules: Vec::new(), results: Vec::new() };
    for finding in findings {
        log.add_finding(finding);
    }
    // A branch of a function from a header is taken if it is in any source that includes that.
    let (lines, _) = log.checkout.lines(lines);
    let gaps = lines.iter().filter_map(Line::gap).filter(|gap| gap.branches_left > 0);
    let mut gaps: BTreeMap<_, _> = gaps.map(|gap| (gap.place.clone(), gap)).collect();
    let groups = by_status_and_place(accounted.unwrap_or_default());
    let mut settled = Vec::new();
    for each in untaken {
        let Some(gap) = log.checkout.locate(&each.place).and_then(|at| gaps.remove(&at.place))
        else {
            continue;
        };
        let with_status = |status| groups.get(&(status, &each.place));
        let open = match accounted {
            Some(_) => with_status(Standing::Open).map_or(0, Vec::len).min(gap.branches_left),
            None => gap.branches_left,
        };
        if open > 0 {
            let reason = if gap.ran { "reached and missed" } else { "never reached" };
            let message = format!("{open} untaken, {reason}: {}", each.condition);
            log.add(sarif_rules::of_branch(Standing::Open), &message, Some(&each.place));
        }
        let others = [Standing::Excused, Standing::Assertion, Standing::Proved];
        settled.extend(others.into_iter().filter_map(with_status).map(|group| (each, group)));
    }
    // These come last, so that they are the ones to go if there are too many results.
    for (line, group) in settled {
        log.add_settled(line, group);
    }

    let Log { rules, mut results, .. } = log;
    let excess = results.len().saturating_sub(MOST_RESULTS);
    results.truncate(MOST_RESULTS);
    let rules: Vec<_> = rules.into_iter().map(Rule::to_json).collect();
    let version = env!("CARGO_PKG_VERSION");
    let driver =
        json!({"name": "covhound", "version": version, "semanticVersion": version, "rules": rules});
    let run =
        json!({"tool": {"driver": driver}, "columnKind": "unicodeCodePoints", "results": results});
    let log = json!({"$schema": SCHEMA, "version": "2.1.0", "runs": [run]});
    let note =
        format!("the last {excess} results were left out, since GitHub takes only {MOST_RESULTS}");
    Ok((serde_json::to_string_pretty(&log)? + "\n", (excess > 0).then_some(note)))
}

struct Log {
    checkout: Checkout,
    /// Line 1 of the first source, where sources in the repository come before the others.
    top: Option<Location>,
    rules: Vec<Rule>,
    results: Vec<Value>,
}

impl Log {
    fn add_finding(&mut self, finding: &Finding) {
        let input = finding.calls.clone().unwrap_or_else(|| finding.input.brief());
        let message = format!("{}: {}\n{input}", finding.name, finding.detail);
        let result =
            self.add(sarif_rules::of_finding(finding.kind), &message, finding.place.as_ref());
        // GitHub shows a result even if it is suppressed, so it must not be an error as well.
        if let Some(reason) = &finding.accepted {
            result["level"] = "note".into();
            result["suppressions"] =
                json!([{"kind": "external", "status": "accepted", "justification": reason}]);
        }
    }

    /// The branches lie on one line, and have the same status.
    fn add_settled(&mut self, line: &Untaken, branches: &[&UntakenBranch]) {
        let reasons = reasons_of(branches).join("; ");
        let message = format!("{} untaken, {reasons}: {}", branches.len(), line.condition);
        let status = branches[0].status;
        let kind = if status == Standing::Excused { "inSource" } else { "external" };
        let result = self.add(sarif_rules::of_branch(status), &message, Some(&line.place));
        result["suppressions"] =
            json!([{"kind": kind, "status": "accepted", "justification": reasons}]);
    }

    fn add(&mut self, rule: Rule, message: &str, place: Option<&Place>) -> &mut Value {
        let index =
            self.rules.iter().position(|known| known.id == rule.id).unwrap_or(self.rules.len());
        if index == self.rules.len() {
            self.rules.push(rule);
        }
        let (location, remark) = self.locate(place);
        // In a SARIF message, brackets that are not escaped mark a link.
        let text = format!("{message}{remark}")
            .replace('\\', "\\\\")
            .replace('[', "\\[")
            .replace(']', "\\]");
        self.results.push_mut(json!({
            "ruleId": rule.id,
            "ruleIndex": index,
            "level": rule.level,
            "message": {"text": text},
            "locations": [to_json(&location)],
        }))
    }

    /// Every result needs a location in the repository. One that has none is put at the top of the
    /// first source, and then gets a remark that says so.
    fn locate(&mut self, place: Option<&Place>) -> (Location, String) {
        let own = place.and_then(|place| self.checkout.locate(place));
        match (own, self.top.clone()) {
            (Some(own), top) if is_inside(&own) || !top.as_ref().is_some_and(is_inside) => {
                (own, String::new())
            }
            (_, top) => {
                let nowhere = Location { place: Place { file: ".".into(), line: 1 }, length: 0 };
                let remark = place.map_or("\nIts line is not known.".into(), |place| {
                    format!("\nIt lies at {place}.")
                });
                (top.unwrap_or(nowhere), remark)
            }
        }
    }
}

/// Whether a location lies in the repository.
fn is_inside(location: &Location) -> bool {
    !location.place.file.starts_with('/')
}

fn to_json(Location { place, length }: &Location) -> Value {
    let region = json!({"startLine": place.line, "startColumn": 1, "endLine": place.line, "endColumn": length + 1});
    json!({"physicalLocation": {"artifactLocation": {"uri": uri(&place.file)}, "region": region}})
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
