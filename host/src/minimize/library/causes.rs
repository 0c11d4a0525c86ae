//! Makes one finding of those that have one cause.

use crate::model::coverage::{Line, Place};
use crate::model::finding::Finding;

/// Findings have one cause if they lie on one line, or if one function goes wrong in the same way
/// on several. The one with the fewest steps stands for all.
pub fn group(mut findings: Vec<Finding>, lines: &[Line]) -> Vec<Finding> {
    let function_at = |place: &Option<Place>| {
        let line = lines.iter().find(|line| Some(&line.place) == place.as_ref())?;
        Some((&line.place.file, &line.function))
    };
    let is_same_cause = |one: &Finding, other: &Finding| {
        let is_alike = one.kind == other.kind && one.detail == other.detail;
        let function = function_at(&one.place);
        one.place == other.place
            || (is_alike && function.is_some() && function == function_at(&other.place))
    };

    findings.sort_by_key(|finding| (finding.kind, finding.input.steps.len()));
    let mut groups: Vec<Finding> = Vec::new();
    for finding in findings {
        match groups.iter_mut().find(|group| is_same_cause(group, &finding)) {
            Some(group) if group.place == finding.place => {}
            Some(group) => group.also_at.extend(finding.place),
            None => groups.push(finding),
        }
    }
    groups.sort_by(|one, other| one.place.cmp(&other.place));
    for (index, group) in groups.iter_mut().enumerate() {
        group.name = format!("finding-{}", index + 1);
        group.also_at.sort();
    }
    groups
}
