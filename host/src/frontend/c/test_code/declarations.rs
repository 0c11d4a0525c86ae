//! A library's API as a header would declare it, with what covhound has inferred in comments.

use std::collections::BTreeSet;

use super::helpers::useful_helpers;
use super::type_names::{spelled_anywhere, standard_type};
use crate::frontend::test_code::{Declaration, Role};
use crate::model::api::{
    Api, Function, Lifecycle, Signature, Slot, Stub, StubEffect, Type, TypeId,
};

/// Types come first, then functions, stubs, globals, helpers and constants.
pub fn declarations(api: &Api) -> Vec<Declaration> {
    let is_callable = |function: &&Function| function.is_public && function.obstacle.is_none();
    let functions: Vec<_> = api.functions.iter().filter(is_callable).collect();
    let globals = api.globals.iter().filter(|global| !api.usages[global.slot].is_private);

    let mut types = TypeListing { api, seen: BTreeSet::new(), found: Vec::new() };
    for function in &functions {
        types.add_signature(&function.signature);
    }
    for global in globals.clone() {
        types.add(global.of);
    }

    let has_streams = types.seen.iter().any(|&id| api.types.is_stream(id));
    let mut all = types.found;
    all.extend(functions.iter().filter_map(|function| declare_function(api, function)));
    // Some callbacks are only for the static functions, which are not listed.
    let is_useful =
        |stub: &&Stub| !stub.is_callback || all.iter().any(|each| each.text.contains(&stub.name));
    let stubs: Vec<_> = api.stubs.iter().filter(is_useful).collect();
    all.extend(stubs.iter().filter_map(|stub| declare_stub(api, stub)));
    for global in globals {
        let remark = if global.is_support { " /* It is ready for use. */" } else { "" };
        let declaration =
            spelled_anywhere(api, |unit| api.types.spell(global.of, &global.name, unit));
        all.extend(
            declaration.map(|text| support(&global.name, format!("extern {text};{remark}"))),
        );
    }
    for (name, text) in useful_helpers(api, &stubs, has_streams) {
        all.push(support(name, text.into()));
    }
    for constant in api.constants.iter().filter(|constant| constant.scope.in_headers) {
        all.push(support(&constant.name, format!("#define {} {}", constant.name, constant.value)));
    }
    all
}

fn support(name: &str, text: String) -> Declaration {
    Declaration { name: name.into(), text, role: Role::Support, return_counters: Vec::new() }
}

fn prototype(api: &Api, name: &str, signature: &Signature, remarks: &[String]) -> Option<String> {
    let parameter = |index: usize| signature.parameters[index].name.clone();
    let head =
        spelled_anywhere(api, |unit| api.types.spell_function(signature, name, parameter, unit))?;
    Some(if remarks.is_empty() {
        format!("{head};")
    } else {
        format!("{head}; /* {} */", remarks.join("; "))
    })
}

/// The stub that a test passes for a pointer to a function.
fn callback_of<'a>(api: &'a Api, slot: &Slot) -> Option<&'a str> {
    Some(&api.stubs[api.usages[slot.id].callback?].name)
}

fn declare_function(api: &Api, function: &Function) -> Option<Declaration> {
    let mut remarks = Vec::new();
    let mut sets_up = function.sets_up_module || function.creates;
    let mut takes_data = false;
    for slot in &function.signature.parameters {
        let usage = &api.usages[slot.id];
        match usage.lifecycle {
            Lifecycle::Opens => remarks.push(format!("opens {}", slot.name)),
            Lifecycle::Closes => remarks.push(format!("closes {}", slot.name)),
            Lifecycle::Prepares | Lifecycle::Uses => {}
        }
        remarks
            .extend(callback_of(api, slot).map(|stub| format!("for {}, pass {stub}", slot.name)));
        sets_up |= matches!(usage.lifecycle, Lifecycle::Opens | Lifecycle::Prepares);
        let is_bytes = api.types.target(slot.of).is_some_and(|of| api.types.is_byte_or_void(of));
        takes_data |= is_bytes && usage.is_followed() && !usage.is_written_through;
    }
    let role = match (sets_up, takes_data) {
        _ if function.is_support => Role::Support,
        (true, _) => Role::SetsUp,
        (false, true) => Role::TakesData,
        (false, false) => Role::OtherFunction,
    };
    let text = prototype(api, &function.name, &function.signature, &remarks)?;
    Some(Declaration { role, ..support(&function.name, text) })
}

fn declare_stub(api: &Api, stub: &Stub) -> Option<Declaration> {
    let remark = match stub.behaviour.effect {
        Some(StubEffect::Halts | StubEffect::Stops) => return None,
        Some(StubEffect::Allocates { .. }) => "stub that allocates".into(),
        Some(StubEffect::Frees { .. }) => "stub that frees".into(),
        Some(StubEffect::Loads { device, .. }) => {
            format!("stub that reads simulated device {device}, which is 0xff where it is blank")
        }
        Some(StubEffect::Stores { device, .. }) => {
            format!("stub that writes simulated device {device}")
        }
        Some(StubEffect::Erases { device, .. }) => {
            format!("stub that erases simulated device {device}")
        }
        None if stub.behaviour.returns_count => "stub that returns the whole count".into(),
        None => "stub that gives zeros".into(),
    };
    Some(support(&stub.name, prototype(api, &stub.name, &stub.signature, &[remark])?))
}

/// Collects the types that a caller meets, each after those that it is made of.
struct TypeListing<'a> {
    api: &'a Api,
    seen: BTreeSet<TypeId>,
    found: Vec<Declaration>,
}

impl TypeListing<'_> {
    fn add_signature(&mut self, signature: &Signature) {
        self.add(signature.result);
        signature.parameters.iter().for_each(|slot| self.add(slot.of));
    }

    fn add(&mut self, id: TypeId) {
        let types = &self.api.types;
        if !self.seen.insert(id) || types.belongs_to_libc(id) {
            return;
        }
        match &types.list[id] {
            Type::Pointer(inner) | Type::Array(inner, _) | Type::Qualified(_, inner) => {
                self.add(*inner)
            }
            Type::Function(signature) => self.add_signature(signature),
            Type::Alias(name, _) if standard_type(self.api, name).is_some() => {}
            Type::Alias(name, inner) => {
                let text = match &types.list[*inner] {
                    Type::Record(record) if record.tag.is_none() => {
                        Some(format!("struct {} {name}", self.members(*inner)))
                    }
                    _ => {
                        self.add(*inner);
                        types.spell(*inner, name, None)
                    }
                };
                if types.scopes[id].in_headers
                    || text.as_ref().is_some_and(|text| text.contains('{'))
                {
                    self.found.extend(text.map(|text| support(name, format!("typedef {text};"))));
                }
            }
            Type::Record(record) => {
                let members = self.members(id);
                if let (Some(tag), Some(head)) = (&record.tag, types.spell(id, "", None)) {
                    self.found.push(support(tag, format!("{head} {members};")));
                }
            }
            Type::Void | Type::Base { .. } | Type::Enum { .. } => {}
        }
    }

    /// The members in braces. The private ones of plain data are listed too unless they are
    /// forbidden, because the inference is least sure of those.
    fn members(&mut self, record: TypeId) -> String {
        let api = self.api;
        if api.only_library_makes(record) {
            return "{ /* Only the library makes one. */ }".into();
        }
        let mut lines = Vec::new();
        let mut has_private = false;
        for member in api.types.members(record) {
            if api.usages[member.id].is_private
                && (api.is_public_only || api.handles.contains(&record))
            {
                has_private = true;
                continue;
            }
            self.add(member.of);
            let remark =
                callback_of(api, member).map_or(String::new(), |stub| format!(" /* {stub} */"));
            let declaration =
                spelled_anywhere(api, |unit| api.types.spell(member.of, &member.name, unit));
            lines.extend(declaration.map(|text| format!("    {text};{remark}\n")));
        }
        if has_private {
            lines.push(
                "    /* The other members are the library's own, and start as zeros. */\n".into(),
            );
        }
        format!("{{\n{}}}", lines.concat())
    }
}
