//! The episode of `bce`: chooses the inputs to explore, and the sites to climb towards.

use std::sync::Arc;

use super::approach::{Climbed, climb, edited};
use super::baseline::Baseline;
use super::exploration::{Advance, Exploration, Merit, Quotas};
use super::tracer::Tracer;
use crate::exec::budget::Step;
use crate::model::input::Input;
use crate::search::corpus::CorpusEntry;
use crate::search::evaluator::Evaluator;
use crate::search::strategies::calls;
use crate::search::strategies::draft::{Draft, InputHints};
use crate::sys::rng::Rng;

/// After an input has come nearer to an open site, this many more may be followed that only get
/// further than the one before. A row of a table can have several checks that all must be passed.
const PATIENCE: u32 = 6;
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
    /// An open site. Coming nearer to it counts as progress even if another input came nearer still,
    /// since that one may be in a dead end.
    aim: Option<u32>,
    /// How many more advances of the least merit are to be followed.
    patience: u32,
}

#[derive(Default)]
pub struct BranchExplorer {
    tracer: Tracer,
    /// The indices of corpus entries that have not been explored. The newest is explored first.
    unexplored: Vec<usize>,
    /// How many corpus entries have been absorbed.
    entries_seen: usize,
    /// An input to explore next, ahead of any corpus entry.
    follow_up: Option<Start>,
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
            if let Some(site) = self.choose_site_to_climb(&mut rng) {
                self.climb(site, evaluator, hints, &mut rng)?;
            } else {
                let start = self.choose_start(evaluator, hints, &mut rng);
                self.explore(start, evaluator, hints, allowance, &mut rng)?;
            }
            self.tracer.finish_exploration(evaluator)?;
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

    /// Climbing takes turns with exploring, once nothing is waiting for that.
    fn choose_site_to_climb(&mut self, rng: &mut Rng) -> Option<u32> {
        let is_idle = self.follow_up.is_none() && self.unexplored.is_empty();
        (is_idle && rng.one_in(2)).then(|| self.tracer.sites.pick_site_to_climb(rng)).flatten()
    }

    fn climb(
        &mut self,
        id: u32,
        evaluator: &mut Evaluator,
        hints: &InputHints,
        rng: &mut Rng,
    ) -> Step {
        let Some(site) = self.tracer.sites.by_id(id) else { return Ok(()) };
        let Some(start) = site.nearest.clone() else { return Ok(()) };
        let nearest = match climb((id, site), start.clone(), evaluator, hints, rng)? {
            Climbed::Flipped(mut input) => {
                // A trace may lack the visit that flipped, since it holds only the first few.
                site.is_closed = true;
                site.nearest = None;
                self.tracer.trace(evaluator, std::slice::from_mut(&mut input), &[])?;
                self.tracer.promising.push(input);
                return Ok(());
            }
            Climbed::Reached(best) => site.nearest.insert(best).clone(),
        };
        let is_nearer = nearest.distance < start.distance;
        site.stalled_climbs = if is_nearer { 0 } else { site.stalled_climbs + 1 };
        // What is left of the gap may be a matter of the right numbers, or of one more command that
        // counts only with the right numbers.
        let entry = Arc::new(evaluator.as_entry(&nearest.input)?);
        let mut draft = Draft::new(&entry, &evaluator.corpus, hints, rng.stream(0));
        let input = if rng.one_in(3) {
            pad(&mut draft);
            draft.input
        } else {
            edited(draft)
        };
        let origin = Origin::OpenSite(id);
        self.follow_up = Some(Start { input, entry, origin, aim: Some(id), patience: PATIENCE });
        Ok(())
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
        pad(&mut draft);
        if let Some(case) = &mut draft.input.calls
            && !origin.is_first_exploration()
            && rng.one_in(2)
        {
            calls::pad_one_text(case, rng);
        }
        calls::make_steerable(&mut draft);
        let aim = match origin {
            Origin::OpenSite(site) if !entry.input.has_steps() && rng.one_in(3) => Some(site),
            _ => None,
        };
        let patience = if aim.is_some() { PATIENCE } else { 0 };
        Start { input: draft.input, entry, origin, aim, patience }
    }

    /// Chooses an unexplored entry if there is one. Otherwise it is one that reaches an open site,
    /// the latest one, or any.
    fn choose_entry(&mut self, evaluator: &Evaluator, rng: &mut Rng) -> (Arc<CorpusEntry>, Origin) {
        let corpus = &evaluator.corpus;
        let unexplored = self.unexplored.pop();
        let open_site = if unexplored.is_some() || rng.one_in(2) {
            None
        } else {
            self.tracer.sites.pick_open_site(rng)
        };
        let prefers_latest = !corpus.entries.is_empty() && rng.one_in(3);

        if let Some(index) = unexplored {
            (Arc::clone(&corpus.entries[index]), Origin::NewEntry)
        } else if let Some((site, witness)) = open_site {
            (witness, Origin::OpenSite(site))
        } else if prefers_latest
            && let Some(latest) = corpus.entries.last()
            && corpus.can_afford(latest, rng)
        {
            (Arc::clone(latest), Origin::Random)
        } else {
            (Arc::clone(corpus.pick(rng)), Origin::Random)
        }
    }

    fn explore(
        &mut self,
        start: Start,
        evaluator: &mut Evaluator,
        hints: &InputHints,
        allowance: u64,
        rng: &mut Rng,
    ) -> Step {
        let Start { mut input, entry, origin, aim, patience } = start;
        let run = self.tracer.trace(evaluator, std::slice::from_mut(&mut input), &[])?.remove(0);
        let quotas = Quotas::new(allowance, run.work);
        let baseline = Baseline::new(input, entry, run);
        let Some(horizon) = self.find_horizon(&baseline, origin, rng) else { return Ok(()) };

        let is_first = origin.is_first_exploration();
        let tracer = &mut self.tracer;
        let mut exploration =
            Exploration { tracer, evaluator, rng, baseline, quotas, aim, advance: None };
        exploration.probe(horizon, is_first)?;
        exploration.flip_targets(!is_first, !is_first || patience > 0)?;
        if !is_first || patience > 0 {
            exploration.align_loops()?;
        }

        let Exploration { baseline, advance, .. } = exploration;
        let Some(Advance { mut input, merit }) = advance else { return Ok(()) };
        let patience = match merit {
            Merit::Nearer => PATIENCE,
            Merit::NewTurn => patience.max(1),
            Merit::Further if patience > 0 => patience - 1,
            Merit::Further => return Ok(()),
        };
        let mut entry = baseline.entry;
        if let (Some(case), Some(before)) = (&mut input.calls, &baseline.input.calls) {
            calls::pad_used_up_texts(case, before);
        } else if merit == Merit::Nearer {
            // The input may have used up its padding. Any other gets no more, so that a walk through
            // an endless loop comes to an end.
            entry = Arc::new(evaluator.as_entry(&input)?);
            let mut draft = Draft::new(&entry, &evaluator.corpus, hints, rng.stream(0));
            pad(&mut draft);
            input = draft.input;
        }
        self.follow_up = Some(Start { input, entry, origin: Origin::FollowUp, aim, patience });
        Ok(())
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
            let Some(site) = self.tracer.sites.offer_witness(comparison, &baseline.entry) else {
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
}

fn pad(draft: &mut Draft) {
    for _ in 0..PADDINGS {
        draft.pad_in_any_case();
    }
}
