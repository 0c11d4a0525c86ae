//! `covhound show`, and the command that it prints.

use covhound_tests::{Project, Ran};
use serde_json::json;

fn run_by_hand(project: &Project, test: &str) -> Ran {
    let shown = project.run(&format!("show out {test}")).success().stdout;
    project.shell(&format!("cd / && {}", shown.split_once("To run it by hand:\n").unwrap().1))
}

#[test]
fn the_printed_command_gives_what_the_test_expects() {
    for (subject, word, code) in [
        ("mixed_ways_in.c", "all four", 0),
        ("typed_values.c", "typed", 134),
        ("klee_objects.c", "objects", 0),
    ] {
        let (project, results) = crate::generate(subject, "--goal branches --execs 20000");
        let test = results.printing(word).unwrap();
        let ran = run_by_hand(&project, test["name"].as_str().unwrap());
        assert_eq!(
            (ran.code, json!(ran.stdout)),
            (Some(code), test["expect"]["stdout"].clone()),
            "{}",
            ran.stderr
        );
    }
}

#[test]
fn hostile_text_stays_text_in_the_command_and_on_the_screen() {
    let project = Project::with(&[]);
    project.write(
        "it's $HOME.c",
        r#"#include <stdio.h>
        static void dump(FILE *from) { for (int c; (c = getc(from)) != EOF;) printf("%02x", c); puts(""); }
        int main(int argc, char **argv) {
            for (int i = 0; i < argc; i++) printf("[%s]", argv[i]);
            dump(stdin), dump(fopen("-`x` y", "r"));
        }"#,
    );
    let test = json!({
        "name": "test-07",
        "args": ["$(touch pwned)'\"", "", "-n\n", "\u{1b}[2J%s\\"],
        "stdin": {"hex": "2d0025ff5c6e270a"},
        "files": {"-`x` y": "a\r\n"},
        "expect": {"exit": 0},
    });
    project.write(
        "out/suite.json",
        json!({"format": 1, "subject": {"sources": ["it's $HOME.c"]}, "tests": [test]}).to_string(),
    );
    let printed = run_by_hand(&project, "7").success().stdout;
    assert_eq!(
        printed,
        "[subject][$(touch pwned)'\"][][-n\n][\u{1b}[2J%s\\]2d0025ff5c6e270a\n610d0a\n"
    );
    assert!(!project.run("show out test-07").stdout.contains('\u{1b}'));
    project
        .run("show out test-08")
        .refused(2, &["no test or finding named test-08", "from test-07"]);
}
