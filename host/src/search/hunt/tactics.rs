//! The ways to make a batch of proposals from the leads of some mutants.

use std::sync::Arc;

use super::boundary::{self, Interval};
use super::outcomes::Outcomes;
use super::proposal::{Aim, Proposal};
use super::{mending, nearby, texts};
use crate::exec::budget::Step;
use crate::frontend::Sites;
use crate::model::input::{Channel, Input};
use crate::model::literal::literal_value;
use crate::model::strategy::Strategy;
use crate::mutation::runner::MutantRunner;
use crate::search::corpus::CorpusEntry;
use crate::search::evaluator::Evaluator;
use crate::search::strategies::draft::{Draft, InputHints};
use crate::search::strategies::operands::{Original, substitutions};
use crate::search::strategies::{
    boundary_values, calls, data_types, edge_cases, error_paths, fuzz, loop_bounds,
};
use crate::sys::rng::Rng;

/// One traced run gives up to this many proposals.
const PROPOSALS_PER_TRACE: usize = 4;

/// A batch that looks for new outcomes has this many groups of so many inputs. It can be large,
/// since few of them go on to the mutants.
const GROUPS_OF_VARIATIONS: usize = 16;
const VARIATIONS_PER_GROUP: usize = 16;

/// An entry to edit, and the mutant to aim at.
pub type Start = (Arc<CorpusEntry>, Option<usize>);

#[derive(Clone, Copy)]
enum Tactic {
    Edit(fn(&mut Draft)),
    /// The edits that a strategy makes to a test of a C library.
    EditCalls(Strategy),
    /// Joins a part of the lead's text with that of an input which comes out otherwise.
    Graft,
    /// Tries many endings on the text of one lead.
    Mend,
    Bisect,
    /// Puts an input on the boundary of a comparison in the mutant's line.
    MeetComparison,
}

impl Tactic {
    /// Some of the batches follow the policy's strategy. The rest make small changes or look for
    /// a boundary, because most mutants that survive full coverage differ only at one.
    fn choose(strategy: Strategy, is_library: bool, first: &Input, rng: &mut Rng) -> Self {
        let has_text = !texts::wordy_channels(first).is_empty();
        match (rng.below(if has_text { 18 } else { 11 }), strategy) {
            (15.., _) => Self::Mend,
            (11.., _) => Self::Graft,
            (10, _) => Self::Edit(trim),
            (0 | 1, _) if has_text => Self::Edit(texts::edit),
            (0..=2, _) => Self::Edit(nearby::edit),
            (3, _) => Self::Bisect,
            (4 | 5, _) => Self::MeetComparison,
            // The policy's choice says little about kills, which need other edits than branches do.
            _ if is_library => Self::EditCalls(rng.one_of(Strategy::ALL)),
            (_, Strategy::BoundaryValues) => Self::Edit(boundary_values::edit),
            (_, Strategy::EdgeCases) => Self::Edit(edge_cases::edit),
            (_, Strategy::ErrorPaths) => Self::Edit(error_paths::edit),
            (_, Strategy::LoopBounds) => Self::Edit(loop_bounds::edit),
            (_, Strategy::DataTypes) => Self::Edit(data_types::edit),
            (_, Strategy::Paths | Strategy::BranchExplorer) => Self::Edit(nearby::edit),
            (_, Strategy::Fuzz) => Self::Edit(fuzz::edit),
        }
    }

    /// A tactic that needs runs of its own makes a random change here.
    fn edit(self, draft: &mut Draft, outcomes: &Outcomes) {
        match self {
            Self::Edit(edit) => edit(draft),
            Self::EditCalls(strategy) => calls::edit_for_mutant(strategy, draft),
            Self::Graft => {
                if let Some(other) = outcomes.pick(&mut draft.rng) {
                    texts::graft(draft, &other.input);
                }
            }
            Self::Bisect | Self::MeetComparison => fuzz::edit(draft),
            Self::Mend => texts::edit(draft),
        }
    }
}

/// Takes a part out of an input. If the rest still reaches the mutant, it is a better lead.
fn trim(draft: &mut Draft) {
    if draft.input.calls.is_some() && draft.rng.one_in(2) {
        return calls::drop_some_calls(draft);
    }
    let channels: Vec<_> = draft.input.text_channels().chain([Channel::Values]).collect();
    let candidates = [(); 2].map(|()| channels[draft.rng.below(channels.len())]);
    let Some(channel) = candidates.into_iter().max_by_key(|&each| draft.input.len(each)) else {
        return;
    };
    let length = draft.input.len(channel);
    let [one, other] = [(); 2].map(|()| draft.rng.below(length + 1));
    let part = match draft.rng.below(3) {
        0 => 0..one,
        1 => one..length,
        _ => one.min(other)..one.max(other),
    };
    draft.input.remove(channel, part);
}

/// What it takes to make one batch.
pub struct Tactics<'a, 'm, 'e> {
    pub runner: &'a mut MutantRunner<'m>,
    pub evaluator: &'a mut Evaluator<'e>,
    pub hints: &'a InputHints,
    /// The lines of the comparisons that a traced run logs.
    pub sites: &'a Sites,
    pub outcomes: &'a Outcomes,
    pub rng: &'a mut Rng,
}

impl Tactics<'_, '_, '_> {
    pub fn propose(mut self, strategy: Strategy, starts: &[Start]) -> Step<Vec<Proposal>> {
        let tactic =
            Tactic::choose(strategy, self.hints.catalog.is_some(), &starts[0].0.input, self.rng);
        if let Tactic::MeetComparison = tactic {
            return self.meet_comparisons(&starts[..starts.len().div_ceil(PROPOSALS_PER_TRACE)]);
        }
        if let Tactic::Mend = tactic {
            let (start, target) = &starts[0];
            let inputs = mending::attempts(&start.input).into_iter();
            let aim = Aim::from(*target);
            return Ok(inputs.map(|input| Proposal { input, aim, across: 0 }).collect());
        }
        let mut proposals = Vec::new();
        let mut crossings = Vec::new();
        for &(ref start, target) in starts {
            let mut draft =
                Draft::new(start, &self.evaluator.corpus, self.hints, Rng::new(self.rng.bits()));
            // If the target changes a constant, some proposals try a value next to that constant.
            let constant = target
                .and_then(|target| literal_value(self.runner.mutants().replaced_text(target)));
            match (tactic, constant) {
                (Tactic::Bisect, _) => {
                    crossings.extend(Interval::pick(draft, target));
                    continue;
                }
                (_, Some(constant)) if draft.rng.one_in(3) => match u8::try_from(constant.int()) {
                    Ok(byte @ b' '..) if !draft.rng.one_in(4) => {
                        texts::set_near_constant(&mut draft, byte)
                    }
                    _ => nearby::set_near_constant(&mut draft, constant),
                },
                _ => tactic.edit(&mut draft, self.outcomes),
            }
            proposals.push(Proposal { input: draft.input, aim: target.into(), across: 0 });
        }
        proposals.extend(boundary::bisect(crossings, self.runner, self.evaluator)?);
        Ok(proposals)
    }

    /// Edits the examples of all outcomes, with no mutant in mind.
    pub fn vary_examples(self, strategy: Strategy) -> Vec<Input> {
        let Self { evaluator, hints, outcomes, rng, .. } = self;
        let mut inputs = Vec::new();
        for _ in 0..GROUPS_OF_VARIATIONS {
            let Some(start) = outcomes.pick(rng) else { break };
            for _ in 0..VARIATIONS_PER_GROUP {
                let mut draft = Draft::new(start, &evaluator.corpus, hints, Rng::new(rng.bits()));
                Tactic::choose(strategy, hints.catalog.is_some(), &start.input, rng)
                    .edit(&mut draft, outcomes);
                inputs.push(draft.input);
            }
        }
        inputs
    }

    /// `x < 10` and `x <= 10` differ only where the two sides are equal. A traced run shows what
    /// the sides were, and where one of them lies in the input it is set to the other.
    fn meet_comparisons(&mut self, starts: &[Start]) -> Step<Vec<Proposal>> {
        let mut inputs: Vec<Input> = starts.iter().map(|(start, _)| start.input.clone()).collect();
        let runs = self.evaluator.trace(&mut inputs)?;
        let mut proposals = Vec::new();
        for ((&(ref start, target), input), run) in starts.iter().zip(&inputs).zip(runs) {
            let line = target.map(|target| &self.runner.mutants().list()[target].place);
            let in_line: Vec<_> = run
                .comparisons
                .iter()
                .filter(|each| (self.sites)(each.site).as_ref() == line)
                .collect();
            let original = Original { input, consumed: input, locked: &[] };
            for _ in 0..PROPOSALS_PER_TRACE {
                // What a line computes may matter only to a comparison that comes later.
                let any = self.rng.pick(&run.comparisons);
                let Some(comparison) = self.rng.pick(&in_line).copied().or(any) else { break };
                let gap = self.rng.one_of([0, 0, 1, -1]);
                for substitution in substitutions(original, &comparison.operands, gap, 1, self.rng)
                {
                    let rng = Rng::new(self.rng.bits());
                    let mut draft = Draft::new(start, &self.evaluator.corpus, self.hints, rng);
                    draft.input = substitution.input;
                    if draft.rng.one_in(2) {
                        draft.pad();
                    }
                    proposals.push(Proposal { input: draft.input, aim: target.into(), across: 0 });
                }
            }
        }
        Ok(proposals)
    }
}
