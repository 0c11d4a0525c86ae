//! What an episode achieved, as a reward.

use crate::model::coverage::Coverage;

pub struct Progress {
    pub before: Coverage,
    pub after: Coverage,
    /// New kills of mutants.
    pub kills: usize,
    pub work: u64,
    /// Of the episode's proposals, the share that had not been tried before.
    pub unique_share: f64,
    /// By how many percent the source was shortened for a model to read.
    pub reduction: f64,
}

impl Progress {
    pub fn new_branches(&self) -> usize {
        self.after.branches_taken - self.before.branches_taken
    }

    pub fn new_lines(&self) -> usize {
        self.after.lines_run - self.before.lines_run
    }
}

/// The five terms of the paper's reward. Its text has lost digits, and docs/design.md gives our reading.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
pub struct RewardWeights(pub [f64; 5]);

impl Default for RewardWeights {
    fn default() -> Self {
        Self([0.4, 0.5, 0.1, 0.3, 0.1])
    }
}

impl RewardWeights {
    pub fn reward(&self, progress: &Progress) -> f64 {
        let Progress { before, after, .. } = progress;
        let terms = [
            100.0 * (after.line_share() - before.line_share()),
            100.0 * (after.branch_share() - before.branch_share()),
            10.0 * progress.unique_share,
            after.branch_share() - 1.0,
            (progress.reduction / 100.0).min(0.5),
        ];
        self.0.iter().zip(terms).map(|(weight, term)| weight * term).sum()
    }
}

/// Measures gain per unit of work against its own running mean. Gains shrink a thousandfold over
/// a search, and the last branch should teach as much as the first hundred.
#[derive(Default)]
pub struct YieldScale {
    mean_yield: f64,
    mean_relative: f64,
}

impl YieldScale {
    const MEMORY: f64 = 0.9;

    /// 0 for no gain, 1 for the usual gain, and up to 10 for the first after a long stall.
    pub fn relative(&mut self, progress: &Progress) -> f64 {
        let gain = (progress.new_branches() + progress.new_lines() + progress.kills) as f64
            / progress.work.max(1) as f64;
        self.mean_yield = Self::MEMORY * self.mean_yield + (1.0 - Self::MEMORY) * gain;
        if gain > 0.0 { gain / self.mean_yield } else { 0.0 }
    }

    /// Negative for an episode that did worse than those before it, so that merely being tried earns nothing.
    pub fn centred(&mut self, relative: f64) -> f64 {
        let centred = relative - self.mean_relative;
        self.mean_relative += (1.0 - Self::MEMORY) * centred;
        centred
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn progress(branches: usize, lines: usize, work: u64) -> Progress {
        let before = Coverage { branches_taken: 10, branches: 50, lines_run: 20, lines: 100 };
        let after = Coverage { branches_taken: 10 + branches, lines_run: 20 + lines, ..before };
        Progress { before, after, kills: 0, work, unique_share: 0.5, reduction: 80.0 }
    }

    #[test]
    fn the_papers_reward_is_the_documented_sum() {
        let expected = 0.4 * 3.0 + 0.5 * 10.0 + 0.1 * 0.5 * 10.0 - 0.3 * 0.7 + 0.1 * 0.5;
        assert!((RewardWeights::default().reward(&progress(5, 3, 1)) - expected).abs() < 1e-9);
    }

    #[test]
    fn a_usual_gain_earns_nothing_and_the_same_gain_for_less_work_earns_more() {
        let after_a_steady_run = |last: Progress| {
            let mut scale = YieldScale::default();
            let mut reward = |progress: &Progress| {
                let relative = scale.relative(progress);
                scale.centred(relative)
            };
            (0..200).for_each(|_| _ = reward(&progress(2, 0, 1000)));
            reward(&last)
        };
        assert!(after_a_steady_run(progress(2, 0, 1000)).abs() < 1e-3);
        assert!(after_a_steady_run(progress(2, 0, 500)) > 0.5);
        assert!(after_a_steady_run(progress(0, 0, 1000)) < -0.9);
    }
}
