//! Looks for false proofs in 2,400 generated programs. It fails if it finds one.
//!
//! `cargo bench --bench soundness -- 100 200` checks the seeds from 100 up to 200. Even seeds are
//! csmith's. Each program with a fault is saved under target/tmp.

use std::path::Path;
use std::process::ExitCode;
use std::sync::Mutex;

use covhound_tests::soundness::{Tally, careless, check, csmith};

const PROGRAMS: u64 = 2400;

/// The large budget can take a minute, so only one pair of seeds in this many gets it.
const PAIRS_FOR_A_LARGE_BUDGET: u64 = 20;

fn check_seed(seed: u64, cc: &str) -> Tally {
    let pair = seed / 2;
    let program =
        if seed.is_multiple_of(2) { csmith::program(pair) } else { careless::program(pair) };
    let budget = if pair.is_multiple_of(PAIRS_FOR_A_LARGE_BUDGET) { "--prove" } else { "" };
    let tally = check(&program, cc, &format!("--goal branches {budget}"));
    if !tally.faults.is_empty() {
        let saved = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("seed_{seed}.c"));
        std::fs::write(&saved, program.source).unwrap();
        println!("{}, with {cc}:\n  {}", saved.display(), tally.faults.join("\n  "));
    }
    tally
}

fn main() -> ExitCode {
    assert!(csmith::is_installed(), "this needs the packages csmith and libcsmith-dev");
    let bounds: Vec<u64> = std::env::args().filter_map(|argument| argument.parse().ok()).collect();
    let seeds = Mutex::new(match bounds[..] {
        [first, end] => first..end,
        _ => 0..PROGRAMS,
    });
    let compilers = covhound_tests::compilers("the search for false proofs");
    let next_seed = || seeds.lock().unwrap().next();
    let total = Mutex::new(Tally::default());
    std::thread::scope(|scope| {
        for _ in 0..std::thread::available_parallelism().unwrap().get() {
            scope.spawn(|| {
                while let Some(seed) = next_seed() {
                    let cc = fastrand::Rng::with_seed(seed).choice(&compilers).unwrap();
                    let tally = check_seed(seed, cc);
                    total.lock().unwrap().add(tally);
                }
            });
        }
    });
    let Tally { branches, taken, proved, faults } = total.into_inner().unwrap();
    println!(
        "{branches} branches: {taken} taken by random runs, {proved} proved, {} faults",
        faults.len()
    );
    if faults.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
