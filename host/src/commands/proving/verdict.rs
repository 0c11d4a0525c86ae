//! Checks the proofs against every run, and accounts for all that the tests leave.

use anyhow::Result;

use super::run::Proving;
use crate::frontend::Subject;
use crate::minimize::vectors_of_each;
use crate::model::account::{DecisionAccount, StaleExcuse, UntakenBranch};
use crate::model::coverage::{Line, Place};
use crate::model::goal::{Goal, GoalSet};
use crate::model::suite::Test;
use crate::output::accounting::{BranchAccount, account_for_conditions};
use crate::output::report::ProofReport;

/// A suite, and what it covers.
pub struct Measured<'a> {
    pub tests: Vec<&'a Test>,
    /// The goals of each test, as the judge's flow graph numbers them.
    pub goals: &'a [GoalSet],
    /// The vectors of each test. It is empty unless MC/DC is measured.
    pub vectors: Vec<GoalSet>,
    pub lines: &'a [Line],
}

impl<'a> Measured<'a> {
    pub fn new(
        subject: &Subject,
        tests: Vec<&'a Test>,
        goals: &'a [GoalSet],
        lines: &'a [Line],
    ) -> Result<Self> {
        Ok(Self { vectors: vectors_of_each(subject, &tests)?, tests, goals, lines })
    }
}

pub struct Accounts {
    pub untaken: Vec<UntakenBranch>,
    pub stale_excuses: Vec<StaleExcuse>,
    /// `None` unless MC/DC is measured.
    pub decisions: Option<Vec<DecisionAccount>>,
    pub proofs: ProofReport,
    pub notes: Vec<String>,
}

impl Proving<'_> {
    pub fn add_suite(&mut self, suite: &Measured) {
        for goals_of_each in [suite.goals, &suite.vectors] {
            for (test, goals) in suite.tests.iter().zip(goals_of_each) {
                self.reached.add(goals, test.white_box);
            }
        }
    }

    /// `with_others` has the suite's lines, with the counts of the team's own tests added.
    pub fn account(mut self, suite: &Measured, with_others: &[Line]) -> Accounts {
        self.add_suite(suite);
        let conflict = self.conflict();
        if let Some(place) = &conflict {
            self.proofs.clear();
            self.notes.push(format!(
                "all proofs are withdrawn, because a run has done at {place} what one of them rules out. \
                 Unless the code breaks one of their assumptions, as by a write out of bounds, that is a bug \
                 in covhound"
            ));
        }

        let goals = [&GoalSet::union_of(suite.goals), &self.reached.by_any];
        let BranchAccount { untaken, stale_excuses, notes } =
            self.accountant.account((suite.lines, with_others), goals, &self.proofs);
        self.notes.extend(notes);
        let subject = self.subject;
        let decisions = subject.mcdc.as_ref().map(|mcdc| {
            if !mcdc.unparsed.is_empty() {
                let places: Vec<_> = mcdc.unparsed.iter().map(Place::to_string).collect();
                self.notes.push(format!(
                    "MC/DC leaves out conditions that cannot be parsed, at {}",
                    places.join(", ")
                ));
            }
            account_for_conditions(
                subject.reported_decisions(),
                (&suite.tests, &suite.vectors),
                &self.proofs,
            )
        });
        let proofs = ProofReport {
            budget: self.budget.name(),
            work: self.work,
            cut_short: self.is_cut_short,
            inputs_found: self.inputs_found,
            assumptions: if self.proofs.is_empty() { Vec::new() } else { assumptions(subject) },
            conflict,
        };
        Accounts { untaken, stale_excuses, decisions, proofs, notes: self.notes }
    }

    /// The place of a proof that a run contradicts, if there is one.
    fn conflict(&self) -> Option<Place> {
        let goal = *self.proofs.keys().find(|&&goal| self.reached.by_callers.contains(goal))?;
        let Goal::Vector(vector) = goal else {
            return self.subject.judge.flow().place_of_goal(goal).cloned();
        };
        let mut decisions = self.subject.mcdc.iter().flat_map(|mcdc| &mcdc.decisions);
        Some(decisions.find(|decision| decision.vector_numbers().contains(&vector))?.place.clone())
    }
}

fn assumptions(subject: &Subject) -> Vec<&'static str> {
    let mut all = vec![
        "The code is built with these flags and macros, by this gcc at -O0. Another configuration has other branches.",
        "No write goes outside its object or into one whose life has ended, and no function that is declared \
         never to return does.",
        "A pointer that is made from a number or read from input leads to memory outside the code, or to \
         something whose address has been cast to a number, printed or written out.",
        "A read or a write through a null pointer ends the run.",
        "The functions of libc do what their standards say.",
    ];
    if subject.api.is_some() {
        all.extend([
            "Callers may call each function that is not static, with any arguments, and may change any memory \
             that they can get at. They do not call static functions or set static variables.",
            "A stub or a callback may return anything, change any memory that it can get at, and call back.",
            "While a call runs, no other thread or interrupt changes what it reads, unless that is volatile.",
        ]);
    } else {
        all.push("Each input may have any value, and a run may go on for ever.");
    }
    all
}
