//! The keys of covhound.toml that say what covhound cannot guess.

use covhound_tests::{Project, Results};

use super::{Statements, assert_passes_without_warning, exported};

/// The results of `gen` on a source, first without the configuration and then with it.
fn without_and_with(source: &str, configuration: &str) -> (Results, Results, Statements) {
    let project = Project::with(&[]);
    project.write("unit.c", source);
    let without = project.generate("unit.c --execs 10000");
    project.write("covhound.toml", configuration);
    let with = project.generate("unit.c --execs 10000");
    project.run("check out").success();
    assert_passes_without_warning(project.shell(&exported(&project, "c", "tests")));
    (without, with, Statements::of(&project))
}

#[test]
fn the_type_behind_a_void_pointer_can_be_named() {
    let (_, with, tests) = without_and_with(
        "#include <string.h>\nstruct lease { int seconds; };\n\
         int has_expired(const void *record) {\n struct lease copy;\n \
         memcpy(&copy, record, sizeof copy);\n if (copy.seconds == 86400) return 1;\n return 0;\n}\n",
        "[types]\nhas_expired.record = \"struct lease\"\n",
    );
    with.assert_full_coverage();
    tests.assert_one_holds(&["struct lease record", ".seconds = 86400"]);
}

#[test]
fn a_named_assertion_is_a_precondition() {
    let (_, with, tests) = without_and_with(
        "void note_mistake(int line);\n\
         #define WANT(x) do { if (!(x)) note_mistake(__LINE__); } while (0)\n\
         int gear(int n) {\n WANT(n < 6);\n return n;\n}\n",
        "assertions = [\"WANT\"]\n",
    );
    assert_eq!(with.coverage()[..2], [1, 2]);
    assert_eq!(with.findings(), []);
    assert_eq!(tests.holding(&["note_mistake("]), None);
}

#[test]
fn a_named_allocator_gives_real_memory_and_can_fail() {
    let (_, with, tests) = without_and_with(
        "void *obtain(unsigned amount);\n\
         int *boxed(int n) {\n int *box = obtain(sizeof *box);\n if (!box) return 0;\n \
         *box = n;\n return box;\n}\n",
        "allocators = [\"obtain\"]\n",
    );
    with.assert_full_coverage();
    tests.assert_one_holds(&["fail_allocation(1);", "CHECK_NULL(boxed("]);
}

#[test]
fn a_function_of_the_c_library_can_be_given_a_stub() {
    let (without, with, tests) = without_and_with(
        "#include <unistd.h>\nint is_tenant(void) {\n if (getpgrp() == -77) return 1;\n return 0;\n}\n",
        "stubs = [\"getpgrp\"]\n",
    );
    assert_eq!(without.coverage()[..2], [1, 2]);
    with.assert_full_coverage();
    tests.assert_one_holds(&["stub_returns(\"getpgrp\", -77);"]);
}
