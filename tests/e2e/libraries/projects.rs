//! Compilation databases, covhound.toml, shards and `merge`.

use covhound_tests::Project;

use super::{Statements, assert_passes_without_warning, example, exported, has_cmocka};

#[test]
fn a_firmware_module_goes_from_its_database_to_tests_that_catch_a_planted_bug() {
    let project = example("thermostat");
    // Only the 64-bit library of cmocka is likely to be installed.
    let results = project.generate("-p compile_commands.json --execs 100000 -- -m64");
    results.assert_full_coverage();
    let notes = results.report["notes"].to_string();
    for part in ["-mthumb", "`long`", "inline assembly", "stubs stand in for hal_i2c_read"] {
        assert!(notes.contains(part), "{notes}");
    }
    Statements::of(&project).assert_one_holds(&["MODE_HEATING", "CHECK_UINT(HEATER_CONTROL, "]);
    Statements::of(&project).assert_one_holds(&["stop_after_stub_calls(", "hal_sleep_ms(10000)"]);

    let formats = ["c"].into_iter().chain(has_cmocka("the thermostat").then_some("cmocka"));
    let commands: Vec<_> = formats.map(|format| exported(&project, format, format)).collect();
    commands.iter().for_each(|command| assert_passes_without_warning(project.shell(command)));

    let source = project.read("src/thermostat.c");
    project.write("src/thermostat.c", source.replace("|= HEATER_ON", "|= HEATER_FAULT"));
    for command in commands {
        let ran = project.shell(&command);
        assert!(ran.code == Some(1) && ran.stdout.contains("FAIL test_thermostat_step"), "{ran:?}");
    }
    assert_eq!(project.run("check out").code, Some(1));
}

#[test]
fn shards_merge_into_one_suite_with_all_their_coverage() {
    let project = example("thermostat");
    for shard in [1, 2] {
        project.run(&format!("gen -p . --shard {shard}/2 --execs 60000 --out {shard}")).success();
    }
    project.run("merge 1 2 --out out --fail-under 100").success();
    assert_eq!(project.results("out").coverage()[..2], [20, 20]);
    project.run("check out").success();
    assert_passes_without_warning(project.shell(&exported(&project, "c", "tests")));

    project.run("gen -p . src/sensor.c --execs 100 --out other").success();
    project.run("merge 1 other --out mixed").refused(2, &["differ in their sources"]);
    project.run("gen -p . --shard 3/2").refused(2, &["K from 1 to N"]);
}

#[test]
fn a_source_that_does_not_compile_is_named_and_the_others_go_on() {
    let project = Project::with(&[]);
    project.write("broken.c", "#include \"only_on_the_target.h\"\nint f(void) { return 1; }\n");
    project.write(
        "sound.c",
        "int sum(int count, ...) { return count; }\nint g(int n) { return n ? sum(1, n) : 2; }\n",
    );
    let results = project.generate("broken.c sound.c --execs 2000");
    results.assert_full_coverage();
    let notes = results.report["notes"].to_string();
    assert!(notes.contains("broken.c is left out") && notes.contains("only_on_the_target.h"));

    // Many projects' flags ask for coloured messages, which must not hide the cause.
    let coloured = project.run("gen broken.c sound.c --execs 10 -- -fdiagnostics-color=always");
    assert!(coloured.success().stdout.contains("only_on_the_target.h"));
}

#[test]
fn a_configuration_is_read_as_editors_save_it_and_a_mistyped_key_is_explained() {
    let project = Project::with(&[]);
    project
        .write("lib.c", "int f(int n) { return n > TOP ? 1 : 2; }\nint g(int n) { return n; }\n");
    let config = "flags = [\"-DTOP=5\"]\nexclude = [\"g\"]\n\n[ranges]\nf.n = [3, 9]\n";
    let suites =
        [config.to_owned(), format!("\u{feff}{}", config.replace('\n', "\r\n"))].map(|text| {
            project.write("covhound.toml", text);
            project.generate("lib.c --execs 2000")
        });
    assert_eq!(suites[0].suite, suites[1].suite);
    Statements::of(&project).assert_one_holds(&["f(3)"]);
    assert!(Statements::of(&project).holding(&["g("]).is_none());

    project.write("covhound.toml", config.replace("exclude", "exlude"));
    project
        .run("gen lib.c")
        .refused(2, &["covhound.toml:2", "`exlude`", "Did you mean `exclude`?"]);
}
