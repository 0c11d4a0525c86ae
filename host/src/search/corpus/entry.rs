//! One input of the corpus, with what its run showed.

use crate::model::calls::{Event, StepOutcome};
use crate::model::goal::GoalSet;
use crate::model::input::Input;
use crate::model::run::{End, Read, Run};

pub struct CorpusEntry {
    pub input: Input,
    pub end: End,
    pub steps: u64,
    /// What its run cost.
    pub work: u64,
    pub reads: Vec<Read>,
    /// For a test of a C library, what became of each step, and what it asked of its stubs.
    pub outcomes: Vec<StepOutcome>,
    pub events: Vec<Event>,
    pub is_white_box: bool,
    /// The subject asked for more than the input held.
    pub starved: bool,
    /// It relies on something that differs between builds or runs, such as uninitialised memory.
    /// It becomes a test only for goals that no *sound* entry, one without this flag, reaches.
    pub doubtful: bool,
    /// Its first run showed that it is doubtful, and no second one was needed for that.
    pub is_doubted_by_worker: bool,
    /// `None` for a stepping stone.
    pub goals: Option<GoalSet>,
}

impl CorpusEntry {
    /// An entry that has no goals yet.
    pub fn of(input: Input, run: &Run) -> Self {
        let Run { end, steps, work, starved, doubtful, .. } = *run;
        let is_white_box = input.is_white_box();
        let mut entry = Self {
            input,
            end,
            steps,
            work,
            reads: Vec::new(),
            outcomes: Vec::new(),
            events: Vec::new(),
            is_white_box,
            starved,
            doubtful,
            is_doubted_by_worker: doubtful,
            goals: None,
        };
        entry.take_logs_from(run);
        entry
    }

    /// How slow it is to edit and to run, in steps of the subject.
    pub fn cost(&self) -> u64 {
        const PER_TEST_STEP: u64 = 150;
        let test_steps = self.input.calls.as_ref().map_or(0, |case| case.steps.len());
        self.steps + PER_TEST_STEP * test_steps as u64
    }

    /// The run must be of the entry's own input, and not of one that had steps to skip.
    pub fn take_logs_from(&mut self, run: &Run) {
        self.reads = run.reads.clone();
        self.outcomes = run.outcomes.clone().unwrap_or_default();
        self.events = run.events.clone();
    }
}
