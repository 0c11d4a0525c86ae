//! Models that think, and models that refuse.

use covhound_tests::mock::{Mock, Request, Response, tests};
use serde_json::{Value, json};

use super::{ask, assert_noted, stdins};
use crate::{generate, triangle};

/// A reply that reached its limit while the model was still thinking, in the format that was asked.
fn only_thinking(request: &Request) -> Response {
    let body = match request.path.rsplit('/').next() {
        Some("messages") => {
            json!({"content": [{"type": "thinking", "thinking": "Hm."}], "stop_reason": "max_tokens"})
        }
        Some("chat") => {
            json!({"message": {"content": "", "thinking": "Hm."}, "done_reason": "length"})
        }
        _ => {
            json!({"choices": [{"message": {"content": "<think>Hm."}, "finish_reason": "length"}]})
        }
    };
    Response::json(200, body)
}

#[test]
fn a_model_that_only_thinks_stops_the_run_after_three_calls_with_the_cause() {
    for provider in ["openai", "anthropic", "ollama"] {
        let mock = Mock::start(|_, request| only_thinking(request));
        triangle()
            .run(&format!(
                "gen triangle.c --method ppo-llm --episodes 25 {}",
                mock.options(provider)
            ))
            .refused(3, &["3 times in a row", "on thinking. Lower --effort"]);
        assert_eq!(mock.requests().len(), 3, "{provider}");
    }
    let mock = Mock::start(|_, request| only_thinking(request));
    triangle()
        .run(&format!("gen triangle.c --method general-llm {}", mock.options("openai")))
        .refused(3, &["gave no answer", "on thinking"]);
}

#[test]
fn the_default_method_keeps_what_the_search_found_when_the_model_keeps_refusing() {
    let refusal = json!({"content": [], "stop_reason": "refusal", "stop_details": {"explanation": "It looks like a lock."}});
    let mock = Mock::start(move |_, _| Response::json(200, &refusal));
    let (project, alone) = generate("hashed_password.c", "--execs 2000");
    project
        .run(&format!("gen hashed_password.c --out asked {}", mock.options("anthropic")))
        .refused(3, &["the model refused: It looks like a lock."]);
    assert_eq!((mock.requests().len(), project.results("asked").coverage()), (3, alone.coverage()));
}

#[test]
fn there_is_room_for_reasoning_unless_the_user_sets_a_limit() {
    let limit = |provider, options: &str| {
        let mock = Mock::scripted([], tests(&["3 4 5"]));
        triangle().generate(&format!(
            "triangle.c --method ks-llm --episodes 1 {options} {}",
            mock.options(provider)
        ));
        mock.requests()[0].body["max_tokens"].as_u64().unwrap()
    };
    assert_eq!(limit("anthropic", ""), 8192 + 25_000);
    assert_eq!(limit("gemini", "--max-reply 900"), 900);
    assert_eq!(limit("gemini", "--context 8000"), 2000);
    assert!((10_000..12_000).contains(&limit("gemini", "--max-tokens 12000")));
}

#[test]
fn ollama_gets_that_room_only_once_its_model_has_needed_it() {
    let mock = Mock::start(|index, request| match index {
        0 => only_thinking(request),
        _ => request.answer(tests(&["3 4 5"])),
    });
    assert_eq!(stdins(&ask(&triangle(), &mock, "ollama", 1)), ["3 4 5"]);
    let sizes = |request: &Request| {
        ["num_ctx", "num_predict"].map(|name| request.body["options"][name].clone())
    };
    assert_eq!(
        mock.requests().iter().map(sizes).collect::<Vec<_>>(),
        [[8192, 2048], [33_192, 27_048]]
    );
}

#[test]
fn a_model_that_cannot_write_so_much_gets_less_room() {
    let mock = Mock::start(|_, request| match request.body["max_tokens"].as_u64() {
        Some(..=16_384) => request.answer(tests(&["3 4 5"])),
        _ => Response::error(400, "max_tokens is too large. This model supports at most 16384."),
    });
    let results = ask(&triangle(), &mock, "anthropic", 2);
    assert_noted(&results, "lowered to 6250 tokens");
    assert_eq!((stdins(&results), mock.requests().len()), (vec!["3 4 5"], 4));
}

#[test]
fn effort_and_top_p_go_to_each_vendors_own_field_and_are_replayed() {
    for (provider, effort, field, value, top_p) in [
        ("openai", "low", "/reasoning_effort", json!("low"), "/top_p"),
        ("gemini", "none", "/reasoning_effort", json!("none"), "/top_p"),
        ("anthropic", "max", "/output_config/effort", json!("max"), "/top_p"),
        ("anthropic", "none", "/thinking/type", json!("disabled"), "/top_p"),
        ("ollama", "high", "/think", json!("high"), "/options/top_p"),
        ("ollama", "none", "/think", json!(false), "/options/top_p"),
    ] {
        let (project, mock) = (triangle(), Mock::scripted([], tests(&["3 4 5"])));
        let options = format!("--effort {effort} --top-p 0.9 {}", mock.options(provider));
        project.generate(&format!("triangle.c --method general-llm {options}"));
        let body = &mock.requests()[0].body;
        assert_eq!([body.pointer(field), body.pointer(top_p)], [Some(&value), Some(&json!(0.9))]);
        let heading: Value =
            serde_json::from_str(project.read("out/recording.jsonl").lines().next().unwrap())
                .unwrap();
        assert_eq!([&heading["effort"], &heading["top_p"]], [&json!(effort), &json!(0.9)]);
    }
    triangle().run("gen triangle.c --model ollama:m --top-p 1.5").refused(2, &["above 0, up to 1"]);
}

#[test]
fn a_rejected_effort_leaves_the_schema_and_a_schema_that_gemini_rejects_is_left_out() {
    let mock = Mock::scripted(
        [Response::error(400, "output_config.effort: not supported")],
        tests(&["3 4 5"]),
    );
    let options = format!("--method general-llm --effort low {}", mock.options("anthropic"));
    assert_noted(
        &triangle().generate(&format!("triangle.c {options}")),
        "does not take `output_config.effort`",
    );
    let config = mock.requests()[1].body["output_config"].clone();
    assert_eq!(config.as_object().unwrap().keys().collect::<Vec<_>>(), ["format"]);

    let mock = Mock::scripted(
        [Response::error(400, "Request contains an invalid argument.")],
        tests(&["3 4 5"]),
    );
    assert_noted(&ask(&triangle(), &mock, "gemini", 1), "does not take `response_format`");
}

#[test]
fn an_overloaded_vendor_is_waited_for_longer_than_a_broken_one() {
    let mock = Mock::scripted(vec![Response::error(529, "Overloaded"); 12], tests(&["3 4 5"]));
    assert_eq!(stdins(&ask(&triangle(), &mock, "anthropic", 1)), ["3 4 5"]);
}
