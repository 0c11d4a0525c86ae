//! Writes a source out again, with notes of its path and a copy of a region for each mutant in it.

use std::collections::BTreeMap;
use std::ops::Range;

use super::{Fit, Form, Plan, Region, Unit};
use crate::model::mutant::Edit;

/// Each run scans and clears the counters of all the copies, so one schema must not grow without end.
const MOST_MUTANTS: usize = 4000;
const MOST_COPIED_BYTES: usize = 1 << 20;

/// Mutants that are compiled together.
#[derive(Default)]
pub struct Schema {
    /// The mutants of one region share a slot, and are its variants from 1 on.
    pub slots: Vec<Vec<usize>>,
}

/// Whose text a line of a probe holds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Owner {
    Mutant(usize),
    Region(usize),
}

/// A mutant's index, and its edit.
type Variant<'a> = (usize, &'a Edit);

pub(super) struct Writer<'a> {
    unit: &'a Unit,
    /// By region, with its slot.
    variants: BTreeMap<usize, (usize, Vec<Variant<'a>>)>,
    /// The one edit that is made in place, and its region.
    in_place: Option<(usize, &'a Edit)>,
    /// Inside a mutant's copy, which lies on one line so that the original's keep their numbers.
    is_copy: bool,
    pub text: Vec<u8>,
    /// For a probe, where each owner starts on a new line.
    pub owners: Option<Vec<(usize, Owner)>>,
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
        let (mut schemas, mut count, mut bytes) = (vec![Schema::default()], 0, 0);
        for ((unit, region), mutants) in by_region {
            let size = self.units[unit].regions[region].range.len().max(1);
            for slot in mutants.chunks((MOST_COPIED_BYTES / size).clamp(1, MOST_MUTANTS)) {
                if count > 0
                    && (count + slot.len() > MOST_MUTANTS
                        || bytes + slot.len() * size > MOST_COPIED_BYTES)
                {
                    schemas.push(Schema::default());
                    (count, bytes) = (0, 0);
                }
                (count, bytes) = (count + slot.len(), bytes + slot.len() * size);
                schemas.last_mut().into_iter().for_each(|schema| schema.slots.push(slot.into()));
            }
        }
        schemas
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

impl<'a> Writer<'a> {
    pub fn finish(mut self) -> Self {
        self.region(0);
        self
    }

    fn put(&mut self, text: impl AsRef<[u8]>) {
        self.text.extend(text.as_ref());
    }

    fn copy(&mut self, range: Range<usize>) {
        let code = &self.unit.code[range];
        if !self.is_copy {
            return self.put(code);
        }
        for line in code.split_inclusive(|&byte| byte == b'\n') {
            match line.strip_suffix(b"\n").map(<[u8]>::trim_ascii_end) {
                Some([continued @ .., b'\\']) => self.put(continued),
                Some(line) => self.put([line, b" "].concat()),
                None => self.put(line),
            }
        }
    }

    fn mark(&mut self, owner: Owner) {
        if let Some(owners) = self.owners.as_mut().filter(|_| !self.is_copy) {
            self.text.push(b'\n');
            owners.push((self.text.len(), owner));
        }
    }

    /// A part of a region, with its children and with `edit` made.
    fn content(&mut self, index: usize, part: Range<usize>, mut edit: Option<&Edit>) {
        let (regions, mut at) = (&self.unit.regions, part.start);
        let children = regions[index]
            .children
            .iter()
            .map(|&child| (regions[child].range.clone(), Some(child)));
        for (range, child) in children.chain([(part.end..part.end, None)]) {
            if let Some(edit) = edit.take_if(|edit| edit.range.end <= range.start) {
                self.copy(at..edit.range.start);
                self.put(&edit.text);
                at = edit.range.end;
            }
            self.copy(at..range.start);
            child.into_iter().for_each(|child| self.region(child));
            at = range.end;
        }
    }

    fn variant(&mut self, index: usize, part: Range<usize>, (mutant, edit): Variant) {
        self.mark(Owner::Mutant(mutant));
        self.is_copy = true;
        self.content(index, part, Some(edit));
        self.is_copy = false;
        self.mark(Owner::Region(index));
    }

    fn region(&mut self, index: usize) {
        let Region { form, range, parent, .. } = &self.unit.regions[index];
        let in_place = self.in_place.filter(|(region, _)| *region == index).map(|(_, edit)| edit);
        let (slot, variants) =
            self.variants.get(&index).filter(|_| !self.is_copy).cloned().unwrap_or_default();
        let (point, variant) = (self.unit.first_point + index, format!("covhound_variant({slot})"));
        self.mark(Owner::Region(index));
        match form {
            Form::Case => self.put(format!(" covhound_decides({point}, 1);")),
            Form::Condition => {
                self.put(format!(" covhound_decides({point}, "));
                self.choice(index, &variant, &variants, in_place, "!!(");
                self.put(")");
            }
            _ if variants.is_empty() => self.content(index, range.clone(), in_place),
            Form::Value => self.choice(index, &variant, &variants, None, "("),
            Form::Statement => {
                // The original comes first here and in `choice`, since gcc reports some errors only once.
                self.put(format!("{{ if (!{variant}) {{ "));
                self.content(index, range.clone(), None);
                for (number, &each) in (1..).zip(&variants) {
                    self.put(format!(" }} else if ({variant} == {number}) {{ "));
                    self.variant(index, range.clone(), each);
                }
                self.put(" } }");
            }
            Form::Static { .. } => self.overwriting(index, &variant, &variants),
            Form::Bare => self.content(index, range.clone(), None),
        }
        parent.iter().for_each(|&parent| self.mark(Owner::Region(parent)));
    }

    fn choice(
        &mut self,
        index: usize,
        variant: &str,
        variants: &[Variant],
        edit: Option<&Edit>,
        open: &str,
    ) {
        let range = &self.unit.regions[index].range;
        self.put(if variants.is_empty() {
            format!("({open}")
        } else {
            format!("(!{variant} ? {open}")
        });
        self.content(index, range.clone(), edit);
        for (number, &each) in (1..).zip(variants) {
            let is_last = number == variants.len();
            self.put(if is_last {
                format!(") : {open}")
            } else {
                format!(") : {variant} == {number} ? {open}")
            });
            self.variant(index, range.clone(), each);
        }
        self.put("))");
    }

    /// The declaration without its `const`, and code that runs once and copies a mutant's value over it.
    fn overwriting(&mut self, index: usize, variant: &str, variants: &[Variant]) {
        let Region { form: Form::Static { name, value, consts, is_local }, range, .. } =
            &self.unit.regions[index]
        else {
            return;
        };
        let (name, mut at) = (String::from_utf8_lossy(&self.unit.code[name.clone()]), range.start);
        for word in consts.iter().chain([&(range.end..range.end)]) {
            self.copy(at..word.start);
            at = word.end;
        }
        self.put(match is_local {
            true => " { static char covhound_done; if (!covhound_done) { covhound_done = 1;".into(),
            false => format!(
                " __attribute__((constructor(101))) static void covhound_start_{index}(void) {{ {{"
            ),
        });
        // A `const` that a macro or a typedef hides must fail here, and not at run time.
        self.put(format!(
            " (void)sizeof(char[__builtin_types_compatible_p(__typeof__({name}) *, const __typeof__({name}) *) ? -1 : 1]);"
        ));
        for (number, &each) in (1..).zip(variants) {
            self.put(format!(
                " if ({variant} == {number}) {{ static __typeof__({name}) covhound_new = "
            ));
            self.variant(index, value.clone(), each);
            self.put(format!(
                "; __builtin_memcpy((void *)&{name}, (void *)&covhound_new, sizeof {name}); }}"
            ));
        }
        self.put(" } }");
    }
}
