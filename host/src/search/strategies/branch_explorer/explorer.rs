//! The episode of `bce`: chooses an input, traces it, probes its fields, and pursues its targets.

use std::sync::Arc;

use rayon::prelude::*;

use super::attempt::{Attempt, Purpose, Traced};
use super::baseline::Baseline;
use super::sites::Sites;
use super::targets;
use crate::exec::budget::Step;
use crate::model::input::Input;
use crate::model::run::{Comparison, End, Operands, Run};
use crate::search::corpus::CorpusEntry;
use crate::search::evaluator::Evaluator;
use crate::search::strategies::calls;
use crate::search::strategies::draft::{Draft, InputHints};
use crate::sys::rng::Rng;

const MAX_FLIP_ROUNDS: usize = 12;
const MAX_PROBE_REPAIR_ROUNDS: usize = 2;
/// A new entry is only worth probing if it reaches an open site with fewer attempts than this.
const FRESH_SITE_ATTEMPTS: u32 = 3;
/// A baseline gets extra padding, because each solved comparison may make the subject read on.
const PADDINGS: usize = 3;

/// Why an input was chosen for exploring.
#[derive(Clone, Copy)]
enum Origin {
    /// It has just got past one more check of a loop, and the next check is waiting.
    FollowUp,
    /// It comes from a corpus entry that has not been explored yet.
    NewEntry,
    /// It reaches this open site.
    OpenSite(u32),
    Random,
}

impl Origin {
    /// A first exploration sticks to small probes and open sites. Later ones vary more, since
    /// doing the same again would give the same result.
    fn is_first_exploration(self) -> bool {
        matches!(self, Self::FollowUp | Self::NewEntry)
    }
}

/// An input to explore.
struct Start {
    input: Input,
    /// The corpus entry that the input was made from.
    entry: Arc<CorpusEntry>,
    origin: Origin,
}

/// How much one exploration may try. A subject with slow runs gets fewer of each.
struct Quotas {
    probes: usize,
    probe_repairs: usize,
    targets: usize,
}

impl Quotas {
    fn new(allowance: u64, work_per_run: u64) -> Self {
        // An exploration cannot stop halfway, so it may overdraw the episode's allowance.
        let runs = (3 * allowance / work_per_run) as usize;
        Self {
            probes: (runs / 2).clamp(8, 256),
            probe_repairs: runs / 16,
            targets: (runs / 24).clamp(2, 24),
        }
    }
}

#[derive(Default)]
pub struct BranchExplorer {
    sites: Sites,
    /// The indices of corpus entries that have not been explored. The newest is explored first.
    unexplored: Vec<usize>,
    /// How many corpus entries have been absorbed.
    entries_seen: usize,
    /// An input to explore next, ahead of any corpus entry.
    follow_up: Option<Start>,
    /// Traced inputs that did something new. The build that traces does not count coverage, so
    /// they have to run again before they can join the corpus.
    promising: Vec<Input>,
}

impl BranchExplorer {
    /// Explores one input after another, until `allowance` of work is spent.
    pub fn episode(
        &mut self,
        evaluator: &mut Evaluator,
        hints: &InputHints,
        rng: &Rng,
        allowance: u64,
    ) -> Step {
        let work_limit = evaluator.budget.work + allowance;
        for index in 0.. {
            let mut rng = rng.stream(index);
            self.absorb_corpus(evaluator);
            let start = self.choose_start(evaluator, hints, &mut rng);
            self.explore(start, evaluator, allowance, &mut rng)?;
            evaluator.try_inputs(std::mem::take(&mut self.promising))?;
            if evaluator.budget.work >= work_limit {
                break;
            }
        }
        Ok(())
    }

    /// Queues the new corpus entries that found coverage, whichever strategy made them.
    pub fn absorb_corpus(&mut self, evaluator: &Evaluator) {
        let entries = &evaluator.corpus.entries;
        let unseen = self.entries_seen..entries.len();
        self.unexplored.extend(unseen.filter(|&index| entries[index].goals.is_some()));
        self.entries_seen = entries.len();
    }

    /// Tells the policy how much is waiting to be explored, from 0 for nothing up to 1.
    pub fn backlog(&self) -> f64 {
        let count = self.unexplored.len() as f64;
        if self.follow_up.is_some() { 1.0 } else { count / (1.0 + count) }
    }

    fn choose_start(&mut self, evaluator: &Evaluator, hints: &InputHints, rng: &mut Rng) -> Start {
        if let Some(follow_up) = self.follow_up.take() {
            return follow_up;
        }
        let (entry, origin) = self.choose_entry(evaluator, rng);
        let mut draft = Draft::new(&entry, &evaluator.corpus, hints, rng.stream(0));
        if !origin.is_first_exploration() && rng.one_in(2) {
            // A descent from the same point would end in the same local minimum.
            draft.randomize_field();
        }
        for _ in 0..PADDINGS {
            draft.pad();
        }
        if let Some(case) = &mut draft.input.calls
            && !origin.is_first_exploration()
            && rng.one_in(2)
        {
            calls::pad_one_text(case, rng);
        }
        calls::make_steerable(&mut draft);
        Start { input: draft.input, entry, origin }
    }

    /// Chooses an unexplored entry if there is one. Otherwise it is one that reaches an open site,
    /// the latest one, or any.
    fn choose_entry(&mut self, evaluator: &Evaluator, rng: &mut Rng) -> (Arc<CorpusEntry>, Origin) {
        let corpus = &evaluator.corpus;
        let unexplored = self.unexplored.pop();
        let open_site = if unexplored.is_some() || rng.one_in(2) {
            None
        } else {
            self.sites.pick_open_site(rng)
        };
        let prefers_latest = !corpus.entries.is_empty() && rng.one_in(3);

        if let Some(index) = unexplored {
            (Arc::clone(&corpus.entries[index]), Origin::NewEntry)
        } else if let Some((site, witness)) = open_site {
            (witness, Origin::OpenSite(site))
        } else if prefers_latest && let Some(latest) = corpus.entries.last() {
            (Arc::clone(latest), Origin::Random)
        } else {
            (Arc::clone(corpus.pick(rng)), Origin::Random)
        }
    }

    /// Takes one input through the steps that the module's overview describes.
    fn explore(
        &mut self,
        start: Start,
        evaluator: &mut Evaluator,
        allowance: u64,
        rng: &mut Rng,
    ) -> Step {
        let Start { mut input, entry, origin } = start;
        let run = self.trace(evaluator, std::slice::from_mut(&mut input), &[])?.remove(0);
        let quotas = Quotas::new(allowance, run.work);
        let mut baseline = Baseline::new(input, entry, run);
        let Some(horizon) = self.find_horizon(&baseline, origin, rng) else { return Ok(()) };

        let is_first = origin.is_first_exploration();
        let (mut inputs, probes) = baseline.make_probes(quotas.probes, is_first, rng);
        let runs = self.trace(evaluator, &mut inputs, baseline.trace())?;
        baseline.learn_from_probes(&probes, &runs);

        // Probing a field that a checksum covers only shows that the checksum fails. What else the
        // field influences shows once the checksum has been repaired.
        let mut repairs: Vec<_> = (probes, inputs, runs)
            .into_par_iter()
            .filter_map(|(probe, input, run)| {
                Attempt::to_repair_probe(&baseline, horizon, probe, input, &run)
            })
            .collect();
        rng.sample(&mut repairs, quotas.probe_repairs);
        self.pursue(evaluator, &mut baseline, repairs, MAX_PROBE_REPAIR_ROUNDS, rng)?;

        let targets = targets::choose(&mut self.sites, &baseline, quotas.targets, !is_first, rng);
        let mut attempts: Vec<_> = targets
            .into_iter()
            .map(|target| Attempt::to_flip(&baseline, target, Purpose::Flip))
            .collect();
        if let Some(target) = targets::rejecting_check(&self.sites, &baseline, !is_first) {
            attempts.push(Attempt::to_flip(&baseline, target, Purpose::PassCheck));
        }
        self.pursue(evaluator, &mut baseline, attempts, MAX_FLIP_ROUNDS, rng)
    }

    /// Finds the position of the last comparison in the trace that is worth solving, or `None` if
    /// the baseline is not worth probing. It also offers the entry as a witness to each open site.
    fn find_horizon(
        &mut self,
        baseline: &Baseline,
        origin: Origin,
        rng: &mut Rng,
    ) -> Option<usize> {
        let mut horizon = None;
        for (position, comparison) in baseline.comparisons() {
            let Some(site) = self.sites.offer_witness(comparison, &baseline.entry) else {
                continue;
            };
            let is_wanted = match origin {
                Origin::FollowUp | Origin::NewEntry => site.attempts < FRESH_SITE_ATTEMPTS,
                Origin::OpenSite(wanted) => comparison.site == wanted,
                Origin::Random => true,
            };
            if is_wanted {
                horizon = Some(position);
            }
        }
        // With no open site in the trace, exploring only pays if flipping a closed one leads onto a
        // path that has one. That is the purpose of a follow-up, and otherwise a long shot.
        let explores_anyway = match origin {
            Origin::FollowUp => true,
            Origin::Random => rng.one_in(4),
            Origin::NewEntry | Origin::OpenSite(_) => false,
        };
        if horizon.is_none() && explores_anyway {
            return baseline.trace().len().checked_sub(1);
        }
        horizon
    }

    /// Advances the attempts in lockstep, so that each round is one batch for the workers. An
    /// attempt drops out when it succeeds or has nothing left to try.
    fn pursue(
        &mut self,
        evaluator: &mut Evaluator,
        baseline: &mut Baseline,
        mut attempts: Vec<Attempt>,
        max_rounds: usize,
        rng: &mut Rng,
    ) -> Step {
        for _ in 0..max_rounds {
            let mut inputs = Vec::new();
            attempts.retain_mut(|attempt| attempt.propose(baseline, &mut inputs, rng));
            let runs = self.trace(evaluator, &mut inputs, baseline.trace())?;
            let mut successes = review_all(&mut attempts, baseline, inputs, runs).into_iter();
            attempts.retain(|attempt| {
                let Some(success) = successes.next().flatten() else { return true };
                self.use_success(baseline, attempt, success);
                false
            });
            if attempts.is_empty() {
                break;
            }
        }
        Ok(())
    }

    fn use_success(&mut self, baseline: &mut Baseline, attempt: &Attempt, success: Traced) {
        match attempt.purpose {
            Purpose::Flip => self.promising.push(success.input),
            Purpose::PassCheck => {
                self.consider_follow_up(baseline, attempt.target, &success);
                self.promising.push(success.input);
            }
            Purpose::RepairProbe(probe) => baseline.learn_from_repaired_probe(probe, &success.run),
        }
    }

    /// Explores an input next if it got further through a checking loop than any input before it.
    ///
    /// A loop that checks a key one character at a time shows no new coverage until the whole key
    /// is right, so the corpus cannot be relied on to keep the inputs on the way there.
    fn consider_follow_up(&mut self, baseline: &Baseline, target: usize, success: &Traced) {
        let Traced { input, run } = success;
        let check = &baseline.trace()[target];
        let Some(site) = self.sites.get_mut(check) else { return };
        // A loop that reads more input and compares it with a constant, such as the marker at the
        // start of each message, would accept any number of iterations. It has no end to get to.
        let is_endless = run.consumed(input).size() > baseline.consumed.size()
            && matches!(check.operands, Operands::Ints { right_is_constant: true, .. });
        let got_further = run.comparisons.len() > baseline.trace().len();
        if got_further && !is_endless && !site.has_been_passed_at(check.visit) {
            site.last_passed_visit = Some(check.visit);
            let entry = Arc::clone(&baseline.entry);
            let mut input = input.clone();
            if let (Some(case), Some(before)) = (&mut input.calls, &baseline.input.calls) {
                calls::pad_used_up_texts(case, before);
            }
            self.follow_up = Some(Start { input, entry, origin: Origin::FollowUp });
        }
    }

    /// Traces the inputs, and sets aside those that did something new or may be findings. `known`
    /// is a trace that has been recorded already, and that the runs probably start like.
    fn trace(
        &mut self,
        evaluator: &mut Evaluator,
        inputs: &mut [Input],
        known: &[Comparison],
    ) -> Step<Vec<Run>> {
        let runs = evaluator.trace(inputs)?;
        let are_new = self.sites.record(&runs, known);
        for ((input, run), is_new) in inputs.iter().zip(&runs).zip(are_new) {
            if is_new || matches!(run.end, End::Crash { .. } | End::Over(_)) {
                self.promising.push(input.clone());
            }
        }
        Ok(runs)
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
