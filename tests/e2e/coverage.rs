//! The reported figures are gcov's, and the suite is small and readable.

use covhound_tests::{Project, Results};
use serde_json::Value;

use crate::triangle;

/// Replays tests that use only stdin on a build of its own, and asks gcov.
fn independent_coverage(project: &Project, tests: &[&Value]) -> [u64; 4] {
    let mut script =
        String::from("rm -f *.gcda; test -e judged || gcc -w --coverage *.c -o judged\n");
    for (index, test) in tests.iter().enumerate() {
        project.write(format!("stdin-{index}"), test["stdin"].as_str().unwrap_or(""));
        script += &format!("./judged < stdin-{index} > /dev/null\n");
    }
    let reports = project.shell(&(script + "gcov -b -j -t *.gcno")).success().stdout;
    let reports: Vec<Value> =
        reports.lines().map(|report| serde_json::from_str(report).unwrap()).collect();
    let members = |values: &[Value], name: &str| {
        values.iter().flat_map(|value| value[name].as_array().unwrap().clone()).collect::<Vec<_>>()
    };
    let lines = members(&members(&reports, "files"), "lines");
    let branches = members(&lines, "branches");
    let reached = |items: &[Value]| items.iter().filter(|item| item["count"] != 0).count();
    [reached(&branches), branches.len(), reached(&lines), lines.len()].map(|count| count as u64)
}

fn assert_exact_and_minimal(project: &Project, results: &Results) {
    let tests: Vec<_> = results.tests().iter().collect();
    assert_eq!(independent_coverage(project, &tests), results.coverage());
    for dropped in &tests {
        let others: Vec<_> = tests.iter().copied().filter(|test| test != dropped).collect();
        assert_ne!(
            independent_coverage(project, &others),
            results.coverage(),
            "{dropped} can be dropped"
        );
    }
}

#[test]
fn with_no_budget_the_triangle_is_covered_by_tests_that_are_all_needed() {
    let project = triangle();
    let summary = project.run("gen triangle.c --goal branches").success().stdout;
    let results = project.results("covhound-out");
    results.assert_full_coverage();
    assert_exact_and_minimal(&project, &results);
    for part in [
        "branches  100.0%  26 of 26",
        "stopped at full coverage",
        "bce  branch explorer",
        "to covhound-out",
    ] {
        assert!(summary.contains(part), "{summary}");
    }
    let longest = results
        .tests()
        .iter()
        .filter_map(|test| test["stdin"].as_str())
        .max_by_key(|stdin| stdin.len())
        .unwrap();
    assert!(longest.len() <= "5 12 13\n".len(), "{longest:?}");
}

#[test]
fn several_files_macros_and_headers_count_as_gcov_counts_them() {
    let project = Project::with(&[]);
    project.write("shared.h", "static inline int sign(int n) {\n  return n < 0 ? -1 :\n    n > 0;\n}\n#define TWIN(f, k) static int f(int n) { return n == k ? 3 : n; }\n");
    project.write("other.c", "#include \"shared.h\"\nTWIN(same, 9)\nint other(int n) { return sign(n) < 0 ? 7 : same(n); }\n");
    project.write(
        "main.c",
        "#include <setjmp.h>\n#include <stdio.h>\n#include \"shared.h\"\nint other(int);\nstatic jmp_buf back;\n\
         TWIN(same, 4) TWIN(twin, 5)\nint main(void) {\n  int n = 0;\n  if (setjmp(back)) return 1;\n  scanf(\"%d\", &n);\n\
         if (n == 6 &&\n      n != 6) puts(\"never\");\n  if (n == 8)\n    longjmp(back, 1);\n\
         printf(\"%d\\n\", same(n) +\n    twin(n) + sign(n) + other(n));\n}\n",
    );
    let results = project.generate("main.c other.c --goal branches --execs 5000");
    assert_exact_and_minimal(&project, &results);
    assert!(results.coverage()[0] >= results.coverage()[1] - 1, "{}", results.report["uncovered"]);
}

#[test]
fn the_examples_with_narrow_conditions_are_covered_in_full() {
    for (example, inputs) in [("frame.c", 1_000_000), ("ring.c", 100_000), ("tariff.c", 100_000)] {
        let project = Project::with(&[&format!("examples/{example}")]);
        project.generate(&format!("{example} --execs {inputs}")).assert_full_coverage();
    }
}

#[test]
fn a_search_with_no_budget_ends_when_it_stalls() {
    let project = Project::with(&[]);
    project.write("stalls.c", "int getchar(void);\nint main(void) {\n  int sum = 0;\n  for (int i = 0; i < 100000; i++) sum += i & 1;\n  return getchar() > 300 ? sum : 0;\n}\n");
    let results = project.generate("stalls.c");
    assert_eq!(results.report["stopped_by"], "stall");
    assert_eq!(
        results.report["uncovered"],
        serde_json::json!([{"file": "stalls.c", "line": 5, "ran": true, "branches_left": 1}])
    );
}
