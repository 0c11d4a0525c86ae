//! Equal seeds and budgets give equal files.

use covhound_tests::Project;

fn files(project: &Project, out: &str) -> [String; 2] {
    ["suite.json", "trace.jsonl"].map(|name| project.read(&format!("{out}/{name}")))
}

#[test]
fn the_number_of_jobs_and_the_output_folder_change_nothing() {
    for (subject, executions) in [
        ("examples/frame.c", 20_011),
        ("tests/fixtures/subjects/state_machine.c", 20_011),
        ("tests/fixtures/subjects/mixed_ways_in.c", 10_007),
        ("tests/fixtures/subjects/reads_junk.c", 10_007),
        ("tests/fixtures/subjects/crashes_many_ways.c", 1_009),
        ("tests/fixtures/subjects/libc_keeps_state.c", 1_009),
        ("tests/fixtures/awkward/hangs.c", 3_001),
    ] {
        let (project, name) = (Project::with(&[subject]), subject.rsplit('/').next().unwrap());
        for (jobs, out) in [(1, "one"), (2, "deeper/two")] {
            project
                .run(&format!("gen {name} --seed 7 --execs {executions} --jobs {jobs} --out {out}"))
                .success();
            assert_eq!(project.results(out).report["executions"], executions);
        }
        assert!(files(&project, "one") == files(&project, "deeper/two"), "{subject}");
    }
}

#[test]
fn a_timed_run_equals_the_counted_run_that_it_reports_with_each_policy() {
    let project = Project::with(&["examples/ring.c"]);
    for policy in
        ["ppo", "ppo --untrained", "paper --reward-weights 1,2,0,0,0", "bandit", "uniform", "bce"]
    {
        let report =
            project.generate(&format!("ring.c --time 0.3 --seed 3 --policy {policy}")).report;
        assert_eq!(report["stopped_by"], "time");
        project
            .run(&format!("gen ring.c --out again {}", report["repeat_with"].as_str().unwrap()))
            .success();
        assert!(files(&project, "out") == files(&project, "again"), "{policy}");
    }
}

#[test]
fn the_trace_has_a_line_for_each_episode_and_follows_the_seed() {
    let project = crate::triangle();
    let traces = [1, 2].map(|seed| {
        assert_eq!(
            project
                .generate(&format!("triangle.c --episodes 20 --seed {seed} --policy paper"))
                .report["stopped_by"],
            "episodes"
        );
        project.read("out/trace.jsonl")
    });
    assert_ne!(traces[0], traces[1]);
    let episodes: Vec<serde_json::Value> =
        traces[0].lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!(episodes.len(), 20);
    assert_eq!(episodes[10]["state"][10], 65536 / 2, "--episodes is the state's horizon");
    assert_ne!(
        episodes[0]["weights_checksum"], episodes[19]["weights_checksum"],
        "the policy learns"
    );

    let stored = std::fs::read_to_string(
        covhound_tests::repository().join("tests/fixtures/format-1/out/trace.jsonl"),
    )
    .unwrap();
    let stored: serde_json::Value = serde_json::from_str(stored.lines().next().unwrap()).unwrap();
    assert!(
        stored.as_object().unwrap().keys().all(|field| episodes[0].get(field).is_some()),
        "format 1 keeps its fields"
    );
}
