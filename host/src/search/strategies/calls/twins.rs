//! Repeats the tests that use a support file with stubs in its place.
//!
//! A user's RAM disk never fails, and only a stub can be told to. Without a twin on stubs, the error
//! paths behind each state that a test has reached on that disk would stay out of reach.

use std::sync::Arc;

use crate::exec::budget::Step;
use crate::model::api::{Api, GlobalId, Lifecycle, Symbol};
use crate::model::calls::{self, Place, StepOutcome, TestCase, Value, VariableId};
use crate::model::input::Input;
use crate::model::run::End;
use crate::search::corpus::CorpusEntry;
use crate::search::evaluator::Evaluator;
use crate::sys::rng::Rng;

/// Adds the twin of a test to the corpus, if it has one that runs well.
pub fn add_twin(evaluator: &mut Evaluator, rng: &mut Rng, case: &TestCase) -> Step {
    let mut twin = case.clone();
    replace_callbacks(&mut twin);
    for global in (0..case.api.globals.len()).filter(|&id| case.api.globals[id].is_support) {
        replace_global(&mut twin, global, &evaluator.corpus.entries, rng);
    }
    if twin == *case || !twin.settle_unit() {
        return Ok(());
    }
    // The first run shows which steps are skipped, and the second what the rest ask of their stubs.
    let mut input = Input::of_calls(twin);
    let run = evaluator.explore(std::slice::from_mut(&mut input), &[])?.remove(0);
    let mut input = run.as_read(&input);
    let logged = evaluator.explore(std::slice::from_mut(&mut input), &[])?.remove(0);
    if logged.end == End::Exit(0) && !logged.doubtful {
        let counted = evaluator.experiment(std::slice::from_ref(&input))?.remove(0);
        let goals = evaluator.goals_of(&counted);
        evaluator.keep_as_approach(&input, logged, &goals);
    }
    Ok(())
}

/// Gives each member that holds a support function its stub instead.
fn replace_callbacks(case: &mut TestCase) {
    let api = Arc::clone(&case.api);
    for index in 0..case.steps.len() {
        let mut step = calls::Step::clone(&case.steps[index]);
        let calls::Step::Make(variable, Value::Record(members)) = &mut step else { continue };
        for (member, value) in members {
            let Some(slot) = api.types.members(variable.of).get(*member) else { continue };
            if let Value::Function(Symbol::Function(id)) = *value
                && let Some(stub) = api.usages[slot.id].callback
                && api.functions[id].is_support
            {
                *value = Value::Function(Symbol::Stub(stub));
            }
        }
        *case.step_mut(index) = step;
    }
}

/// Replaces a ready object by one of its type with which another test has opened a handle.
fn replace_global(
    case: &mut TestCase,
    global: GlobalId,
    entries: &[Arc<CorpusEntry>],
    rng: &mut Rng,
) {
    let address = Value::Address(Place::of_global(global));
    if case.leaves().into_iter().all(|(_, value)| *value != address) {
        return;
    }
    let api = Arc::clone(&case.api);
    let examples: Vec<_> =
        entries.iter().filter_map(|entry| example(&api, global, entry)).collect();
    let Some(&(donor, object)) = rng.pick(&examples) else { return };

    let mut needed = vec![object];
    let mut copies = Vec::new();
    let offset = case.next_id();
    for step in donor.steps.iter().rev() {
        if step.declared().is_some_and(|variable| needed.contains(&variable.id)) {
            step.each_use(|id| needed.push(id));
            let mut copy = calls::Step::clone(step);
            copy.renumber(|id| id + offset);
            copies.push(Arc::new(copy));
        }
    }
    for index in 0..case.steps.len() {
        case.step_mut(index).walk_mut(|value| {
            if *value == address {
                *value = Value::Address(Place::of_variable(object + offset));
            }
        });
    }
    case.steps.splice(..0, copies.into_iter().rev());
    replace_callbacks(case);
}

/// A variable of the global's type that an entry has made, and has opened a handle with.
fn example<'a>(
    api: &Api,
    global: GlobalId,
    entry: &'a CorpusEntry,
) -> Option<(&'a TestCase, VariableId)> {
    let case = entry.input.calls.as_ref().filter(|_| !entry.doubtful)?;
    let wanted = api.types.identity(api.globals[global].of);
    let has_type = |id: &VariableId| {
        let step = case.declaration(*id).map(|index| &*case.steps[index]);
        matches!(step, Some(calls::Step::Make(variable, _)) if api.types.identity(variable.of) == wanted)
    };
    let openings = case.calls().filter(|(index, call)| {
        entry.outcomes.get(*index) == Some(&StepOutcome::Done)
            && api.parameter_with(call.function, Lifecycle::Opens).is_some()
    });
    let passed = openings.flat_map(|(_, call)| &call.arguments);
    Some((case, passed.filter_map(Value::variable).find(has_type)?))
}
