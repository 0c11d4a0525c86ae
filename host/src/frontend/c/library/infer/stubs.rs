//! Lists the stubs and the callbacks, and works out how each behaves.

use super::draft::Draft;
use super::lengths::{Siblings, declared_length};
use super::names::{self, ALLOCATING, FREEING, HALTING, SENDING};
use super::{logged_members, storage};
use crate::frontend::c::library::examine::prototypes::Parameter;
use crate::model::api::{
    Class, Length, ParameterRole, Signature, Slot, SlotId, Stub, StubBehaviour, StubEffect, Type,
    TypeId, VariadicRole,
};

/// A stub before its behaviour is known.
struct Wanted {
    name: String,
    /// The name that says what it does. For a callback it is that of the member or the parameter.
    role_name: String,
    signature: Signature,
    result_slot: SlotId,
    unit: usize,
    is_callback: bool,
    /// What a prototype says about its parameters. It is empty if there is none.
    declared: Vec<Parameter>,
    effect: Option<StubEffect>,
    /// See [`StubBehaviour::passed_as`].
    passed_as: Option<(String, usize)>,
}

/// The lengths of members must be known.
pub fn find_stubs(draft: &mut Draft) {
    let mut wanted = missing_functions(draft);
    add_callbacks(draft, &mut wanted);
    let interface = draft.sources.interface;
    for each in &mut wanted {
        each.effect = each.effect.take().or_else(|| allocation(draft, each));
    }
    let has_allocator =
        wanted.iter().any(|each| matches!(each.effect, Some(StubEffect::Allocates { .. })));

    let mut role_names = Vec::new();
    for each in wanted {
        let parameters = parameter_roles(draft, &each);
        let mut behaviour = StubBehaviour {
            returns_count: !interface.has_plain_stubs && returns_count(draft, &each, &parameters),
            parameters,
            effect: each.effect.clone(),
            logs_contents: !interface.has_plain_stubs,
            logged_members: None,
            variadic: variadic_role(draft, &each).filter(|_| !interface.has_plain_stubs),
            passed_as: each.passed_as.clone(),
        };
        if interface.has_plain_stubs {
            behaviour.effect = behaviour.effect.filter(|effect| *effect == StubEffect::Stops);
        } else if has_allocator || is_configured_allocator(draft, &each) {
            behaviour.effect = behaviour.effect.or_else(|| release(draft, &each));
        }
        let variadic_outputs = draft
            .externals
            .get(&each.name)
            .map_or(Vec::new(), |known| known.variadic_outputs.clone());
        let signature = with_array_parameters(draft, &each);
        let Wanted { name, role_name, result_slot, unit, is_callback, .. } = each;
        draft.stubs.push(Stub {
            name,
            signature,
            behaviour,
            result_slot,
            unit,
            is_callback,
            variadic_outputs,
            lost_members: Vec::new(),
        });
        role_names.push(role_name);
    }
    if !interface.has_plain_stubs {
        storage::pair_devices(&draft.table.types, &mut draft.stubs, &role_names);
    }
    for stub in &mut draft.stubs {
        let stored = interface.stubs.get(&stub.name);
        if let Some(stored) = stored.filter(|each| each.suits(&stub.signature, &draft.table.types))
        {
            let inferred = std::mem::replace(&mut stub.behaviour, stored.clone());
            // A slice is known by the indices of its members, which may have moved.
            for (role, now) in stub.behaviour.parameters.iter_mut().zip(inferred.parameters) {
                if let (ParameterRole::SendsSlice(..), ParameterRole::SendsSlice(..)) = (*role, now)
                {
                    *role = now;
                }
            }
        }
        logged_members::settle(&draft.table.types, stub);
    }
}

fn missing_functions(draft: &mut Draft) -> Vec<Wanted> {
    let sources = draft.sources;
    let mut wanted = Vec::new();
    for name in &sources.missing.names {
        let is_variable = sources.declared.iter().any(|each| each.variable(name).is_some());
        let unit = sources.examined.iter().position(|each| each.symbols.needed.contains(name));
        let Some(unit) = unit.filter(|_| !is_variable) else { continue };
        let mut stub = Wanted {
            name: name.clone(),
            role_name: name.clone(),
            // A function that is called and never declared returns an int.
            signature: Signature {
                result: draft.table.base("int", Class::Signed, 4),
                ..Signature::default()
            },
            result_slot: 0,
            unit,
            is_callback: false,
            declared: Vec::new(),
            effect: None,
            passed_as: None,
        };
        if let Some(external) = draft.externals.get(name) {
            let prototypes = &sources.examined[external.unit].prototypes;
            let is_handler =
                names::has_word(name, HALTING) || sources.interface.assertions.contains(name);
            let halts =
                external.is_called_by_assertion && (is_handler || !external.is_called_normally);
            stub.effect =
                match (halts && !sources.interface.has_plain_stubs, external.never_returns) {
                    (true, _) => Some(StubEffect::Halts),
                    (false, true) => Some(StubEffect::Stops),
                    (false, false) => None,
                };
            stub.signature = external.signature.clone();
            stub.result_slot = external.result_slot;
            stub.unit = external.unit;
            stub.declared = prototypes
                .parameters_of(name, stub.signature.parameters.len())
                .unwrap_or_default()
                .to_vec();
        }
        wanted.push(stub);
    }
    wanted
}

/// A callback is named after its member, or else after its typedef or its parameter.
fn add_callbacks(draft: &mut Draft, wanted: &mut Vec<Wanted>) {
    let first_support = draft.sources.first_support;
    let mut slots = Vec::new();
    for record in draft.records() {
        let types = draft.types();
        let Some(&unit) = types.scopes[record].units.iter().min() else { continue };
        // A test of format 1 may put a callback in any member, and check that it is copied.
        let is_wanted = |member: &&Slot| {
            draft.usage(member.id).is_read || draft.sources.interface.has_plain_stubs
        };
        for member in types.members(record).iter().filter(is_wanted) {
            let (owner, _) = draft.usage(member.id).key.split_once('.').unwrap_or_default();
            let owner =
                ["_t", "_s"].iter().find_map(|end| owner.strip_suffix(end)).unwrap_or(owner);
            slots.push((
                format!("{}_{}", owner.trim_matches('_'), member.name),
                member.clone(),
                unit,
                None,
            ));
        }
    }
    for function in draft.functions.iter().filter(|function| function.unit < first_support) {
        let types = draft.types();
        let is_pointer = |(_, slot): &(usize, &Slot)| types.pointed_signature(slot.of).is_some();
        for (index, slot) in function.signature.parameters.iter().enumerate().filter(is_pointer) {
            if let Some(typedef) = typedef_names(draft, slot.of).first() {
                let name = typedef.strip_suffix("_t").unwrap_or(typedef);
                slots.push((name.to_owned(), slot.clone(), function.unit, None));
                continue;
            }
            let passed_as = Some((function.name.clone(), index));
            let mut stored = draft.sources.interface.stubs.iter();
            let name = match stored.find(|(_, behaviour)| behaviour.passed_as == passed_as) {
                Some((name, _)) => name.clone(),
                None => format!("{}_{}", function.name, draft.usage(slot.id).variable_name),
            };
            slots.push((name, slot.clone(), function.unit, passed_as));
        }
    }
    for global in &draft.globals {
        let name = draft.usage(global.slot).key.clone();
        slots.push((
            name.clone(),
            Slot { name, of: global.of, id: global.slot, ..Slot::default() },
            global.unit,
            None,
        ));
    }
    for (name, slot, unit, passed_as) in slots {
        add_callback(draft, wanted, &name, &slot, unit, passed_as);
    }
}

fn typedef_names(draft: &Draft, mut of: TypeId) -> Vec<String> {
    let mut found = Vec::new();
    loop {
        match &draft.types().list[of] {
            Type::Alias(name, inner) => {
                found.push(name.clone());
                of = *inner;
            }
            Type::Qualified(_, inner) | Type::Pointer(inner) | Type::Array(inner, _) => of = *inner,
            _ => return found,
        }
    }
}

fn add_callback(
    draft: &mut Draft,
    wanted: &mut Vec<Wanted>,
    name: &str,
    slot: &Slot,
    unit: usize,
    passed_as: Option<(String, usize)>,
) {
    let types = draft.types();
    let pointer = types.elements(slot.of).map_or(slot.of, |(element, _)| element);
    let Some(signature) = types.pointed_signature(pointer).cloned() else { return };
    if types.spell_function(&signature, "f", |_| String::new(), Some(unit)).is_none() {
        return;
    }
    let mut name = format!("{}_callback", name.strip_suffix("_callback").unwrap_or(name));
    loop {
        let is_taken = draft.functions.iter().any(|each| each.name == name)
            || draft
                .sources
                .declared
                .iter()
                .any(|each| each.types.contains_key(&name) || each.variable(&name).is_some());
        match wanted.iter().position(|known| known.name == name) {
            Some(known)
                if wanted[known].is_callback
                    && types.signatures_agree(&wanted[known].signature, &signature) =>
            {
                draft.usage_mut(slot.id).callback = Some(known);
                return;
            }
            None if !is_taken => break,
            _ => name.insert_str(0, "stub_"),
        }
    }

    let prototypes = &draft.sources.examined[unit].prototypes;
    let mut sources_of_names = typedef_names(draft, pointer);
    sources_of_names.push(slot.name.clone());
    let count = signature.parameters.len();
    let declared = sources_of_names
        .iter()
        .find_map(|each| prototypes.parameters_of(each, count))
        .unwrap_or_default();
    let names: Vec<_> = declared.iter().map(|each| each.name.clone()).collect();
    draft.usage_mut(slot.id).callback = Some(wanted.len());
    wanted.push(Wanted {
        signature: draft.with_slots(&name, &signature, &names),
        // The owner stays in the name, so that two records' `read` and `write` do not mix.
        role_name: draft
            .usage(slot.id)
            .key
            .replace('.', " ")
            .rsplit_once(' ')
            .map_or(slot.name.clone(), |(owner, _)| format!("{owner}.{}", slot.name)),
        name,
        result_slot: slot.id,
        unit,
        is_callback: true,
        declared: declared.to_vec(),
        effect: None,
        passed_as,
    });
}

/// Whether a stub that takes one buffer of bytes returns a count, and not just a status.
fn returns_count(draft: &Draft, stub: &Wanted, roles: &[ParameterRole]) -> bool {
    let types = draft.types();
    let result = stub.signature.result;
    let buffers: Vec<_> = roles
        .iter()
        .zip(&stub.signature.parameters)
        .filter(|(role, _)| matches!(role, ParameterRole::Sends(_) | ParameterRole::Fills(_)))
        .collect();
    let [(_, buffer)] = buffers[..] else { return false };
    let is_size = ["size_t", "ssize_t"].iter().any(|name| types.is_named(result, name));
    types.target(buffer.of).is_some_and(|target| types.is_byte_or_void(target))
        && types.is_integer(result)
        && types.enumerators(result).is_empty()
        && types.class(result) != Some(Class::Bool)
        && (is_size || draft.usage(stub.result_slot).is_quantity)
}

fn variadic_role(draft: &Draft, stub: &Wanted) -> Option<VariadicRole> {
    let types = draft.types();
    let last = stub.signature.parameters.last().filter(|_| stub.signature.is_variadic)?;
    let external = draft.externals.get(&stub.name);
    let is_format = types.target(last.of).is_some_and(|target| types.is_char(target))
        && !own_name(stub).contains("scan")
        && external
            .map_or(names::has_word(&last.name, "fmt format"), |known| known.is_given_format);
    if is_format {
        return Some(VariadicRole::Format);
    }
    let values = external?.variadic_values.clone().filter(|values| !values.is_empty());
    values.map(VariadicRole::Values)
}

/// The part of a role's name that is the stub's own.
fn own_name(stub: &Wanted) -> &str {
    stub.role_name.rsplit('.').next().unwrap_or_default()
}

fn is_configured_allocator(draft: &Draft, stub: &Wanted) -> bool {
    let configured = &draft.sources.interface.allocators;
    configured.contains(&stub.role_name) || configured.contains(own_name(stub))
}

/// The index of the last parameter that is a `void *`.
fn last_block(draft: &Draft, stub: &Wanted) -> Option<usize> {
    let types = draft.types();
    stub.signature
        .parameters
        .iter()
        .rposition(|slot| types.target(slot.of).is_some_and(|each| types.is_byte_or_void(each)))
}

fn allocation(draft: &Draft, stub: &Wanted) -> Option<StubEffect> {
    let types = draft.types();
    let target = types.target(stub.signature.result)?;
    let is_named = names::has_word(own_name(stub), ALLOCATING) && types.is_byte_or_void(target);
    if !is_named && !is_configured_allocator(draft, stub) {
        return None;
    }
    let parameters = &stub.signature.parameters;
    let is_size = |&index: &usize| {
        let slot = &parameters[index];
        types.is_integer(slot.of)
            && !names::has_word(
                &slot.name,
                "align* flag* type kind caps tag line old osize timeout pool",
            )
    };
    let sizes: Vec<_> = (0..parameters.len()).filter(is_size).collect();
    let old = last_block(draft, stub).filter(|_| names::has_word(own_name(stub), "realloc*"));
    let sizes = sizes[sizes.len().saturating_sub(if old.is_some() { 1 } else { 2 })..].to_vec();
    (!sizes.is_empty()).then_some(StubEffect::Allocates { sizes, old })
}

fn release(draft: &Draft, stub: &Wanted) -> Option<StubEffect> {
    let is_named = names::has_word(own_name(stub), FREEING) || is_configured_allocator(draft, stub);
    Some(StubEffect::Frees { block: last_block(draft, stub).filter(|_| is_named)? })
}

fn parameter_roles(draft: &Draft, stub: &Wanted) -> Vec<ParameterRole> {
    let types = draft.types();
    let is_plain = draft.sources.interface.has_plain_stubs;
    let mut slots = stub.signature.parameters.clone();
    let mut known = vec![None; slots.len()];
    if is_plain {
        slots.iter_mut().for_each(|slot| slot.name.clear());
    } else {
        for (length, parameter) in known.iter_mut().zip(&stub.declared) {
            *length = declared_length(parameter, &stub.declared, &slots, types);
        }
    }
    let is_buffer = |index: usize| {
        let slot = &slots[index];
        let is_context = names::has_word(
            &slot.name,
            "context ctx user opaque handle arg cookie priv* self intf",
        );
        let is_data = |target| {
            types.is_byte_or_void(target)
                || (!is_plain && types.scalar(target).is_some() && !slot.name.is_empty())
        };
        !is_context && !types.is_va_list(slot.of) && types.target(slot.of).is_some_and(is_data)
    };
    let lengths =
        Siblings { types, slots: &slots, are_members: false, is_buffer: &is_buffer }.lengths(known);
    let sends =
        names::has_word(if is_plain && stub.is_callback { "" } else { own_name(stub) }, SENDING);
    slots.iter().zip(lengths).map(|(slot, length)| role(draft, slot, length, sends)).collect()
}

fn role(draft: &Draft, slot: &Slot, length: Option<Length>, sends: bool) -> ParameterRole {
    let types = draft.types();
    let is_plain = draft.sources.interface.has_plain_stubs;
    let Some(target) = types.target(slot.of).filter(|_| !types.is_va_list(slot.of)) else {
        let members = types.members(slot.of).iter().enumerate();
        let mut slices =
            members.filter_map(|(index, member)| match draft.usage(member.id).length {
                Some(Length::In(length))
                    if types.target(member.of).is_some_and(|each| types.is_byte_or_void(each)) =>
                {
                    Some((index, length))
                }
                _ => None,
            });
        return match slices.next().filter(|_| !is_plain) {
            Some((bytes, length)) => ParameterRole::SendsSlice(bytes, length),
            None if names::is_bit_pattern(&slot.name) && types.is_integer(slot.of) && !is_plain => {
                ParameterRole::Bits
            }
            None => ParameterRole::Plain,
        };
    };
    let is_sent = types.is_const(target) || (sends && types.is_byte_or_void(target));
    let mut element = target;
    while let Some((inner, _)) = types.elements(element) {
        element = inner;
    }
    let holds_numbers = types.scalar(element).is_some() || types.is_void(element);
    match length {
        Some(Length::In(length)) if holds_numbers && is_sent => ParameterRole::Sends(length),
        Some(Length::In(length)) if holds_numbers => ParameterRole::Fills(length),
        Some(Length::Fixed(count)) if holds_numbers && is_sent => {
            ParameterRole::SendsBytes(count * types.size(target))
        }
        Some(Length::Fixed(count)) if holds_numbers => {
            ParameterRole::FillsBytes(count * types.size(target))
        }
        _ if is_sent && types.is_char(target) => ParameterRole::Text,
        _ if is_sent || types.size(target) == 0 => ParameterRole::Plain,
        _ if types.scalar(target).is_some() => ParameterRole::FillsBytes(types.size(target)),
        _ => ParameterRole::MayWrite,
    }
}

/// gcc warns if a definition has a pointer where the prototype has an array.
fn with_array_parameters(draft: &mut Draft, stub: &Wanted) -> Signature {
    let mut signature = stub.signature.clone();
    for (slot, parameter) in signature.parameters.iter_mut().zip(&stub.declared) {
        let length =
            declared_length(parameter, &stub.declared, &stub.signature.parameters, draft.types());
        if let (Some(Length::Fixed(count)), Some(element)) = (length, draft.types().target(slot.of))
        {
            slot.of = draft.table.intern(Type::Array(element, Some(count)));
        }
    }
    signature
}
