//! `covhound bench`.

use covhound_tests::Project;
use serde_json::json;

#[test]
fn a_study_survives_a_broken_program_agrees_with_gen_and_resumes() {
    let project = Project::with(&["examples/ring.c"]);
    project.write("=<b>|.c", project.read("ring.c"));
    project.write("set/broken.c", "int main(void) { return missing; }");
    project.write("set/notes.txt", "not a program");
    let study =
        "bench set =<b>|.c --out study --execs 400 --policy uniform,bce --seeds 1,2,3 --bounds 1,5";
    let table = project.run(study).success().stdout;
    assert_eq!(
        table.matches("failed: set/broken.c:1:25: error: 'missing' undeclared").count(),
        2,
        "{table}"
    );

    let taken = |seed| {
        project
            .generate(&format!(
                "ring.c --execs 400 --policy bce --bound 5 --seed {seed} --no-prove"
            ))
            .coverage()[0]
    };
    let mut taken = [1, 2, 3].map(taken);
    taken.sort_unstable();
    let csv = project.read("study/results.csv");
    assert!(
        csv.contains(&format!("\n'=<b>|.c,5,bce,3,{},{},{},", taken[1], taken[0], taken[2])),
        "{csv}"
    );
    assert!(project.read("study/results.md").contains("\n| =\\<b\\>\\|.c | 1 | uniform | 3 | "));
    let svg = project.read("study/coverage.svg");
    assert!(
        svg.contains(">=&lt;b&gt;|.c, bound 5<") && svg.matches("<polyline").count() == 4,
        "{svg}"
    );

    let newer_reports = || project.shell("find study -name report.json -newer mark | wc -l").stdout;
    project.shell("rm study/runs/*/bce-2/measurement.json; touch mark").success();
    project.run(study).success();
    assert_eq!(newer_reports(), "2\n", "only the unfinished runs are made again");
    project.shell("touch mark; echo >> '=<b>|.c'").success();
    project.run(study).success();
    assert_eq!(newer_reports(), "12\n", "a changed program is measured anew");
}

#[test]
fn a_source_without_main_and_a_compilation_database_are_libraries() {
    let project = Project::with(&[]);
    project.write("sign.c", "int sign(int n) { return n < 0 ? -1 : n == 4242 ? 2 : 1; }\n");
    project.write("use.c", "int sign(int n);\nint twice(int n) { return sign(n) > 0 ? 2 : 3; }\n");
    let entry = |file| json!({"directory": ".", "file": file, "arguments": ["cc", "-c", file]});
    project.write("all.json", json!([entry("sign.c"), entry("use.c")]).to_string());

    project.run("bench sign.c all.json --seeds 1 --execs 3000 --mutate --out study").success();
    let csv = project.read("study/results.csv");
    assert!(csv.contains("\nsign.c,,ppo,1,4,") && csv.contains("\nall.json,,ppo,1,6,"), "{csv}");

    let trained = project.run("policy train sign.c all.json --rounds 1 --execs 3000 --out weights");
    assert!(trained.success().stdout.starts_with("programs  2\nsearches  2\n"));
}

#[test]
fn a_search_only_study_makes_no_suites_and_races_each_policy_against_uniform() {
    let project = Project::with(&["examples/tariff.c"]);
    let table = project
        .run("bench tariff.c --search-only --execs 20000 --policy epe,uniform")
        .success()
        .stdout;
    let standing = |policy: &str| {
        let line = table.lines().find(|line| line.starts_with(policy)).unwrap();
        line.split_whitespace().skip(1).collect::<Vec<_>>().join(" ")
    };
    assert_eq!(standing("uniform"), "100.00 1 of 1 1.00 1.00", "{table}");
    assert!(standing("epe").contains(" 0 of 1 >"), "{table}");
    assert_eq!(project.shell("find covhound-bench -name suite.json").stdout, "");
}
