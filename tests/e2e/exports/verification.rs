//! `export` runs what it wrote, and says what came of that.

use covhound_tests::{Project, Ran, python};

use super::assert_holds;

#[test]
fn tests_in_c_that_fail_are_kept_and_named() {
    let project = Project::with(&[]);
    project.write("sign.c", "int sign(int n) {\n if (n < 0) return -1;\n return 1;\n}\n");
    project.generate("sign.c --execs 200");
    project.write("sign.c", project.read("sign.c").replace("-1", "-2"));

    let failed = project.run("export out --format c --out tests.c");
    failed.refused(
        3,
        &["_returns_a_negative_number: tests.c:", "sign(-1) is -2, not -1", "files were kept"],
    );
    assert!(!failed.stderr.contains("test_sign_returns_1"), "{}", failed.stderr);
    assert!(failed.stdout.trim_end().ends_with("./run-tests"), "{}", failed.stdout);
    assert_eq!(project.list(""), ["out", "sign.c", "tests.c"]);
    if crate::libraries::has_cmocka("a failed check") {
        project
            .run("export out --format cmocka --out mock.c")
            .refused(3, &["_returns_a_negative_number: "]);
    }

    let unchecked = project.run("export out --format c --out tests.c --no-verify").success();
    assert_holds(&unchecked.stdout, &["did not check them", "--no-verify"]);
    let mut unity = project.command("export out --format unity --out unity.c");
    assert_holds(
        &Ran::of(unity.env_remove("UNITY")).success().stdout,
        &["did not check them", "UNITY"],
    );
}

#[test]
fn tests_in_python_that_fail_are_kept_and_named() {
    let Some(python) = python("a failed check of Python") else { return };
    let project = Project::with(&[]);
    project.write("sign.py", "def sign(n: int):\n    if n < 0:\n        return -1\n    return 1\n");
    project.generate(&format!("sign.py --execs 200 --python {python}"));
    project.write("sign.py", project.read("sign.py").replace("-1", "-2"));
    let export = "export out --format pytest --out test_sign.py";
    project
        .run(export)
        .refused(3, &["test_sign_with_n_minus_1_returns_minus_1: ", "assert -2 == -1"]);
    assert_eq!(project.list(""), ["out", "sign.py", "test_sign.py"]);

    project.shell(&format!("{python} -m venv --without-pip bare")).success();
    let unchecked = project.run(&format!("{export} --python bare/bin/python")).success();
    assert_holds(&unchecked.stdout, &["did not check them", "has no pytest"]);
}
