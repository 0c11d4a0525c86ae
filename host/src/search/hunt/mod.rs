//! The hunt for inputs that kill mutants.
//!
//! Each proposal has a living mutant as its target. It starts from an input that reaches the mutant. Better is
//! one on which the mutant already takes another path, or one that killed a coarser mutant of the same token,
//! since little is missing then. A proposal on a path that is seldom seen meets all other living mutants too.

mod boundary;
mod nearby;

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::corpus::CorpusEntry;
use super::evaluator::Evaluator;
use super::strategies::draft::{Draft, InputHints};
use super::strategies::{boundary_values, data_types, edge_cases, error_paths, fuzz, loop_bounds};
use crate::exec::Request;
use crate::exec::budget::Step;
use crate::model::field::parse_numeral;
use crate::model::input::Input;
use crate::model::mutant::Mutant;
use crate::model::run::Run;
use crate::model::strategy::Strategy;
use crate::mutation::runner::{Kills, MutantRunner, Original, by_output, by_path};
use crate::sys::rng::Rng;

const PROPOSALS: usize = 48;
/// Of a mutant's starting points of each kind.
const LEADS: usize = 8;
/// Beyond this many, paths share their counts of visits.
const REMEMBERED_PATHS: u32 = 1 << 18;

/// An even choice from all the entries that it was offered.
#[derive(Clone, Default)]
struct Reservoir {
    kept: Vec<Arc<CorpusEntry>>,
    offered: usize,
}

impl Reservoir {
    fn offer(&mut self, entry: &Arc<CorpusEntry>, rng: &mut Rng) {
        self.offered += 1;
        match self.kept.len() {
            ..LEADS => self.kept.push(Arc::clone(entry)),
            // Recent ones stay likely enough for the hunt to move on.
            _ => self
                .kept
                .get_mut(rng.below(self.offered.min(8 * LEADS)))
                .into_iter()
                .for_each(|old| *old = Arc::clone(entry)),
        }
    }
}

#[derive(Clone, Default)]
struct Leads {
    reaching: Reservoir,
    /// On these the mutant takes another path.
    diverging: Reservoir,
    /// These killed another mutant of its token.
    of_kin: Reservoir,
}

impl Leads {
    fn kinds(&self) -> impl Iterator<Item = &Reservoir> {
        [&self.reaching, &self.diverging, &self.of_kin].into_iter().filter(|kind| kind.offered > 0)
    }

    fn pick(&self, rng: &mut Rng) -> Option<&Arc<CorpusEntry>> {
        let kind = self.kinds().nth(rng.below(self.kinds().count()))?;
        rng.pick(&kind.kept)
    }
}

/// An input, and the mutants that it is to meet.
struct Round<'a> {
    original: &'a Original,
    mutants: Vec<usize>,
    /// Only such inputs become leads for merely reaching a mutant. Otherwise the commonest path would crowd out the rest.
    is_rare: bool,
}

struct Proposal {
    input: Input,
    target: Option<usize>,
    /// For an input at a boundary, the path on its other side.
    across: u32,
}

pub struct MutantHunter<'a> {
    pub runner: MutantRunner<'a>,
    /// The kills that count, and those of them that have not been made.
    pub wanted: Kills,
    missing: Kills,
    /// Each with the kills that it was the first to make.
    pub killers: Vec<(Input, Kills)>,
    leads: Vec<Leads>,
    visits: FxHashMap<u32, u32>,
    entries_seen: usize,
}

impl<'a> MutantHunter<'a> {
    pub fn new(mut runner: MutantRunner<'a>) -> Self {
        runner.is_hasty = true;
        let (mutants, mut wanted) = (&runner.plan.mutants, runner.no_kills());
        for mutant in (0..mutants.len()).filter(|&mutant| runner.holds(mutant)) {
            wanted.insert(by_output(mutant));
            // There, another path shows that a test stands on the condition's boundary.
            wanted.set(by_path(mutant), mutants[mutant].in_condition);
        }
        let leads = vec![Leads::default(); mutants.len()];
        Self {
            runner,
            missing: wanted.clone(),
            wanted,
            killers: Vec::new(),
            leads,
            visits: FxHashMap::default(),
            entries_seen: 0,
        }
    }

    pub fn kills_missing(&self) -> usize {
        self.missing.count_ones(..)
    }

    fn is_alive(&self, mutant: usize) -> bool {
        self.missing[by_output(mutant)] || self.missing[by_path(mutant)]
    }

    /// Spends about `allowance` of work. The strategy makes every other batch, and boundaries the rest.
    pub fn episode(
        &mut self,
        strategy: Strategy,
        evaluator: &mut Evaluator,
        hints: &InputHints,
        mut rng: Rng,
        allowance: u64,
    ) -> Step {
        let end = evaluator.budget.work + allowance;
        let unseen = evaluator.corpus.entries[self.entries_seen..].iter().take(PROPOSALS);
        let known: Vec<_> = unseen
            .map(|entry| Proposal { input: entry.input.clone(), target: None, across: 0 })
            .collect();
        self.entries_seen += known.len();
        self.examine(known, evaluator, &mut rng)?;
        loop {
            let starts = self.starts(evaluator, &mut rng);
            let edit: Option<fn(&mut Draft)> = match strategy {
                _ if rng.one_in(2) => Some(nearby::edit as _).filter(|_| rng.one_in(2)),
                Strategy::BranchExplorer => None,
                Strategy::BoundaryValues => Some(boundary_values::edit),
                Strategy::EdgeCases => Some(edge_cases::edit),
                Strategy::ErrorPaths => Some(error_paths::edit),
                Strategy::LoopBounds => Some(loop_bounds::edit),
                Strategy::DataTypes => Some(data_types::edit),
                Strategy::Paths => Some(nearby::edit),
                Strategy::Fuzz => Some(fuzz::edit),
            };
            let drafts = starts.iter().map(|(start, target)| {
                (Draft::new(start, &evaluator.corpus, hints, Rng::new(rng.bits())), *target)
            });
            let proposals = match edit {
                Some(edit) => {
                    let propose = |(mut draft, target): (Draft, Option<usize>)| {
                        let constant = target.and_then(|target| {
                            parse_numeral(self.runner.plan.replaced_text(target))
                        });
                        match constant.filter(|_| draft.rng.one_in(2)) {
                            Some(constant) => nearby::put_beside(&mut draft, constant),
                            None => edit(&mut draft),
                        }
                        Proposal { input: draft.input, target, across: 0 }
                    };
                    drafts.map(propose).collect()
                }
                None => {
                    let crossings = drafts
                        .filter_map(|(draft, target)| boundary::Crossing::from(draft, target))
                        .collect();
                    boundary::close_in(crossings, &mut self.runner, evaluator)?
                }
            };
            self.examine(proposals, evaluator, &mut rng)?;
            if evaluator.budget.work >= end {
                return Ok(());
            }
            // Even where no input has a number to move, the work must grow.
            evaluator.run_in_vain()?;
        }
    }

    fn starts(
        &self,
        evaluator: &Evaluator,
        rng: &mut Rng,
    ) -> Vec<(Arc<CorpusEntry>, Option<usize>)> {
        let targets = (0..self.leads.len())
            .filter(|&mutant| self.is_alive(mutant) && self.leads[mutant].kinds().next().is_some());
        let targets: Vec<_> = targets.collect();
        let start = |_| {
            let target = rng.pick(&targets).copied();
            let lead =
                target.filter(|_| !rng.one_in(8)).and_then(|target| self.leads[target].pick(rng));
            (Arc::clone(lead.unwrap_or_else(|| evaluator.corpus.pick(rng))), target)
        };
        (0..PROPOSALS).map(start).collect()
    }

    fn examine(
        &mut self,
        proposals: Vec<Proposal>,
        evaluator: &mut Evaluator,
        rng: &mut Rng,
    ) -> Step {
        let runnable = |Proposal { mut input, target, across }| {
            input.make_runnable();
            (input, (target, across))
        };
        let (inputs, aims): (Vec<_>, Vec<_>) = proposals.into_iter().map(runnable).unzip();
        let originals = self.runner.originals(
            inputs,
            Request { reads: true, ..Request::plain(evaluator.limits) },
            &mut evaluator.budget,
        )?;
        let (mut rounds, mut on_new_paths) = (Vec::new(), Vec::new());
        for (original, (target, across)) in originals.iter().zip(aims) {
            let visits = self
                .visits
                .entry((original.run.path.hash ^ across.rotate_left(7)) % REMEMBERED_PATHS)
                .or_default();
            *visits += 1;
            let visits = *visits;
            let (is_new, meets_all) =
                (visits == 1, rng.below((visits.isqrt() * visits.isqrt().isqrt()) as usize) < 2);
            on_new_paths.extend(is_new.then(|| original.input.clone()));
            if original.run.end.can_be_a_test() && !original.run.doubtful {
                let alive =
                    original.reached.iter().copied().filter(|&mutant| self.is_alive(mutant));
                let mutants = alive.filter(|&mutant| meets_all || Some(mutant) == target).collect();
                rounds.push(Round { original, mutants, is_rare: rng.below(visits as usize) < 2 });
            }
        }
        // While many live, most die of the first inputs, so those go one at a time.
        let at_once = (4096 / self.kills_missing().max(1)).max(1);
        for rounds in rounds.chunks_mut(at_once) {
            self.meet(rounds, evaluator, rng)?;
        }
        evaluator.try_inputs(on_new_paths)
    }

    fn meet(&mut self, rounds: &mut [Round], evaluator: &mut Evaluator, rng: &mut Rng) -> Step {
        rounds.iter_mut().for_each(|round| round.mutants.retain(|&mutant| self.is_alive(mutant)));
        let pairs = rounds
            .iter()
            .flat_map(|round| round.mutants.iter().map(|&mutant| (round.original, mutant)));
        let pairs: Vec<_> = pairs.collect();
        let mut differences =
            self.runner.compare(&pairs, evaluator.limits, &mut evaluator.budget)?.into_iter();
        for Round { original, mutants, is_rare } in
            rounds.iter().filter(|round| !round.mutants.is_empty())
        {
            let (entry, mut kills) = (Arc::new(entry_of(original)), self.runner.no_kills());
            for (&mutant, difference) in mutants.iter().zip(&mut differences) {
                difference.add_to(&mut kills, mutant);
                let leads = &mut self.leads[mutant];
                if difference.in_path {
                    leads.diverging.offer(&entry, rng);
                } else if *is_rare || leads.reaching.offered == 0 {
                    leads.reaching.offer(&entry, rng);
                }
            }
            kills.intersect_with(&self.missing);
            if !kills.is_clear() && self.is_steady(original, evaluator)? {
                self.missing.difference_with(&kills);
                self.offer_to_kin(&entry, &kills, rng);
                self.killers.push((original.input.clone(), kills));
            }
        }
        Ok(())
    }

    fn offer_to_kin(&mut self, killer: &Arc<CorpusEntry>, kills: &Kills, rng: &mut Rng) {
        let same_token = |one: &Mutant, next: &Mutant| {
            (one.unit, &one.edit.range) == (next.unit, &next.edit.range)
        };
        let mut first = 0;
        for token in self.runner.plan.mutants.chunk_by(same_token) {
            let kin = first..first + token.len();
            first = kin.end;
            if kin.clone().any(|mutant| kills[by_output(mutant)]) {
                self.leads[kin].iter_mut().for_each(|leads| leads.of_kin.offer(killer, rng));
            }
        }
    }

    /// A test whose output varies would not check it.
    fn is_steady(
        &mut self,
        Original { input, run, .. }: &Original,
        evaluator: &mut Evaluator,
    ) -> Step<bool> {
        let request = Request { disturbed: true, ..Request::plain(evaluator.limits) };
        let disturbed =
            self.runner.run(std::slice::from_ref(input), request, &mut evaluator.budget)?;
        Ok(disturbed[0].same_path_and_output(run))
    }
}

fn entry_of(Original { input, run, .. }: &Original) -> CorpusEntry {
    let &Run { end, steps, starved, doubtful, .. } = run;
    CorpusEntry {
        input: input.clone(),
        end,
        steps,
        reads: run.reads.clone(),
        starved,
        doubtful,
        goals: None,
    }
}
