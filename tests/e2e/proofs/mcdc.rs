//! `--goal mcdc` finds an independence pair for each condition, or proves that there is none.

use covhound_tests::{Project, Results, compilers, skip};
use serde_json::Value;

use super::project_of;

/// Three tests take every branch of the first decision, and MC/DC needs four. In the second, the
/// last condition is true whenever it is evaluated.
const ALARM: &str = r#"#include <stdio.h>
int main(void) {
    int smoke = 0, heat = 0, armed = 0;
    scanf("%d %d %d", &smoke, &heat, &armed);
    if ((smoke > 40 || heat > 70) && armed == 1)
        puts("alarm");
    int is_hot = heat > 90 && heat > 70;
    printf("%d\n", is_hot);
    return 0;
}
"#;

const INTERLOCK: &str = "\
int may_start(int door, int guard, int speed, int service) {
    return (door == 0 && guard == 1) || (service == 3 && speed < 5);
}
";

/// The conditions, those with a pair, and those that are proved to have none.
fn conditions(results: &Results) -> [u64; 3] {
    ["conditions", "conditions_shown", "conditions_proved"]
        .map(|name| results.report["coverage"][name].as_u64().unwrap())
}

#[test]
fn each_condition_gets_a_pair_or_a_proof() {
    let project = project_of("alarm.c", ALARM);
    for cc in compilers("MC/DC") {
        let results = project.generate(&format!("alarm.c --goal mcdc --execs 3000 --cc {cc}"));
        assert_eq!(conditions(&results), [5, 4, 1], "{cc}");
        let redundant = &results.report["decisions"][1]["conditions"][1];
        assert_eq!(redundant["text"], "heat > 70");
        assert_eq!(redundant["reason"], "each pair needs `TF`, which no run can have");
    }
    let page = project.read("out/report.html");
    assert!(page.contains("(smoke &gt; 40 || heat &gt; 70) &amp;&amp; armed == 1"), "{page}");
}

#[test]
fn the_named_tests_differ_in_their_condition_alone_and_in_the_outcome() {
    let project = project_of("alarm.c", ALARM);
    let results = project.generate("alarm.c --goal mcdc --execs 3000");
    let truths_in = |name: &Value| {
        let test = results.tests().iter().find(|test| test["name"] == *name).unwrap();
        let stdin = test["stdin"].as_str().unwrap_or("");
        let mut numbers = stdin.split_whitespace().map(|word| word.parse::<i32>().unwrap());
        let [smoke, heat, armed] = [(); 3].map(|()| numbers.next().unwrap_or(0));
        let heat = (smoke <= 40).then_some(heat > 70);
        let armed = (heat != Some(false)).then_some(armed == 1);
        ([Some(smoke > 40), heat, armed], armed == Some(true))
    };
    let conditions = results.report["decisions"][0]["conditions"].as_array().unwrap();
    assert_eq!(conditions.len(), 3);
    for (index, condition) in conditions.iter().enumerate() {
        let [(one, outcome), (other, other_outcome)] =
            [0, 1].map(|at| truths_in(&condition["tests"][at]));
        assert_ne!(outcome, other_outcome, "{condition}");
        let differs = |&at: &usize| one[at].zip(other[at]).is_some_and(|(one, other)| one != other);
        assert_eq!((0..3).filter(differs).collect::<Vec<_>>(), [index], "{condition}");
    }
}

#[test]
fn check_measures_mcdc_and_sees_a_pair_go() {
    let project = project_of("alarm.c", ALARM);
    let mut results = project.generate("alarm.c --goal mcdc --execs 3000");
    let ran = project.run("check out").success();
    assert!(
        ran.stdout.contains("4 of 5 conditions; 1 proved to have no pair, 0 open"),
        "{}",
        ran.stdout
    );

    let tests = results.suite["tests"].as_array_mut().unwrap();
    tests.retain(|test| !test["expect"]["stdout"].as_str().unwrap().contains("alarm"));
    project.write("out/suite.json", results.suite.to_string());
    let ran = project.run("check out").success();
    assert!(
        ran.stdout.contains("alarm.c:5: `armed == 1`: a pair needs a test with"),
        "{}",
        ran.stdout
    );

    project.generate("alarm.c --goal branches --execs 3000 --fresh");
    assert!(!project.run("check out").success().stdout.contains("MC/DC"));
    assert!(project.run("check out --mcdc").success().stdout.contains("of 5 conditions"));
}

#[test]
fn a_library_keeps_its_pairs_through_an_edit_and_a_merge() {
    let first = "#define EITHER(a, b) ((a) || (b))\nint opens(int key, int code, int is_day) { return EITHER(key == 7, code == 9) && is_day; }\n";
    let project = project_of("door.c", first);
    assert_eq!(conditions(&project.generate("door.c --goal mcdc --execs 3000")), [3, 3, 0]);
    project
        .write("door.c", format!("{first}int rings(int a, int b) {{ return a > 3 && b < 2; }}\n"));
    let kept = project.generate("door.c --goal mcdc --execs 3000");
    assert_eq!(conditions(&kept), [5, 5, 0]);
    assert!(kept.report["kept"]["unchanged"].as_u64().unwrap() >= 4);
    project.run("merge out --out merged").success();
    assert_eq!(conditions(&project.results("merged")), [5, 5, 0]);
}

#[test]
fn mcdc_is_refused_for_other_languages() {
    let project = Project::with(&["examples/inventory.cpp", "examples/shipping.py"]);
    for source in ["inventory.cpp", "shipping.py"] {
        project.run(&format!("gen {source} --goal mcdc")).refused(2, &["MC/DC", "C"]);
    }
}

/// The conditions in a source, and how many have a pair, according to llvm-cov.
fn measured_by_clang(project: &Project, source: &str, build_and_run: &str) -> [u64; 2] {
    let ran = project.shell(&format!(
        "CLANG='clang-19 -fprofile-instr-generate -fcoverage-mapping -fcoverage-mcdc -o subject' && \
         export LLVM_PROFILE_FILE=$PWD/%p.profraw && {build_and_run} >&2 && \
         llvm-profdata-19 merge *.profraw -o merged && \
         llvm-cov-19 export subject -instr-profile merged --summary-only --sources {source}"
    ));
    let measured: Value = serde_json::from_str(&ran.success().stdout).unwrap();
    ["count", "covered"].map(|name| measured["data"][0]["totals"]["mcdc"][name].as_u64().unwrap())
}

#[test]
fn llvm_cov_gives_the_same_figure_for_the_exported_tests() {
    if Project::with(&[]).shell("command -v clang-19 && command -v llvm-cov-19").code != Some(0) {
        return skip("MC/DC against llvm-cov", "clang-19 or llvm-19 is not installed");
    }
    let program = "$CLANG middle.c && gcc -o run tests/*.c && ./run subject";
    let library = "$CLANG tests/test_lib.c tests/support.c && ./subject";
    // With a suite for branches, both must find the same pairs to be missing.
    for goal in ["mcdc", "branches"] {
        for (project, source, commands) in [
            (Project::with(&["examples/study/middle.c"]), "middle.c", program),
            (project_of("lib.c", INTERLOCK), "lib.c", library),
        ] {
            project.generate(&format!("{source} --goal {goal} --execs 3000"));
            project.run("export out --format c --out tests --no-verify").success();
            let [all, shown] = measured_by_clang(&project, source, commands);
            let ours = project.run("check out --mcdc").success().stdout;
            assert!(
                shown > 0 && ours.contains(&format!(" {shown} of {all} conditions")),
                "{shown} of {all}: {ours}"
            );
        }
    }
}
