//! `gen --goal mutants` and `--max-tests`.

use covhound_tests::Project;

use super::{mutate, status};

/// No branch needs either boundary, and the second fault shows only through a narrow window.
const SHARED_BOUNDARY: &str = "#include <stdio.h>
static const int limits[] = {310, 4700};
int main(void) {
    int a, b, which;
    if (scanf(\"%d %d %d\", &a, &b, &which) != 3 || which < 0 || which > 1) return 2;
    if (a < 100 || b < 100 || a > 9000 || b > 9000) return 1;
    puts(a + 2 * b <= 5003 ? \"within\" : \"beyond\");
    return b >= limits[which] ? 3 : 0;
}
";

#[test]
fn the_hunt_stands_on_both_sides_of_each_boundary_and_repeats_at_any_jobs() {
    let project = Project::with(&[]);
    project.write("a.c", SHARED_BOUNDARY);
    project.generate("a.c --goal branches --execs 20000");
    let covering = mutate(&project, "").1["killed_by_output"].as_u64();

    let results = project.generate("a.c --goal mutants --execs 150000 --jobs 2");
    results.assert_full_coverage();
    let (_, report) = mutate(&project, "");
    for diff in [
        "[-<=-]{+<+}",
        "[-5003-]{+5004+}",
        "[-4700-]{+4701+}",
        "[-4700-]{+4699+}",
        "[-310-]{+311+}",
    ] {
        assert_eq!(status(&report, diff), "killed", "{diff}");
    }
    assert!(report["killed_by_output"].as_u64() > covering);
    assert_eq!(
        mutate(&project, "--all-kinds").1["killed_by_output"],
        results.report["hunt"]["killed_by_output"],
        "minimising keeps every kill"
    );
    assert!(
        results.tests().len() <= 25
            && results.suite.to_string().contains("a.c:2:35: 4701 for 4700"),
        "{}",
        results.suite
    );

    let repeat = results.report["repeat_with"].as_str().unwrap();
    project.run(&format!("gen a.c --out again --jobs 1 {repeat}")).success();
    for file in ["suite.json", "trace.jsonl"] {
        assert!(
            project.read(&format!("out/{file}")) == project.read(&format!("again/{file}")),
            "{file}"
        );
    }
    project.run("policy replay out").success();
}

#[test]
fn max_tests_keeps_the_most_useful_and_puts_them_first() {
    let project = Project::with(&["examples/study/exam.c"]);
    assert_eq!(
        project.generate("exam.c --goal mutants --execs 60000 --max-tests 5").tests().len(),
        5
    );
    let (_, report) = mutate(&project, "");
    let total = |step: &serde_json::Value| step[0].as_u64().unwrap() + step[1].as_u64().unwrap();
    let growth: Vec<_> = report["growth"].as_array().unwrap().iter().map(total).collect();
    assert!(
        growth[0] > 2 * (growth[4] - growth[3]) && growth[4] > report["mutants"].as_u64().unwrap(),
        "{growth:?}"
    );

    let taken =
        |options: &str| project.generate(&format!("exam.c --execs 20000 {options}")).coverage()[0];
    let (one, three, all) = (taken("--max-tests 1"), taken("--max-tests 3"), taken(""));
    assert!(10 <= one && one < three && three < all, "{one} {three} {all}");
}
