//! The C that is built into every subject is clean C, and is compiled once.

use std::fs::File;
use std::path::PathBuf;
use std::process::Command;
use std::time::SystemTime;

use covhound_tests::{Ran, repository};

/// The C files of the runtime that are compiled on their own, so that a new one is checked too.
/// conventions.c needs a file that `gen` writes.
fn translation_units() -> Vec<PathBuf> {
    let runtime = repository().join("host/runtime");
    let mut files = crate::files_under(&runtime, "c");
    files.retain(|file| !file.ends_with("conventions.c"));
    let all_text: String =
        files.iter().map(|file| std::fs::read_to_string(file).unwrap()).collect();
    files.retain(|file| {
        let name = file.file_name().unwrap().display();
        !all_text.contains(&format!("#include \"{name}\""))
            && !all_text.contains(&format!("#include \"doubles/{name}\""))
    });
    files
}

#[test]
fn the_runtime_builds_without_a_warning() {
    let harnesses =
        ["typed_values.c", "klee_objects.c"].map(|subject| crate::generate(subject, "--execs 1").0);
    let runtime = translation_units();
    assert!(runtime.iter().any(|file| file.ends_with("worker/worker.c")));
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

#[test]
fn the_runtime_is_compiled_again_only_when_its_cache_cannot_be_trusted() {
    let project = crate::triangle();
    project.generate("triangle.c --execs 50");
    project.write("cc", "#!/bin/sh\necho \"$@\" >>\"$0.log\"\nexec gcc $MORE \"$@\"\n");
    project.shell("chmod +x cc").success();
    let compiles_with = |cache: &str, more_flags: &str| {
        project.write("cc.log", "");
        let mut check = project.command("check out --cc ./cc");
        Ran::of(check.env("XDG_CACHE_HOME", project.path(cache)).env("MORE", more_flags)).success();
        project.read("cc.log").contains("replay.c -o")
    };
    assert!(compiles_with("cache", ""));
    assert!(!compiles_with("cache", ""));
    assert!(compiles_with("cache", "-D__ANOTHER_CPU__"));

    let entries = project.list("cache/covhound/runtime");
    for entry in entries.iter().map(|name| format!("cache/covhound/runtime/{name}")) {
        File::options().write(true).open(project.path(entry)).unwrap().set_len(100).unwrap();
    }
    project.write("cache/covhound/runtime/stale", "");
    let stale = File::open(project.path("cache/covhound/runtime/stale")).unwrap();
    stale.set_modified(SystemTime::UNIX_EPOCH).unwrap();
    assert!(compiles_with("cache", ""));
    assert!(!compiles_with("cache", ""));
    assert_eq!(project.list("cache/covhound/runtime"), entries);

    // A file stands where the folder would go.
    assert!(compiles_with("triangle.c", ""));
}
