//! A CMake project with a library and two programs, from `cmake` to CTest and through an edit.

use crate::exports::{assert_holds, has_cmake};
use crate::libraries::example;
use crate::suites::replace_in;

const CONFIGURE: &str = "cmake -S . -B build -DCMAKE_EXPORT_COMPILE_COMMANDS=ON";
const TEST: &str = "cmake --build build -j 2 && cd build && ctest";

#[test]
fn a_library_and_two_programs_get_tests_that_ctest_runs() {
    if !has_cmake("a whole CMake project") {
        return;
    }
    let project = example("dimmer");
    project.shell(CONFIGURE).success();
    let first = project.generate("-p build --execs 20000");
    first.assert_full_coverage();
    assert_holds(
        &first.report["notes"].to_string(),
        &["percent.c is also built with -DROUND_DOWN", "--target sunset", "version.c is left out"],
    );
    project.run("export out --format c --out tests").success();
    let ran = project.shell(&format!("{CONFIGURE} && {TEST}")).success();
    assert_holds(&ran.stdout, &[&format!("0 tests failed out of {}\n", first.tests().len())]);
    assert!(!ran.stderr.contains("warning"), "{}", ran.stderr);

    // The database now lists the exported tests and the generated source too.
    assert_eq!(
        project.run("check out").success().stdout,
        format!("{} passed, 0 failed\n", first.tests().len())
    );
    replace_in(&project, "tools/sunset/include/config.h", "30", "40");
    assert_holds(&project.shell(TEST).stdout, &["The following tests FAILED:", "_of_sunset_"]);

    let second = project.generate("-p build --execs 20000");
    second.assert_full_coverage();
    assert!(!second.suite["subject"]["sources"].to_string().contains("tests/"));
    assert_ne!(second.report["kept"]["changed"], serde_json::json!([]));
    project.run("export out --format c --out tests").success();
    project.shell(&format!("{CONFIGURE} && {TEST}")).success();
}
