//! Inputs a second through the whole loop, on one core, as a multiple of a baseline's.
//!
//! A machine's speed varies too much for any absolute target. So for each seed the baseline runs just
//! after covhound, and the benchmark fails if the median of their ratios is below its target. For C
//! the baseline is libFuzzer, which needs clang and its runtime. For C++ it is covhound itself with a
//! process for each input.
//!
//! `cargo bench --bench throughput -- FILE...` measures other programs that read `nondet` values.

mod libfuzzer;
mod machine;

use std::process::ExitCode;

use covhound_tests::{Project, repository};
use libfuzzer::LibFuzzer;
use machine::state_machine;

const SEEDS: [u64; 3] = [1, 2, 3];
const SECONDS: u64 = 10;
/// A subject that names `isatty` anywhere gets a process for each input.
const NEEDS_A_PROCESS: &[u8] = b"\n#include <unistd.h>\nint (*never_called)(int) = isatty;\n";

struct Case {
    label: String,
    source: Vec<u8>,
    is_cpp: bool,
    least_ratio: f64,
}

impl Case {
    fn of_file(path: &str, least_ratio: f64) -> Self {
        let source = std::fs::read(repository().join(path));
        let source = source.unwrap_or_else(|error| panic!("{path}: {error}"));
        Self { label: path.into(), source, is_cpp: path.ends_with(".cpp"), least_ratio }
    }

    fn own_rate(&self, more_source: &[u8], seed: u64) -> f64 {
        let name = if self.is_cpp { "subject.cpp" } else { "subject.c" };
        let project = Project::with(&[]);
        project.write(name, [&self.source, more_source].concat());
        let options = format!("--goal branches --no-prove --time {SECONDS} --jobs 1 --seed {seed}");
        let report = project.generate(&format!("{name} {options}")).report;
        report["executions"].as_f64().unwrap() / report["search_seconds"].as_f64().unwrap()
    }

    /// covhound's rate and the baseline's for each seed, in the order of their ratios.
    fn rates(&self) -> Result<[(f64, f64); 3], String> {
        let fuzzer = if self.is_cpp { None } else { Some(LibFuzzer::build(&self.source)?) };
        let baseline = |seed| match &fuzzer {
            Some(fuzzer) => fuzzer.rate(seed, SECONDS),
            None => self.own_rate(NEEDS_A_PROCESS, seed),
        };
        let mut rates = SEEDS.map(|seed| (self.own_rate(b"", seed), baseline(seed)));
        rates.sort_by(|one, other| (one.0 / one.1).total_cmp(&(other.0 / other.1)));
        Ok(rates)
    }
}

fn usual_cases() -> Vec<Case> {
    let machine = Case {
        label: "state machine, 400 rules, bound 60".into(),
        source: state_machine(400, 60).into(),
        is_cpp: false,
        least_ratio: 2.0,
    };
    vec![
        Case::of_file("examples/ring.c", 0.5),
        machine,
        Case::of_file("examples/inventory.cpp", 20.0),
    ]
}

fn main() -> ExitCode {
    std::sync::LazyLock::force(&covhound_tests::BINARY);
    // Every process inherits this, so they share the one core.
    let mut core = rustix::thread::CpuSet::new();
    core.set(rustix::thread::sched_getcpu());
    rustix::thread::sched_setaffinity(None, &core).unwrap();

    let given = std::env::args().skip(1).filter(|argument| !argument.starts_with('-'));
    let mut cases: Vec<_> = given.map(|path| Case::of_file(&path, 0.0)).collect();
    if cases.is_empty() {
        cases = usual_cases();
    }
    println!("inputs a second for the median of seeds {SEEDS:?}, {SECONDS} s each");
    println!("{:<40}{:>10}{:>10}  ratio (least to most)", "", "covhound", "baseline");
    let mut result = ExitCode::SUCCESS;
    for case in cases {
        let rates = match case.rates() {
            Ok(rates) => rates,
            Err(message) => {
                println!(
                    "{}: libFuzzer cannot be built. It needs clang and its runtime (on Debian, libclang-rt-dev).\n{message}",
                    case.label
                );
                result = ExitCode::FAILURE;
                continue;
            }
        };
        let [least, median, most] = rates.map(|(own, baseline)| own / baseline);
        let (own, baseline) = rates[1];
        println!(
            "{:<40}{own:>10.0}{baseline:>10.0}  {median:.2} ({least:.2} to {most:.2})",
            case.label
        );
        if median < case.least_ratio {
            println!("  below its target of {}", case.least_ratio);
            result = ExitCode::FAILURE;
        }
    }
    result
}
