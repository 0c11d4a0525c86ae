//! Exported tests that need no operating system.

use covhound_tests::{Project, skip};

use super::{CORTEX_M3, has_emulator, project_with, write_database};
use crate::exports::{assert_holds, has_cmake};
use crate::libraries::example;
use crate::suites::replace_in;

/// Returns what `export` printed, and the two steps of its command: to build, and to run.
#[track_caller]
fn export(project: &Project, options: &str) -> (String, String, String) {
    let said = project.run(&format!("export out --bare-metal --out t {options}")).success().stdout;
    assert_holds(&said, &["They were run once, and pass."]);
    let (build, run) = said.lines().last().unwrap().rsplit_once(" && ").unwrap();
    (said.clone(), build.into(), run.into())
}

#[test]
fn the_example_is_green_under_qemu_with_one_command_and_red_after_a_planted_bug() {
    if !has_emulator("the odometer") {
        return;
    }
    let project = example("odometer");
    let green = project.shell("./test-on-qemu.sh").success();
    assert_holds(&green.stdout, &["branches  100.0%", " passed, 0 failed"]);
    assert!(!green.stderr.contains("warning"), "{}", green.stderr);

    let source = project.read("odometer.c");
    for (old, new, complaint) in [
        ("%= 1000", "%= 100", "FAIL test_odometer_"),
        // The run goes on after a fault, and counts the other tests.
        (
            "    return metres;",
            "    return *(uint32_t *)4;",
            "the processor faults\nFAIL test_odometer_",
        ),
        ("if (turn_time == 0) return 0;", "", "the processor faults\nFAIL test_odometer_speed"),
    ] {
        project.write("odometer.c", &source);
        replace_in(&project, "odometer.c", old, new);
        let red = project.shell("./test-on-qemu.sh");
        assert_eq!(red.code, Some(1), "{red:?}");
        assert_holds(&red.stdout, &[complaint, " passed, "]);
    }
}

#[test]
fn tests_that_need_a_system_are_counted_and_the_others_pass_on_each_processor() {
    if !has_emulator("bare-metal tests") {
        return;
    }
    let project = project_with("needs.c");
    write_database(&project, CORTEX_M3, "needs.c");
    let results = project.generate("-p . --execs 6000 --goal branches");
    let (said, build, run) = export(&project, "--format c");
    assert_holds(
        &said,
        &[
            "files or streams: test-",
            "registers backed by memory: test-",
            "the host's `fopen`: test-",
        ],
    );
    let left_out = said.matches("test-").count();
    let all_passed = format!("{} passed, 0 failed\n", results.tests().len() - left_out);
    assert_holds(
        &project.read("t/test_needs.c"),
        &["light(-", "save(0)", "captured_output()", "0.10000000000000001"],
    );

    // The variables are reset however the sources are optimised, and with either form of newlib.
    for flags in ["", "-Os --specs=nano.specs -u _printf_float"] {
        assert_eq!(project.shell(&format!("{build} {flags}")).success().stderr, "");
        assert_eq!(project.shell(&run).success().stdout, all_passed);
    }
    let scattered = project.shell(&format!("{build} -fdata-sections && {run}"));
    assert!(
        scattered.code == Some(1) && scattered.stdout.contains("needs -fno-data-sections"),
        "{scattered:?}"
    );

    for processor in ["cortex-m0", "cortex-m7 -mfloat-abi=hard", "cortex-m33"] {
        let mut command = project.command("export out --bare-metal --format c --out t --cc");
        command.arg(format!("arm-none-eabi-gcc -mcpu={processor}"));
        let said = covhound_tests::Ran::of(&mut command).success().stdout;
        assert_holds(&said, &["They were run once, and pass.", processor]);
    }
    match std::env::var_os("UNITY") {
        Some(_) => drop(export(&project, "--format unity")),
        None => skip("bare-metal tests for Unity", "UNITY is not set"),
    }

    // A test that crashes for another reason than a register stays, and fails.
    replace_in(
        &project,
        "needs.c",
        "if (is_on < 0) return -1;",
        "if (is_on < 0) return *(int *)8;",
    );
    project
        .run("export out --bare-metal --format c --out t")
        .refused(3, &["test_light_", "the processor faults"]);
}

#[test]
fn a_project_with_its_own_system_calls_links_and_a_library_of_registers_alone_is_refused() {
    if !has_emulator("a project's own system calls") {
        return;
    }
    let project = Project::with(&[]);
    project.write("calls.c", "void *_sbrk(int more) { return 0; }\nlong long half(long long n) { return n > 9 ? n / 2 : 1; }\n");
    write_database(&project, "arm-none-eabi-gcc -mcpu=cortex-m0 --specs=nano.specs", "calls.c");
    project.generate("-p . --execs 500 --goal branches").assert_full_coverage();
    let (_, build, run) = export(&project, "--format c");
    let lists = project.read("t/CMakeLists.txt");
    assert!(
        !lists.contains("\"-m") && !lists.contains("--specs"),
        "the board's project has those: {lists}"
    );

    // The Cortex-M0 divides in software.
    replace_in(&project, "calls.c", "n / 2", "n / (n - n / 1)");
    assert_holds(
        &project.shell(&format!("{build} && {run}")).stdout,
        &["divides by zero\nFAIL test_half"],
    );

    project.write("calls.c", "void on(void) { *(volatile int *)0x40000000 = 1; }\n");
    project.generate("-p . --execs 100 --goal branches --fresh");
    project
        .run("export out --bare-metal --format c --out t")
        .refused(2, &["no test can run", "registers"]);
}

#[test]
fn a_board_replaces_the_two_functions_and_the_support_code_needs_little_ram() {
    const BOARD: &str = "\
        #include <stdio.h>\n#include <stdlib.h>\n#include \"t/support.h\"\n\
        void test_putchar(int letter) { putchar(letter == ' ' ? '_' : letter); }\n\
        void test_exit(int status) { exit(status + 40); }\n";
    let project = Project::with(&[]);
    project.write(
        "count.c",
        "int total = 5;\nint count(int step) {\n    static int calls;\n    static const char *mark = \"a\";\n    \
         if (step > 9) total++;\n    if (step < -9) mark = \"b\";\n    return ++calls + total + *mark;\n}\n",
    );
    project.write("board.c", BOARD);
    project.generate("count.c --execs 2000 --goal branches").assert_full_coverage();
    let (said, build, run) = export(&project, "--format c");
    assert_holds(&said, &["made with 64-bit", "runs the tests on your PC"]);
    let ran = project.shell(&format!("{build} board.c && {run}"));
    assert!(ran.code == Some(40) && ran.stdout.ends_with("_passed,_0_failed\n"), "{ran:?}");

    if has_cmake("bare-metal tests") {
        let lists = "cmake_minimum_required(VERSION 3.14)\nproject(board C)\nadd_subdirectory(t)\n\
                     add_executable(firmware board.c)\ntarget_link_libraries(firmware PRIVATE covhound_t)\n";
        project.write("CMakeLists.txt", lists);
        let script =
            "CFLAGS=-fdata-sections cmake -S . -B build && cmake --build build && build/firmware";
        assert_eq!(project.shell(script).code, Some(40));
    }

    // It calls nothing but these functions of C's own library, and has hardly any variables.
    let symbols = project
        .shell("gcc -fno-pic -fno-stack-protector -c t/support.c && nm -u support.o")
        .success()
        .stdout;
    let is_standard = |name: &str| {
        let others = [
            "__errno_location",
            "__gcov_init",
            "_setjmp",
            "longjmp",
            "malloc",
            "free",
            "putchar",
            "exit",
        ];
        others.contains(&name)
            || ["mem", "str", "run_", "variables_of_"].iter().any(|start| name.starts_with(start))
    };
    let foreign: Vec<_> = symbols
        .lines()
        .filter_map(|line| line.split(' ').next_back())
        .filter(|name| !is_standard(name))
        .collect();
    assert_eq!(foreign, [""; 0]);
    let sizes = project.shell("size support.o").success().stdout;
    let columns: Vec<usize> =
        sizes.split_whitespace().filter_map(|word| word.parse().ok()).collect();
    assert!(columns[1] + columns[2] < 1024, "{sizes}");

    project
        .run("export out --bare-metal --format c --out one.c")
        .refused(2, &["static variable", "a folder"]);
    project.run("export out --bare-metal --format cmocka --out t").refused(2, &["--format c or"]);
}

#[test]
fn a_whole_program_cannot_be_tested_without_a_process() {
    let project = crate::triangle();
    project.generate("triangle.c --execs 10 --goal branches --no-prove");
    project
        .run("export out --bare-metal --format c --out t")
        .refused(2, &["whole program", "--function"]);
}
