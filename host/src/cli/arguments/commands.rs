//! Each command, and the options that only it has.

use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, Parser, Subcommand, value_parser};

use super::groups::{
    BudgetArgs, BuildArgs, DeviceArgs, GoalArgs, JobsArgs, ModelArgs, MutationArgs, PromptArgs,
    ProofArgs, ScopeArgs, SubjectArgs, ToolArgs, WeightsArgs,
};
use super::values;
use crate::commands::bench::ToolSuites;
use crate::commands::export::Format;
use crate::model::method::Method;
use crate::research::blackbox::{Architecture, GeneratorPrompt};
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
    /// With no --time, --execs or --episodes, the search stops at full coverage, on a long stall,
    /// or after 30 s.
    Gen(Box<Gen>),
    /// Replay a suite, and show how each failing test differs
    Check(Check),
    /// Plant small faults in the sources, and show those that a suite would miss
    Mutate(Mutate),
    /// Print one test or finding, and a command that runs it by hand
    Show(Show),
    /// Write a suite as tests in C or Python, or its results in another tool's format
    Export(Export),
    /// Join suites of the same sources, such as those of `gen --shard`
    Merge(Merge),
    /// Measure the coverage of any tool's suite
    Score(Score),
    /// Write a shorter source that behaves the same, for a model or a person to read
    Reduce(Reduce),
    /// Compare methods and policies over programs, bounds and seeds; run it again to resume
    Bench(Box<Bench>),
    /// Have a model write pytest files from Python signatures and docstrings alone; run it again to
    /// resume
    Blackbox(Blackbox),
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
    Replay(Replay),
    /// Measure a decision and an update, in fixed point and in floats
    Bench(DeviceArgs),
}

#[derive(Args)]
pub struct Gen {
    #[command(flatten)]
    pub subject: SubjectArgs,
    /// Exit with 1 if the suite takes less than this share of the branches
    #[arg(long, value_name = "PERCENT", value_parser = values::percent)]
    pub fail_under: Option<f64>,
    /// Exit with 1 if there is a finding that covhound.toml does not accept
    #[arg(long)]
    pub fail_on_findings: bool,
    #[command(flatten)]
    pub proofs: ProofArgs,
    #[command(flatten)]
    pub scope: ScopeArgs,
    /// Where to write the results
    #[arg(long, value_name = "DIR", default_value = "covhound-out")]
    pub out: PathBuf,
    /// The seed of every random choice
    #[arg(long, value_name = "N", default_value_t = 1)]
    pub seed: u64,
    #[command(flatten)]
    pub budget: BudgetArgs,
    #[command(flatten)]
    pub goal: GoalArgs,
    /// Who proposes the inputs [default: search, or with a model assisted]
    #[arg(long, value_parser = values::method())]
    pub method: Option<Method>,
    /// Who chooses the strategies, or the one strategy to use [default: ppo, or for ppo-llm paper]
    #[arg(long, value_parser = values::policy())]
    pub policy: Option<PolicyKind>,
    #[command(flatten)]
    pub start: WeightsArgs,
    /// For --policy paper, the weights of lines, branches, unique inputs, untested branches and
    /// reduction
    /// [default: 0.4,0.5,0.1,0.3,0.1]
    #[arg(long, value_name = "L,B,U,T,R", value_parser = values::reward_weights)]
    pub reward_weights: Option<RewardWeights>,
    /// Set the macro BOUND, in a copy of the source if that defines it
    #[arg(long, value_name = "N")]
    pub bound: Option<u64>,
    /// Start from a suite of any kind that `score` reads; repeat it for several
    #[arg(long, value_name = "SUITE")]
    pub from: Vec<PathBuf>,
    /// The interpreter for a Python file [default: python3]
    #[arg(long, value_name = "COMMAND")]
    pub python: Option<String>,
    #[command(flatten)]
    pub building: BuildArgs,
    #[command(flatten)]
    pub prompting: PromptArgs,
    #[command(flatten)]
    pub device: DeviceArgs,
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
    #[arg(long, value_name = "PERCENT", value_parser = values::percent)]
    pub fail_under: Option<f64>,
    /// Measure MC/DC [default: if the suite was made with --goal mcdc]
    #[arg(long)]
    pub mcdc: bool,
    #[command(flatten)]
    pub proofs: ProofArgs,
    #[command(flatten)]
    pub tools: ToolArgs,
}

#[derive(Args)]
pub struct Merge {
    /// Folders that `gen` wrote for the same sources
    #[arg(required = true, value_name = "DIR")]
    pub folders: Vec<PathBuf>,
    /// Where to write the results
    #[arg(long, value_name = "DIR", default_value = "covhound-out")]
    pub out: PathBuf,
    /// Exit with 1 if the suite takes less than this share of the branches
    #[arg(long, value_name = "PERCENT", value_parser = values::percent)]
    pub fail_under: Option<f64>,
    /// Exit with 1 if there is a finding that covhound.toml does not accept
    #[arg(long)]
    pub fail_on_findings: bool,
    #[command(flatten)]
    pub proofs: ProofArgs,
    /// The file that accepts findings [default: covhound.toml, if there is one]
    #[arg(long, value_name = "FILE")]
    pub config: Option<PathBuf>,
    #[command(flatten)]
    pub tools: ToolArgs,
}

#[derive(Args)]
pub struct Mutate {
    /// A folder that `gen` wrote
    #[arg(value_name = "DIR")]
    pub folder: PathBuf,
    #[command(flatten)]
    pub analysis: MutationArgs,
    /// The seed of the sample
    #[arg(long, value_name = "N", default_value_t = 1)]
    pub seed: u64,
    /// Build and run each mutant on its own; far slower, with the same verdicts
    #[arg(long)]
    pub one_by_one: bool,
    /// Exit with 1 if the suite kills less than this share of the mutants by output
    #[arg(long, value_name = "PERCENT", value_parser = values::percent)]
    pub fail_under: Option<f64>,
    #[command(flatten)]
    pub tools: ToolArgs,
}

#[derive(Args)]
pub struct Show {
    /// A folder that `gen` wrote
    #[arg(value_name = "DIR")]
    pub folder: PathBuf,
    /// A name such as test-03 or finding-1, a test's number, or its exported name
    pub test: String,
}

#[derive(Args)]
pub struct Export {
    /// A folder that `gen` wrote
    #[arg(value_name = "DIR")]
    pub folder: PathBuf,
    #[arg(long, value_name = "NAME")]
    pub format: Format,
    /// The file to write; for tests, a .c or .py file or a folder
    #[arg(long, value_name = "PATH")]
    pub out: PathBuf,
    /// The gcc that is to build tests in C; with --bare-metal it may be a cross compiler [default: gcc]
    #[arg(long, env = "CC", value_name = "COMMAND")]
    pub cc: Option<String>,
    /// The interpreter that is to run tests of Python [default: the one that `gen` used]
    #[arg(long, value_name = "COMMAND")]
    pub python: Option<String>,
    /// Write tests that need no operating system, for a microcontroller (formats c and unity)
    #[arg(long)]
    pub bare_metal: bool,
    /// Write the tests without building and running them once
    #[arg(long)]
    pub no_verify: bool,
}

#[derive(Args)]
pub struct Score {
    /// The C or C++ source
    pub program: String,
    /// A Test-Comp zip or folder, CBMC's JSON, the output of KLEE or AFL++, a folder of raw inputs,
    /// or covhound's output
    pub suite: PathBuf,
    /// Set the macro BOUND
    #[arg(long, value_name = "N")]
    pub bound: Option<u64>,
    #[command(flatten)]
    pub building: BuildArgs,
}

#[derive(Args)]
pub struct Replay {
    /// A folder that `gen` wrote
    #[arg(value_name = "DIR")]
    pub folder: PathBuf,
    /// Save the final weights
    #[arg(long, value_name = "FILE")]
    pub out: Option<PathBuf>,
    #[command(flatten)]
    pub device: DeviceArgs,
}

#[derive(Args)]
pub struct Reduce {
    /// The program's C or C++ sources
    #[arg(required = true, value_name = "FILE")]
    pub files: Vec<String>,
    /// Where to write the reduced sources and the figures
    #[arg(long, value_name = "DIR", default_value = "covhound-reduced")]
    pub out: PathBuf,
    /// The seed of the searches that compare the versions
    #[arg(long, value_name = "N", default_value_t = 1)]
    pub seed: u64,
    /// Set the macro BOUND
    #[arg(long, value_name = "N")]
    pub bound: Option<u64>,
    #[command(flatten)]
    pub cores: JobsArgs,
    #[command(flatten)]
    pub building: BuildArgs,
    #[command(flatten)]
    pub model: ModelArgs,
}

#[derive(Args)]
pub struct Bench {
    /// Programs in C or C++, libraries in C, folders of C files, or compilation databases
    #[arg(required = true, value_name = "PROGRAM")]
    pub programs: Vec<String>,
    /// Where to write the tables, the plot and each run's results
    #[arg(long, value_name = "DIR", default_value = "covhound-bench")]
    pub out: PathBuf,
    /// The methods to compare, with commas between them [default: search, or with a model assisted]
    #[arg(long, value_parser = values::method(), value_delimiter = ',')]
    pub method: Vec<Method>,
    /// The policies to compare, with commas between them [default: each method's own]
    #[arg(long, value_parser = values::policy(), value_delimiter = ',')]
    pub policy: Vec<PolicyKind>,
    #[command(flatten)]
    pub start: WeightsArgs,
    /// Add another tool's suites as a column. In PATH, {program} stands for a program's name
    /// without its extension, and {bound} for the bound. Repeat it for several tools
    #[arg(long, value_name = "NAME=PATH", value_parser = values::tool_suites)]
    pub suite: Vec<ToolSuites>,
    /// Make no suites, and report the coverage that the search saw; much quicker
    #[arg(long, conflicts_with = "model")]
    pub search_only: bool,
    /// Judge each suite by mutation analysis too, with the same mutants for all
    #[arg(long, conflicts_with = "search_only")]
    pub mutate: bool,
    #[command(flatten)]
    pub analysis: MutationArgs,
    #[command(flatten)]
    pub goal: GoalArgs,
    /// The seeds to take medians over
    #[arg(long, value_name = "N,...", default_value = "1,2,3", value_delimiter = ',')]
    pub seeds: Vec<u64>,
    /// Values for the macro BOUND [default: the program's own]
    #[arg(long, value_name = "N,...", value_delimiter = ',')]
    pub bounds: Vec<u64>,
    #[command(flatten)]
    pub budget: BudgetArgs,
    #[command(flatten)]
    pub building: BuildArgs,
    #[command(flatten)]
    pub prompting: PromptArgs,
}

#[derive(Args)]
pub struct Train {
    /// Programs in C or C++, libraries in C, folders of C files, or compilation databases
    #[arg(required = true, value_name = "PROGRAM")]
    pub programs: Vec<String>,
    /// Where to write the weights
    #[arg(long, value_name = "FILE", default_value = "covhound.weights")]
    pub out: PathBuf,
    /// Search each program this many times
    #[arg(long, value_name = "N", default_value_t = 20, value_parser = value_parser!(u64).range(1..))]
    pub rounds: u64,
    /// End each search after this many runs of the program, if it has not stalled before
    #[arg(long, value_name = "N", default_value_t = 25_000, value_parser = value_parser!(u64).range(1..))]
    pub execs: u64,
    /// The seed of every random choice
    #[arg(long, value_name = "N", default_value_t = 1)]
    pub seed: u64,
    #[command(flatten)]
    pub start: WeightsArgs,
    #[command(flatten)]
    pub cores: JobsArgs,
    #[command(flatten)]
    pub building: BuildArgs,
}

#[derive(Args)]
#[command(mut_arg("model", |model| model.help(
    "Send signatures and docstrings to this model: openai:NAME, anthropic:NAME, gemini:NAME, ollama:NAME or command:PROGRAM"
)), mut_arg("max_calls", |calls| calls.help("The most calls in a run [default: as many as the work takes]")))]
pub struct Blackbox {
    /// A Python file, or problems in HumanEval's format (.jsonl or .jsonl.gz)
    pub file: String,
    /// A function to test, or a problem's task_id [default: every problem, or every public function
    /// with a docstring]
    #[arg(long, value_name = "NAME")]
    pub function: Vec<String>,
    /// Test only the first N functions or problems
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    pub first: Option<u32>,
    /// The architectures to use, with commas between them
    #[arg(long, value_name = "NAME", value_delimiter = ',', default_value = "single-rules")]
    pub agents: Vec<Architecture>,
    /// The prompt of the generators that work from a plan; give both to compare them
    #[arg(long, value_name = "NAME", value_delimiter = ',', default_value = "rules")]
    pub generator: Vec<GeneratorPrompt>,
    /// Repeat everything this often, and average the figures
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = value_parser!(u64).range(1..=1000))]
    pub runs: u64,
    /// Where to write the results, and to resume from
    #[arg(long, value_name = "DIR", default_value = "covhound-blackbox")]
    pub out: PathBuf,
    /// Exit with 1 if any test that the model wrote fails on the implementation
    #[arg(long)]
    pub fail_on_disagreement: bool,
    /// The interpreter, which needs pytest and coverage.py [default: python3]
    #[arg(long, value_name = "COMMAND")]
    pub python: Option<String>,
    /// The processor time that each test may take
    #[arg(long, value_name = "SECONDS", default_value = "3", value_parser = values::seconds)]
    pub test_timeout: Duration,
    /// How many tests run at once [default: the cores, up to 8]
    #[arg(long, value_name = "N", value_parser = value_parser!(u8).range(1..))]
    pub jobs: Option<u8>,
    /// How many calls are made at once [default: 4, or for ollama or a program 1]
    #[arg(long, value_name = "N", value_parser = value_parser!(u8).range(1..=64))]
    pub calls_at_once: Option<u8>,
    #[command(flatten)]
    pub model: ModelArgs,
}
