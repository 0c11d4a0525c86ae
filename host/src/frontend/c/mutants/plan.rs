//! Lists the mutants of a build, and builds the programs that run them.

use anyhow::{Context, Result};
use sha2::{Digest, Sha256};

use super::constants::Constants;
use super::probe;
use super::region::Unit;
use super::schema::Schema;
use super::walk::{self, Site, Walked};
use crate::frontend::c::blanking::blanked;
use crate::frontend::c::build::CBuild;
use crate::frontend::c::deep_stack::with_deep_stack;
use crate::frontend::c::documents::documents;
use crate::frontend::c::folder::ProgramKind;
use crate::frontend::c::object_file::with_object;
use crate::frontend::c::{dwarf, image, syntax};
use crate::frontend::mutants::{Fit, Instrumentation, MutantSet, Program, Sample, SchemaProgram};
use crate::model::coverage::Place;
use crate::model::features::SourceFeatures;
use crate::model::language::Language;
use crate::model::mutant::Mutant;
use crate::sys::error::unless_bad_input;
use crate::sys::process::parallel_map;
use crate::sys::rng::Rng;
use crate::sys::tool::run_tool;

/// The mutants of a build, and how each of them can be built.
pub struct Plan<'a> {
    pub(super) build: &'a CBuild,
    pub(super) units: Vec<Unit>,
    pub(super) mutants: Vec<Mutant>,
    /// For each mutant, the index of the region around it in its unit.
    pub(super) regions: Vec<usize>,
    /// One for each mutant.
    pub(super) fits: Vec<Fit>,
    total: usize,
    unparsed: Vec<Place>,
}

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
            sites.extend(walked.sites.into_iter().map(|site| (unit, site)));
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

    fn build_schema(&self, schema: &Schema) -> Result<SchemaProgram> {
        let texts = with_deep_stack(|| self.texts_of_schema(schema))?;
        let program = self.build.build_mutated(texts, ProgramKind::Search)?;
        let (worker, _) = with_object(&program.path, |file| {
            image::read(program.path.clone(), file, &SourceFeatures::default())
        })?;
        Ok(SchemaProgram { worker, slots: schema.slots.clone(), _program: program })
    }

    /// The text of each source, with one mutant's edit made in it or with none.
    fn texts_alone(
        &self,
        mutant: Option<usize>,
        instrumentation: Instrumentation,
    ) -> Result<Vec<Vec<u8>>> {
        if instrumentation == Instrumentation::Path {
            return with_deep_stack(|| self.texts_with_path(mutant));
        }
        let sources = &self.build.compiler.sources;
        let mut texts: Vec<_> = sources.iter().map(|source| source.text.clone()).collect();
        if let Some(mutant) = mutant {
            let Mutant { edit, unit, .. } = &self.mutants[mutant];
            texts[*unit] = edit.applied_to(&texts[*unit]);
        }
        Ok(texts)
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

impl MutantSet for Plan<'_> {
    fn list(&self) -> &[Mutant] {
        &self.mutants
    }

    fn fit(&self, mutant: usize) -> Fit {
        self.fits[mutant]
    }

    fn total(&self) -> usize {
        self.total
    }

    fn unparsed(&self) -> &[Place] {
        &self.unparsed
    }

    fn source_of(&self, mutant: usize) -> &[u8] {
        &self.build.compiler.sources[self.mutants[mutant].unit].text
    }

    fn build_schemata(&self) -> Result<Vec<SchemaProgram>> {
        parallel_map(&self.schemas(), |schema| self.build_schema(schema))
    }

    fn build_alone(
        &self,
        mutant: Option<usize>,
        instrumentation: Instrumentation,
    ) -> Result<Option<Program>> {
        let kind = match instrumentation {
            Instrumentation::None => ProgramKind::Plain,
            Instrumentation::Path => ProgramKind::PathLogging,
        };
        if mutant.is_none() {
            self.build.runtime().compile_missing(kind)?;
        }
        let texts = self.texts_alone(mutant, instrumentation)?;
        unless_bad_input(self.build.build_mutated(texts, kind))
    }

    fn optimised_hash(
        &self,
        unit: usize,
        mutant: Option<usize>,
        instrumentation: Instrumentation,
    ) -> Result<Option<Vec<u8>>> {
        let text = self.texts_alone(mutant, instrumentation)?.swap_remove(unit);
        let mut compilation = self.build.compiler.command_for_text(unit, &text)?;
        let object = compilation.folder.path().join("optimised.o");
        compilation.command.args(["-O2", "-c", "-o"]).arg(&object);
        // A test may call any function of a library, even a static one that nothing else calls.
        if self.build.library.is_some() {
            compilation.command.args(["-fkeep-static-functions", "-fkeep-inline-functions"]);
        }
        if !run_tool(&mut compilation.command)?.succeeded() {
            return Ok(None);
        }
        Ok(Some(Sha256::digest(std::fs::read(object)?).to_vec()))
    }
}
