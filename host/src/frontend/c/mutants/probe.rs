//! Asks the compiler what the text alone cannot tell: which mutants do not compile, and where a
//! macro leaves no place for a switch.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, bail};

use super::packing::Schema;
use super::plan::Plan;
use super::region::{Form, Region};
use super::schema::Owner;
use super::walk::WHOLE_FILE;
use crate::frontend::diagnostics::{self, ErrorLines, FileLine};
use crate::frontend::mutants::Fit;
use crate::model::document::words;
use crate::sys::process::parallel_map;

/// These make gcc report every error, each on one line.
const ALL_ERRORS: [&str; 5] = [
    "-fsyntax-only",
    "-fmax-errors=0",
    "-Wno-fatal-errors",
    "-fdiagnostics-plain-output",
    "-fmessage-length=0",
];

/// One unit of a schema, with the offset at which each mutant's or region's part starts.
struct Written {
    text: Vec<u8>,
    line_starts: Vec<usize>,
    owners: Vec<(usize, Owner)>,
}

/// What the errors of one compilation point at.
#[derive(Default)]
struct Blame {
    mutants: Vec<usize>,
    /// Each after the index of its unit.
    regions: BTreeSet<(usize, usize)>,
    /// The words in the lines of the errors that are no mutant's.
    words: BTreeSet<String>,
    messages: String,
}

impl Plan<'_> {
    /// Takes mutants out of the schemata until each of them compiles.
    pub(super) fn probe(&mut self) -> Result<()> {
        // A copy of a region is written on one line, where a directive cannot stand.
        let is_directive = |line: &[u8]| line.trim_ascii_start().starts_with(b"#");
        for unit in &mut self.units {
            for region in unit.regions.iter_mut().filter(|region| region.form != Form::Bare) {
                if unit.code[region.range.clone()].split(|&byte| byte == b'\n').any(is_directive) {
                    region.form = Form::Bare;
                }
            }
        }
        self.set_apart_bare_mutants();

        // Once all else compiles, any error in a schema of macros must come from a macro.
        let (of_macros, others) = self.schemas().into_iter().partition(|each| each.is_of_macros);
        self.remove_errors(others)?;
        self.remove_errors(of_macros)
    }

    /// A mutant in a region that can have no switch must be built alone.
    fn set_apart_bare_mutants(&mut self) {
        for (index, mutant) in self.mutants.iter().enumerate() {
            let can_switch = self.units[mutant.unit].can_switch(self.regions[index]);
            if self.fits[index] == Fit::InSchema && !can_switch {
                self.fits[index] = Fit::Alone;
            }
        }
    }

    /// Compiles the sources of the schemata, and takes out what their errors point at, until there
    /// are none.
    fn remove_errors(&mut self, mut schemas: Vec<Schema>) -> Result<()> {
        let sources = self.build.compiler.sources.len();
        let mut pending = Vec::new();
        for (index, schema) in schemas.iter().enumerate() {
            let units: BTreeSet<_> =
                schema.slots.iter().map(|slot| self.mutants[slot[0]].unit).collect();
            // A source without mutants is the same in all schemata, unless a header has some.
            let needs_all = index == 0 || units.last().is_some_and(|&last| last >= sources);
            let differing = (0..sources).filter(|source| needs_all || units.contains(source));
            pending.extend(differing.map(|source| (index, source)));
        }
        while !pending.is_empty() {
            for schema in &mut schemas {
                for slot in &mut schema.slots {
                    slot.retain(|&mutant| self.fits[mutant] == Fit::InSchema);
                }
                schema.slots.retain(|slot| !slot.is_empty());
            }
            let mut trials = Vec::new();
            for &(schema, source) in &pending {
                let units = [source].into_iter().chain(sources..self.units.len());
                let written: Vec<_> =
                    units.map(|unit| (unit, self.written(unit, &schemas[schema]))).collect();
                trials.push(written);
            }
            let blames = parallel_map(&trials, |written| self.compile(written))?;

            let mut failed = Vec::new();
            let mut changed_units = BTreeSet::new();
            for ((schema, source), blame) in pending.into_iter().zip(blames) {
                if let Some(blame) = blame {
                    self.mend(blame, source, schemas[schema].is_of_macros, &mut changed_units)?;
                    failed.push((schema, source));
                }
            }
            self.set_apart_bare_mutants();
            pending = failed;
        }
        Ok(())
    }

    fn written(&self, unit: usize, schema: &Schema) -> Written {
        let mut writer = self.writer(unit, schema);
        writer.owners = Some(Vec::new());
        let writer = writer.finish();
        let line_ends = writer.text.iter().enumerate().filter(|(_, byte)| **byte == b'\n');
        let line_starts = [0].into_iter().chain(line_ends.map(|(at, _)| at + 1)).collect();
        Written { line_starts, owners: writer.owners.unwrap_or_default(), text: writer.text }
    }

    /// `written` is a source and then the headers, each after its index. Returns `None` if they
    /// compile.
    fn compile(&self, written: &[(usize, Written)]) -> Result<Option<Blame>> {
        let [(source, own), headers @ ..] = written else { return Ok(None) };
        let headers: Vec<_> = headers
            .iter()
            .map(|(unit, each)| (self.units[*unit].path.clone(), each.text.clone()))
            .collect();
        let mut compilation = self.build.compiler.command_for_text(*source, &own.text, &headers)?;
        let finished = self.build.compiler.try_cached(compilation.command.args(ALL_ERRORS), &[])?;
        if finished.succeeded() {
            return Ok(None);
        }
        let messages = String::from_utf8_lossy(&finished.stderr);
        // The last line may be cut short.
        let messages = &messages[..messages.rfind('\n').unwrap_or(0)];
        let mut paths = vec![compilation.path.canonicalize()?];
        if let Some(mirror) = &compilation.mirror {
            for (path, _) in &headers {
                paths.push(mirror.twin(path).canonicalize()?);
            }
        }

        let mut errors = diagnostics::lines_behind_errors(messages, &paths);
        let had_errors = !errors.is_empty();
        errors.retain(|error| !self.is_harmless_duplicate(error, written));
        if had_errors && errors.is_empty() {
            return Ok(None);
        }
        let mut blame = Blame { messages: messages.into(), ..Blame::default() };
        for ErrorLines { lines, .. } in errors {
            let suspects = owners_of(&lines, written);
            let mutant = suspects.iter().find(|(_, owner)| matches!(owner, Owner::Mutant(_)));
            match mutant
                .or(suspects.last())
                .copied()
                .unwrap_or((*source, Owner::Region(WHOLE_FILE)))
            {
                (_, Owner::Mutant(mutant)) => blame.mutants.push(mutant),
                (unit, Owner::Region(region)) => {
                    blame.regions.insert((unit, region));
                    let texts = lines.iter().filter_map(|&(file, line)| written[file].1.line(line));
                    blame.words.extend(texts.flat_map(words).map(String::from));
                }
            }
        }
        Ok(Some(blame))
    }

    /// In the trial, a `switch` has the labels of all its mutants beside its own. One of those may
    /// well have the value of another mutant's, or of the label that it replaces.
    fn is_harmless_duplicate(&self, error: &ErrorLines, written: &[(usize, Written)]) -> bool {
        let Some(earlier) = &error.earlier_label else { return false };
        let mutant =
            owners_of(&error.lines, written).into_iter().find_map(|(_, owner)| match owner {
                Owner::Mutant(mutant) => Some(mutant),
                Owner::Region(_) => None,
            });
        let Some(mutant) = mutant else { return false };
        // gcc points at the word `case`, which ends the line before that of the label's value.
        let next_lines: Vec<_> = earlier.iter().map(|&(file, line)| (file, line + 1)).collect();
        let own_label = (self.mutants[mutant].unit, Owner::Region(self.regions[mutant]));
        owners_of(earlier, written).iter().any(|(_, owner)| matches!(owner, Owner::Mutant(_)))
            || owners_of(&next_lines, written).contains(&own_label)
    }

    /// Takes out what the errors in a source point at. `changed_units` have lost switches since it
    /// was compiled, which may have mended it already.
    fn mend(
        &mut self,
        blame: Blame,
        source: usize,
        is_of_macros: bool,
        changed_units: &mut BTreeSet<usize>,
    ) -> Result<()> {
        // An error in a mutant's copy is that mutant's fault only if everything else compiles.
        if blame.regions.is_empty() && !blame.mutants.is_empty() {
            for mutant in blame.mutants {
                self.fits[mutant] = Fit::DoesNotCompile;
            }
            return Ok(());
        }
        let mut units: BTreeSet<_> = blame.regions.iter().map(|(unit, _)| *unit).collect();
        if units.is_empty() || is_of_macros {
            units.insert(source);
            units.extend(self.build.compiler.sources.len()..self.units.len());
        }
        if !units.is_disjoint(changed_units) {
            return Ok(());
        }
        changed_units.extend(&units);

        let mut is_mended = false;
        if is_of_macros {
            // The error may lie at a use of the macro, as when that is assigned to.
            is_mended = self.make_macros_bare(&units, |unit, body, name| {
                blame.words.contains(name)
                    || blame
                        .regions
                        .iter()
                        .any(|&(at, region)| at == unit && body.contains(&region))
            }) || self.make_macros_bare(&units, |_, _, _| true);
        } else {
            for &unit in &units {
                let own =
                    blame.regions.iter().filter(|(at, _)| *at == unit).map(|(_, region)| *region);
                is_mended |= remove_switches(&mut self.units[unit].regions, own.collect());
            }
            // A header's function may be called where the source needs a constant.
            for unit in self.build.compiler.sources.len()..self.units.len() {
                if !is_mended {
                    is_mended = make_bare(&mut self.units[unit].regions, vec![WHOLE_FILE]);
                }
            }
        }
        if !is_mended {
            bail!("cannot prepare {} for mutation:\n{}", self.units[source].name, blame.messages);
        }
        Ok(())
    }

    /// `is_meant` is given a macro's unit, its regions and its name. Returns whether any changed.
    fn make_macros_bare(
        &mut self,
        units: &BTreeSet<usize>,
        is_meant: impl Fn(usize, &[usize], &str) -> bool,
    ) -> bool {
        let mut has_changed = false;
        for &index in units {
            let unit = &mut self.units[index];
            let mut bodies = BTreeMap::<_, Vec<_>>::new();
            for region in 0..unit.regions.len() {
                if let Some((body, name)) = unit.macro_around(region) {
                    bodies.entry((body, name.to_owned())).or_default().push(region);
                }
            }
            for ((body, name), regions) in bodies {
                if is_meant(index, &regions, &name) {
                    has_changed |= make_bare(&mut unit.regions, vec![body]);
                }
            }
        }
        has_changed
    }
}

impl Written {
    /// Lines count from 1.
    fn line(&self, number: usize) -> Option<&[u8]> {
        let start = *self.line_starts.get(number.checked_sub(1)?)?;
        Some(&self.text[start..self.line_starts.get(number).copied().unwrap_or(self.text.len())])
    }
}

/// The unit of each line, and what the line was written for.
fn owners_of(lines: &[FileLine], written: &[(usize, Written)]) -> Vec<(usize, Owner)> {
    let owner_of = |&(file, line): &FileLine| {
        let (unit, Written { line_starts, owners, .. }) = &written[file];
        let start = *line_starts.get(line.checked_sub(1)?)?;
        let index = owners.partition_point(|(at, _)| *at <= start).checked_sub(1)?;
        Some((*unit, owners[index].1))
    };
    lines.iter().filter_map(owner_of).collect()
}

/// Makes the blamed regions bare. If they already are, the fault lies further out, so their parents
/// are tried next. Returns false if no region is left to change.
fn remove_switches(regions: &mut [Region], mut blamed: BTreeSet<usize>) -> bool {
    if blamed.is_empty() {
        blamed.insert(WHOLE_FILE);
    }
    loop {
        let mut suspects: Vec<_> = blamed.iter().copied().filter(|&at| at != WHOLE_FILE).collect();
        if blamed.contains(&WHOLE_FILE) {
            // A variable that is declared twice may have lost its `const` in only one place, and
            // the error can then be at the other.
            let is_static = |&at: &usize| matches!(regions[at].form, Form::Static { .. });
            suspects.extend((0..regions.len()).filter(is_static));
            if suspects.is_empty() {
                suspects.push(WHOLE_FILE);
            }
        }
        if make_bare(regions, suspects) {
            return true;
        }
        if blamed.iter().eq([&WHOLE_FILE]) {
            return false;
        }
        blamed = blamed.iter().map(|&at| regions[at].parent.unwrap_or(WHOLE_FILE)).collect();
    }
}

/// Makes these regions and all regions inside them bare. Returns whether that changed any.
fn make_bare(regions: &mut [Region], mut pending: Vec<usize>) -> bool {
    let mut has_changed = false;
    while let Some(at) = pending.pop() {
        // A macro's body has no switch of its own, and must stay known as one.
        if !matches!(regions[at].form, Form::Bare | Form::Macro(_)) {
            has_changed = true;
            regions[at].form = Form::Bare;
        }
        pending.extend(&regions[at].children);
    }
    has_changed
}
