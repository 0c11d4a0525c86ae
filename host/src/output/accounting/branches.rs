//! Says of each branch that no test takes whether it is proved, excused, an assertion's, or open.

use std::collections::{BTreeMap, VecDeque};

use super::markers::{Marker, Markers, Reach};
use crate::frontend::Subject;
use crate::frontend::flow::{Failure, Flow};
use crate::frontend::source_index::SourceIndex;
use crate::model::account::{StaleExcuse, Standing, UntakenBranch};
use crate::model::coverage::{Line, Place};
use crate::model::goal::{Goal, GoalSet};

pub struct BranchAccount {
    pub untaken: Vec<UntakenBranch>,
    pub stale_excuses: Vec<StaleExcuse>,
    pub notes: Vec<String>,
}

/// Knows what the sources themselves say about their branches.
pub struct Accountant<'a> {
    subject: &'a Subject,
    index: &'a SourceIndex,
    markers: Markers,
}

impl<'a> Accountant<'a> {
    pub fn new(subject: &'a Subject, index: &'a SourceIndex) -> Self {
        Self { subject, index, markers: Markers::of(&index.documents) }
    }

    /// Whether a branch of the judge's flow graph is accounted for even without a proof.
    pub fn needs_no_proof(&self, branch: usize) -> bool {
        let flow = self.subject.judge.flow();
        !self.markers_at(flow.place_of_branch(branch)).is_empty()
            || self.failed_assertion(flow, branch).is_some()
    }

    /// The goals of a flow graph that a marker excuses, and the branches that fail an assertion.
    pub fn excused_in(&self, flow: &Flow) -> GoalSet {
        let mut excused = GoalSet::default();
        for (place, branches) in flow.branches_by_place() {
            for (number, goal) in branches.into_iter().enumerate() {
                let fails = goal.branch().and_then(|branch| self.failed_assertion(flow, branch));
                if fails.is_some()
                    || self.markers_at(place).iter().any(|marker| marker.excuses(number))
                {
                    excused.insert(goal);
                }
            }
        }
        for (place, lines) in flow.lines_by_place() {
            if self.markers_at(place).iter().any(|marker| marker.reach == Reach::Line) {
                lines.into_iter().for_each(|goal| excused.insert(goal));
            }
        }
        excused
    }

    fn markers_at(&self, place: &Place) -> &[Marker] {
        self.index.locate(place).map_or(&[], |position| self.markers.at(position))
    }

    /// The place of the assertion that fails if a branch is taken, if one does.
    fn failed_assertion<'f>(&self, flow: &'f Flow, branch: usize) -> Option<&'f Place> {
        let Failure { line, halts } = flow.failure_after(branch)?;
        let is_inferred =
            self.subject.api.as_ref().is_some_and(|api| api.assertion_at(line).is_some());
        let is_named = |position| self.index.code_at(position).to_lowercase().contains("assert");
        (is_inferred || (halts && self.index.locate(line).is_some_and(is_named))).then_some(line)
    }

    /// `lines` has gcov's counts, and `taken` the goals of the same tests. `others` are the same lines
    /// with the counts of the team's own tests added. `seen` has the goals of all runs, tests or not.
    pub fn account(
        &self,
        (lines, others): (&[Line], &[Line]),
        [taken, seen]: [&GoalSet; 2],
        proofs: &BTreeMap<Goal, String>,
    ) -> BranchAccount {
        let notes = self.markers.problems.clone();
        let mut account = BranchAccount { untaken: Vec::new(), stale_excuses: Vec::new(), notes };
        for ((line, with_others), goals) in
            lines.iter().zip(others).zip(self.goals_of(lines, taken))
        {
            let markers = self.markers_at(&line.place);
            for (branch, _) in
                with_others.branches.iter().enumerate().filter(|(_, count)| **count == 0)
            {
                let number = goals.get(branch).copied();
                let goal = number.map(Goal::Branch);
                let (status, reason) = if let Some(proof) = goal.and_then(|goal| proofs.get(&goal))
                {
                    (Standing::Proved, proof.clone())
                } else if let Some(marker) = markers.iter().find(|marker| marker.excuses(branch)) {
                    let reason =
                        if marker.comment.is_empty() { &marker.name } else { &marker.comment };
                    (Standing::Excused, reason.clone())
                } else if let Some(place) = number
                    .and_then(|number| self.failed_assertion(self.subject.judge.flow(), number))
                {
                    (
                        Standing::Assertion,
                        format!("the assertion on line {} would fail", place.line),
                    )
                } else if goal.is_some_and(|goal| seen.contains(goal)) {
                    (Standing::Open, "an input takes it, but has not become a test".into())
                } else if with_others.count > 0 {
                    (Standing::Open, "its line is reached".into())
                } else {
                    (Standing::Open, "its line is never reached".into())
                };
                account.untaken.push(UntakenBranch {
                    place: line.place.clone(),
                    branch,
                    status,
                    reason,
                });
            }
            let stale = markers.iter().find(|marker| marker.is_stale(line.count, &line.branches));
            let excuse = |marker: &Marker| StaleExcuse {
                place: line.place.clone(),
                marker: marker.name.clone(),
            };
            account.stale_excuses.extend(stale.map(excuse));
        }
        account.stale_excuses.dedup_by(|next, first| next.place == first.place);
        account
    }

    /// For each line, the number that the flow graph has for each of its branches. A line gets none if
    /// there is any doubt, since a proof must never be shown for another branch than its own.
    fn goals_of(&self, lines: &[Line], taken: &GoalSet) -> Vec<Vec<usize>> {
        let flow = self.subject.judge.flow();
        let mut by_place = BTreeMap::new();
        for (place, goals) in flow.branches_by_place() {
            let numbers = goals.into_iter().filter_map(Goal::branch);
            by_place.insert(place, numbers.collect::<VecDeque<_>>());
        }
        let of_line = |line: &Line| {
            let all = by_place.get_mut(&line.place)?;
            // Several functions may share a line, and a header's function is there once for each source.
            let is_own = |number: &usize| flow.function_of_branch(*number) == Some(&line.function);
            let has_names = all.iter().any(is_own);
            let own = all.iter().copied().filter(|number| !has_names || is_own(number));
            let own: Vec<_> = own.take(line.branches.len()).collect();
            all.retain(|number| !own.contains(number));
            let is_taken = own.iter().map(|&number| taken.contains(Goal::Branch(number)));
            is_taken.eq(line.branches.iter().map(|&count| count > 0)).then_some(own)
        };
        lines.iter().map(of_line).map(Option::unwrap_or_default).collect()
    }
}
