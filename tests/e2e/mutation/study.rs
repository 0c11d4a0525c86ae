//! The boundary-value study's methods, and `bench --mutate`.

use covhound_tests::mock::{Mock, tests};
use covhound_tests::{Project, Results, markdown_tables};

fn numbers(results: &Results) -> Vec<Vec<f64>> {
    let parse = |test: &serde_json::Value| {
        test["stdin"]
            .as_str()
            .unwrap()
            .split_whitespace()
            .map(|word| word.parse().unwrap())
            .collect()
    };
    results.tests().iter().map(parse).collect()
}

#[test]
fn random_draws_n_inputs_from_the_ranges_with_the_types_that_are_read() {
    let project = Project::with(&["examples/study/legendre.c"]);
    let results =
        project.generate("legendre.c --method random --max-tests 40 --range 20..25,-1..1");
    let drawn = numbers(&results);
    assert_eq!(drawn.len(), 40);
    assert!(drawn.iter().all(|n| (20.0..=25.0).contains(&n[0])
        && [-1.0, 0.0, 1.0].contains(&n[1])
        && n[2].abs() <= 1.0));
    assert!(drawn.iter().filter(|n| n[2].fract() != 0.0).count() > 30, "{drawn:?}");
    project
        .run(&format!(
            "gen legendre.c --out again {}",
            results.report["repeat_with"].as_str().unwrap()
        ))
        .success();
    assert_eq!(project.read("again/suite.json"), project.read("out/suite.json"));

    project.write("deaf.c", "int main(void) { return 0; }");
    for (options, phrase) in [
        ("deaf.c --method random", "was not seen to read any"),
        ("legendre.c --method random --range 5..1", "from low to high"),
        ("legendre.c --method random --range other.c=1..5", "names other.c"),
        ("legendre.c --range 1..5", "Name one with --method"),
        ("legendre.c --method mlbva --goal mutants", "cannot hunt mutants"),
    ] {
        project.run(&format!("gen {options}")).refused(2, &[phrase]);
    }
}

#[test]
fn mlbva_samples_nearer_to_a_slanted_boundary_than_random_does() {
    let project = Project::with(&[]);
    project.write("a.c", "#include <stdio.h>\nint main(void) { int a, b; scanf(\"%d %d\", &a, &b); if (a + b <= 300) puts(\"low\"); }");
    let near = |method: &str| {
        let drawn = numbers(&project.generate(&format!("a.c --method {method}")));
        assert_eq!(drawn.len(), 50);
        drawn.iter().filter(|n| (n[0] + n[1] - 300.0).abs() < 150.0).count()
    };
    let (random, mlbva) = (near("random"), near("mlbva"));
    assert!(random < 15 && mlbva > 40, "{random} against {mlbva}");
}

#[test]
fn the_four_prompts_differ_in_their_aim_and_their_count() {
    let project = crate::triangle();
    for (method, is_boundary, has_count) in [
        ("boundary-llm", true, false),
        ("general-llm", false, false),
        ("boundary-llm-n", true, true),
        ("general-llm-n", false, true),
    ] {
        let mock = Mock::scripted([], tests(&["3 4 5", "3 4 5", "6 8 10", "1 1 1"]));
        let results = project.generate(&format!(
            "triangle.c --method {method} --max-tests 12 {}",
            mock.options("openai")
        ));
        let [request] = &mock.requests()[..] else { panic!("{method} made more than one call") };
        assert_eq!(request.prompt().contains("boundary values"), is_boundary, "{method}");
        assert_eq!(request.prompt().contains("Write 12 new tests"), has_count, "{method}");
        assert_eq!(request.body.to_string().contains("\"minItems\":12"), has_count, "{method}");
        assert_eq!(numbers(&results), [[3.0, 4.0, 5.0], [6.0, 8.0, 10.0], [1.0, 1.0, 1.0]]);
    }
}

#[test]
fn bench_judges_each_method_on_the_same_mutants() {
    let project = Project::with(&["examples/study/middle.c"]);
    let options = "--goal mutants --max-tests 20 --execs 30000 --seeds 1 --mutate --sample 90 --range middle.c=0..999";
    let said = project
        .run(&format!("bench middle.c --method search,random --out study {options}"))
        .success()
        .stdout;
    let diffs = |run: &str| {
        project.shell(&format!("grep '\"diff\"' study/runs/*/{run}/mutation.json")).success().stdout
    };
    assert!(diffs("ppo-1").lines().count() == 90 && diffs("ppo-1") == diffs("random-1"));

    let results = project.read("study/results.md");
    let [summary, _, mutants, by_kind, ..] = &markdown_tables(&results)[..] else { panic!() };
    let (search, random) = (&summary[0], &summary[1]);
    assert_eq!(random.number("tests"), 20.0);
    for heading in ["by output %", "by path, in conditions %"] {
        assert!(search.number(heading) > random.number(heading), "{said}");
    }
    assert!(random.number("first 5") <= random.number("first 10"), "{said}");
    assert_eq!(random.number("first 20"), random.number("by output %"));
    assert!((0.5..=1.0).contains(&random.number("R squared")), "{said}");
    assert!(!results.contains("without equivalents"), "{results}");

    let analysis = project.shell("cat study/runs/*/random-1/mutation.json").stdout;
    let analysis: serde_json::Value = serde_json::from_str(&analysis).unwrap();
    let rate = |counts: &serde_json::Value, killed: &str| {
        counts[killed].as_f64().unwrap() / counts["mutants"].as_f64().unwrap()
    };
    assert_eq!(mutants[0].number("all mutants"), 90.0);
    for (kind, counts) in analysis["kinds"].as_object().unwrap() {
        assert_eq!(counts["mutants"].as_f64(), Some(mutants[0].number(kind)));
        for (row, killed) in [(1, "killed_by_output"), (3, "killed_by_path")] {
            let shown = by_kind[row].number(&format!("{kind} %"));
            assert!((shown - 100.0 * rate(counts, killed)).abs() < 0.051, "{kind}: {results}");
        }
    }

    // The curve of `random` ends at its twentieth test, at the height of its rate by each rule.
    assert_ne!(analysis["killed_by_output"], analysis["killed_by_path"]);
    for (suffix, killed, fit) in
        [("", "killed_by_output", "R squared"), ("-by-path", "killed_by_path", "R squared by path")]
    {
        let growth = project.read(&format!("study/kills{suffix}.svg"));
        let curves: Vec<_> = growth.lines().filter(|line| line.starts_with("<polyline")).collect();
        let end = format!(" 300.0,{:.1}\"", 170.0 * (1.0 - rate(&analysis, killed)));
        assert!(curves.len() == 2 && curves[1].contains(&end), "{end} in {growth}");
        let correlation = project.read(&format!("study/correlation{suffix}.svg"));
        assert!(correlation.contains(&format!("R² {:.2} random", random.number(fit))));
    }
}

#[test]
fn rates_without_equivalents_are_shown_when_those_were_looked_for() {
    let project = Project::with(&[]);
    project.write(
        "a.c",
        "int nondet_int(void);\nint main(void) { if (nondet_int() * 1 > 4) return 3; }",
    );
    project.run("bench a.c --seeds 1 --execs 500 --mutate --equivalents --out study").success();
    let results = project.read("study/results.md");
    let row = &markdown_tables(&results)[0][0];
    assert!(row.number("without equivalents") > row.number("by output %"), "{results}");
}
