//! covhound. The modules are listed from the top layer down, and each imports only from those below.

mod cli;

mod commands;

mod distill;
mod exchange;
mod study;

mod report;

mod search;

mod generate;

mod corpus;

mod executor;

mod policy;

mod subject;

mod toolchain;

mod confine;
mod outdir;
mod process;

mod error;
mod field;
mod input;
mod interrupt;
mod outcome;
mod rng;
mod strategy;
mod suite;
mod text;
mod value;

fn main() -> std::process::ExitCode {
    cli::main()
}
