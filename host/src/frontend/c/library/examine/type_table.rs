//! The types of all sources, each listed once. Two sources that include one header then agree on
//! its types, so an object that one makes can be passed to the other.

use std::collections::HashMap;

use crate::model::api::{Class, Record, SlotId, Type, TypeId, Types, Usage};
use crate::model::data_model::DataModel;

type KnownRecord = (Option<RecordShape>, TypeId);

/// What tells a record from another of the same tag: its size, and the names of its members. One
/// that has no tag is told apart by its line too.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct RecordShape {
    pub size: usize,
    pub members: Vec<String>,
    pub line: u64,
}

pub struct TypeTable {
    pub types: Types,
    pub data_model: DataModel,
    /// One for each slot.
    pub usages: Vec<Usage>,
    known: HashMap<Type, TypeId>,
    /// By their tags, the records with their shapes. One that is only declared has none.
    records: HashMap<(Option<String>, bool), Vec<KnownRecord>>,
}

impl TypeTable {
    pub fn new(data_model: DataModel) -> Self {
        Self {
            types: Types::new(data_model.pointer_size()),
            data_model,
            usages: vec![Usage::default()],
            known: HashMap::new(),
            records: HashMap::new(),
        }
    }

    /// The id of a type that is not a record.
    pub fn intern(&mut self, wanted: Type) -> TypeId {
        *self.known.entry(wanted).or_insert_with_key(|wanted| self.types.add(wanted.clone()))
    }

    pub fn pointer_to(&mut self, target: TypeId) -> TypeId {
        self.intern(Type::Pointer(target))
    }

    /// `name` is gcc's own, such as `long unsigned int`.
    pub fn base(&mut self, name: &str, class: Class, size: usize) -> TypeId {
        self.intern(Type::Base { name: name.into(), class, size })
    }

    pub fn new_slot(&mut self, key: String) -> SlotId {
        self.usages.push(Usage { key, ..Usage::default() });
        self.usages.len() - 1
    }

    /// The id of a record, and whether its members are still to be filled in. A record that one
    /// source only declares is taken to be the one of that tag which another source defines.
    pub fn record(
        &mut self,
        tag: Option<String>,
        is_union: bool,
        shape: Option<RecordShape>,
    ) -> (TypeId, bool) {
        let known = self.records.entry((tag.clone(), is_union)).or_default();
        if let Some((_, id)) = known.iter().find(|(each, _)| shape.is_none() || *each == shape) {
            return (*id, false);
        }
        let needs_members = shape.is_some();
        if let Some(declared) = known.iter_mut().find(|(each, _)| each.is_none()) {
            declared.0 = shape;
            return (declared.1, true);
        }
        let id = self.types.add(Type::Record(Record { tag, is_union, ..Record::default() }));
        known.push((shape, id));
        (id, needs_members)
    }
}
