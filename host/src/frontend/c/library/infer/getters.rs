//! Finds the *getters*, with which a test can read an object or a module back without changing it.

use super::draft::Draft;
use crate::model::api::{Function, Lifecycle, Slot};

/// The handles, and what each function does together with all that it calls, must be known.
pub fn find_getters(draft: &mut Draft) {
    for id in 0..draft.functions.len() {
        draft.functions[id].is_getter = is_getter(draft, &draft.functions[id]);
    }
}

fn is_getter(draft: &Draft, function: &Function) -> bool {
    let types = draft.types();
    let parameters = &function.signature.parameters;
    let is_handle = |slot: &Slot| {
        types.target(slot.of).is_some_and(|target| draft.handles.contains(&types.identity(target)))
    };
    let is_only_read = |slot: &Slot| {
        let usage = draft.usage(slot.id);
        let is_const = types.target(slot.of).is_some_and(|target| types.is_const(target));
        usage.lifecycle == Lifecycle::Uses
            && !usage.is_freed
            && (is_const || !usage.is_written_through)
    };
    let is_output = |slot: &Slot| {
        let usage = draft.usage(slot.id);
        let is_one_object = !usage.is_array && !usage.is_string && usage.length.is_none();
        let is_plain = |target| types.size(target) > 0 && !types.has_pointers(target);
        usage.is_written_through && is_one_object && types.target(slot.of).is_some_and(is_plain)
    };

    let (handles, others): (Vec<_>, Vec<_>) = parameters.iter().partition(|slot| is_handle(slot));
    let result = function.signature.result;
    let returns_value = types.scalar(result).is_some()
        || types.target(result).is_some_and(|target| types.is_char(target));
    function.is_public
        && !function.is_support
        && !function.is_endless
        && !function.signature.is_variadic
        && function.obstacle.is_none()
        && function.globals_written.is_empty()
        && (returns_value || (types.is_void(result) && !others.is_empty()))
        && (!handles.is_empty() || !function.globals_read.is_empty())
        && handles.into_iter().all(is_only_read)
        && others.into_iter().all(is_output)
}
