//! `gen --covered` and `gen --changed`.

use std::collections::BTreeSet;
use std::fmt::Write;

use covhound_tests::{Project, Results, skip};
use serde_json::{Value, json};

use super::{BUDGET, add_function, pump_sources};
use crate::exports::assert_holds;
use crate::suites::replace_in;

const GRADE: &str = "\
int grade(int score, int bonus) {
    if (score > 90 && bonus > 0) return 5;
    switch (score) {
    case 7: return 70;
    case 3: return 30;
    default: return bonus < 0 ? 1 : 2;
    }
}
int pass(int score) { return score > 49 ? 1 : 0; }
";

/// The tracefile of a program that makes these calls, as lcov would write it on another machine.
fn tracefile(project: &Project, calls: &str) -> String {
    project.write(
        "own.c",
        format!("int grade(int, int), pass(int);\nint main(void) {{ {calls} return 0; }}\n"),
    );
    let script = "rm -f *.gcda && gcc --coverage -c grade.c && gcc --coverage grade.o own.c -o own && ./own && gcov -b -j -t grade.c";
    let report: Value = serde_json::from_str(&project.shell(script).success().stdout).unwrap();
    let mut text = String::from("TN:\nSF:/builds/team/grade.c\n");
    for line in report["files"][0]["lines"].as_array().unwrap() {
        let number = &line["line_number"];
        writeln!(text, "DA:{number},{}", line["count"]).unwrap();
        for (index, branch) in line["branches"].as_array().unwrap().iter().enumerate() {
            writeln!(text, "BRDA:{number},0,{index},{}", branch["count"]).unwrap();
        }
    }
    text + "end_of_record\n"
}

fn called(results: &Results) -> BTreeSet<&str> {
    let steps = results.tests().iter().flat_map(|test| test["steps"].as_array().unwrap());
    steps.filter_map(|step| step["call"]["function"].as_str()).collect()
}

#[test]
fn only_the_branches_that_the_teams_tests_leave_get_a_test() {
    let project = Project::with(&[]);
    project.write("grade.c", GRADE);
    let own = "pass(0); pass(99); grade(99, 1); grade(7, 0); grade(1, 0); grade(1, -1);";
    project.write("own.info", tracefile(&project, own).replace('\n', "\r\n"));

    let results = project
        .generate("grade.c --covered own.info --execs 3000 --goal branches --fail-under 100");
    let arguments = results.tests().iter().map(|test| &test["steps"][0]["call"]["arguments"]);
    let arguments: Vec<_> =
        arguments.map(|each| [&each[0], &each[1]].map(|n| n.as_i64().unwrap())).collect();
    assert!(
        matches!(arguments[..], [[score, bonus], [3, _]] if score > 90 && bonus <= 0),
        "{arguments:?}"
    );
    assert_eq!(results.report["combined_coverage"]["branches_taken"], results.coverage()[1]);
    assert!(results.coverage()[0] < results.coverage()[1], "the suite's own figure stays its own");

    project.write("own.info", tracefile(&project, &format!("{own} grade(3, 0); grade(99, 0);")));
    let said = project.run("gen grade.c --covered own.info --out out").success().stdout;
    assert_holds(&said, &["tests     0\n", "combined  100.0%", "--covered=own.info"]);
}

#[test]
fn a_tracefile_that_cannot_serve_is_explained() {
    let project = Project::with(&[]);
    project.write("grade.c", GRADE);
    let whole = tracefile(&project, "pass(0);");
    let lines_only: String =
        whole.split_inclusive('\n').filter(|line| !line.starts_with("BRDA")).collect();
    project.write("own.info", lines_only);
    let results = project.generate("grade.c --covered own.info --execs 2000");
    assert_eq!(called(&results), ["grade"].into());
    assert_holds(&results.report["notes"].to_string(), &["own.info has no branches"]);

    for (text, complaint) in [
        (whole.replace("grade.c", "other.c"), "has no record of any of the sources"),
        (whole.replace("DA:1,", "DA:one,"), "own.info:3: \"DA:one,0\" is damaged"),
        ("<coverage/>".into(), "is no lcov tracefile"),
    ] {
        project.write("own.info", text);
        project.run("gen grade.c --covered own.info --out other").refused(2, &[complaint]);
    }
}

#[test]
fn only_the_functions_that_differ_from_a_revision_get_tests() {
    let project = pump_sources();
    if project.shell("git --version").code != Some(0) {
        return skip("--changed", "git is not installed");
    }
    project.run("gen pump.c --changed HEAD").refused(2, &["git finds no commit HEAD"]);
    replace_in(&project, "pump.c", "limit > 100", "limit > TOP");
    replace_in(
        &project,
        "pump.h",
        "struct pump {",
        "#define MOST 100\n#define TOP MOST\nstruct pump {",
    );
    project.shell("git init -q . && git add . && git -c user.name=t -c user.email=t@example.com commit -qm first").success();
    let options = format!("pump.c --changed HEAD --fresh {BUDGET}");
    assert_eq!(project.generate(&options).tests().len(), 0);

    add_function(&project);
    let results = project.generate(&options);
    assert_eq!(called(&results), ["pump_is_fast"].into());
    assert_eq!(results.coverage()[..2], [2, 2]);
    project.run("check out --fail-under 100").success();

    // A private function is reached through its callers, and a macro counts for its users.
    replace_in(&project, "pump.c", "? 90", "? 95");
    replace_in(&project, "pump.h", "MOST 100", "MOST 120");
    let results = project.generate(&options);
    assert_eq!(results.report["new_code"], json!(["pump_init", "pump_is_fast", "speed_for"]));
    assert!(called(&results).contains("pump_run") && !called(&results).contains("pump_share"));
    results.assert_full_coverage();
}
