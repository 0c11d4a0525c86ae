//! What the network sees. `paper` and `ppo` fill its eleven inputs with different features.

use policy_core::State;

use super::fixed;
use crate::model::coverage::Coverage;
use crate::model::features::SourceFeatures;
use crate::model::language::Language;
use crate::model::strategy::Strategy;

/// Where a search stands between two episodes.
pub struct Situation<'a> {
    pub features: &'a SourceFeatures,
    pub coverage: Coverage,
    /// The episode's number over the horizon, `t/T`.
    pub elapsed: f64,
    /// How much `bce` and `pcm` have waiting that they have not tried, each from 0 to 1.
    pub backlogs: [f64; 2],
}

/// The paper's features. All but three are constant within a run.
pub fn of_paper(&Situation { features, coverage, elapsed, .. }: &Situation) -> State {
    let scaled = |count: usize, scale: f64| count as f64 / scale;
    let [is_c, is_python, is_cpp] = [Language::C, Language::Python, Language::Cpp]
        .map(|language| f64::from(features.language == language));
    [
        scaled(features.lines, 10_000.0),
        scaled(features.functions, 50.0),
        scaled(features.branches, 100.0),
        scaled(features.loops, 50.0),
        scaled(features.complexity, 100.0),
        coverage.line_share(),
        coverage.branch_share(),
        is_c,
        is_python,
        is_cpp,
        elapsed,
    ]
    .map(|feature| fixed(feature.min(1.0)))
}

/// How each strategy has done lately. SourceFeatures of the run, and not of the source, are what lets
/// weights carry over from one program to another.
#[derive(Default)]
pub struct Form {
    episodes: [f64; Strategy::ALL.len()],
    earnings: [f64; Strategy::ALL.len()],
    episodes_since_gain: u32,
}

impl Form {
    const MEMORY: f64 = 0.97;
    /// Each strategy is credited with this many imagined episodes of half the usual yield,
    /// so that one that is left alone regains promise.
    const BENEFIT_OF_DOUBT: f64 = 0.3;

    pub fn record(&mut self, chosen: Strategy, relative_yield: f64) {
        self.episodes.iter_mut().chain(&mut self.earnings).for_each(|sum| *sum *= Self::MEMORY);
        self.episodes[chosen as usize] += 1.0;
        self.earnings[chosen as usize] += relative_yield;
        self.episodes_since_gain =
            if relative_yield > 0.0 { 0 } else { self.episodes_since_gain + 1 };
    }

    /// Each strategy's promise, the length of the stall, and the backlogs. Promise is mean yield on
    /// a logarithmic scale: 1 for the best strategy, and 0 for a twentieth of that.
    pub fn state(&self, situation: &Situation) -> State {
        let mean = |at: usize| {
            (self.earnings[at] + 0.5 * Self::BENEFIT_OF_DOUBT)
                / (self.episodes[at] + Self::BENEFIT_OF_DOUBT)
        };
        let best = (0..Strategy::ALL.len()).map(mean).fold(0.0, f64::max);
        let promise = |at: usize| 1.0 + libm::log(mean(at) / best) / 3.0;
        let stall = libm::log2(1.0 + f64::from(self.episodes_since_gain)) / 8.0;
        let others = [stall, situation.backlogs[0], situation.backlogs[1]];
        std::array::from_fn(|at| {
            let feature =
                at.checked_sub(Strategy::ALL.len()).map_or_else(|| promise(at), |at| others[at]);
            fixed(feature.clamp(0.0, 1.0))
        })
    }
}

#[test]
fn promise_rises_with_gains_falls_with_failures_and_recovers_with_rest() {
    let features = SourceFeatures::default();
    let situation = Situation {
        features: &features,
        coverage: Coverage::default(),
        elapsed: 0.0,
        backlogs: [0.0; 2],
    };
    let [paying, failing, untried] = [Strategy::Paths, Strategy::Fuzz, Strategy::DataTypes];
    let mut form = Form::default();
    for _ in 0..10 {
        form.record(paying, 2.0);
        form.record(failing, 0.0);
    }
    let early = form.state(&situation);
    assert!(early[paying as usize] > early[untried as usize]);
    assert!(early[untried as usize] > early[failing as usize]);
    (0..100).for_each(|_| form.record(paying, 0.0));
    let late = form.state(&situation);
    assert!(late[failing as usize] > early[failing as usize] && late[8] > early[8]);
}
