//! Decides when the built-in search has stalled, so that a model is worth asking.

use crate::search::proposer::SearchEvent;

/// The least work without a gain that counts as a stall.
const STALL: u64 = 300_000_000;
/// Coverage must grow by one part in this many to count as a gain. In a large library the search
/// finds a branch now and then for as long as it runs, and would otherwise never stall.
const LEAST_GAIN: usize = 50;

#[derive(Default)]
pub struct StallTimer {
    work: u64,
    progress: usize,
    progress_at_last_gain: usize,
    /// The work at which the next prompt is due.
    due: u64,
    /// A prompt has brought something new, so the model is known to be of use.
    has_helped: bool,
    fruitless_prompts: u32,
}

impl StallTimer {
    pub fn observe(&mut self, event: &SearchEvent) {
        self.work = event.total_work;
        let has_grown = event.progress > std::mem::replace(&mut self.progress, event.progress);
        let is_own = event.own_work.is_some();
        let gain = event.progress - self.progress_at_last_gain;
        let is_waiting = self.due == u64::MAX;
        let counts = is_own || is_waiting || gain > self.progress_at_last_gain / LEAST_GAIN;
        if self.due == 0 || (has_grown && counts) {
            self.has_helped |= is_own && has_grown;
            self.progress_at_last_gain = event.progress;
            self.fruitless_prompts = 0;
            self.due = self.work + STALL.max(self.work / if self.has_helped { 8 } else { 2 });
        } else if is_own {
            // After each prompt that brought nothing, the search gets twice as long as before to
            // build on the model's inputs.
            self.fruitless_prompts += 1;
            let pause = (STALL / 4).max(self.work / 20);
            self.due = self.work + (pause << self.fruitless_prompts.min(16));
        }
    }

    /// There is nothing to ask until the search has reached something new.
    pub fn wait_for_progress(&mut self) {
        self.due = u64::MAX;
    }

    pub fn has_stalled(&self) -> bool {
        self.due > 0 && self.work >= self.due
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::search::limits::DEFAULT_PATIENCE;

    /// When the prompts come, in millions of work, if the search's progress is this function of that.
    fn fruitless_prompts(progress: impl Fn(u64) -> usize) -> Vec<u64> {
        let mut timer = StallTimer::default();
        let mut prompts = Vec::new();
        for total_work in (0..DEFAULT_PATIENCE).step_by(50_000_000) {
            let millions = total_work / 1_000_000;
            let event = |own_work| SearchEvent {
                progress: progress(millions),
                percent_open: 0,
                total_work,
                own_work,
            };
            timer.observe(&event(None));
            if timer.has_stalled() {
                prompts.push(millions);
                timer.observe(&event(Some(0)));
            }
        }
        prompts
    }

    #[test]
    fn a_search_with_no_budget_prompts_a_few_times_at_growing_intervals_before_it_gives_up() {
        assert_eq!(fruitless_prompts(|_| 40), [300, 450, 750, 1350]);
    }

    #[test]
    fn a_trickle_of_branches_is_a_stall_and_steady_growth_is_not() {
        assert_eq!(fruitless_prompts(|millions| 5000 + millions as usize / 50)[0], 300);
        assert_eq!(fruitless_prompts(|millions| 5000 + millions as usize), [0; 0]);
    }
}
