//! `--model command:PROGRAM`.

use covhound_tests::{Project, Ran};

use super::{assert_noted, stdins};
use crate::triangle;

/// The triangle, and a program `ask me` that runs this script.
fn with_program(script: &str) -> Project {
    let project = triangle();
    project.write("ask me", format!("#!/bin/sh\n{script}\n"));
    project.shell("chmod +x 'ask me'").success();
    project
}

fn generate(project: &Project, options: &str) -> Ran {
    let mut command =
        project.command(&format!("gen triangle.c --out out --method ks-llm {options}"));
    Ran::of(
        command
            .args(["--model", "command:'./ask me' $HOME --fast"])
            .env("ITS_OWN_API_KEY", "secret"),
    )
}

#[test]
fn a_program_gets_the_prompt_on_stdin_and_a_replay_does_not_run_it() {
    let project = with_program(
        r#"cat >> prompts; echo "$ITS_OWN_API_KEY $*" >> calls; echo '{"stdin": "3 4 5"}'"#,
    );
    generate(&project, "--max-calls 2").success();
    let results = project.results("out");
    assert_eq!(
        (stdins(&results), &results.report["stopped_by"]),
        (vec!["3 4 5"], &"model-budget".into())
    );
    assert_eq!(project.read("calls"), "secret $HOME --fast\n".repeat(2));
    let prompts = project.read("prompts");
    assert!(
        prompts.contains("right-angled") && prompts.contains("Write 10 new tests"),
        "{prompts}"
    );

    project.shell("rm 'ask me'").success();
    let repeat = results.report["repeat_with"].as_str().unwrap();
    project.run(&format!("gen triangle.c --out again {repeat}")).success();
    assert_eq!(project.read("again/suite.json"), project.read("out/suite.json"));
}

#[test]
fn a_reply_is_cut_at_its_limit() {
    let project = with_program(r#"for n in $(seq 500); do echo "{\"stdin\": \"$n 4 5\"}"; done"#);
    generate(&project, "--episodes 1 --max-reply 100").success();
    let results = project.results("out");
    assert!((3..10).contains(&results.tests().len()), "{}", results.tests().len());
    assert!(results.report["model"]["output_tokens"].as_u64() <= Some(100));
    assert_noted(&results, "replies that were cut off");
}

#[test]
fn a_program_that_fails_hangs_floods_or_says_nothing_ends_the_run_with_the_cause() {
    for (script, options, phrase) in [
        ("echo 'Please log in.' >&2; exit 7", "", "it exited with 7: Please log in."),
        ("sleep 600", "--model-timeout 0.2", "after 3 attempts: no whole reply within 0.2 s"),
        ("yes", "", "larger than 4 MiB"),
        ("echo I cannot help.", "", "3 times in a row with words and no test: I cannot help."),
        ("true", "", "gave no answer 3 times in a row: the reply was empty"),
    ] {
        generate(&with_program(script), options).refused(3, &[phrase]);
    }
    // The clock ends a wait as it does for a server.
    generate(&with_program("sleep 600"), "--time 1").success();
}

#[test]
fn a_missing_program_and_an_option_that_it_cannot_be_given_are_reported_before_any_work() {
    generate(&triangle(), "").refused(2, &["there is no program ./ask me"]);
    generate(&with_program(""), "--effort low").refused(2, &["only the prompt, and not --effort"]);
}
