//! The command line.

use std::path::PathBuf;
use std::time::Duration;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, Parser, Subcommand, ValueEnum, value_parser};

use crate::commands::{generate, score};
use crate::policy::{PolicyKind, RewardWeights};
use crate::suite::Recipe;
use crate::{process, search};

/// Turns a C program into a small, verified, high-coverage test suite.
#[derive(Parser)]
#[command(version)]
pub struct CommandLine {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Search for inputs, and write the tests that cover the most
    ///
    /// With no --time, --execs or --episodes, the search stops at full coverage, on a long stall, or after 30 s.
    Gen(Gen),
    /// Replay a suite, and show how each failing test differs
    Check {
        /// A folder that `gen` wrote
        #[arg(value_name = "DIR")]
        folder: PathBuf,
        /// Build this source instead of the suite's own; repeat it for several
        #[arg(long, value_name = "FILE")]
        program: Vec<String>,
        /// The gcc to build with [default: gcc]
        #[arg(long, env = "CC", value_name = "COMMAND")]
        cc: Option<String>,
    },
    /// Print one test or finding, and a command that runs it by hand
    Show {
        /// A folder that `gen` wrote
        #[arg(value_name = "DIR")]
        folder: PathBuf,
        /// A name such as test-03 or finding-1, or a test's number
        test: String,
    },
    /// Write a suite in another tool's format
    Export {
        /// A folder that `gen` wrote
        #[arg(value_name = "DIR")]
        folder: PathBuf,
        #[arg(long, value_name = "NAME")]
        format: Format,
        /// The file to write
        #[arg(long, value_name = "PATH")]
        out: PathBuf,
    },
    /// Measure the coverage of any tool's suite
    Score {
        /// The C source
        program: String,
        /// A Test-Comp zip or folder, CBMC's JSON, a folder of raw inputs, or covhound's output
        suite: PathBuf,
        #[command(flatten)]
        building: Building,
    },
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Format {
    /// The zip of the Competition on Software Testing
    Testcomp,
}

#[derive(Args)]
pub struct Gen {
    /// The program's C sources
    #[arg(required = true, value_name = "FILE")]
    files: Vec<String>,
    /// Where to write the results
    #[arg(long, value_name = "DIR", default_value = "covhound-out")]
    out: PathBuf,
    /// The seed of every random choice
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
    /// Search for this long; building and the final replay come on top
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    time: Option<Duration>,
    /// Run the program this many times in the search
    #[arg(long, value_name = "N")]
    execs: Option<u64>,
    /// Stop after this many choices of a strategy
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(1..))]
    episodes: Option<u64>,
    /// Search on this many cores; the result is the same [default: all, up to 8]
    #[arg(long, value_name = "N", value_parser = value_parser!(u8).range(1..=64))]
    jobs: Option<u8>,
    /// Who chooses the strategies, or the one strategy to use
    #[arg(long, default_value = "ppo", value_parser = policy())]
    policy: PolicyKind,
    /// For --policy paper, the weights of lines, branches, unique inputs, untested branches and reduction
    /// [default: 0.4,0.5,0.1,0.3,0.1]
    #[arg(long, value_name = "L,B,U,T,R", value_parser = reward_weights)]
    reward_weights: Option<RewardWeights>,
    /// Start from a suite of any kind that `score` reads; repeat it for several
    #[arg(long, value_name = "SUITE")]
    from: Vec<PathBuf>,
    #[command(flatten)]
    building: Building,
}

#[derive(Args)]
pub struct Building {
    /// Set the macro BOUND, in a copy of the source if that defines it
    #[arg(long, value_name = "N")]
    bound: Option<u64>,
    /// The gcc to build with [default: gcc]
    #[arg(long, env = "CC", value_name = "COMMAND")]
    cc: Option<String>,
    /// The gcov to judge with [default: the one of the compiler's version]
    #[arg(long, value_name = "FILE")]
    gcov: Option<PathBuf>,
    /// Flags for the compiler and the linker
    #[arg(last = true, value_name = "COMPILER FLAGS")]
    flags: Vec<String>,
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let duration = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    duration
        .filter(|duration| !duration.is_zero())
        .ok_or("give a number of seconds above 0, such as 10 or 0.5")
}

fn policy() -> impl TypedValueParser<Value = PolicyKind> {
    PossibleValuesParser::new(PolicyKind::all().map(PolicyKind::name))
        .try_map(|name| PolicyKind::all().find(|kind| kind.name() == name).ok_or("no such policy"))
}

fn reward_weights(text: &str) -> Result<RewardWeights, &'static str> {
    let weights: Option<Vec<f64>> = text
        .split(',')
        .map(|weight| weight.trim().parse().ok().filter(|w: &f64| w.is_finite()))
        .collect();
    weights
        .and_then(|weights| weights.try_into().ok())
        .map(RewardWeights)
        .ok_or("give five numbers with commas between them")
}

impl Building {
    fn recipe(&self, sources: Vec<String>) -> Recipe {
        Recipe { sources, flags: self.flags.clone(), bound: self.bound, ..Recipe::default() }
    }

    pub fn into_score_settings(self, program: String, suite: PathBuf) -> score::Settings {
        score::Settings { recipe: self.recipe(vec![program]), suite, cc: self.cc, gcov: self.gcov }
    }
}

impl Gen {
    pub fn into_settings(self) -> anyhow::Result<generate::Settings> {
        if self.reward_weights.is_some() && self.policy != PolicyKind::Paper {
            return Err(crate::error::bad_input!(
                "--reward-weights sets the paper's reward. Add --policy paper, or leave it out"
            ));
        }
        Ok(generate::Settings {
            recipe: self.building.recipe(self.files),
            out: self.out,
            from: self.from,
            cc: self.building.cc,
            gcov: self.building.gcov,
            jobs: self.jobs.map_or(process::cores().min(8), usize::from),
            search: search::Settings {
                seed: self.seed,
                policy: self.policy,
                reward_weights: self.reward_weights.unwrap_or_default(),
                time: self.time,
                executions: self.execs,
                episodes: self.episodes,
            },
        })
    }
}
