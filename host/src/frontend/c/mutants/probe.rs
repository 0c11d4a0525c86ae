//! Asks the compiler what the text alone cannot tell: which lines `#if` skips, which mutants do not
//! compile, and where a macro keeps a switch from standing.

use std::collections::BTreeSet;

use anyhow::{Result, bail};

use super::schema::{Owner, Schema};
use super::{Fit, Form, Plan};
use crate::frontend::c::blanking::line_marker;
use crate::frontend::c::build::Build;
use crate::sys::tool::run_tool;

const PLAIN_ERRORS: [&str; 5] = [
    "-fsyntax-only",
    "-fmax-errors=0",
    "-Wno-fatal-errors",
    "-fdiagnostics-plain-output",
    "-fmessage-length=0",
];

/// Counted from 0.
pub fn skipped_lines(build: &Build, unit: usize, code: &[u8]) -> Result<BTreeSet<usize>> {
    let (mut command, _folder, _) = build.cc_on_text(unit, code)?;
    let finished = run_tool(command.args(["-E", "-fdirectives-only"]))?;
    let lines = code.split(|&byte| byte == b'\n').count();
    let mut skipped: BTreeSet<_> = (0..lines).filter(|_| finished.succeeded()).collect();
    let (mut depth, mut number) = (0, 0usize);
    for line in finished.stdout.split(|&byte| byte == b'\n') {
        if let Some((next, _)) = line_marker(line) {
            let flags = line.rsplit(|&byte| byte == b'"').next().unwrap_or_default();
            depth += i32::from(flags.contains(&b'1')) - i32::from(flags.contains(&b'2'));
            number = next as usize;
            continue;
        }
        if depth == 0 && line.trim_ascii().first().is_some_and(|&first| first != b'#') {
            skipped.remove(&number.wrapping_sub(1));
        }
        number += 1;
    }
    Ok(skipped)
}

/// For each error, its lines in `file`: its own, and those of the macro calls and templates that it came through.
fn error_lines(messages: &str, file: &str) -> Vec<Vec<usize>> {
    let (mut errors, mut callers) = (Vec::<Vec<usize>>::new(), Vec::new());
    for message in messages.lines() {
        let line = message
            .strip_prefix(file)
            .and_then(|rest| rest.split(':').nth(1)?.parse::<usize>().ok());
        if message.contains(" error: ") {
            errors.push(
                line.into_iter().chain(callers.drain(..).filter(|_| line.is_none())).collect(),
            );
        } else if message.contains(" note: in expansion of macro") {
            errors.last_mut().into_iter().for_each(|lines| lines.extend(line));
        } else if message.contains(" required from here") {
            callers.extend(line);
        }
    }
    errors
}

impl Plan<'_> {
    /// Sorts out the mutants, until each schema compiles.
    pub(super) fn probe(&mut self) -> Result<()> {
        // A directive cannot stand in a copy on one line.
        for unit in &mut self.units {
            let is_directive = |line: &[u8]| line.trim_ascii_start().starts_with(b"#");
            for region in &mut unit.regions {
                if unit.code[region.range.clone()].split(|&byte| byte == b'\n').any(is_directive) {
                    region.form = Form::Bare;
                }
            }
        }
        self.set_apart();
        for mut schema in self.schemas() {
            for unit in 0..self.units.len() {
                while self.mend(unit, &schema)? {
                    self.set_apart();
                    schema
                        .slots
                        .iter_mut()
                        .for_each(|slot| slot.retain(|&mutant| self.fits[mutant] == Fit::InSchema));
                    schema.slots.retain(|slot| !slot.is_empty());
                }
            }
        }
        Ok(())
    }

    fn set_apart(&mut self) {
        for ((fit, mutant), &region) in self.fits.iter_mut().zip(&self.mutants).zip(&self.regions) {
            if *fit == Fit::InSchema && self.units[mutant.unit].regions[region].form == Form::Bare {
                *fit = Fit::Alone;
            }
        }
    }

    /// Compiles one source of a schema, and takes out what the errors point at. Says whether there were any.
    fn mend(&mut self, unit: usize, schema: &Schema) -> Result<bool> {
        let mut writer = self.writer(unit, schema);
        writer.owners = Some(Vec::new());
        let written = writer.finish();
        let (text, owners) = (written.text, written.owners.unwrap_or_default());
        let (mut command, _folder, path) = self.build.cc_on_text(unit, &text)?;
        let finished = run_tool(command.args(PLAIN_ERRORS))?;
        if finished.succeeded() {
            return Ok(false);
        }
        let breaks = text.iter().enumerate().filter(|(_, byte)| **byte == b'\n');
        let starts: Vec<_> = [0].into_iter().chain(breaks.map(|(at, _)| at + 1)).collect();
        let owner = |&line: &usize| {
            let start = *starts.get(line.checked_sub(1)?)?;
            Some(owners[owners.partition_point(|(at, _)| *at <= start).checked_sub(1)?].1)
        };
        let messages = String::from_utf8_lossy(&finished.stderr);
        // The last line may be cut short.
        let whole = &messages[..messages.rfind('\n').unwrap_or(0)];
        let (mut mutants, mut regions) = (Vec::new(), BTreeSet::new());
        for lines in error_lines(whole, &path.to_string_lossy()) {
            let blamed: Vec<_> = lines.iter().filter_map(owner).collect();
            match blamed.iter().find(|owner| matches!(owner, Owner::Mutant(_))).or(blamed.last()) {
                Some(&Owner::Mutant(mutant)) => mutants.push(mutant),
                Some(&Owner::Region(region)) => _ = regions.insert(region),
                None => _ = regions.insert(0),
            }
        }
        // Only where all else compiles is an error in a copy the mutant's own.
        if regions.is_empty() && !mutants.is_empty() {
            mutants.into_iter().for_each(|mutant| self.fits[mutant] = Fit::DoesNotCompile);
        } else if !self.strip(unit, regions) {
            bail!("cannot prepare {} for mutation:\n{whole}", self.build.sources[unit].name);
        }
        Ok(true)
    }

    /// Makes these regions and all in them bare. If they are already, the fault lies further out.
    fn strip(&mut self, unit: usize, mut blamed: BTreeSet<usize>) -> bool {
        let regions = &mut self.units[unit].regions;
        blamed.extend(blamed.is_empty().then_some(0));
        // Where a variable is declared twice, the second may be the one that has lost its `const`.
        let statics = |regions: &[super::Region]| {
            (0..regions.len())
                .filter(|&at| matches!(regions[at].form, Form::Static { .. }))
                .collect::<Vec<_>>()
        };
        while !blamed.is_empty() {
            let mut waiting: Vec<_> =
                blamed.iter().copied().filter(|&region| region != 0).collect();
            if blamed.contains(&0) {
                let statics = statics(regions);
                waiting.extend(if statics.is_empty() && waiting.is_empty() {
                    vec![0]
                } else {
                    statics
                });
            }
            let mut has_changed = false;
            while let Some(region) = waiting.pop() {
                has_changed |=
                    std::mem::replace(&mut regions[region].form, Form::Bare) != Form::Bare;
                waiting.extend(&regions[region].children);
            }
            if has_changed {
                return true;
            }
            let is_last_try = blamed.iter().eq([&0]);
            blamed = blamed
                .iter()
                .filter(|_| !is_last_try)
                .map(|&region| regions[region].parent.unwrap_or(0))
                .collect();
        }
        false
    }
}
