//! Turns what an episode achieved into a reward. `paper` uses [`RewardWeights`], and `bandit`
//! uses [`YieldScale`], as does `ppo` with weights of format 1.

use crate::model::coverage::Coverage;

/// What one episode achieved, and what it cost.
pub struct Progress {
    pub before: Coverage,
    pub after: Coverage,
    /// The number of new kills of mutants.
    pub kills: usize,
    pub work: u64,
    /// The share of the episode's proposals that had not been tried before.
    pub unique_share: f64,
    /// The percentage by which the source was shortened for a language model to read.
    pub reduction: f64,
}

impl Progress {
    pub fn new_branches(&self) -> usize {
        self.after.branches_taken - self.before.branches_taken
    }

    pub fn new_lines(&self) -> usize {
        self.after.lines_run - self.before.lines_run
    }

    /// The number of new lines, branches and kills.
    pub fn gain(&self) -> usize {
        self.new_branches() + self.new_lines() + self.kills
    }
}

/// The weights of the five terms of the PPO-LLM paper's reward, in the order of `--reward-weights`:
/// lines gained, branches gained, unique inputs, branches still untaken, and reduction.
///
/// The paper's printed formula has lost some digits. docs/design.md gives our reading of it.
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
        let line_points = 100.0 * (after.line_share() - before.line_share());
        let branch_points = 100.0 * (after.branch_share() - before.branch_share());
        let uniqueness = 10.0 * progress.unique_share;
        let untaken_penalty = after.branch_share() - 1.0;
        let reduction = (progress.reduction / 100.0).min(0.5);
        let terms = [line_points, branch_points, uniqueness, untaken_penalty, reduction];
        self.0.iter().zip(terms).map(|(weight, term)| weight * term).sum()
    }
}

/// Measures an episode's *yield*, which is its new lines, branches and kills per unit of work,
/// against the running mean of recent yields.
///
/// Yields shrink a thousandfold over a search. On an absolute scale, the policy would learn nothing
/// from the last few branches, although those are the ones for which its choices matter.
#[derive(Default)]
pub struct YieldScale {
    mean_yield: f64,
    mean_relative: f64,
}

impl YieldScale {
    /// The share of each running mean that survives an episode.
    const DECAY: f64 = 0.9;

    /// Updates the mean, and returns the episode's yield relative to it. That is 0 for no gain, 1
    /// for the usual yield, and up to 10 for the first gain after a long stall.
    pub fn relative(&mut self, progress: &Progress) -> f64 {
        let gain = progress.gain();
        let episode_yield = gain as f64 / progress.work.max(1) as f64;
        self.mean_yield = Self::DECAY * self.mean_yield + (1.0 - Self::DECAY) * episode_yield;
        if gain > 0 { episode_yield / self.mean_yield } else { 0.0 }
    }

    /// Subtracts the running mean of relative yields, and updates it. The result is negative for an
    /// episode that did worse than recent ones, so a strategy gains nothing from merely being
    /// tried.
    pub fn centred(&mut self, relative: f64) -> f64 {
        let centred = relative - self.mean_relative;
        self.mean_relative += (1.0 - Self::DECAY) * centred;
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
            for _ in 0..200 {
                reward(&progress(2, 0, 1000));
            }
            reward(&last)
        };
        assert!(after_a_steady_run(progress(2, 0, 1000)).abs() < 1e-3);
        assert!(after_a_steady_run(progress(2, 0, 500)) > 0.5);
        assert!(after_a_steady_run(progress(0, 0, 1000)) < -0.9);
    }
}
