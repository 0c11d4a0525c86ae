//! What cannot be used is refused with its cause and a remedy, and nothing is lost.

use std::os::unix::fs::PermissionsExt;

use covhound_tests::{Project, Ran};

use crate::triangle;

#[test]
fn a_file_that_is_not_a_c_program_is_refused() {
    let project = triangle();
    project.write("empty.c", " \n");
    project.write("binary.c", b"\x7fELF\x02\x01\x01\0\0");
    project.write("wide.c", b"\xff\xfei\0n\0t\0");
    project.write("huge.c", "\n".repeat(16_000_000));
    project.write("library.cpp", "int twice(int n) { return 2 * n; }");
    project.write("unlinked.c", "int elsewhere(void); int main(void) { return elsewhere(); }");
    project.write(
        "record.c",
        "struct s { int a; } nondet_s(void); int main(void) { return nondet_s().a; }",
    );
    project.write("L.C", "int twice(int n) { return 2 * n; }");
    project.write("M.C", "int main(void) { int class = 0; return class; }");
    project.write("notes.rs", "fn main() {}");
    let before = project.list("");
    for (arguments, phrases) in [
        ("L.C", ["extension `.C` means", "rename it"]),
        ("M.C", ["extension `.C` means", "rename it"]),
        ("notes.rs", ["is taken for C", "extension"]),
        ("missing.c", ["No such file", "Check the path"]),
        (".", ["not a regular file", "Name the"]),
        ("empty.c", ["is empty", "Name a source"]),
        ("binary.c", ["binary file", "Name the file"]),
        ("wide.c", ["UTF-16", "Save it as UTF-8"]),
        ("huge.c", ["limit for a source is 16 MB", "Split it"]),
        ("library.cpp", ["whole program", "Name the source that has `main`"]),
        ("unlinked.c", ["undefined reference to `elsewhere'", "Name the other source files"]),
        ("record.c", ["nondet_s returns a struct", "Define it"]),
        ("triangle.c ./triangle.c", ["named twice", "once"]),
        ("triangle.c -- library.c", ["among the compiler flags", "before the `--`"]),
        ("triangle.c --time 0", ["--time", "above 0"]),
        ("triangle.c --policy best", ["best", "ppo, paper"]),
        ("triangle.c --reward-weights 1,1,1,1,1", ["paper's reward", "Add --policy paper"]),
    ] {
        project.run(&format!("gen {arguments}")).refused(2, &phrases);
        assert_eq!(project.list(""), before, "{arguments}");
    }
}

fn script(project: &Project, name: &str, body: &str) {
    // By a shell, since a file that this process holds open while another test forks cannot be run.
    project.write("script.txt", format!("#!/bin/sh\n{body}\n"));
    project.shell(&format!("mkdir -p bin && cat script.txt > bin/{name}")).success();
    std::fs::set_permissions(project.path("bin").join(name), PermissionsExt::from_mode(0o755))
        .unwrap();
}

#[test]
fn a_missing_or_false_gcc_is_named() {
    let project = triangle();
    Ran::of(project.command("gen triangle.c").env("PATH", "/nowhere"))
        .refused(3, &["`gcc` was not found", "Install gcc"]);
    script(&project, "gcc", "echo '#define __GNUC__ 4'; echo '#define __clang__ 1'");
    project.run("gen triangle.c --cc bin/gcc").refused(3, &["really clang", "--cc"]);
    script(&project, "old-gcc", "echo '#define __GNUC__ 9'; echo '#define __GNUC_MINOR__ 4'");
    project
        .run("gen triangle.c --cc bin/old-gcc")
        .refused(3, &["gcc 9.4", "too old", "gcc 11 or later"]);
}

#[test]
fn a_gcov_of_another_version_is_passed_over_or_named() {
    let project = triangle();
    script(&project, "gcov", "echo 'gcov (GCC) 9.3.0'");
    project
        .run("gen triangle.c --gcov bin/gcov")
        .refused(3, &["gcov is version 9.3", "Install gcov"]);

    let path = format!("{}:{}", project.path("bin").display(), std::env::var("PATH").unwrap());
    script(&project, "cc-wrapper", "exec gcc \"$@\"");
    Ran::of(project.command("gen triangle.c --execs 10 --cc cc-wrapper").env("PATH", path))
        .success();
}

#[test]
fn an_out_with_someone_elses_files_is_left_alone() {
    let project = triangle();
    for (folder, file) in [("notes", "thesis.txt"), ("other", "suite.json"), ("docs", "README.txt")]
    {
        project.write(format!("{folder}/{file}"), "{\"mine\": true}");
        project
            .run(&format!("gen triangle.c --out {folder}"))
            .refused(2, &["did not write", file, "--out"]);
        assert_eq!(project.list(folder), [file]);
        assert_eq!(project.read(&format!("{folder}/{file}")), "{\"mine\": true}");
    }
    project.run("gen triangle.c --out triangle.c").refused(2, &["triangle.c", "--out"]);
}

#[test]
fn a_second_run_replaces_its_own_files_and_keeps_the_users() {
    let project = triangle();
    project.write(
        "first.c",
        "#define BOUND 1\nint nondet_int(void);\nint main(void) { return nondet_int(); }",
    );
    project.generate("first.c --execs 1 --bound 2");
    assert_eq!(project.list("out")[2..4], ["derived", "harness"]);
    project.write("out/notes.txt", "mine");
    assert!(project.generate("triangle.c --execs 500").tests().len() > 1);
    assert_eq!(
        project.list("out"),
        [
            "README.txt",
            "coverage.json",
            "notes.txt",
            "report.html",
            "report.json",
            "suite.json",
            "trace.jsonl"
        ]
    );
}

#[test]
fn a_command_leaves_the_folder_of_another_alone() {
    let project = triangle();
    project.generate("triangle.c --execs 100");
    project.run("reduce triangle.c --out out").refused(2, &["results of `covhound gen`"]);
    project.run("bench triangle.c --out out").refused(2, &["results of `covhound gen`"]);
    project.write("asked/README.txt", project.read("out/README.txt"));
    project.write("asked/blackbox.json", "{}");
    project.run("gen triangle.c --out asked").refused(2, &["results of `covhound blackbox`"]);
    assert_eq!(project.list("asked"), ["README.txt", "blackbox.json"]);
}

#[test]
fn a_damaged_or_newer_suite_is_refused() {
    let project = triangle();
    let with_test =
        |fields: &str| format!(r#"{{"format": 1, "tests": [{{"name": "t", {fields}}}]}}"#);
    for (suite, phrases) in [
        (r#"{"format": 1, "tests": [{"na"#.to_string(), ["damaged", "line 1", "Restore it"]),
        (with_test(r#""stdin": "1""#), ["damaged", "expect", "Restore it"]),
        (with_test(r#""expect": {"exit": 256}"#), ["damaged", "0 to 255", "Restore it"]),
        (
            with_test(r#""stdin": {"hex": "f"}, "expect": {"exit": 0}"#),
            ["damaged", "digits", "Restore it"],
        ),
        (
            with_test(r#""values": ["1; ls"], "expect": {"exit": 0}"#),
            ["damaged", "1; ls", "Restore it"],
        ),
        (
            with_test(r#""files": {"../x": ""}, "expect": {"exit": 0}"#),
            ["damaged", "../x", "Restore it"],
        ),
        (r#"{"format": 4, "cases": []}"#.to_string(), ["format 4", "newer", "Upgrade covhound"]),
    ] {
        project.write("out/suite.json", suite);
        project.run("check out").refused(2, &phrases);
        project.run("show out t").refused(2, &phrases);
    }
    project.run("gen triangle.c --out out").refused(2, &["format 4", "Upgrade covhound"]);
    project.run("check nowhere").refused(2, &["nowhere/suite.json", "covhound gen"]);
}
