//! Takes one baseline through the steps that the module's overview describes.

use std::collections::BTreeMap;

use rayon::prelude::*;

use super::approach::least_distance;
use super::attempt::{Attempt, Probed, Purpose, Traced, last_missed_position};
use super::baseline::Baseline;
use super::linear::LinearModel;
use super::signs::{Sign, Signs, rough_gap};
use super::targets;
use super::tracer::Tracer;
use crate::exec::budget::Step;
use crate::model::input::Input;
use crate::model::run::{Operands, Run};
use crate::search::evaluator::Evaluator;
use crate::sys::rng::Rng;

const MAX_FLIP_ROUNDS: usize = 12;
const MAX_PROBE_REPAIR_ROUNDS: usize = 2;
/// Each round of shifts can reveal one more link in a chain of fields.
const MAX_SHIFT_ROUNDS: usize = 16;
/// So many sites in loops are made to go one way at all their visits.
const MAX_ALIGNED_SITES: usize = 6;

/// How much one exploration may try. A subject with slow runs gets fewer of each.
pub struct Quotas {
    probes: usize,
    probe_repairs: usize,
    targets: usize,
}

impl Quotas {
    pub fn new(allowance: u64, work_per_run: u64) -> Self {
        // An exploration cannot stop halfway, so it may overdraw the episode's allowance.
        let runs = (3 * allowance / work_per_run) as usize;
        Self {
            probes: (runs / 2).clamp(8, 256),
            probe_repairs: runs / 16,
            targets: (runs / 24).clamp(2, 24),
        }
    }
}

/// An input that got further than the baseline, though it may have taken no new branch.
pub struct Advance {
    pub input: Input,
    pub merit: Merit,
}

/// What speaks for an advance, from the least to the most.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Merit {
    /// Other inputs have got as far.
    Further,
    /// It is the first to pass a check at this turn of a loop, which may have no last turn.
    NewTurn,
    /// It has come nearer to an open site, such as the end of a loop.
    Nearer,
}

pub struct Exploration<'a, 'e> {
    pub tracer: &'a mut Tracer,
    pub evaluator: &'a mut Evaluator<'e>,
    pub rng: &'a mut Rng,
    pub baseline: Baseline,
    pub quotas: Quotas,
    /// Coming nearer to this site than the baseline does is progress too.
    pub aim: Option<u32>,
    pub advance: Option<Advance>,
}

impl Exploration<'_, '_> {
    /// Finds out which fields influence the comparisons up to `horizon`. With `by_one`, every probe
    /// changes its field by one.
    pub fn probe(&mut self, horizon: usize, by_one: bool) -> Step {
        let (mut inputs, probes) = self.baseline.make_probes(self.quotas.probes, by_one, self.rng);
        let runs = self.trace(&mut inputs)?;
        self.baseline.learn_from_probes(&probes, &runs);

        // Probing a field that a checksum covers only shows that the checksum fails. What else the
        // field influences shows once the checksum has been repaired.
        let baseline = &self.baseline;
        let diverted = (probes, inputs, runs)
            .into_par_iter()
            .filter(|(_, _, run)| last_missed_position(baseline, horizon, run).is_some())
            .map(|(probe, input, run)| Probed { probe, input, run })
            .collect();
        let unsolved = self.shift(diverted, horizon)?;
        let baseline = &self.baseline;
        let mut repairs: Vec<_> = unsolved
            .into_par_iter()
            .filter_map(|probed| Attempt::to_repair_probe(baseline, horizon, probed))
            .collect();
        self.rng.sample(&mut repairs, self.quotas.probe_repairs);
        self.pursue(repairs, MAX_PROBE_REPAIR_ROUNDS)
    }

    /// Repeats diverted probes with other fields changed too, as the linear model says is needed to
    /// stay on the baseline's path. Returns the probes for which that did not work.
    fn shift(&mut self, mut diverted: Vec<Probed>, horizon: usize) -> Step<Vec<Probed>> {
        for _ in 0..MAX_SHIFT_ROUNDS {
            if diverted.is_empty() {
                break;
            }
            let mut model = LinearModel::of(&self.baseline, &self.tracer.sites);
            let mut shifts = Vec::new();
            let mut inputs = Vec::new();
            for probed in std::mem::take(&mut diverted) {
                let change = probed.probe.delta as i128;
                match model.shift(probed.probe.field, change, horizon, self.rng) {
                    Some(solution) if solution.0.len() > 1 => {
                        inputs.push(solution.applied_to(&self.baseline.input).input);
                        shifts.push((probed, solution));
                    }
                    // The model may lack a slope that this round reveals.
                    _ => diverted.push(probed),
                }
            }
            self.evaluator.budget.work += model.take_work();

            let runs = self.trace(&mut inputs)?;
            let mut has_learnt = false;
            for ((probed, solution), run) in shifts.into_iter().zip(runs) {
                has_learnt |= self.baseline.learn_from_shift(probed.probe, &solution.0, &run);
                if last_missed_position(&self.baseline, horizon, &run).is_some() {
                    diverted.push(probed);
                }
            }
            if !has_learnt {
                break;
            }
        }
        Ok(diverted)
    }

    /// Pursues the open sites, and the check that turned the run away. With `include_closed` it also
    /// flips some closed sites, and with `retries_check` it passes a check that others have passed.
    pub fn flip_targets(&mut self, include_closed: bool, retries_check: bool) -> Step {
        let sites = &mut self.tracer.sites;
        let flips =
            targets::choose(sites, &self.baseline, self.quotas.targets, include_closed, self.rng);
        let check = targets::rejecting_check(sites, &self.baseline, retries_check);
        let flips = flips.into_iter().map(|target| (target, Purpose::Flip));

        let mut model = LinearModel::of(&self.baseline, sites);
        let mut attempts = Vec::new();
        for (target, purpose) in flips.chain(check.map(|target| (target, Purpose::PassCheck))) {
            let mut moves = Vec::new();
            for sign in self.signs_that_may_flip(target) {
                let solution = model.flip(&[(target, Signs::only(sign))], target, self.rng);
                // Newton's method finds any move of a single field.
                let solution = solution.filter(|solution| solution.0.len() > 1);
                moves.extend(solution.map(|solution| solution.applied_to(&self.baseline.input)));
            }
            attempts.push(Attempt::to_flip(&self.baseline, target, purpose).with_solutions(moves));
        }
        self.evaluator.budget.work += model.take_work();
        self.pursue(attempts, MAX_FLIP_ROUNDS)
    }

    fn signs_that_may_flip(&self, target: usize) -> Vec<Sign> {
        let comparison = &self.baseline.trace()[target];
        self.tracer.sites[comparison].signs_like(comparison).others().iter().collect()
    }

    /// Makes all visits to a site in a loop go the same way, for a few such sites.
    ///
    /// A loop that counts the valid rows of a table, or clears a flag at an invalid one, does not stop
    /// at the first of them. So no one check turns the run away, and no one row matters by itself.
    pub fn align_loops(&mut self) -> Step {
        let trace = self.baseline.trace();
        let mut visits = BTreeMap::<_, Vec<_>>::new();
        for position in self.baseline.influenced_positions() {
            visits.entry(trace[position].site).or_default().push(position);
        }
        let mut looped: Vec<_> = visits.into_values().filter(|visits| visits.len() > 1).collect();
        self.rng.sample(&mut looped, MAX_ALIGNED_SITES);

        let mut model = LinearModel::of(&self.baseline, &self.tracer.sites);
        let mut inputs = Vec::new();
        for positions in looped {
            let first = &trace[positions[0]];
            let like_first = self.tracer.sites[first].signs_like(first);
            for signs in [like_first, like_first.others()] {
                let wanted: Vec<_> = positions.iter().map(|&position| (position, signs)).collect();
                let solution = model.flip(&wanted, positions[positions.len() - 1], self.rng);
                inputs.extend(solution.map(|each| each.applied_to(&self.baseline.input).input));
            }
        }
        self.evaluator.budget.work += model.take_work();

        let runs = self.trace(&mut inputs)?;
        let mut no_shorter: Vec<_> = inputs.into_iter().zip(runs).collect();
        no_shorter.retain(|(input, run)| {
            run.comparisons.len() >= self.baseline.trace().len() && !self.reads_more(input, run)
        });
        // Where the last check of a row is an equation, passing it makes the run no longer.
        let equations_met = |run: &Run| {
            run.comparisons.iter().filter(|each| rough_gap(&each.operands) == Some(0.0)).count()
        };
        let counts_equations = !self.rng.one_in(4);
        let ranked = no_shorter.into_iter().map(|(input, run)| {
            let met = if counts_equations { equations_met(&run) } else { 0 };
            ((self.merit_of(&input, &run), run.comparisons.len(), met), input)
        });
        let mut ranked: Vec<_> = ranked.collect();
        self.rng.sample(&mut ranked, usize::MAX);
        if let Some(((merit, ..), input)) = ranked.into_iter().max_by_key(|(rank, _)| *rank) {
            self.offer(Advance { input, merit });
        }
        Ok(())
    }

    /// Advances the attempts in lockstep, so that each round is one batch for the workers. An
    /// attempt drops out when it succeeds or has nothing left to try.
    fn pursue(&mut self, mut attempts: Vec<Attempt>, max_rounds: usize) -> Step {
        for _ in 0..max_rounds {
            let mut inputs = Vec::new();
            attempts.retain_mut(|attempt| attempt.propose(&self.baseline, &mut inputs, self.rng));
            let runs = self.trace(&mut inputs)?;
            let mut successes = review_all(&mut attempts, &self.baseline, inputs, runs).into_iter();
            attempts.retain(|attempt| {
                let Some(success) = successes.next().flatten() else { return true };
                self.use_success(attempt, success);
                false
            });
            if attempts.is_empty() {
                break;
            }
        }
        Ok(())
    }

    fn use_success(&mut self, attempt: &Attempt, success: Traced) {
        match attempt.purpose {
            Purpose::Flip => {
                if let Some(site) =
                    self.tracer.sites.get_mut(&self.baseline.trace()[attempt.target])
                {
                    site.note_flip(&success.run);
                }
                self.tracer.promising.push(success.input);
            }
            Purpose::PassCheck => {
                self.consider_advance(attempt.target, &success);
                self.tracer.promising.push(success.input);
            }
            Purpose::RepairProbe(probe) => {
                self.baseline.learn_from_repaired_probe(probe, &success.run);
            }
        }
    }

    /// Takes note of an input that has got past a check, if its run then went further.
    ///
    /// A loop that checks a key one character at a time shows no new coverage until the whole key
    /// is right, so the corpus cannot be relied on to keep the inputs on the way there.
    fn consider_advance(&mut self, target: usize, Traced { input, run }: &Traced) {
        if run.comparisons.len() <= self.baseline.trace().len() {
            return;
        }
        let check = &self.baseline.trace()[target];
        // A loop that reads more input and compares it with a constant, such as the marker at the
        // start of each message, may accept any number of iterations. If it has an end, getting
        // nearer to that shows in the comparison of its counter.
        let may_be_endless = self.reads_more(input, run)
            && matches!(check.operands, Operands::Ints { right_is_constant: true, .. });
        let mut merit = self.merit_of(input, run);
        if let Some(site) = self.tracer.sites.get_mut(check)
            && !may_be_endless
            && !site.has_been_passed_at(check.visit)
        {
            site.last_passed_visit = Some(check.visit);
            merit = merit.max(Merit::NewTurn);
        }
        self.offer(Advance { input: input.clone(), merit });
    }

    fn merit_of(&self, input: &Input, run: &Run) -> Merit {
        let distance = |trace| self.aim.and_then(|site| least_distance(trace, site));
        let distances = distance(&run.comparisons).zip(distance(self.baseline.trace()));
        let is_nearer =
            self.tracer.came_nearer(input) || distances.is_some_and(|(now, before)| now < before);
        if is_nearer { Merit::Nearer } else { Merit::Further }
    }

    fn offer(&mut self, advance: Advance) {
        if self.advance.as_ref().is_none_or(|known| advance.merit > known.merit) {
            self.advance = Some(advance);
        }
    }

    fn reads_more(&self, input: &Input, run: &Run) -> bool {
        let items = |input: &Input| input.size() - input.stdin.len();
        let consumed = run.consumed(input);
        let before = &self.baseline.consumed;
        // A numeral that has grown makes stdin longer, but leaves as much of it unread.
        let unread = |input: &Input, read: &Input| input.stdin.len() - read.stdin.len();
        items(&consumed) > items(before)
            || unread(input, &consumed) < unread(&self.baseline.input, before)
    }

    fn trace(&mut self, inputs: &mut [Input]) -> Step<Vec<Run>> {
        self.tracer.trace(self.evaluator, inputs, self.baseline.trace())
    }
}

/// Hands each attempt the runs of the inputs that it proposed, and returns each one's success.
fn review_all(
    attempts: &mut [Attempt],
    baseline: &Baseline,
    inputs: Vec<Input>,
    runs: Vec<Run>,
) -> Vec<Option<Traced>> {
    let mut results = inputs.into_iter().zip(runs).map(|(input, run)| Traced { input, run });
    let shares: Vec<Vec<_>> = attempts
        .iter()
        .map(|attempt| results.by_ref().take(attempt.pending_count()).collect())
        .collect();
    attempts
        .par_iter_mut()
        .zip(shares)
        .map(|(attempt, share)| attempt.review(baseline, share))
        .collect()
}
