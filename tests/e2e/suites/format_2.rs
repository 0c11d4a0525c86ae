//! Suites whose tests are steps.

use covhound_tests::{Project, repository};
use serde_json::{Value, json};

use super::{failures, logger_with, replace_in};

fn logger() -> Project {
    logger_with("format-2", &["suite.json"])
}

/// Makes the suite one test of these steps.
fn write_steps(project: &Project, steps: Value) {
    let mut suite: Value = serde_json::from_str(&project.read("out/suite.json")).unwrap();
    suite["tests"] =
        json!([{"name": "test-01", "white_box": true, "steps": steps, "expect": {"exit": 0}}]);
    project.write("out/suite.json", suite.to_string());
}

#[test]
fn a_stored_suite_passes_after_parameters_and_members_have_changed() {
    let project = logger();
    replace_in(&project, "logger.c", "level", "amount");
    replace_in(&project, "logger.c", "\"amount %d", "\"level %d");
    replace_in(&project, "logger.c", "struct sink {\n", "struct sink {\n    long added;\n");
    let checked = project.run("check out --fail-under 100").success().stdout;
    assert!(checked.ends_with(" passed, 0 failed\n"), "{checked}");
}

#[test]
fn stored_patterns_getters_files_and_single_stub_calls_are_checked() {
    let project = Project::with(&[
        "tests/fixtures/subjects/barometer/barometer.c",
        "tests/fixtures/subjects/barometer/barometer.h",
    ]);
    let stored = repository().join("tests/fixtures/format-2/barometer.json");
    project.write("out/suite.json", std::fs::read(stored).unwrap());
    project.run("check out --fail-under 100").success();

    let source = project.read("barometer.c");
    for (right, wrong, check) in [
        ("sample->is_stale = 0;", "", "is_stale, 0);"),
        ("sum += pressure", "sum -= pressure", "baro_tally_get_sum("),
        ("hPa=", "kPa=", "file_content("),
        ("{low, high}", "{high, low}", "nth_stub_call("),
    ] {
        project.write("barometer.c", source.replace(right, wrong));
        let said = failures(&project, "");
        assert!(said.lines().any(|line| line.starts_with("  -") && line.contains(check)), "{said}");
    }
}

#[test]
fn a_difference_is_shown_as_c_and_an_update_records_it() {
    let project = logger();
    replace_in(&project, "logger.c", "1234 ? 1 : 2", "1234 ? 5 : 2");
    let said = failures(&project, "");
    assert!(said.contains("  -CHECK_INT(measure(), 1);\n  +CHECK_INT(measure(), 5);\n"), "{said}");

    let before = project.read("out/suite.json");
    project.run("check out --update").success();
    project.run("check out").success();
    let after = project.read("out/suite.json");
    let [before, after] = [before, after].map(|text| serde_json::from_str::<Value>(&text).unwrap());
    let tests = before["tests"].as_array().unwrap().iter().zip(after["tests"].as_array().unwrap());
    let changed: Vec<_> = tests.filter(|(old, new)| old != new).collect();
    assert!(
        matches!(changed[..], [(_, new)] if new.to_string().contains(r#""is":5"#)),
        "{changed:?}"
    );
}

#[test]
fn a_test_whose_member_is_gone_is_named_by_every_command() {
    let project = logger();
    replace_in(&project, "logger.c", "gain", "volume");
    let reason = "has no member gain";
    assert!(failures(&project, "--update").contains(reason));
    project.run("mutate out").refused(2, &["no longer fit", reason]);
    project.run("export out --format c --out c").refused(2, &["no longer fit", reason]);
    for command in ["gen logger.c --from out --execs 100 --out new", "merge out out --out merged"] {
        let said = project.run(command).success().stdout;
        assert!(said.contains("skipped test-") && said.contains(reason), "{said}");
    }
}

#[test]
fn show_prints_steps_as_c_and_marks_a_white_box_test() {
    let project = logger();
    let result = json!({"name": "result", "type": "int"});
    let call = json!({"call": {"function": "clamp", "arguments": [12], "result": result}});
    write_steps(&project, json!([call, {"check": {"that": ["result"], "is": 9}}]));
    let shown = project.run("show out 1").success().stdout;
    let expected = "test-01 (white-box)\n  CHECK_INT(clamp(12), 9);\n";
    assert!(shown.starts_with(expected), "{shown}");
    project.run("check out").success();
}

#[test]
fn a_damaged_or_newer_suite_is_refused_with_its_cause() {
    let project = logger();
    write_steps(&project, json!([{"call": {"function": "ask(); system"}}]));
    project.run("check out").refused(2, &["is damaged", "test-01", "step 1", "is not a name"]);
    write_steps(&project, json!([{"jump": 3}]));
    project.run("show out 1").refused(2, &["is damaged", "jump"]);
    write_steps(&project, json!([{"set": {"place": ["label", u64::MAX], "value": 1}}]));
    assert!(project.run("check out").success().stdout.contains("has no element"));

    replace_in(&project, "out/suite.json", r#""format":2"#, r#""format":4"#);
    project.run("check out").refused(2, &["format 4", "Upgrade covhound"]);
}

#[test]
fn a_stored_call_on_a_handle_that_was_never_opened_is_kept() {
    let project = Project::with(&[]);
    project.write(
        "port.c",
        "struct port { int is_open; };
         int port_init(struct port *port) { port->is_open = 1; return 0; }
         int port_read(struct port *port) { return port->is_open ? 7 : -2; }",
    );
    project.generate("port.c --execs 50");
    let result = json!({"name": "result", "type": "int"});
    let read =
        json!({"function": "port_read", "arguments": [{"address_of": ["port"]}], "result": result});
    let make = json!({"name": "port", "type": "struct port"});
    write_steps(
        &project,
        json!([{"make": make}, {"call": read}, {"check": {"that": ["result"], "is": 0}}]),
    );

    project.run("check out --update").success();
    assert!(project.run("show out 1").stdout.contains("CHECK_INT(port_read(&port), -2);"));
    project.run("gen port.c --from out --execs 1 --no-prove --out new").success();
    assert_eq!(project.results("new").coverage()[..2], [1, 2]);
}
