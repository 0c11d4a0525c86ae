//! The command line.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, Parser, Subcommand, value_parser};

use super::device::DeviceOptions;
use super::model::{ModelOptions, Prompting};
use super::mutation::{AimOptions, MutationOptions};
use super::project::SubjectOptions;
use crate::commands::export::Format;
use crate::commands::{bench, generate, mutate, reduce, score, train};
use crate::device::LogSink;
use crate::error::bad_input;
use crate::llm::Meter;
use crate::method::{Goal, Method};
use crate::policy::{self, PolicyKind, RewardWeights, Start};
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
    /// Write a suite as tests in C, or its results in another tool's format
    Export {
        /// A folder that `gen` wrote
        #[arg(value_name = "DIR")]
        folder: PathBuf,
        #[arg(long, value_name = "NAME")]
        format: Format,
        /// The file to write; for tests in C, a .c file or a folder
        #[arg(long, value_name = "PATH")]
        out: PathBuf,
        /// The gcc that is to build tests in C [default: gcc]
        #[arg(long, env = "CC", value_name = "COMMAND")]
        cc: Option<String>,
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

impl Building {
    pub fn into_score_settings(
        self,
        program: String,
        suite: PathBuf,
        bound: Option<u64>,
    ) -> score::Settings {
        let (tools, flags) = self.into_tools(Cores { jobs: Some(1) });
        let recipe = Recipe { sources: vec![program], flags, bound, ..Recipe::default() };
        score::Settings { recipe, suite, tools }
    }

    /// The tools, and the compiler's flags.
    fn into_tools(self, cores: Cores) -> (generate::Tools, Vec<String>) {
        let jobs = cores.jobs.map_or(process::cores().min(8), usize::from);
        (generate::Tools { cc: self.cc, gcov: self.gcov, jobs }, self.flags)
    }

    /// The settings that `gen` and `bench` share. The rest are at their defaults.
    fn into_run_settings(
        self,
        out: PathBuf,
        budget: Budget,
        aim: &AimOptions,
        start: Start,
    ) -> generate::Settings {
        let Budget { time, execs, episodes, cores } = budget;
        let (tools, flags) = self.into_tools(cores);
        generate::Settings {
            recipe: Recipe { flags, ..Recipe::default() },
            tests_functions: false,
            notes: Vec::new(),
            out,
            from: Vec::new(),
            tools,
            search: search::Settings { time, executions: execs, episodes, ..Default::default() },
            policy: policy::Settings { start, ..Default::default() },
            method: Method::Search,
            goal: aim.goal,
            max_tests: aim.max_tests.map(|most| most as usize),
            ranges: Vec::new(),
            model: None,
            batch: generate::DEFAULT_BATCH,
            device: None,
        }
    }
}

impl StartingWeights {
    fn into_start(self, policies: &[PolicyKind]) -> Result<Start> {
        match (self.weights, self.untrained) {
            (None, false) => Ok(Start::Shipped),
            _ if !policies.contains(&PolicyKind::Ppo) => Err(bad_input!(
                "--weights and --untrained set the start of ppo. Use --policy ppo, or leave them out"
            )),
            (None, true) => Ok(Start::Untrained),
            (Some(path), _) => Start::load(path),
        }
    }
}

fn check_aim(aim: &AimOptions, methods: &[Method], programs: &[String]) -> Result<()> {
    let stray =
        aim.range.iter().find(|domain| !programs.iter().any(|program| domain.is_for(program)));
    if aim.goal == Goal::Mutants && methods.iter().all(|method| method.keeps_every_input()) {
        Err(bad_input!("{} cannot hunt mutants. Leave out --goal or --method", methods[0].name()))
    } else if !aim.range.is_empty() && !methods.iter().any(|method| method.samples()) {
        Err(bad_input!(
            "--range sets the domain of random and mlbva. Name one with --method, or leave it out"
        ))
    } else if let Some(name) = stray.and_then(|domain| domain.program.as_ref()) {
        Err(bad_input!("--range names {name}, which is none of the programs"))
    } else {
        Ok(())
    }
}

impl Gen {
    pub fn into_settings(self, meter: &Meter, log: LogSink) -> Result<generate::Settings> {
        let device = self.device.into_settings(log);
        let method = self.prompting.methods(self.method.as_slice())?[0];
        let kind = self.policy.unwrap_or(generate::default_policy(method));
        if self.policy.is_some() && !method.has_policy() {
            return Err(bad_input!(
                "{} makes no choice, and so has no policy. Leave out --policy, or use --method ppo-llm",
                method.name()
            ));
        } else if self.reward_weights.is_some() && kind != PolicyKind::Paper {
            return Err(bad_input!(
                "--reward-weights sets the paper's reward. Add --policy paper, or leave it out"
            ));
        } else if device.is_some() && !(method.has_policy() && kind.network().is_some()) {
            return Err(bad_input!(
                "a device runs the policy's network, and {} has none. Use --policy ppo or paper, or leave out --device",
                if method.has_policy() { kind.name() } else { method.name() }
            ));
        } else if !self.from.is_empty() && method.keeps_every_input() {
            return Err(bad_input!(
                "{} makes all its inputs itself. Leave out --from or --method",
                method.name()
            ));
        }
        check_aim(&self.aim, &[method], &self.subject.files)?;
        let ranges = bench::Domain::for_program(
            &self.aim.range,
            self.subject.files.first().map_or("", |file| file),
        );
        let start = self.start.into_start(&[kind])?;
        let shared = self.building.into_run_settings(self.out, self.budget, &self.aim, start);
        let shared = self.prompting.added_to(shared, &[method], meter)?;
        let reward_weights = self.reward_weights.unwrap_or_default();
        self.subject.added_to(generate::Settings {
            recipe: Recipe { bound: self.bound, ..shared.recipe },
            from: self.from,
            search: search::Settings { seed: self.seed, ..shared.search },
            policy: policy::Settings { kind, reward_weights, ..shared.policy },
            method,
            ranges,
            device,
            ..shared
        })
    }
}

impl Merge {
    pub fn into_settings(self) -> generate::Settings {
        let budget =
            Budget { time: None, execs: None, episodes: None, cores: Cores { jobs: None } };
        let aim = AimOptions { goal: Goal::Branches, max_tests: None, range: Vec::new() };
        Building { cc: self.cc, gcov: None, flags: Vec::new() }.into_run_settings(
            self.out,
            budget,
            &aim,
            Start::Shipped,
        )
    }
}

impl Mutate {
    pub fn into_settings(self) -> mutate::Settings {
        let tools = generate::Tools { cc: self.cc, gcov: None, jobs: 1 };
        mutate::Settings {
            folder: self.folder,
            tools,
            analysis: self.analysis.into_settings(self.seed, self.one_by_one),
        }
    }
}

impl Reduce {
    pub fn into_settings(self, meter: &Meter) -> Result<reduce::Settings> {
        let (tools, flags) = self.building.into_tools(self.cores);
        let recipe = Recipe { sources: self.files, flags, bound: self.bound, ..Recipe::default() };
        Ok(reduce::Settings {
            recipe,
            out: self.out,
            tools,
            seed: self.seed,
            model: self.model.into_settings(0, meter)?,
        })
    }
}

impl Bench {
    pub fn into_settings(self, meter: &Meter) -> Result<bench::Settings> {
        let methods = self.prompting.methods(&self.method)?;
        check_aim(&self.aim, &methods, &bench::list_programs(&self.programs)?)?;
        if !self.mutate && (self.analysis.sample.is_some() || self.analysis.equivalents) {
            return Err(bad_input!(
                "--sample and --equivalents belong to mutation analysis. Add --mutate"
            ));
        }
        let entrants = bench::Entrant::all(&methods, &self.policy);
        let start = self
            .start
            .into_start(&entrants.iter().map(|entrant| entrant.policy).collect::<Vec<_>>())?;
        let common = self.building.into_run_settings(self.out, self.budget, &self.aim, start);
        let common = self.prompting.added_to(common, &methods, meter)?;
        if common.model.as_ref().is_some_and(|model| model.replayed().is_some()) {
            return Err(bad_input!(
                "a recording holds one run. Replay it with `covhound gen`, or leave out --replay"
            ));
        }
        Ok(bench::Settings {
            programs: self.programs,
            bounds: if self.bounds.is_empty() {
                vec![None]
            } else {
                self.bounds.into_iter().map(Some).collect()
            },
            entrants,
            seeds: self.seeds,
            search_only: self.search_only,
            mutation: self.mutate.then(|| self.analysis.into_settings(1, false)),
            domains: self.aim.range,
            common,
        })
    }
}

impl Train {
    pub fn into_settings(self) -> Result<train::Settings> {
        let Self { programs, out, rounds, execs: executions, seed, start, cores, building } = self;
        let (start, (tools, flags)) =
            (start.into_start(&[PolicyKind::Ppo])?, building.into_tools(cores));
        Ok(train::Settings { programs, out, rounds, seed, executions, start, tools, flags })
    }
}
