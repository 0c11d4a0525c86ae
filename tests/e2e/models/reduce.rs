//! Stage I: `covhound reduce`.

use covhound_tests::Project;
use covhound_tests::mock::{Mock, Response};
use serde_json::{Value, json};

fn wordy() -> Project {
    Project::with(&["tests/fixtures/subjects/wordy.c"])
}

fn reduce(project: &Project, options: &str) -> (Value, String) {
    project.run(&format!("reduce wordy.c --out out {options}")).success();
    (
        serde_json::from_str(&project.read("out/reduction.json")).unwrap(),
        project.read("out/reduced/wordy.c"),
    )
}

fn fee(condition: &str) -> String {
    format!("static int fee(int a, int b) {{ return {condition} ? 10 : 20; }}")
}

fn rewrites(scored: &[(String, u8)]) -> Value {
    json!({"rewrites": scored.iter().map(|(code, score)| json!({"code": code, "score": score})).collect::<Vec<_>>()})
}

#[test]
fn with_no_model_only_what_cannot_matter_goes() {
    let project = wordy();
    let (figures, text) = reduce(&project, "");
    assert_eq!(figures["removed_functions"], json!(["only_for_unused", "unused"]));
    assert_eq!([&figures["before"]["lines"], &figures["after"]["lines"]], [27, 19]);
    assert!(figures["after"]["tokens"].as_u64() < figures["before"]["tokens"].as_u64());
    assert!(
        ["rate", "unused", "#line"].iter().all(|gone| !text.contains(gone))
            && text.contains("\"// %d\\n\""),
        "{text}"
    );
    project.run("gen wordy.c --execs 20000 --out suite").success();
    project.run("check suite --program out/reduced/wordy.c").success();

    project.write("wordy.c", project.read("wordy.c").replace("started + ", "__LINE__ + "));
    reduce(&project, "");
    project.run("gen wordy.c --execs 20000 --out suite").success();
    project.run("check suite --program out/reduced/wordy.c").success();
}

#[test]
fn a_rewrite_that_moves_a_boundary_is_sent_back_with_its_counter_example_and_a_right_one_is_kept() {
    let (wrong, right) = (fee("3 * a + 5 * b <= TOP"), fee("3 * a + 5 * b < TOP"));
    let replies = [
        rewrites(&[(wrong.clone(), 9)]),
        rewrites(&[(fee("TOP > 3 * a + 5 * b"), 2), (right.clone(), 8)]),
    ];
    let (project, mock) =
        (wordy(), Mock::start(move |index, request| request.answer(&replies[index])));
    let (figures, text) = reduce(&project, &mock.options("openai"));
    assert!(text.contains(&right), "the best score wins: {text}");
    assert_eq!(
        (&figures["rewrites"][0]["verdict"], &figures["after"]["lines"]),
        (&json!("accepted"), &json!(10))
    );

    let requests = mock.requests();
    assert!(
        requests[0].prompt().contains("#define TOP 4711")
            && !requests[0].prompt().contains("started")
    );
    let retry = requests[1].prompt();
    assert!(retry.contains(&wrong) && retry.contains(r#"the original prints "// 24\n" and exits with 0, but the rewrite prints "// 14\n""#), "{retry}");

    project.run("reduce wordy.c --out again --replay out --jobs 1").success();
    assert_eq!(project.read("again/reduction.json"), project.read("out/reduction.json"));
}

#[test]
fn a_function_with_only_bad_rewrites_stays_as_it_was() {
    let project = wordy();
    let (_, stripped) = reduce(&project, "");
    let replies = [
        [
            fee("3 * a + 5 * b < TOP + 1"),
            fee("missing"),
            "static int other(int a) { return a; }".into(),
        ],
        [fee("\n#include \"wordy.c\"\n1"), fee("*(int *)0"), fee("1") + " int more;"],
        [fee("3 * a + 5 * b < TOP && a != 90210"), fee("1"), fee("0")],
    ];
    let mock = Mock::start(move |index, request| {
        request.answer(rewrites(
            &replies[index].clone().into_iter().zip([3, 2, 1]).collect::<Vec<_>>(),
        ))
    });
    let (figures, text) = reduce(&project, &mock.options("openai"));
    assert_eq!(
        (text, &figures["rewrites"][0]["verdict"], mock.requests().len()),
        (stripped, &json!("rejected"), 3)
    );
    let reasons = figures["rewrites"][0]["reasons"].as_array().unwrap();
    let causes = [
        "but the rewrite prints",
        "'missing' undeclared",
        "one whole definition",
        "directive",
        "SIGSEGV",
        "one whole definition",
        "90210",
    ];
    for (reason, cause) in reasons.iter().zip(causes) {
        assert!(reason.as_str().unwrap().contains(cause), "no {cause} in {reason}");
    }
    assert_eq!(reasons.len(), 9);
}

#[test]
fn a_model_that_fails_leaves_the_reduction_so_far() {
    let project = crate::triangle();
    let mock =
        Mock::start(
            |index, request| {
                if index == 0 { request.answer("") } else { Response::error(400, "enough") }
            },
        );
    project.run(&format!("reduce triangle.c {}", mock.options("openai"))).refused(3, &["enough"]);
    assert!(
        project
            .read("covhound-reduced/reduced/triangle.c")
            .starts_with("#include <stdio.h>\nstatic")
    );
}
