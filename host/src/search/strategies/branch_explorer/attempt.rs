//! The pursuit of one comparison: a small beam of inputs that each round tries to improve.

use rustc_hash::FxHashSet;

use super::steps::{self, Move};
use super::study::{Mover, Nudge, Study, agreement, change};
use crate::model::field::Field;
use crate::model::input::Input;
use crate::model::run::{Operands, Run};
use crate::model::value::Number;
use crate::search::strategies::operands::{gap, substitutions};
use crate::sys::rng::Rng;

const MOST_RUNS: usize = 160;
const MOST_REPAIRS: usize = 4;

#[derive(Clone, Copy)]
pub enum Purpose {
    /// Make the target go the other way.
    Flip,
    /// The same, for a target that has gone both ways on other paths and seems to end this one.
    Pass,
    /// Only reach the target again, after this nudge turned the run away.
    Mend(Nudge),
}

#[derive(Clone)]
enum Standing {
    /// The run reaches the target, which compares these.
    Reached(Operands),
    /// These earlier comparisons of the study went another way, and now compare these.
    Blocked(Vec<(usize, Operands)>),
}

#[derive(Clone)]
struct Candidate {
    input: Input,
    /// The part of it that its run read.
    read: Input,
    /// It got to the target by another way than the study, so the target may compare other fields now.
    took_detour: bool,
    standing: Standing,
    /// Changed since the target was last reached. A repair must not undo them.
    locked: Vec<Field>,
    repairs: usize,
    /// The target's movers, with slopes as last measured near this input.
    movers: Vec<Mover>,
}

pub struct Attempt {
    pub purpose: Purpose,
    pub target: usize,
    beam: Vec<Candidate>,
    /// For each input of this round: its parent in the beam, and how it was made.
    pending: Vec<(usize, Vec<Field>, Option<Nudge>)>,
    runs: usize,
    closest: f64,
    rounds_without_progress: usize,
}

/// `Err` if the target went the other way, and `None` if the run missed it for no visible reason.
fn standing(study: &Study, target: usize, run: &Run) -> Result<Option<Standing>, ()> {
    let (base, mut blockers) = (study.trace(), Vec::new());
    let agreed = agreement(base, &run.comparisons).min(target);
    for event in &run.comparisons[agreed..] {
        let Some(position) = study.position(event) else { continue };
        let differs = base[position].outcome != event.outcome;
        if position == target {
            return if differs {
                Err(())
            } else {
                Ok(Some(Standing::Reached(event.operands.clone())))
            };
        } else if differs && position < target {
            // The first turned the run away, unless it only changed a loop's length; then the last did.
            blockers.truncate(1);
            blockers.push((position, event.operands.clone()));
        }
    }
    Ok((!blockers.is_empty()).then_some(Standing::Blocked(blockers)))
}

fn distance(operands: &Operands) -> f64 {
    gap(operands).map_or(f64::INFINITY, |gap| gap.real().abs())
}

impl Attempt {
    fn new(purpose: Purpose, target: usize, first: Candidate) -> Self {
        Self {
            purpose,
            target,
            beam: vec![first],
            pending: Vec::new(),
            runs: 0,
            closest: f64::INFINITY,
            rounds_without_progress: 0,
        }
    }

    pub fn to_flip(study: &Study, target: usize, purpose: Purpose) -> Self {
        let (standing, movers) = (
            Standing::Reached(study.trace()[target].operands.clone()),
            study.movers(target).to_vec(),
        );
        Self::new(
            purpose,
            target,
            Candidate {
                input: study.input.clone(),
                read: study.read.clone(),
                took_detour: false,
                standing,
                locked: Vec::new(),
                repairs: 0,
                movers,
            },
        )
    }

    /// `None` unless the nudge turned the run away at a condition that another field moves too.
    pub fn to_mend(
        study: &Study,
        horizon: usize,
        nudge: Nudge,
        input: Input,
        run: &Run,
    ) -> Option<Self> {
        // A run that is turned away still passes the checks on the way out, so aim at the last one it missed.
        let agreed = agreement(study.trace(), &run.comparisons);
        let passed: FxHashSet<_> =
            run.comparisons[agreed..].iter().filter_map(|event| study.position(event)).collect();
        let target = (agreed..=horizon).rev().find(|event| !passed.contains(event))?;
        let standing = standing(study, target, run).ok()??;
        let Standing::Blocked(blockers) = &standing else { return None };
        let can_be_mended = blockers
            .iter()
            .any(|(event, _)| study.movers(*event).iter().any(|mover| mover.field != nudge.field));
        let first = Candidate {
            read: run.as_read(&input),
            took_detour: false,
            input,
            standing,
            locked: vec![nudge.field],
            repairs: 0,
            movers: Vec::new(),
        };
        can_be_mended.then(|| Self::new(Purpose::Mend(nudge), target, first))
    }

    /// Adds this round's inputs. `false` if the attempt has nothing left to try.
    pub fn propose(&mut self, study: &Study, inputs: &mut Vec<Input>, rng: &mut Rng) -> bool {
        for (parent, candidate) in self.beam.iter().enumerate().filter(|_| self.runs < MOST_RUNS) {
            let moves = match &candidate.standing {
                Standing::Reached(operands) => advances(candidate, operands, self.runs == 0, rng),
                Standing::Blocked(blockers) => blockers
                    .iter()
                    .flat_map(|blocker| repairs(study, candidate, blocker, rng))
                    .collect(),
            };
            let first = inputs.len();
            for Move { input, changed, nudge } in moves {
                if !inputs[first..].contains(&input) {
                    inputs.push(input);
                    self.pending.push((parent, changed, nudge));
                }
            }
        }
        self.runs += self.pending.len();
        !self.pending.is_empty()
    }

    /// How many inputs it proposed in this round.
    pub fn awaited(&self) -> usize {
        self.pending.len()
    }

    /// Takes the results of those inputs. Gives the one that fulfils its purpose, if any does.
    pub fn review(&mut self, study: &Study, results: Vec<(Input, Run)>) -> Option<(Input, Run)> {
        let (mut reached, mut blocked) = (Vec::new(), Vec::new());
        let is_first = self.runs == self.pending.len();
        let mut success: Option<(Input, Run)> = None;
        for ((parent, changed, nudge), (input, run)) in self.pending.drain(..).zip(results) {
            let parent = &self.beam[parent];
            let standing = match (standing(study, self.target, &run), self.purpose) {
                (Err(()), _) | (Ok(Some(Standing::Reached(_))), Purpose::Mend(_)) => {
                    // Of those that flip it, the one that then gets furthest.
                    if success
                        .as_ref()
                        .is_none_or(|(_, best)| run.comparisons.len() > best.comparisons.len())
                    {
                        success = Some((input, run));
                    }
                    continue;
                }
                (Ok(None), _) => continue,
                (Ok(Some(standing)), _) => standing,
            };
            let mut child = Candidate {
                read: run.as_read(&input),
                took_detour: is_first && agreement(study.trace(), &run.comparisons) < self.target,
                input,
                standing,
                locked: Vec::new(),
                repairs: 0,
                movers: parent.movers.clone(),
            };
            match (&child.standing, &parent.standing) {
                (Standing::Reached(now), before) => {
                    if let (Some(nudge), Standing::Reached(before)) = (nudge, before) {
                        let secant = change(before, now).map(|change| change / nudge.by);
                        let mover =
                            child.movers.iter_mut().find(|mover| mover.field == nudge.field);
                        mover
                            .zip(secant)
                            .into_iter()
                            .for_each(|(mover, slope)| mover.slope = slope);
                    }
                    reached.push((distance(now), child));
                }
                (Standing::Blocked(now), before) => {
                    let is_stuck = matches!(before, Standing::Blocked(before) if before.iter().map(|b| b.0).eq(now.iter().map(|b| b.0)));
                    let progress = now.last().map_or(0, |blocker| blocker.0);
                    (child.locked, child.repairs) =
                        ([&parent.locked[..], &changed].concat(), parent.repairs + 1);
                    blocked.extend(
                        (!is_stuck && child.repairs <= MOST_REPAIRS).then_some((progress, child)),
                    );
                }
            }
        }
        self.choose_beam(reached, blocked);
        success
    }

    fn choose_beam(
        &mut self,
        mut reached: Vec<(f64, Candidate)>,
        mut blocked: Vec<(usize, Candidate)>,
    ) {
        reached.sort_by(|a, b| a.0.total_cmp(&b.0));
        let closest = reached.first().map_or(f64::INFINITY, |best| best.0);
        self.rounds_without_progress =
            if closest < self.closest { 0 } else { self.rounds_without_progress + 1 };
        self.closest = self.closest.min(closest);
        // A gap that a mover's slope divides is one step from closed, however wide it is.
        let divides = |(distance, candidate): &(f64, Candidate)| {
            candidate.movers.iter().any(|mover| distance % mover.slope == 0.0)
        };
        let one_step_away =
            reached.iter().skip(1).position(divides).map(|at| reached.remove(at + 1));
        let detour = reached
            .iter()
            .skip(1)
            .position(|(_, candidate)| candidate.took_detour)
            .map(|at| reached.remove(at + 1));
        let best = reached
            .into_iter()
            .take(1)
            .chain(one_step_away)
            .chain(detour)
            .filter(|_| self.rounds_without_progress < 3);
        blocked.sort_by_key(|(progress, _)| std::cmp::Reverse(*progress));
        self.beam = best
            .map(|(_, candidate)| candidate)
            .chain(blocked.into_iter().take(3).map(|(_, candidate)| candidate))
            .collect();
    }
}

fn substituted(
    candidate: &Candidate,
    operands: &Operands,
    aim: i128,
    most: usize,
    rng: &mut Rng,
) -> impl Iterator<Item = Move> + use<> {
    let edited = substitutions(
        (&candidate.read, &candidate.input),
        operands,
        aim,
        &candidate.locked,
        most,
        rng,
    );
    edited.into_iter().map(|(input, field)| Move { input, changed: vec![field], nudge: None })
}

/// Moves that close the target's gap or carry it just past zero: one of the two flips any comparison.
fn advances(
    candidate: &Candidate,
    operands: &Operands,
    is_first: bool,
    rng: &mut Rng,
) -> Vec<Move> {
    let (input, mut moves) = (&candidate.input, Vec::new());
    let aims: &[i128] = match gap(operands).map(Number::real) {
        None => &[0],
        // A neighbour may be taken, where several numbers must all differ.
        Some(0.0) => &[1, -1, rng.sign() * (2 + rng.below(40) as i128)],
        Some(..0.0) => &[0, 1],
        Some(_) => &[0, -1],
    };
    let mut movers = candidate.movers.clone();
    rng.sample(&mut movers, 3);
    for &aim in aims {
        moves.extend(
            movers.iter().filter_map(|&mover| steps::newton(input, operands, aim, mover, rng)),
        );
        moves.extend(steps::spread(input, operands, aim, &candidate.movers));
        if is_first || candidate.took_detour {
            moves.extend(substituted(
                candidate,
                operands,
                aim,
                if movers.is_empty() { 4 } else { 2 },
                rng,
            ));
        }
    }
    for _ in 0..if is_first || movers.len() < 2 { 0 } else { 4 } {
        moves.extend(rng.pick(&movers).and_then(|&mover| steps::jitter(input, mover, rng)));
    }
    moves
}

/// Moves that give an upset comparison the gap it had, or failing that its sign.
fn repairs(
    study: &Study,
    candidate: &Candidate,
    (event, operands): &(usize, Operands),
    rng: &mut Rng,
) -> Vec<Move> {
    let old_gap = gap(&study.trace()[*event].operands).unwrap_or(Number::Int(0));
    let sign = if old_gap.real() == 0.0 { 0 } else { old_gap.real().signum() as i128 };
    let aim = if rng.one_in(2) && old_gap.int() != 0 { old_gap.int() } else { sign };
    let mut movers = study.movers(*event).to_vec();
    movers.retain(|mover| !candidate.locked.contains(&mover.field));
    // A check is usually of the last thing read against what came before it.
    let last = movers.pop();
    rng.sample(&mut movers, 2);
    let along_slopes = last
        .into_iter()
        .chain(movers)
        .filter_map(|mover| steps::newton(&candidate.input, operands, aim, mover, rng));
    let mut moves: Vec<_> = along_slopes.collect();
    moves.extend(substituted(candidate, operands, aim, 2, rng));
    moves
}
