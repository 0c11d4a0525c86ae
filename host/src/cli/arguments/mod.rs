//! The commands and options, as clap parses them. Their doc comments are the text of `--help`.
//!
//! - [`commands`]: each command, and the options that only it has.
//! - [`groups`]: groups of related options, most of which several commands share.
//! - [`values`]: the parsers of single values, such as `K/N` or a number of seconds.

mod commands;
mod groups;
mod values;

pub use self::commands::{
    Bench, Blackbox, Check, Command, CommandLine, Export, Gen, Merge, Mutate, PolicyCommand,
    Reduce, Replay, Score, Show, Train,
};
pub use self::groups::{
    BudgetArgs, BuildArgs, DeviceArgs, GoalArgs, ModelArgs, MutationArgs, PromptArgs, ProofArgs,
    ScopeArgs, SubjectArgs, ToolArgs, WeightsArgs,
};
