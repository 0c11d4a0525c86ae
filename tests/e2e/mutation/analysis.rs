//! `covhound mutate`.

use covhound_tests::{Project, repository};
use serde_json::{Value, json};

use super::{assert_same_verdicts_one_by_one, mutate, results, status};
use crate::generate;
use crate::interruption::processes_of;

const SMALL: &str = "#include <stdio.h>
int main(void) {
    int a, b;
    if (scanf(\"%d %d\", &a, &b) != 2) return 2;
    if (a < 5 && b) puts(\"<low>\");
    printf(\"%g\\n\", a * 0.5);
}
";

fn with_one_test(source: &str) -> Project {
    let project = Project::with(&[]);
    project.write("a.c", source);
    let test = json!({"name": "only", "stdin": "2 0", "expect": {"exit": 0, "stdout": "1\n"}});
    project.write(
        "out/suite.json",
        json!({"format": 1, "subject": {"sources": ["a.c"]}, "tests": [test]}).to_string(),
    );
    project
}

#[test]
fn each_kind_is_made_and_each_fate_is_counted_apart() {
    let project = with_one_test(SMALL);
    let (said, report) = mutate(&project, "--equivalents");
    for (diff, expected) in [
        ("a [-<-]{+<=+} 5", "survived"),
        ("[-&&-]{+||+}", "killed"),
        ("&& [-b-]{+a+}", "killed"),
        ("a < [-5-]{+6+}", "survived"),
        ("a * [-0.5-]{+0.0+}", "killed"),
        ("a [-*-]{+%+} 0.5", "not-compiling"),
        ("return [-2-]{+3+}", "unreached"),
    ] {
        assert_eq!(status(&report, diff), expected, "{diff}");
    }
    // Two comparisons with five others each, four other arithmetic operators, and one logical one.
    let count = |kind: &str, field: &str| report["kinds"][kind][field].as_u64().unwrap();
    assert_eq!(
        ["relational", "arithmetic", "logical", "variable"].map(|kind| count(kind, "mutants")),
        [10, 3, 1, 3]
    );
    assert_eq!(
        (count("arithmetic", "not_compiling"), count("arithmetic", "killed_by_output")),
        (1, 3)
    );
    // `a > 5` changes the path and not the output, and arithmetic the other way round.
    assert_eq!(
        (count("relational", "killed_by_output"), count("relational", "killed_by_path")),
        (3, 6)
    );
    assert_eq!(count("arithmetic", "killed_by_path"), 0);
    assert!(
        said.contains("a.c:5:11: relational: if (a [-<-]{+<=+} 5 && b) puts(\"<low>\");"),
        "{said}"
    );
    assert_eq!(project.read("a.c"), SMALL);
    let stored =
        std::fs::read_to_string(repository().join("tests/fixtures/format-1/mutation.json"))
            .unwrap();
    let stored: Value = serde_json::from_str(&stored).unwrap();
    for field in ["format", "mutants", "killed_by_output", "killed_by_path", "growth", "results"] {
        assert_eq!(report[field], stored[field], "{field}");
    }

    let windows = with_one_test(&format!("\u{feff}{}", SMALL.replace('\n', "\r\n")));
    assert_eq!(mutate(&windows, "--equivalents").1, report);
}

#[test]
fn only_equal_object_code_makes_a_survivor_equivalent() {
    let project = with_one_test(&SMALL.replace("a < 5 && b", "a % 4 == 0"));
    let (_, report) = mutate(&project, "--equivalents");
    let shown: Vec<_> = results(&report)
        .iter()
        .filter(|entry| entry["equivalent"] == true)
        .map(|entry| &entry["diff"])
        .collect();
    assert_eq!(shown, ["if (a % [-4-]{+-4+} == 0) puts(\"<low>\");"]);
}

#[test]
fn a_sample_follows_its_seed_and_a_failing_suite_is_refused() {
    let project = with_one_test(SMALL);
    let [first, again, other] =
        [1, 1, 2].map(|seed| mutate(&project, &format!("--sample 7 --seed {seed}")).1);
    assert!(results(&first).len() == 7 && first["sampled_from"].as_u64() > Some(30), "{first}");
    assert!(first == again && first != other);

    project.write("a.c", SMALL.replace("0.5", "0.25"));
    project
        .run("mutate out")
        .refused(2, &["the suite fails on the program as it is", "first only"]);
    project.run("mutate nowhere").refused(2, &["cannot read nowhere/suite.json"]);
    project.generate("a.c --execs 50");
    assert!(!project.path("out/mutation.json").exists(), "it described another suite");
}

fn assert_same_one_by_one(subject: &str) -> (Project, Value) {
    let (project, _) = generate(subject, "--goal branches --execs 20000");
    let report = assert_same_verdicts_one_by_one(&project, "");
    (project, report)
}

#[test]
fn a_schema_gives_the_verdicts_of_single_builds_in_every_construct() {
    let (_, report) = assert_same_one_by_one("every_form.c");
    for diff in [
        "{3, [-5-]{+6+}}",
        "calls[----]{++++}",
        "case [-3-]{+4+}",
        "n [-+-]{+-+} n",
        "{+(a + 1)+}, b);",
    ] {
        let expected = if diff.ends_with("b);") { "not-compiling" } else { "killed" };
        assert_eq!(status(&report, diff), expected, "{diff}");
    }
    assert!(!report["results"].to_string().contains("99"), "#ifdef leaves that line out");
}

#[test]
fn mutants_that_loop_crash_or_flood_are_killed_and_leave_nothing_behind() {
    let (project, report) = assert_same_one_by_one("runs_wild.c");
    assert_eq!(status(&report, "left [---]{+*+} 1"), "timed-out");
    assert_eq!(status(&report, "i[-++-]{+--+}"), "killed");
    assert_eq!(status(&report, "depth(n [---]{+*+} 1)"), "killed");
    assert_eq!(
        (processes_of(&project), std::fs::read_dir(&project.temporary).unwrap().count()),
        (0, 0)
    );
    assert_eq!(project.list(""), ["out", "runs_wild.c"]);
}

#[test]
fn values_aborts_and_several_files_are_mutated_too() {
    let project = Project::with(&[]);
    project.write("inc/limit.h", "#define LIMIT (40)\nint over(int);\n");
    project.write("lib/over.c", "#include \"limit.h\"\nint over(int n) { return n > LIMIT; }\n");
    project.write(
        "main.c",
        "#include <stdlib.h>\n#include \"limit.h\"\nint __VERIFIER_nondet_int(void);\n\
         int main(void) { if (over(__VERIFIER_nondet_int())) abort(); }\n",
    );
    project.generate("main.c lib/over.c --goal mutants --execs 30000 -- -Iinc");
    let (_, report) = mutate(&project, "");
    assert_eq!(status(&report, "[-LIMIT-]{+LIMIT + 1+}"), "killed");
    assert_eq!(
        (&report["killed_by_output"], &report["built_alone"]),
        (&report["mutants"], &json!(0))
    );
}
