//! Which edits each strategy makes to a test of a library.

use super::build::Builder;
use super::{data, faults, learning, revealing, sequence, siblings, texts, twins, white_box};
use crate::exec::budget::Step;
use crate::model::calls::Event;
use crate::model::input::Input;
use crate::model::strategy::Strategy;
use crate::search::corpus::Corpus;
use crate::search::evaluator::Evaluator;
use crate::search::proposer::Turn;
use crate::search::strategies::draft::{Draft, InputHints};
use crate::search::strategies::{
    boundary_values, data_types, edge_cases, error_paths, fuzz, loop_bounds,
};
use crate::sys::rng::Rng;

/// White-box tests get their share once the public ones have gone this part of the search without a
/// new goal, or in any case after this much work.
const STALLED_PART: u64 = 8;
const WORK_BEFORE_WHITE_BOX: u64 = 8_000_000_000;
const WHITE_BOX_ODDS: usize = 3;
/// An edit that does not apply to an entry is tried again with another, this often.
const TRIES: usize = 6;

#[derive(Clone, Copy)]
enum Edit {
    Steps(fn(&mut Builder) -> Option<()>),
    /// It goes by the events of the entry's run.
    Fault(fn(&mut Builder, &[Event]) -> Option<()>),
    /// A strategy's usual edit of the numbers and the texts.
    Fields(fn(&mut Draft)),
}

use Edit::{Fault, Fields, Steps};

/// Each edit comes with its weight.
fn edits_of(strategy: Strategy) -> &'static [(usize, Edit)] {
    match strategy {
        Strategy::BoundaryValues | Strategy::BranchExplorer => &[
            (4, Steps(data::change_number)),
            (1, Steps(data::change_surroundings)),
            (1, Steps(texts::match_other_text)),
            (2, Fields(boundary_values::edit)),
        ],
        Strategy::EdgeCases => &[
            (3, Steps(data::redraw_any)),
            (2, Steps(sequence::new_test)),
            (1, Steps(data::pass_null)),
            (1, Steps(data::change_surroundings)),
            (2, Fields(edge_cases::edit)),
        ],
        Strategy::ErrorPaths => &[
            (6, Fault(faults::fail_stub)),
            (3, Fault(faults::fail_allocation)),
            (3, Fault(faults::answer_stub)),
            (2, Fault(faults::overwrite_storage)),
            (2, Steps(data::pass_null)),
            (1, Steps(sequence::misuse_handle)),
            (1, Steps(data::pass_negative_length)),
            (3, Fields(error_paths::edit)),
        ],
        Strategy::LoopBounds => &[
            (4, Steps(sequence::repeat_calls)),
            (2, Steps(texts::split_input)),
            (2, Steps(texts::repeat_in_text)),
            (1, Steps(sequence::drop_calls)),
            (1, Steps(sequence::reopen)),
            (2, Fields(loop_bounds::edit)),
        ],
        Strategy::DataTypes => &[
            (2, Steps(data::redraw_any)),
            (2, Steps(texts::change_text)),
            (1, Steps(texts::match_other_text)),
            (2, Fields(data_types::edit)),
        ],
        Strategy::Paths => &[
            (6, Steps(sequence::add_calls)),
            (3, Steps(sequence::splice)),
            (1, Steps(siblings::call_sibling)),
            (1, Steps(sequence::reopen)),
        ],
        Strategy::Fuzz => &[
            (8, Fields(fuzz::edit)),
            (4, Steps(texts::change_text)),
            (1, Steps(texts::match_other_text)),
            (1, Steps(texts::repeat_in_text)),
            (2, Steps(data::change_number)),
            (1, Steps(data::redraw_any)),
            (1, Fault(faults::answer_stub)),
            (1, Steps(sequence::add_calls)),
            (1, Steps(sequence::drop_calls)),
        ],
    }
}

const WHITE_BOX_EDITS: [(usize, Edit); 2] =
    [(1, Steps(white_box::add_call)), (1, Steps(white_box::disturb_state))];

/// Makes one input by editing an entry of the corpus.
pub fn propose(
    strategy: Strategy,
    is_white_box: bool,
    corpus: &Corpus,
    hints: &InputHints,
    mut rng: Rng,
) -> Input {
    for _ in 0..TRIES {
        // A white-box turn either forges something new, or edits such a test in the usual ways.
        let forged = corpus.pick_white_box(&mut rng).filter(|_| is_white_box && rng.one_in(2));
        let parent = forged.unwrap_or_else(|| corpus.pick(&mut rng));
        let forges = is_white_box && (forged.is_none() || rng.one_in(4));
        let edit = match parent.input.calls {
            _ if forges => rng.weighted(&WHITE_BOX_EDITS),
            None => Steps(sequence::new_test),
            Some(_) => rng.weighted(edits_of(strategy)),
        };
        let mut draft = Draft::new(parent, corpus, hints, Rng::new(rng.bits()));
        if apply(edit, &mut draft, is_white_box).is_some() && draft.input != parent.input {
            return draft.input;
        }
    }
    let mut draft = Draft::new(corpus.pick(&mut rng), corpus, hints, rng);
    apply(Steps(sequence::new_test), &mut draft, false);
    draft.input
}

fn apply(edit: Edit, draft: &mut Draft, is_white_box: bool) -> Option<()> {
    if let Fields(edit) = edit {
        edit(draft);
        return Some(());
    }
    let mut builder = Builder::new(
        draft.input.calls.take(),
        draft.corpus,
        draft.hints,
        Rng::new(draft.rng.bits()),
    )?;
    builder.is_white_box = is_white_box;
    match edit {
        Steps(edit) => edit(&mut builder)?,
        Fault(edit) => edit(&mut builder, &draft.parent.events)?,
        Fields(_) => {}
    }
    draft.input.calls = Some(builder.finish()?);
    Some(())
}

const REVEALING_EDITS: [(usize, Edit); 5] = [
    (2, Steps(revealing::replace_zeros)),
    (2, Fault(revealing::give_data_to_stubs)),
    (1, Steps(revealing::fill_outputs)),
    (1, Steps(revealing::call_getter)),
    (1, Steps(data::change_surroundings)),
];

/// Edits a test that reaches a mutant. It stays as it is if no edit applies.
pub fn edit_for_mutant(strategy: Strategy, draft: &mut Draft) {
    for _ in 0..TRIES {
        let edits = if draft.rng.one_in(3) { &REVEALING_EDITS } else { edits_of(strategy) };
        let edit = draft.rng.weighted(edits);
        if apply(edit, draft, false).is_some() && draft.input != draft.parent.input {
            return;
        }
        draft.input = draft.parent.input.clone();
    }
}

/// The test stays as it is if it has only one call.
pub fn drop_some_calls(draft: &mut Draft) {
    if apply(Steps(sequence::drop_calls), draft, false).is_none() {
        draft.input = draft.parent.input.clone();
    }
}

/// Gives the branch explorer more fields to steer, in the answers of stubs.
pub fn make_steerable(draft: &mut Draft) {
    let before = draft.input.calls.clone();
    let write_out = |builder: &mut Builder, events: &[Event]| {
        faults::write_out_answers(builder, events);
        Some(())
    };
    if !draft.parent.events.is_empty()
        && apply(Fault(write_out), draft, draft.parent.is_white_box).is_none()
    {
        draft.input.calls = before;
    }
}

/// What the search of a library keeps between episodes.
#[derive(Default)]
pub struct CallSearch {
    /// How many entries of the corpus have been looked at.
    entries_seen: usize,
    work_at_last_public_goal: u64,
}

impl CallSearch {
    /// Looks into the failures and the entries that have come up since the last episode.
    pub fn learn_from_failures(
        &mut self,
        evaluator: &mut Evaluator,
        hints: &InputHints,
        rng: &Rng,
    ) -> Step {
        let mut rng = rng.clone();
        while let Some(entry) = evaluator.corpus.entries.get(self.entries_seen).cloned() {
            self.entries_seen += 1;
            if entry.goals.is_some() && !entry.is_white_box {
                self.work_at_last_public_goal = evaluator.budget.work;
                if entry.doubtful {
                    learning::learn_bounds(evaluator, &entry.input)?;
                } else if let Some(case) = &entry.input.calls {
                    twins::add_twin(evaluator, &mut rng, case)?;
                }
            }
        }
        while let Some((input, end, place)) = evaluator.failing_inputs.next_unexplained() {
            learning::explain(evaluator, hints, &mut rng, &input, (end, place))?;
        }
        Ok(())
    }

    pub fn is_turn_of_white_box(&self, evaluator: &Evaluator, turn: &Turn) -> bool {
        let Some(catalog) = turn.hints.catalog.as_ref().filter(|each| !each.api.is_public_only)
        else {
            return false;
        };
        let work = evaluator.budget.work;
        let has_stalled = STALLED_PART * (work - self.work_at_last_public_goal) > work;
        let is_due = has_stalled || work > WORK_BEFORE_WHITE_BOX;
        catalog.public.is_empty()
            || (is_due && turn.rng.stream(u64::MAX - 2).one_in(WHITE_BOX_ODDS))
    }
}
