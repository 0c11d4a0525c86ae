//! Lists the mutants of a build.

use anyhow::{Context, Result};

use super::constants::Constants;
use super::plan::Plan;
use super::probe;
use super::region::Unit;
use super::walk::{self, Site, Walked};
use crate::frontend::c::blanking::blanked;
use crate::frontend::c::build::CBuild;
use crate::frontend::c::deep_stack::with_deep_stack;
use crate::frontend::c::documents::documents;
use crate::frontend::c::folder::ProgramKind;
use crate::frontend::c::object_file::with_object;
use crate::frontend::c::{dwarf, syntax};
use crate::frontend::mutants::{Fit, Sample};
use crate::model::coverage::Place;
use crate::model::language::Language;
use crate::model::mutant::Mutant;
use crate::sys::rng::Rng;

impl<'a> Plan<'a> {
    pub fn new(build: &'a CBuild, sample: Option<Sample>) -> Result<Self> {
        let sources = &build.compiler.sources;
        let place = |unit: usize, row: usize| Place {
            file: sources[unit].name.clone(),
            line: row as u32 + 1,
        };
        let constants = Constants::of(&documents(&build.compiler)?);

        let mut units = Vec::new();
        let mut sites = Vec::new();
        let mut unparsed = Vec::new();
        let mut first_point = 0;
        for (unit, source) in sources.iter().enumerate() {
            let code = blanked(&source.text);
            let walked = walk_source(build, unit, &code, &constants)?;
            unparsed.extend(walked.unparsed_rows.into_iter().map(|row| place(unit, row)));
            if unit < build.measured_sources().len() {
                sites.extend(walked.sites.into_iter().map(|site| (unit, site)));
            }
            let region_count = walked.regions.len();
            units.push(Unit { code, regions: walked.regions, first_point });
            first_point += region_count;
        }

        let total = sites.len();
        let mut mutants = Vec::new();
        let mut regions = Vec::new();
        for (unit, Site { edit, start, region, in_condition }) in choose(sites, sample) {
            let place = place(unit, start.row);
            mutants.push(Mutant { edit, unit, place, column: start.column + 1, in_condition });
            regions.push(region);
        }
        let fits = vec![Fit::InSchema; mutants.len()];
        let mut plan = Self { build, units, mutants, regions, fits, total, unparsed };
        with_deep_stack(|| plan.probe())??;
        Ok(plan)
    }
}

/// Finds the regions of one source, and every edit that applies to it.
fn walk_source(build: &CBuild, unit: usize, code: &[u8], constants: &Constants) -> Result<Walked> {
    let compiler = &build.compiler;
    let variables =
        with_object(&compiler.folder.object(ProgramKind::Plain, unit), dwarf::variables)?;
    let skipped = probe::skipped_lines(compiler, unit, code)?;
    let language = Language::of(&compiler.sources[unit].name);
    let tree = syntax::parse(code, language).context("cannot parse the source")?;
    with_deep_stack(|| walk::walk(&tree, code, &skipped, &variables, constants))
}

/// Draws the sample, if one is asked for, and puts the sites in the order of the text. Edits of
/// the same token keep the order in which they were found.
fn choose(
    sites: Vec<(usize, Site)>,
    sample: Option<Sample>,
) -> impl Iterator<Item = (usize, Site)> {
    let mut numbered: Vec<_> = sites.into_iter().enumerate().collect();
    if let Some(Sample { count, seed }) = sample {
        Rng::new(seed).sample(&mut numbered, count);
    }
    numbered.sort_by_key(|(number, (unit, site))| (*unit, site.edit.range.start, *number));
    numbered.into_iter().map(|(_, site)| site)
}
