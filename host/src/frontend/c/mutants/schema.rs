//! Writes a source out again as a mutant schema: one program that holds many mutants, of which a
//! switch picks one at run time. Each condition is also wrapped in a call that records the path.
//!
//! For example, the condition `a < b` with one mutant becomes
//! `covhound_decides(7, (!covhound_variant(0) ? !!(a < b) : !!(a <= b)))`.

use std::collections::BTreeMap;
use std::ops::Range;

use super::walk::WHOLE_FILE;
use super::{Fit, Form, Plan, Region, Unit};
use crate::model::mutant::Edit;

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
}

/// What a line of a schema was written for, so that a compiler error on it can be blamed on that.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Owner {
    Mutant(usize),
    Region(usize),
}

/// A mutant's index, and its edit.
type Variant<'a> = (usize, &'a Edit);

/// The choice between a region's original code and its mutants.
struct MutantSwitch<'a> {
    /// The C expression that gives the number of the variant that is on.
    selector: String,
    variants: Vec<Variant<'a>>,
}

/// Writes one source of a schema.
pub(super) struct Writer<'a> {
    unit: &'a Unit,
    /// For each region that has mutants in the schema, its slot and those mutants.
    variants: BTreeMap<usize, (usize, Vec<Variant<'a>>)>,
    /// A region and an edit that is made in it directly, with no switch.
    in_place: Option<(usize, &'a Edit)>,
    /// Whether a mutant's copy of a region is being written. A copy has no line breaks, so that the
    /// original lines keep their numbers.
    is_copy: bool,
    pub text: Vec<u8>,
    /// If this is set, each owner's text starts on a new line, and its offset is recorded here.
    pub owners: Option<Vec<(usize, Owner)>>,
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
    pub fn schemas(&self) -> Vec<Schema> {
        let mut by_region = BTreeMap::<_, Vec<_>>::new();
        for mutant in (0..self.mutants.len()).filter(|&mutant| self.fits[mutant] == Fit::InSchema) {
            by_region
                .entry((self.mutants[mutant].unit, self.regions[mutant]))
                .or_default()
                .push(mutant);
        }
        let mut packer = Packer::default();
        for ((unit, region), mutants) in by_region {
            let size = self.units[unit].regions[region].range.len().max(1);
            packer.add_region(&mutants, size);
        }
        packer.finish()
    }

    pub(super) fn writer(&self, unit: usize, schema: &Schema) -> Writer<'_> {
        let own =
            schema.slots.iter().enumerate().filter(|(_, slot)| self.mutants[slot[0]].unit == unit);
        let variants = own.map(|(slot, mutants)| {
            let edits = mutants.iter().map(|&mutant| (mutant, &self.mutants[mutant].edit));
            (self.regions[mutants[0]], (slot, edits.collect()))
        });
        let (unit, variants) = (&self.units[unit], variants.collect());
        Writer { unit, variants, in_place: None, is_copy: false, text: Vec::new(), owners: None }
    }

    pub(super) fn texts_of_schema(&self, schema: &Schema) -> Vec<Vec<u8>> {
        (0..self.units.len()).map(|unit| self.writer(unit, schema).finish().text).collect()
    }

    pub(super) fn texts_with_path(&self, mutant: Option<usize>) -> Vec<Vec<u8>> {
        let text = |unit| {
            let own = mutant.filter(|&mutant| self.mutants[mutant].unit == unit);
            let in_place = own.map(|mutant| (self.regions[mutant], &self.mutants[mutant].edit));
            Writer { in_place, ..self.writer(unit, &Schema::default()) }.finish().text
        };
        (0..self.units.len()).map(text).collect()
    }
}

impl Writer<'_> {
    /// Writes the whole source into `text`.
    pub fn finish(mut self) -> Self {
        self.write_region(WHOLE_FILE);
        self
    }

    fn put(&mut self, text: impl AsRef<[u8]>) {
        self.text.extend(text.as_ref());
    }

    /// Writes a stretch of the source. In a mutant's copy, its lines are joined.
    fn put_source(&mut self, range: Range<usize>) {
        let code = &self.unit.code[range];
        if !self.is_copy {
            self.put(code);
            return;
        }
        for line in code.split_inclusive(|&byte| byte == b'\n') {
            match line.strip_suffix(b"\n").map(<[u8]>::trim_ascii_end) {
                Some([continued @ .., b'\\']) => self.put(continued),
                Some(line) => self.put([line, b" "].concat()),
                None => self.put(line),
            }
        }
    }

    /// Records that the text from here on is `owner`'s. All of a mutant's copy is that mutant's.
    fn mark(&mut self, owner: Owner) {
        if !self.is_copy
            && let Some(owners) = &mut self.owners
        {
            self.text.push(b'\n');
            owners.push((self.text.len(), owner));
        }
    }

    /// Writes a region with the switch for its mutants, if it has any.
    fn write_region(&mut self, index: usize) {
        let Region { form, range, parent, .. } = &self.unit.regions[index];
        let in_place = self.in_place.filter(|(region, _)| *region == index).map(|(_, edit)| edit);
        // Only one mutant is on at a time, so the regions inside a mutant's copy need no switches.
        let (slot, variants) = match self.variants.get(&index) {
            Some(found) if !self.is_copy => found.clone(),
            _ => Default::default(),
        };
        let switch = MutantSwitch { selector: format!("covhound_variant({slot})"), variants };
        let point = self.unit.first_point + index;

        self.mark(Owner::Region(index));
        match form {
            Form::Case => self.put(format!(" covhound_decides({point}, 1);")),
            Form::Condition => {
                self.put(format!(" covhound_decides({point}, "));
                self.write_expression(index, &switch, in_place, "!!(");
                self.put(")");
            }
            _ if switch.variants.is_empty() => self.write_content(index, range.clone(), in_place),
            Form::Value => self.write_expression(index, &switch, None, "("),
            Form::Statement => self.write_statement(index, &switch),
            Form::Static { .. } => self.write_static(index, &switch),
            Form::Bare => self.write_content(index, range.clone(), None),
        }
        if let Some(parent) = *parent {
            self.mark(Owner::Region(parent));
        }
    }

    /// Writes `part` of a region, with the regions inside it and with `edit` made.
    fn write_content(&mut self, index: usize, part: Range<usize>, mut edit: Option<&Edit>) {
        let regions = &self.unit.regions;
        let mut written = part.start;
        for &child in &regions[index].children {
            let range = &regions[child].range;
            self.put_edited(written..range.start, &mut edit);
            self.write_region(child);
            written = range.end;
        }
        self.put_edited(written..part.end, &mut edit);
    }

    /// Writes a stretch of the source. If the `pending` edit lies in it, that is made and taken.
    fn put_edited(&mut self, range: Range<usize>, pending: &mut Option<&Edit>) {
        match pending.take_if(|edit| edit.range.end <= range.end) {
            Some(edit) => {
                self.put_source(range.start..edit.range.start);
                self.put(&edit.text);
                self.put_source(edit.range.end..range.end);
            }
            None => self.put_source(range),
        }
    }

    /// Writes one mutant's copy of `part` of a region.
    fn write_copy(&mut self, index: usize, part: Range<usize>, (mutant, edit): Variant) {
        self.mark(Owner::Mutant(mutant));
        self.is_copy = true;
        self.write_content(index, part, Some(edit));
        self.is_copy = false;
        self.mark(Owner::Region(index));
    }

    /// Writes a chain of `if` and `else if`, with an arm for the original and for each mutant.
    ///
    /// The original comes first because gcc reports some errors only once. An error that all arms
    /// share must not be blamed on a mutant.
    fn write_statement(
        &mut self,
        index: usize,
        MutantSwitch { selector, variants }: &MutantSwitch,
    ) {
        let range = &self.unit.regions[index].range;
        self.put(format!("{{ if (!{selector}) {{ "));
        self.write_content(index, range.clone(), None);
        for (number, &variant) in (1..).zip(variants) {
            self.put(format!(" }} else if ({selector} == {number}) {{ "));
            self.write_copy(index, range.clone(), variant);
        }
        self.put(" } }");
    }

    /// Like [`Self::write_statement`], as a chain of `?:`. Each arm starts with `opening`, which
    /// must open one parenthesis.
    fn write_expression(
        &mut self,
        index: usize,
        MutantSwitch { selector, variants }: &MutantSwitch,
        in_place: Option<&Edit>,
        opening: &str,
    ) {
        let range = &self.unit.regions[index].range;
        self.put("(");
        if !variants.is_empty() {
            self.put(format!("!{selector} ? "));
        }
        self.put(opening);
        self.write_content(index, range.clone(), in_place);
        for (number, &variant) in (1..).zip(variants) {
            self.put(") : ");
            if number < variants.len() {
                self.put(format!("{selector} == {number} ? "));
            }
            self.put(opening);
            self.write_copy(index, range.clone(), variant);
        }
        self.put("))");
    }

    /// A static variable's initialiser must be constant, so it cannot hold a switch. This writes
    /// the declaration without its `const`, and then code that runs once and copies the value of
    /// the mutant that is on over the variable.
    fn write_static(&mut self, index: usize, MutantSwitch { selector, variants }: &MutantSwitch) {
        let Region { form, range, .. } = &self.unit.regions[index];
        let Form::Static { name, value, consts, is_local } = form else { return };
        let name = String::from_utf8_lossy(&self.unit.code[name.clone()]);

        let mut written = range.start;
        for keyword in consts {
            self.put_source(written..keyword.start);
            written = keyword.end;
        }
        self.put_source(written..range.end);

        if *is_local {
            self.put(" { static char covhound_done; if (!covhound_done) { covhound_done = 1;");
        } else {
            self.put(format!(
                " __attribute__((constructor(101))) static void covhound_start_{index}(void) {{ {{"
            ));
        }
        // A macro or a typedef may hide a `const`. The copy would then crash, so this makes the
        // compiler refuse it.
        self.put(format!(
            " (void)sizeof(char[__builtin_types_compatible_p(__typeof__({name}) *, const __typeof__({name}) *) ? -1 : 1]);"
        ));
        for (number, &variant) in (1..).zip(variants) {
            self.put(format!(
                " if ({selector} == {number}) {{ static __typeof__({name}) covhound_new = "
            ));
            self.write_copy(index, value.clone(), variant);
            self.put(format!(
                "; __builtin_memcpy((void *)&{name}, (void *)&covhound_new, sizeof {name}); }}"
            ));
        }
        self.put(" } }");
    }
}
