//! Tests in C set up what they were recorded with, and expect nothing that depends on the machine.

use covhound_tests::{Project, Results, skip};

use super::{assert_holds, export, in_another_shell, notes, project_with};

/// The tests pass in another shell, as they are built by default, optimised, and by clang.
#[track_caller]
fn assert_pass_everywhere(project: &Project, command: &str) {
    let ran = in_another_shell(project, command).success();
    assert!(!ran.stderr.contains("warning"), "{}", ran.stderr);
    in_another_shell(project, &command.replace("gcc ", "gcc -O2 ")).success();
    if project.shell("clang --version").code == Some(0) {
        in_another_shell(project, &command.replace("gcc ", "clang -O2 ")).success();
    } else {
        skip("exported tests with clang", "it is not installed");
    }
}

#[test]
fn a_function_gets_its_variables_time_zone_locale_and_stdin_and_does_not_sleep() {
    let project = project_with("surroundings.c");
    let results = project.generate("surroundings.c --execs 12000");
    assert_eq!(results.findings(), []);
    let command = export(&project, "c", "tests.c");
    assert_holds(
        &project.read("tests.c"),
        &[
            "give_variable(\"APP_LOG=verbose\");",
            "give_variable(\"APP_LOG=4711\");",
            "\"nowhere\");",
            ", 12);",
            "give_stdin(\"",
            ", 18);",
            "CHECK_STRING(captured_output(), \"raw\\n\");",
            ", 3600);",
        ],
    );
    assert_pass_everywhere(&project, &command);
    assert_pass_everywhere(&project, &export(&project, "c", "folder"));
    if crate::libraries::has_cmocka("surroundings.c") {
        in_another_shell(&project, &export(&project, "cmocka", "mock.c")).success();
    }
    project.run("check out").success();
    project.write(
        "surroundings.c",
        project.read("surroundings.c").replace("sleep(600)", "sleep(700)"),
    );
    assert_eq!(project.shell(&command).code, Some(1));
}

#[test]
fn a_function_is_not_expected_to_give_what_depends_on_the_machine_or_the_run() {
    let project = project_with("machine.c");
    let results = project.generate("machine.c --execs 4000");
    assert_eq!(
        results.findings().iter().map(|finding| finding.0).collect::<Vec<_>>(),
        ["sanitizer"]
    );
    let command = export(&project, "c", "tests.c");
    let tests = project.read("tests.c");
    for steady in 1..=13 {
        assert_holds(&tests, &[&format!(".steady, {steady});")]);
    }
    assert_holds(&tests, &[".depth, 77);", ".text, \"nil\");", " < 0);", "dma_start(buffer + "]);
    for unsound in ["\"escape\"", "\"lock\"", "e+12"] {
        assert!(!results.suite.to_string().contains(unsound), "{unsound}");
    }
    assert!(!tests.contains(".bytes,"), "{tests}");
    // The low bits of an address are certain where the test aligns its variable.
    for test in tests.split("static void test_").filter(|test| test.contains(".varies,")) {
        assert!(test.starts_with("hidden_alignment") && test.contains("aligned(64)"), "{test}");
    }
    assert_pass_everywhere(&project, &command);
    project.run("check out").success();
    project
        .write("machine.c", project.read("machine.c").replace("return strcmp(", "return -strcmp("));
    assert_eq!(project.run("check out").code, Some(1));
    assert_eq!(project.shell(&command).code, Some(1));
}

#[test]
fn a_function_is_not_expected_to_find_that_stdout_is_a_file() {
    let project = Project::with(&[]);
    project.write(
        "place.c",
        "#include <unistd.h>\n\
         void place(long *offset, int *steady) { *offset = lseek(1, 0, SEEK_CUR); *steady = 41; }\n",
    );
    project.generate("place.c --execs 300");
    let command = export(&project, "c", "tests.c");
    assert_holds(&project.read("tests.c"), &[", 41);"]);
    project.shell(&format!("{command} > log")).success();
    let piped = project.shell(&format!("({command}; echo status $?) | cat")).stdout;
    assert!(piped.ends_with("status 0\n"), "{piped}");
}

#[test]
fn a_branch_is_not_lost_because_the_first_input_to_take_it_was_undefined() {
    let project = Project::with(&[]);
    project
        .write("cast.c", "int large(double x) {\n if (x * x > 2) return (int)x;\n return 0;\n}\n");
    project.write("huge/suite.json", r#"{"format": 1, "tests": [{"name": "t", "values": ["0", "1e30"], "expect": {"exit": 0}}]}"#);
    let results = project.generate("cast.c --from huge --execs 2000");
    results.assert_full_coverage();
    assert_eq!(results.findings()[0].0, "sanitizer");
}

fn expectation<'a>(results: &'a Results, command: &str) -> &'a serde_json::Value {
    let is_it = |test: &&serde_json::Value| {
        test["stdin"].as_str().is_some_and(|stdin| stdin.starts_with(command))
    };
    &results.tests().iter().find(is_it).unwrap_or_else(|| panic!("no test of {command}"))["expect"]
}

#[test]
fn a_program_gets_its_variables_and_time_zone_and_expects_only_what_is_certain() {
    let project = project_with("program.c");
    let results = project.generate("program.c --execs 3000");
    assert_eq!(results.printing("in a hurry").unwrap()["env"], serde_json::json!({"MODE": "fast"}));
    assert_eq!(expectation(&results, "h")["stdout"], "hour 12\n");
    assert_eq!(expectation(&results, "b")["stdout"], "blinked\n");
    for varies in ["r", "u", "c"] {
        assert_eq!(expectation(&results, varies).get("stdout"), None, "{varies}");
    }
    assert_eq!(expectation(&results, "c")["any_status"], true);
    assert_eq!(results.findings(), [("sanitizer", 35, "c\n")]);
    assert_eq!(results.coverage()[0] + 1, results.coverage()[1], "only the long sleep is left");
    assert_holds(
        &notes(&results).join("\n"),
        &["wait_for_modem (program.c:22) slept for over a second"],
    );
    assert_pass_everywhere(&project, &export(&project, "c", "tests.c"));

    let name = results.printing("in a hurry").unwrap()["name"].as_str().unwrap();
    let shown = project.run(&format!("show out {name}")).success().stdout;
    assert_eq!(project.shell(&shown[shown.find("(\n").unwrap()..]).stdout, "in a hurry\n");
}

#[test]
fn a_stored_test_that_sleeps_long_can_still_be_checked() {
    let project = project_with("program.c");
    let suite = r#"{"format": 1, "subject": {"sources": ["program.c"]},
        "tests": [{"name": "test-01", "stdin": "w", "expect": {"exit": 0, "stdout": ""}}]}"#;
    project.write("out/suite.json", suite);
    project.run("check out").success();
}

#[test]
fn a_stored_suite_keeps_its_variables_its_stdin_and_its_checks_by_sign() {
    let project = Project::with(&["tests/fixtures/format-1/world/settings.c"]);
    project.write("out/suite.json", include_str!("../../fixtures/format-1/world/suite.json"));
    assert!(project.run("check out").success().stdout.ends_with(" passed, 0 failed\n"));
    export(&project, "c", "tests.c");
    assert_holds(
        &project.read("tests.c"),
        &[
            "give_variable(\"APP_LOG=verbose\");",
            "give_stdin(\"y",
            "CHECK_TRUE(compares(\"\") < 0);",
        ],
    );
}

#[test]
fn a_constructor_runs_in_a_scratch_folder_too() {
    let project = Project::with(&[]);
    project.write("keep.log", "keep");
    project.write(
        "early.c",
        "#include <stdio.h>\nstatic int removed;\n\
         __attribute__((constructor)) static void start(void) { removed = remove(\"keep.log\"); }\n\
         int status(void) { return removed; }\n",
    );
    project.generate("early.c --execs 200");
    project.shell(&export(&project, "c", "tests.c")).success();
    assert_eq!(project.read("keep.log"), "keep");
}

#[test]
fn a_source_with_another_bound_finds_the_header_beside_it() {
    let project = Project::with(&[]);
    project.write("limit.h", "#define LIMIT 2\n");
    project.write(
        "w.c",
        "#include <stdio.h>\n#include \"limit.h\"\n#define BOUND 3\nint main(void) { return getchar() > BOUND + LIMIT; }\n",
    );
    project.generate("w.c --bound 5 --execs 100");
    project.shell(&export(&project, "c", "tests")).success();
}

#[test]
fn a_pointer_that_a_register_holds_is_no_address_to_map() {
    let project = project_with("register_as_pointer.c");
    let results = project.generate("register_as_pointer.c --execs 3000");
    assert_eq!(results.findings(), []);
    assert_pass_everywhere(&project, &export(&project, "c", "tests.c"));
}

#[test]
fn code_that_uses_a_register_of_the_core_is_still_screened_for_undefined_behaviour() {
    let project = Project::with(&[]);
    let source = |address: &str| {
        format!(
            "#define PEND (*(volatile unsigned *){address})\nvoid yield(void) {{ PEND = 1u << 28; }}\n\
             int whole(double x) {{ return x > 1e12 ? (int)x : 0; }}\n"
        )
    };
    project.write("port.c", source("0xe000ed04"));
    let results = project.generate("port.c --execs 2000");
    assert_eq!(results.findings()[0].0, "sanitizer");
    assert_pass_everywhere(&project, &export(&project, "c", "tests.c"));
    assert_holds(&project.read("tests.c"), &["yield();"]);

    project.write("port.c", source("0x80001000"));
    let results = project.generate("port.c --execs 2000");
    assert_holds(&notes(&results).join("\n"), &["no test was run under the sanitizers"]);
}
