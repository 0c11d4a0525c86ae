//! What each architecture makes of the same replies, and its figures.

use covhound_tests::mock::Mock;
use serde_json::json;

use super::{DRAFTS, Desk, Role, WRONG, named, role, scripted_reply, suite};

#[test]
fn each_architecture_makes_its_own_suite_of_the_same_drafts() {
    let Some(desk) = Desk::new() else { return };
    let mock = Mock::start(|_, request| scripted_reply(request));
    let ran = desk.ask(&mock, "grades.py --function grade --agents all").success();
    let (record, summary, all) = (desk.record("grades_grade"), desk.summary(), DRAFTS.concat());

    // The tests, the calls that it takes alone, the share that pass, and the lines of the first five and of all.
    for (variant, tests, calls, passing, first_lines, lines) in [
        ("single-zero-shot", &[WRONG][..], 1, 0.0, 4.0, 4.0),
        ("single-few-shot", &[WRONG], 1, 0.0, 4.0, 4.0),
        ("single-rules", &[WRONG], 1, 0.0, 4.0, 4.0),
        ("qaagent+rules", DRAFTS[0], 2, 1.0, 3.0, 3.0),
        ("collaborative-concat+rules", &all, 6, 6.0 / 8.0, 6.0, 6.0),
        ("collaborative-validate+rules", &[all[0], all[3], all[5], all[7]], 6, 1.0, 6.0, 6.0),
        ("collaborative-llm+rules", &[all[0], all[2], all[5]], 7, 2.0 / 3.0, 5.0, 5.0),
        ("competitive-coverage+rules", DRAFTS[1], 6, 2.0 / 3.0, 6.0, 6.0),
        ("competitive-scorer+rules", DRAFTS[0], 9, 1.0, 3.0, 3.0),
        ("competitive-selector+rules", DRAFTS[2], 7, 3.0 / 4.0, 5.0, 5.0),
    ] {
        assert_eq!(suite(&record, variant), tests, "{variant}");
        let row = named(&summary["variants"], variant);
        for (figure, expected) in [
            ("tokens", 110.0 * f64::from(calls)),
            ("passing_percent", 100.0 * passing),
            ("first_five_line_percent", 100.0 * first_lines / 7.0),
            ("line_percent", 100.0 * lines / 7.0),
        ] {
            assert!(
                (row[figure]["mean"].as_f64().unwrap() - expected).abs() < 1e-9,
                "{figure} of {row}"
            );
        }

        let runs_solution = variant.contains("validate") || variant.contains("coverage");
        let made = named(&record["variants"], variant);
        let file = desk.project.read(&format!("out/{}", made["file"].as_str().unwrap()));
        let label = format!("{variant} (runs the solution)");
        let labelled = [
            row["runs_solution"] == true,
            made["runs_solution"] == true,
            file.contains("# Not black-box"),
            ran.stdout.contains(&label),
            desk.project.read("out/results.md").contains(&label),
        ];
        assert_eq!(labelled, [runs_solution; 5], "{variant}");
    }
    assert_eq!(
        (mock.requests().len(), &summary["usage"]["calls"]),
        (14, &json!(14)),
        "variants share calls"
    );
    assert_eq!(desk.pytest("out"), "6 failed, 19 passed");

    let loser = named(&record["authors"], "architect-zero-shot-generator-rules");
    assert_eq!(
        desk.pytest(&format!("out/{}", loser["file"].as_str().unwrap())),
        "1 failed, 2 passed"
    );
}

#[test]
fn a_failing_test_is_a_disagreement_even_when_the_merge_drops_it() {
    let Some(desk) = Desk::new() else { return };
    let mock = Mock::start(|_, request| scripted_reply(request));
    let command = "grades.py --agents collaborative-validate --fail-on-disagreement";
    let ran = desk.ask(&mock, command);
    assert_eq!(ran.code, Some(1), "{ran:?}");
    assert!(ran.stdout.contains(&format!("    {WRONG}\n  grade returned 'B'\n")), "{}", ran.stdout);
    let found = &desk.summary()["disagreements"];
    assert_eq!(found.as_array().unwrap().len(), 1, "{found}");
    assert_eq!(desk.pytest(&format!("out/{}", found[0]["test"].as_str().unwrap())), "1 failed");

    let calls = mock.requests().len();
    desk.project.write("grades.py", desk.project.read("grades.py").replace("> 90", ">= 90"));
    desk.ask(&mock, command).success();
    assert_eq!(desk.summary()["disagreements"], json!([]));
    assert_eq!(mock.requests().len(), calls, "a mended body needs no new call");
}

#[test]
fn equal_coverage_goes_to_the_suite_that_passes_more() {
    let Some(desk) = Desk::new() else { return };
    let mock = Mock::start(|_, request| match role(request) {
        Role::Generator(1) => request.answer("assert grade(80) == 'B'"),
        Role::Generator(_) => request.answer(WRONG),
        _ => scripted_reply(request),
    });
    desk.ask(&mock, "grades.py --agents competitive-coverage").success();
    assert_eq!(
        desk.record("grades_grade")["variants"][0]["winner"],
        "architect-zero-shot-generator-rules"
    );
}

#[test]
fn runs_ask_anew_and_are_averaged_and_only_five_tests_are_the_first_five() {
    let Some(desk) = Desk::new() else { return };
    let replies = [
        WRONG.into(),
        "assert grade(95) == 'A'\n".repeat(4) + "assert grade(80) == 'B'\nassert grade(0) == 'C'",
    ];
    let mock = Mock::start(move |index, request| request.answer(&replies[index]));
    let ran = desk.ask(&mock, "grades.py --runs 2").success();
    let row = &desk.summary()["variants"][0];
    let figure = |name: &str, part: &str| row[name][part].as_f64().unwrap();
    assert_eq!(figure("passing_percent", "mean"), 50.0);
    assert!((figure("passing_percent", "deviation") - 5000f64.sqrt()).abs() < 1e-9);
    assert!((figure("first_five_line_percent", "mean") - 100.0 * 4.5 / 7.0).abs() < 1e-9);
    assert!((figure("line_percent", "mean") - 100.0 * 5.0 / 7.0).abs() < 1e-9);
    assert!(ran.stdout.contains("50.0 ± 70.7"), "{}", ran.stdout);
    let requests = mock.requests();
    assert_ne!(requests[0].body["seed"], requests[1].body["seed"]);
}
