//! Compilation databases as real builds write them.

use covhound_tests::{Project, Results};
use serde_json::json;

use crate::exports::assert_holds;
use crate::suites::replace_in;

const LIMIT: &str = "\
#ifndef BIG
#error this is the wrong build
#endif
int limit(int n) { return n > BIG ? BIG : 7; }
";

/// Writes a database of these files and commands, and makes a suite from it.
#[track_caller]
fn generate(project: &Project, directory: &str, entries: &[(&str, &str)]) -> (Results, String) {
    let entries = entries
        .iter()
        .map(|(file, command)| json!({"directory": directory, "file": file, "command": command}));
    project.write("compile_commands.json", json!(Vec::from_iter(entries)).to_string());
    let results = project.generate("-p . --execs 1500 --goal branches --fresh");
    results.assert_full_coverage();
    let notes = results.report["notes"].to_string();
    (results, notes)
}

/// Exports the tests, builds them without a warning, and runs them.
#[track_caller]
fn exported_tests_pass(project: &Project) -> String {
    let said = project.run("export out --format c --out t --no-verify").success().stdout;
    let command = said.lines().last().unwrap();
    assert_eq!(project.shell(command).success().stderr, "");
    command.into()
}

#[test]
fn a_macro_arrives_by_every_way_that_a_build_has_for_it() {
    let project = Project::with(&[]);
    project.write("a.c", LIMIT);
    project.write("sdk/inc/big.h", "#define BIG 1000\n");
    project.write("outer.rsp", "\u{feff}-O2\r\n@inner.rsp\r\n");
    project.write("inner.rsp", "\"-DBIG=1000\"");
    for (flags, kept) in [
        ("-Wp,-DBIG=1000,-MD,a.d -DBIG=1", &["-DBIG=1", "-DBIG=1000"][..]),
        ("-Xpreprocessor -D -Xpreprocessor BIG=1000", &["-DBIG=1000"]),
        (
            "-Xclang -include-pch -Xclang big.pch -Xclang -include -Xclang sdk/inc/big.h",
            &["-includesdk/inc/big.h"],
        ),
        ("--preinclude sdk/inc/big.h", &["-includesdk/inc/big.h"]),
        (
            "-iprefix sdk/ -iwithprefix inc --preinclude=big.h",
            &["-idiraftersdk/inc", "-includebig.h"],
        ),
        (
            "@outer.rsp -std=gnu23 -funsigned-bitfields",
            &["-DBIG=1000", "-std=gnu2x", "-funsigned-bitfields"],
        ),
    ] {
        let (results, notes) =
            generate(&project, ".", &[("a.c", &format!("ccache cc -Wall {flags} -o a.o -c a.c"))]);
        assert_eq!(results.suite["subject"]["own_flags"][0], json!(kept), "{flags}");
        assert_eq!(notes, "[]", "{flags}");
    }
}

#[test]
fn whatever_is_dropped_or_left_out_is_named() {
    let project = Project::with(&[]);
    project.write(
        "a.c",
        format!("#include <stdio.h>\nbool is_set(void *p) {{ return p != nullptr; }}\n{LIMIT}"),
    );
    project.write("test_a.c", "#include \"a.c\"\nint main(void) { return 0; }\n");
    project.write("loop.c", "int loop(void) { return 0; }\n");
    project.write("bare.c", "int bare(void) { return 0; }\n");
    project.write("loop.rsp", "@loop.rsp");
    project.write("toolchain/include/stdio.h", "#error the target's\n");
    let flags = "-std=gnu23 -DBIG=9 -isystem toolchain/include -mthumb -fopenmp --endian little";
    let (_, notes) = generate(
        &project,
        ".",
        &[
            ("a.c", &format!("cc {flags} -c a.c -o small.o")),
            ("a.c", "cc -std=gnu23 -DBIG=99 -c a.c -o large.o"),
            ("test_a.c", &format!("cc {flags} -c test_a.c")),
            ("version.c", "cc -c version.c"),
            ("loop.c", "cc @loop.rsp -c loop.c"),
            ("bare.c", "cc\u{a0}-DBARE\u{a0}bare.c"),
            ("start.S", "cc -c start.S"),
        ],
    );
    assert_holds(
        &notes,
        &[
            "for the target were dropped: -mthumb",
            "does not know were dropped: --endian little -fopenmp",
            "in place of the headers in: toolchain/include",
            "a.c is also built with -DBIG=99",
            "--target large.o",
            "a.c is tested by itself, so the sources that include it are left out: test_a.c",
            "version.c is left out, since it does not exist",
            "loop.c is left out, since its response file loop.rsp includes itself",
            "bare.c is left out, since its command gives the compiler no arguments",
            "not C are left out: start.S",
        ],
    );
    exported_tests_pass(&project);

    let other = project.generate("-p . --target large.o --execs 100 --fresh");
    assert_eq!(other.suite["subject"]["own_flags"], json!([["-std=gnu2x", "-DBIG=99"]]));
    project.run("gen -p . --target medium").refused(2, &["has no target medium"]);
}

#[test]
fn a_database_from_windows_finds_its_files_here() {
    let project = Project::with(&[]);
    project.write("Core/Src/a.c", format!("#include \"big.h\"\n{LIMIT}"));
    project.write("Core/My Inc/big.h", "#define BIG (SCALE * 10)\n");
    for command in [
        r#"C:\tools\bin\arm-none-eabi-gcc.exe -DSCALE=3 -I"..\core\My Inc" -ID:\sdk\inc -c ..\Core\Src\a.c"#,
        r#"C:\VC\cl.exe /nologo /W4 /DSCALE=3 "/IC:\Work\lamp\Core\My Inc" /ID:\sdk\inc /Foa.obj /c ..\Core\Src\a.c"#,
    ] {
        let (results, notes) =
            generate(&project, r"C:\Work\lamp\build", &[(r"..\Core\Src\a.c", command)]);
        assert_eq!(results.suite["subject"]["own_flags"], json!([["-DSCALE=3", "-ICore/My Inc"]]));
        assert_holds(
            &notes,
            &["from another machine", r"not on this machine were dropped: D:\\sdk\\inc"],
        );
        assert!(!notes.contains("does not know"), "{notes}");
    }
}

#[test]
fn exported_tests_see_each_source_as_its_own_build_does() {
    let project = Project::with(&[]);
    project.write("cfg.h", "#if WIDTH == 2\n#define TOP 1000\n#else\n#define TOP 10\n#endif\n");
    project.write("wide.c", "int wide(int n) { return n > 5 ? TOP + 1 : 7; }\n");
    project.write(
        "packed.c",
        "#include <stddef.h>\nstruct head { char tag; int size; int flag : 1; };\n\
         int weigh(struct head *head) { return head->flag > 0 ? head->size % 5 : (int)(sizeof *head + sizeof(wchar_t)); }\n",
    );
    project.write("plain.c", "struct pair { char tag; int size; };\nint pair_size(void) { return sizeof(struct pair); }\n");
    project.write("covhound.toml", "flags = [\"-DWIDTH=2\"]\n");
    let (results, _) = generate(
        &project,
        ".",
        &[
            ("wide.c", "cc -include cfg.h -DWIDTH=1 -c wide.c"),
            ("packed.c", "cc -fpack-struct -funsigned-bitfields -fshort-wchar -c packed.c"),
            ("plain.c", "cc -c plain.c"),
        ],
    );
    assert_holds(&results.suite.to_string(), &["\"is\":1001", "\"is\":8"]);
    let command = exported_tests_pass(&project);
    assert!(!command.rsplit(" && ").nth(1).unwrap().contains("-fpack-struct"), "{command}");
}

#[test]
fn two_boards_may_define_the_same_names_and_old_code_may_share_a_variable() {
    let project = Project::with(&[]);
    for (board, top) in [("red", 10), ("blue", 20)] {
        project.write(
            format!("{board}/led.c"),
            format!("int pins = {top};\nint led_level(int n) {{ return n > pins ? {top} : 0; }}\n"),
        );
        project.write(
            format!("{board}/main.c"),
            "int led_level(int);\nint main(void) { return led_level(99); }\n",
        );
    }
    project.write("set.c", "int mode;\nvoid set_mode(void) { mode = 4; }\n");
    project.write("get.c", "int mode;\nint get_mode(void) { return mode == 4 ? 1 : 2; }\n");
    let files = ["red/led.c", "red/main.c", "blue/led.c", "blue/main.c", "set.c", "get.c"];
    let (results, notes) = generate(&project, ".", &files.map(|file| (file, "cc -c")));
    assert_holds(&notes, &["led_level of blue/led.c is led_level_of_blue", "-fcommon was added"]);
    assert!(!notes.contains("mode_of"), "{notes}");
    assert_holds(&results.suite.to_string(), &["main_of_red", "main_of_blue"]);
    let command = exported_tests_pass(&project);
    assert_holds(&project.read("t/test_blue_main.c"), &["CHECK_INT(main_of_blue(), 20);"]);

    replace_in(&project, "blue/led.c", "? 20", "? 21");
    assert_eq!(project.shell(&command).code, Some(1));
}

#[test]
fn check_follows_a_function_into_a_file_that_the_project_has_gained() {
    let project = Project::with(&[]);
    let helper = "int half(int n) { return n > 8 ? 4 : 1; }\n";
    let user = "int half(int n);\nint rest(int n) { return half(n) + 1; }\n";
    project.write("all.c", format!("{helper}{user}"));
    let (before, _) = generate(&project, ".", &[("all.c", "cc -c all.c")]);

    project.write("all.c", user);
    project.write("half.c", helper);
    assert_holds(&project.run("check out").stdout, &["new stubs stand in for half"]);
    replace_in(
        &project,
        "compile_commands.json",
        "[{",
        r#"[{"directory": ".", "file": "half.c", "command": "cc -c half.c"}, {"#,
    );
    assert_holds(
        &project.run("check out --fail-under 100").success().stdout,
        &["half.c is new in the project"],
    );

    let after = project.generate("-p . --execs 500 --goal branches");
    assert_eq!(after.report["kept"]["unchanged"], before.tests().len());
    assert_eq!(after.tests().len(), before.tests().len());
    exported_tests_pass(&project);
}
