//! Exported folders in CMake and Ceedling projects.

use covhound_tests::{Project, skip};

use super::{assert_holds, export, layout::meter};
use crate::triangle;

const CTEST: &str = "cmake -S t -B build && cmake --build build && cd build && ctest";

pub fn has_cmake(test: &str) -> bool {
    let has = Project::with(&[]).shell("cmake --version && make --version").code == Some(0);
    if !has {
        skip(test, "cmake or make is not installed");
    }
    has
}

#[test]
fn ctest_runs_each_test_of_a_library_and_of_a_program_by_its_name() {
    if !has_cmake("tests under CTest") {
        return;
    }
    for (project, sources, (file, right, wrong)) in [
        (meter(), "meter.c scale.c", ("scale.c", "/ 2", "/ 3")),
        (triangle(), "triangle.c", ("triangle.c", "a + b <= c", "a + b < c")),
    ] {
        let count = project.generate(&format!("{sources} --execs 20000")).tests().len();
        export(&project, "c", "t");
        let said = project.shell(CTEST).success().stdout;
        assert_holds(&said, &[&format!("0 tests failed out of {count}\n"), " #1: test_"]);

        project.write(file, project.read(file).replace(right, wrong));
        let ran = project.shell(CTEST);
        assert_holds(&ran.stdout, &["The following tests FAILED:", " Passed "]);
    }
}

#[test]
fn tests_for_ceedling_are_public_functions_without_a_main() {
    let project = meter();
    let count = project.generate("meter.c scale.c --execs 5000").tests().len();
    let said = project.run("export out --format ceedling --out t").success().stdout;
    assert_holds(&said, &["ceedling test:all"]);
    assert_holds(&project.read("t/project.yml"), &[":paths:"]);

    let mut tests = 0;
    for name in project.list("t").iter().filter(|name| name.ends_with(".c")) {
        let text = project.read(&format!("t/{name}"));
        assert!(!text.contains("int main("), "{name}");
        if name.starts_with("test_") {
            assert_holds(
                &text,
                &["\nvoid setUp(void)", "\nvoid tearDown(void)", "TEST_SOURCE_FILE(\"support.c\")"],
            );
            tests += text.matches("\nvoid test_").count();
        }
    }
    assert_eq!(tests, count);

    let project = triangle();
    project.generate("triangle.c --goal branches");
    project
        .run("export out --format ceedling --out t")
        .refused(2, &["a whole program", "--format unity"]);
}
