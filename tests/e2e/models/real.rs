//! A real model, which scripts/local-model.sh serves.

use covhound_tests::skip;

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
