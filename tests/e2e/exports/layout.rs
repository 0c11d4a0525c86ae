//! The files of a library's export: public tests see only the headers, and white-box tests are apart.

use covhound_tests::Project;

use super::{assert_holds, export, project_with};
use crate::libraries::has_cmocka;

pub fn meter() -> Project {
    Project::with(&[
        "tests/fixtures/exports/meter/meter.h",
        "tests/fixtures/exports/meter/meter.c",
        "tests/fixtures/exports/meter/scale.c",
    ])
}

fn includes(text: &str) -> Vec<&str> {
    text.lines().filter_map(|line| line.strip_prefix("#include ")).collect()
}

#[track_caller]
fn assert_passes_without_warning(project: &Project, command: &str) {
    let ran = project.shell(command).success();
    assert!(!ran.stderr.contains("warning"), "{}", ran.stderr);
}

#[test]
fn public_tests_include_only_the_headers_and_white_box_tests_have_their_own_file() {
    let project = meter();
    project.generate("meter.c scale.c --execs 5000").assert_full_coverage();
    let command = export(&project, "c", "t");
    assert_holds(
        &command,
        &[" t/source_meter.c t/test_meter.c t/test_scale.c t/whitebox_scale.c "],
    );
    assert_passes_without_warning(&project, &command);

    for name in ["t/test_meter.c", "t/test_scale.c"] {
        let public = project.read(name);
        assert_eq!(includes(&public), ["\"tracking.h\"", "\"../meter.h\"", "\"support.h\""]);
        assert!(!public.contains("halved"), "{public}");
    }
    assert_holds(&project.read("t/test_meter.c"), &[".sample = meter_sample_callback"]);
    let white_box = project.read("t/whitebox_scale.c");
    assert!(white_box.starts_with("/* White-box tests of scale.c"), "{white_box}");
    assert_holds(&white_box, &["#include \"source_scale.c\"", "halved(-"]);
    if has_cmocka("the meter") {
        assert_passes_without_warning(&project, &export(&project, "cmocka", "mock"));
    }
    project.run("export out --format c --out one.c").refused(2, &["2 sources", "a folder"]);

    // A change to the library's insides breaks no public test.
    project.write("scale.c", project.read("scale.c").replace("halved", "half_of"));
    assert_ne!(project.shell(&command).code, Some(0));
    project.shell(&command.replace("t/whitebox_scale.c", "t/source_scale.c")).success();
}

#[test]
fn a_file_of_tests_that_the_suite_no_longer_has_is_removed_unless_it_is_the_user_s() {
    let project = meter();
    project.generate("meter.c scale.c --execs 5000");
    export(&project, "c", "t");
    project.write("t/whitebox_meter.c", "/* White-box tests of meter.c, written by hand. */\n");
    project.generate("meter.c scale.c --execs 5000 --public-only");
    assert_holds(&export(&project, "c", "t"), &[" t/source_scale.c t/test_scale.c t/support.c "]);
    let mut white_box = project.list("t");
    white_box.retain(|name| name.starts_with("whitebox"));
    assert_eq!(white_box, ["whitebox_meter.c"]);
}

#[test]
fn a_single_file_has_its_white_box_tests_in_a_section_after_the_public_ones() {
    let project = meter();
    project.generate("scale.c --execs 2000").assert_full_coverage();
    assert_passes_without_warning(&project, &export(&project, "c", "tests.c"));
    let text = project.read("tests.c");
    let (public, white_box) = text.split_once("/* White-box tests.").unwrap();
    assert!(public.contains("meter_scale(") && !public.contains("halved("), "{public}");
    assert_holds(white_box, &["halved(-"]);
}

#[test]
fn a_support_file_is_built_with_the_tests() {
    let project = Project::with(&[]);
    project.write(
        "door.c",
        "int sensor(void);\nint is_open(int n) { return n > sensor() ? 1 : 2; }\n",
    );
    project.write("fake.c", "int sensor(void) { return 5; }\n");
    project.write("covhound.toml", "support = [\"fake.c\"]\n");
    project.generate("door.c --execs 2000").assert_full_coverage();
    let command = export(&project, "c", "t");
    assert_holds(&command, &["t/source_fake.c"]);
    assert_passes_without_warning(&project, &command);
    assert_passes_without_warning(&project, &export(&project, "c", "tests.c"));
    project.write("fake.c", "int sensor(void) { return -2147483647 - 1; }\n");
    assert_eq!(project.shell(&command).code, Some(1));
}

#[test]
fn the_library_and_the_code_that_runs_its_tests_each_keep_their_own_functions() {
    let project = project_with("namesakes.c");
    project.generate("namesakes.c --execs 20000").assert_full_coverage();
    for place in ["t", "tests.c"] {
        assert_passes_without_warning(&project, &export(&project, "c", place));
    }
    assert_holds(
        &project.read("tests.c"),
        &["#define read own_read", "(kill(3), ", "(own_open_stream(", " = open_stream(\"x"],
    );
}
