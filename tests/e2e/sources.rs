//! Sources as people save them, compiler flags, and `--bound`.

use covhound_tests::{Project, Ran};

#[test]
fn encodings_paths_and_locales_change_nothing() {
    let project = Project::with(&["examples/tariff.c"]);
    let (clean, source) = (project.generate("tariff.c --execs 3000"), project.read("tariff.c"));
    let variants: [(&str, Vec<u8>); 6] = [
        ("crlf.c", source.replace('\n', "\r\n").into()),
        ("bom.c", format!("\u{feff}{source}").into()),
        ("latin1.c", [b"/* caf\xe9 */ ", source.as_bytes()].concat()),
        ("unended.c", source.trim_end().into()),
        ("mes données/l'été \"2\".c", source.clone().into()),
        ("-dash.txt", source.clone().into()),
    ];
    for (name, content) in variants {
        project.write(name, content);
        std::fs::create_dir_all(project.path("tmp é 1")).unwrap();
        let mut command = project.command("gen --execs 3000");
        command
            .arg(format!("./{name}"))
            .args(["--out", "résultats 1"])
            .env("TMPDIR", project.path("tmp é 1"));
        Ran::of(command.envs([
            ("LC_ALL", "de_DE.UTF-8"),
            ("LANG", "de_DE.UTF-8"),
            ("LANGUAGE", "de"),
        ]))
        .success();
        let results = project.results("résultats 1");
        assert_eq!(results.coverage(), clean.coverage(), "{name}");
        let inputs = |tests: &[serde_json::Value]| {
            tests.iter().map(|test| test["stdin"].clone()).collect::<Vec<_>>()
        };
        assert_eq!(inputs(results.tests()), inputs(clean.tests()), "{name}");
    }
}

const COUNTS_TO_BOUND: &str = "#include <stdio.h>\n#include \"unit.h\"\nint main(void) { printf(\"%d\\n\", BOUND * UNIT); }\n";

#[test]
fn a_bound_that_the_file_defines_is_changed_in_a_copy() {
    let project = Project::with(&[]);
    let source = format!("#define BOUND 7\n{COUNTS_TO_BOUND}");
    project.write("src/loop.c", &source);
    project.write("src/unit.h", "#define UNIT 10\n");
    let results = project.generate("src/loop.c --bound 25 --execs 10");
    assert!(results.printing("250").is_some());
    assert_eq!(results.suite["subject"]["derived"]["src/loop.c"], "derived/loop.c");
    assert_eq!(project.read("out/derived/loop.c"), source.replace("BOUND 7", "BOUND 25"));
    assert_eq!(project.read("src/loop.c"), source);
    project.run("check out").success();
    project.write("src/loop.c", source.replace('*', "+"));
    assert_eq!(
        project.run("check out").code,
        Some(1),
        "the check derives its copy from the current source"
    );
}

#[test]
fn flags_and_a_bound_reach_the_compiler_unless_a_header_overrides_the_bound() {
    let project = Project::with(&[]);
    project.write("loop.c", COUNTS_TO_BOUND);
    project.write("include/unit.h", "");
    let results = project.generate("loop.c --bound 4 --execs 10 -- -Iinclude -DUNIT=3 -O3 -Werror -Wall -flto -fsanitize=address");
    assert!(results.printing("12").is_some());
    assert_eq!(results.suite["subject"].get("derived"), None);
    project.run("check out").success();

    project.write("include/unit.h", "#define BOUND 9\n");
    project
        .run("gen loop.c --bound 4 -- -Iinclude -DUNIT=3")
        .refused(2, &["a header defines BOUND as 9", "#ifndef BOUND"]);
}
