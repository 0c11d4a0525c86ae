//! The default method with a model: the search first, and a prompt when it stalls.

use covhound_tests::mock::{Mock, Response, tests};

use super::assert_noted;
use crate::{generate, triangle};

#[test]
fn one_reply_gets_the_search_past_a_barrier_and_the_search_does_the_rest() {
    let mock = Mock::scripted([], tests(&["swordfish 1"]));
    let options = format!("--goal branches {}", mock.options("openai"));
    let (project, results) = generate("hashed_password.c", &options);
    results.assert_full_coverage();
    assert_eq!(
        results.printing("vault").unwrap()["stdin"].as_str().unwrap().trim(),
        "swordfish 90609"
    );
    let [request] = &mock.requests()[..] else { panic!("{:?}", mock.requests()) };
    for gap in [
        "line 14 in main has an outcome that never happened: `hash(word) == 0x",
        "line 15 in main never ran: `puts(\"open\");`",
        "This input gets there",
    ] {
        assert!(request.prompt().contains(gap), "{}", request.prompt());
    }
    assert_eq!(project.read("out/trace.jsonl").matches("\"prompted\":true").count(), 1);

    project
        .run(&format!(
            "gen hashed_password.c --out again {}",
            results.report["repeat_with"].as_str().unwrap()
        ))
        .success();
    assert_eq!(project.read("again/suite.json"), project.read("out/suite.json"));
    let alone = project.generate(&format!(
        "hashed_password.c --goal branches --execs {}",
        2 * results.report["executions"].as_u64().unwrap()
    ));
    assert_eq!(alone.printing("open"), None);
}

#[test]
fn full_coverage_costs_no_call_and_gives_the_suite_of_the_search_alone() {
    let (project, mock) = (triangle(), Mock::scripted([], ""));
    let results = project.generate(&format!("triangle.c {}", mock.options("openai")));
    results.assert_full_coverage();
    assert_eq!((mock.requests().len(), &results.report["model"]["calls"]), (0, &0.into()));
    assert_eq!(results.suite, project.generate("triangle.c").suite);
    assert_noted(
        &project.generate(&format!("triangle.c --execs 20 {}", mock.options("openai"))),
        "the model was not asked",
    );
}

#[test]
fn a_model_that_fails_leaves_what_the_search_found() {
    let mock = Mock::scripted([Response::error(403, "no entry")], "");
    let project = covhound_tests::Project::with(&["tests/fixtures/subjects/hashed_password.c"]);
    project
        .run(&format!("gen hashed_password.c --out out {}", mock.options("openai")))
        .refused(3, &["no entry"]);
    assert_eq!(project.results("out").coverage()[..2], [5, 8]);
    project.run("check out").success();
}
