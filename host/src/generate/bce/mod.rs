//! The branch explorer: makes a comparison that has only gone one way go the other.
//!
//! It traces an entry, nudges each field to learn which comparisons that field moves and how fast,
//! then closes the gap at a target. When a step upsets an earlier condition, it mends that
//! condition with another field and goes on.

mod attempt;
mod steps;
mod study;

use std::rc::Rc;

use rustc_hash::FxHashMap;

use self::attempt::{Attempt, Purpose};
use self::study::Study;
use super::draft::{Draft, Kit};
use crate::corpus::Entry;
use crate::corpus::budget::Step;
use crate::corpus::lab::Lab;
use crate::input::Input;
use crate::outcome::{Comparison, End, Run};
use crate::rng::Rng;

const MOST_ROUNDS: usize = 12;
/// A new entry is studied only for sites that have had fewer attempts than this.
const FRESH_ATTEMPTS: u32 = 3;

struct Site {
    first_outcome: u32,
    went_both_ways: bool,
    attempts: u32,
    /// The smallest entry whose study met it.
    witness: Option<Rc<Entry>>,
}

#[derive(Default)]
pub struct BranchExplorer {
    sites: FxHashMap<u32, Site>,
    /// Entries that have not been studied, the newest last.
    waiting: Vec<usize>,
    entries_seen: usize,
    /// Sites with a witness, some of which have closed since.
    witnessed: Vec<u32>,
    /// Traced inputs that deserve a run on the build that counts coverage.
    promising: Vec<Input>,
}

impl BranchExplorer {
    pub fn episode(&mut self, lab: &mut Lab, kit: &Kit, rng: &Rng, allowance: u64) -> Step {
        let end = lab.budget.work + allowance;
        for index in 0.. {
            let entries = &lab.corpus.entries;
            let unseen = std::mem::replace(&mut self.entries_seen, entries.len())..entries.len();
            self.waiting.extend(unseen.filter(|&index| entries[index].goals.is_some()));
            self.study_one(lab, kit, rng.stream(index), allowance)?;
            lab.try_inputs(std::mem::take(&mut self.promising))?;
            if lab.budget.work >= end {
                break;
            }
        }
        Ok(())
    }

    fn study_one(&mut self, lab: &mut Lab, kit: &Kit, mut rng: Rng, allowance: u64) -> Step {
        let newest = self.waiting.pop().map(|index| Rc::clone(&lab.corpus.entries[index]));
        let is_new = newest.is_some();
        let focus = if is_new || rng.one_in(2) { None } else { self.neglected_site(&mut rng) };
        let witness = focus.and_then(|site| self.sites[&site].witness.clone());
        let latest = lab.corpus.entries.last().filter(|_| rng.one_in(3)).cloned();
        let entry =
            newest.or(witness).or(latest).unwrap_or_else(|| Rc::clone(lab.corpus.pick(&mut rng)));
        let mut draft = Draft::new(&entry, &lab.corpus, kit, rng.stream(0));
        if !is_new && rng.one_in(2) {
            // Another starting point, since a descent from the same one ends the same way.
            draft.change_field(|scalar, _, draft| {
                draft.kit.vocabulary.number(scalar, &mut draft.rng)
            });
        }
        (0..3).for_each(|_| draft.pad());
        let mut base = [draft.input];
        let run = lab.trace(&mut base)?.remove(0);
        let [base] = base;
        self.note(&base, &run, &[]);

        // So many traced runs fit into the allowance a few times over.
        let affordable = (3 * allowance / run.work) as usize;
        let mut study = Study::new(run.as_read(&base), base, &entry, run.comparisons);
        let mut last_fresh = None;
        for (index, event) in study.events() {
            let Some(site) = self.sites.get_mut(&event.site).filter(|site| !site.went_both_ways)
            else {
                continue;
            };
            self.witnessed.extend(site.witness.is_none().then_some(event.site));
            if site.witness.as_ref().is_none_or(|witness| entry.input.size() < witness.input.size())
            {
                site.witness = Some(Rc::clone(&entry));
            }
            if focus.map_or(!is_new || site.attempts < FRESH_ATTEMPTS, |focus| focus == event.site)
            {
                last_fresh = Some(index);
            }
        }
        let Some(horizon) = last_fresh.or(study.last_event().filter(|_| !is_new)) else {
            return Ok(());
        };

        let (mut nudged, nudges): (Vec<_>, Vec<_>) =
            study.nudges((affordable / 2).clamp(8, 256), is_new, &mut rng).into_iter().unzip();
        let runs = lab.trace(&mut nudged)?;
        for ((input, run), nudge) in nudged.iter().zip(&runs).zip(&nudges) {
            self.note(input, run, study.trace());
            study.learn(*nudge, &run.comparisons, false);
        }
        // A field that an earlier condition pins down shows what it moves only once that is mended.
        let pinned = nudged.into_iter().zip(&runs).zip(nudges);
        let mut mending: Vec<_> = pinned
            .filter_map(|((input, run), nudge)| {
                Attempt::to_mend(&study, horizon, nudge, input, run)
            })
            .collect();
        drop(runs);
        rng.sample(&mut mending, affordable / 16);
        self.pursue(lab, &mut study, mending, 2, &mut rng)?;

        let targets =
            self.choose_targets(&study, (affordable / 24).clamp(2, 24), !is_new, &mut rng);
        let attempts = targets.into_iter().map(|target| Attempt::to_flip(&study, target)).collect();
        self.pursue(lab, &mut study, attempts, MOST_ROUNDS, &mut rng)
    }

    /// An open site, more likely one with few attempts.
    fn neglected_site(&mut self, rng: &mut Rng) -> Option<u32> {
        self.witnessed.retain(|site| !self.sites[site].went_both_ways);
        let pair = [rng.pick(&self.witnessed)?, rng.pick(&self.witnessed)?];
        pair.into_iter().min_by_key(|site| self.sites[site].attempts).copied()
    }

    /// The least tried of the open sites. For variety also comparisons that have gone both ways on other paths.
    fn choose_targets(
        &mut self,
        study: &Study,
        most: usize,
        with_closed: bool,
        rng: &mut Rng,
    ) -> Vec<usize> {
        let (mut open, mut closed): (Vec<_>, Vec<_>) =
            study.events().partition(|(_, event)| !self.sites[&event.site].went_both_ways);
        rng.sample(&mut open, usize::MAX);
        open.sort_by_key(|(index, event)| {
            (!study.can_move(*index), self.sites[&event.site].attempts)
        });
        let mut chosen: Vec<(usize, u32)> = Vec::new();
        for (index, event) in open {
            let visits_chosen = chosen.iter().filter(|(_, site)| *site == event.site).count();
            if chosen.len() < most && visits_chosen < 2 {
                chosen.push((index, event.site));
            }
            self.sites
                .entry(event.site)
                .and_modify(|site| site.attempts += u32::from(event.visit == 0));
        }
        closed.retain(|(index, _)| with_closed && study.can_move(*index));
        // The last is likely the one that turned the run away, even if other runs have got past it.
        let last = closed.pop();
        rng.sample(&mut closed, most / 2);
        closed.extend(last);
        chosen
            .into_iter()
            .map(|(index, _)| index)
            .chain(closed.into_iter().map(|(index, _)| index))
            .collect()
    }

    /// Advances all attempts together, so that each round is one batch.
    fn pursue(
        &mut self,
        lab: &mut Lab,
        study: &mut Study,
        mut attempts: Vec<Attempt>,
        rounds: usize,
        rng: &mut Rng,
    ) -> Step {
        for _ in 0..rounds {
            let mut inputs = Vec::new();
            attempts.retain_mut(|attempt| attempt.propose(study, &mut inputs, rng));
            let runs = lab.trace(&mut inputs)?;
            inputs.iter().zip(&runs).for_each(|(input, run)| self.note(input, run, study.trace()));
            let mut results = inputs.into_iter().zip(runs);
            attempts.retain_mut(|attempt| {
                let Some((input, run)) = attempt.review(study, &mut results) else { return true };
                match attempt.purpose {
                    Purpose::Flip => self.promising.push(input),
                    Purpose::Mend(nudge) => study.learn(nudge, &run.comparisons, true),
                }
                false
            });
        }
        Ok(())
    }

    /// Records which ways the comparisons went. Those that match the `known` trace are passed over.
    fn note(&mut self, input: &Input, run: &Run, known: &[Comparison]) {
        let mut is_promising = matches!(run.end, End::Crash { .. } | End::Over(_));
        for event in &run.comparisons[study::agreement(known, &run.comparisons)..] {
            let site = self.sites.entry(event.site).or_insert_with(|| {
                is_promising = true;
                Site {
                    first_outcome: event.outcome,
                    went_both_ways: false,
                    attempts: 0,
                    witness: None,
                }
            });
            if !site.went_both_ways && site.first_outcome != event.outcome {
                // A run that cannot be a test leaves the site open for one that can.
                (site.went_both_ways, is_promising) = (run.end.can_be_a_test(), true);
            }
        }
        self.promising.extend(is_promising.then(|| input.clone()));
    }
}
