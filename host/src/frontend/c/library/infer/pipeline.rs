//! The stages of the inference, in their order.

use std::collections::BTreeSet;

use anyhow::Result;

use super::bodies::{read_bodies, type_named};
use super::draft::{Draft, Sources};
use super::{
    getters, handles, lengths, results, selection, settings, spread, stubs, variadic, wrappers,
};
use crate::frontend::c::library::examine::debug_info::Declared;
use crate::frontend::c::library::examine::type_table::TypeTable;
use crate::model::api::{Api, TypeId, VOID};

/// A stored test may name these types although no source does.
const COMMON_TYPES: [&str; 9] = [
    "unsigned",
    "long",
    "unsigned long",
    "double",
    "void *",
    "char *",
    "const char *",
    "const void *",
    "long double",
];

pub struct Inferred {
    pub api: Api,
    /// The functions whose coverage counts, or `None` if all do.
    pub counted: Option<BTreeSet<String>>,
    pub notes: Vec<String>,
}

pub fn infer(sources: Sources, table: TypeTable) -> Result<Inferred> {
    let mut draft = Draft::new(sources, table);
    for unit in 0..sources.examined.len() {
        read_bodies(&mut draft, unit);
    }
    draft.hide_undeclared_helpers();
    spread::spread_usages(&mut draft);
    // What the user says comes after what the code shows, so that it wins.
    let notes = settings::apply_settings(&mut draft);

    handles::find_aliases(&mut draft);
    lengths::pair_all(&mut draft);
    handles::find_handles(&mut draft);
    results::find_successes(&mut draft);
    variadic::find_variadics(&mut draft);
    stubs::find_stubs(&mut draft);
    spread::spread_to_callers(&mut draft);

    getters::find_getters(&mut draft);
    wrappers::add_wrappers(&mut draft);
    let counted = selection::select(&mut draft)?;
    Ok(Inferred { api: finish(draft), counted, notes })
}

fn finish(mut draft: Draft) -> Api {
    let sources = draft.sources;
    let mut common = |name| -> TypeId {
        type_named(name, &Declared::default(), &mut draft.table).unwrap_or(VOID)
    };
    common("char");
    let byte_type = common("unsigned char");
    let int_type = common("int");
    for name in COMMON_TYPES {
        common(name);
    }

    for (function, body) in draft.functions.iter_mut().zip(&draft.bodies) {
        function.callees = body.callees.iter().copied().collect();
    }

    let mut names: BTreeSet<_> =
        draft.functions.iter().map(|function| function.name.clone()).collect();
    names.extend(draft.stubs.iter().map(|stub| stub.name.clone()));
    names.extend(draft.globals.iter().map(|global| global.name.clone()));
    names.extend(draft.constants.iter().map(|constant| constant.name.clone()));
    // A variable's name is in lower case, so no other name can clash with it.
    for (examined, declared) in sources.examined.iter().zip(sources.declared) {
        names.extend(declared.types.keys().chain(examined.preprocessed.macros.keys()).cloned());
    }
    names.retain(|name| !name.contains(|letter: char| letter.is_ascii_uppercase()));

    Api {
        units: sources.examined.iter().map(|each| each.source.name.clone()).collect(),
        types: draft.table.types,
        usages: draft.table.usages,
        functions: draft.functions,
        globals: draft.globals,
        stubs: draft.stubs,
        constants: draft.constants,
        assertions: draft.assertions,
        handles: draft.handles,
        opened_handles: draft.opened_handles,
        names,
        byte_type,
        int_type,
        depth: sources.interface.depth.into(),
        changes_files: sources.examined.iter().any(|each| each.symbols.changes_files()),
        is_public_only: sources.interface.public_only,
    }
}
