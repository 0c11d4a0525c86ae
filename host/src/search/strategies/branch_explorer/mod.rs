//! The branch explorer: makes a comparison that has only gone one way go the other.
//!
//! It traces an entry, nudges each field to learn which comparisons that field moves and how fast,
//! then closes the gap at a target. When a step upsets an earlier condition, it mends that
//! condition with another field and goes on.

mod attempt;
mod sites;
mod steps;
mod study;
mod targets;

use std::sync::Arc;

use rayon::prelude::*;

use self::attempt::{Attempt, Purpose};
use self::sites::Sites;
use self::study::Study;
use super::draft::{Draft, InputHints};
use crate::exec::budget::Step;
use crate::model::input::Input;
use crate::model::run::{Comparison, End, Operands, Run};
use crate::search::corpus::CorpusEntry;
use crate::search::evaluator::Evaluator;
use crate::sys::rng::Rng;

const MOST_ROUNDS: usize = 12;
/// A new entry is studied only for sites that have had fewer attempts than this.
const FRESH_ATTEMPTS: u32 = 3;

/// What a study begins with.
struct Start {
    input: Input,
    /// What the input was made from.
    entry: Arc<CorpusEntry>,
    is_new: bool,
    is_lead: bool,
    /// The open site that it was chosen for.
    focus: Option<u32>,
}

#[derive(Default)]
pub struct BranchExplorer {
    sites: Sites,
    /// Entries that have not been studied, the newest last.
    waiting: Vec<usize>,
    entries_seen: usize,
    /// An input that got one check further than its entry, and that entry. It is studied next.
    lead: Option<(Input, Arc<CorpusEntry>)>,
    /// Traced inputs that deserve a run on the build that counts coverage.
    promising: Vec<Input>,
}

impl BranchExplorer {
    pub fn episode(
        &mut self,
        evaluator: &mut Evaluator,
        hints: &InputHints,
        rng: &Rng,
        allowance: u64,
    ) -> Step {
        let end = evaluator.budget.work + allowance;
        for index in 0.. {
            self.absorb_corpus(evaluator);
            self.study_one(evaluator, hints, rng.stream(index), allowance)?;
            evaluator.try_inputs(std::mem::take(&mut self.promising))?;
            if evaluator.budget.work >= end {
                break;
            }
        }
        Ok(())
    }

    pub fn absorb_corpus(&mut self, evaluator: &Evaluator) {
        let entries = &evaluator.corpus.entries;
        let unseen = std::mem::replace(&mut self.entries_seen, entries.len())..entries.len();
        self.waiting.extend(unseen.filter(|&index| entries[index].goals.is_some()));
    }

    /// From 0 to 1: whether entries wait to be studied, and how many.
    pub fn backlog(&self) -> f64 {
        let waiting = self.waiting.len() as f64;
        if self.lead.is_some() { 1.0 } else { waiting / (1.0 + waiting) }
    }

    fn choose_start(&mut self, evaluator: &Evaluator, hints: &InputHints, rng: &mut Rng) -> Start {
        if let Some((input, entry)) = self.lead.take() {
            return Start { input, entry, is_new: true, is_lead: true, focus: None };
        }
        let newest = self.waiting.pop().map(|index| Arc::clone(&evaluator.corpus.entries[index]));
        let is_new = newest.is_some();
        let (focus, witness) =
            if is_new || rng.one_in(2) { None } else { self.sites.neglected(rng) }.unzip();
        let latest = evaluator.corpus.entries.last().filter(|_| rng.one_in(3)).cloned();
        let entry =
            newest.or(witness).or(latest).unwrap_or_else(|| Arc::clone(evaluator.corpus.pick(rng)));
        let mut draft = Draft::new(&entry, &evaluator.corpus, hints, rng.stream(0));
        if !is_new && rng.one_in(2) {
            // Another starting point, since a descent from the same one ends the same way.
            draft.change_field(|scalar, _, draft| {
                draft.hints.dictionary.number(scalar, &mut draft.rng)
            });
        }
        (0..3).for_each(|_| draft.pad());
        Start { input: draft.input, entry, is_new, is_lead: false, focus }
    }

    fn study_one(
        &mut self,
        evaluator: &mut Evaluator,
        hints: &InputHints,
        mut rng: Rng,
        allowance: u64,
    ) -> Step {
        let Start { input, entry, is_new, is_lead, focus } =
            self.choose_start(evaluator, hints, &mut rng);
        let mut base = [input];
        let run = evaluator.trace(&mut base)?.remove(0);
        let [base] = base;
        self.note(std::slice::from_ref(&base), std::slice::from_ref(&run), &[]);

        // So many traced runs fit into the allowance a few times over.
        let affordable = (3 * allowance / run.work) as usize;
        let mut study = Study::new(base, Arc::clone(&entry), run);
        let mut last_fresh = None;
        for (index, event) in study.events() {
            let Some(site) = self.sites.witness(event, &entry) else { continue };
            if focus.map_or(!is_new || site.attempts < FRESH_ATTEMPTS, |focus| focus == event.site)
            {
                last_fresh = Some(index);
            }
        }
        // With no open site in reach, a study pays only by turning onto a path that has one.
        let wanders = is_lead || !is_new && focus.is_none() && rng.one_in(4);
        let Some(horizon) = last_fresh.or(study.last_event().filter(|_| wanders)) else {
            return Ok(());
        };

        let (mut nudged, nudges): (Vec<_>, Vec<_>) =
            study.nudges((affordable / 2).clamp(8, 256), is_new, &mut rng).into_iter().unzip();
        let runs = evaluator.trace(&mut nudged)?;
        self.note(&nudged, &runs, study.trace());
        let slopes = runs
            .par_iter()
            .zip(&nudges)
            .map(|(run, nudge)| study.slopes(*nudge, &run.comparisons, false));
        slopes.collect::<Vec<_>>().into_iter().for_each(|slopes| study.learn(slopes));
        // A field that an earlier condition pins down shows what it moves only once that is mended.
        let pinned = nudged.into_par_iter().zip(runs).zip(nudges);
        let mut mending: Vec<_> = pinned
            .filter_map(|((input, run), nudge)| {
                Attempt::to_mend(&study, horizon, nudge, input, &run)
            })
            .collect();
        rng.sample(&mut mending, affordable / 16);
        self.pursue(evaluator, &mut study, mending, 2, &mut rng)?;

        let targets = targets::choose(
            &mut self.sites,
            &study,
            (affordable / 24).clamp(2, 24),
            !is_new,
            &mut rng,
        );
        let mut attempts: Vec<_> = targets
            .into_iter()
            .map(|target| Attempt::to_flip(&study, target, Purpose::Flip))
            .collect();
        attempts.extend(
            targets::last_check(&self.sites, &study, !is_new)
                .map(|target| Attempt::to_flip(&study, target, Purpose::Pass)),
        );
        self.pursue(evaluator, &mut study, attempts, MOST_ROUNDS, &mut rng)
    }

    /// Advances all attempts together, so that each round is one batch.
    fn pursue(
        &mut self,
        evaluator: &mut Evaluator,
        study: &mut Study,
        mut attempts: Vec<Attempt>,
        rounds: usize,
        rng: &mut Rng,
    ) -> Step {
        for _ in 0..rounds {
            let mut inputs = Vec::new();
            attempts.retain_mut(|attempt| attempt.propose(study, &mut inputs, rng));
            let runs = evaluator.trace(&mut inputs)?;
            self.note(&inputs, &runs, study.trace());
            let mut results = inputs.into_iter().zip(runs);
            let shares: Vec<Vec<_>> = attempts
                .iter()
                .map(|attempt| results.by_ref().take(attempt.awaited()).collect())
                .collect();
            let reviews = attempts
                .par_iter_mut()
                .zip(shares)
                .map(|(attempt, share)| attempt.review(study, share));
            let mut successes = reviews.collect::<Vec<_>>().into_iter();
            attempts.retain(|attempt| {
                let Some((input, run)) = successes.next().flatten() else { return true };
                match attempt.purpose {
                    Purpose::Flip => self.promising.push(input),
                    Purpose::Pass => {
                        self.follow(study, attempt.target, &input, &run);
                        self.promising.push(input);
                    }
                    Purpose::Mend(nudge) => {
                        study.learn(study.slopes(nudge, &run.comparisons, true))
                    }
                }
                false
            });
            if attempts.is_empty() {
                break;
            }
        }
        Ok(())
    }

    /// Makes a lead of an input that got past its target and further, if none has at so late a visit.
    fn follow(&mut self, study: &Study, target: usize, input: &Input, run: &Run) {
        let event = &study.trace()[target];
        let Some(site) = self.sites.get_mut(event) else { return };
        // A loop that reads on and compares with a constant, as with each message's marker, has no end to get to.
        let is_endless = run.as_read(input).size() > study.read.size()
            && matches!(event.operands, Operands::Ints { right_is_constant: true, .. });
        let got_further = run.comparisons.len() > study.trace().len();
        if got_further && !is_endless && site.passed_visit < Some(event.visit) {
            site.passed_visit = Some(event.visit);
            self.lead = Some((input.clone(), Arc::clone(&study.entry)));
        }
    }

    /// Sets aside the inputs whose runs did something new, or ended badly.
    fn note(&mut self, inputs: &[Input], runs: &[Run], known: &[Comparison]) {
        for ((input, run), is_new) in inputs.iter().zip(runs).zip(self.sites.note(runs, known)) {
            let ended_badly = matches!(run.end, End::Crash { .. } | End::Over(_));
            self.promising.extend((is_new || ended_badly).then(|| input.clone()));
        }
    }
}
