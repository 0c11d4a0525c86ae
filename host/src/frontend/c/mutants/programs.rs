//! Builds the programs that run mutants.

use anyhow::Result;
use sha2::{Digest, Sha256};

use super::packing::Schema;
use super::plan::Plan;
use crate::frontend::c::build::Reuse;
use crate::frontend::c::deep_stack::with_deep_stack;
use crate::frontend::c::folder::ProgramKind;
use crate::frontend::c::header_copies::HeaderText;
use crate::frontend::c::image;
use crate::frontend::c::object_file::with_object;
use crate::frontend::mutants::{
    Fit, Instrumentation, MutantList, MutantSet, Program, SchemaProgram,
};
use crate::model::coverage::Place;
use crate::model::features::SourceFeatures;
use crate::model::mutant::Mutant;
use crate::sys::error::unless_bad_input;
use crate::sys::process::parallel_map;
use crate::sys::tool::run_tool;

impl MutantList for Plan<'_> {
    fn list(&self) -> &[Mutant] {
        &self.mutants
    }

    fn total(&self) -> usize {
        self.total
    }

    fn unparsed(&self) -> &[Place] {
        &self.unparsed
    }

    fn source_of(&self, mutant: usize) -> &[u8] {
        &self.units[self.mutants[mutant].unit].text
    }
}

impl MutantSet for Plan<'_> {
    fn fit(&self, mutant: usize) -> Fit {
        self.fits[mutant]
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
        let (sources, headers) = self.apart(self.texts_alone(mutant, instrumentation)?);
        unless_bad_input(self.build.build_mutated(sources, &headers, kind, Reuse::Unlikely))
    }

    fn optimised_hash(
        &self,
        unit: usize,
        mutant: Option<usize>,
        instrumentation: Instrumentation,
    ) -> Result<Option<Vec<u8>>> {
        let (sources, headers) = self.apart(self.texts_alone(mutant, instrumentation)?);
        let mut hasher = Sha256::new();
        // Any source may include a header.
        let is_header = unit >= sources.len();
        for (source, text) in sources.iter().enumerate().filter(|(at, _)| is_header || *at == unit)
        {
            let mut compilation = self.build.compiler.command_for_text(source, text, &headers)?;
            let object = compilation.folder.path().join("optimised.o");
            compilation.command.args(["-O2", "-c", "-o"]).arg(&object);
            // A test may call any function of a library, even a static one that nothing else calls.
            if self.build.library.is_some() {
                compilation.command.args(["-fkeep-static-functions", "-fkeep-inline-functions"]);
            }
            if !run_tool(&mut compilation.command)?.succeeded() {
                return Ok(None);
            }
            hasher.update(std::fs::read(object)?);
        }
        Ok(Some(hasher.finalize().to_vec()))
    }
}

impl Plan<'_> {
    fn build_schema(&self, schema: &Schema) -> Result<SchemaProgram> {
        let (sources, headers) = self.apart(with_deep_stack(|| self.texts_of_schema(schema))?);
        let program =
            self.build.build_mutated(sources, &headers, ProgramKind::Search, Reuse::Likely)?;
        let (worker, _) = with_object(&program.path, |file| {
            image::read(program.path.clone(), file, &SourceFeatures::default())
        })?;
        Ok(SchemaProgram { worker, slots: self.all_slots(schema), _program: program })
    }

    /// Parts the texts of all units into those of the sources and of the headers.
    fn apart(&self, mut texts: Vec<Vec<u8>>) -> (Vec<Vec<u8>>, Vec<HeaderText>) {
        let source_count = self.build.compiler.sources.len();
        let paths = self.units[source_count..].iter().map(|unit| unit.path.clone());
        let headers = paths.zip(texts.split_off(source_count)).collect();
        (texts, headers)
    }

    /// The text of each unit, with one mutant's edit made in it or with none.
    fn texts_alone(
        &self,
        mutant: Option<usize>,
        instrumentation: Instrumentation,
    ) -> Result<Vec<Vec<u8>>> {
        if instrumentation == Instrumentation::Path {
            return with_deep_stack(|| self.texts_with_path(mutant));
        }
        let mut texts: Vec<_> = self.units.iter().map(|unit| unit.text.clone()).collect();
        if let Some(mutant) = mutant {
            let Mutant { edit, unit, .. } = &self.mutants[mutant];
            texts[*unit] = edit.applied_to(&texts[*unit]);
        }
        Ok(texts)
    }
}
