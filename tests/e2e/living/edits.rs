//! `check` after the sources have been edited.

use covhound_tests::Project;
use serde_json::Value;

use super::{BUDGET, add_function, exported_functions, pump, pump_sources};
use crate::exports::assert_holds;
use crate::suites::replace_in;

#[test]
fn edits_that_change_no_behaviour_fail_no_test_and_change_no_exported_one() {
    let (project, results) = pump();
    let suite = results.suite.to_string();
    assert_holds(&suite, &["board_send(&{speed = ", "\"function\":\"speed_for\""]);
    assert!(!suite.contains("board_complain(17)"), "no test may expect a line number");
    let before = exported_functions(&project);

    for file in ["pump.c", "pump.h"] {
        replace_in(&project, file, "flow", "litres");
    }
    replace_in(
        &project,
        "pump.h",
        "    int speed;\n    int valve;\n",
        "    int valve;\n    long added;\n    int speed;\n",
    );
    replace_in(
        &project,
        "pump.h",
        "    int limit;\n    int strokes;\n",
        "    char tag;\n    int strokes;\n    int limit;\n",
    );
    add_function(&project);
    let all_pass = format!("{} passed, 0 failed\n", results.tests().len());
    assert_eq!(project.run("check out").success().stdout, all_pass);
    assert_eq!(exported_functions(&project), before);

    replace_in(&project, "pump.c", "speed_for", "rate_of");
    let renamed = format!("note: the tests follow these renames: speed_for to rate_of\n{all_pass}");
    assert_eq!(project.run("check out").success().stdout, renamed);
    assert!(exported_functions(&project).values().any(|test| test.contains("CHECK_INT(rate_of(")));

    replace_in(&project, "pump.c", ".valve = 3", ".valve = 4");
    assert_eq!(
        project.run("check out").code,
        Some(1),
        "the members that were there are still checked"
    );
}

#[test]
fn a_test_of_something_that_is_gone_is_outdated_and_fails_the_run_only_if_that_was_public() {
    let (project, _) = pump();
    let source = project.read("pump.c");
    replace_in(&project, "pump.c", "speed_for", "rate_of");
    replace_in(
        &project,
        "pump.c",
        "    if (flow < 0) return -1;\n    return flow > 40",
        "    return flow > 40",
    );
    replace_in(&project, "pump.c", ".valve = 3", ".gate = 3");
    replace_in(&project, "pump.h", "int valve", "int gate");
    let said = project.run("check out --junit out.xml").success().stdout;
    assert_holds(
        &said,
        &[
            ": there is no function speed_for\n",
            "board_send has no member valve; its other checks hold",
            " 0 failed, ",
        ],
    );
    assert_holds(
        &project.read("out.xml"),
        &["<skipped message=\"it is outdated\">OUTDATED test-", "errors=\"0\""],
    );

    project.write("pump.c", source.replace(".valve", ".gate").replace("pump_share", "pump_split"));
    let checked = project.run("check out --junit out.xml");
    assert_eq!(checked.code, Some(1));
    assert_holds(
        &checked.stdout,
        &["there is no function pump_share", "cannot run", " 0 failed, "],
    );
    assert!(!checked.stdout.contains("FAIL"), "{}", checked.stdout);
    assert_holds(&project.read("out.xml"), &["<error message=\"it is outdated\">"]);
}

/// Each test's steps without its checks.
fn inputs(suite: &Value) -> Vec<Vec<&Value>> {
    let steps =
        suite["tests"].as_array().unwrap().iter().map(|test| test["steps"].as_array().unwrap());
    steps.map(|steps| steps.iter().filter(|step| step.get("check").is_none()).collect()).collect()
}

#[test]
fn an_update_changes_checks_and_the_names_that_state_them_but_no_input() {
    let (project, before) = pump();
    replace_in(&project, "pump.c", "speed_for", "rate_of");
    replace_in(&project, "pump.c", "return -2;", "return 77;");
    // These would give the same inputs other spellings, if those were written anew.
    replace_in(
        &project,
        "pump.h",
        "    int limit;\n    int strokes;\n",
        "    int strokes;\n    int limit;\n",
    );
    replace_in(
        &project,
        "pump.h",
        "int pump_init",
        "#define pump 1\n#undef pump\nint result(void);\nint pump_init",
    );
    project.write("pump.c", project.read("pump.c") + "int result(void) { return 0; }\n");
    assert_holds(&project.run("check out --update").success().stdout, &[" updated\n"]);
    project.run("check out").success();

    let after = project.results("out");
    assert_eq!(inputs(&after.suite), inputs(&before.suite));
    assert_holds(&after.suite.to_string(), &["\"is\":77", "_returns_77"]);
}

#[test]
fn a_private_function_may_move_to_another_source() {
    let project = pump_sources();
    project.write(
        "spare.c",
        "#include \"pump.h\"\nint pump_spares(int count) { return count > 2 ? 2 : 0; }\n",
    );
    project.generate(&format!("pump.c spare.c {BUDGET}"));
    let source = project.read("pump.c");
    let (start, end) =
        (source.find("static int speed_for").unwrap(), source.find("int pump_init").unwrap());
    let run = source.find("int pump_run").unwrap();
    project.write("pump.c", [&source[..start], &source[end..run]].concat());
    project.write("spare.c", project.read("spare.c") + &source[start..end] + &source[run..]);

    assert!(
        project.run("check out --fail-under 100").success().stdout.ends_with(" passed, 0 failed\n")
    );
    exported_functions(&project);
    assert_holds(&project.read("t/whitebox_spare.c"), &["speed_for("]);
}

#[test]
fn a_whole_program_is_not_held_to_its_line_numbers() {
    let project = Project::with(&[]);
    let source = "#include <stdio.h>\nint main(void) {\n    if (getchar() == 'x') printf(\"line %d\\n\", __LINE__);\n    else puts(\"fine\");\n    return 0;\n}\n";
    project.write("a.c", source);
    assert!(project.generate("a.c --execs 500 --goal branches").printing("fine").is_some());
    project.write("a.c", format!("int unused(void) {{ return 1; }}\n{source}"));
    project.run("check out").success();
}
