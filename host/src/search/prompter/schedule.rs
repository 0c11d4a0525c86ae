//! Decides when the built-in search has stalled, so that a model is worth asking.

use crate::search::proposer::SearchEvent;

/// The least work without a new goal that counts as a stall.
const STALL: u64 = 300_000_000;

#[derive(Default)]
pub struct StallTimer {
    work: u64,
    work_at_last_goal: u64,
    work_at_last_prompt: u64,
    prompts_since_last_goal: u32,
}

impl StallTimer {
    pub fn observe(&mut self, event: &SearchEvent) {
        self.work = event.total_work;
        if event.has_new_goal {
            self.work_at_last_goal = self.work;
            self.prompts_since_last_goal = 0;
        } else if event.own_work.is_some() {
            self.work_at_last_prompt = self.work;
            self.prompts_since_last_goal += 1;
        }
    }

    /// After each prompt that brought nothing, the search gets twice as long as before to build on
    /// the model's inputs.
    pub fn has_stalled(&self) -> bool {
        let due = match self.prompts_since_last_goal {
            0 => self.work_at_last_goal + STALL.max(self.work_at_last_goal / 2),
            prompts => self.work_at_last_prompt + ((STALL / 4) << prompts.min(30)),
        };
        self.work >= due
    }
}

#[test]
fn a_search_with_no_budget_prompts_a_few_times_at_growing_intervals_before_it_gives_up() {
    let mut timer = StallTimer::default();
    let mut prompts_at_millions = Vec::new();
    for total_work in (0..crate::search::limits::DEFAULT_PATIENCE).step_by(50_000_000) {
        let fruitless = |own_work| SearchEvent {
            progress: 0,
            percent_open: 0,
            total_work,
            own_work,
            has_new_goal: false,
        };
        timer.observe(&fruitless(None));
        if timer.has_stalled() {
            prompts_at_millions.push(total_work / 1_000_000);
            timer.observe(&fruitless(Some(0)));
        }
    }
    assert_eq!(prompts_at_millions, [300, 450, 750, 1350]);
}
