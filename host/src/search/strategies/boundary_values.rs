//! Boundary values: at, below and above the source's constants and the operands that a run compared.

use std::sync::Arc;

use super::draft::{Draft, InputHints};
use super::operands;
use crate::exec::budget::Step;
use crate::model::value::Number;
use crate::search::evaluator::Evaluator;
use crate::sys::rng::Rng;

/// Puts one or two fields beside a constant, or beside another field.
pub fn edit(draft: &mut Draft) {
    for _ in 0..=draft.rng.small(3) {
        draft.change_field(|scalar, _, draft| {
            let other = draft.field().get(&draft.input).filter(|_| draft.rng.one_in(4));
            let boundary = other.unwrap_or_else(|| draft.hints.dictionary.constant(&mut draft.rng));
            match (draft.rng.below(4), boundary) {
                (0, Number::Real(real)) => Number::Real(real.next_down()),
                (1, Number::Real(real)) => Number::Real(real.next_up()),
                (0 | 1, _) if scalar.is_real() && draft.rng.one_in(2) => {
                    boundary.plus(Number::Real(0.001 * draft.rng.sign() as f64))
                }
                (0 | 1, _) => boundary.plus(Number::Int(draft.rng.sign())),
                _ => boundary,
            }
        });
    }
    draft.pad();
}

/// Traces one entry, and moves the fields that it compared to the other operand and its neighbours.
pub fn from_comparisons(
    evaluator: &mut Evaluator,
    hints: &InputHints,
    mut rng: Rng,
    most: usize,
) -> Step {
    let parent = Arc::clone(evaluator.corpus.pick(&mut rng));
    let mut traced = [parent.input.clone()];
    let comparisons = evaluator.trace(&mut traced)?.remove(0).comparisons;
    let mut inputs = Vec::new();
    for index in 0..most.min(3 * comparisons.len()) {
        let mut draft = Draft::new(&parent, &evaluator.corpus, hints, rng.stream(index as u64));
        let operands = &comparisons[draft.rng.late(comparisons.len())].operands;
        let aim = draft.rng.one_of([0, 1, -1]);
        if let Some((input, _)) = operands::substitutions(
            (&parent.input, &parent.input),
            operands,
            aim,
            &[],
            1,
            &mut draft.rng,
        )
        .pop()
        {
            draft.input = input;
            draft.pad();
            inputs.push(draft.input);
        }
    }
    evaluator.try_inputs(inputs)
}
