//! `covhound bench`: `gen` for every program, bound, policy and seed, and the results side by side.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use sha2::{Digest, Sha256};

use super::generate::{self, Stage};
use crate::error::{Interrupted, bad_input};
use crate::interrupt;
use crate::outdir::OutDir;
use crate::policy::PolicyKind;
use crate::search;
use crate::study::{Case, Measurement, plot, table};
use crate::subject::c::{Build, Subject};
use crate::suite::Recipe;
use crate::toolchain::Toolchain;

pub struct Settings {
    /// Files, and folders of files. Each file is a whole program.
    pub programs: Vec<String>,
    pub bounds: Vec<Option<u64>>,
    pub policies: Vec<PolicyKind>,
    pub seeds: Vec<u64>,
    /// What all runs have in common, and the folder of the whole study.
    pub common: generate::Settings,
}

/// The cases that were finished, which is all of them unless there was an interrupt.
pub fn run(settings: &Settings, mut announce: impl FnMut(&str, Stage)) -> Result<Vec<Case>> {
    let programs = settings
        .programs
        .iter()
        .map(|path| programs_in(path))
        .collect::<Result<Vec<_>>>()?
        .concat();
    let toolchain = Toolchain::find(settings.common.cc.as_deref())?;
    let gcov = toolchain.find_gcov(settings.common.gcov.as_deref())?;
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
    let files = [
        ("results.md", table::markdown(&cases).into()),
        ("results.csv", table::csv(&cases)?),
        ("coverage.svg", plot::svg(&cases)?.into()),
    ];
    out.commit(files.iter().map(|(name, bytes)| out.stage(name, bytes)).collect::<Result<_>>()?)?;
    Ok(cases)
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
fn case_folder(common: &generate::Settings, recipe: &Recipe, toolchain: &Toolchain) -> PathBuf {
    let search::Settings { time, executions, episodes, .. } = common.search;
    let setup = (
        env!("CARGO_PKG_VERSION"),
        toolchain.version(),
        recipe,
        common.jobs,
        time,
        executions,
        episodes,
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
    common.out.join("runs").join(name)
}

fn measure(
    settings: &Settings,
    recipe: &Recipe,
    toolchain: &Toolchain,
    gcov: &Path,
    announce: &mut impl FnMut(&str, Stage),
) -> Result<Vec<(&'static str, Vec<Measurement>)>> {
    let case = case_folder(&settings.common, recipe, toolchain);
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
            let search = search::Settings { policy, seed, ..settings.common.search };
            let run =
                generate::Settings { recipe: recipe.clone(), search, ..settings.common.clone() };
            let (out, label) = (
                OutDir::claim(&folder(policy, seed))?,
                format!("{}, {}, seed {seed}", recipe.sources[0], policy.name()),
            );
            generate::run_on(&build, &subject, &out, run, &[], |stage| announce(&label, stage))?;
        }
    }
    let runs_of = |&policy: &PolicyKind| {
        let read =
            |&seed: &u64| Measurement::read(&folder(policy, seed)).context("a run did not finish");
        Ok((policy.name(), settings.seeds.iter().map(read).collect::<Result<_>>()?))
    };
    settings.policies.iter().map(runs_of).collect()
}
