//! Writes a source out again as a mutant schema: one program that holds many mutants, of which a
//! switch picks one at run time. Each condition is also wrapped in a call that records the path.
//!
//! For example, the condition `a < b` with one mutant becomes
//! `covhound_decides(7, (!covhound_variant(0) ? !!(a < b) : !!(a <= b)))`.

use std::collections::BTreeMap;
use std::ops::Range;

use super::packing::Schema;
use super::plan::Plan;
use super::region::{Form, Region, Unit};
use super::walk::WHOLE_FILE;
use crate::model::language::Language;
use crate::model::mutant::Edit;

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
    language: Language,
    /// For each region that has mutants in the schema, its slot and those mutants.
    variants: BTreeMap<usize, (usize, Vec<Variant<'a>>)>,
    /// For the region of each `switch` whose labels have mutants in the schema, its slot.
    slots_of_statements: BTreeMap<usize, usize>,
    /// A region and an edit that is made in it directly, with no switch.
    in_place: Option<(usize, &'a Edit)>,
    /// Whether a mutant's copy of a region is being written. A copy has no line breaks, so that the
    /// original lines keep their numbers.
    is_copy: bool,
    /// Whether the body of a macro is being written. Its conditions are no part of the path, since
    /// it may be used where C wants a constant.
    in_macro: bool,
    pub text: Vec<u8>,
    /// If this is set, each owner's text starts on a new line, and its offset is recorded here.
    pub owners: Option<Vec<(usize, Owner)>>,
}

impl Plan<'_> {
    pub(super) fn writer(&self, unit: usize, schema: &Schema) -> Writer<'_> {
        let own =
            schema.slots.iter().enumerate().filter(|(_, slot)| self.mutants[slot[0]].unit == unit);
        let variants = own.map(|(slot, mutants)| {
            let edits = mutants.iter().map(|&mutant| (mutant, &self.mutants[mutant].edit));
            (self.regions[mutants[0]], (slot, edits.collect()))
        });
        let statements = self.label_mutants(schema).into_keys().zip(schema.slots.len()..);
        let statements = statements.filter(|((owner, _), _)| *owner == unit);
        Writer {
            unit: &self.units[unit],
            language: self.build.compiler.language(),
            variants: variants.collect(),
            slots_of_statements: statements.map(|((_, region), slot)| (region, slot)).collect(),
            in_place: None,
            is_copy: false,
            in_macro: false,
            text: Vec::new(),
            owners: None,
        }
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
            self.text.extend(if self.in_macro { &b"\\\n"[..] } else { b"\n" });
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

        let was_in_macro = self.in_macro;
        self.in_macro |= matches!(form, Form::Macro(_));
        self.mark(Owner::Region(index));
        match form {
            Form::Case if self.in_macro => {}
            Form::Condition if self.in_macro && !switch.variants.is_empty() => {
                self.write_expression(index, &switch, None, "!!(");
            }
            Form::Selector if !self.is_copy => self.write_selector(index),
            Form::LabelsEnd if !self.is_copy && self.owners.is_some() => {
                self.write_new_labels(index)
            }
            Form::Case => self.put(format!(" covhound_decides({point}, 1);")),
            Form::Condition if !self.in_macro => {
                self.put(format!(" covhound_decides({point}, "));
                self.write_expression(index, &switch, in_place, "!!(");
                self.put(")");
            }
            _ if switch.variants.is_empty() => self.write_content(index, range.clone(), in_place),
            Form::Value => self.write_expression(index, &switch, None, "("),
            Form::Statement => self.write_statement(index, &switch),
            Form::Static { .. } => self.write_static(index, &switch),
            _ => self.write_content(index, range.clone(), None),
        }
        if let Some(parent) = *parent {
            self.mark(Owner::Region(parent));
        }
        self.in_macro = was_in_macro;
    }

    /// Writes `part` of a region, with the regions inside it and with `edit` made.
    fn write_content(&mut self, index: usize, part: Range<usize>, mut edit: Option<&Edit>) {
        let regions = &self.unit.regions;
        let mut written = part.start;
        for &child in &regions[index].children {
            let range = &regions[child].range;
            // An edit that leaves code out takes the regions in that code with it.
            if edit
                .is_some_and(|edit| edit.range.start <= range.start && range.end <= edit.range.end)
            {
                continue;
            }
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

    /// The labels of the `switch` that a region belongs to, each with its slot and its mutants.
    fn mutated_labels(&self, region: usize) -> Vec<(usize, usize, Vec<Variant<'a>>)> {
        let regions = &self.unit.regions;
        let siblings = regions[region].parent.map_or(&[][..], |parent| &regions[parent].children);
        let labels = siblings.iter().filter(|&&each| regions[each].form == Form::Label);
        let with_mutants = |&label: &usize| {
            let (slot, variants) = self.variants.get(&label)?;
            Some((label, *slot, variants.clone()))
        };
        labels.filter_map(with_mutants).collect()
    }

    /// A label must be constant, and a copy of the whole `switch` for each of its mutants would
    /// grow with the square of its size. But changing `case 3:` to `case 4:` is the same as
    /// swapping 3 and 4 in the value, since no other label can be 4.
    fn write_selector(&mut self, index: usize) {
        let Region { range, parent, .. } = &self.unit.regions[index];
        let Some(own_slot) = parent.and_then(|parent| self.slots_of_statements.get(&parent)) else {
            return self.write_content(index, range.clone(), None);
        };
        let auto = if self.language == Language::Cpp { "auto" } else { "__auto_type" };
        self.put(format!("({{ covhound_variant({own_slot}); {auto} covhound_value = +("));
        self.write_content(index, range.clone(), None);
        self.put("); __typeof__(covhound_value) covhound_old, covhound_new;");
        for (label, slot, variants) in self.mutated_labels(index) {
            let range = &self.unit.regions[label].range;
            self.put(" covhound_old = (");
            self.is_copy = true;
            self.put_source(range.clone());
            self.is_copy = false;
            self.put(");");
            for (number, variant) in (1..).zip(variants) {
                self.put(" covhound_new = (");
                self.write_copy(label, range.clone(), variant);
                self.mark(Owner::Region(index));
                self.put(format!(
                    "); if (((covhound_value == covhound_old) | (covhound_value == covhound_new)) \
                     && covhound_variant({slot}) == {number}) \
                     covhound_value ^= covhound_old ^ covhound_new;"
                ));
            }
        }
        self.put(" covhound_value; })");
    }

    /// Adds each mutant's label to the `switch`, so that the compiler tells which have a value that
    /// is taken. This is only for the trial compilation.
    fn write_new_labels(&mut self, index: usize) {
        for (label, _, variants) in self.mutated_labels(index) {
            for (mutant, edit) in variants {
                self.mark(Owner::Mutant(mutant));
                self.is_copy = true;
                self.put(" case ");
                self.write_content(label, self.unit.regions[label].range.clone(), Some(edit));
                self.put(": ;");
                self.is_copy = false;
            }
        }
    }

    /// A static variable's initialiser must be constant, so it cannot hold a switch. This writes
    /// the declaration without its `const`, and then code that runs once and copies the value of
    /// the mutant that is on over the variable.
    fn write_static(&mut self, index: usize, MutantSwitch { selector, variants }: &MutantSwitch) {
        let Region { form, range, .. } = &self.unit.regions[index];
        let Form::Static { name, value, consts, is_local, elements } = form else { return };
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
        self.put(format!(" switch ({selector}) {{"));
        for (number, &variant @ (_, edit)) in (1..).zip(variants) {
            let element = elements.partition_point(|element| element.end <= edit.range.start);
            let (target, part) = match elements.get(element) {
                Some(part) => (format!("{name}[{element}]"), part),
                None => (name.to_string(), value),
            };
            self.put(format!(" case {number}: {{ static __typeof__({target}) covhound_new = "));
            self.write_copy(index, part.clone(), variant);
            self.put(format!(
                "; __builtin_memcpy((void *)&{target}, (void *)&covhound_new, sizeof {target}); \
                 break; }}"
            ));
        }
        self.put(" } } }");
    }
}
