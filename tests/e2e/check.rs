//! `covhound check`.

use covhound_tests::{Project, Ran};

use crate::triangle;

#[test]
fn each_failure_shows_how_it_differs() {
    let project = triangle();
    let tests = project.generate("triangle.c --execs 60000").tests().len();
    assert_eq!(project.run("check out").success().stdout, format!("{tests} passed, 0 failed\n"));

    let original = project.read("triangle.c");
    project.write(
        "changed/copy.c",
        original
            .replace("\"equilateral\"", "\"\\033[2Jregular\"")
            .replace("return 2;", "return *(volatile int *)0;"),
    );
    let checked = project.run("check out --program changed/copy.c");
    assert_eq!(checked.code, Some(1));
    let expected = [
        "stdin \"1 1 1\\n\"\n  stdout (- expected, + now)\n  @@ -1 +1 @@\n  -equilateral\n  +\\x1b[2Jregular\n",
        "no input\n  end (- expected, + now)\n  -exit 2\n  +dies of SIGSEGV",
        &format!("{} passed, 2 failed\n", tests - 2),
    ];
    assert!(expected.iter().all(|part| checked.stdout.contains(part)), "{}", checked.stdout);

    project.write("triangle.c", original.replace("a + b <= c", "a + b < c"));
    assert_eq!(project.run("check out").code, Some(1), "the current source is the default");
}

#[test]
fn a_suite_follows_its_project_and_can_be_checked_from_any_folder() {
    let project = triangle();
    project.shell("mkdir -p a/src && mv triangle.c a/src && cd a && $COVHOUND gen src/triangle.c --execs 200 --out t/suite").success();
    project.shell("mv a moved").success();
    project.run("check moved/t/suite").success();
    project.shell("rm moved/t/suite/report.json && cd moved && $COVHOUND check t/suite").success();
    project.run("check moved/t/suite").refused(2, &["src/triangle.c was not found", "--program"]);
}

#[test]
fn the_files_of_format_1_still_open() {
    let project = Project::with(&[]);
    let stored = covhound_tests::repository().join("tests/fixtures/format-1");
    Ran::of(std::process::Command::new("cp").arg("-r").arg(stored).arg(project.path("v1")))
        .success();
    let tests = project.results("v1/out").tests().len();
    assert!(
        project
            .run("check v1/out")
            .success()
            .stdout
            .ends_with(&format!("{tests} passed, 0 failed\n"))
    );
    assert!(project.run("show v1/out finding-1").success().stdout.contains("abort at subject.c:"));

    // As an editor on Windows would save it.
    project.write(
        "v1/out/suite.json",
        format!("\u{feff}{}", project.read("v1/out/suite.json").replace('\n', "\r\n")),
    );
    project.run("check v1/out").success();
}
