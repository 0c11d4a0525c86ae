//! Servers that break, budgets that end, and keys that must stay secret.

use std::process::Stdio;

use covhound_tests::mock::{Mock, Response, tests};
use covhound_tests::{Project, Ran};
use rustix::process::{Pid, Signal, kill_process};

use super::{assert_noted, inventive, stdins};
use crate::interruption::wait_until;
use crate::triangle;

#[test]
fn a_dropped_connection_a_stalled_reply_and_a_page_of_html_are_retried() {
    for trouble in [Response::Dropped, Response::Stalled, Response::json(200, "<html>")] {
        let mock = Mock::scripted([trouble], tests(&["3 4 5"]));
        let options = format!(
            "triangle.c --method ks-llm --episodes 1 --model-timeout 2 {}",
            mock.options("openai")
        );
        assert_eq!(stdins(&triangle().generate(&options)), ["3 4 5"]);
    }
}

#[test]
fn lasting_trouble_ends_after_a_few_attempts_with_its_cause() {
    let elsewhere = Mock::scripted([], "");
    for (trouble, timeout, attempts, phrase) in [
        (
            Response::error(500, "the rack is on fire"),
            60.0,
            5,
            "after 5 attempts: HTTP 500: the rack is on fire",
        ),
        (Response::Stalled, 0.5, 3, "raise --model-timeout"),
        (Response::json(200, "x".repeat(5 << 20)), 60.0, 1, "larger than 4 MiB"),
        (
            Response::json(307, "").with(&format!("location: {}", elsewhere.url)),
            60.0,
            1,
            "Redirects are not followed",
        ),
        (
            Response::error(401, "\u{1b}[2Jwho?"),
            60.0,
            1,
            "\\x1b[2Jwho?\nIt needs a key, and OPENAI_API_KEY is not set",
        ),
    ] {
        let mock = Mock::start(move |_, _| trouble.clone());
        triangle()
            .run(&format!(
                "gen triangle.c --method ks-llm --model-timeout {timeout} {}",
                mock.options("openai")
            ))
            .refused(3, &[phrase]);
        assert_eq!(mock.requests().len(), attempts, "{phrase}");
    }
    assert!(elsewhere.requests().is_empty());
}

/// Two rewrites and three prompts. Its inputs do not depend on how many requests failed.
fn failing_at(call: usize, failure: Response, is_for_good: bool) -> Mock {
    let mut answered = 0;
    Mock::start(move |index, request| {
        if index == call || index > call && is_for_good {
            return failure.clone();
        }
        answered += 1;
        request.answer(tests(&[&format!("{answered} 4 5")]))
    })
}

#[test]
fn a_failure_at_any_call_passes_without_trace_or_leaves_the_suite_so_far() {
    let run = |mock: &Mock| {
        let project = triangle();
        let ran = project.run(&format!(
            "gen triangle.c --out out --method ppo-llm --episodes 3 {}",
            mock.options("openai")
        ));
        (project, ran)
    };
    let (clean, _) = run(&failing_at(usize::MAX, Response::Dropped, false));
    assert_eq!(clean.results("out").report["model"]["calls"], 5);
    for call in 0..5 {
        let (project, ran) = run(&failing_at(call, Response::error(503, "busy"), false));
        ran.success();
        for file in ["out/suite.json", "out/trace.jsonl", "out/recording.jsonl"] {
            assert_eq!(
                project.read(file),
                clean.read(file),
                "{file} after a failure of call {call}"
            );
        }

        let (project, ran) = run(&failing_at(call, Response::error(500, "gone for good"), true));
        ran.refused(3, &["gone for good"]);
        let results = project.results("out");
        assert_eq!(stdins(&results), ["3 4 5", "4 4 5"][..call.saturating_sub(2)]);
        assert_eq!(results.report["stopped_by"], "model-failure");
        assert_eq!(project.read("out/recording.jsonl").lines().count(), 1 + call);
    }
}

#[test]
fn a_run_that_got_nothing_from_the_model_leaves_an_earlier_suite() {
    let project = triangle();
    project.generate("triangle.c --execs 500");
    let suite = project.read("out/suite.json");
    let mock = Mock::scripted([Response::error(404, "no such model")], "");
    project
        .run(&format!("gen triangle.c --out out --method ks-llm {}", mock.options("ollama")))
        .refused(3, &["no such model"]);
    assert_eq!(project.read("out/suite.json"), suite);
}

#[test]
fn ctrl_c_and_the_clock_end_a_wait_and_the_run_can_be_repeated() {
    for (options, code) in [("", 130), ("--time 3", 0)] {
        let mock = Mock::start(|index, request| {
            if index == 0 { request.answer(tests(&["3 4 5"])) } else { Response::Stalled }
        });
        let project = triangle();
        let mut command = project.command(&format!(
            "gen triangle.c --out out --method ks-llm {options} {}",
            mock.options("openai")
        ));
        let child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        wait_until("the second call", || mock.requests().len() == 2);
        if code == 130 {
            kill_process(Pid::from_child(&child), Signal::INT).unwrap();
        }
        assert_eq!(Ran::from(child.wait_with_output().unwrap()).code, Some(code));
        let results = project.results("out");
        assert_eq!(stdins(&results), ["3 4 5"]);
        project
            .run(&format!(
                "gen triangle.c --out again {}",
                results.report["repeat_with"].as_str().unwrap()
            ))
            .success();
        assert_eq!(project.read("again/trace.jsonl"), project.read("out/trace.jsonl"));
    }
}

#[test]
fn neither_budget_is_ever_exceeded() {
    let (project, mock) = (triangle(), inventive());
    let results = project
        .generate(&format!("triangle.c --method ppo-llm --max-calls 2 {}", mock.options("openai")));
    let rewrites: Vec<_> = mock.requests().iter().map(|request| request.wants_rewrites()).collect();
    assert_eq!(rewrites, [true, false], "Stage I gets half");
    assert_eq!(results.report["stopped_by"], "model-budget");
    assert_noted(&results, "left no room for another prompt");

    // This model writes all that it may, and takes a token for every three bytes.
    let greedy = Mock::start(|_, request| {
        let read = (request.system().len() + request.prompt().len()) / 3;
        let usage = serde_json::json!({"prompt_tokens": read, "completion_tokens": request.body["max_completion_tokens"]});
        Response::json(
            200,
            serde_json::json!({"choices": [{"message": {"content": "No."}}], "usage": usage}),
        )
    });
    let results = project.generate(&format!(
        "triangle.c --method ks-llm --context 32768 --max-tokens 12000 {}",
        greedy.options("openai")
    ));
    let tokens: u64 = ["input_tokens", "output_tokens"]
        .iter()
        .map(|count| results.report["model"][count].as_u64().unwrap())
        .sum();
    assert!((11_000..=12_000).contains(&tokens) && greedy.requests().len() == 2, "{tokens}");
}

#[test]
fn a_missing_key_or_a_wrong_option_is_reported_before_any_work() {
    let project = Project::with(&[]);
    for (options, phrase) in [
        ("--model openai:m", "OPENAI_API_KEY is not set"),
        ("--model anthropic:m", "ANTHROPIC_API_KEY is not set"),
        ("--model gemini:m", "GEMINI_API_KEY is not set"),
        ("--model gpt", "give openai:NAME"),
        ("--model ollama:m --base-url ftp://h", "--base-url is not an HTTP address"),
        ("--method ppo-llm", "needs a language model"),
        ("--max-calls 3", "--model"),
        ("--model ollama:m --method ks-llm --policy bandit", "no policy"),
        ("--model ollama:m --method ppo-llm --from old", "makes all its inputs itself"),
        ("--replay nowhere", "cannot read nowhere/recording.jsonl"),
    ] {
        project.run(&format!("gen missing.c {options}")).refused(2, &[phrase]);
    }
    assert_eq!(project.list(""), [""; 0]);
}

#[test]
fn the_key_reaches_only_the_server() {
    const KEY: &str = "sk-canary-0123456789";
    let project = Project::with(&[]);
    project.write(
        "triangle.c",
        r#"#include <stdio.h>
        #include <stdlib.h>
        #include <unistd.h>
        int main(void) {
            char path[64], *own = getenv("OPENAI_API_KEY");
            printf("%d %s", getchar(), own ? own : "");
            sprintf(path, "/proc/%d/environ", getppid());
            FILE *parent = fopen(path, "r");
            for (int c; parent && (c = getc(parent)) != EOF;) putchar(c ? c : ' ');
        }"#,
    );
    let mock = Mock::start(|index, request| {
        let echo = &request.headers["authorization"];
        if index == 0 {
            request.answer(tests(&[echo]))
        } else {
            Response::error(401, &format!("bad key {echo}"))
        }
    });
    let mut command = project
        .command(&format!("gen triangle.c --out out --method ks-llm {}", mock.options("openai")));
    let ran = Ran::of(command.env("OPENAI_API_KEY", KEY));
    ran.refused(3, &["bad key Bearer [key]", "Check the key in OPENAI_API_KEY"]);
    assert_eq!(project.results("out").tests()[0]["expect"]["stdout"], "66 ");
    assert!(!(ran.stdout + &ran.stderr).contains(KEY));
    assert_eq!(project.shell(&format!("grep -r {KEY} out")).stdout, "");
}
