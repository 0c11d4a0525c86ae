//! A region is a set of objects, such as those that a pointer may point to or a loop may write.

use std::collections::BTreeSet;

use indexmap::IndexSet;

use super::pointers::{Target, Targets};
use crate::model::program::ObjectId;

/// An index into [`Regions`].
pub type RegionId = usize;

#[derive(PartialEq, Eq, Hash)]
struct Region {
    objects: BTreeSet<ObjectId>,
    /// It also holds every object that has escaped, and all memory that is not the program's.
    is_open: bool,
    /// Some part of it is known outside the program.
    meets_outside: bool,
}

pub struct Regions {
    list: IndexSet<Region>,
    has_escaped: Vec<bool>,
}

impl Regions {
    pub fn new(object_count: usize, escaped: &Targets) -> Self {
        let has_escaped = (0..object_count).map(|id| escaped.contains(&Target::Object(id)));
        Self { list: IndexSet::new(), has_escaped: has_escaped.collect() }
    }

    pub fn intern(&mut self, targets: &Targets) -> RegionId {
        let object =
            |target: &Target| if let Target::Object(id) = target { Some(*id) } else { None };
        let objects: BTreeSet<_> = targets.iter().filter_map(object).collect();
        let is_open = targets.contains(&Target::Outside);
        let meets_outside = is_open || objects.iter().any(|&id| self.has_escaped[id]);
        self.list.insert_full(Region { objects, is_open, meets_outside }).0
    }

    pub fn contains(&self, region: RegionId, object: ObjectId) -> bool {
        let region = &self.list[region];
        (region.is_open && self.has_escaped[object]) || region.objects.contains(&object)
    }

    pub fn overlap(&self, one: RegionId, other: RegionId) -> bool {
        let (one, other) = (&self.list[one], &self.list[other]);
        (one.is_open && other.meets_outside)
            || (other.is_open && one.meets_outside)
            || !one.objects.is_disjoint(&other.objects)
    }

    /// The objects that it holds by their own names.
    pub fn named_in(&self, region: RegionId) -> impl Iterator<Item = ObjectId> {
        self.list[region].objects.iter().copied()
    }

    /// All of the program's objects that it holds. One may come twice.
    pub fn objects_in(&self, region: RegionId) -> impl Iterator<Item = ObjectId> {
        let count = if self.list[region].is_open { self.has_escaped.len() } else { 0 };
        self.named_in(region).chain((0..count).filter(|&id| self.has_escaped[id]))
    }

    pub fn has_escaped(&self, object: ObjectId) -> bool {
        self.has_escaped[object]
    }
}
