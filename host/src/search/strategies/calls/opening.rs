//! The first tests of a library. They search for arguments with which each handle opens, and then
//! call every function a few times.
//!
//! A file system may check twenty rules about its configuration before it mounts. No one guess meets
//! them all, but one that breaks only a late rule gets further than one that breaks an early rule.
//! So the search keeps the guess that got furthest, and draws anew what the failed assertion names.

use super::data::vary;
use super::learning::{edited, suspects};
use crate::exec::budget::Step;
use crate::model::api::{FunctionId, TypeId};
use crate::model::calls::{StepOutcome, TestCase};
use crate::model::input::Input;
use crate::model::run::{End, Run};
use crate::search::evaluator::Evaluator;
use crate::search::strategies::draft::InputHints;
use crate::sys::rng::Rng;

const GUESSES_PER_ROUND: usize = 12;
/// A climb ends when this many rounds in a row have got no further.
const MOST_IDLE_ROUNDS: usize = 6;
/// A function that has not succeeded after this many climbs is left to the strategies.
const MOST_CLIMBS: usize = 8;
const CALLS_OF_EACH: usize = 6;

pub fn open(evaluator: &mut Evaluator, hints: &InputHints, rng: &Rng) -> Step {
    let Some(catalog) = &hints.catalog else { return Ok(()) };
    let mut rng = rng.stream(u64::MAX);
    // A provider that needs another's object can succeed only after that one has, so there are two
    // passes, and the first is brief.
    for climbs in [1, MOST_CLIMBS] {
        for (&object, providers) in &catalog.providers {
            for &provider in providers.iter().filter(|&&id| catalog.is_opener(id)) {
                for _ in 0..climbs {
                    if !evaluator.corpus.examples.has_call_of(provider) {
                        climb(evaluator, hints, &mut rng, (object, provider), false)?;
                    }
                }
            }
        }
    }
    if catalog.api.globals.iter().any(|global| global.is_support) {
        open_without_ready_objects(evaluator, hints, &mut rng)?;
    }

    let white_box = catalog
        .white_box
        .iter()
        .filter(|&&id| !catalog.api.functions[id].is_internal && !catalog.api.is_public_only);
    let mut inputs = Vec::new();
    for _ in 0..CALLS_OF_EACH {
        for &function in catalog.public.iter().chain(white_box.clone()) {
            inputs.extend(edited(None, evaluator, hints, &mut rng, |builder| {
                builder.is_white_box = !builder.api.functions[function].is_public;
                builder.add_call(function).map(drop)
            }));
        }
    }
    evaluator.try_inputs(inputs)
}

/// Finds objects that can stand in for those of a support file, which [`super::twins`] needs.
fn open_without_ready_objects(
    evaluator: &mut Evaluator,
    hints: &InputHints,
    rng: &mut Rng,
) -> Step {
    let Some(catalog) = &hints.catalog else { return Ok(()) };
    for (&object, providers) in &catalog.providers {
        for &provider in providers.iter().filter(|&&id| catalog.is_opener(id)) {
            for _ in 0..MOST_CLIMBS {
                if climb(evaluator, hints, rng, (object, provider), true)? {
                    break;
                }
            }
        }
    }
    Ok(())
}

/// How far a run got: the calls that succeeded, and then its steps up to a point. Beyond that point
/// more steps mean only larger sizes.
fn progress(run: &Run, case: &TestCase) -> (usize, bool, u64) {
    const ENOUGH_STEPS: u64 = 400;
    let outcomes = run.outcomes.as_deref().unwrap_or_default();
    let has_ended = matches!(run.end, End::Exit(_));
    let finished = outcomes.len().saturating_sub(usize::from(!has_ended));
    let successes = case
        .calls()
        .filter(|(index, _)| *index < finished && outcomes[*index] == StepOutcome::Done);
    (successes.count(), has_ended && run.steps > ENOUGH_STEPS, run.steps.min(ENOUGH_STEPS))
}

/// Returns whether the provider has succeeded.
fn climb(
    evaluator: &mut Evaluator,
    hints: &InputHints,
    rng: &mut Rng,
    (object, provider): (TypeId, FunctionId),
    ignores_ready_objects: bool,
) -> Step<bool> {
    let mut best: Option<(TestCase, Run)> = None;
    let mut idle_rounds = 0;
    while idle_rounds < MOST_IDLE_ROUNDS {
        let suspects = best
            .as_ref()
            .map_or(Vec::new(), |(_, run)| suspects(evaluator, hints, run.end, run.place));
        let so_far = best.as_ref().map(|(case, _)| case);
        let guess = |_| {
            edited(so_far, evaluator, hints, rng, |builder| {
                builder.ignores_ready_objects = ignores_ready_objects;
                match so_far {
                    None => builder.add_provider(object, provider).map(drop),
                    Some(_) => vary(builder, &suspects),
                }
            })
        };
        let mut inputs: Vec<_> = (0..GUESSES_PER_ROUND).filter_map(guess).collect();
        let runs = evaluator.explore(&mut inputs, &[])?;

        idle_rounds += 1;
        for (input, run) in inputs.into_iter().zip(runs) {
            let Some(case) = input.calls.clone() else { continue };
            let (successes, ..) = progress(&run, &case);
            if successes == case.calls().count() && !run.doubtful {
                keep(evaluator, run.as_read(&input))?;
                return Ok(true);
            }
            let before = best.as_ref().map(|(case, run)| progress(run, case));
            if before < Some(progress(&run, &case)) {
                idle_rounds = 0;
            }
            if before <= Some(progress(&run, &case)) {
                best = Some((case, run));
            }
        }
    }
    Ok(false)
}

/// Keeps a sequence that has succeeded, even if it has reached no new goal.
fn keep(evaluator: &mut Evaluator, mut input: Input) -> Step {
    for run in evaluator.explore(std::slice::from_mut(&mut input), &[])? {
        evaluator.keep_as_start(&input, run);
    }
    Ok(())
}
