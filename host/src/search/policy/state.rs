//! What a policy may know of a search, and the paper's features. A network is shown eleven features,
//! each from 0 to 1.

use policy_core::{Fixed, State};

use crate::model::coverage::Coverage;
use crate::model::features::SourceFeatures;
use crate::model::language::Language;

/// Where a search stands between two episodes.
pub struct Situation<'a> {
    pub features: &'a SourceFeatures,
    pub coverage: Coverage,
    /// The episode's number over the planned number of episodes, which the paper calls `t/T`.
    pub elapsed: f64,
    pub backlogs: Backlogs,
    pub kind: SubjectKind,
    /// The decisions that have been reached and have an untaken branch.
    pub open_decisions: usize,
    /// Every goal has been reached, and the search only looks for crashes.
    pub has_every_goal: bool,
}

/// What a subject's inputs are made of. Each kind suits other strategies.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum SubjectKind {
    #[default]
    ReadsValues,
    ReadsText,
    Library,
}

/// How much work the two strategies that keep a queue have waiting, each from 0 to 1.
#[derive(Clone, Copy, Default)]
pub struct Backlogs {
    pub branch_explorer: f64,
    pub paths: f64,
    /// How much the subject is like a state machine, whose states recur.
    pub recurrence: f64,
}

/// Converts to the network's number format, which has 16 bits after the point.
pub fn to_fixed(real: f64) -> Fixed {
    Fixed::from_bits((real * 65536.0).round() as i32)
}

/// The features of the PPO-LLM paper. Only the two coverages and the time change during a search.
pub fn paper_state(situation: &Situation) -> State {
    let source = situation.features;
    let features = [
        source.lines as f64 / 10_000.0,
        source.functions as f64 / 50.0,
        source.branches as f64 / 100.0,
        source.loops as f64 / 50.0,
        source.complexity as f64 / 100.0,
        situation.coverage.line_share(),
        situation.coverage.branch_share(),
        f64::from(source.language == Language::C),
        f64::from(source.language == Language::Python),
        f64::from(source.language == Language::Cpp),
        situation.elapsed,
    ];
    features.map(|feature| to_fixed(feature.min(1.0)))
}
