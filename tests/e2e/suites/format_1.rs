//! Suites that an earlier release made, whose tests are C text.

use covhound_tests::Project;

use super::{failures, logger_with, replace_in};

fn logger() -> Project {
    logger_with("format-1/logger", &["suite.json", "report.json"])
}

#[test]
fn every_kind_of_statement_passes_with_its_coverage_kills_mutants_and_is_exported() {
    let project = logger();
    let stored = project.read("out/suite.json");
    let checked = project.run("check out --fail-under 100").success().stdout;
    assert!(checked.ends_with("30 of 30\n25 passed, 0 failed\n"), "{checked}");
    assert!(project.run("show out 15").success().stdout.contains("  STATUS = 0xbeef;\n"));
    assert!(project.run("show out finding-1").success().stdout.contains("ratio(0);"));

    project.run("mutate out --sample 30").success();
    let report: serde_json::Value =
        serde_json::from_str(&project.read("out/mutation.json")).unwrap();
    assert!(report["killed_by_output"].as_u64().unwrap() >= 15, "{report}");
    let exported = project.run("export out --format c --out c").success().stdout;
    project.shell(exported.lines().last().unwrap()).success();
    assert_eq!(project.read("out/suite.json"), stored);
}

#[test]
fn its_tests_and_findings_carry_over_to_a_new_suite() {
    let project = logger();
    project.run("merge out out --out merged --fail-under 100").success();
    let merged = project.results("merged");
    assert_eq!(merged.suite["format"], 2);
    assert_eq!(merged.findings(), [("crash", 80, "")]);
    project.run("check merged").success();

    project.run("gen logger.c --from out --execs 25 --out new --fail-under 100").success();
    project.run("merge out new --out mixed --fail-under 100").success();
}

#[test]
fn an_update_saves_format_2_and_loses_no_test() {
    let project = logger();
    replace_in(&project, "logger.c", "1234 ? 1 : 2", "1234 ? 5 : 2");
    replace_in(&project, "logger.c", "int brightness(", "int glow(");
    let said = failures(&project, "--update");
    assert!(said.contains("there is no function brightness"), "{said}");
    assert!(said.ends_with("23 passed, 0 failed, 1 outdated, 1 updated\n"), "{said}");
    assert_eq!(project.results("out").suite["format"], 2);

    replace_in(&project, "logger.c", "int glow(", "int brightness(");
    let checked = project.run("check out --fail-under 100").success().stdout;
    assert!(checked.ends_with("25 passed, 0 failed\n"), "{checked}");
}

#[test]
fn a_line_that_cannot_be_read_fails_its_test_and_is_never_compiled() {
    let project = logger();
    replace_in(&project, "out/suite.json", r"ask();\n", r"ask(); abort();\n");
    let said = failures(&project, "");
    assert!(said.contains("OUTDATED test-22") && said.contains("in line 1, the end of"), "{said}");
    assert!(said.ends_with("24 passed, 0 failed, 1 outdated\n"), "{said}");
    project.run("export out --format c --out c").refused(2, &["1 of 25 tests", "test-22"]);
}

#[test]
fn the_first_release_did_not_write_down_what_a_call_read_from_stdin() {
    let project = Project::with(&["tests/fixtures/format-1/world/settings.c"]);
    project.write("out/suite.json", include_str!("../../fixtures/format-1/world/suite.json"));
    replace_in(&project, "out/suite.json", r#"give_stdin(\"y\\n\", 2);\n"#, "");
    assert!(project.run("check out").success().stdout.ends_with("5 passed, 0 failed\n"));
}
