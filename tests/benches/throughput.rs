//! Inputs a second through the whole loop, on one core.
//!
//! `cargo bench` measures examples/ring.c and a generated state machine. `cargo bench -- FILE...`
//! measures other programs. It fails if one of the two falls short of its target.

use std::fmt::Write;
use std::path::Path;
use std::process::ExitCode;

use covhound_tests::{Project, repository};

const SEEDS: [u64; 3] = [1, 2, 3];
const SECONDS: u64 = 10;

/// A reactive program: each rule fires for one input in one state, and the states lie deep.
fn state_machine(rules: usize, bound: usize) -> String {
    let mut seed = 1u64;
    let mut below = |limit: usize| {
        seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (seed >> 33) as usize % limit
    };
    let (mut states, mut transitions) = (vec![[0; 5]], Vec::new());
    while transitions.len() < rules {
        let (from, symbol) = (states[states.len() - 1 - below(states.len().min(14))], 1 + below(6));
        let mut to = from;
        (0..2).for_each(|_| to[below(5)] = below(7));
        if transitions
            .iter()
            .all(|&(other, other_symbol, _)| (other, other_symbol) != (from, symbol))
        {
            transitions.insert(below(transitions.len() + 1), (from, symbol, to));
            states.extend(Some(to).filter(|to| !states.contains(to)));
        }
    }
    let mut source = String::from(
        "#include <stdio.h>\nint __VERIFIER_nondet_int(void);\nstatic int v0, v1, v2, v3, v4;\nstatic int react(int symbol) {\n",
    );
    for (number, (from, symbol, to)) in transitions.into_iter().enumerate() {
        let mut guards: Vec<_> = (0..5)
            .map(|i| format!("v{i} == {}", from[i]))
            .chain([format!("symbol == {symbol}")])
            .collect();
        guards.rotate_left(below(6));
        let updates: Vec<_> =
            (0..5).filter(|&i| to[i] != from[i]).map(|i| format!("v{i} = {};", to[i])).collect();
        writeln!(
            source,
            "  if ({}) {{\n    {}\n    return {number};\n  }}",
            guards.join(" && "),
            updates.join(" ")
        )
        .unwrap();
    }
    source
        + &format!(
            "  return -1;\n}}\nint main(void) {{\n  for (int turn = 0; turn < {bound}; turn++) {{\n    int symbol = __VERIFIER_nondet_int();\n    \
             if (symbol < 1 || symbol > 6) return 2;\n    printf(\"%d\\n\", react(symbol));\n  }}\n}}\n"
        )
}

/// The rate for each seed, in ascending order.
fn rates(source: &[u8]) -> [f64; 3] {
    let project = Project::with(&[]);
    project.write("subject.c", source);
    let mut rates = SEEDS.map(|seed| {
        let report =
            project.generate(&format!("subject.c --time {SECONDS} --jobs 1 --seed {seed}")).report;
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
