//! What the summary, the reports and the exit code say of each untaken branch.

use serde_json::Value;

use super::{GAUGE, lines_with, project_of, untaken};

/// It has a branch of each kind. No input changes the page size, and the prover does not know it.
const VALVE: &str = r#"#include <assert.h>
#include <stdio.h>
#include <unistd.h>
int main(void) {
    unsigned level = 0;
    scanf("%u", &level);
    unsigned rest = level % 6;
    if (rest > 5)
        puts("impossible");
    assert(getpagesize() > 0);
    if (getpagesize() == 3) /* LCOV_EXCL_BR_LINE: no <such> machine */
        puts("excused");
    if (getpagesize() == 5)
        puts("open");
    if (level == 9) /* GCOVR_EXCL_LINE */
        puts("taken after all");
    return 0;
}
"#;

#[test]
fn a_proof_has_a_reason_that_a_person_can_check() {
    let project = project_of("gauge.c", GAUGE);
    let ran = project.run("gen gauge.c --out out --execs 500 --max-open 0").success();
    assert!(ran.stdout.contains("branches  66.6%  4 of 6"), "{}", ran.stdout);
    assert!(ran.stdout.contains("untaken   2: 2 proved infeasible, 0 open"), "{}", ran.stdout);
    let results = project.results("out");
    assert_eq!(
        untaken(&results),
        [
            (6, "proved", "`rest` is at most 5 here"),
            (9, "proved", "`level` is at most 9 here, since `level <= 9` on line 8")
        ]
    );
    let assumptions = results.report["proofs"]["assumptions"].to_string();
    assert!(assumptions.contains("No write goes outside its object"), "{assumptions}");
}

#[test]
fn each_kind_of_untaken_branch_is_in_the_summary_and_in_each_report() {
    let project = project_of("valve.c", VALVE);
    let ran = project.run("gen valve.c --out out --execs 2000").success();
    for phrase in [
        "untaken   4: 1 proved infeasible, 1 where an assertion fails, 1 excused, 1 open",
        "valve.c:13: 1 open",
        "tests take what a marker excuses, on 1 line:\n  valve.c:15: GCOVR_EXCL_LINE",
    ] {
        assert!(ran.stdout.contains(phrase), "no {phrase:?} in {}", ran.stdout);
    }

    let results = project.results("out");
    assert_eq!(
        untaken(&results),
        [
            (8, "proved", "`rest` is at most 5 here"),
            (10, "assertion", "the assertion on line 10 would fail"),
            (11, "excused", "no <such> machine"),
            (13, "open", "its line is reached"),
        ]
    );
    for kind in ["proved", "of_assertions", "excused", "open"] {
        assert_eq!(results.report["coverage"][format!("branches_{kind}")], 1, "{kind}");
    }
    assert_eq!(results.coverage()[..2], [6, 10]);
    assert_eq!(results.report["stale_excuses"][0]["line"], 15);

    let page = project.read("out/report.html");
    for phrase in
        ["is at most 5 here", "no &lt;such&gt; machine", "GCOVR_EXCL_LINE", "No write goes"]
    {
        assert!(page.contains(phrase), "the page lacks {phrase:?}");
    }
    assert!(!page.contains("<such>"));

    project.run("export out --format sarif --out gaps.sarif").success();
    let sarif: Value = serde_json::from_str(&project.read("gaps.sarif")).unwrap();
    let is_suppressed = |rule: &str| {
        let all = sarif["runs"][0]["results"].as_array().unwrap();
        all.iter().find(|result| result["ruleId"] == rule).unwrap().get("suppressions").is_some()
    };
    let rules = ["untaken-branch", "infeasible-branch", "assertion-branch", "excused-branch"];
    assert_eq!(rules.map(is_suppressed), [false, true, true, true]);
}

#[test]
fn max_open_judges_the_open_branches_and_fail_under_the_raw_counts() {
    let project = project_of("valve.c", VALVE);
    for command in ["gen valve.c --out out --execs 2000", "check out", "merge out --out merged"] {
        project.run(&format!("{command} --max-open 1")).success();
        let ran = project.run(&format!("{command} --max-open 0"));
        assert_eq!(ran.code, Some(1));
        assert!(ran.stdout.contains("open branches is 1, and --max-open is 0"), "{}", ran.stdout);
    }
    assert_eq!(project.run("check out --max-open 1 --no-prove").code, Some(1));
    project.run("check out --max-open 1 --fail-under 60").success();
    assert_eq!(project.run("check out --max-open 1 --fail-under 61").code, Some(1));
}

#[test]
fn a_proof_does_not_outlive_the_code_that_it_was_about() {
    let project = project_of("gauge.c", GAUGE);
    project.generate("gauge.c --execs 500");
    project.run("check out --max-open 0").success();
    project.write("gauge.c", GAUGE.replace("level % 6", "level == 987654321 ? 6 : level % 6"));
    let ran = project.run("check out --max-open 0");
    assert_eq!(ran.code, Some(1));
    assert!(ran.stdout.contains("gauge.c:6: 1 open"), "{}", ran.stdout);
}

#[test]
fn a_proof_holds_for_the_macros_that_are_set() {
    let source = "int is_late(unsigned char hour) {\n int limit = LIMIT;\n if (hour > limit)\n  return 1;\n return 0;\n}\n";
    let project = project_of("clock.c", source);
    assert_eq!(lines_with(&project.generate("clock.c --execs 500 -- -DLIMIT=255"), "proved"), [3]);
    project.generate("clock.c --execs 500 --fresh -- -DLIMIT=200").assert_full_coverage();
}
