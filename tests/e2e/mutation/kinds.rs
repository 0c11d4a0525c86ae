//! The mutants that `mutate` makes only when it is asked to: missing code, macros and headers.

use covhound_tests::Project;

use super::{assert_same_verdicts_one_by_one, mutate, results, status};

const HEADER: &str = "#define IS_ODD(n) ((n) % 2 != 0)
#define UNUSED_TWICE(n) ((n) * 2)
static inline int clamped(int n) { return n > 50 ? 50 : n; }
static inline int unused(int n) { return n + 7; }
";

const PROGRAM: &str = "#include <stdio.h>
#include \"a.h\"
static int score(int a, int b) {
    int total = 0;
    if (a > 3 && IS_ODD(b)) total += 10;
    total = total + clamped(b);
    return total;
}
int main(void) {
    int a, b;
    if (scanf(\"%d %d\", &a, &b) != 2) return 2;
    printf(\"%d\\n\", score(a, b % 100));
}
";

fn project() -> Project {
    let project = Project::with(&[]);
    project.write("a.h", HEADER);
    project.write("a.c", PROGRAM);
    project.generate("a.c --execs 60000");
    project
}

#[test]
fn the_default_suite_kills_missing_code_and_the_mutants_of_a_header() {
    let project = project();
    let (_, six) = mutate(&project, "");
    assert_eq!(six["kinds"].as_object().unwrap().len(), 6);
    assert!(results(&six).iter().all(|each| each["file"] == "a.c"));

    let all = assert_same_verdicts_one_by_one(&project, "--all-kinds --headers");
    for diff in [
        "[-total += 10;-]",
        "[-a > 3 &&",
        "[- && IS_ODD(b)-]",
        "return [-total-]{+0+}",
        "(n) [-%-]{+/+} 2",
        "n > [-50-]{+51+}",
    ] {
        assert_eq!(status(&all, diff), "killed", "{diff}");
    }
    assert!(!all["results"].to_string().to_lowercase().contains("unused"));
    for (kind, counts) in six["kinds"].as_object().unwrap() {
        assert_eq!(*counts, mutate(&project, &format!("--kinds {kind}")).1["kinds"][kind]);
    }
    assert_eq!(project.read("a.h"), HEADER);
}

#[test]
fn the_labels_of_a_switch_need_no_builds_of_their_own() {
    let project = Project::with(&[]);
    let cases: String = (1..=6).map(|n| format!("    case {}: return {n};\n", n * n)).collect();
    let source = "int __VERIFIER_nondet_int(void);\nint main(void) {\n  switch (__VERIFIER_nondet_int()) {\n";
    project.write("a.c", format!("{source}{cases}  }}\n  return 9;\n}}\n"));
    project.generate("a.c --goal branches --execs 5000");
    let report = assert_same_verdicts_one_by_one(&project, "");
    assert_eq!(report["built_alone"], 0);
    assert_eq!(status(&report, "case [-4-]{+5+}"), "killed");
    assert_eq!(status(&report, "case [-4-]{+1+}"), "not-compiling");
}
