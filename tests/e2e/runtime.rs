//! The C that is built into every subject is clean C, and nothing is compiled twice.

use std::fs::File;
use std::path::PathBuf;
use std::process::Command;
use std::time::SystemTime;

use covhound_tests::{Project, Ran, repository};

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

#[test]
fn unchanged_sources_are_not_compiled_again_and_any_change_to_what_they_read_is_seen() {
    let project = Project::with(&[]);
    project.write("cc", "#!/bin/sh\necho \"$@\" >>\"$0.log\"\nexec gcc \"$@\"\n");
    project.shell("chmod +x cc && mkdir first").success();
    project.write("second/limit.h", "#define LIMIT 4001\n");
    project.write("flags", "-DSTEP=1");
    project.write("gate.c", "#include <limit.h>\nint gate(int level) {\n    if (level == LIMIT + STEP) return __LINE__;\n    return 0;\n}\n");
    // It returns the suite, and whether any code was compiled.
    let generate = || {
        project.write("cc.log", "");
        let mut command = project.command(
            "gen gate.c --out out --fresh --execs 3000 --cc ./cc -- -Ifirst -Isecond @flags",
        );
        Ran::of(command.env("XDG_CACHE_HOME", project.path("cache"))).success();
        project.results("out").assert_full_coverage();
        let compiles =
            |line: &str| line.split(' ').any(|word| word == "-c") && !line.contains(" -M ");
        (project.read("out/suite.json"), project.read("cc.log").lines().any(compiles))
    };
    let (first, has_compiled) = generate();
    assert!(has_compiled && first.contains("4002"));
    assert_eq!(generate(), (first, false));

    for (file, text, number) in [
        ("second/limit.h", "#define LIMIT 5001\n", "5002"),
        ("first/limit.h", "#define LIMIT 6001\n", "6002"),
        ("flags", "-DSTEP=7", "6008"),
    ] {
        project.write(file, text);
        assert!(generate().0.contains(number), "{file}");
    }
}
