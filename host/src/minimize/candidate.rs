//! The inputs that could become tests, as the search's workers see them.

use super::cover::Choice;
use crate::frontend::Subject;
use crate::model::goal::GoalSet;
use crate::model::input::Input;
use crate::model::run::End;
use crate::search::corpus::Corpus;

#[derive(Clone)]
pub struct Candidate {
    pub input: Input,
    /// Its coverage in the search's worker, and its kills.
    pub goals: GoalSet,
    /// See `CorpusEntry::doubtful`.
    pub doubtful: bool,
}

impl Candidate {
    pub const TIERS: usize = 4;

    /// For an input that is to be a test whatever its goals are.
    pub fn of_input(input: Input) -> Self {
        Self { input, goals: GoalSet::default(), doubtful: false }
    }

    /// Sound tests come first, then doubtful ones, and white-box ones last. Of the sound ones, those
    /// that use the user's own objects come before those that use stubs instead.
    pub fn tier(&self) -> u8 {
        match self.doubtful {
            true if self.input.is_white_box() => 3,
            true => 2,
            false => self.input.bypasses_support().into(),
        }
    }

    pub fn choice(&self) -> Choice<'_> {
        Choice { goals: &self.goals, tier: self.tier(), size: self.input.size() }
    }
}

/// Of the entries that ended well, returns those that have goals, and the inputs of the others.
/// Tests of functions have no use for the latter.
pub fn from_corpus(subject: &Subject, corpus: Corpus) -> (Vec<Candidate>, Vec<Input>) {
    let mut candidates = Vec::new();
    let mut stepping_stones = Vec::new();
    for entry in &corpus.entries {
        // In a library an abort means that a call broke the function's contract, so that is no test.
        let ended_well = if subject.tests_functions {
            entry.end == End::Exit(0)
        } else {
            entry.end.can_be_a_test()
        };
        let calls_nothing = subject.python.is_some()
            && entry.input.python.as_ref().is_none_or(|case| case.is_empty());
        if !ended_well || calls_nothing {
            continue;
        }
        let input = entry.input.clone();
        match entry.goals.clone().map(|goals| subject.wanted_in_search(goals)) {
            Some(goals) => candidates.push(Candidate { input, goals, doubtful: entry.doubtful }),
            None if !subject.tests_functions => stepping_stones.push(input),
            None => {}
        }
    }
    (candidates, stepping_stones)
}
