//! Decides what the next prompt asks about, and remembers what has been asked.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;

use super::barriers::{Barrier, next_barrier};
use super::gaps::Gaps;
use crate::frontend::Subject;
use crate::frontend::source_index::{Position, QuotedGap, SourceIndex};
use crate::frontend::test_code::Declaration;
use crate::model::goal::{Goal, GoalSet};
use crate::search::corpus::Corpus;
use crate::search::evaluator::Evaluator;

/// A test of functions can go for several gaps, so its prompt lists more.
const GAPS_FOR_A_PROGRAM: usize = 8;
const GAPS_FOR_FUNCTIONS: usize = 20;

/// A gap that is still open after so many prompts is most likely out of any model's reach.
const MOST_TIMES_ASKED: u32 = 3;

/// What no model should be asked about.
#[derive(Default)]
pub struct Settled {
    /// The goals of the search that are infeasible, excused or not wanted.
    pub goals: GoalSet,
    /// On some lines the search's build has more branches than the judge's, which check for undefined
    /// behaviour. They cannot be told from the others, but this says how many may stay untaken.
    pub spare_branches: Vec<(Vec<Goal>, usize)>,
    /// The proofs that were made to find those, for the goals of the judge.
    pub proofs: BTreeMap<Goal, String>,
}

impl Settled {
    /// The goals that are no gaps, given what sound runs have reached.
    fn given(&self, reached: &GoalSet) -> GoalSet {
        let mut settled = self.goals.clone();
        for (branches, spare) in &self.spare_branches {
            let is_left = |goal: &&Goal| !reached.contains(**goal) && !self.goals.contains(**goal);
            if branches.iter().filter(is_left).count() <= *spare {
                branches.iter().for_each(|&goal| settled.insert(goal));
            }
        }
        settled
    }
}

/// The prover lies in a higher layer than the search, and so is handed in.
pub type FindSettled<'a> = Box<dyn FnOnce(&Corpus) -> Result<Settled> + 'a>;

#[derive(Default)]
pub struct Topic {
    /// The most promising come first. The lines behind a condition follow it.
    pub gaps: Vec<QuotedGap>,
    pub barrier: Option<Barrier>,
}

pub struct Agenda<'a> {
    subject: &'a Subject,
    pub originals: SourceIndex,
    /// It is called before the first prompt, so a search that needs no model spends nothing on it.
    find_settled: Option<FindSettled<'a>>,
    pub settled: Settled,
    times_asked: BTreeMap<Position, u32>,
    barriers_asked: BTreeSet<String>,
}

impl<'a> Agenda<'a> {
    pub fn new(
        subject: &'a Subject,
        originals: SourceIndex,
        find_settled: FindSettled<'a>,
    ) -> Self {
        Self {
            subject,
            originals,
            find_settled: Some(find_settled),
            settled: Settled::default(),
            times_asked: BTreeMap::new(),
            barriers_asked: BTreeSet::new(),
        }
    }

    /// `declarations` is empty for a whole program. The topic has no gaps if none is left. The papers'
    /// methods have no search beside the model, and so get no barriers and give up on no gap.
    pub fn next_topic(
        &mut self,
        evaluator: &mut Evaluator,
        declarations: &[Declaration],
        has_search: bool,
    ) -> Result<Topic> {
        if let Some(find) = self.find_settled.take() {
            self.settled = evaluator.budget.without_the_clock(|| find(&evaluator.corpus))?;
        }
        let corpus = &evaluator.corpus;
        let settled = self.settled.given(&corpus.reach.settled);
        let mut found = self.originals.gaps(&self.subject.flow, &corpus.reach.any, &settled);
        // What a module does when it is imported is the same in every test.
        let is_module = self.subject.python.is_some();
        found.retain(|gap| !is_module || !gap.function.is_empty());
        let gaps = Gaps::new(&self.originals, found);

        let is_declared = |name: &str| declarations.iter().any(|each| each.name == name);
        let mut ranked = gaps.ranked(&self.times_asked, is_declared);
        let barrier = match has_search {
            true => next_barrier(declarations, (self.subject, corpus), &gaps, &self.barriers_asked),
            false => None,
        };
        if let Some(barrier) = &barrier {
            let behind = &barrier.behind;
            ranked.retain(|gap| behind.contains(gap.function.as_str()));
            ranked.sort_by_key(|gap| !barrier.functions.contains(&gap.function));
            self.barriers_asked.extend(barrier.functions.iter().cloned());
        }
        let is_given_up =
            |gap: &QuotedGap| self.times_asked.get(&gap.position) >= Some(&MOST_TIMES_ASKED);
        ranked.retain(|gap| !has_search || !is_given_up(gap));
        ranked.truncate(if declarations.is_empty() {
            GAPS_FOR_A_PROGRAM
        } else {
            GAPS_FOR_FUNCTIONS
        });
        let mut listed = Vec::new();
        for gap in ranked {
            listed.push(gap.clone());
            // The lines that never ran may start with a later operand of the condition itself.
            let behind = gaps
                .behind(gap)
                .filter(|lines| gap.is_condition && lines.position.1 > gap.last_line);
            listed.extend(behind.cloned());
        }
        Ok(Topic { gaps: listed, barrier })
    }

    /// Notes the gaps that a prompt had room for, so that the next one has others.
    pub fn note_asked(&mut self, gaps: &[QuotedGap]) {
        for gap in gaps {
            *self.times_asked.entry(gap.position).or_default() += 1;
        }
    }
}
