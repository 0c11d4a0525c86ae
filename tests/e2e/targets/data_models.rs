//! The data model that a project's cross compiler gives its suite.

use covhound_tests::{Project, repository};
use serde_json::json;

use super::{CORTEX_M3, has_32_bits, has_cross_compiler, notes, project_with, write_database};
use crate::exports::assert_holds;
use crate::suites::replace_in;

const SIZES: &str = "\
enum mode { OFF, ON };
struct pair { char tag; long long wide; };
int sizes(void) { return 10000 * sizeof(long) + 1000 * sizeof(enum mode) + 10 * sizeof(struct pair) + ((char)-1 > 0); }
";

/// The checks of the one test of [`SIZES`] for this compiler, and the notes.
fn sizes_with(project: &Project, compiler: &str, options: &str) -> (String, String) {
    project.write("sizes.c", SIZES);
    write_database(project, compiler, "sizes.c");
    let results =
        project.generate(&format!("-p . --execs 10 --goal branches --no-prove {options}"));
    (project.run("show out 1").success().stdout, notes(&results))
}

#[test]
fn a_library_for_a_cortex_m_is_tested_with_its_data_model() {
    if !has_32_bits("the data model of a Cortex-M") {
        return;
    }
    let project = project_with("model.c");
    write_database(&project, CORTEX_M3, "model.c");
    project.generate("-p . --execs 20000 --goal branches").assert_full_coverage();
    let exported = project.run("export out --format c --out t").success().stdout;
    assert_holds(&exported, &["They were run once, and pass."]);
    let tests = project.read("t/test_model.c");
    assert_holds(
        &tests,
        &[
            "CHECK_UINT(word_sizes(), 44)",
            "CHECK_UINT(enum_size(), 1)",
            "CHECK_UINT(value_offset(), 8)",
            "CHECK_INT(char_of_200(), 200)",
            "CHECK_INT(keeps_tiny_term(), 0)",
            "CHECK_INT(year_of_2100(&date), 2100)",
            "CHECK_UINT(greatest(), 0xffffffffffffffff)",
            "CHECK_INT(stamp.ticks, -4000000000000000000)",
        ],
    );
    assert!(!tests.contains("_through_"), "a function of one line runs through no other");
    assert!(!tests.contains("tm_gmtoff"), "newlib has no such member");

    // The real compiler and an emulated processor agree with all of that.
    if super::has_emulator("the data model under QEMU") {
        let exported =
            project.run("export out --format c --bare-metal --out one.c").success().stdout;
        assert_holds(&exported, &["They were run once, and pass.", "qemu-system-arm"]);
    }
}

#[test]
fn an_installed_compiler_is_asked_and_any_other_is_judged_by_its_name() {
    if !has_cross_compiler("asking a cross compiler") {
        return;
    }
    // Nothing in this name tells the target, and no flag of the database does.
    let project = Project::with(&[]);
    project.write(
        "board-gcc",
        "#!/bin/sh\nexec arm-none-eabi-gcc -mabi=apcs-gnu -fsigned-char \"$@\"\n",
    );
    project.shell("chmod +x board-gcc").success();
    let (test, said) = sizes_with(&project, project.path("board-gcc").to_str().unwrap(), "--fresh");
    assert_holds(&test, &["44120"]);
    assert!(!said.contains("could not be asked"), "{said}");

    let (test, said) = sizes_with(&project, "/missing/riscv32-missing-elf-gcc", "--fresh");
    assert_holds(&test, &["44161"]);
    assert_holds(&said, &["riscv32-missing-elf-gcc could not be asked"]);

    let (test, _) = sizes_with(&project, CORTEX_M3, "--fresh -- -m64 -fsigned-char");
    assert_holds(&test, &["81160"]);
    project.run("gen sizes.c --cc arm-none-eabi-gcc").refused(2, &["is a cross compiler", "-p"]);
}

#[test]
fn the_machine_of_most_sources_decides_however_their_flags_differ() {
    if !has_32_bits("a database for two machines") {
        return;
    }
    let project = Project::with(&[]);
    let compilers = [
        "gcc",
        "gcc",
        CORTEX_M3,
        "arm-none-eabi-gcc -mcpu=cortex-m4",
        "arm-none-eabi-gcc -mcpu=cortex-m0",
    ];
    let mut entries = Vec::new();
    for (compiler, name) in compilers.into_iter().zip(["a", "b", "c", "d", "e"]) {
        project.write(format!("{name}.c"), format!("int {name}(void) {{ return 1; }}\n"));
        entries.push(json!({"directory": ".", "file": format!("{name}.c"), "command": format!("{compiler} -c {name}.c")}));
    }
    project.write("compile_commands.json", json!(entries).to_string());
    let results = project.generate("-p . --execs 10 --goal branches --no-prove");
    assert_eq!(results.suite["subject"]["data_model"]["pointer_bits"], 32);
    assert_holds(&notes(&results), &["a.c, b.c are built for another machine"]);
}

#[test]
fn a_program_that_is_no_compiler_is_never_run() {
    let project = Project::with(&[]);
    project.write("arm-tool", "#!/bin/sh\ntouch \"$0.ran\"\n");
    project.shell("chmod +x arm-tool").success();
    sizes_with(&project, project.path("arm-tool").to_str().unwrap(), "");
    assert!(!project.path("arm-tool.ran").exists());
}

#[test]
fn what_the_host_cannot_match_is_said() {
    let project = Project::with(&[]);
    let (_, said) = sizes_with(&project, "/missing/avr-missing-gcc -mmcu=atmega328p", "");
    assert_holds(&said, &["cannot be matched", "`int` has 16 bits there and 32 here"]);
    let (_, said) = sizes_with(&project, &format!("{CORTEX_M3} -mbig-endian"), "");
    assert_holds(&said, &["cannot be matched", "big-endian"]);
    let (_, said) = sizes_with(&project, "/missing/ccrx", "");
    assert_holds(&said, &["ccrx could not be asked", "for your PC"]);
}

#[test]
fn a_suite_keeps_its_data_model_until_it_is_made_afresh() {
    if !has_32_bits("keeping a data model") {
        return;
    }
    // Like a suite of an earlier release, this one records none.
    let project = Project::with(&[]);
    sizes_with(&project, "gcc", "");
    assert_eq!(project.results("out").suite["subject"]["data_model"], json!(null));

    let (test, said) = sizes_with(&project, CORTEX_M3, "--keep");
    assert_holds(&test, &["sizes(), 8416"]);
    assert_holds(&said, &["another data model than this build", "--fresh"]);
    project.run("check out").success();
    assert_holds(&sizes_with(&project, CORTEX_M3, "--fresh").0, &["41161"]);
    assert_holds(&sizes_with(&project, "gcc", "--keep").0, &["41161"]);
}

#[test]
fn a_stored_data_model_is_built_with_and_a_damaged_one_is_refused() {
    if !has_32_bits("a stored data model") {
        return;
    }
    let project = project_with("model.c");
    let stored = repository().join("tests/fixtures/format-2/cortex-m.json");
    project.write("out/suite.json", std::fs::read(stored).unwrap());
    project.run("check out --fail-under 100").success();
    replace_in(&project, "out/suite.json", "\"pointer_bits\": 32", "\"pointer_bits\": 16");
    project.run("check out").refused(2, &["is damaged", "data model"]);
}
