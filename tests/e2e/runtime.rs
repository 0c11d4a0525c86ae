//! The C that is built into every subject is clean C.

use std::process::Command;

use covhound_tests::{Ran, repository};

#[test]
fn the_runtime_builds_without_a_warning() {
    let harnesses =
        ["typed_values.c", "klee_objects.c"].map(|subject| crate::generate(subject, "--execs 1").0);
    let runtime = ["worker/worker.c", "replay.c", "values.c"]
        .map(|file| repository().join("host/runtime").join(file));
    let conventions = harnesses.each_ref().map(|project| project.path("out/harness/conventions.c"));
    for cc in crate::compilers("the runtime's warnings") {
        for file in runtime.iter().chain(&conventions) {
            Ran::of(
                Command::new(&cc)
                    .args("-std=gnu17 -O2 -Wall -Wextra -Werror -S -o /dev/null".split(' '))
                    .arg(file),
            )
            .success();
        }
    }
}
