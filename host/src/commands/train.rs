//! `covhound policy train`: one `ppo` policy searches program after program, and its weights are
//! saved.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::bench::{list_programs, spec_of};
use super::progress::{Stage, start_saving_on_interrupt};
use crate::exec::Executor;
use crate::frontend::{self, Subject, Tools};
use crate::model::suite::BuildSpec;
use crate::search::evaluator::Evaluator;
use crate::search::policy::{Learner, Policy, Start, save_weights};
use crate::search::strategies::Generators;
use crate::search::{Search, SearchLimits, Status};
use crate::sys::interrupt;
use crate::sys::rng::Rng;

/// A search that gains nothing teaches nothing, so it gives up far sooner than one of `gen`.
const PATIENCE: u64 = 50_000_000;

pub struct TrainOptions {
    /// Files, and folders of files. Each file is a whole program or a library.
    pub programs: Vec<String>,
    pub out: PathBuf,
    pub rounds: u64,
    pub seed: u64,
    /// The most executions in one search.
    pub executions: u64,
    pub start: Start,
    pub tools: Tools,
    pub jobs: usize,
    pub flags: Vec<String>,
}

pub struct Trained {
    pub programs: usize,
    pub searches: u64,
    pub episodes: u64,
}

/// Each round searches every program once, in a random order.
pub fn run(options: &TrainOptions, mut announce: impl FnMut(&str, Stage)) -> Result<Trained> {
    let mut subjects = build_all(options, &mut announce)?;
    start_saving_on_interrupt()?;

    let mut rng = Rng::new(options.seed);
    let mut weights = options.start.weights()?;
    let mut trained = Trained { programs: subjects.len(), searches: 0, episodes: 0 };
    for round in 1..=options.rounds {
        // The learning rate falls with this share, so that the weights settle.
        let share_of_rounds_left = 1.0 - (round - 1) as f64 / options.rounds as f64;
        rng.sample(&mut subjects, usize::MAX);
        for (program, subject) in &subjects {
            if interrupt::received() {
                return Ok(trained);
            }
            let seed = rng.bits();
            let label = format!("round {round} of {}, {program}", options.rounds);
            let mut policy = Policy::for_training(weights, seed, share_of_rounds_left)?;
            let on_status = |status| announce(&label, Stage::Searching(status));
            trained.episodes += search(subject, &mut policy, seed, options, on_status)?;
            trained.searches += 1;

            // Saving after each search shows a bad --out at once, and a kill then loses little.
            weights = policy.learner().map(Learner::weights).transpose()?;
            if let Some(weights) = &weights {
                save_weights(weights, &options.out)?;
            }
        }
    }
    Ok(trained)
}

fn build_all(
    options: &TrainOptions,
    announce: &mut impl FnMut(&str, Stage),
) -> Result<Vec<(String, Subject)>> {
    let programs = list_programs(&options.programs)?;
    let frontend = frontend::find_compiler(&options.tools)?;
    frontend.require_judge()?;
    let mut subjects = Vec::new();
    for program in programs {
        announce(&program, Stage::Building);
        let common = BuildSpec { flags: options.flags.clone(), ..BuildSpec::default() };
        let subject = spec_of(&program, common, &*frontend, &options.tools)
            .and_then(|spec| frontend.build(&spec, Path::new(".")))
            .with_context(|| format!("cannot train on {program}"))?;
        subjects.push((program, subject));
    }
    Ok(subjects)
}

/// Returns the number of episodes.
fn search(
    subject: &Subject,
    policy: &mut Policy,
    seed: u64,
    options: &TrainOptions,
    mut on_status: impl FnMut(Status),
) -> Result<u64> {
    let limits = SearchLimits {
        executions: Some(options.executions),
        patience: Some(PATIENCE),
        ..SearchLimits::default()
    };
    let mut executor = Executor::of(subject, options.jobs)?;
    let mut generators = Generators::default();
    let search = Search {
        subject,
        evaluator: Evaluator::new(subject, &mut executor, limits.start_budget())?,
        policy,
        proposers: vec![&mut generators],
        limits,
        seed,
        opening: Some(Vec::new()),
        reduction_percent: 0.0,
    };
    let outcome = search.run(|_, status| {
        on_status(status);
        Ok(())
    })?;
    Ok(outcome.summary.episodes)
}
