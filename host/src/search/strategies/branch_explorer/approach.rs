//! Brings a comparison nearer to flipping by changing what an input does, not only its numbers.
//!
//! No single `deposit 500` takes a balance above 2200, and the second one takes no new branch. But it
//! narrows the gap of `balance > 2200`. So this climbs: it repeats, adds and changes parts of the input
//! that has come nearest to a site, and goes on from whichever edit comes nearer still. It works
//! wherever the subject keeps its state, since it looks only at the comparison.

use super::signs::rough_gap;
use super::sites::{Approach, Site};
use crate::exec::budget::Step;
use crate::model::input::Input;
use crate::model::run::Comparison;
use crate::model::value::Number;
use crate::search::evaluator::Evaluator;
use crate::search::strategies::draft::{AT_END, Draft, InputHints, insert_answer};
use crate::search::strategies::{fuzz, lines, loop_bounds};
use crate::search::trimming::trim_lines;
use crate::sys::rng::Rng;

const EDITS_PER_ROUND: u64 = 32;
const MOST_ROUNDS: u64 = 48;
/// The climb ends after this many rounds in a row that come no nearer.
const MOST_STALLED_ROUNDS: usize = 3;
/// The nearest input is made shorter with at most this many runs.
const MOST_TRIMS: usize = 256;

pub enum Climbed {
    Flipped(Input),
    /// The best input that it found, which is at least as near as the start.
    Reached(Approach),
}

/// `id` names `site`, and `start` must reach it.
pub fn climb(
    (id, site): (u32, &Site),
    start: Approach,
    evaluator: &mut Evaluator,
    hints: &InputHints,
    rng: &Rng,
) -> Step<Climbed> {
    let mut best = if site.stalled_climbs == 0 { trimmed(start, id, evaluator)? } else { start };
    let first_distance = best.distance;
    let mut stalled_rounds = 0;
    for round in 0..MOST_ROUNDS {
        let entry = evaluator.as_entry(&best.input)?;
        let edit = |index| {
            let rng = rng.stream(round).stream(index);
            let draft = Draft::new(&entry, &evaluator.corpus, hints, rng);
            if index % 4 == 0 { nudged(draft, best.distance) } else { edited(draft) }
        };
        let mut inputs: Vec<_> = (0..EDITS_PER_ROUND).map(edit).collect();
        let runs = evaluator.watch(&mut inputs, id)?;

        let distance_before = best.distance;
        let mut flipping = Vec::new();
        for (input, run) in inputs.iter().zip(&runs).filter(|(_, run)| run.end.can_be_a_test()) {
            let mut visits = run.comparisons.iter().filter(|comparison| comparison.site == id);
            if visits.any(|comparison| comparison.outcome != site.first_outcome) {
                flipping.push(run.as_read(input));
            } else if let Some(distance) = least_distance(&run.comparisons, id) {
                // Of two inputs that come equally near, the shorter leaves fewer places to edit.
                let input = run.as_read(input);
                if (distance, input.size()) < (best.distance, best.input.size()) {
                    best = Approach { distance, input: input.into() };
                }
            }
        }
        if let Some(input) = flipping.into_iter().min_by_key(Input::size) {
            return Ok(Climbed::Flipped(input));
        }
        stalled_rounds = if best.distance < distance_before { 0 } else { stalled_rounds + 1 };
        if stalled_rounds == MOST_STALLED_ROUNDS {
            break;
        }
    }
    if best.distance < first_distance {
        best = trimmed(best, id, evaluator)?;
    }
    Ok(Climbed::Reached(best))
}

/// Drops the lines that bring an input no nearer, since edits and probes would be wasted on them.
fn trimmed(mut best: Approach, site: u32, evaluator: &mut Evaluator) -> Step<Approach> {
    trim_lines(Input::clone(&best.input), MOST_TRIMS, |mut input| {
        let run = evaluator.watch(std::slice::from_mut(&mut input), site)?.remove(0);
        let distance = least_distance(&run.comparisons, site).filter(|_| run.end.can_be_a_test());
        if distance != Some(best.distance) {
            return Ok(None);
        }
        best.input = input.clone().into();
        Ok(Some(input))
    })?;
    Ok(best)
}

pub fn least_distance(trace: &[Comparison], site: u32) -> Option<f64> {
    let visits = trace.iter().filter(|comparison| comparison.site == site);
    visits.filter_map(|comparison| Some(rough_gap(&comparison.operands)?.abs())).reduce(f64::min)
}

/// Changes a number by all or a part of what is left of the gap, in case it is a term of a sum.
fn nudged(mut draft: Draft, distance: f64) -> Input {
    let distance = (distance as usize).max(1);
    let size = if draft.rng.one_in(2) { distance } else { 1 + draft.rng.small(distance) };
    let change = Number::Int(draft.rng.sign() * size as i128);
    draft.change_field(|_, old, _| old.plus(change));
    draft.input
}

/// Makes the subject do a little more, or something else.
pub fn edited(mut draft: Draft) -> Input {
    // A gap that counts something mostly needs more of the same, so repeats are the commonest edit.
    let copies = if draft.rng.one_in(2) { 1 } else { 1 + draft.rng.small(8) };
    match draft.rng.below(12) {
        0 | 1 if lines::repeat(&mut draft, copies) => {}
        2 | 3 if lines::insert_known(&mut draft) => {}
        0..3 => loop_bounds::repeat_span(&mut draft, copies),
        3 => draft.grow(),
        4 => loop_bounds::edit(&mut draft),
        5 | 6 => start_with_other_entry(&mut draft),
        7 | 8 if lines::change_all_copies(&mut draft) => {}
        _ => fuzz::edit_once(&mut draft),
    }
    if draft.hints.channels.values {
        draft.pad();
    }
    draft.input
}

/// Puts another entry of the corpus in place of the start of the input. The rest then comes to the
/// site in a state that some other branch has brought about.
fn start_with_other_entry(draft: &mut Draft) {
    let Some(read) = draft.pick_read() else { return };
    let other = draft.corpus.pick_covering(&mut draft.rng);
    let rest = draft.input.piece(read.channel, read.range().start..usize::MAX);
    let start = other.input.piece(read.channel, 0..usize::MAX);
    draft.input.splice(read.channel, 0..usize::MAX, &start);
    insert_answer(&mut draft.input, read, AT_END, &rest);
}
