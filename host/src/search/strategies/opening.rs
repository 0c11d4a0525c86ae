//! The first inputs: nothing at all, then plain answers to whatever the subject asks for.
//! Every policy starts from these, so that each strategy has a well-formed input to work on.

use super::draft::{InputHints, insert_answer, supply_file};
use crate::exec::budget::Step;
use crate::model::input::Input;
use crate::model::run::{Read, Run, Want};
use crate::search::evaluator::Evaluator;
use crate::sys::rng::Rng;

const ROUNDS: u32 = 8;
const ARGUMENT_COUNTS: usize = 17;

pub fn open(evaluator: &mut Evaluator, hints: &InputHints, rng: &Rng) -> Step {
    let counts = if hints.channels.arguments { 0..ARGUMENT_COUNTS } else { 0..1 };
    let mut inputs: Vec<_> = counts
        .map(|count| Input { arguments: vec![b"1".to_vec(); count], ..Input::default() })
        .collect();
    for round in 0..ROUNDS {
        let runs = evaluator.explore(&mut inputs, &[])?;
        let mut next = Vec::new();
        let mut paths = Vec::new();
        for (index, (input, run)) in inputs.iter().zip(runs).enumerate() {
            // Of the numbers of arguments that the subject treats alike, the smallest will do.
            if !paths.contains(&(run.end, run.steps)) {
                paths.push((run.end, run.steps));
                next.extend(answered(
                    input,
                    &run,
                    1 << round,
                    hints,
                    &mut rng.stream(round.into()).stream(index as u64),
                ));
                evaluator.keep_as_start(input, run);
            }
        }
        inputs = next;
    }
    Ok(())
}

/// The input with `count` answers to its first unanswered read. `None` if it wanted nothing.
fn answered(
    input: &Input,
    run: &Run,
    count: usize,
    hints: &InputHints,
    rng: &mut Rng,
) -> Option<Input> {
    let mut grown = run.as_read(input);
    let (variables, reads): (Vec<_>, Vec<_>) =
        run.reads.iter().partition(|read| read.is_of_variable());
    let is_unanswered = |read: &&&Read| read.range().is_empty();
    let Some(unanswered) =
        reads.iter().find(is_unanswered).or(reads.last().filter(|_| run.starved))
    else {
        // Most variables are optional, so they come last, and all at once.
        for read in variables.iter().filter(is_unanswered) {
            if let Want::Variable(name) = &read.want {
                grown.set_variable(name, b"1".into());
            }
        }
        return (grown.variables != input.variables).then_some(grown);
    };
    for _ in 0..count {
        match &unanswered.want {
            Want::File(name) => supply_file(&mut grown, name, false),
            want => insert_answer(
                &mut grown,
                unanswered,
                usize::MAX..usize::MAX,
                &hints.dictionary.answer(want, rng),
            ),
        }
    }
    Some(grown)
}
