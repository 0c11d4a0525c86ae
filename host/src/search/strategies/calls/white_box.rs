//! The edits of last resort, for code that no public test has reached: they call internal functions,
//! and set private members and globals.
//!
//! They mostly start from a public test. The library has then made the objects itself, and the test
//! forges as little as it can.

use super::build::Builder;
use super::sequence::{pick_call, pick_point};

/// Calls an internal function, or a public one with objects that are made by hand.
pub fn add_call(builder: &mut Builder) -> Option<()> {
    let catalog = builder.catalog;
    let wants_public = catalog.white_box.is_empty() || builder.rng.one_in(6);
    let function =
        *builder.rng.pick(if wants_public { &catalog.public } else { &catalog.white_box })?;
    pick_point(builder);
    let index = builder.add_call(function)?;
    builder.case.steps.truncate(index + 1);
    builder.case.keep_related_to(index);
    Some(())
}

/// Sets a few private members or globals that a call reads, just before it.
pub fn disturb_state(builder: &mut Builder) -> Option<()> {
    builder.at = pick_call(builder)?;
    let function = builder.case.steps[builder.at].call()?.function;
    // What follows would run on a state that may be broken, and would mostly crash.
    if !builder.rng.one_in(4) {
        builder.case.steps.truncate(builder.at + 1);
    }
    let mut places = builder.inner_places();
    let step = &builder.case.steps[builder.at];
    let variables = builder.case.variables();
    places.retain(|(place, _)| {
        place.variable().is_some_and(|id| step.uses(id)) && !variables.is_const(place)
    });
    let globals = &builder.api.functions[function].globals_read;

    builder.for_call_of(function, |builder| {
        let before = builder.at;
        for _ in 0..=builder.rng.small(4) {
            match places.get(builder.rng.small(places.len())) {
                Some((place, record)) if globals.is_empty() || builder.rng.one_in(2) => {
                    builder.set_one_member(place, *record);
                }
                _ => {
                    let global = *builder.rng.pick(globals)?;
                    builder.set_global(global);
                }
            }
        }
        (builder.at > before).then_some(())
    })
}
