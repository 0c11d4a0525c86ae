//! Bad ends become findings, and what varies does not become an expectation.

use crate::generate;

#[test]
fn each_way_to_crash_is_one_finding_with_its_place_and_smallest_input() {
    let (_, results) = generate("crashes_many_ways.c", "--execs 3000");
    let expected = [
        ("crash", 0, "16\n"),
        ("crash", 7, "13\n"),
        ("crash", 12, "11\n"),
        ("crash", 13, "12\n"),
        ("crash", 15, "14\n"),
        ("abort", 16, "15\n"),
    ];
    assert_eq!(results.findings(), expected);
    assert!(results.printing("after").is_some());
}

#[test]
fn honest_work_beyond_the_quick_limits_is_a_test_and_no_finding() {
    let (project, results) = generate("slow_but_honest.c", "--execs 5000");
    results.assert_full_coverage();
    assert_eq!(results.findings(), []);
    project.run("check out").success();
}

#[test]
fn output_that_differs_between_builds_is_not_expected_and_indices_stay_in_bounds() {
    let (_, results) = generate("reads_junk.c", "--execs 8000");
    results.assert_full_coverage();
    for stdin in ["70\n", "71\n", "72\n", "73\n"] {
        assert_eq!(results.with_stdin(stdin).unwrap()["expect"].get("stdout"), None, "{stdin}");
    }
    assert_eq!(results.printing("not first").unwrap()["stdin"], "1\n");
}

#[test]
fn output_with_few_forms_is_still_seen_to_depend_on_the_clock() {
    let (_, results) = generate("tosses_a_coin.c", "--execs 10");
    assert_eq!(results.tests()[0]["expect"], serde_json::json!({"exit": 0}));
}
