//! How the search's speed and memory change with a second job, ten times the rules and ten times the bound.
//!
//! It measures a generated state machine, and fails if a ratio misses its target.

mod machine;

use std::process::{ExitCode, Stdio};
use std::time::Duration;

use covhound_tests::Project;
use machine::state_machine;

const SECONDS: u64 = 10;

struct Cost {
    inputs_a_second: f64,
    /// Of covhound and its workers together, while they search.
    peak_mebibytes: f64,
}

fn read_proc(path: String) -> String {
    std::fs::read_to_string(format!("/proc/{path}")).unwrap_or_default()
}

/// 0 until there are workers, so that the compiler is left out.
fn resident_mebibytes(covhound: u32) -> f64 {
    let threads =
        std::fs::read_dir(format!("/proc/{covhound}/task")).into_iter().flatten().flatten();
    let children: String = threads
        .map(|thread| {
            read_proc(format!("{covhound}/task/{}/children", thread.file_name().display()))
        })
        .collect();
    let is_worker =
        |child: &&str| ["Search\n", "Trace\n"].contains(&&*read_proc(format!("{child}/comm")));
    let pages = |process: &str| {
        read_proc(format!("{process}/statm"))
            .split(' ')
            .nth(1)
            .map_or(0.0, |pages| pages.parse().unwrap())
    };
    let workers: f64 = children.split_whitespace().filter(is_worker).map(pages).sum();
    if workers > 0.0 { (workers + pages(&covhound.to_string())) / 256.0 } else { 0.0 }
}

fn measure(rules: usize, bound: usize, jobs: usize) -> Cost {
    let project = Project::with(&[]);
    project.write("subject.c", state_machine(rules, bound));
    let mut command = project.command(&format!(
        "bench subject.c --search-only --seeds 1 --time {SECONDS} --jobs {jobs} --out out"
    ));
    let (mut search, mut peak_mebibytes) =
        (command.stdout(Stdio::null()).spawn().unwrap(), 0.0_f64);
    while search.try_wait().unwrap().is_none() {
        peak_mebibytes = peak_mebibytes.max(resident_mebibytes(search.id()));
        std::thread::sleep(Duration::from_millis(100));
    }
    assert!(search.wait().unwrap().success());
    let run: serde_json::Value =
        serde_json::from_str(&project.shell("cat out/runs/*/*/measurement.json").success().stdout)
            .unwrap();
    let inputs_a_second =
        run["executions"].as_f64().unwrap() / run["search_seconds"].as_f64().unwrap();
    println!(
        "{rules:>5} rules, bound {bound:>3}, jobs {jobs}: {inputs_a_second:>7.0} inputs a second, {peak_mebibytes:>4.0} MiB"
    );
    Cost { inputs_a_second, peak_mebibytes }
}

fn main() -> ExitCode {
    let [base, two_jobs, more_rules, higher_bound] =
        [(400, 60, 1), (400, 60, 2), (4000, 60, 1), (400, 600, 1)]
            .map(|(rules, bound, jobs)| measure(rules, bound, jobs));
    let about_ten = 0.0..=12.0;
    let ratios = [
        (
            "inputs with a second job",
            two_jobs.inputs_a_second / base.inputs_a_second,
            1.6..=f64::INFINITY,
        ),
        (
            "time an input, ten times the rules",
            base.inputs_a_second / more_rules.inputs_a_second,
            about_ten.clone(),
        ),
        (
            "memory, ten times the rules",
            more_rules.peak_mebibytes / base.peak_mebibytes,
            about_ten.clone(),
        ),
        (
            "time an input, ten times the bound",
            base.inputs_a_second / higher_bound.inputs_a_second,
            about_ten.clone(),
        ),
        (
            "memory, ten times the bound",
            higher_bound.peak_mebibytes / base.peak_mebibytes,
            about_ten,
        ),
    ];
    let mut result = ExitCode::SUCCESS;
    for (name, ratio, target) in ratios {
        println!("{name:<40}{ratio:>6.2} times");
        if !target.contains(&ratio) {
            println!("  outside its target of {target:?}");
            result = ExitCode::FAILURE;
        }
    }
    result
}
