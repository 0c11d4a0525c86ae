//! The output of KLEE, CBMC and AFL++, in `score`, `gen --from` and `bench --suite`.

use covhound_tests::{Project, repository};
use serde_json::json;

/// A project with the tools' real output, and the programs that it was made from.
fn project() -> Project {
    let project = Project::with(&[]);
    let fixtures = repository().join("tests/fixtures/rivals/.");
    project.shell(&format!("cp -r '{}' .", fixtures.display())).success();
    project
}

#[track_caller]
fn assert_scores(project: &Project, arguments: &str, parts: &[&str]) {
    let scored = project.run(&format!("score {arguments}")).success().stdout;
    for part in parts {
        assert!(scored.contains(part), "no {part:?} in: {scored}");
    }
}

#[test]
fn klees_objects_arguments_files_and_stdin_reach_the_program() {
    let project = project();
    for log in ["assembly.ll", "info", "run.stats", "messages.txt", "test000001.ptr.err"] {
        project.write(format!("klee-objects/{log}"), "a log");
    }
    assert_scores(&project, "objects.c klee-objects", &["14 of 14\ntests     8\nskipped   0\n"]);
    assert_scores(&project, "posix.c klee-posix", &["12 of 12\ntests     7\nskipped   0\n"]);
    assert_scores(&project, "posix.c klee-posix/test000001.ktest", &["tests     1\n"]);
}

#[test]
fn a_search_starts_from_klees_tests() {
    let project = project();
    let deepest = |arguments: &str| {
        let results = project.generate(&format!("{arguments} --execs 10 --no-prove --fresh"));
        results.tests().iter().find(|test| test["expect"]["exit"] == 5).cloned()
    };
    assert_eq!(deepest("objects.c"), None);
    let test = deepest("objects.c --from klee-objects").unwrap();
    assert_eq!((&test["values"][0], &test["values"][4]), (&json!("-300"), &json!("0.5")));
    let test = deepest("posix.c --from klee-posix").unwrap();
    assert_eq!((&test["args"][1], &test["values"]), (&json!("x"), &json!(["1234"])));
}

#[test]
fn a_ktest_that_is_damaged_or_of_another_program_is_never_read_as_raw_bytes() {
    let project = project();
    let whole = std::fs::read(project.path("klee-objects/test000008.ktest")).unwrap();
    project.write("klee-objects/cut.ktest", &whole[..whole.len() - 1]);
    project.write("klee-objects/empty.ktest", "");
    project.write("klee-objects/renamed", &whole);
    project.write("klee-objects/seed", "1 2 3");
    let parts = [
        "tests     9\nskipped   3\n",
        "cut.ktest: it is cut off",
        "empty.ktest: it does not start as a .ktest file does",
        "seed: it lies among KLEE's tests",
    ];
    assert_scores(&project, "objects.c klee-objects", &parts);
    project.run("score objects.c klee-objects/cut.ktest").refused(2, &["it is cut off"]);

    let sizes = "\"count\" has the size 2, where the program asks for the size 4";
    project.run("score gauge.c klee-objects").refused(2, &["no test of the suite fits", sizes]);
    project.write("deaf.c", "int main(void) { return 0; }");
    project.run("score deaf.c klee-objects").refused(2, &["calls neither klee_make_symbolic"]);
    project.run("score deaf.c cbmc-6.6.json").refused(2, &["calls no nondet function"]);
    let said = project.run("gen deaf.c --execs 5 --from cbmc-6.6.json").success().stdout;
    assert!(said.contains("skipped test 1: it has only values"), "{said}");
}

#[test]
fn the_argc_that_cbmc_records_is_no_value() {
    let project = project();
    // One test takes all seven conditions, and the other fails the first.
    for suite in ["cbmc-5.12.json", "cbmc-6.6.json"] {
        assert_scores(&project, &format!("gauge.c {suite}"), &["8 of 14", "gives only argc"]);
    }
}

#[test]
fn output_of_cbmc_that_has_no_usable_tests_is_refused_with_the_cause() {
    let project = project();
    let whole = project.read("cbmc-6.6.json");
    let failed = json!([{"messageType": "ERROR", "messageText": "PARSING ERROR"}]).to_string();
    let unmarked = json!([{"tests": [{"inputs": []}, {"inputs": [{"id": "argc"}]}]}]).to_string();
    for (output, cause) in [
        (&whole[..whole.len() / 2], "it is cut off"),
        (&failed, "CBMC failed with \"PARSING ERROR\""),
        (&unmarked, "Mark each nondet value"),
        ("[{\"goals\": []}]", "--show-test-suite"),
        ("CBMC version 6.6.0 (cbmc-6.6.0) 64-bit x86_64 linux\n", "--json-ui"),
    ] {
        project.write("output", output);
        project.run("score gauge.c output").refused(2, &[cause]);
    }
}

#[test]
fn the_queues_of_all_instances_of_afl_are_read() {
    let project = crate::triangle();
    for (name, content) in [
        ("main/queue/id:000000,orig:a", "3 4 5"),
        ("main/queue/.state/redundant_edges/id:000000", "no input"),
        ("main/fuzzer_stats", "no input"),
        ("main/crashes/README.txt", "no input"),
        ("main/crashes/id:000000,sig:11", "0 0 0"),
        ("second/queue/id:000000,sync:main", "3 4 5"),
        ("second/queue/id:000001", "1 1 1"),
    ] {
        project.write(format!("afl/{name}"), content);
    }
    let parts = ["tests     2\n", "in main/queue, second/queue", "were not read: 1 in all"];
    assert_scores(&project, "triangle.c afl", &parts);
    assert_scores(&project, "triangle.c afl/main", &["tests     1\n"]);
}

#[test]
fn a_folder_that_holds_suites_is_not_taken_for_raw_inputs() {
    let project = project();
    project.write("work/klee-out-0/assembly.ll", "");
    project.write("work/gauge.bc", "");
    project.write("tree/gauge/one", "");
    for (folder, cause) in [
        (".", "cbmc-5.12.json is a whole suite"),
        ("work", "it holds KLEE's folder klee-out-0"),
        ("tree", "it holds only the folders gauge"),
    ] {
        project.run(&format!("score gauge.c {folder}")).refused(2, &[cause]);
    }
    assert_scores(&project, "gauge.c work/klee-out-0", &["tests     0\n", "it holds no tests"]);

    project.write("tree/two", "");
    let parts = ["read as one raw input", "its subfolders were not read: gauge"];
    assert_scores(&project, "gauge.c tree", &parts);

    let doctype =
        r#"<!DOCTYPE testcase PUBLIC "+//IDN sosy-lab.org//DTD test-format testcase 1.1//EN" "">"#;
    project.write("bare/a.xml", format!("{doctype}<testcase><input>seven</input></testcase>"));
    project.run("score gauge.c bare").refused(2, &["\"seven\" is not a number"]);
}

#[test]
fn an_input_that_is_too_large_is_named() {
    let project = crate::triangle();
    project.write("corpus/long", "3 4 5".to_owned() + &" ".repeat(40_000));
    let said = project.run("gen triangle.c --execs 10 --from corpus").success().stdout;
    assert!(said.contains("long was cut down to the limits of an input"), "{said}");

    std::fs::File::create(project.path("huge")).unwrap().set_len(2 << 30).unwrap();
    project.run("score triangle.c huge").refused(2, &["larger than 1024 MiB"]);
}

#[test]
fn bench_sets_other_tools_suites_beside_its_own() {
    let project = project();
    let study = "bench objects.c posix.c --seeds 1,2 --execs 300 --mutate --sample 30 --out study \
                 --suite KLEE=klee-{program} --suite @<a&b>|=klee-objects/../{program}.zip";
    project.generate("objects.c --execs 1 --no-prove --max-tests 1");
    project.shell("cp out/suite.json objects.zip").success();
    project.run(study).success();

    let results = project.read("study/results.md");
    for part in [
        r"| branch % ppo | branch % KLEE | branch % @\<a\&b\>\| |",
        "| objects.c |  | KLEE | 1 | 14 | 100.0 | 100.0 | 8 |  |  |  |  | 30 |",
        "| posix.c |  | KLEE | 1 | 12 | 100.0 | 100.0 | 7 |  |  |  |  | 30 |",
        r"| @\<a\&b\>\| (on 1 of 2) |",
        r"| posix.c |  | @\<a\&b\>\| | not measured: cannot read the suite klee-objects/../posix.zip",
    ] {
        assert!(results.contains(part), "no {part:?} in: {results}");
    }
    assert!(project.read("study/results.csv").contains("\nobjects.c,,'@<a&b>|,1,"));
    for plot in ["coverage", "kills", "correlation", "kills-by-path", "correlation-by-path"] {
        let svg = project.read(&format!("study/{plot}.svg"));
        assert!(svg.contains(">@&lt;a&amp;b&gt;|<") && !svg.contains("<a&"), "{svg}");
    }
    let diffs = |run: &str| {
        let script = format!("grep '\"diff\"' study/runs/posix-*/{run}/mutation.json");
        project.shell(&script).success().stdout
    };
    assert_eq!(diffs("suite-1"), diffs("ppo-1"));

    project.shell("rm klee-posix/test00000[2-7].ktest").success();
    project.run(study).success();
    let csv = project.read("study/results.csv");
    let row = csv.lines().find(|row| row.starts_with("posix.c,,KLEE,")).unwrap();
    assert_eq!(row.split(',').nth(13), Some("1"), "a changed suite is measured anew: {csv}");
}

#[test]
fn bench_finds_a_suite_for_each_bound_and_refuses_a_pattern_that_cannot_work() {
    let project = project();
    project
        .shell("cp cbmc-6.6.json gauge-1.json; head -c 900 cbmc-6.6.json > gauge-5.json")
        .success();
    let study =
        "bench gauge.c --seeds 1 --execs 50 --bounds 1,5 --suite CBMC={program}-{bound}.json";
    project.run(study).success();
    let csv = project.read("covhound-bench/results.csv");
    assert!(csv.contains("\ngauge.c,1,CBMC,1,8,8,8,"), "{csv}");
    let row = csv.lines().find(|row| row.starts_with("gauge.c,5,CBMC,0,,")).unwrap();
    assert!(row.contains("it is cut off"), "{csv}");

    project.write("other/gauge.c", project.read("gauge.c"));
    for (arguments, cause) in [
        ("--suite gauge-1.json", "give NAME=PATH"),
        ("--suite ppo=gauge-1.json", "two columns are called ppo"),
        ("--suite a=gauge-1.json --suite a=gauge-5.json", "two columns are called a"),
        ("--suite a=gauge-{bound}.json", "Add --bounds"),
        ("--suite a={programme}.json", "there is no {programme}.json"),
        ("posix.c --suite a=gauge-1.json", "Put {program} in its path"),
        ("other --suite a={program}-1.json", "gauge.c and other/gauge.c"),
    ] {
        project.run(&format!("bench gauge.c {arguments}")).refused(2, &[cause]);
    }
}
