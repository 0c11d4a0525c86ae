//! One input on the way to flipping a target: how far its run got, and what to try from there.

use super::baseline::{Baseline, Influence, shared_prefix_len};
use super::signs::{Sign, rough_gap};
use super::steps::{self, Move};
use crate::model::field::Field;
use crate::model::input::Input;
use crate::model::run::{Comparison, Operands, Run};
use crate::model::value::Number;
use crate::search::strategies::operands::{Original, gap, substitutions};
use crate::sys::rng::Rng;

/// How many of a target's influences get a Newton step in one round.
const FIELDS_PER_ROUND: usize = 3;
const JITTERS_PER_ROUND: usize = 4;
/// How many of a blocker's influences get a Newton step, besides its last one.
const OTHER_FIELDS_PER_REPAIR: usize = 2;
const SUBSTITUTIONS_PER_GAP: usize = 2;
/// With no slope to follow, substitution is the only means left, so it gets more tries.
const SUBSTITUTIONS_WITHOUT_SLOPES: usize = 4;

/// A comparison before the target that no longer goes the way that it did in the baseline.
pub struct Blocker {
    pub position: usize,
    /// What it compares now.
    operands: Operands,
}

/// Where a run stands that has not flipped the target.
pub enum Status {
    /// It reached the target, which compared these operands.
    Reached(Operands),
    /// It missed the target because of these one or two comparisons.
    Blocked(Vec<Blocker>),
}

/// What a run did at the target.
pub enum Outcome {
    Flipped,
    NotFlipped(Status),
    /// It missed the target, and no comparison shows why.
    Lost,
}

impl Outcome {
    pub fn of(run: &Run, baseline: &Baseline, target: usize) -> Self {
        let trace = baseline.trace();
        let shared = shared_prefix_len(trace, &run.comparisons).min(target);
        let mut blockers = Vec::new();
        for (index, comparison) in run.comparisons.iter().enumerate().skip(shared) {
            let Some(position) = baseline.position_of(comparison) else { continue };
            let went_other_way = trace[position].outcome != comparison.outcome;
            if position == target
                && (went_other_way || has_flipped_flag(&trace[target..], &run.comparisons[index..]))
            {
                return Self::Flipped;
            }
            if position == target {
                return Self::NotFlipped(Status::Reached(comparison.operands.clone()));
            }
            if position < target && went_other_way {
                // Only the first and the last difference are kept. The first usually diverted the
                // run. If it merely changed the length of a loop, the last one did.
                blockers.truncate(1);
                blockers.push(Blocker { position, operands: comparison.operands.clone() });
            }
        }
        if blockers.is_empty() { Self::Lost } else { Self::NotFlipped(Status::Blocked(blockers)) }
    }
}

/// Whether the first comparison of a run has given another result, which the second then branched on.
/// In `ok = x == 5; if (ok)`, the first has the same outcome whatever `x` is.
fn has_flipped_flag(before: &[Comparison], after: &[Comparison]) -> bool {
    let ([old, old_test, ..], [new, new_test, ..]) = (before, after) else { return false };
    let sign = |comparison: &Comparison| rough_gap(&comparison.operands).and_then(Sign::of);
    let tests_flag = |test: &Comparison| {
        matches!(test.operands, Operands::Ints { left: 0 | 1, right: 0 | 1, .. })
    };
    sign(old) != sign(new)
        && old_test.site == new_test.site
        && old_test.outcome != new_test.outcome
        && tests_flag(old_test)
        && tests_flag(new_test)
}

pub struct Candidate {
    pub input: Input,
    /// The part of the input that its run read.
    pub consumed: Input,
    pub status: Status,
    /// Its run left the baseline's path, so the target may now compare quite different fields.
    pub took_detour: bool,
    /// The fields that have changed since the target was last reached. A repair must leave them
    /// alone, or it would simply undo the step that it is meant to save.
    pub locked: Vec<Field>,
    /// How many runs in a row have been blocked since the target was last reached.
    pub blocked_runs: usize,
    /// The influences on the target, with their slopes as last measured near this input.
    pub influences: Vec<Influence>,
}

impl Candidate {
    pub fn new(input: Input, consumed: Input, status: Status, influences: Vec<Influence>) -> Self {
        Self {
            input,
            consumed,
            status,
            took_detour: false,
            locked: Vec::new(),
            blocked_runs: 0,
            influences,
        }
    }

    /// The size of the target's gap. It is infinite where there is no gap to measure.
    pub fn distance(&self) -> f64 {
        match &self.status {
            Status::Reached(operands) => {
                gap(operands).map_or(f64::INFINITY, |gap| gap.real().abs())
            }
            Status::Blocked(_) => f64::INFINITY,
        }
    }

    /// Whether some slope divides the gap. One step may then close it exactly, however wide it is.
    pub fn is_one_step_away(&self) -> bool {
        let distance = self.distance();
        self.influences.iter().any(|influence| distance % influence.slope == 0.0)
    }

    /// The position of the last comparison that blocks its run, if any does.
    pub fn blocked_at(&self) -> Option<usize> {
        match &self.status {
            Status::Reached(_) => None,
            Status::Blocked(blockers) => blockers.last().map(|blocker| blocker.position),
        }
    }

    /// The edits to try next: steps towards flipping the target, or repairs of what blocks it.
    pub fn moves(&self, baseline: &Baseline, is_first_round: bool, rng: &mut Rng) -> Vec<Move> {
        let mut moves = Vec::new();
        match &self.status {
            Status::Reached(operands) => self.add_flips(operands, is_first_round, &mut moves, rng),
            Status::Blocked(blockers) => {
                for blocker in blockers {
                    self.add_repairs(baseline, blocker, &mut moves, rng);
                }
            }
        }
        moves
    }

    /// Adds moves that close the target's gap, and moves that carry it just past zero. A trace does
    /// not tell `<` from `<=` or `==`, but one of those two flips any of them.
    fn add_flips(
        &self,
        operands: &Operands,
        is_first_round: bool,
        moves: &mut Vec<Move>,
        rng: &mut Rng,
    ) {
        let wanted_gaps: &[i128] = match gap(operands).map(Number::real) {
            None => &[0],
            // Where several numbers must all differ, both neighbours may be taken already.
            Some(0.0) => &[1, -1, rng.sign() * (2 + rng.below(40) as i128)],
            Some(..0.0) => &[0, 1],
            Some(_) => &[0, -1],
        };
        let mut chosen = self.influences.clone();
        rng.sample(&mut chosen, FIELDS_PER_ROUND);
        let substitution_limit =
            if chosen.is_empty() { SUBSTITUTIONS_WITHOUT_SLOPES } else { SUBSTITUTIONS_PER_GAP };

        for &wanted_gap in wanted_gaps {
            for &influence in &chosen {
                moves.extend(steps::newton(&self.input, operands, wanted_gap, influence, rng));
            }
            moves.extend(steps::spread(&self.input, operands, wanted_gap, &self.influences));
            // Substitution works at once or not at all, so it is only repeated on another path.
            if is_first_round || self.took_detour {
                self.add_substitutions(operands, wanted_gap, substitution_limit, moves, rng);
            }
        }
        // A random step in one field only helps if another field can then close the gap.
        if !is_first_round && chosen.len() >= 2 {
            for _ in 0..JITTERS_PER_ROUND {
                if let Some(influence) = rng.pick(&chosen) {
                    moves.extend(steps::jitter(&self.input, influence.field, rng));
                }
            }
        }
    }

    /// Adds moves that give a blocker the gap that it had in the baseline, or just that gap's sign.
    fn add_repairs(
        &self,
        baseline: &Baseline,
        blocker: &Blocker,
        moves: &mut Vec<Move>,
        rng: &mut Rng,
    ) {
        let Blocker { position, operands } = blocker;
        let old_gap = gap(&baseline.trace()[*position].operands).unwrap_or(Number::Int(0));
        let old_sign = if old_gap.real() == 0.0 { 0 } else { old_gap.real().signum() as i128 };
        let wanted_gap = if rng.one_in(2) && old_gap.int() != 0 { old_gap.int() } else { old_sign };

        let mut influences = baseline.influences(*position).to_vec();
        influences.retain(|influence| !self.locked.contains(&influence.field));
        // The last field is always tried, because a checksum usually follows the data that it
        // covers.
        let last = influences.pop();
        rng.sample(&mut influences, OTHER_FIELDS_PER_REPAIR);
        for influence in last.into_iter().chain(influences) {
            moves.extend(steps::newton(&self.input, operands, wanted_gap, influence, rng));
        }
        self.add_substitutions(operands, wanted_gap, SUBSTITUTIONS_PER_GAP, moves, rng);
    }

    fn add_substitutions(
        &self,
        operands: &Operands,
        wanted_gap: i128,
        limit: usize,
        moves: &mut Vec<Move>,
        rng: &mut Rng,
    ) {
        let original =
            Original { input: &self.input, consumed: &self.consumed, locked: &self.locked };
        let substituted = substitutions(original, operands, wanted_gap, limit, rng);
        moves.extend(substituted.into_iter().map(Move::from));
    }
}
