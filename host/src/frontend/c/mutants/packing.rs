//! Shares the mutants out among schemata.

use std::collections::BTreeMap;

use super::plan::Plan;
use super::region::{Form, Region};
use crate::frontend::mutants::{Fit, Slot};

/// Each run scans and clears the coverage counters of all mutants in its schema, so a large schema
/// slows every run. Mutants beyond these limits go into another.
const MOST_MUTANTS: usize = 4000;
const MOST_COPIED_BYTES: usize = 1 << 20;

/// Mutants that are compiled together.
#[derive(Default)]
pub struct Schema {
    /// A slot is one switch, and lists mutants of one region. They are the switch's variants from 1
    /// on, and variant 0 is the original code.
    pub slots: Vec<Vec<usize>>,
    /// Its mutants lie in macros. A schema has either only such mutants or none, since each copy of
    /// a statement would otherwise expand to all the copies within the macros that it uses.
    pub is_of_macros: bool,
}

/// Fills one schema after another with slots.
#[derive(Default)]
struct Packer {
    full: Vec<Schema>,
    current: Schema,
    /// The number of mutants in `current`, and the size of their copies.
    mutants: usize,
    copied_bytes: usize,
}

impl Packer {
    /// Adds the mutants of a region of `size` bytes. If they are too many for one schema, they are
    /// split among several.
    fn add_region(&mut self, mutants: &[usize], size: usize) {
        let largest_slot = (MOST_COPIED_BYTES / size).clamp(1, MOST_MUTANTS);
        for slot in mutants.chunks(largest_slot) {
            let bytes = slot.len() * size;
            let fits = self.mutants + slot.len() <= MOST_MUTANTS
                && self.copied_bytes + bytes <= MOST_COPIED_BYTES;
            if !fits && self.mutants > 0 {
                self.full.push(std::mem::take(&mut self.current));
                self.mutants = 0;
                self.copied_bytes = 0;
            }
            self.current.slots.push(slot.into());
            self.mutants += slot.len();
            self.copied_bytes += bytes;
        }
    }

    /// There is always at least one schema, which may be empty.
    fn finish(mut self) -> Vec<Schema> {
        self.full.push(self.current);
        self.full
    }
}

impl Plan<'_> {
    /// The first has no mutants of macros.
    pub fn schemas(&self) -> Vec<Schema> {
        let mut by_region = BTreeMap::<_, Vec<_>>::new();
        for mutant in (0..self.mutants.len()).filter(|&mutant| self.fits[mutant] == Fit::InSchema) {
            let key = (self.mutants[mutant].unit, self.regions[mutant]);
            by_region.entry(key).or_default().push(mutant);
        }
        let mut of_code = Packer::default();
        let mut of_macros = Packer::default();
        for ((unit, region), mutants) in by_region {
            let unit = &self.units[unit];
            let packer =
                if unit.macro_around(region).is_some() { &mut of_macros } else { &mut of_code };
            let Region { form, range, .. } = &unit.regions[region];
            let size = match form {
                Form::Static { elements, .. } => range.len() / elements.len().max(1),
                _ => range.len(),
            };
            packer.add_region(&mutants, size.max(1));
        }
        let of_macros = of_macros.finish().into_iter().filter(|schema| !schema.slots.is_empty());
        let mut schemas = of_code.finish();
        schemas.extend(of_macros.map(|schema| Schema { is_of_macros: true, ..schema }));
        schemas
    }

    /// The mutants of labels in a schema, by the unit and the region of their `switch`. Each such
    /// statement has a slot too, and those are numbered after the schema's own.
    pub(super) fn label_mutants(&self, schema: &Schema) -> BTreeMap<(usize, usize), Vec<usize>> {
        let mut by_statement = BTreeMap::<_, Vec<_>>::new();
        for &mutant in schema.slots.iter().flatten() {
            let unit = self.mutants[mutant].unit;
            let region = &self.units[unit].regions[self.regions[mutant]];
            if let (Form::Label, Some(statement)) = (&region.form, region.parent) {
                by_statement.entry((unit, statement)).or_default().push(mutant);
            }
        }
        by_statement
    }

    pub(super) fn all_slots(&self, schema: &Schema) -> Vec<Slot> {
        let switches = schema.slots.iter().cloned().map(Slot::Switch);
        switches.chain(self.label_mutants(schema).into_values().map(Slot::Labels)).collect()
    }
}
