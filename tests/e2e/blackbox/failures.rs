//! Judges that give no verdict, agents that fail, and tests that misbehave.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use covhound_tests::mock::{Mock, Response};
use covhound_tests::skip;
use serde_json::json;

use super::{DRAFTS, Desk, Role, named, role, scripted_reply, suite};

#[test]
fn an_invalid_verdict_falls_back_to_a_rule_that_needs_no_solution() {
    for [merger, scorer, selector] in [
        ["Keep them all.", "About 80.", "The second is best."],
        [r#"{"keep": [1, 9]}"#, r#"{"score": 101}"#, r#"{"ranking": [1, 1, 2]}"#],
        [r#"{"keep": []}"#, r#"{"score": "high"}"#, r#"{"ranking": [0, 1, 2]}"#],
    ] {
        let Some(desk) = Desk::new() else { return };
        desk.project.write("grades.py", "def grade(points):\n    'A letter.'\n");
        let mock = Mock::start(move |_, request| match role(request) {
            Role::Merger => request.answer(merger),
            Role::Scorer => request.answer(scorer),
            Role::Selector => request.answer(selector),
            _ => scripted_reply(request),
        });
        let ran = desk
            .ask(
                &mock,
                "grades.py --agents collaborative-llm,competitive-scorer,competitive-selector",
            )
            .success();
        let record = desk.record("grades_grade");
        assert_eq!(suite(&record, "collaborative-llm+rules"), DRAFTS.concat());
        // The last draft is longer only by a test with a syntax error.
        assert_eq!(suite(&record, "competitive-scorer+rules"), DRAFTS[1]);
        assert_eq!(suite(&record, "competitive-selector+rules"), DRAFTS[1]);
        assert!(
            desk.summary()["variants"].as_array().unwrap().iter().all(|row| row["fallbacks"] == 1)
        );
        assert!(
            ran.stdout.contains("for 3 agents, its reply has no valid \"score\""),
            "{}",
            ran.stdout
        );
    }
}

#[test]
fn one_invalid_score_costs_only_its_own_suite() {
    let Some(desk) = Desk::new() else { return };
    let mock = Mock::start(|_, request| match role(request) {
        Role::Scorer if request.prompt().matches("assert").count() == 1 => {
            request.answer("Perfect!")
        }
        _ => scripted_reply(request),
    });
    desk.ask(&mock, "grades.py --agents competitive-scorer").success();
    let made = &desk.record("grades_grade")["variants"][0];
    let scores = json!({"architect-react-generator-rules": 60.0, "architect-zero-shot-generator-rules": 70.0});
    assert_eq!((&made["scores"], &made["fell_back"]), (&scores, &json!(null)));
    assert_eq!(made["winner"], "architect-zero-shot-generator-rules");
}

#[test]
fn the_other_agents_go_on_when_one_fails_and_the_next_run_repeats_only_its_calls() {
    let Some(desk) = Desk::new() else { return };
    let is_mended = Arc::new(AtomicBool::new(false));
    let seen = Arc::clone(&is_mended);
    let mock = Mock::start(move |_, request| match role(request) {
        Role::Architect(0) if !seen.load(Ordering::Relaxed) => Response::error(400, "out of order"),
        Role::Generator(2) => {
            Response::json(200, json!({"choices": [{"message": {"refusal": "No."}}]}))
        }
        Role::Single => request.answer("I would rather write a poem."),
        Role::Merger => request.answer(json!({"keep": [1, 2, 3]})),
        Role::Selector => request.answer(json!({"ranking": [1, 2]})),
        _ => scripted_reply(request),
    });
    let ran = desk.ask(&mock, "grades.py --agents all");
    ran.refused(3, &["HTTP 400: out of order", "repeat only the calls that failed"]);
    assert!(ran.stdout.contains("for 1 agent, the model refused"), "{}", ran.stdout);
    assert!(
        ran.stdout.contains("for 3 agents, its second try holds no test either"),
        "{}",
        ran.stdout
    );
    let (record, summary) = (desk.record("grades_grade"), desk.summary());
    for row in summary["variants"].as_array().unwrap() {
        let name = row["name"].as_str().unwrap();
        let expected = match name {
            _ if !name.starts_with("co") => vec![],
            "collaborative-validate+rules" => vec![DRAFTS[1][0], DRAFTS[1][2]],
            _ => DRAFTS[1].to_vec(),
        };
        assert_eq!(suite(&record, name), expected, "{name}");
        assert_eq!(
            [row["empty_suites"] == 1, row["passing_percent"]["mean"] == 0.0],
            [expected.is_empty(); 2]
        );
    }
    desk.run("grades.py --agents all --replay out --out again").refused(3, &["out of order"]);
    assert_eq!(desk.files("again"), desk.files("out"));

    let earlier = mock.requests().len();
    is_mended.store(true, Ordering::Relaxed);
    desk.ask(&mock, "grades.py --agents qaagent,collaborative-concat").success();
    let repeated: Vec<_> = mock.requests()[earlier..].iter().map(role).collect();
    assert_eq!(repeated, [Role::Architect(0), Role::Generator(0)]);
    assert_eq!(suite(&desk.record("grades_grade"), "qaagent+rules"), DRAFTS[0]);
}

#[test]
fn a_server_that_fails_every_call_stops_the_run_and_yields_no_figures() {
    let Some(desk) = Desk::new() else { return };
    let mock = Mock::start(|_, _| Response::error(401, "who are you"));
    desk.ask(&mock, "problems.jsonl --runs 20 --calls-at-once 1")
        .refused(3, &["who are you", "OPENAI_API_KEY"]);
    assert_eq!(mock.requests().len(), 6);
    assert_eq!(desk.project.list("out"), ["README.txt", "recording.jsonl"]);

    desk.ask(&mock, "problems.jsonl --runs 20 --calls-at-once 1").refused(3, &["who are you"]);
    assert_eq!(
        mock.requests().len(),
        6 + 12,
        "the next run gets past the calls that failed before"
    );
}

#[test]
fn a_prompt_that_does_not_fit_is_not_sent() {
    let Some(desk) = Desk::new() else { return };
    let mock = Mock::start(|_, request| scripted_reply(request));
    let ran = desk
        .ask(
            &mock,
            "grades.py --agents single-zero-shot,single-rules --context 1024 --max-reply 500",
        )
        .success();
    assert!(
        ran.stdout.contains("for 1 agent, its prompt is too long: it needs a --context of"),
        "{}",
        ran.stdout
    );
    let limits: Vec<_> =
        mock.requests().iter().map(|request| request.body["max_tokens"].clone()).collect();
    assert_eq!(limits, [500]);
}

#[test]
fn in_every_architecture_a_test_that_loops_or_is_broken_costs_only_itself() {
    let Some(desk) = Desk::new() else { return };
    let reply =
        "while True:\n    assert grade(1) == 'C'\nassert grade(2 == 'C'\nassert grade(95) == 'A'";
    let mock = Mock::start(move |_, request| match role(request) {
        Role::Single | Role::Generator(_) => request.answer(reply),
        Role::Merger => request.answer(json!({"keep": [1, 2, 3]})),
        _ => scripted_reply(request),
    });
    desk.ask(&mock, "grades.py --agents all --test-timeout 0.5").success();
    let (record, summary) = (desk.record("grades_grade"), desk.summary());
    let verdicts: Vec<_> =
        record["tests"].as_array().unwrap().iter().map(|test| &test["verdict"]).collect();
    assert_eq!(verdicts, ["invalid", "passed", "timed-out"]);
    assert_eq!(summary["disagreements"][0]["detail"], "did not end within 0.5 s");
    for row in summary["variants"].as_array().unwrap() {
        let passing = if row["name"] == "collaborative-validate+rules" { 100.0 } else { 33.0 };
        assert_eq!(row["passing_percent"]["mean"].as_f64().unwrap().round(), passing, "{row}");
    }
    assert_eq!(named(&summary["variants"], "qaagent+rules")["tests"]["mean"], 3.0);
    assert_eq!(desk.pytest("out"), "12 passed, 11 skipped");
}

#[test]
fn each_test_runs_alone_and_confined() {
    let Some(desk) = Desk::new() else { return };
    let outside = desk.project.path("escaped");
    let tests = [
        ("grade.mark = open('left', 'w'); print('{'); assert True".into(), "passed", ""),
        ("import os; assert not os.listdir() and not hasattr(grade, 'mark')".into(), "passed", ""),
        ("import os; assert grade(1) and 'OPENAI_API_KEY' not in os.environ".into(), "passed", ""),
        ("import os; assert os._exit(0) or grade(1)".into(), "crashed", "exit status 0"),
        ("import sys; assert sys.exit(0) or grade(1)".into(), "failed", "SystemExit"),
        ("import time; assert time.sleep(100) or grade(1)".into(), "timed-out", ""),
        ("assert grade(1) and bytearray(4 << 30)".into(), "failed", "MemoryError"),
        ("assert grade(nothing)".into(), "invalid", "NameError"),
        (format!("assert grade(1) and open({outside:?}, 'w')"), "failed", "PermissionError"),
    ];
    let reply: String =
        tests.iter().map(|(code, ..)| format!("def test():\n    {code}\n")).collect();
    let mock = Mock::scripted([], reply);
    let mut command = desk.command(&format!(
        "grades.py --out out --jobs 1 --test-timeout 0.3 {}",
        mock.options("openai")
    ));
    assert!(command.env("OPENAI_API_KEY", "a-key-of-the-test").output().unwrap().status.success());

    let has_landlock = desk.summary()["confinement"]["no_writes_outside"].as_bool().unwrap();
    if !has_landlock {
        skip("a test's write outside its folder", "this kernel has no Landlock");
    }
    let record = desk.record("grades_grade");
    for (index, (code, verdict, detail)) in
        tests[..tests.len() - usize::from(!has_landlock)].iter().enumerate()
    {
        let test =
            &record["tests"][record["variants"][0]["tests"][index].as_u64().unwrap() as usize];
        assert!(
            test["verdict"] == *verdict && test["detail"].as_str().unwrap_or("").contains(detail),
            "{code}: {test}"
        );
    }
    assert_eq!(outside.exists(), !has_landlock);
}

#[test]
fn a_test_that_brings_down_its_runner_costs_only_itself() {
    let Some(desk) = Desk::new() else { return };
    let reply = "import os\nassert os.kill(os.getppid(), 9) or grade(1)\nassert grade(2) == 'C'";
    desk.ask(&Mock::scripted([], reply), "grades.py").success();
    let tests = &desk.record("grades_grade")["tests"];
    assert_eq!([&tests[0]["verdict"], &tests[1]["verdict"]], ["passed", "crashed"]);
}

#[test]
fn a_prompt_of_a_round_size_is_not_taken_for_cut_on_ollamas_own_route() {
    let Some(desk) = Desk::new() else { return };
    desk.project.write("long.py", format!("def f():\n    '{}'\n", "Say it again. ".repeat(300)));
    let whole = json!({"message": {"content": "assert f()"}, "done_reason": "stop", "prompt_eval_count": 1024});
    let mock = Mock::scripted([Response::json(200, whole)], "");
    desk.run(&format!("long.py --out out {}", mock.options("ollama"))).success();
    assert_eq!(suite(&desk.record("long_f"), "single-rules"), ["assert f()"]);
}
