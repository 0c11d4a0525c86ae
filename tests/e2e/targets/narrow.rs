//! Subjects that the user builds with `-m32`.

use std::os::unix::fs::PermissionsExt;

use covhound_tests::Project;

use super::{has_32_bits, notes, project_with, works};
use crate::exports::assert_holds;

#[test]
fn a_program_gets_its_tests_findings_proofs_and_mutants_with_32_bits() {
    if !has_32_bits("a 32-bit program") {
        return;
    }
    let project = project_with("widths.c");
    let results = project.generate("widths.c --execs 6000 --goal branches -- -m32");
    for text in ["wraps at 4294967295\n", "divides\n", "size 5\n"] {
        assert!(results.printing(text).is_some(), "no test prints {text}");
    }
    assert!(matches!(results.findings()[..], [("crash", 22, _)]), "{:?}", results.findings());
    assert_eq!(results.report["coverage"]["branches_proved"], 1);
    assert_eq!(results.suite["subject"]["data_model"]["pointer_bits"], 32);

    project.run("check out").success();
    assert_holds(&project.run("mutate out --sample 20").success().stdout, &["killed"]);
    let exported = project.run("export out --format c --out t.c").success().stdout;
    assert_holds(&exported, &["They were run once, and pass.", " -m32 "]);
}

#[test]
fn a_program_in_cpp_reads_its_streams_with_32_bits() {
    let script = "echo 'int main() {}' | g++ -m32 -x c++ - && ./a.out";
    if works("32-bit C++", script, "g++ has no 32-bit libraries") {
        let project = Project::with(&["examples/inventory.cpp"]);
        project
            .generate("inventory.cpp --execs 30000 --goal branches -- -m32")
            .assert_full_coverage();
    }
}

#[test]
fn a_32_bit_subject_is_confined_as_any_other() {
    if !has_32_bits("confinement with 32 bits") {
        return;
    }
    let project = project_with("escapes.c");
    project.write("keep", "keep");
    let outside = project.path("keep");
    let mode = || std::fs::metadata(&outside).unwrap().permissions().mode();
    let before = mode();
    let results = project
        .generate(&format!("escapes.c --execs 1500 --goal branches -- -m32 -DOUTSIDE={outside:?}"));
    assert_eq!(mode(), before);
    if crate::exports::notices_refusals(&results, "refusals with 32 bits") {
        assert!(results.printing("wrote its own").is_some());
        assert_holds(
            &notes(&results),
            &["change the mode of /", "change the owner of /", "use the socket /"],
        );
    }
}

#[test]
fn reals_of_the_x87_are_compared_as_they_are_stored() {
    if !has_32_bits("the x87") {
        return;
    }
    let project = Project::with(&[]);
    project.write("third.c", "float third(int n) { return n > 4 && n % 3 ? n / 3.0f : 0.1f; }\n");
    project
        .generate("third.c --execs 1000 --goal branches -- -m32 -std=c11")
        .assert_full_coverage();
    let exported = project.run("export out --format c --out t").success().stdout;
    assert_holds(&exported, &["They were run once, and pass."]);
    assert_holds(&project.read("t/test_third.c"), &["CHECK_REAL(third(5), 1.6666666f)"]);
}

#[test]
fn the_virtual_clock_and_the_stubs_of_libc_work_with_a_64_bit_time() {
    if !has_32_bits("a wide time_t") {
        return;
    }
    let project = project_with("waits.c");
    super::write_database(&project, super::CORTEX_M3, "waits.c");
    project.write("covhound.toml", "stubs = [\"mktime\"]\n");
    project.generate("-p . --execs 3000 --goal branches").assert_full_coverage();
    let exported = project.run("export out --format c --out t").success().stdout;
    assert_holds(&exported, &["They were run once, and pass."]);
    assert_holds(
        &project.read("t/test_waits.c"),
        &["stub_returns(\"mktime\", 5000000000)", "CHECK_TRUE(waits_an_hour("],
    );
}

#[cfg(target_arch = "x86_64")]
#[test]
fn without_32_bit_libraries_the_package_is_named_and_a_project_goes_on_with_64_bits() {
    let project = Project::with(&[]);
    project.write("cc", "#!/bin/sh\ncase \"$*\" in *-m32*) exit 1;; esac\nexec gcc \"$@\"\n");
    project.shell("chmod +x cc").success();
    project.write("size.c", "int size(void) { return sizeof(long) + (char)200; }\n");
    project.run("gen size.c --cc ./cc -- -m32").refused(3, &["Install gcc-multilib"]);

    super::write_database(&project, super::CORTEX_M3, "size.c");
    let results = project.generate("-p . --cc ./cc --execs 10 --goal branches");
    assert_holds(
        &notes(&results),
        &["warning: the tests are made with 64 bits", "Install gcc-multilib"],
    );
    assert_holds(&project.run("show out 1").success().stdout, &["CHECK_INT(size(), 208)"]);
    project.run("check out").success();
}
