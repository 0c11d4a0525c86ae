//! `covhound policy train`: one `ppo` policy searches program after program, and its weights are saved.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::bench::list_programs;
use super::generate::Stage;
use super::tools::Tools;
use crate::exec::Executor;
use crate::frontend::Subject;
use crate::frontend::c::Build;
use crate::model::suite::BuildSpec;
use crate::search::policy::{Learner, Policy, Start, save_weights};
use crate::search::{self, Search};
use crate::sys::error::Interrupted;
use crate::sys::interrupt;
use crate::sys::rng::Rng;

/// A search that gains nothing teaches nothing, so it ends far sooner than one of `gen`.
const PATIENCE: u64 = 50_000_000;

pub struct TrainOptions {
    /// Files, and folders of files. Each file is a whole program.
    pub programs: Vec<String>,
    pub out: PathBuf,
    pub rounds: u64,
    pub seed: u64,
    /// The most for one search.
    pub executions: u64,
    pub start: Start,
    pub tools: Tools,
    pub flags: Vec<String>,
}

pub struct Trained {
    pub programs: usize,
    pub searches: u64,
    pub episodes: u64,
}

pub fn run(settings: &TrainOptions, mut announce: impl FnMut(&str, Stage)) -> Result<Trained> {
    let programs = list_programs(&settings.programs)?;
    let (toolchain, gcov) = settings.tools.find()?;
    let mut builds = Vec::new();
    for program in &programs {
        let spec = BuildSpec {
            sources: vec![program.clone()],
            flags: settings.flags.clone(),
            ..BuildSpec::default()
        };
        builds.push(Build::prepare(&toolchain, &spec, Path::new("."))?);
    }
    let mut subjects = Vec::new();
    for (program, build) in programs.iter().zip(&builds) {
        announce(program, Stage::Building);
        subjects
            .push((program, Subject::of_c(build, gcov.clone()).with_context(|| program.clone())?));
    }
    if interrupt::must_stop() {
        return Err(Interrupted.into());
    }
    interrupt::tolerate_one();

    let (mut rng, mut weights) = (Rng::new(settings.seed), settings.start.weights()?);
    let mut trained = Trained { programs: programs.len(), searches: 0, episodes: 0 };
    for round in (1..=settings.rounds).take_while(|_| !interrupt::received()) {
        let left = 1.0 - (round - 1) as f64 / settings.rounds as f64;
        rng.sample(&mut subjects, usize::MAX);
        for (program, subject) in subjects.iter().take_while(|_| !interrupt::received()) {
            let search = search::SearchLimits {
                seed: rng.bits(),
                time: None,
                executions: Some(settings.executions),
                episodes: None,
                patience: Some(PATIENCE),
            };
            let label = format!("round {round} of {}, {program}", settings.rounds);
            let mut policy = Policy::for_training(weights, search.seed, left)?;
            let mut executor = Executor::of(subject, settings.tools.jobs)?;
            let outcome =
                Search::new(subject, &mut executor, &mut policy, search).run(|_, status| {
                    announce(&label, Stage::Searching(status));
                    Ok(())
                })?;
            weights = policy.learner().map(Learner::weights).transpose()?;
            // After each search, so that a bad --out shows at once and a kill loses little.
            weights.iter().try_for_each(|weights| save_weights(weights, &settings.out))?;
            trained.searches += 1;
            trained.episodes += outcome.summary.episodes;
        }
    }
    Ok(trained)
}
