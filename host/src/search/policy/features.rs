//! What `ppo` is shown, and how it is rewarded.
//!
//! Users wait by the clock, so everything here is measured against work and not against episodes. An
//! episode of `bce` can take ten times as long as one of `fuzz`, since it cannot stop halfway.

use policy_core::{Fixed, State};

use super::reward::Progress;
use super::state::{Situation, SubjectKind, to_fixed};
use crate::model::strategy::Strategy;

/// The label of weights that were trained on these features.
pub const FEATURE_SET: u8 = 1;

// One feature for each strategy comes first, and these follow.
const KIND: usize = Strategy::ALL.len();
const CONDITIONS_LEFT: usize = KIND + 1;
const PATHS_LEFT: usize = KIND + 2;

/// The share of each running mean that survives an episode.
const MEAN_DECAY: f64 = 0.9;
/// The share of a strategy's totals that survives the usual work of an episode.
const TOTALS_DECAY: f64 = 0.97;
/// Each strategy is credited with this much imaginary work, and this much gain from it. As its real
/// totals decay its yield drifts back to theirs, so one that failed long ago gets another chance.
const PRIOR_WORK: f64 = 0.5;
const PRIOR_GAIN: f64 = 0.25;
/// A strategy has no promise if its yield is `e` to this power, about 20, below the best.
const LOG_YIELD_RANGE: f64 = 3.0;

/// Gain and work, each as a multiple of what episodes have usually had.
#[derive(Clone, Copy, Default)]
struct Totals {
    gain: f64,
    work: f64,
}

#[derive(Default)]
pub struct Ledger {
    by_strategy: [Totals; Strategy::ALL.len()],
    /// Gains shrink a thousandfold over a search. On an absolute scale the policy would learn nothing
    /// from the last few branches, although those are the ones for which its choices matter.
    mean_gain: f64,
    mean_work: f64,
    /// It is about 1 while gains come steadily, and falls to 0 in a stall.
    mean_relative_gain: f64,
}

fn update_mean(mean: &mut f64, latest: f64) {
    *mean = MEAN_DECAY * *mean + (1.0 - MEAN_DECAY) * latest;
}

impl Ledger {
    /// Returns the reward: what the episode gained, less what its work would usually have.
    pub fn record(&mut self, chosen: Strategy, progress: &Progress) -> Fixed {
        let (gain, work) = (progress.gain() as f64, progress.work.max(1) as f64);
        if self.mean_work == 0.0 {
            (self.mean_gain, self.mean_work) = (gain, work);
        }
        update_mean(&mut self.mean_gain, gain);
        update_mean(&mut self.mean_work, work);
        let gain = if gain > 0.0 { gain / self.mean_gain } else { 0.0 };
        let work = work / self.mean_work;

        let decay = libm::pow(TOTALS_DECAY, work);
        for totals in &mut self.by_strategy {
            totals.gain *= decay;
            totals.work *= decay;
        }
        self.by_strategy[chosen as usize].gain += gain;
        self.by_strategy[chosen as usize].work += work;

        let reward = gain - work * self.mean_relative_gain;
        update_mean(&mut self.mean_relative_gain, gain);
        to_fixed(reward)
    }

    /// The features are each strategy's *promise*, the kind of subject, and two kinds of goal that are
    /// left. Promise is gain for each unit of work, on a logarithmic scale on which the best has 1.
    pub fn state(&self, situation: &Situation) -> State {
        let yields =
            self.by_strategy.map(|each| (each.gain + PRIOR_GAIN) / (each.work + PRIOR_WORK));
        let best = yields.into_iter().fold(0.0, f64::max);
        let mut features = [0.0; policy_core::INPUTS];
        for (promise, own) in features.iter_mut().zip(yields) {
            *promise = 1.0 + libm::log(own / best) / LOG_YIELD_RANGE;
        }
        features[KIND] = match situation.kind {
            SubjectKind::ReadsValues => 0.0,
            SubjectKind::ReadsText => 0.25,
            SubjectKind::Library => 1.0,
        };
        features[CONDITIONS_LEFT] = situation.backlogs.branch_explorer;
        features[PATHS_LEFT] = match situation.kind {
            SubjectKind::Library => share_out_of_reach(situation),
            _ => situation.backlogs.paths * situation.backlogs.recurrence,
        };
        if situation.has_every_goal && situation.kind != SubjectKind::Library {
            // Two strategies aim at conditions and states, and their runs are the slowest. With no
            // goal left, the quick ones try more inputs for a crash.
            let aimed = [Strategy::BranchExplorer, Strategy::Paths].map(|each| each as usize);
            for feature in aimed.into_iter().chain([CONDITIONS_LEFT, PATHS_LEFT]) {
                features[feature] = 0.0;
            }
        }
        features.map(|feature| to_fixed(feature.clamp(0.0, 1.0)))
    }
}

/// The share of the untaken branches whose decisions no test has got to. In a library those mostly
/// need further calls, where the others need other numbers.
fn share_out_of_reach(Situation { coverage, open_decisions, .. }: &Situation) -> f64 {
    let untaken = coverage.branches - coverage.branches_taken;
    untaken.saturating_sub(*open_decisions) as f64 / untaken.max(1) as f64
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::coverage::Coverage;

    fn progress(branches_taken: usize, work: u64) -> Progress {
        let before = Coverage { branches: 50, ..Coverage::default() };
        let after = Coverage { branches_taken, ..before };
        Progress { before, after, kills: 0, work, unique_share: 1.0, reduction: 0.0 }
    }

    #[test]
    fn a_usual_gain_earns_nothing_and_a_slow_failure_costs_more_than_a_quick_one() {
        let after_a_steady_run = |branches, work| {
            let mut ledger = Ledger::default();
            for _ in 0..200 {
                ledger.record(Strategy::Fuzz, &progress(2, 1000));
            }
            ledger.record(Strategy::Paths, &progress(branches, work))
        };
        assert_eq!(after_a_steady_run(2, 1000), Fixed::ZERO);
        assert!(after_a_steady_run(2, 500) > Fixed::ratio(4, 10));
        assert_eq!(after_a_steady_run(0, 1000), -Fixed::ONE);
        assert!(after_a_steady_run(0, 5000) < Fixed::ratio(-3, 1));
    }

    #[test]
    fn in_a_stall_the_strategy_with_the_longest_episodes_has_the_least_promise() {
        let mut ledger = Ledger::default();
        for _ in 0..20 {
            ledger.record(Strategy::Fuzz, &progress(0, 1000));
            ledger.record(Strategy::BranchExplorer, &progress(0, 8000));
        }
        let state = ledger.state(&Situation {
            features: &Default::default(),
            coverage: Coverage { branches: 50, branches_taken: 10, ..Coverage::default() },
            elapsed: 0.0,
            backlogs: Default::default(),
            kind: SubjectKind::Library,
            open_decisions: 10,
            has_every_goal: false,
        });
        let promise = |strategy: Strategy| state[strategy as usize];
        assert!(promise(Strategy::BranchExplorer) < promise(Strategy::Fuzz));
        assert!(promise(Strategy::Fuzz) < promise(Strategy::Paths));
        assert_eq!((state[KIND], state[PATHS_LEFT]), (Fixed::ONE, Fixed::ratio(3, 4)));
    }
}
