//! Tables of a library's functions, by what they need and what they give.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use crate::model::api::{Api, FunctionId, Lifecycle, TypeId};
use crate::model::calls::Access;

/// A white-box test reaches at most this many members deep into an object.
const LONGEST_PATH: usize = 5;
const MOST_PATHS: usize = 64;

pub struct Catalog {
    pub api: Arc<Api>,
    /// The functions that public tests are for.
    pub public: Vec<FunctionId>,
    /// The other functions that are to be tested.
    pub white_box: Vec<FunctionId>,
    /// For a handle or a record, the public functions that open one or give a pointer to one.
    pub providers: BTreeMap<TypeId, Vec<FunctionId>>,
    /// For a handle, the functions that get its surroundings ready before it is opened.
    pub preparers: BTreeMap<TypeId, Vec<FunctionId>>,
    /// For a handle or a record, the public functions that take a pointer to one.
    pub users: BTreeMap<TypeId, Vec<FunctionId>>,
    /// For a record, the ways to the records that lie within it or that it points to.
    pub paths: BTreeMap<TypeId, Vec<(Vec<Access>, TypeId)>>,
}

impl Catalog {
    /// If any functions are `wanted`, the tests are only for those that lead to them.
    pub fn new(api: &Arc<Api>, wanted: Option<&BTreeSet<String>>) -> Self {
        let leads_to_wanted =
            wanted.filter(|names| !names.is_empty()).map(|names| api.leading_to(names));
        let mut catalog = Self {
            api: Arc::clone(api),
            public: Vec::new(),
            white_box: Vec::new(),
            providers: BTreeMap::new(),
            preparers: BTreeMap::new(),
            users: BTreeMap::new(),
            paths: BTreeMap::new(),
        };
        for (id, function) in
            api.functions.iter().enumerate().filter(|(_, each)| each.obstacle.is_none())
        {
            // A macro is only another way into its function.
            let called = function.wraps.unwrap_or(id);
            let is_target = api.functions[called].is_target
                && leads_to_wanted.as_ref().is_none_or(|leads| leads[called]);
            if function.is_public {
                catalog.public.extend(is_target.then_some(id));
                catalog.add_public(id);
            } else if is_target {
                catalog.white_box.push(id);
            }
            for slot in &function.signature.parameters {
                if let Some(record) =
                    catalog.object_behind(slot.of).filter(|each| !catalog.paths.contains_key(each))
                {
                    catalog.paths.insert(record, paths_from(api, record));
                }
            }
        }
        // Code that a selected function reaches may be reached only through functions that are not.
        if catalog.public.is_empty() {
            let is_useful = |&id: &FunctionId| {
                api.functions[id].is_public && api.functions[id].obstacle.is_none()
            };
            catalog.public.extend((0..api.functions.len()).filter(is_useful));
        }
        catalog
    }

    /// Whether a function starts an object off, and does not just find one.
    pub fn is_opener(&self, function: FunctionId) -> bool {
        self.api.functions[function].creates
            || self.api.parameter_with(function, Lifecycle::Opens).is_some()
    }

    /// The handle or the record that a pointer leads to.
    pub fn object_behind(&self, pointer: TypeId) -> Option<TypeId> {
        let types = &self.api.types;
        let record = || {
            types
                .target(pointer)
                .map(|target| types.identity(target))
                .filter(|&each| types.record(each).is_some())
        };
        self.api.handle_of(pointer).or_else(record)
    }

    fn add_public(&mut self, id: FunctionId) {
        let api = Arc::clone(&self.api);
        let function = &api.functions[id];
        if let Some(object) = self.object_behind(function.signature.result) {
            self.providers.entry(object).or_default().push(id);
        }
        for slot in &function.signature.parameters {
            let written = api.types.target(slot.of).filter(|&target| !api.types.is_const(target));
            let (table, object) = match (self.object_behind(slot.of), api.usages[slot.id].lifecycle)
            {
                (Some(object), Lifecycle::Opens) => (&mut self.providers, object),
                (Some(object), Lifecycle::Prepares) => (&mut self.preparers, object),
                (Some(object), _) => (&mut self.users, object),
                (None, _) => match written.and_then(|pointer| self.object_behind(pointer)) {
                    Some(object) => {
                        self.users.entry(object).or_default().push(id);
                        (&mut self.providers, object)
                    }
                    None => continue,
                },
            };
            table.entry(object).or_default().push(id);
        }
    }
}

/// The shortest come first. The empty way, which leads to the record itself, is among them.
fn paths_from(api: &Api, record: TypeId) -> Vec<(Vec<Access>, TypeId)> {
    let types = &api.types;
    let mut found = vec![(Vec::new(), record)];
    let mut next = 0;
    while let Some((path, outer)) = found.get(next).cloned().filter(|_| found.len() < MOST_PATHS) {
        next += 1;
        for (index, member) in
            types.members(outer).iter().enumerate().filter(|_| path.len() < LONGEST_PATH)
        {
            let mut add = |accesses: &[Access], inner: TypeId| {
                if !types.members(inner).is_empty() && !types.belongs_to_libc(inner) {
                    found.push((
                        [&path, &[Access::Member(index)][..], accesses].concat(),
                        types.identity(inner),
                    ));
                }
            };
            add(&[], member.of);
            if let Some((element, _)) = types.elements(member.of) {
                add(&[Access::Index(0)], element);
            }
            let casts = api.usages[member.id].casts.iter().copied();
            for target in types
                .target(member.of)
                .into_iter()
                .flat_map(|declared| casts.clone().chain([declared]))
            {
                add(&[Access::Follow(target)], target);
            }
        }
    }
    found
}
