//! Inputs a second through the whole loop, on one core.
//!
//! `cargo bench` measures examples/ring.c and a generated state machine. `cargo bench -- FILE...`
//! measures other programs. It fails if one of the two falls short of its target.

mod machine;

use std::path::Path;
use std::process::ExitCode;

use covhound_tests::{Project, repository};
use machine::state_machine;

const SEEDS: [u64; 3] = [1, 2, 3];
const SECONDS: u64 = 10;

/// The rate for each seed, in ascending order.
fn rates(source: &[u8]) -> [f64; 3] {
    let project = Project::with(&[]);
    project.write("subject.c", source);
    let mut rates = SEEDS.map(|seed| {
        let report = project
            .generate(&format!("subject.c --goal branches --time {SECONDS} --jobs 1 --seed {seed}"))
            .report;
        report["executions"].as_f64().unwrap() / report["search_seconds"].as_f64().unwrap()
    });
    rates.sort_by(f64::total_cmp);
    rates
}

fn main() -> ExitCode {
    std::sync::LazyLock::force(&covhound_tests::BINARY);
    // covhound and its workers inherit this, so they share the one core.
    let mut core = rustix::thread::CpuSet::new();
    core.set(rustix::thread::sched_getcpu());
    rustix::thread::sched_setaffinity(None, &core).unwrap();

    let read = |path: &str| {
        std::fs::read(repository().join(path)).unwrap_or_else(|error| panic!("{path}: {error}"))
    };
    let given = std::env::args().skip(1).filter(|argument| !argument.starts_with('-'));
    let mut programs: Vec<_> = given
        .map(|path| (Path::new(&path).file_name().unwrap().display().to_string(), read(&path), 0.0))
        .collect();
    if programs.is_empty() {
        programs.push(("ring.c".into(), read("examples/ring.c"), 200_000.0));
        programs.push((
            "state machine, 400 rules, bound 60".into(),
            state_machine(400, 60).into(),
            40_000.0,
        ));
    }
    println!("inputs a second, median (least to most) of seeds {SEEDS:?}, {SECONDS} s each");
    let mut result = ExitCode::SUCCESS;
    for (name, source, target) in programs {
        let [least, median, most] = rates(&source);
        println!("{name:<40}{median:>9.0} ({least:.0} to {most:.0})");
        if median < target {
            println!("  below its target of {target}");
            result = ExitCode::FAILURE;
        }
    }
    result
}
