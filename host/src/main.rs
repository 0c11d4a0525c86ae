//! covhound. The modules are listed from the top layer down, and each imports only from those below.

mod cli;

mod commands;

mod agents;
mod distill;
mod exchange;
mod export;
mod mutation;
mod reduce;
mod study;

mod report;

mod search;

mod generate;

mod corpus;

mod executor;

mod llm;
mod policy;

mod device;
mod subject;

mod interpreter;
mod project;
mod toolchain;

mod confine;
mod outdir;
mod process;
mod temporary;

mod error;
mod field;
mod input;
mod interface;
mod interrupt;
mod language;
mod method;
mod outcome;
mod rng;
mod strategy;
mod suite;
mod text;
mod transcript;
mod value;

/// A search makes and drops millions of small inputs, often on different threads.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    cli::main()
}
