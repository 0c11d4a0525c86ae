//! `covhound bench`: `gen` for every program, bound, policy and seed, and the results side by side.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use sha2::{Digest, Sha256};

use super::generate::{self, Stage};
use crate::error::{Interrupted, bad_input};
use crate::executor::Executor;
use crate::outdir::OutDir;
use crate::policy::{Policy, PolicyKind};
use crate::study::table::{self, Grid};
use crate::study::{Case, MEASUREMENT_FILE_NAME, Measurement, plot};
use crate::subject::c::{Build, Subject};
use crate::suite::Recipe;
use crate::toolchain::Toolchain;
use crate::{interrupt, search};

pub struct Settings {
    /// Files, and folders of files. Each file is a whole program.
    pub programs: Vec<String>,
    pub bounds: Vec<Option<u64>>,
    pub policies: Vec<PolicyKind>,
    pub seeds: Vec<u64>,
    /// Make no suites, and take the coverage that the workers saw.
    pub search_only: bool,
    /// What all runs have in common, and the folder of the whole study.
    pub common: generate::Settings,
}

impl Settings {
    /// The policy that the others are measured against.
    pub fn baseline(&self) -> &'static str {
        let uniform = self.policies.iter().find(|&&policy| policy == PolicyKind::Uniform);
        uniform.or(self.policies.first()).map_or("", |policy| policy.name())
    }
}

/// The cases that were finished, which is all of them unless there was an interrupt.
pub fn run(settings: &Settings, mut announce: impl FnMut(&str, Stage)) -> Result<Vec<Case>> {
    let programs = list_programs(&settings.programs)?;
    let (toolchain, gcov) = settings.common.tools.find()?;
    let out = OutDir::claim(&settings.common.out)?;
    // Marks the folder as ours, so that a study that is killed can resume.
    out.commit(Vec::new())?;

    let mut cases = Vec::new();
    for (program, &bound) in programs
        .iter()
        .flat_map(|program| settings.bounds.iter().map(move |bound| (program, bound)))
    {
        let recipe =
            Recipe { sources: vec![program.clone()], bound, ..settings.common.recipe.clone() };
        let outcome = measure(settings, &recipe, &toolchain, &gcov, &mut announce);
        if interrupt::received() {
            break;
        }
        cases.push(Case {
            program: program.clone(),
            bound,
            outcome: outcome.map_err(|error| format!("{error:#}")),
        });
    }
    let baseline = settings.baseline();
    let grids = [Grid::of_policies(&cases, baseline), Grid::of_cases(&cases, baseline)];
    let files = [
        ("results.md", grids.map(|grid| grid.markdown()).join("\n").into()),
        ("results.csv", table::csv(&cases, baseline)?),
        ("coverage.svg", plot::svg(&cases)?.into()),
    ];
    out.commit(files.iter().map(|(name, bytes)| out.stage(name, bytes)).collect::<Result<_>>()?)?;
    Ok(cases)
}

/// The files themselves, and the C files in each folder.
pub fn list_programs(paths: &[String]) -> Result<Vec<String>> {
    Ok(paths.iter().map(|path| programs_in(path)).collect::<Result<Vec<_>>>()?.concat())
}

fn programs_in(path: &str) -> Result<Vec<String>> {
    let Ok(entries) = std::fs::read_dir(path) else { return Ok(vec![path.into()]) };
    let mut programs: Vec<_> =
        entries.flatten().map(|entry| entry.path().to_string_lossy().into_owned()).collect();
    programs.retain(|program| program.ends_with(".c"));
    programs.sort();
    if programs.is_empty() {
        Err(bad_input!("{path} holds no .c file. Name programs, or a folder of them"))
    } else {
        Ok(programs)
    }
}

/// Named for all that the results depend on, so that a run is reused only if none of that has changed.
fn case_folder(settings: &Settings, recipe: &Recipe, toolchain: &Toolchain) -> Result<PathBuf> {
    let common = &settings.common;
    let search::Settings { time, executions, episodes, .. } = common.search;
    let setup = (
        env!("CARGO_PKG_VERSION"),
        toolchain.version(),
        recipe,
        (common.tools.jobs, time, executions, episodes),
        common.policy.start.weights()?.map(|weights| weights.checksum()),
        settings.search_only,
    );
    let source = Path::new(&recipe.sources[0]);
    let hash = Sha256::new()
        .chain_update(format!("{setup:?}"))
        .chain_update(std::fs::read(source).unwrap_or_default());
    let name = format!(
        "{}-{}",
        source.file_stem().unwrap_or_default().display(),
        hex::encode(&hash.finalize()[..6])
    );
    Ok(common.out.join("runs").join(name))
}

fn measure(
    settings: &Settings,
    recipe: &Recipe,
    toolchain: &Toolchain,
    gcov: &Path,
    announce: &mut impl FnMut(&str, Stage),
) -> Result<Vec<(&'static str, Vec<Measurement>)>> {
    let case = case_folder(settings, recipe, toolchain)?;
    let folder = |policy: PolicyKind, seed: u64| case.join(format!("{}-{seed}", policy.name()));
    let all = settings
        .policies
        .iter()
        .flat_map(|&policy| settings.seeds.iter().map(move |&seed| (policy, seed)));
    let missing: Vec<_> =
        all.filter(|&(policy, seed)| Measurement::read(&folder(policy, seed)).is_none()).collect();
    if !missing.is_empty() {
        announce(&recipe.sources[0], Stage::Building);
        let build = Build::prepare(toolchain, recipe, Path::new("."))?;
        let subject = Subject::new(&build, gcov.into())?;
        for (policy, seed) in missing {
            if interrupt::received() {
                return Err(Interrupted.into());
            }
            let mut run = generate::Settings { recipe: recipe.clone(), ..settings.common.clone() };
            (run.policy.kind, run.search.seed) = (policy, seed);
            let label = format!("{}, {}, seed {seed}", recipe.sources[0], policy.name());
            let out = OutDir::claim(&folder(policy, seed))?;
            let announce = |stage| announce(&label, stage);
            let measurement =
                measure_run(&build, &subject, &out, run, settings.search_only, announce)?;
            if !interrupt::received() {
                out.commit(vec![
                    out.stage(MEASUREMENT_FILE_NAME, &generate::pretty(&measurement)?)?,
                ])?;
            }
        }
    }
    let runs_of = |&policy: &PolicyKind| {
        let read =
            |&seed: &u64| Measurement::read(&folder(policy, seed)).context("a run did not finish");
        Ok((policy.name(), settings.seeds.iter().map(read).collect::<Result<_>>()?))
    };
    settings.policies.iter().map(runs_of).collect()
}

fn measure_run(
    build: &Build,
    subject: &Subject,
    out: &OutDir,
    run: generate::Settings,
    search_only: bool,
    mut announce: impl FnMut(Stage),
) -> Result<Measurement> {
    let mut measurement = Measurement::default();
    let mut announce = |stage| {
        if let Stage::Searching(status) = stage {
            measurement.note(status);
        }
        announce(stage);
    };
    if !search_only {
        let report = generate::run_on(build, subject, out, run, &[], announce)?;
        return Ok(measurement.finished(&report.search, report.coverage, Some(report.tests)));
    }
    let mut executor = Executor::of(subject, run.tools.jobs)?;
    let mut policy = Policy::new(&run.policy, run.search.seed)?;
    let outcome = search::search(
        subject,
        &mut executor,
        &mut policy,
        &run.search,
        Vec::new(),
        |_, status| {
            announce(Stage::Searching(status));
            Ok(())
        },
    )?;
    Ok(measurement.finished(&outcome.summary, outcome.coverage, None))
}
