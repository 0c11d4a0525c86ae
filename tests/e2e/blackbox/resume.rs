//! Concurrent calls, budgets, replay, and going on after an interruption.

use std::process::Stdio;

use covhound_tests::mock::{Mock, Response};
use covhound_tests::{Ran, repository};
use rustix::process::{Pid, Signal, kill_process};

use super::{Desk, reply_to_a_problem, scripted_reply};
use crate::interruption::wait_until;

#[test]
fn an_interrupted_or_killed_run_resumes_to_the_same_files_and_repeats_no_answered_call() {
    let Some(desk) = Desk::new() else { return };
    let options = "problems.jsonl --agents qaagent";
    let steady = Mock::start(|_, request| reply_to_a_problem(request));
    desk.run(&format!("{options} --out whole {}", steady.options("openai"))).success();

    for signal in [Signal::INT, Signal::KILL] {
        let mut has_stalled = false;
        let mock = Mock::start(move |_, request| {
            let is_last = request.prompt().contains("shout") && request.prompt().contains("<plan>");
            if is_last && !std::mem::replace(&mut has_stalled, true) {
                Response::Stalled
            } else {
                reply_to_a_problem(request)
            }
        });
        let mut command = desk.command(&format!("{options} --out out {}", mock.options("openai")));
        let child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let is_saved = |problem| {
            desk.project.path(format!("out/problems/{problem}/run-1/result.json")).exists()
        };
        wait_until("only the stalled call was left", || {
            mock.requests().len() == 6 && is_saved("own_0") && is_saved("own_1")
        });
        kill_process(Pid::from_child(&child), signal).unwrap();
        let ran = Ran::from(child.wait_with_output().unwrap());
        if signal == Signal::INT {
            assert!(ran.code == Some(130) && ran.stdout.contains("again to resume"), "{ran:?}");
            assert_eq!(desk.summary()["finished"], 2);
        } else {
            desk.project.write(
                "out/recording.jsonl",
                desk.project.read("out/recording.jsonl") + "{\"label\":\"own/2/ru",
            );
        }
        desk.ask(&mock, options).success();
        assert_eq!(mock.requests().len(), 7);
        assert_eq!(desk.files("out"), desk.files("whole"));
        std::fs::remove_dir_all(desk.project.path("out")).unwrap();
    }
}

#[test]
fn independent_calls_are_under_way_together() {
    let Some(desk) = Desk::new() else { return };
    let mock = Mock::start(|_, _| Response::Stalled);
    let mut command = desk
        .command(&format!("grades.py --agents all --calls-at-once 5 {}", mock.options("openai")));
    let child = command.stdout(Stdio::piped()).spawn().unwrap();
    wait_until("five calls were waiting", || mock.requests().len() >= 5);
    kill_process(Pid::from_child(&child), Signal::INT).unwrap();
    assert_eq!(child.wait_with_output().unwrap().status.code(), Some(130));
    assert_eq!(mock.requests().len(), 5, "the sixth waits for its turn");
}

#[test]
fn concurrent_calls_never_pass_a_budget_and_the_next_run_goes_on() {
    let Some(desk) = Desk::new() else { return };
    let mock = Mock::start(|_, request| reply_to_a_problem(request));
    let ask = |budget: &str| {
        desk.ask(
            &mock,
            &format!("problems.jsonl --agents collaborative-concat --max-reply 100 {budget}"),
        )
    };
    ask("--max-calls 5").refused(2, &["--max-calls 5 is spent", "Run again"]);
    assert_eq!(mock.requests().len(), 5);
    ask("--max-tokens 1200").refused(2, &["--max-tokens 1200 leaves no room"]);
    assert!((1..=1200 / 110).contains(&(mock.requests().len() - 5)));
    ask("").success();
    assert_eq!(mock.requests().len(), 18);
}

#[test]
fn a_replay_gives_the_same_bytes_and_no_run_writes_over_other_replies() {
    let Some(desk) = Desk::new() else { return };
    let mock = Mock::start(|_, request| scripted_reply(request));
    let options = "grades.py --agents collaborative-llm,competitive-scorer";
    desk.ask(&mock, &format!("{options} --temperature 0.5")).success();
    let (files, calls) = (desk.files("out"), mock.requests().len());
    desk.run(&format!("{options} --replay out --out again --jobs 1")).success();
    assert_eq!(desk.files("again"), files);

    desk.run(&format!("{options} --out out {}", mock.options("ollama")))
        .refused(2, &["holds replies of openai:m", "another --out"]);
    desk.ask(&mock, &format!("{options} --temperature 1")).refused(2, &["at temperature 1"]);
    desk.project
        .write("again/recording.jsonl", files["./recording.jsonl"].replace("Plan 0.", "Plan 9."));
    desk.run(&format!("{options} --replay again --out out")).refused(2, &["holds other replies"]);
    desk.project.write("grades.py", desk.project.read("grades.py").replace("from 75", "from 70"));
    desk.run(&format!("{options} --replay out --out out"))
        .refused(3, &["is not in the recording out", "from 70"]);
    assert_eq!((desk.files("out"), mock.requests().len()), (files, calls));
}

#[test]
fn the_stored_formats_resume_and_newer_ones_are_refused() {
    let Some(desk) = Desk::new() else { return };
    let stored = repository().join("tests/fixtures/format-1/blackbox");
    let result = "problems/own_0/run-1/result.json";
    let read = |name: &str| std::fs::read_to_string(stored.join(name)).unwrap();
    let names = ["README.txt", "recording.jsonl", "blackbox.json", result];
    let restore = || names.map(|name| desk.project.write(format!("out/{name}"), read(name)));
    let replay = || {
        desk.run("problems.jsonl --first 1 --agents competitive-selector --replay out --out out")
    };
    restore();
    replay().success();
    let summary: serde_json::Value = serde_json::from_str(&read("blackbox.json")).unwrap();
    for field in ["format", "usage", "variants", "disagreements"] {
        assert_eq!(desk.summary()[field], summary[field]);
    }

    // With this Python's conditions, the stored outcomes are taken and no test runs again.
    let mut record: serde_json::Value = serde_json::from_str(&read(result)).unwrap();
    record["conditions"] = desk.record("own_0")["conditions"].clone();
    (record["tests"][0]["verdict"], record["tests"][0]["detail"]) =
        ("failed".into(), "as stored".into());
    desk.project.write(format!("out/{result}"), record.to_string());
    assert!(replay().success().stdout.contains("as stored"));
    desk.project.write(
        "problems.jsonl",
        desk.project.read("problems.jsonl").replace("hidden_value", "other"),
    );
    assert!(!replay().success().stdout.contains("as stored"));

    for name in &names[1..] {
        restore();
        let newer = read(name).replacen("\"format\":1", "\"format\":99", 1).replacen(
            "\"format\": 1",
            "\"format\": 99",
            1,
        );
        desk.project.write(format!("out/{name}"), &newer);
        replay().refused(2, &["newer than this covhound reads"]);
        assert_eq!(desk.project.read(&format!("out/{name}")), newer);
    }
}
