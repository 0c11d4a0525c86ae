//! Tests that build without covhound.

use covhound_tests::Project;

use super::{assert_passes_without_warning, exported, has_cmocka};
use crate::{compilers, generate, triangle};

#[test]
fn exported_tests_keep_awkward_values_and_reach_what_was_reported() {
    let (project, results) = generate("every_argument.c", "--execs 200000");
    let command = exported(&project, "c", "tests.c");
    let text = project.read("tests.c");
    for part in
        ["test_is_answer_with_n_4242_returns_1(", "(-9223372036854775807 - 1)", "\"alarm ?\\?! "]
    {
        assert!(text.contains(part), "no {part} in {text}");
    }
    assert_passes_without_warning(project.shell(&command));
    assert_passes_without_warning(project.shell(&command.replace("-Wall", "-trigraphs")));
    for cc in &compilers("exported tests")[1..] {
        project.shell(&command.replacen("gcc", cc, 1)).success();
    }
    let counted = project
        .shell("gcc --coverage -o counted tests.c -lm && ./counted && gcov -b counted-tests.gcda");
    let branches = format!("Taken at least once:100.00% of {}\n", results.coverage()[1]);
    assert!(counted.success().stdout.contains(&branches));
    if has_cmocka("every_argument.c") {
        assert_passes_without_warning(project.shell(&exported(&project, "cmocka", "mock.c")));
    }
    exported(&project, "unity", "unity.c");
    assert!(project.read("unity.c").contains("TEST_ASSERT_EQUAL_INT(1, is_answer(4242));"));
}

#[test]
fn a_result_that_is_not_a_number_is_expected_as_such() {
    let project = Project::with(&[]);
    project.write("real.c", "double same(double x) {\n if (x != x) return x;\n return 1.5;\n}\n");
    project.generate("real.c --execs 20000").assert_full_coverage();
    assert_passes_without_warning(project.shell(&exported(&project, "c", "tests.c")));
    assert!(project.read("tests.c").contains("_returns_nan("));
}

#[test]
fn a_whole_program_gets_a_runner_that_notices_a_change() {
    let project = triangle();
    project.generate("triangle.c --execs 60000");
    let command = exported(&project, "c", "tests.c");
    assert_passes_without_warning(project.shell(&command));
    project.write("triangle.c", project.read("triangle.c").replace("a + b <= c", "a + b < c"));
    assert_eq!(project.shell(&command).code, Some(1));
    project.run("export out --format c --out triangle.c").refused(2, &["holds something else"]);

    let project = Project::with(&["examples/ring.c"]);
    project.generate("ring.c --execs 2000");
    let command = exported(&project, "c", "tests.c");
    assert_passes_without_warning(project.shell(&command));
}

#[test]
fn exported_tests_fit_a_source_that_takes_liberties() {
    let (project, results) = generate("takes_liberties.c", "--execs 30000");
    results.assert_full_coverage();
    assert_eq!(results.findings(), []);

    project.write("settings", "the user's own");
    let with_cmocka = has_cmocka("takes_liberties.c").then_some(("cmocka", "mock.c"));
    for (format, to) in [("c", "tests.c"), ("c", "folder")].into_iter().chain(with_cmocka) {
        assert_passes_without_warning(project.shell(&exported(&project, format, to)));
    }
    assert_eq!(project.read("settings"), "the user's own");
    for part in [
        "give_file(\"settings\", \"#",
        "#define pause own_pause",
        "#define exit_status own_exit_status",
        "fail_allocation(1);",
        "label_free(result);",
        "CHECK_INT(allocated_blocks(), 0);",
        "count_commas(text, text + ",
        "prompt = ",
        "_sets_result(",
        "exit_status(), 3",
    ] {
        assert!(project.read("tests.c").contains(part), "no {part} in {}", project.read("tests.c"));
    }

    let source = project.read("takes_liberties.c");
    project.write("takes_liberties.c", source + "#pragma GCC poison strcmp\n");
    project.run("export out --format c --out tests.c").refused(2, &["strcmp", "a folder"]);
    assert_passes_without_warning(project.shell(&exported(&project, "c", "folder")));
}
