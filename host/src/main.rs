//! covhound turns C, C++ or Python into a small, verified, high-coverage test suite.
//!
//! docs/design.md explains the whole. The main path starts in `commands/generate/run.rs`.
//!
//! These are the layers from the top down. Each may import only from those below it.
//!
//! - [`cli`]: arguments and printing.
//! - [`commands`]: what each command does.
//! - [`research`]: the papers' experiments.
//! - [`output`]: the report, the exporters and the importers.
//! - [`minimize`]: turns a corpus into a suite and findings.
//! - [`prove`]: proves that branches are infeasible, and finds inputs for those that are not.
//! - [`search`]: the loop, its proposers, the corpus and the policy.
//! - [`mutation`]: runs and scores mutants.
//! - [`exec`]: runs inputs, in workers and in fresh processes.
//! - [`frontend`]: builds, measures and parses the subject, in each language.
//! - [`services`]: language models, and the board that can run the policy.
//! - [`model`]: plain data.
//! - [`sys`]: processes, confinement, files and text.

mod cli;
mod commands;
mod exec;
mod frontend;
mod minimize;
mod model;
mod mutation;
mod output;
mod prove;
mod research;
mod search;
mod services;
mod sys;

/// A search makes and drops millions of small inputs, often on different threads.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    cli::main()
}
