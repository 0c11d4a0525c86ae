//! Which members of its struct arguments the log of a stub's calls shows.

use std::collections::BTreeMap;

use crate::model::api::{ParameterRole, Stub, TypeId, Types};

/// A struct is shown if it has at most this many numbers, pointers and arrays in it.
const MOST_MEMBERS: usize = 12;

/// Chooses the members, unless a stored suite has. Of those, it sets aside the ones that are gone.
pub fn settle(types: &Types, stub: &mut Stub) {
    let Some(mut stored) = stub.behaviour.logged_members.take() else {
        stub.behaviour.logged_members = Some(choose(types, stub));
        return;
    };
    for (&index, members) in &mut stored {
        let record = passed_record(types, stub, index);
        let is_gone = |path: &mut String| {
            let member = record.and_then(|record| types.member_at(record, path));
            !member.is_some_and(|of| is_single_value(types, of))
        };
        for path in members.extract_if(.., is_gone) {
            stub.lost_members.push(path.rsplit('.').next().unwrap_or_default().into());
        }
    }
    stub.behaviour.logged_members = Some(stored);
}

fn choose(types: &Types, stub: &Stub) -> BTreeMap<usize, Vec<String>> {
    let mut chosen = BTreeMap::new();
    for (index, role) in stub.behaviour.parameters.iter().enumerate() {
        let Some(record) = passed_record(types, stub, index) else { continue };
        // The bytes of a pointer with its length say all that there is to say.
        let is_only_slice =
            matches!(role, ParameterRole::SendsSlice(..)) && types.members(record).len() == 2;
        if stub.behaviour.logs_contents
            && !is_only_slice
            && let Some(paths) =
                paths_in(types, record, stub.unit).filter(|all| all.len() <= MOST_MEMBERS)
        {
            chosen.insert(index, paths);
        }
    }
    chosen
}

/// The struct that a parameter is, or that it points to as a constant.
fn passed_record(types: &Types, stub: &Stub, index: usize) -> Option<TypeId> {
    let of = stub.signature.parameters.get(index)?.of;
    let passed = types.target(of).filter(|&target| types.is_const(target)).unwrap_or(of);
    types.record(passed).filter(|_| !types.is_va_list(of)).map(|_| passed)
}

/// A number, a pointer to data, or an array of numbers. A struct with callbacks is a
/// configuration, which would be the same in every call.
fn is_single_value(types: &Types, of: TypeId) -> bool {
    match types.elements(of) {
        Some((element, count)) => {
            types.class(of).is_none()
                && types.scalar(element).is_some()
                && count.is_some_and(|count| count > 0)
        }
        None => {
            types.scalar(of).is_some()
                || (types.target(of).is_some() && types.pointed_signature(of).is_none())
        }
    }
}

/// The way to each single value in a struct, or `None` if some part of it cannot be shown.
fn paths_in(types: &Types, record: TypeId, unit: usize) -> Option<Vec<String>> {
    let members = types.members(record);
    if members.is_empty()
        || !types.scopes[types.identity(record)].is_seen_from(Some(unit))
        || types.belongs_to_libc(record)
        || members.iter().any(|each| each.overlaps)
    {
        return None;
    }
    let mut paths = Vec::new();
    for member in members {
        if is_single_value(types, member.of) {
            paths.push(member.name.clone());
        } else {
            let inner = paths_in(types, member.of, unit)?;
            paths.extend(inner.iter().map(|rest| format!("{}.{rest}", member.name)));
        }
    }
    Some(paths)
}
