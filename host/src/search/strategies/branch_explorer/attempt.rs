//! The pursuit of one target, as a beam search.
//!
//! An attempt holds a few candidate inputs, its *beam*. In each round it proposes edits of them,
//! the explorer traces those, and the attempt reviews the runs. If none has succeeded, the most
//! promising become the next beam.

use std::cmp::Reverse;

use rustc_hash::FxHashSet;

use super::baseline::{Baseline, Probe, shared_prefix_len};
use super::candidate::{Candidate, Outcome, Status};
use super::steps::Move;
use crate::model::field::Field;
use crate::model::input::Input;
use crate::model::run::Run;
use crate::sys::rng::Rng;

/// An attempt starts no further round once it has used this many runs.
const MAX_RUNS: usize = 160;
/// A candidate is given up when more runs than this in a row have been blocked.
const MAX_BLOCKED_RUNS: usize = 4;
/// Candidates that reach the target are given up after this many rounds with no smaller gap.
const MAX_STALLED_ROUNDS: usize = 3;
const MAX_BLOCKED_IN_BEAM: usize = 3;

#[derive(Clone, Copy)]
pub enum Purpose {
    /// To make the target go the other way.
    Flip,
    /// To flip a check that seems to have rejected the input, and then carry on from behind it.
    PassCheck,
    /// Only to reach the target again, after this probe diverted the run from it.
    RepairProbe(Probe),
}

/// An input and its traced run.
pub struct Traced {
    pub input: Input,
    pub run: Run,
}

/// A probe, its input and its traced run.
pub struct Probed {
    pub probe: Probe,
    pub input: Input,
    pub run: Run,
}

/// How an input that awaits its run was made.
struct Pending {
    /// The index in the beam of the candidate that it is an edit of.
    parent: usize,
    changed: Vec<Field>,
    probe: Option<Probe>,
}

pub struct Attempt {
    pub purpose: Purpose,
    /// A position in the baseline's trace.
    pub target: usize,
    beam: Vec<Candidate>,
    /// One for each input that was proposed in this round, in order.
    pending: Vec<Pending>,
    /// What the linear model suggests. These are tried in the first round.
    solutions: Vec<Move>,
    runs_used: usize,
    best_distance: f64,
    stalled_rounds: usize,
}

impl Attempt {
    fn new(purpose: Purpose, target: usize, first: Candidate) -> Self {
        Self {
            purpose,
            target,
            beam: vec![first],
            pending: Vec::new(),
            solutions: Vec::new(),
            runs_used: 0,
            best_distance: f64::INFINITY,
            stalled_rounds: 0,
        }
    }

    /// Starts an attempt to flip the target, from the baseline itself.
    pub fn to_flip(baseline: &Baseline, target: usize, purpose: Purpose) -> Self {
        let first = Candidate::new(
            baseline.input.clone(),
            baseline.consumed.clone(),
            Status::Reached(baseline.trace()[target].operands.clone()),
            baseline.influences(target).to_vec(),
        );
        Self::new(purpose, target, first)
    }

    pub fn with_solutions(self, solutions: Vec<Move>) -> Self {
        Self { solutions, ..self }
    }

    /// Starts an attempt to bring a probe's run back to the baseline's path, up to `horizon`.
    /// Returns `None` unless the run was diverted at a comparison that another field influences.
    pub fn to_repair_probe(
        baseline: &Baseline,
        horizon: usize,
        Probed { probe, input, run }: Probed,
    ) -> Option<Self> {
        let run = &run;
        let target = last_missed_position(baseline, horizon, run)?;
        let Outcome::NotFlipped(Status::Blocked(blockers)) = Outcome::of(run, baseline, target)
        else {
            return None;
        };
        let can_be_repaired = blockers
            .iter()
            .flat_map(|blocker| baseline.influences(blocker.position))
            .any(|influence| influence.field != probe.field);
        if !can_be_repaired {
            return None;
        }
        let consumed = run.consumed(&input);
        let mut first = Candidate::new(input, consumed, Status::Blocked(blockers), Vec::new());
        first.locked.push(probe.field);
        Some(Self::new(Purpose::RepairProbe(probe), target, first))
    }

    /// Appends this round's inputs to the batch. Returns `false` if it has nothing left to try.
    pub fn propose(&mut self, baseline: &Baseline, batch: &mut Vec<Input>, rng: &mut Rng) -> bool {
        if self.runs_used >= MAX_RUNS {
            return false;
        }
        let is_first_round = self.runs_used == 0;
        for (parent, candidate) in self.beam.iter().enumerate() {
            let first_sibling = batch.len();
            let moves = candidate.moves(baseline, is_first_round, rng);
            for Move { input, changed, probe } in self.solutions.drain(..).chain(moves) {
                if !batch[first_sibling..].contains(&input) {
                    batch.push(input);
                    self.pending.push(Pending { parent, changed, probe });
                }
            }
        }
        self.runs_used += self.pending.len();
        !self.pending.is_empty()
    }

    /// The number of inputs that it proposed in this round.
    pub fn pending_count(&self) -> usize {
        self.pending.len()
    }

    /// Takes the runs of this round's inputs, and chooses the next beam from them. If any fulfil
    /// the attempt's purpose, it returns the one that then made the most comparisons, since that
    /// one probably got furthest.
    pub fn review(&mut self, baseline: &Baseline, results: Vec<Traced>) -> Option<Traced> {
        let is_first_round = self.runs_used == self.pending.len();
        let is_repair = matches!(self.purpose, Purpose::RepairProbe(_));
        let mut success: Option<Traced> = None;
        let mut reached = Vec::new();
        let mut blocked = Vec::new();
        for (pending, Traced { input, run }) in self.pending.drain(..).zip(results) {
            let status = match Outcome::of(&run, baseline, self.target) {
                Outcome::Lost => continue,
                Outcome::NotFlipped(status @ Status::Blocked(_)) => status,
                Outcome::NotFlipped(status) if !is_repair => status,
                // For a repair, reaching the target is success enough.
                Outcome::NotFlipped(_) | Outcome::Flipped => {
                    let length = run.comparisons.len();
                    if success.as_ref().is_none_or(|best| length > best.run.comparisons.len()) {
                        success = Some(Traced { input, run });
                    }
                    continue;
                }
            };
            let parent = &self.beam[pending.parent];
            let consumed = run.consumed(&input);
            let mut child = Candidate::new(input, consumed, status, parent.influences.clone());
            child.took_detour = is_first_round
                && shared_prefix_len(baseline.trace(), &run.comparisons) < self.target;
            if matches!(child.status, Status::Reached(_)) {
                update_slope(&mut child, parent, pending.probe);
                reached.push(child);
            } else if parent.blocked_runs < MAX_BLOCKED_RUNS && !is_blocked_alike(&child, parent) {
                child.locked = [&parent.locked[..], &pending.changed].concat();
                child.blocked_runs = parent.blocked_runs + 1;
                blocked.push(child);
            }
        }
        self.choose_beam(reached, blocked);
        success
    }

    /// Keeps up to three candidates that reach the target: the closest, another that is one step
    /// away, and another that took a detour. It also keeps the blocked ones that got furthest.
    fn choose_beam(&mut self, mut reached: Vec<Candidate>, mut blocked: Vec<Candidate>) {
        reached.sort_by(|a, b| a.distance().total_cmp(&b.distance()));
        let distance = reached.first().map_or(f64::INFINITY, Candidate::distance);
        if distance < self.best_distance {
            self.best_distance = distance;
            self.stalled_rounds = 0;
        } else {
            self.stalled_rounds += 1;
        }

        self.beam.clear();
        if self.stalled_rounds < MAX_STALLED_ROUNDS && !reached.is_empty() {
            self.beam.push(reached.remove(0));
            if let Some(index) = reached.iter().position(Candidate::is_one_step_away) {
                self.beam.push(reached.remove(index));
            }
            if let Some(index) = reached.iter().position(|candidate| candidate.took_detour) {
                self.beam.push(reached.remove(index));
            }
        }
        blocked.sort_by_key(|candidate| Reverse(candidate.blocked_at()));
        self.beam.extend(blocked.into_iter().take(MAX_BLOCKED_IN_BEAM));
    }
}

/// The last position up to `horizon` that a run did not get to. That need not be `horizon` itself,
/// because a rejected run still makes the comparisons on the subject's way out.
pub fn last_missed_position(baseline: &Baseline, horizon: usize, run: &Run) -> Option<usize> {
    let shared = shared_prefix_len(baseline.trace(), &run.comparisons);
    let visited: FxHashSet<_> = run.comparisons[shared..]
        .iter()
        .filter_map(|comparison| baseline.position_of(comparison))
        .collect();
    (shared..=horizon).rev().find(|position| !visited.contains(position))
}

/// Replaces the slope of the field that changed by the one between parent and child. This is the
/// secant method, which lets repeated steps converge on a curved function.
fn update_slope(child: &mut Candidate, parent: &Candidate, probe: Option<Probe>) {
    let Some(probe) = probe else { return };
    let (Status::Reached(before), Status::Reached(after)) = (&parent.status, &child.status) else {
        return;
    };
    let Some(slope) = probe.slope(before, after) else { return };
    let influence = child.influences.iter_mut().find(|influence| influence.field == probe.field);
    if let Some(influence) = influence {
        influence.slope = slope;
    }
}

/// Whether both are blocked at the same comparisons, which means that a repair achieved nothing.
fn is_blocked_alike(child: &Candidate, parent: &Candidate) -> bool {
    let (Status::Blocked(now), Status::Blocked(before)) = (&child.status, &parent.status) else {
        return false;
    };
    now.iter().map(|blocker| blocker.position).eq(before.iter().map(|blocker| blocker.position))
}
