//! The tests of a whole program check the files that it writes.

use covhound_tests::Project;
use serde_json::{Value, json};

use super::{assert_holds, export};

const DOUBLER: &str = r#"#include <stdio.h>
#include <time.h>
int main(void) {
    int n;
    if (scanf("%d", &n) != 1 || n < 0 || n > 99) return 2;
    fprintf(fopen("stamp.txt", "w"), "%ld\n", (long)time(NULL));
    fprintf(fopen("result.txt", "w"), "twice=%d\n", 2 * n);
    return 0;
}
"#;

#[test]
fn a_changed_file_fails_check_and_the_export_and_kills_a_mutant() {
    let project = Project::with(&[]);
    project.write("a.c", DOUBLER);
    let results = project.generate("a.c --execs 20000");
    let writing = results.tests().iter().find(|test| test["expect"]["exit"] == 0).unwrap();
    let given: i32 = writing["stdin"].as_str().unwrap().trim().parse().unwrap();
    let content = format!("twice={}\n", 2 * given);
    assert_eq!(writing["expect"]["files"], json!({"result.txt": content}));
    let command = export(&project, "c", "tests.c");

    project.write("a.c", DOUBLER.replace("twice=", "double="));
    assert_holds(&project.shell(&command).stderr, &["file_content(\"result.txt\") differs"]);
    assert_holds(
        &project.run("check out").stdout,
        &["  result.txt (- expected, + now)", "  +double="],
    );
    project.run("check out --update").success();
    project.run("check out").success();

    // Without the file that varies, the workers see all that the tests do.
    project.write("a.c", DOUBLER.replace("(long)time(NULL)", "1L"));
    project.generate("a.c --execs 20000");
    project.run("mutate out --kinds arithmetic --fail-under 100").success();
    let report: Value = serde_json::from_str(&project.read("out/mutation.json")).unwrap();
    assert_eq!((&report["mutants"], &report["built_alone"]), (&json!(4), &json!(0)));
}

#[test]
fn a_script_is_checked_for_a_file_that_it_never_closes() {
    let Some(python) = covhound_tests::python("the files of a script") else { return };
    let project = Project::with(&[]);
    let script = "import sys\nlog = open('log.txt', 'w')\nlog.write('many' if len(sys.argv) > 1 else 'one')\n";
    project.write("a.py", script);
    project.generate(&format!("a.py --execs 200 --python {python}"));
    let command = export(&project, "pytest", "test_a.py");
    project.write("a.py", script.replace("'one'", "'two'"));
    assert_holds(&project.shell(&command).stdout, &["assert written(\"log.txt\") == \"one\""]);
}
