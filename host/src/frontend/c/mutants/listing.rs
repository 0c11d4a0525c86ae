//! Lists the mutants of a build.

use std::collections::BTreeSet;

use anyhow::{Context, Result};

use super::active::{self, ActiveRows, Preprocessed};
use super::constants::Constants;
use super::plan::Plan;
use super::region::{Form, Unit};
use super::used::{File, nested_macros, used_names};
use super::walk::{self, Site, Surroundings, Walked};
use crate::frontend::c::blanking::blanked;
use crate::frontend::c::build::CBuild;
use crate::frontend::c::deep_stack::with_deep_stack;
use crate::frontend::c::dwarf::{self, Variables};
use crate::frontend::c::folder::ProgramKind;
use crate::frontend::c::object_file::with_object;
use crate::frontend::c::syntax;
use crate::frontend::mutants::{Fit, MutantChoice, Sample};
use crate::model::coverage::Place;
use crate::model::document::Document;
use crate::model::language::Language;
use crate::model::mutant::Mutant;
use crate::sys::process::parallel_map;

impl<'a> Plan<'a> {
    pub fn new(build: &'a CBuild, choice: &MutantChoice) -> Result<Self> {
        let mut documents = build.documents()?;
        let constants = Constants::of(&documents);
        let source_count = build.compiler.sources.len();
        if !choice.with_headers {
            documents.truncate(source_count);
        }
        let mut units = units_of(build, documents);
        let walks = walk_units(build, &units, &constants, choice)?;

        let mut sites = Vec::new();
        let mut unparsed = Vec::new();
        let mut first_point = 0;
        let place =
            |unit: &Unit, row: usize| Place { file: unit.name.clone(), line: row as u32 + 1 };
        for (index, (unit, walked)) in units.iter_mut().zip(walks).enumerate() {
            unparsed.extend(walked.unparsed_rows.into_iter().map(|row| place(unit, row)));
            let is_support_file = (build.measured_sources().len()..source_count).contains(&index);
            let is_chosen = |site: &Site| {
                !is_support_file
                    && choice.kinds.contains(&site.edit.kind)
                    && choice
                        .only_at
                        .as_ref()
                        .is_none_or(|all| all.contains(&place(unit, site.start.row)))
            };
            sites.extend(walked.sites.into_iter().filter(is_chosen).map(|site| (index, site)));
            unit.regions = walked.regions;
            unit.first_point = first_point;
            first_point += unit.regions.len();
        }

        let total = sites.len();
        let mut mutants = Vec::new();
        let mut regions = Vec::new();
        for (unit, Site { edit, start, region, in_condition }) in choose(sites, choice.sample) {
            let place = place(&units[unit], start.row);
            mutants.push(Mutant { edit, unit, place, column: start.column + 1, in_condition });
            regions.push(region);
        }
        let fits = vec![Fit::InSchema; mutants.len()];
        let mut plan = Self { build, units, mutants, regions, fits, total, unparsed };
        with_deep_stack(|| plan.probe())??;
        Ok(plan)
    }
}

/// The units, as yet without their regions.
fn units_of(build: &CBuild, documents: Vec<Document>) -> Vec<Unit> {
    let unit = |Document { name, text, .. }| {
        let path = build.compiler.base.join(&name);
        let path = path.canonicalize().unwrap_or(path);
        Unit { name, path, code: blanked(&text), text, regions: Vec::new(), first_point: 0 }
    };
    documents.into_iter().map(unit).collect()
}

/// Finds the regions of each unit, and every edit that applies to it.
fn walk_units(
    build: &CBuild,
    units: &[Unit],
    constants: &Constants,
    choice: &MutantChoice,
) -> Result<Vec<Walked>> {
    let compiler = &build.compiler;
    let language = compiler.language();
    let files = parse_units(build, units)?;
    let used = if choice.with_headers { used_names(&files) } else { BTreeSet::new() };
    let nested = if choice.with_headers { nested_macros(&files) } else { BTreeSet::new() };
    let mut variables_of_sources = Vec::new();
    for unit in 0..compiler.sources.len() {
        let object = compiler.folder.object(ProgramKind::Plain, unit);
        variables_of_sources.push(with_object(&object, dwarf::variables)?);
    }
    let all_variables: Variables = variables_of_sources
        .iter()
        .flatten()
        .map(|(key, variable)| (key.clone(), *variable))
        .collect();
    let interface = build.library.as_ref().map(|library| &library.interface);
    let counted = interface.and_then(|each| each.counted.as_ref()).filter(|_| choice.only_counted);

    let mut walks = Vec::new();
    for (index, file) in files.iter().enumerate() {
        walks.push(with_deep_stack(|| {
            let is_wanted = |name: &str| {
                (!file.is_header || used.contains(name))
                    && counted.is_none_or(|all| all.contains(name))
            };
            let surroundings = Surroundings {
                skipped_rows: &file.skipped_rows(),
                variables: variables_of_sources.get(index).unwrap_or(&all_variables),
                constants,
                is_wanted: &is_wanted,
                wants_globals: !file.is_header && counted.is_none(),
            };
            let mut walked = walk::walk(&file.tree, &file.code, surroundings);
            for definition in file.macros("preproc_function_def") {
                if used.contains(definition.0) && counted.is_none() {
                    let first_region = walked.regions.len();
                    walk::add_macro(&mut walked, &file.code, definition, language, surroundings);
                    if nested.contains(definition.0) {
                        // The first is the body itself, which has no switch in any case.
                        for region in walked.regions.iter_mut().skip(first_region + 1) {
                            region.form = Form::Bare;
                        }
                    }
                }
            }
            // A header is mostly declarations, and the sources' note is enough of a warning.
            walked.unparsed_rows.retain(|_| !file.is_header);
            walked
        })?);
    }
    Ok(walks)
}

fn parse_units(build: &CBuild, units: &[Unit]) -> Result<Vec<File>> {
    let compiler = &build.compiler;
    let sources: Vec<_> = (0..compiler.sources.len()).collect();
    let mut preprocessed =
        parallel_map(&sources, |&unit| active::preprocess(compiler, unit, &units[unit].code))?;

    let mut files = Vec::new();
    for (index, unit) in units.iter().enumerate() {
        let is_header = index >= sources.len();
        let (active, language) = if is_header {
            (Some(rows_of_header(unit, &mut preprocessed)), compiler.language())
        } else {
            let rows = preprocessed[index].as_mut().map(|each| std::mem::take(&mut each.source));
            (rows, Language::of(&unit.name))
        };
        let tree = syntax::parse(&unit.code, language).context("cannot parse the source")?;
        files.push(File { code: unit.code.clone(), tree, active, is_header });
    }
    Ok(files)
}

/// The rows of a header that are in force for any source.
fn rows_of_header(header: &Unit, preprocessed: &mut [Option<Preprocessed>]) -> ActiveRows {
    let mut all = ActiveRows::default();
    for rows in
        preprocessed.iter_mut().flatten().filter_map(|each| each.headers.remove(&header.path))
    {
        all.code.extend(rows.code);
        all.definitions.extend(rows.definitions);
    }
    all
}

/// Draws the sample, if one is asked for, and puts the sites in the order of the text. Edits of
/// the same token keep the order in which they were found.
fn choose(
    mut sites: Vec<(usize, Site)>,
    sample: Option<Sample>,
) -> impl Iterator<Item = (usize, Site)> {
    if let Some(sample) = sample {
        sites = sample.of(sites);
    }
    sites.sort_by_key(|(unit, site)| (*unit, site.edit.range.start));
    sites.into_iter()
}
