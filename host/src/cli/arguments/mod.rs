//! The command line.

mod settings;

use std::path::PathBuf;
use std::time::Duration;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, Parser, Subcommand, value_parser};

use super::device::DeviceOptions;
use super::model::{ModelOptions, Prompting};
use super::mutation::{AimOptions, MutationOptions};
use super::project::SubjectOptions;
use crate::commands::export::Format;
use crate::model::method::Method;
use crate::search::policy::{PolicyKind, RewardWeights};

/// Turns C, C++ or Python into a small, verified, high-coverage test suite.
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
    Check(Check),
    /// Plant small faults in the sources, and show those that a suite would miss
    Mutate(Mutate),
    /// Print one test or finding, and a command that runs it by hand
    Show {
        /// A folder that `gen` wrote
        #[arg(value_name = "DIR")]
        folder: PathBuf,
        /// A name such as test-03 or finding-1, or a test's number
        test: String,
    },
    /// Write a suite as tests in C or Python, or its results in another tool's format
    Export {
        /// A folder that `gen` wrote
        #[arg(value_name = "DIR")]
        folder: PathBuf,
        #[arg(long, value_name = "NAME")]
        format: Format,
        /// The file to write; for tests, a .c or .py file or a folder
        #[arg(long, value_name = "PATH")]
        out: PathBuf,
        /// The gcc that is to build tests in C [default: gcc]
        #[arg(long, env = "CC", value_name = "COMMAND")]
        cc: Option<String>,
        /// The interpreter that is to run tests of Python [default: the one that `gen` used]
        #[arg(long, value_name = "COMMAND")]
        python: Option<String>,
        /// Write the tests without building and running them once
        #[arg(long)]
        no_verify: bool,
    },
    /// Join suites of the same sources, such as those of `gen --shard`
    Merge(Merge),
    /// Measure the coverage of any tool's suite
    Score {
        /// The C source
        program: String,
        /// A Test-Comp zip or folder, CBMC's JSON, a folder of raw inputs, or covhound's output
        suite: PathBuf,
        /// Set the macro BOUND
        #[arg(long, value_name = "N")]
        bound: Option<u64>,
        #[command(flatten)]
        building: Building,
    },
    /// Write a shorter source that behaves the same, for a model or a person to read
    Reduce(Reduce),
    /// Compare methods and policies over programs, bounds and seeds; run it again to resume
    Bench(Bench),
    /// Have a model write pytest files from Python signatures and docstrings alone; run it again to resume
    Blackbox(super::blackbox::Blackbox),
    /// List the serial ports and emulated boards that --device takes
    Devices,
    /// Print a script that completes covhound's commands in a shell
    Completions { shell: clap_complete::Shell },
    /// Train, replay or measure the policy
    #[command(subcommand)]
    Policy(PolicyCommand),
}

#[derive(Subcommand)]
pub enum PolicyCommand {
    /// Learn over a set of programs, and save weights for `gen --weights`
    Train(Train),
    /// Feed a run's trace to a new policy, and confirm every action and the final weights
    Replay {
        /// A folder that `gen` wrote
        #[arg(value_name = "DIR")]
        folder: PathBuf,
        /// Save the final weights
        #[arg(long, value_name = "FILE")]
        out: Option<PathBuf>,
        #[command(flatten)]
        device: DeviceOptions,
    },
    /// Measure a decision and an update, in fixed point and in floats
    Bench(DeviceOptions),
}

#[derive(Args)]
pub struct Check {
    /// A folder that `gen` wrote
    #[arg(value_name = "DIR")]
    pub folder: PathBuf,
    /// Build this source instead of the suite's own; repeat it for several
    #[arg(long, value_name = "FILE")]
    pub program: Vec<String>,
    /// Accept an intended change: make failing tests expect what they do now
    #[arg(long, conflicts_with = "program")]
    pub update: bool,
    /// Also write the results as JUnit XML
    #[arg(long, value_name = "FILE")]
    pub junit: Option<PathBuf>,
    /// Exit with 1 if the suite takes less than this share of the branches
    #[arg(long, value_name = "PERCENT", value_parser = percent)]
    pub fail_under: Option<f64>,
    /// The gcc to build with [default: gcc]
    #[arg(long, env = "CC", value_name = "COMMAND")]
    pub cc: Option<String>,
    /// The interpreter for a Python file [default: python3]
    #[arg(long, value_name = "COMMAND")]
    pub python: Option<String>,
}

#[derive(Args)]
pub struct Merge {
    /// Folders that `gen` wrote for the same sources
    #[arg(required = true, value_name = "DIR")]
    pub folders: Vec<PathBuf>,
    /// Where to write the results
    #[arg(long, value_name = "DIR", default_value = "covhound-out")]
    out: PathBuf,
    /// Exit with 1 if the suite takes less than this share of the branches
    #[arg(long, value_name = "PERCENT", value_parser = percent)]
    pub fail_under: Option<f64>,
    /// The gcc to build with [default: gcc]
    #[arg(long, env = "CC", value_name = "COMMAND")]
    cc: Option<String>,
    /// The interpreter for a Python file [default: python3]
    #[arg(long, value_name = "COMMAND")]
    python: Option<String>,
}

#[derive(Args)]
pub struct Gen {
    #[command(flatten)]
    subject: SubjectOptions,
    /// Exit with 1 if the suite takes less than this share of the branches
    #[arg(long, value_name = "PERCENT", value_parser = percent)]
    pub fail_under: Option<f64>,
    /// Where to write the results
    #[arg(long, value_name = "DIR", default_value = "covhound-out")]
    out: PathBuf,
    /// The seed of every random choice
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
    #[command(flatten)]
    budget: Budget,
    #[command(flatten)]
    aim: AimOptions,
    /// Who proposes the inputs [default: search, or with a model assisted]
    #[arg(long, value_parser = method())]
    method: Option<Method>,
    /// Who chooses the strategies, or the one strategy to use [default: ppo, or for ppo-llm paper]
    #[arg(long, value_parser = policy())]
    policy: Option<PolicyKind>,
    #[command(flatten)]
    start: StartingWeights,
    /// For --policy paper, the weights of lines, branches, unique inputs, untested branches and reduction
    /// [default: 0.4,0.5,0.1,0.3,0.1]
    #[arg(long, value_name = "L,B,U,T,R", value_parser = reward_weights)]
    reward_weights: Option<RewardWeights>,
    /// Set the macro BOUND, in a copy of the source if that defines it
    #[arg(long, value_name = "N")]
    bound: Option<u64>,
    /// Start from a suite of any kind that `score` reads; repeat it for several
    #[arg(long, value_name = "SUITE")]
    from: Vec<PathBuf>,
    /// The interpreter for a Python file [default: python3]
    #[arg(long, value_name = "COMMAND")]
    python: Option<String>,
    #[command(flatten)]
    building: Building,
    #[command(flatten)]
    prompting: Prompting,
    #[command(flatten)]
    device: DeviceOptions,
}

#[derive(Args)]
pub struct Mutate {
    /// A folder that `gen` wrote
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    #[command(flatten)]
    analysis: MutationOptions,
    /// The seed of the sample
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
    /// Build and run each mutant on its own; far slower, with the same verdicts
    #[arg(long)]
    one_by_one: bool,
    /// Exit with 1 if the suite kills less than this share of the mutants by output
    #[arg(long, value_name = "PERCENT", value_parser = percent)]
    pub fail_under: Option<f64>,
    /// The gcc to build with [default: gcc]
    #[arg(long, env = "CC", value_name = "COMMAND")]
    cc: Option<String>,
}

#[derive(Args)]
pub struct Reduce {
    /// The program's C sources
    #[arg(required = true, value_name = "FILE")]
    files: Vec<String>,
    /// Where to write the reduced sources and the figures
    #[arg(long, value_name = "DIR", default_value = "covhound-reduced")]
    out: PathBuf,
    /// The seed of the searches that compare the versions
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
    /// Set the macro BOUND
    #[arg(long, value_name = "N")]
    bound: Option<u64>,
    #[command(flatten)]
    cores: Cores,
    #[command(flatten)]
    building: Building,
    #[command(flatten)]
    model: ModelOptions,
}

#[derive(Args)]
pub struct Bench {
    /// C files that each hold a whole program, or folders of them
    #[arg(required = true, value_name = "PROGRAM")]
    programs: Vec<String>,
    /// Where to write the tables, the plot and each run's results
    #[arg(long, value_name = "DIR", default_value = "covhound-bench")]
    out: PathBuf,
    /// The methods to compare, with commas between them [default: search, or with a model assisted]
    #[arg(long, value_parser = method(), value_delimiter = ',')]
    method: Vec<Method>,
    /// The policies to compare, with commas between them [default: each method's own]
    #[arg(long, value_parser = policy(), value_delimiter = ',')]
    policy: Vec<PolicyKind>,
    #[command(flatten)]
    start: StartingWeights,
    /// Make no suites, and report the coverage that the search saw; much quicker
    #[arg(long, conflicts_with = "model")]
    search_only: bool,
    /// Judge each suite by mutation analysis too, with the same mutants for all
    #[arg(long, conflicts_with = "search_only")]
    mutate: bool,
    #[command(flatten)]
    analysis: MutationOptions,
    #[command(flatten)]
    aim: AimOptions,
    /// The seeds to take medians over
    #[arg(long, value_name = "N,...", default_value = "1,2,3", value_delimiter = ',')]
    seeds: Vec<u64>,
    /// Values for the macro BOUND [default: the program's own]
    #[arg(long, value_name = "N,...", value_delimiter = ',')]
    bounds: Vec<u64>,
    #[command(flatten)]
    budget: Budget,
    #[command(flatten)]
    building: Building,
    #[command(flatten)]
    prompting: Prompting,
}

#[derive(Args)]
pub struct Train {
    /// C files that each hold a whole program, or folders of them
    #[arg(required = true, value_name = "PROGRAM")]
    programs: Vec<String>,
    /// Where to write the weights
    #[arg(long, value_name = "FILE", default_value = "covhound.weights")]
    out: PathBuf,
    /// Search each program this many times
    #[arg(long, value_name = "N", default_value_t = 20, value_parser = value_parser!(u64).range(1..))]
    rounds: u64,
    /// End each search after this many runs of the program, if it has not stalled before
    #[arg(long, value_name = "N", default_value_t = 25_000, value_parser = value_parser!(u64).range(1..))]
    execs: u64,
    /// The seed of every random choice
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
    #[command(flatten)]
    start: StartingWeights,
    #[command(flatten)]
    cores: Cores,
    #[command(flatten)]
    building: Building,
}

#[derive(Args)]
struct StartingWeights {
    /// Start ppo from weights that `policy train` wrote [default: the built-in ones]
    #[arg(long, value_name = "FILE")]
    weights: Option<PathBuf>,
    /// Start ppo from weights that have not been trained
    #[arg(long, conflicts_with = "weights")]
    untrained: bool,
}

#[derive(Args)]
struct Budget {
    /// Search for this long; building and the final replay come on top
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    time: Option<Duration>,
    /// Run the program this many times in the search
    #[arg(long, value_name = "N")]
    execs: Option<u64>,
    /// Stop after this many choices of a strategy [default for the paper's methods: 10]
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(1..))]
    episodes: Option<u64>,
    #[command(flatten)]
    cores: Cores,
}

#[derive(Args)]
struct Cores {
    /// Search on this many cores; the result is the same [default: all, up to 8]
    #[arg(long, value_name = "N", value_parser = value_parser!(u8).range(1..=64))]
    jobs: Option<u8>,
}

#[derive(Args)]
pub struct Building {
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

pub fn seconds(text: &str) -> Result<Duration, &'static str> {
    let duration = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    duration
        .filter(|duration| !duration.is_zero())
        .ok_or("give a number of seconds above 0, such as 10 or 0.5")
}

fn percent(text: &str) -> Result<f64, &'static str> {
    text.trim_end_matches('%')
        .parse()
        .ok()
        .filter(|number| (0.0..=100.0).contains(number))
        .ok_or("give a number from 0 to 100")
}

fn policy() -> impl TypedValueParser<Value = PolicyKind> {
    PossibleValuesParser::new(PolicyKind::all().map(PolicyKind::name))
        .try_map(|name| PolicyKind::all().find(|kind| kind.name() == name).ok_or("no such policy"))
}

fn method() -> impl TypedValueParser<Value = Method> {
    PossibleValuesParser::new(Method::ALL.map(Method::name)).try_map(|name| {
        Method::ALL.into_iter().find(|method| method.name() == name).ok_or("no such method")
    })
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
