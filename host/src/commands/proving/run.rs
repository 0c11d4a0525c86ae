//! Runs the prover on what the runs so far have left, and tries its answers.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};

use anyhow::Result;

use crate::commands::progress::Stage;
use crate::frontend::{Judge, Subject};
use crate::minimize::Reached;
use crate::model::decision::missing_vectors;
use crate::model::goal::{Goal, GoalSet};
use crate::model::witness::Witness;
use crate::output::accounting::Accountant;
use crate::prove::{Client, prove};
use crate::search::Resumed;
use crate::sys::interrupt;

/// The small budget is this much work and a share of the search's, up to a limit.
const LEAST_WORK: u64 = 100_000_000;
const SHARE_OF_SEARCH: u64 = 5;
const MOST_SMALL_WORK: u64 = 4_000_000_000;
const LARGE_WORK: u64 = 60_000_000_000;
/// About the work of running one input in a fresh process.
const REPLAY_WORK: u64 = 2_000_000;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum ProofBudget {
    None,
    #[default]
    Small,
    Large,
}

impl ProofBudget {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::None => "none",
            Self::Small => "small",
            Self::Large => "large",
        }
    }

    fn work(self, search_work: u64) -> u64 {
        match self {
            Self::None => 0,
            Self::Small => (LEAST_WORK + search_work / SHARE_OF_SEARCH).min(MOST_SMALL_WORK),
            Self::Large => LARGE_WORK,
        }
    }
}

pub struct Proving<'a> {
    pub(super) subject: &'a Subject,
    pub(super) accountant: Accountant<'a>,
    pub(super) budget: ProofBudget,
    pub reached: Reached,
    /// Why each branch and vector is infeasible. These have yet to be checked against the tests.
    pub(super) proofs: BTreeMap<Goal, String>,
    pub(super) work: u64,
    pub(super) is_cut_short: bool,
    /// How many of the solver's answers reached something new.
    pub inputs_found: usize,
    pub(super) notes: Vec<String>,
}

impl<'a> Proving<'a> {
    pub fn new(subject: &'a Subject, accountant: Accountant<'a>, budget: ProofBudget) -> Self {
        Self {
            subject,
            accountant,
            budget,
            reached: Reached::default(),
            proofs: BTreeMap::new(),
            work: 0,
            is_cut_short: false,
            inputs_found: 0,
            notes: Vec::new(),
        }
    }

    /// Whether the prover would do anything.
    pub fn is_wanted(&self) -> bool {
        self.budget != ProofBudget::None && self.subject.judge.has_code() && !interrupt::received()
    }

    /// Works on all that [`Self::reached`] lacks. With a `search`, the solver's answers go to that.
    pub fn run(
        &mut self,
        search_work: u64,
        mut search: Option<&mut Resumed>,
        announce: &mut dyn FnMut(Stage),
    ) -> Result<()> {
        let subject = self.subject;
        let mut budget = self.budget.work(search_work);
        let mut tasks = vec![(Wanted::Branches(self.reported_branches()), &*subject.judge)];
        tasks.extend(subject.mcdc.as_ref().map(|mcdc| (Wanted::Vectors, &*mcdc.judge)));
        let mut tasks_left = tasks.len() as u64;
        for (wanted, judge) in tasks {
            let mut task = Task { proving: self, wanted, search: search.as_deref_mut(), announce };
            budget = budget.saturating_sub(task.run(judge, budget / tasks_left)?);
            tasks_left -= 1;
        }
        Ok(())
    }

    /// Works on the branches before a model is asked about them. It gets the most work that a run
    /// after the search could get, since a needless prompt costs more.
    pub fn run_ahead(&mut self) -> Result<()> {
        let (budget, judge) = (self.budget.work(u64::MAX), &*self.subject.judge);
        let wanted = Wanted::Branches(self.reported_branches());
        Task { proving: self, wanted, search: None, announce: &mut |_| {} }.run(judge, budget)?;
        Ok(())
    }

    pub fn into_proofs(self) -> BTreeMap<Goal, String> {
        self.proofs
    }

    /// Takes over the proofs of [`Self::run_ahead`]. They are checked against the tests as any others.
    pub fn adopt(&mut self, mut proofs: BTreeMap<Goal, String>) {
        self.proofs.append(&mut proofs);
    }

    fn reported_branches(&self) -> GoalSet {
        let flow = self.subject.judge.flow();
        let is_reported = |&branch: &usize| {
            !flow.place_of_branch(branch).is_generated()
                && flow
                    .function_of_branch(branch)
                    .is_none_or(|function| self.subject.reports(function))
        };
        (0..flow.branch_count()).filter(is_reported).map(Goal::Branch).collect()
    }
}

enum Wanted {
    Branches(GoalSet),
    /// Those that could give a pair to a condition without one.
    Vectors,
}

struct Task<'t, 'a, 's> {
    proving: &'t mut Proving<'a>,
    wanted: Wanted,
    search: Option<&'t mut Resumed<'s>>,
    announce: &'t mut dyn FnMut(Stage),
}

impl Task<'_, '_, '_> {
    /// Returns the work that it took. If the prover fails, the tests are still worth having.
    fn run(&mut self, judge: &dyn Judge, budget: u64) -> Result<u64> {
        let open = self.wanted(&GoalSet::default());
        if open.is_empty() || !self.proving.is_wanted() {
            return Ok(0);
        }
        self.progress(open.len(), 0.0);
        let attempt =
            catch_unwind(AssertUnwindSafe(|| judge.code().map(|code| prove(code, budget, self))));
        let Proving { proofs, work, is_cut_short, notes, .. } = self.proving;
        match attempt {
            Ok(Ok(found)) => {
                let mut found = found?;
                proofs.append(&mut found.reasons);
                *work += found.work;
                *is_cut_short |= found.is_cut_short;
                if !found.opaque_functions.is_empty() && matches!(self.wanted, Wanted::Branches(_))
                {
                    let names = Vec::from_iter(found.opaque_functions).join(", ");
                    notes.push(format!(
                        "there are no proofs in these functions, since the prover cannot follow their jumps, \
                         such as those of `setjmp` or a computed `goto`: {names}"
                    ));
                }
                return Ok(found.work);
            }
            _ if interrupt::received() => *is_cut_short = true,
            Ok(Err(error)) => notes
                .push(format!("there are no proofs, since gcc's dump cannot be read: {error:#}")),
            Err(_) => notes.push(
                "there are no proofs, since the prover has failed. That is a bug in covhound"
                    .into(),
            ),
        }
        Ok(0)
    }
}

impl Client for Task<'_, '_, '_> {
    fn wanted(&self, proved: &GoalSet) -> GoalSet {
        let reached = &self.proving.reached.by_any;
        match &self.wanted {
            Wanted::Branches(all) => {
                let mut open = all.clone();
                open.difference_with(reached);
                open
            }
            Wanted::Vectors => {
                let mut ruled_out = proved.clone();
                ruled_out.difference_with(reached);
                missing_vectors(self.proving.subject.reported_decisions(), reached, &ruled_out)
            }
        }
    }

    fn can_wait(&self, goal: Goal) -> bool {
        goal.branch().is_some_and(|branch| self.proving.accountant.needs_no_proof(branch))
    }

    fn try_witness(&mut self, witness: &Witness) -> Result<u64> {
        let Some(search) = &mut self.search else { return Ok(0) };
        let (work, known) = (search.evaluator.budget.work, search.evaluator.corpus.entries.len());
        search.try_witness(witness)?;
        let new = &search.evaluator.corpus.entries[known..];
        let before = self.proving.reached.by_any.len();
        self.proving.reached.add_entries(self.proving.subject, new)?;
        self.proving.inputs_found += usize::from(self.proving.reached.by_any.len() > before);
        Ok(search.evaluator.budget.work - work + REPLAY_WORK * new.len() as u64)
    }

    fn progress(&mut self, open: usize, spent: f64) {
        (self.announce)(Stage::Proving { open, spent });
    }
}
