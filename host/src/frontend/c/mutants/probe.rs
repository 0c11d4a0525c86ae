//! Asks the compiler what the text alone cannot tell: which lines `#if` skips, which mutants do not
//! compile, and where a macro leaves no place for a switch.

use std::collections::BTreeSet;

use anyhow::{Result, bail};

use super::plan::Plan;
use super::region::{Form, Region};
use super::schema::{Owner, Schema};
use super::walk::WHOLE_FILE;
use crate::frontend::c::blanking::line_marker;
use crate::frontend::c::compiler::Compiler;
use crate::frontend::diagnostics;
use crate::frontend::mutants::Fit;
use crate::sys::tool::run_tool;

/// These make gcc report every error, each on one line.
const ALL_ERRORS: [&str; 5] = [
    "-fsyntax-only",
    "-fmax-errors=0",
    "-Wno-fatal-errors",
    "-fdiagnostics-plain-output",
    "-fmessage-length=0",
];

/// The lines, counted from 0, that hold no code once the directives have been obeyed.
pub fn skipped_lines(compiler: &Compiler, unit: usize, code: &[u8]) -> Result<BTreeSet<usize>> {
    let mut compilation = compiler.command_for_text(unit, code)?;
    let finished = run_tool(compilation.command.args(["-E", "-fdirectives-only"]))?;
    if !finished.succeeded() {
        return Ok(BTreeSet::new());
    }
    let mut skipped: BTreeSet<_> = (0..code.split(|&byte| byte == b'\n').count()).collect();
    let mut include_depth = 0;
    let mut line_number = 0usize;
    for line in finished.stdout.split(|&byte| byte == b'\n') {
        if let Some((next_number, _)) = line_marker(line) {
            // After the file name, the flag 1 enters an included file and the flag 2 leaves one.
            let flags = line.rsplit(|&byte| byte == b'"').next().unwrap_or_default();
            include_depth += i32::from(flags.contains(&b'1')) - i32::from(flags.contains(&b'2'));
            line_number = next_number as usize;
            continue;
        }
        let is_code = line.trim_ascii().first().is_some_and(|&first| first != b'#');
        if include_depth == 0 && is_code {
            skipped.remove(&line_number.wrapping_sub(1));
        }
        line_number += 1;
    }
    Ok(skipped)
}

/// What the errors of one compilation point at.
#[derive(Default)]
struct Blame {
    mutants: Vec<usize>,
    regions: BTreeSet<usize>,
}

impl Plan<'_> {
    /// Takes mutants out of the schemata until each of them compiles.
    pub(super) fn probe(&mut self) -> Result<()> {
        // A copy of a region is written on one line, where a directive cannot stand.
        let is_directive = |line: &[u8]| line.trim_ascii_start().starts_with(b"#");
        for unit in &mut self.units {
            for region in &mut unit.regions {
                if unit.code[region.range.clone()].split(|&byte| byte == b'\n').any(is_directive) {
                    region.form = Form::Bare;
                }
            }
        }
        self.set_apart_bare_mutants();

        for mut schema in self.schemas() {
            for unit in 0..self.units.len() {
                while self.remove_errors(unit, &schema)? {
                    self.set_apart_bare_mutants();
                    for slot in &mut schema.slots {
                        slot.retain(|&mutant| self.fits[mutant] == Fit::InSchema);
                    }
                    schema.slots.retain(|slot| !slot.is_empty());
                }
            }
        }
        Ok(())
    }

    /// A mutant in a region that can have no switch must be built alone.
    fn set_apart_bare_mutants(&mut self) {
        for (index, mutant) in self.mutants.iter().enumerate() {
            let region = &self.units[mutant.unit].regions[self.regions[index]];
            if self.fits[index] == Fit::InSchema && region.form == Form::Bare {
                self.fits[index] = Fit::Alone;
            }
        }
    }

    /// Compiles one source of a schema, and takes out what its errors point at. Returns whether
    /// there were any.
    fn remove_errors(&mut self, unit: usize, schema: &Schema) -> Result<bool> {
        let mut writer = self.writer(unit, schema);
        writer.owners = Some(Vec::new());
        let written = writer.finish();
        let text = written.text;
        let owners = written.owners.unwrap_or_default();

        let compiler = &self.build.compiler;
        let mut compilation = compiler.command_for_text(unit, &text)?;
        let finished = run_tool(compilation.command.args(ALL_ERRORS))?;
        if finished.succeeded() {
            return Ok(false);
        }
        let messages = String::from_utf8_lossy(&finished.stderr);
        // The last line may be cut short.
        let messages = &messages[..messages.rfind('\n').unwrap_or(0)];
        let errors =
            diagnostics::lines_behind_errors(messages, &compilation.path.to_string_lossy());
        let blame = blame(&errors, &text, &owners);

        // An error in a mutant's copy is that mutant's fault only if everything else compiles.
        if blame.regions.is_empty() && !blame.mutants.is_empty() {
            for mutant in blame.mutants {
                self.fits[mutant] = Fit::DoesNotCompile;
            }
        } else if !remove_switches(&mut self.units[unit].regions, blame.regions) {
            bail!("cannot prepare {} for mutation:\n{messages}", compiler.sources[unit].name);
        }
        Ok(true)
    }
}

/// `errors` holds the lines behind each error, and `owners` the offset in `text` at which each
/// mutant's or region's part starts.
fn blame(errors: &[Vec<usize>], text: &[u8], owners: &[(usize, Owner)]) -> Blame {
    let line_ends = text.iter().enumerate().filter(|(_, byte)| **byte == b'\n');
    let line_starts: Vec<_> = [0].into_iter().chain(line_ends.map(|(at, _)| at + 1)).collect();
    let owner_of = |&line: &usize| {
        let start = *line_starts.get(line.checked_sub(1)?)?;
        let index = owners.partition_point(|(at, _)| *at <= start).checked_sub(1)?;
        Some(owners[index].1)
    };
    let mut blame = Blame::default();
    for lines in errors {
        let suspects: Vec<_> = lines.iter().filter_map(owner_of).collect();
        let mutant = suspects.iter().find(|owner| matches!(owner, Owner::Mutant(_)));
        match mutant.or(suspects.last()).copied().unwrap_or(Owner::Region(WHOLE_FILE)) {
            Owner::Mutant(mutant) => blame.mutants.push(mutant),
            Owner::Region(region) => {
                blame.regions.insert(region);
            }
        }
    }
    blame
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
        has_changed |= regions[at].form != Form::Bare;
        regions[at].form = Form::Bare;
        pending.extend(&regions[at].children);
    }
    has_changed
}
