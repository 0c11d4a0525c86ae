//! `gen` on sources without a `main`.

use covhound_tests::Project;

use super::Statements;
use crate::generate;

#[test]
fn every_kind_of_argument_is_built_and_every_kind_of_result_is_checked() {
    let (project, results) = generate("every_argument.c", "--execs 200000");
    results.assert_full_coverage();
    assert_eq!(results.findings(), []);
    let tests = Statements::of(&project);
    for parts in [
        // A K&R function that returns a pointer.
        &["CHECK_STRING(skip_spaces(text), "][..],
        // An `else if` inside `#if`.
        &["CHECK_INT(sign(-", "), -1);"],
        // C99 array parameters.
        &["int left[3]", "int right[3]", "CHECK_INT(dot(3, left, right), 1);"],
        // A comparison that has no branch.
        &["CHECK_INT(is_answer(4242), 1);"],
        &["CHECK_INT(is_answer(", "), 0);"],
        // A static counter.
        &["CHECK_INT(next_ticket(), 1);", "CHECK_INT(next_ticket(), -1);"],
        &["nobody_calls(GREEN)"],
        &["third(NULL)"],
        &[".next = &next_2", "third(&list)"],
        &[".low = 5, .high = -9, .either = {.whole = 77}"],
        &["stub_returns(\"apply_operation_callback\", 12);", "apply(apply_operation_callback, "],
        &["UNTIL_STOPPED(alarmed());", "CHECK_INT(exit_status(), 3);", "sample(2, pointer)"],
        &["stub_writes(\"sample\", 2, ", "CHECK_STRING(captured_output(), \"alarm"],
        &["fail_allocation(1);", "CHECK_NULL("],
    ] {
        tests.assert_one_holds(parts);
    }

    assert!(tests.holding(&["\n  forgets("]).is_some(), "a result that is not set is not checked");
    let mut signs = tests.0.iter().filter(|test| test.contains("sign("));
    assert!(signs.all(|test| test.matches('(').count() == 2), "a pure call stands alone");
    project.run("check out").success();
}

#[test]
fn a_static_helper_is_tested_beside_a_main() {
    let project = Project::with(&[]);
    project.write(
        "tool.c",
        "#include <stdio.h>\nstatic int clamp(int n) { if (n > 77) return 77; return n; }\n\
         int main(void) { if (getchar() == 'x') puts(\"x\"); return clamp(0); }\n",
    );
    let results = project.generate("tool.c --function clamp --execs 5000");
    assert_eq!(results.coverage(), [2, 2, 1, 1]);
    Statements::of(&project).assert_one_holds(&["CHECK_INT(clamp(", "), 77);"]);
    project.run("gen tool.c --function clump").refused(2, &["clump", "clamp"]);
}

#[test]
fn real_faults_are_findings_and_impossible_arguments_are_not() {
    let (project, results) = generate("faulty_library.c", "--execs 50000");
    let places: Vec<_> = results.findings().iter().map(|&(kind, line, _)| (kind, line)).collect();
    assert_eq!(places, [("crash", 5), ("crash", 7), ("sanitizer", 9)]);
    assert!(results.report["findings"][1]["calls"].as_str().unwrap().ends_with("(numbers, 3);"));
    assert_eq!(results.report["findings"][2]["calls"], "shifted(40);");
    assert!(Statements::of(&project).holding(&["shifted(40)"]).is_none());
    Statements::of(&project).assert_one_holds(&["stack_new()", "stack_push(stack, ", ", -1);"]);
}

#[test]
fn a_whole_program_keeps_a_stable_test_that_trips_a_sanitizer() {
    let project = Project::with(&[]);
    project.write(
        "wrap.c",
        "#include <stdio.h>\nint main(void) {\n int n = getchar();\n \
         if (n == 'z') printf(\"%d\\n\", n * 100000000);\n return 0;\n}\n",
    );
    let results = project.generate("wrap.c --execs 3000");
    results.assert_full_coverage();
    assert_eq!(results.findings(), [("sanitizer", 4, "z\n")]);
    assert!(results.with_stdin("z\n").unwrap()["sanitizer"].as_str().unwrap().contains("overflow"));
}

#[test]
fn a_stored_suite_of_functions_still_makes_the_same_calls() {
    let stored = ["suite.json", "coverage.json", "covhound.toml"]
        .map(|name| format!("tests/fixtures/format-1/library/{name}"));
    let project = Project::with(&[
        &stored[0],
        &stored[1],
        &stored[2],
        "tests/fixtures/subjects/every_argument.c",
    ]);
    assert!(project.run("check .").success().stdout.ends_with(" passed, 0 failed\n"));
    project.run("export . --format lcov --out all.info").success();
    assert!(project.read("all.info").contains("FNDA:2,is_answer\n"));
    let results = project.generate("every_argument.c --function sign --execs 2000");
    assert_eq!(results.coverage()[..2], [3, 4], "the stored range leaves out negative numbers");
}
