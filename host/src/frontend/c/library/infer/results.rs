//! Works out which results of a function mean that it has done its job.

use super::draft::Draft;
use crate::model::api::{Class, FunctionId, Success};

pub fn find_successes(draft: &mut Draft) {
    for id in 0..draft.functions.len() {
        draft.functions[id].success = success(draft, id);
    }
}

fn success(draft: &Draft, id: FunctionId) -> Success {
    let types = draft.types();
    let function = &draft.functions[id];
    let result = function.signature.result;
    let class = types.class(result);
    if types.target(result).is_some() || class == Some(Class::Bool) {
        return Success::NotZero;
    }
    if !matches!(class, Some(Class::Signed | Class::Unsigned)) {
        return Success::Any;
    }

    let given =
        Vec::from_iter(draft.given.get(&function.result_slot).into_iter().flatten().copied());
    let is_enum = !types.enumerators(result).is_empty();
    match (&given[..], draft.bodies[id].usual_result) {
        ([..0, ..], _) if class == Some(Class::Signed) => Success::NotNegative,
        ([] | [_], _) if !is_enum => Success::Any,
        ([0, 1], Some(1)) => Success::NotZero,
        ([0, 1], None) if !is_enum => Success::NotZero,
        (_, Some(0)) => Success::Zero,
        _ if is_enum && given.contains(&0) => Success::Zero,
        _ => Success::Any,
    }
}
