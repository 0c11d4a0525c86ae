//! The mutants of C sources, and programs that hold one of them or thousands.
//!
//! A mutant is an edit of the user's text. For a schema, the smallest region around it whose type it
//! cannot change is written out once for each of its mutants, and a switch picks a copy at run time.
//! So a mutant means the same in a schema as alone, down to precedence and the order of evaluation.

mod constants;
mod operators;
mod probe;
mod schema;
mod scope;
mod walk;

use std::ops::Range;
use std::path::PathBuf;

use anyhow::{Context, Result};
use sha2::{Digest, Sha256};

use self::constants::Constants;
pub use self::schema::Schema;
use super::blanking::blanked;
use super::build::{Build, Purpose, with_object};
use super::{dwarf, image, syntax, with_deep_stack};
use crate::frontend::WorkerImage;
use crate::model::coverage::Place;
use crate::model::features::SourceFeatures;
use crate::model::language::Language;
use crate::model::mutant::Mutant;
use crate::sys::error::BadInput;
use crate::sys::rng::Rng;
use crate::sys::tool::run_tool;

#[derive(Clone, Debug, PartialEq)]
enum Form {
    /// An expression of which only the truth matters. Its outcomes make the path.
    Condition,
    Value,
    Statement,
    /// The empty place after a `case` label. Passing it is part of the path.
    Case,
    /// A variable with a constant initial value, which a mutant's is copied over.
    Static {
        name: Range<usize>,
        value: Range<usize>,
        consts: Vec<Range<usize>>,
        is_local: bool,
    },
    /// A whole function, or another place where no switch can stand.
    Bare,
}

#[derive(Clone, Debug)]
struct Region {
    form: Form,
    range: Range<usize>,
    parent: Option<usize>,
    /// In the order of the text.
    children: Vec<usize>,
}

struct Unit {
    /// Without comments, and with every other byte in its place.
    code: Vec<u8>,
    /// The first is the whole file.
    regions: Vec<Region>,
    /// The number of regions in earlier units, which makes each point of a path unique.
    first_point: usize,
}

/// How a mutant can be built.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fit {
    InSchema,
    Alone,
    DoesNotCompile,
}

pub struct Plan<'a> {
    build: &'a Build,
    units: Vec<Unit>,
    pub mutants: Vec<Mutant>,
    /// For each mutant.
    regions: Vec<usize>,
    pub fits: Vec<Fit>,
    /// How many there were before the sample was drawn.
    pub total: usize,
    /// Where the parser could not follow the code, and so made no mutants.
    pub unparsed: Vec<Place>,
}

/// A program, which lasts as long as this does.
pub struct Program {
    pub path: PathBuf,
    _build: Build,
}

impl<'a> Plan<'a> {
    /// All mutants, or `sample`'s number of them by its seed. The plain program must have been built.
    pub fn new(build: &'a Build, sample: Option<(usize, u64)>) -> Result<Self> {
        let constants = Constants::of(&build.documents()?);
        let (mut units, mut found, mut unparsed) = (Vec::<Unit>::new(), Vec::new(), Vec::new());
        for (unit, source) in build.sources.iter().enumerate() {
            let code = blanked(&source.text);
            let variables = with_object(&build.object(Purpose::Plain, unit), dwarf::variables)?;
            let skipped = probe::skipped_lines(build, unit, &code)?;
            let tree = syntax::parse(&code, Language::of(&source.name))
                .context("cannot parse the source")?;
            let walked =
                with_deep_stack(|| walk::walk(&tree, &code, &skipped, &variables, &constants))?;
            let place = |row: usize| Place { file: source.name.clone(), line: row as u32 + 1 };
            unparsed.extend(walked.unparsed_rows.into_iter().map(place));
            found.extend(walked.sites.into_iter().map(|site| (unit, site)));
            let first_point = units.last().map_or(0, |last| last.first_point + last.regions.len());
            units.push(Unit { code, regions: walked.regions, first_point });
        }
        let total = found.len();
        let mut found: Vec<_> = found.into_iter().enumerate().collect();
        if let Some((count, seed)) = sample {
            Rng::new(seed).sample(&mut found, count);
        }
        found.sort_by_key(|(index, (unit, site))| (*unit, site.edit.range.start, *index));

        let (mut mutants, mut regions) = (Vec::new(), Vec::new());
        for (_, (unit, walk::Site { edit, start, region, in_condition })) in found {
            let place =
                Place { file: build.sources[unit].name.clone(), line: start.row as u32 + 1 };
            mutants.push(Mutant { edit, unit, place, column: start.column + 1, in_condition });
            regions.push(region);
        }
        let fits = vec![Fit::InSchema; mutants.len()];
        let mut plan = Self { build, units, mutants, regions, fits, total, unparsed };
        with_deep_stack(|| plan.probe())??;
        Ok(plan)
    }

    pub fn diff(&self, mutant: usize) -> String {
        let Mutant { edit, unit, .. } = &self.mutants[mutant];
        edit.diff(&self.build.sources[*unit].text)
    }

    pub fn replaced_text(&self, mutant: usize) -> &[u8] {
        let Mutant { edit, unit, .. } = &self.mutants[mutant];
        &self.build.sources[*unit].text[edit.range.clone()]
    }

    /// A worker with a schema's mutants in it.
    pub fn worker(&self, schema: &Schema) -> Result<(WorkerImage, Program)> {
        let texts = with_deep_stack(|| self.texts_of_schema(schema))?;
        let program = self.program(texts, Purpose::Search)?;
        let read = |file: &object::File| {
            image::read(program.path.clone(), file, &SourceFeatures::default())
        };
        Ok((with_object(&program.path, read)?.0, program))
    }

    /// A mutant as a user would build it, or else with notes of its path. `None` if it does not build.
    pub fn alone(&self, mutant: Option<usize>, notes_path: bool) -> Result<Option<Program>> {
        let purpose = if notes_path { Purpose::Path } else { Purpose::Plain };
        if mutant.is_none() {
            self.build.prepare_runtime(purpose)?;
        }
        match self.program(self.texts_alone(mutant, notes_path)?, purpose) {
            Err(error) if error.is::<BadInput>() => Ok(None),
            built => built.map(Some),
        }
    }

    /// A hash of one source's optimised object code, with a mutant in it or none.
    pub fn optimised(
        &self,
        unit: usize,
        mutant: Option<usize>,
        notes_path: bool,
    ) -> Result<Option<Vec<u8>>> {
        let text = self.texts_alone(mutant, notes_path)?.swap_remove(unit);
        let (mut command, folder, _) = self.build.cc_on_text(unit, &text)?;
        // A test may call any function of a library, even a static one that nothing else does.
        let kept = self
            .build
            .library
            .iter()
            .flat_map(|_| ["-fkeep-static-functions", "-fkeep-inline-functions"]);
        let object = folder.path().join("optimised.o");
        let finished = run_tool(command.args(["-O2", "-c", "-o"]).arg(&object).args(kept))?;
        Ok(finished
            .succeeded()
            .then(|| std::fs::read(object))
            .transpose()?
            .map(|bytes| Sha256::digest(bytes).to_vec()))
    }

    fn texts_alone(&self, mutant: Option<usize>, notes_path: bool) -> Result<Vec<Vec<u8>>> {
        if notes_path {
            return with_deep_stack(|| self.texts_with_path(mutant));
        }
        let mut texts: Vec<_> =
            self.build.sources.iter().map(|source| source.text.clone()).collect();
        if let Some(Mutant { edit, unit, .. }) = mutant.map(|mutant| &self.mutants[mutant]) {
            texts[*unit] = edit.applied_to(&texts[*unit]);
        }
        Ok(texts)
    }

    fn program(&self, texts: Vec<Vec<u8>>, purpose: Purpose) -> Result<Program> {
        let build = self.build.remade(texts, purpose)?;
        Ok(Program { path: build.program(purpose), _build: build })
    }
}
