//! Boundary values (`bva`): puts numbers at, just below and just above the subject's thresholds.
//!
//! For `if (age >= 65)`, it tries 64, 65 and 66. Whichever comparison operator the source uses,
//! those three take both branches, whereas a random number almost never equals a given one.
//!
//! Thresholds come from two places. [`edit`] takes them from the source's constants and from the
//! input's other fields. [`from_comparisons`] takes them from what a run really compared, which
//! includes thresholds that the subject computes.

use std::sync::Arc;

use super::draft::{Draft, InputHints};
use super::operands::{Original, substitutions};
use crate::exec::budget::Step;
use crate::model::value::{Number, Scalar};
use crate::search::evaluator::Evaluator;
use crate::sys::rng::Rng;

/// The differences between a comparison's operands that lie on its boundary.
const BOUNDARY_GAPS: [i128; 3] = [0, 1, -1];

/// Puts up to three fields at or next to a constant of the source, or another field's number.
pub fn edit(draft: &mut Draft) {
    for _ in 0..=draft.rng.small(3) {
        draft.change_field(|scalar, _, draft| {
            let other_field = if draft.rng.one_in(4) { draft.pick_number() } else { None };
            let boundary =
                other_field.unwrap_or_else(|| draft.hints.dictionary.constant(&mut draft.rng));
            at_or_next_to(boundary, scalar, &mut draft.rng)
        });
    }
    draft.pad();
}

/// The boundary itself half of the time, and otherwise a neighbour that suits the field's type.
fn at_or_next_to(boundary: Number, scalar: Scalar, rng: &mut Rng) -> Number {
    match (rng.below(4), boundary) {
        (0, Number::Real(real)) => Number::Real(real.next_down()),
        (1, Number::Real(real)) => Number::Real(real.next_up()),
        (0 | 1, _) if scalar.is_real() && rng.one_in(2) => {
            boundary.plus(Number::Real(0.001 * rng.sign() as f64))
        }
        (0 | 1, _) => boundary.plus(Number::Int(rng.sign())),
        _ => boundary,
    }
}

/// Traces one corpus entry, and tries up to `limit` variants of it. In each, a field that the run
/// compared is set to the other operand or to a neighbour of it.
pub fn from_comparisons(
    evaluator: &mut Evaluator,
    hints: &InputHints,
    mut rng: Rng,
    limit: usize,
) -> Step {
    let parent = Arc::clone(evaluator.corpus.pick(&mut rng));
    let comparisons = evaluator.trace(&mut [parent.input.clone()])?.remove(0).comparisons;
    // A corpus entry has no unread tail, so all of it counts as consumed.
    let original = Original { input: &parent.input, consumed: &parent.input, locked: &[] };
    let mut inputs = Vec::new();
    for index in 0..limit.min(BOUNDARY_GAPS.len() * comparisons.len()) {
        let mut draft = Draft::new(&parent, &evaluator.corpus, hints, rng.stream(index as u64));
        let operands = &comparisons[draft.rng.late(comparisons.len())].operands;
        let wanted_gap = draft.rng.one_of(BOUNDARY_GAPS);
        let substitution = substitutions(original, operands, wanted_gap, 1, &mut draft.rng).pop();
        if let Some(substitution) = substitution {
            draft.input = substitution.input;
            draft.pad();
            inputs.push(draft.input);
        }
    }
    evaluator.try_inputs(inputs)
}
