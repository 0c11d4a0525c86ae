//! The paper's methods, and its table.

use covhound_tests::Project;
use covhound_tests::mock::{Mock, Response, tests};
use serde_json::{Value, json};

use super::{ask, inventive, stdins};
use crate::triangle;

fn trace(project: &Project) -> Vec<Value> {
    project
        .read("out/trace.jsonl")
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

#[test]
fn ppo_llm_keeps_each_unique_input_of_the_model_and_earns_the_papers_reward() {
    let reply = json!({"tests": [
        {"stdin": {"a": 3, "b": 4, "c": 5}, "expected_stdout": "right-angled"},
        {"stdin": "3 4 5\n"},
        {"stdin": "6 8 10 unread", "expected_stdout": "scalene\n"}]});
    let (project, mock) = (triangle(), Mock::scripted([], reply));
    let results = project.generate(&format!(
        "triangle.c --method ppo-llm --episodes 2 --batch 4 {}",
        mock.options("openai")
    ));
    assert_eq!(stdins(&results), ["3 4 5\n", "6 8 10 unread"]);
    let counts = ["unique_inputs", "repeated_inputs", "predictions", "right_predictions"];
    assert_eq!(counts.map(|count| results.report["model"][count].clone()), [2, 4, 2, 1]);
    project.run("check out").success();

    let [taken, branches, run, lines] = results.coverage().map(|count| count as f64);
    let standing = -0.3 * (1.0 - taken / branches) + 0.1 * (1.0 / 24.0);
    let gain = 40.0 * run / lines + 50.0 * taken / branches + 2.0 / 4.0;
    let trace = trace(&project);
    let rewards: Vec<_> =
        trace.iter().map(|episode| episode["reward"].as_f64().unwrap() / 65536.0).collect();
    assert!(
        (rewards[0] - gain - standing).abs() < 1e-3 && (rewards[1] - standing).abs() < 1e-3,
        "{rewards:?}"
    );
    assert_eq!(
        (&trace[1]["state"][10], &results.report["policy"]),
        (&json!(32768), &json!("paper"))
    );
    assert_ne!(trace[0]["weights_checksum"], trace[1]["weights_checksum"]);
}

#[test]
fn the_policy_chooses_among_eight_prompts_and_the_baselines_have_one() {
    let project = triangle();
    let openings = |options: &str| {
        let mock = inventive();
        project.generate(&format!("triangle.c {options} {}", mock.options("openai")));
        let (rewrites, prompts): (Vec<_>, Vec<_>) =
            mock.requests().into_iter().partition(|request| request.wants_rewrites());
        let openings: std::collections::BTreeSet<_> =
            prompts.iter().map(|request| request.prompt().lines().next().unwrap()).collect();
        let last = prompts.last().unwrap();
        assert!(
            last.prompt().contains("{\"stdin\":\"3 4 5\"}"),
            "the cache is shown: {}",
            last.prompt()
        );
        let shows = [
            last.system().contains("Reads three side lengths"),
            last.prompt().contains("Not covered yet"),
        ];
        (rewrites.len(), prompts.len(), openings.len(), shows)
    };
    assert_eq!(
        openings("--method ppo-llm --policy bandit --episodes 9"),
        (2, 9, 8, [false, false])
    );
    assert_eq!(openings("--method ppo-llm --policy bva --show-gaps"), (2, 10, 1, [false, true]));
    assert_eq!(openings("--method ks-llm --show-gaps"), (0, 10, 1, [true, true]));
    assert_eq!(openings("--method ks-llm"), (0, 10, 1, [true, false]));
    assert_eq!(openings("--method ks-llm++"), (2, 10, 1, [false, false]));
}

#[test]
fn every_complete_test_in_the_real_flawed_replies_is_kept() {
    let (project, folder) =
        (triangle(), covhound_tests::repository().join("tests/fixtures/replies"));
    let replies: Vec<_> = std::fs::read_dir(folder)
        .unwrap()
        .map(|entry| std::fs::read_to_string(entry.unwrap().path()).unwrap())
        .collect();
    let count = replies.len();
    let results = ask(
        &project,
        &Mock::start(move |index, request| request.answer(&replies[index])),
        "ollama",
        count,
    );
    let expected = [
        "\n\n",
        "-6 7 8\n",
        "-999999998 1000000000 2\n",
        "10 2 3\n",
        "10 2 3.5\n",
        "10 2 a 3 4\n",
        "10 a c\n",
        "1000000000 -999999998 2\n",
        "1000000001 1000000001 1000000002\n",
        "3 4 5\n",
        "<stdin>",
        "a b 4\n",
    ];
    assert_eq!((count, stdins(&results)), (11, expected.into()));
}

#[test]
fn values_take_the_types_that_the_subject_asks_for_and_a_crash_is_a_finding() {
    let project = Project::with(&[]);
    project.write("a.c", "unsigned char nondet_byte(void); int nondet_int(void);\nint main(void) { int a = nondet_byte(); return a / nondet_int(); }");
    let mock = Mock::scripted(
        [],
        json!({"tests": [{"values": [300, 4294967298u64, 9]}, {"values": [44, 2]}, {"values": [1, 0]}]}),
    );
    let results =
        project.generate(&format!("a.c --method ks-llm --episodes 1 {}", mock.options("openai")));
    let [test] = results.tests() else { panic!("{results:?}") };
    assert_eq!((&test["values"], &test["expect"]["exit"]), (&json!(["44", "2"]), &json!(22)));
    assert_eq!(results.findings(), [("crash", 2, "")]);
}

#[test]
fn bench_prints_the_papers_table_and_resumes_after_the_model_failed() {
    let project = triangle();
    project.write("triangle.c", "#define BOUND 1\n".to_owned() + &project.read("triangle.c"));
    let mock = Mock::start(|index, request| {
        if index == 5 { Response::error(400, "not now") } else { request.answer(tests(&["1 1 1"])) }
    });
    let study = format!(
        "bench triangle.c --method ks-llm,ppo-llm,search --bounds 1,10 --seeds 1 --episodes 1 {}",
        mock.options("openai")
    );
    project.run(&study).refused(3, &["not now"]);
    let said = project.run(&study).success().stdout;
    assert_eq!(mock.requests().len(), 2 * (1 + 3) + 1);
    assert!(
        said.contains("branch % ks-llm  branch % ppo-llm  branch % search  line % ks-llm"),
        "{said}"
    );
    let table = project.read("covhound-bench/results.md");
    assert!(
        table.contains("\n| triangle.c | 10 | 25 | 34.6 | 34.6 | 100.0 | 50.0 | 50.0 | 100.0 |\n"),
        "{table}"
    );
}
