//! A real model, which scripts/local-model.sh serves.

use covhound_tests::skip;

use super::Desk;

#[test]
fn a_real_model_answers_in_free_text_and_its_run_replays() {
    let Ok(server) = std::env::var("COVHOUND_TEST_MODEL") else {
        return skip(
            "blackbox with the real model",
            "run the tests through scripts/local-model.sh",
        );
    };
    let Some(desk) = Desk::new() else { return };
    let options = "grades.py --agents single-zero-shot";
    let model =
        format!("--model ollama:smollm2 --base-url {server} --context 1024 --max-reply 100");
    desk.run(&format!("{options} {model} --out out")).success();
    let usage = &desk.summary()["usage"];
    let written = usage["output_tokens"].as_u64().unwrap();
    assert!(usage["input_tokens"].as_u64() > Some(100) && (1..=200).contains(&written), "{usage}");
    desk.run(&format!("{options} --replay out --out again")).success();
    assert_eq!(desk.files("again"), desk.files("out"));
}
