//! The opening: the first inputs of every search, which run before any strategy does.
//!
//! It starts with an empty input, looks at what the subject tried to read, supplies that, and runs
//! again. For a subject that reads a count and then that many numbers, the inputs may be nothing,
//! then `2`, then `2 7 0`. The strategies all edit existing inputs, so this gives each of them a
//! well-formed one to start from.

use super::draft::{AT_END, InputHints, insert_answer, supply_file};
use crate::exec::budget::Step;
use crate::model::input::Input;
use crate::model::run::{Read, Run, Want};
use crate::search::evaluator::Evaluator;
use crate::sys::rng::Rng;

const ROUNDS: u32 = 8;
/// A subject that takes arguments is tried with every number of them up to this.
const MAX_ARGUMENT_COUNT: usize = 16;

pub fn open(evaluator: &mut Evaluator, hints: &InputHints, rng: &Rng) -> Step {
    let max_arguments = if hints.channels.arguments { MAX_ARGUMENT_COUNT } else { 0 };
    let mut inputs: Vec<_> = (0..=max_arguments)
        .map(|count| Input { arguments: vec![b"1".to_vec(); count], ..Input::default() })
        .collect();
    for round in 0..ROUNDS {
        // Doubling satisfies a loop that reads a hundred items within the few rounds that there
        // are.
        let answer_count = 1 << round;
        let runs = evaluator.explore(&mut inputs, &[])?;
        let mut next_inputs = Vec::new();
        let mut paths_seen = Vec::new();
        for (index, (input, run)) in inputs.iter().zip(runs).enumerate() {
            // Among inputs that the subject treats alike, the one with the fewest arguments will
            // do.
            let path = (run.end, run.steps);
            if paths_seen.contains(&path) {
                continue;
            }
            paths_seen.push(path);
            let mut rng = rng.stream(round.into()).stream(index as u64);
            next_inputs.extend(with_answers(input, &run, answer_count, hints, &mut rng));
            evaluator.keep_as_start(input, run);
        }
        inputs = next_inputs;
    }
    Ok(())
}

/// Extends the input by `count` answers to the first read that found nothing. Returns `None` if
/// there is nothing left to supply.
fn with_answers(
    input: &Input,
    run: &Run,
    count: usize,
    hints: &InputHints,
    rng: &mut Rng,
) -> Option<Input> {
    let mut grown = run.as_read(input);
    let Some(read) = first_unanswered_read(run) else {
        // Most environment variables are optional, so they are supplied last, and all at once.
        for read in &run.reads {
            if let Want::Variable(name) = &read.want
                && read.range().is_empty()
            {
                grown.set_variable(name, b"1".into());
            }
        }
        return (grown.variables != input.variables).then_some(grown);
    };
    for _ in 0..count {
        match &read.want {
            Want::File(name) => supply_file(&mut grown, name, false),
            want => insert_answer(&mut grown, read, AT_END, &hints.dictionary.answer(want, rng)),
        }
    }
    Some(grown)
}

/// The first read that took nothing, or else the last read of a run that wanted more than it got.
/// Reads of environment variables do not count.
fn first_unanswered_read(run: &Run) -> Option<&Read> {
    let mut reads = run.reads.iter().filter(|read| !read.is_of_variable());
    match reads.clone().find(|read| read.range().is_empty()) {
        None if run.starved => reads.next_back(),
        unanswered => unanswered,
    }
}
