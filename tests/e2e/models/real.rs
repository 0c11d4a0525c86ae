//! A real model, which scripts/local-model.sh serves.

use covhound_tests::{Project, skip};

use crate::triangle;

#[test]
fn ppo_llm_runs_against_a_real_model_in_all_three_formats() {
    let Ok(server) = std::env::var("COVHOUND_TEST_MODEL") else {
        return skip("the real model", "run the tests through scripts/local-model.sh");
    };
    let project = triangle();
    // Too short for a rewrite, and so quick to read.
    project.write("sign.c", "#include <stdio.h>\nint main(void) { int n;\nreturn scanf(\"%d\", &n) != 1 || puts(n > 5 ? \"big\" : \"small\") < 0; }\n");
    for provider in ["ollama", "openai", "anthropic"] {
        let options = format!(
            "--method ppo-llm --episodes 2 --batch 2 --context 1024 --model {provider}:smollm2 --base-url {server}"
        );
        let results = project.generate(&format!("sign.c {options}"));
        let model = &results.report["model"];
        assert!(
            model["calls"] == 2
                && model["input_tokens"].as_u64() > Some(300)
                && model["output_tokens"].as_u64() > Some(0),
            "{model}"
        );
        let recording = project.read("out/recording.jsonl");
        let last: serde_json::Value =
            serde_json::from_str(recording.lines().last().unwrap()).unwrap();
        assert_ne!(last["reply"]["text"], "", "{recording}");
        // In Anthropic's format this server ignores the schema, and then so small a model seldom writes a test.
        assert!(provider == "anthropic" || results.coverage()[0] > 0, "{recording}");
        project.run("check out").success();
        project
            .run(&format!(
                "gen sign.c --out again {}",
                results.report["repeat_with"].as_str().unwrap()
            ))
            .success();
        assert_eq!(project.read("again/suite.json"), project.read("out/suite.json"));
    }
}

#[test]
fn a_real_model_writes_tests_of_a_library() {
    let Ok(server) = std::env::var("COVHOUND_TEST_MODEL") else {
        return skip("the real model on a library", "run the tests through scripts/local-model.sh");
    };
    let project = Project::with(&["tests/fixtures/subjects/hashed_words.c"]);
    let options = format!(
        "--batch 2 --max-calls 4 --context 4096 --max-reply 200 --model ollama:smollm2 --base-url {server}"
    );
    let results = project.generate(&format!("hashed_words.c --goal branches {options}"));
    let recording = project.read("out/recording.jsonl");
    let model = &results.report["model"];
    assert!(
        model["input_tokens"].as_u64() > Some(500) && model["output_tokens"].as_u64() > Some(0),
        "{model}"
    );
    // So small a model seldom writes a call that fits, and what it writes differs between processors.
    // Whatever it is, it must have been run, sent back or reported.
    let tests = ["unique_inputs", "tests_sent_back", "tests_unread"]
        .map(|count| model[count].as_u64().unwrap());
    let is_reported = results.report["notes"].to_string().contains("no test was found");
    assert!(tests.iter().sum::<u64>() > 0 || is_reported, "{recording}");
    assert!(recording.contains("int verb_code(const char *word);"), "{recording}");
    project.run("check out").success();
    let repeat = results.report["repeat_with"].as_str().unwrap();
    project.run(&format!("gen hashed_words.c --out again {repeat}")).success();
    assert_eq!(project.read("again/suite.json"), project.read("out/suite.json"));
}
