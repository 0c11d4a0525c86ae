//! The boundary-value study on examples/study, and a schema's speed against single builds. It fails on a miss.
//!
//! `cargo bench --bench mutation -- speed` or `-- study` runs one of the two.

use std::process::ExitCode;
use std::time::Instant;

use covhound_tests::{Project, markdown_tables, repository};

/// Each program's valid inputs and a little more, which is the kindest domain for the methods that sample.
const DOMAINS: [(&str, &str); 8] = [
    ("advisory.c", "0..25000,0..25000,-210..210,-210..210,-100..20000,-50..2100,0..30000,0..2"),
    ("bessel.c", "-44..44,-110..110"),
    ("exam.c", "-5..105"),
    ("expint.c", "-2..55,-1..20"),
    ("legendre.c", "-2..33,-2..33,-1.1..1.1"),
    ("middle.c", "-10..10"),
    ("next_date.c", "1500..10100,0..13,0..32"),
    ("triangle_type.c", "-1..30"),
];

fn project() -> Project {
    let project = Project::with(&[]);
    for (name, _) in DOMAINS {
        project.write(name, std::fs::read(repository().join("examples/study").join(name)).unwrap());
    }
    project
}

fn speed() -> bool {
    let project = project();
    project.generate("advisory.c --goal mutants --time 5");
    let [together, alone] = ["", "--one-by-one"].map(|options| {
        let started = Instant::now();
        project.run(&format!("mutate out {options}")).success();
        started.elapsed().as_secs_f64()
    });
    println!(
        "mutate advisory.c: {together:.1} s, and {alone:.1} s one by one: {:.0} times",
        alone / together
    );
    // One by one, each mutant is built twice. The target is against a single build.
    alone / 2.0 >= 10.0 * together
}

fn study() -> bool {
    let ranges: String =
        DOMAINS.iter().map(|(name, ranges)| format!(" --range {name}={ranges}")).collect();
    let options = "--method search,random,mlbva --goal mutants --max-tests 50 --time 10 --mutate --equivalents";
    let project = project();
    project.run(&format!("bench . {options}{ranges}")).success();
    let results = project.read("covhound-bench/results.md");
    let tables: Vec<_> = results.split("\n\n").take(2).collect();
    println!("{}\n\n{}", tables[0], tables[1]);

    // The first of these rates is by output, and the second by path.
    let rates = |table: &str| -> Vec<Vec<f64>> {
        markdown_tables(table)[0].iter().map(|row| row.numbers("without equivalents")).collect()
    };
    let leads = |methods: &[Vec<f64>]| {
        methods.iter().all(|other| methods[0][0] >= other[0] && methods[0][1] >= other[1])
    };
    let means = rates(tables[0]);
    means[0][0] >= 90.0
        && means[0][1] >= 95.0
        && leads(&means)
        && rates(tables[1]).chunks(3).all(leads)
}

fn main() -> ExitCode {
    std::sync::LazyLock::force(&covhound_tests::BINARY);
    let named: Vec<_> =
        std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    let mut result = ExitCode::SUCCESS;
    for (name, meets_target) in [("speed", speed as fn() -> bool), ("study", study)] {
        if (named.is_empty() || named.iter().any(|wanted| wanted == name)) && !meets_target() {
            println!("{name} misses its target");
            result = ExitCode::FAILURE;
        }
    }
    result
}
