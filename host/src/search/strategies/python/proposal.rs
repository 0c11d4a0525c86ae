//! The first tests of a search, and which edits each strategy makes to the tests that there are.

use super::drawing::{Destination, Drawer};
use super::examples::Examples;
use super::{data, sequence};
use crate::exec::budget::Step;
use crate::model::input::Input;
use crate::model::python::{Api, Call, TestCase};
use crate::model::strategy::Strategy;
use crate::search::corpus::Corpus;
use crate::search::evaluator::Evaluator;
use crate::search::strategies::draft::{Draft, InputHints};
use crate::search::strategies::{
    boundary_values, data_types, edge_cases, error_paths, fuzz, loop_bounds, nesting,
};
use crate::sys::rng::Rng;

/// An edit that does not apply to an entry is tried again with another, this often.
const TRIES: usize = 8;
const MOST_STEPS: usize = 24;
const DEEPEST: usize = 10;
const LARGEST: usize = 6000;
/// In each round of the opening, each function that has not yet returned gets this many calls.
const OPENING_CALLS: [usize; 3] = [4, 8, 16];

#[derive(Clone, Copy)]
enum Edit {
    Values(fn(&mut Drawer, &TestCase) -> Option<TestCase>),
    /// A strategy's usual edit of the numbers and the texts.
    Fields(fn(&mut Draft)),
}

use Edit::{Fields, Values};

fn edit_brackets(draft: &mut Draft) {
    if draft.rng.one_in(4) || !nesting::edit(draft) {
        nesting::close(draft);
    }
}

/// Each edit comes with its weight.
fn edits_of(strategy: Strategy) -> &'static [(usize, Edit)] {
    match strategy {
        Strategy::BoundaryValues | Strategy::BranchExplorer => &[
            (4, Values(data::change_number)),
            (2, Values(data::copy_value)),
            (2, Values(data::change_text)),
            (1, Values(data::toggle_argument)),
            (2, Fields(boundary_values::edit)),
        ],
        Strategy::EdgeCases => &[
            (3, Values(data::redraw)),
            (3, Values(data::toggle_argument)),
            (3, Values(sequence::new_test)),
            (1, Values(data::change_container)),
            (1, Fields(edge_cases::edit)),
        ],
        Strategy::ErrorPaths => &[
            (3, Values(data::mistype)),
            (2, Values(data::change_text)),
            (2, Values(sequence::leave_block)),
            (1, Values(data::toggle_argument)),
            (3, Fields(error_paths::edit)),
        ],
        Strategy::LoopBounds => &[
            (4, Values(data::change_container)),
            (3, Values(data::change_text)),
            (2, Values(sequence::repeat_call)),
            (1, Values(sequence::drop_call)),
            (1, Fields(edit_brackets)),
            (1, Fields(loop_bounds::edit)),
        ],
        Strategy::DataTypes => &[
            (4, Values(data::redraw)),
            (2, Values(data::toggle_argument)),
            (2, Values(data::change_text)),
            (1, Values(data::mistype)),
            (2, Fields(data_types::edit)),
        ],
        Strategy::Paths => &[
            (5, Values(sequence::use_object)),
            (3, Values(sequence::call_sibling)),
            (2, Values(sequence::add_related_call)),
            (2, Values(sequence::new_test)),
            (1, Values(sequence::leave_block)),
            (1, Values(sequence::repeat_call)),
        ],
        Strategy::Fuzz => &[
            (4, Fields(fuzz::edit)),
            (6, Values(data::change_text)),
            (3, Values(data::change_number)),
            (3, Values(data::redraw)),
            (3, Values(data::toggle_argument)),
            (2, Values(data::change_container)),
            (1, Fields(edit_brackets)),
            (1, Values(data::copy_value)),
            (1, Values(data::mistype)),
            (1, Values(sequence::use_object)),
            (1, Values(sequence::call_sibling)),
            (1, Values(sequence::new_test)),
        ],
    }
}

fn is_within_limits(case: &TestCase) -> bool {
    let is_shallow = |(_, call): (_, &Call)| call.operands().all(|it| it.depth() <= DEEPEST);
    case.steps.len() <= MOST_STEPS && case.size() <= LARGEST && case.calls().all(is_shallow)
}

/// Makes one input by editing an entry of the corpus.
pub fn propose(
    strategy: Strategy,
    (api, examples): (&Api, &Examples),
    corpus: &Corpus,
    hints: &InputHints,
    rng: Rng,
) -> Input {
    let mut drawer = Drawer { api, corpus, examples, dictionary: &hints.dictionary, rng };
    for _ in 0..TRIES {
        let parent = corpus.pick(&mut drawer.rng);
        let mut draft = Draft::new(parent, corpus, hints, Rng::new(drawer.rng.bits()));
        // Many a branch needs two changes at once, such as a flag and the text that it is about.
        for round in 0..drawer.rng.one_of([1, 1, 1, 2, 2, 3]) {
            let edits = edits_of(if round == 0 { strategy } else { Strategy::Fuzz });
            let case = draft.input.python.get_or_insert_default();
            match drawer.rng.weighted(edits) {
                _ if case.is_empty() => {
                    *case = sequence::new_test(&mut drawer, case).unwrap_or_default()
                }
                Values(edit) => {
                    if let Some(edited) = edit(&mut drawer, case) {
                        *case = edited;
                    }
                }
                Fields(edit) => edit(&mut draft),
            }
        }
        if draft.input != parent.input && draft.input.python.as_ref().is_some_and(is_within_limits)
        {
            return draft.input;
        }
    }
    let case = sequence::new_test(&mut drawer, &TestCase::default());
    Input::of_python(case.unwrap_or_default())
}

/// Calls each function with its examples and with a few drawn arguments. The later rounds have the
/// objects that the earlier ones have made.
pub fn open(evaluator: &mut Evaluator, hints: &InputHints, rng: &Rng) -> Step {
    let Some(api) = &hints.python else { return Ok(()) };
    let mut examples = Examples::default();
    for (round, calls) in (0..).zip(OPENING_CALLS) {
        examples.absorb(&evaluator.corpus);
        let corpus = &evaluator.corpus;
        let rng = rng.stream(u64::MAX - round);
        let mut drawer =
            Drawer { api, corpus, examples: &examples, dictionary: &hints.dictionary, rng };
        let mut made = Vec::new();
        for function in api.targets.iter().filter(|each| !examples.has_returned(&each.name)) {
            let count = function.parameters.first().map_or(0, |first| first.examples.len());
            for example in (0..count).filter(|_| round == 0) {
                made.extend(example_call(&mut drawer, function, example));
            }
            made.extend((0..calls).filter_map(|_| drawer.call(function, None)));
        }
        let inputs: Vec<_> =
            made.into_iter().map(|call| Input::of_python(TestCase::of(call))).collect();
        for batch in inputs.chunks(256) {
            evaluator.try_inputs(batch.to_vec())?;
        }
    }
    Ok(())
}

/// The call that a docstring or the code shows. What that leaves out and the function needs is drawn.
fn example_call(
    drawer: &mut Drawer,
    function: &std::sync::Arc<crate::model::python::Callable>,
    example: usize,
) -> Option<Call> {
    let to = Destination { function, parameter: None, depth: 0 };
    let mut call = Call::of(function);
    if let Some(receiver) = &function.receiver {
        call.on = Some(drawer.value(receiver, to)?);
    }
    for parameter in &function.parameters {
        let value = match parameter.examples.get(example).and_then(|values| values.first()) {
            Some(value) => value.clone(),
            None if parameter.is_optional => continue,
            None => drawer.argument(parameter, to)?,
        };
        drawer.pass(&mut call, parameter, value, to);
    }
    Some(call)
}
