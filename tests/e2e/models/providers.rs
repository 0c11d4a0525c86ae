//! What each kind of server needs of a client.

use covhound_tests::Ran;
use covhound_tests::mock::{Mock, Response, tests};
use serde_json::{Value, json};

use super::{ask, assert_noted, stdins};
use crate::triangle;

fn choice(message: Value, finish_reason: &str) -> Response {
    Response::json(200, json!({"choices": [{"message": message, "finish_reason": finish_reason}]}))
}

/// The first request that a provider's client makes with a key in `variable`.
fn first_request(provider: &str, variable: &str, options: &str) -> covhound_tests::mock::Request {
    let mock = Mock::scripted([], tests(&["3 4 5"]));
    let command =
        format!("gen triangle.c --method ks-llm --episodes 1 {} {options}", mock.options(provider));
    let project = triangle();
    let said = Ran::of(project.command(&command).env(variable, "the-key")).success().stdout;
    assert!(said.contains("tests     1\n") && said.contains("1 call, 110 tokens"), "{said}");
    mock.requests().remove(0)
}

/// Calls `check` on every object in a schema.
fn each_object(json: &Value, check: &mut impl FnMut(&Value)) {
    match json {
        Value::Object(members) => {
            check(json);
            members.values().for_each(|member| each_object(member, check));
        }
        Value::Array(items) => items.iter().for_each(|item| each_object(item, check)),
        _ => {}
    }
}

#[test]
fn openai_gets_a_strict_schema_the_new_limit_and_no_temperature() {
    let request = first_request("openai", "OPENAI_API_KEY", "");
    assert_eq!(
        (&*request.path, &*request.headers["authorization"]),
        ("/v1/chat/completions", "Bearer the-key")
    );
    assert_eq!(
        (&request.body["max_completion_tokens"], request.body.get("temperature")),
        (&json!(33_192), None)
    );
    let format = &request.body["response_format"]["json_schema"];
    assert_eq!((&format["strict"], &format["schema"]["type"]), (&json!(true), &json!("object")));
    let mut objects = 0;
    each_object(&format["schema"], &mut |schema| {
        if schema["type"] == "object" {
            objects += 1;
            assert_eq!(
                schema["required"],
                json!(schema["properties"].as_object().unwrap().keys().collect::<Vec<_>>())
            );
            assert_eq!(schema["additionalProperties"], false);
        }
    });
    assert_eq!(objects, 4);
}

#[test]
fn a_field_that_a_reasoning_model_rejects_is_left_out_from_then_on() {
    let mock = Mock::start(|_, request| {
        let rejected = ["max_tokens", "temperature", "cache_prompt"]
            .into_iter()
            .find(|field| request.body.get(field).is_some());
        match rejected {
            Some("max_tokens") => Response::error(
                400,
                "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.",
            ),
            Some(field) => Response::json(
                400,
                json!({"error": {"message": "Unsupported value.", "param": field}}),
            ),
            None => request.answer(tests(&["3 4 5"])),
        }
    });
    let results = triangle().generate(&format!(
        "triangle.c --method ks-llm --episodes 2 --temperature 0.5 {}",
        mock.options("openai")
    ));
    assert_noted(&results, "does not take `temperature`");
    let requests = mock.requests();
    assert_eq!((requests.len(), &requests[0].body["temperature"]), (5, &json!(0.5)));
    assert_eq!(requests[4].body["max_completion_tokens"], 33_192);
}

#[test]
fn null_content_a_refusal_and_a_cut_off_reply_each_cost_one_episode() {
    let cut = r#"{"tests": [{"stdin": "1 1 1"}, {"stdin": "2 2"#;
    let script = [
        choice(json!({"content": null}), "stop"),
        choice(json!({"content": null, "refusal": r#"I will not write {"stdin": "9"}"#}), "stop"),
        choice(json!({"content": cut}), "length"),
    ];
    let results = ask(&triangle(), &Mock::scripted(script, tests(&["3 4 5"])), "openai", 4);
    assert_eq!(stdins(&results), ["1 1 1", "3 4 5"]);
    assert_eq!(
        ["calls", "refusals", "replies_cut_off"]
            .map(|count| results.report["model"][count].clone()),
        [4, 1, 1]
    );
}

#[test]
fn passing_errors_are_retried_and_a_spent_quota_is_not() {
    let mock =
        Mock::start(|index, request| match [408, 409, 429, 0, 500, 502, 503, 529].get(index) {
            None | Some(0) => request.answer(tests(&[&format!("{index} 4 5")])),
            // Had the longer delay been honoured, the run would have failed.
            Some(&status) => Response::error(status, "later").with("retry-after: 9999"),
        });
    assert_eq!(stdins(&ask(&triangle(), &mock, "openai", 2)), ["3 4 5", "8 4 5"]);

    let quota = json!({"error": {"message": "You exceeded your current quota", "type": "insufficient_quota"}});
    for (response, phrase) in [
        (Response::json(429, quota), "You exceeded your current quota"),
        (Response::json(429, "busy").with("retry-after: 9999"), "a pause of 9999 s"),
    ] {
        let mock = Mock::scripted([response], "");
        triangle()
            .run(&format!("gen triangle.c --method ks-llm {}", mock.options("openai")))
            .refused(3, &[phrase]);
        assert_eq!(mock.requests().len(), 1);
    }
}

#[test]
fn anthropic_gets_its_headers_a_cached_source_and_a_schema_without_bounds() {
    let request = first_request("anthropic", "ANTHROPIC_API_KEY", "");
    let headers = ["x-api-key", "anthropic-version"].map(|name| &*request.headers[name]);
    assert_eq!((&*request.path, headers), ("/v1/messages", ["the-key", "2023-06-01"]));
    assert_eq!(
        (&request.body["max_tokens"], request.body.get("temperature")),
        (&json!(33_192), None)
    );
    assert!(
        request.system().contains("right-angled")
            && request.body["system"][0]["cache_control"].is_object()
    );
    assert_eq!(request.body["messages"].as_array().unwrap().len(), 1);
    let schema = &request.body["output_config"]["format"]["schema"];
    assert_eq!(schema["properties"]["tests"]["minItems"], 1);
    each_object(schema, &mut |schema| {
        assert!(["maxItems", "minimum", "maximum"].iter().all(|key| schema.get(key).is_none()))
    });
}

#[test]
fn anthropics_stop_reasons_and_cached_tokens_are_understood() {
    let reply = |stdin: &str, reason: &str| {
        let content = json!([{"type": "thinking", "thinking": "{\"stdin\": \"0\"}"}, {"type": "text", "text": tests(&[stdin]).to_string()}]);
        let usage = json!({"input_tokens": 1, "cache_read_input_tokens": 20, "cache_creation_input_tokens": 300, "output_tokens": 4});
        Response::json(200, json!({"content": content, "stop_reason": reason, "usage": usage}))
    };
    let overloaded = Response::json(
        529,
        json!({"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}}),
    );
    let mock = Mock::scripted(
        [
            overloaded,
            reply("1", "max_tokens"),
            reply("2", "refusal"),
            reply("3", "model_context_window_exceeded"),
        ],
        "",
    );
    let results = ask(&triangle(), &mock, "anthropic", 3);
    assert_eq!(stdins(&results), ["1", "3"]);
    assert_eq!(
        ["input_tokens", "refusals", "replies_cut_off"]
            .map(|count| results.report["model"][count].clone()),
        [963, 1, 2]
    );
    let requests = mock.requests();
    assert!(
        requests[1].system() == requests[3].system()
            && requests[1].prompt() != requests[3].prompt()
    );
}

#[test]
fn geminis_errors_come_in_a_list_and_its_quota_message_passes() {
    let request = first_request("gemini", "GOOGLE_API_KEY", "");
    assert_eq!(
        (&*request.path, &*request.headers["authorization"]),
        ("/v1beta/openai/chat/completions", "Bearer the-key")
    );

    let error = |code: u16, message: &str| {
        Response::json(
            code,
            json!([{"error": {"code": code, "message": message, "details": [{"retryDelay": "0.01s"}]}}]),
        )
    };
    let mock = Mock::scripted(
        [error(429, "You exceeded your current quota"), error(400, "API key not valid")],
        "",
    );
    triangle()
        .run(&format!("gen triangle.c --method ks-llm {}", mock.options("gemini")))
        .refused(3, &["HTTP 400: API key not valid\n"]);
}

#[test]
fn ollama_is_told_its_context_and_never_to_cut_a_prompt() {
    let request = first_request("ollama", "OLLAMA_API_KEY", "--context 4000 --temperature 0");
    assert_eq!(request.path, "/api/chat");
    assert_eq!(
        ["truncate", "shift", "stream"].map(|field| request.body[field].clone()),
        [false; 3]
    );
    assert_eq!(
        ["num_ctx", "num_predict", "temperature"]
            .map(|field| request.body["options"][field].as_f64()),
        [4000.0, 1000.0, 0.0].map(Some)
    );
    assert_eq!(request.body["format"]["type"], "object");

    let mock = Mock::scripted(
        [Response::json(500, json!({"error": "invalid JSON schema in format"}))],
        tests(&["3 4 5"]),
    );
    assert_noted(&ask(&triangle(), &mock, "ollama", 1), "does not take `format`");
    assert_eq!(mock.requests()[1].body.get("format"), None);
}

#[test]
fn a_local_server_in_openais_format_gets_the_old_limit_and_no_cache_and_is_waited_for() {
    let loading = Response::error(503, "Loading model");
    let mock = Mock::scripted(vec![loading; 10], tests(&["3 4 5"]));
    assert_eq!(stdins(&ask(&triangle(), &mock, "openai", 1)), ["3 4 5"]);
    let request = &mock.requests()[10];
    assert_eq!(
        (&request.body["max_tokens"], &request.body["cache_prompt"]),
        (&json!(33_192), &json!(false))
    );
    assert!(request.body["seed"].is_u64() && !request.headers.contains_key("authorization"));
}

#[test]
fn a_prompt_that_a_server_refuses_or_silently_cuts_is_asked_again_shorter() {
    let project = triangle();
    let filler: String = (0..400).map(|n| format!("int unused_{n} = {n};\n")).collect();
    project.write("triangle.c", filler + &project.read("triangle.c"));
    let silently_cut = json!({"choices": [{"message": {"content": "{\"stdin\": \"0\"}"}}], "usage": {"prompt_tokens": 2048}});
    for (provider, response) in [
        (
            "ollama",
            Response::json(400, json!({"error": "the input length exceeds the context length"})),
        ),
        (
            "openai",
            Response::json(
                400,
                json!({"error": {"type": "exceed_context_size_error", "message": "too big", "n_ctx": 2048}}),
            ),
        ),
        ("anthropic", Response::error(400, "prompt is too long: 5000 tokens > 4000 maximum")),
        ("openai", Response::json(200, silently_cut)),
    ] {
        let mock = Mock::start(move |_, request| match request.system().len() > 6000 {
            true => response.clone(),
            false => request.answer(tests(&["3 4 5"])),
        });
        let results = ask(&project, &mock, provider, 1);
        assert_eq!(stdins(&results), ["3 4 5"]);
        assert_noted(&results, "the context was lowered");
        let last = mock.requests().pop().unwrap();
        assert!(
            last.system().contains("lines left out */") && last.system().contains("scanf"),
            "{}",
            last.system()
        );
    }
}

#[test]
fn no_test_is_taken_from_reasoning_however_it_comes() {
    let (thought, answer) = (tests(&["0"]).to_string(), |stdin| tests(&[stdin]).to_string());
    let script = [
        json!({"reasoning": thought, "content": answer("1")}),
        json!({"reasoning_content": thought, "content": answer("2")}),
        json!({"content": format!("<think>{thought}</think>{}", answer("3"))}),
        json!({"content": format!("{thought}</think>{}", answer("4"))}),
        json!({"content": format!("<think>{thought}")}),
    ];
    let mock = Mock::scripted(script.map(|message| choice(message, "stop")), "");
    assert_eq!(stdins(&ask(&triangle(), &mock, "openai", 5)), ["1", "2", "3", "4"]);
}

#[test]
fn openrouters_errors_inside_a_200_are_errors_and_402_is_final() {
    let inside = |code: u16, message: &str| json!({"code": code, "message": message});
    let script = [
        Response::json(200, json!({"error": inside(502, "Provider returned error")}))
            .with("retry-after: 0"),
        Response::json(
            200,
            json!({"choices": [{"finish_reason": "error", "error": inside(429, "Slow down")}]}),
        )
        .with("retry-after: 0"),
        Response::json(402, json!({"error": inside(402, "Insufficient credits")})),
    ];
    let mock = Mock::scripted(script, "");
    triangle()
        .run(&format!("gen triangle.c --method ks-llm {}", mock.options("openai")))
        .refused(3, &["Insufficient credits", "no credit left"]);
    assert_eq!(mock.requests().len(), 3);
}
