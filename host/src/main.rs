//! covhound. The modules are listed from the top layer down, and each imports only from those below.

mod cli;
mod commands;
mod exec;
mod frontend;
mod minimize;
mod model;
mod mutation;
mod output;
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
