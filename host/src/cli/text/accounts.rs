//! The lines about untaken branches and MC/DC, which `gen` and `check` share.

use super::phrases::{counted, note, share};
use crate::model::account::{
    ConditionStatus, ConditionTally, DecisionAccount, StaleExcuse, Standing, Tally, UntakenBranch,
};
use crate::output::report::ProofReport;
use crate::sys::text::visible;

/// The summary lists this many of each kind, and the report has them all.
const LISTED: usize = 5;

/// The first few of some lines, indented, and how many more there are.
fn first_few(lines: impl Iterator<Item = String>) -> Vec<String> {
    let mut lines: Vec<_> = lines.map(|line| format!("  {}", visible(line))).collect();
    if lines.len() > LISTED + 1 {
        let more = lines.split_off(LISTED).len();
        lines.push(format!("  and {more} more"));
    }
    lines
}

/// It is empty if the tests take every branch.
pub fn untaken(branches: &[UntakenBranch], proofs: &ProofReport) -> Vec<String> {
    if branches.is_empty() {
        return Vec::new();
    }
    let Tally { branches_proved, branches_of_assertions, branches_excused, branches_open } =
        Tally::of(branches);
    let mut parts = vec![format!("{branches_proved} proved infeasible")];
    if branches_of_assertions > 0 {
        parts.push(format!("{branches_of_assertions} where an assertion fails"));
    }
    if branches_excused > 0 {
        parts.push(format!("{branches_excused} excused"));
    }
    let mut line =
        format!("untaken   {}: {}, {branches_open} open", branches.len(), parts.join(", "));
    if branches_open > 0 && proofs.cut_short && proofs.budget == "small" {
        line += "; --prove tries harder";
    }
    let open: Vec<_> = branches.iter().filter(|branch| branch.status == Standing::Open).collect();
    let by_line = open.chunk_by(|one, next| one.place == next.place);
    let describe = |on_line: &[&UntakenBranch]| {
        format!("{}: {} open; {}", on_line[0].place, on_line.len(), on_line[0].reason)
    };
    [vec![line], first_few(by_line.map(describe))].concat()
}

pub fn mcdc(decisions: &[DecisionAccount]) -> Vec<String> {
    let tally = ConditionTally::of(decisions);
    let mut line = share("MC/DC", tally.conditions_shown, tally.conditions) + " conditions";
    if tally.conditions_shown < tally.conditions {
        line +=
            &format!("; {} proved to have no pair, {} open", tally.conditions_proved, tally.open());
    }
    let mut open = Vec::new();
    for decision in decisions {
        for condition in &decision.conditions {
            if let ConditionStatus::Open { reason } = &condition.status {
                open.push(format!("{}: `{}`: {reason}", decision.place, condition.text));
            }
        }
    }
    [vec![line], first_few(open.into_iter())].concat()
}

pub fn stale_excuses(excuses: &[StaleExcuse]) -> Vec<String> {
    if excuses.is_empty() {
        return Vec::new();
    }
    let heading =
        note(format!("tests take what a marker excuses, on {}:", counted(excuses.len(), "line")));
    [
        vec![heading],
        first_few(excuses.iter().map(|each| format!("{}: {}", each.place, each.marker))),
    ]
    .concat()
}
