//! `covhound policy replay`.

use covhound_tests::Project;

fn stored() -> Project {
    Project::with(&[
        "tests/fixtures/format-1/replay/report.json",
        "tests/fixtures/format-1/replay/trace.jsonl",
    ])
}

#[test]
fn each_start_of_each_network_replays_and_its_final_weights_can_start_another_run() {
    let project = crate::triangle();
    for options in ["", "--untrained", "--policy paper --seed 9", "--weights final"] {
        let results = project.generate(&format!("triangle.c --episodes 12 {options}"));
        let said = project.run("policy replay out --out final").success().stdout;
        let checksum = u32::from_le_bytes(
            *std::fs::read(project.path("final")).unwrap().last_chunk().unwrap(),
        );
        assert_eq!(results.report["learner"]["weights_checksum"], checksum);
        assert!(
            said.contains(&format!("12 episodes, and the final weights (checksum {checksum})")),
            "{said}"
        );
    }
    project.generate("triangle.c --episodes 3 --policy bandit");
    project.run("policy replay out").refused(2, &["used no network"]);
    project.generate("triangle.c --execs 1");
    project.run("policy replay out").refused(2, &["nothing to replay"]);
}

#[test]
fn a_stored_run_replays_and_any_change_to_it_is_named() {
    let project = stored();
    let trace = project.read("trace.jsonl");
    project.write("trace.jsonl", format!("\u{feff}{}\r\n", trace.replace('\n', "\r\n")));
    project.run("policy replay .").success();

    let changed = |episode: usize, field: &str, value: serde_json::Value| {
        let mut lines: Vec<serde_json::Value> =
            trace.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
        lines[episode - 1][field] = value;
        project
            .write("trace.jsonl", lines.iter().map(|line| format!("{line}\n")).collect::<String>());
        project.run("policy replay . --out weights")
    };
    for (ran, phrase) in [
        (changed(3, "strategy", "none".into()), "episode 3 differs: the run chose none"),
        (
            changed(6, "reward", 99_999.into()),
            "episode 8 differs: the run's weights had the checksum",
        ),
    ] {
        assert!(ran.code == Some(1) && ran.stdout.contains(phrase), "{ran:?}");
    }
    changed(2, "state", 1.into()).refused(2, &["is damaged in line 2"]);
    changed(1, "format", 2.into()).refused(2, &["newer than this covhound reads"]);
    project.write("trace.jsonl", trace.lines().next().unwrap());
    project.run("policy replay .").refused(2, &["holds 1 episodes, but the run had 8"]);

    project.write("trace.jsonl", &trace);
    project.write("report.json", project.read("report.json").replace("\"43564857", "\"00564857"));
    project.run("policy replay .").refused(2, &["start_weights", "damaged"]);
    assert!(!project.path("weights").exists());
}
