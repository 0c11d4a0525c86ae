//! `--replay`.

use covhound_tests::{Project, python, repository};

use super::{assert_noted, inventive, stdins};
use crate::triangle;

#[test]
fn a_replay_gives_the_same_bytes_offline_and_refuses_an_unknown_request() {
    let (project, mock) = (triangle(), inventive());
    project.write("mine/bce.txt", "My own words. {% include 'tail.txt' %}");
    let options =
        "--method ppo-llm --episodes 12 --batch 3 --seed 4 --prompts mine --context 4000 --jobs 2";
    let results = project.generate(&format!("triangle.c {options} {}", mock.options("anthropic")));
    let calls = mock.requests().len();
    let files = ["suite.json", "trace.jsonl", "recording.jsonl"];
    let first = files.map(|file| project.read(&format!("out/{file}")));
    let repeat = results.report["repeat_with"].as_str().unwrap();
    project.run(&format!("gen ./triangle.c --out elsewhere --jobs 1 {repeat}")).success();
    assert_eq!(project.read("elsewhere/trace.jsonl"), first[1]);
    project.generate(&format!("triangle.c {repeat}"));
    assert_eq!(files.map(|file| project.read(&format!("out/{file}"))), first);

    let refuses = |options: &str, code, phrases: &[&str]| {
        project
            .run(&format!("gen triangle.c --out out --replay out {options}"))
            .refused(code, phrases)
    };
    refuses(
        "--method ppo-llm --seed 4 --batch 3 --episodes 13 --policy lbt",
        3,
        &["is not in the recording out"],
    );
    refuses("--model ollama:other", 2, &["the recording is of anthropic:m"]);
    project.write("triangle.c", project.read("triangle.c").replace("scalene", "uneven"));
    refuses(
        "--method ppo-llm",
        3,
        &["request 1 is not in the recording", "now:          return \"uneven\";"],
    );
    assert_eq!(
        files.map(|file| project.read(&format!("out/{file}"))),
        first,
        "a failed replay changes nothing"
    );
    assert_eq!(mock.requests().len(), calls);
}

#[test]
fn the_stored_recording_replays_and_a_damaged_or_newer_one_is_refused() {
    let project = Project::with(&["tests/fixtures/format-1/model/sign.c"]);
    let stored =
        std::fs::read_to_string(repository().join("tests/fixtures/format-1/model/recording.jsonl"))
            .unwrap();
    project.write("old/recording.jsonl", format!("\u{feff}{}", stored.replace('\n', "\r\n")));
    let results = project.generate("sign.c --method ppo-llm --episodes 2 --replay old");
    assert_eq!(stdins(&results), ["-3\n", "0\n", "7\n"]);
    assert_eq!(results.report["reduction"]["rewrites"][0]["verdict"], "accepted");
    assert_noted(
        &results,
        "earlier release, whose prompts were different, so its replies were served in order: 3 of 3",
    );

    // A method without rewrites passes over their replies, and a longer run ends with the recording.
    let results = project.generate("sign.c --method ks-llm --episodes 5 --replay old");
    assert_eq!(stdins(&results), ["-3\n", "0\n", "7\n"]);
    assert_noted(&results, "the recording had no more replies");
    let repeat = results.report["repeat_with"].as_str().unwrap();
    project.run(&format!("gen sign.c --out again {repeat}")).success();
    assert_eq!(project.read("again/suite.json"), project.read("out/suite.json"));

    for (text, phrase) in [
        (stored.replacen("\"format\":1", "\"format\":99", 1), "newer than this covhound reads"),
        (stored[..stored.len() - 20].to_owned(), "is damaged in line 4"),
        (String::new(), "is damaged in line 1"),
    ] {
        project.write("old/recording.jsonl", text);
        project.run("gen sign.c --replay old").refused(2, &[phrase]);
    }
}

#[test]
fn the_first_releases_replies_for_a_module_still_count_and_those_for_a_library_are_named_as_lost() {
    let stored = |name: &str| {
        let folder = "tests/fixtures/format-1/model";
        Project::with(&[&format!("{folder}/{name}"), &format!("{folder}/{name}.jsonl")])
    };
    let results =
        stored("band.c").generate("band.c --method ks-llm --episodes 1 --replay band.c.jsonl");
    assert_noted(&results, "served in order: 1 of 1");
    assert_noted(&results, "replies in which no test was found: 1");

    let Some(python) = python("a recording for a Python module") else { return };
    let options = format!("--python {python} --method ks-llm --episodes 1 --replay band.py.jsonl");
    assert!(
        stored("band.py").generate(&format!("band.py {options}")).printing("band(71)").is_some()
    );
}

#[test]
fn the_stored_recording_of_format_2_replays() {
    let project = Project::with(&[
        "tests/fixtures/format-1/model/band.c",
        "tests/fixtures/format-2/recording.jsonl",
    ]);
    project
        .generate("band.c --method ks-llm --episodes 1 --replay recording.jsonl")
        .assert_full_coverage();
}
