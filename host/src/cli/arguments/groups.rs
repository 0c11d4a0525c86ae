//! Groups of related options, which commands include with `#[command(flatten)]`.

use std::path::PathBuf;
use std::time::Duration;

use clap::{ArgGroup, Args, value_parser};

use super::values;
use crate::commands::bench::Domain;
use crate::model::method::Objective;
use crate::model::mutant::Kind;
use crate::services::device::Address;
use crate::services::llm::{Effort, ModelName};

#[derive(Args)]
pub struct SubjectArgs {
    /// The C or C++ sources, or Python files, or the folder of a Python package. If C or Python has
    /// no main, their functions are tested
    #[arg(required_unless_present = "project", value_name = "FILE")]
    pub files: Vec<String>,
    /// Test this function, even beside a main; repeat it for several, or end it in * for all that
    /// start so
    #[arg(long, value_name = "NAME")]
    pub function: Vec<String>,
    /// Test the functions of a compile_commands.json's sources, or of the FILEs among them
    #[arg(short, long, value_name = "PATH")]
    pub project: Option<PathBuf>,
    /// Take only what -p builds for this target, object file or folder of objects; repeat it for
    /// several
    #[arg(long, value_name = "NAME", requires = "project")]
    pub target: Vec<String>,
    /// Flags, ranges, lengths and exclusions [default: covhound.toml, if there is one]
    #[arg(long, value_name = "FILE")]
    pub config: Option<PathBuf>,
    /// Test every Nth function from the Kth on; `covhound merge` joins the results
    #[arg(long, value_name = "K/N", value_parser = values::shard)]
    pub shard: Option<(usize, usize)>,
    /// Test a C library only as its callers can use it, with no white-box test
    #[arg(long)]
    pub public_only: bool,
}

#[derive(Args)]
pub struct ScopeArgs {
    /// Keep the tests in the output folder, or in DIR, and add to them [default: if the sources
    /// have been edited since]
    #[arg(long, value_name = "DIR", num_args = 0..=1, require_equals = true)]
    pub keep: Option<Option<PathBuf>>,
    /// Replace the tests in the output folder, even if the sources have been edited since
    #[arg(long, conflicts_with = "keep")]
    pub fresh: bool,
    /// Make tests only for what this lcov tracefile leaves uncovered; repeat it for several
    #[arg(long, value_name = "FILE")]
    pub covered: Vec<PathBuf>,
    /// Make tests only for the functions that differ from this git revision
    #[arg(long, value_name = "REV")]
    pub changed: Option<String>,
}

#[derive(Args)]
pub struct MutationArgs {
    /// Use only this many mutants, drawn at random
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    pub sample: Option<u32>,
    /// The kinds of mutant to make [default: the first six]
    #[arg(long, value_enum, value_name = "KIND,...", value_delimiter = ',')]
    pub kinds: Vec<Kind>,
    /// Make all nine kinds
    #[arg(long, conflicts_with = "kinds")]
    pub all_kinds: bool,
    /// Also mutate the macros that the sources use, and the functions that they use from the
    /// project's headers
    #[arg(long)]
    pub headers: bool,
    /// Compile each survivor at -O2, to find those whose code is the original's
    #[arg(long)]
    pub equivalents: bool,
}

#[derive(Args)]
pub struct GoalArgs {
    /// What the tests are to reach [default: balanced; in bench, branches]
    #[arg(long, value_enum)]
    pub goal: Option<Objective>,
    /// Keep the best N tests, the most useful first; the study's methods make N [their default: 50]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=1_000_000))]
    pub max_tests: Option<u32>,
    /// The domain of random and mlbva, with a range for each number in the order of reading; the
    /// last serves the rest.
    /// In bench, FILE=RANGES is for one program [default: -1000..1000]
    #[arg(long, value_name = "LOW..HIGH,...", allow_hyphen_values = true, value_parser = values::domain)]
    pub range: Vec<Domain>,
}

#[derive(Args)]
pub struct ProofArgs {
    /// Give the prover a large budget, which is about a minute's work [default: a small one]
    #[arg(long)]
    pub prove: bool,
    /// Do not try to prove that untaken branches are infeasible
    #[arg(long, conflicts_with = "prove")]
    pub no_prove: bool,
    /// Exit with 1 if more than N branches have no test, no proof and no excuse
    #[arg(long, value_name = "N")]
    pub max_open: Option<usize>,
}

#[derive(Args)]
pub struct WeightsArgs {
    /// Start ppo from weights that `policy train` wrote [default: the built-in ones]
    #[arg(long, value_name = "FILE")]
    pub weights: Option<PathBuf>,
    /// Start ppo from weights that have not been trained
    #[arg(long, conflicts_with = "weights")]
    pub untrained: bool,
}

#[derive(Args)]
pub struct BudgetArgs {
    /// Search for this long; building and the final replay come on top
    #[arg(long, value_name = "SECONDS", value_parser = values::seconds)]
    pub time: Option<Duration>,
    /// Run the program this many times in the search
    #[arg(long, value_name = "N")]
    pub execs: Option<u64>,
    /// Stop after this many choices of a strategy [default for the paper's methods: 10]
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(1..))]
    pub episodes: Option<u64>,
    #[command(flatten)]
    pub cores: JobsArgs,
}

#[derive(Args)]
pub struct JobsArgs {
    /// Search on this many cores; the result is the same [default: all, up to 8]
    #[arg(long, value_name = "N", value_parser = value_parser!(u8).range(1..=64))]
    pub jobs: Option<u8>,
}

#[derive(Args)]
pub struct BuildArgs {
    /// The gcc to build with [default: gcc]
    #[arg(long, env = "CC", value_name = "COMMAND")]
    pub cc: Option<String>,
    /// The gcov to judge with [default: the one of the compiler's version]
    #[arg(long, value_name = "FILE")]
    pub gcov: Option<PathBuf>,
    /// Flags for the compiler and the linker
    #[arg(last = true, value_name = "COMPILER FLAGS")]
    pub flags: Vec<String>,
}

#[derive(Args)]
#[command(next_help_heading = "Language model", group(ArgGroup::new("any_model").args(["model", "replay"]).multiple(true)))]
pub struct ModelArgs {
    /// Send the source to this model: openai:NAME, anthropic:NAME, gemini:NAME, ollama:NAME, or
    /// command:PROGRAM for a program that reads the prompt on stdin
    #[arg(long, value_name = "PROVIDER:NAME", value_parser = values::model_name)]
    pub model: Option<ModelName>,
    /// Another server that speaks the provider's format
    #[arg(long, value_name = "URL", requires = "model")]
    pub base_url: Option<String>,
    /// Take the model's replies, and its settings, from an earlier run's output folder
    #[arg(long, value_name = "DIR")]
    pub replay: Option<PathBuf>,
    /// The most calls in a run [default: 50, or twice --episodes for the paper's methods if that is
    /// more]
    #[arg(long, value_name = "N", requires = "any_model")]
    pub max_calls: Option<u64>,
    /// The most tokens in a run, read and written [default: 500000]
    #[arg(long, value_name = "N", requires = "any_model")]
    pub max_tokens: Option<u64>,
    /// The most tokens in one call, with its reply [default: 32768, or for ollama 8192, and 25000
    /// more for reasoning]
    #[arg(long, value_name = "N", requires = "any_model", value_parser = value_parser!(u64).range(1024..=100_000_000))]
    pub context: Option<u64>,
    /// The most tokens in one reply, with its reasoning, up to three quarters of --context
    /// [default: a quarter]
    #[arg(long, value_name = "N", requires = "any_model", value_parser = value_parser!(u64).range(64..))]
    pub max_reply: Option<u64>,
    /// The model's temperature [default: the server's]
    #[arg(long, value_name = "T", requires = "any_model", value_parser = values::temperature)]
    pub temperature: Option<f64>,
    /// Sample only from the likeliest tokens whose probabilities add up to P [default: the
    /// server's]
    #[arg(long, value_name = "P", requires = "any_model", value_parser = values::top_p)]
    pub top_p: Option<f64>,
    /// How hard the model thinks before it answers [default: the server's]
    #[arg(long, value_enum, value_name = "LEVEL", requires = "any_model")]
    pub effort: Option<Effort>,
    /// Give up on an attempt at a call after this long [default: 600]
    #[arg(long, value_name = "SECONDS", requires = "any_model", value_parser = values::seconds)]
    pub model_timeout: Option<Duration>,
    /// A folder of templates that replace the built-in prompts of the same names
    #[arg(long, value_name = "DIR", requires = "any_model")]
    pub prompts: Option<PathBuf>,
}

#[derive(Args)]
pub struct PromptArgs {
    #[command(flatten)]
    pub model: ModelArgs,
    /// How many tests each prompt asks for [default: 10]
    #[arg(long, value_name = "N", requires = "any_model", value_parser = value_parser!(u8).range(1..=100))]
    pub batch: Option<u8>,
    /// List what is not covered yet in the prompts of the papers' methods too
    #[arg(long, requires = "any_model")]
    pub show_gaps: bool,
}

#[derive(Args)]
#[command(next_help_heading = "Microcontroller")]
pub struct DeviceArgs {
    /// Run the policy on the board at this serial port, or on qemu:microbit or qemu:stm32f405
    #[arg(long, value_name = "PORT", value_parser = Address::parse)]
    pub device: Option<Address>,
    /// The board's firmware: QEMU runs it, and it explains the board's log
    #[arg(long, value_name = "ELF", requires = "device")]
    pub firmware: Option<PathBuf>,
}

#[derive(Args)]
pub struct ToolArgs {
    /// The gcc to build with [default: gcc]
    #[arg(long, env = "CC", value_name = "COMMAND")]
    pub cc: Option<String>,
    /// The interpreter for a Python file [default: python3]
    #[arg(long, value_name = "COMMAND")]
    pub python: Option<String>,
}
